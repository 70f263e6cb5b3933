"""Leaving out of the relaxation each effect that another step has too, at no more cost and with no more preconditions.

Sets of facts are compared by sums of random numbers. Two could collide, so this serves only `ff`, which proves nothing.
"""

import numpy as np

from pbsnumba.domains.planning.lists import grouped, lengths_of, owners_of
from pbsnumba.domains.planning.relaxation import Relaxation, with_steps

_MOST_LEFT_OUT = 5  # only subsets that lack some of a step's first few preconditions are tried


def without_dominated(relaxation: Relaxation) -> Relaxation:
    preconditions, effects = relaxation.preconditions, relaxation.effects
    as_precondition, as_effect = np.random.RandomState(0).randint(2**62, size=(2, relaxation.goal + 1), dtype=np.int64)
    as_precondition[relaxation.always] = 0
    terms, firsts = as_precondition[preconditions.items], preconditions.firsts[:-1].astype(np.int64)

    # From here on, an item is one effect of one step.
    steps = owners_of(effects)
    keys = np.add.reduceat(terms, firsts)[steps] + as_effect[effects.items]
    costs, counts = relaxation.costs[steps], relaxation.precondition_counts[steps]
    order = np.lexsort((costs, keys))
    known, places = np.unique(keys[order], return_index=True)
    cheapest = order[places]
    is_kept = np.isin(np.arange(len(keys)), cheapest)
    for subset in range(1, 1 << min(int(counts.max()), _MOST_LEFT_OUT)):
        items = np.flatnonzero(is_kept & (counts >= subset.bit_length()))
        left_out = [place for place in range(_MOST_LEFT_OUT) if subset >> place & 1]
        smaller = keys[items] - sum(terms[firsts[steps[items]] + place] for place in left_out)
        found = np.searchsorted(known, smaller).clip(max=len(known) - 1)
        is_other = (known[found] == smaller) & (cheapest[found] != items)
        is_kept[items[is_other & (costs[cheapest[found]] <= costs[items])]] = False

    effects = grouped(steps[is_kept], effects.items[is_kept], len(firsts))
    return with_steps(relaxation._replace(effects=effects), np.flatnonzero(lengths_of(effects)))
