"""How far the heuristic falls short at the states that a search meets: h*/h, sampled and binned by h.

This follows section 5.2 of Stern, Dreiman and Valenzano. It is their Figure 2, and what `open-based` learns.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.guarantees.distribution import Distribution
from pbsnumba.kernels.compiling import Array
from pbsnumba.search import driver
from pbsnumba.search.algorithms import AUTOMATIC, PRESETS
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.solving import run_many

BIN_SIZE = 50  # at least
MERGE_GAP = 0.1  # between the mean ratios of two neighbouring bins

STATES_IN_ALL = 2000  # each is solved optimally
_MOST_PER_PROBLEM = 100
_KEPT = Keep(paths=True, nodes=2**14)


class RatioBin(NamedTuple):
    """One item of `Sample.ratio_bins`, as a named tuple.

    Attributes
    ----------
    least_h, most_h : float
        The range of h of its states.
    ratios : Distribution
        Of h*/h at those states: the true cost to go over the heuristic.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sample = pbs.measure(pbs.generate("pancake", 20, size=8))
    >>> least_h, most_h, ratios = sample.ratio_bins()[0]
    >>> float(ratios.at_least(1))
    1.0
    """

    least_h: float
    most_h: float
    ratios: Distribution


def sample_states(problems: Sequence[Problem], limits: Limits, executor: Executor) -> tuple[Array, Array]:
    """Return h and h*/h for some of the states that apts generates. At a limit, a lower bound stands in for h*."""
    search, random, picked = Search(PRESETS["apts"]), np.random.default_rng(0), list[Problem]()
    wanted = min(math.ceil(STATES_IN_ALL / len(problems)), _MOST_PER_PROBLEM)
    runs = run_batch(problems, search, limits, executor, _KEPT, "Sampling states", max_chunk=1)
    for problem, answers in zip(problems, runs, strict=True):
        assert answers.nodes
        assert answers.paths
        # The solution's states span the range of h, whose ends a share of a large table would miss.
        states = np.unique(np.concatenate([answers.nodes[0], answers.paths[1]]), axis=0)
        if not len(states):  # the start is a dead end
            continue
        pool = Problems(problem.space, states, np.tile(problem.packed_goal, (len(states), 1)))
        h = driver.start_h(pool, search, Limits(), lambda *_: None)
        picked += [pool[row] for row in _across_range(h, wanted, random)]
    results = run_many(picked, Search(AUTOMATIC), limits, executor, False, "Measuring states")
    return results.start_h, results.lower_bound / results.start_h


def _across_range(h: Array, wanted: int, random: np.random.Generator) -> list[int]:
    """Pick rows whose h is spread evenly, not as the search spreads it: one at random in each stretch of the range."""
    rows = random.permutation(np.flatnonzero((h > 0) & (h < math.inf)))
    if not len(rows):
        return []
    rows = rows[np.argsort(h[rows], kind="stable")]
    aims = h[rows[-1]] * (np.arange(wanted) + random.random(wanted)) / wanted
    return rows[np.unique(np.searchsorted(h[rows], aims))].tolist()


def bin_by_h(h: Array, ratios: Array) -> list[RatioBin]:
    """Return no bins if there are too few values for one."""
    order = np.argsort(h, kind="stable")
    h, ratios, cuts = h[order], ratios[order], [0]
    while cuts[-1] + BIN_SIZE <= len(h):
        cuts.append(int(np.searchsorted(h, h[cuts[-1] + BIN_SIZE - 1], side="right")))
    if len(cuts) == 1:
        return []
    cuts[-1] = len(h)
    is_finite = np.isfinite(ratios)  # a dead end would make every mean infinite
    while len(cuts) > 2:
        sums, counts = (np.add.reduceat(each, cuts[:-1]) for each in (np.where(is_finite, ratios, 0), 1 * is_finite))
        gaps = abs(np.diff(sums / np.maximum(counts, 1)))
        if gaps.min() > MERGE_GAP:
            break
        del cuts[1 + gaps.argmin()]
    spans = itertools.pairwise(cuts)
    return [RatioBin(float(h[first]), float(h[end - 1]), Distribution(ratios[first:end])) for first, end in spans]
