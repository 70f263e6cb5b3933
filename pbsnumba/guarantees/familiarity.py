"""Which new problems are like the training ones. A model solves any other with the certain bound.

That can only lower the miss rate, so the promise stands. It must also be rare, as a certain search can take a hundred
times the work. One new problem in n + 1 lies beyond the greatest of n training values; so the range is widened, by
twice the spread of its outermost ten. Even where the tail is exponential, that leaves about one in 20 × (n + 1).
"""

import math
from collections.abc import Sequence

import numpy as np

from pbsnumba.domains.problem import Problem
from pbsnumba.guarantees.population import Population, values_seen
from pbsnumba.guarantees.sample import Sample
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.settings import Familiar, Spans, size_of

_OUTERMOST = 10
_SPREADS = 2
_DEARER = 1.5  # the work of a certain search can grow exponentially with the cost, so that range is wider still
_RARE = 50  # an option seldom takes a new value, if at most one problem in so many had a value of its own


def familiar_from(start_h: Array, population: Population, problems: Sequence[Problem]) -> Familiar:
    """The population refuses other values of most options. This covers h(start), and the options that are left."""
    values, sizes = [], []
    for option, counts in values_seen(problems).items():
        if option in population.options:
            continue
        numbers = np.repeat([size_of(value) for value in counts], list(counts.values()))
        if np.isfinite(numbers).all():
            sizes.append((option, _spans(numbers)))
        elif list(counts.values()).count(1) <= max(len(problems) // _RARE, 1):
            values.append((option, tuple(sorted(counts, key=str))))
    finite = start_h[start_h < math.inf]
    return Familiar(_spans(finite) if len(finite) else ((0.0, 0.0),), tuple(values), tuple(sizes))


def with_costs(familiar: Familiar, sample: Sample, epsilon: float) -> Familiar:
    """A problem can be far harder than its h(start) shows. Lower bounds do not say how hard the training ones were."""
    finite = sample.cost[sample.cost < math.inf]
    if not (len(finite) and sample.exact.all()):
        return familiar
    return familiar._replace(most_cost=_DEARER * (1 + epsilon) * max(most for _, most in _spans(finite)))


def _spans(values: Array) -> Spans:
    """A few values far from the rest get a span of their own, so that the gap between does not count as familiar."""
    bulk, outliers = np.sort(values), list[Array]()
    while len(bulk) > 1:
        cut = int(np.diff(bulk).argmax()) + 1
        fewer, more = sorted((bulk[:cut], bulk[cut:]), key=len)
        if bulk[cut] - bulk[cut - 1] <= more[-1] - more[0]:
            break
        bulk, outliers = more, [*outliers, fewer]
    return tuple(sorted(_widened(group) for group in (bulk, *outliers)))


def _widened(values: Array) -> tuple[float, float]:
    ordered, inner = values.tolist(), min(_OUTERMOST, len(values)) - 1
    least = ordered[0] - _SPREADS * (ordered[inner] - ordered[0])
    most = ordered[-1] + _SPREADS * (ordered[-1] - ordered[-1 - inner])
    return least, most
