"""The analysis of the MM paper (Holte, Felner, Sharon and Sturtevant 2016): where in a space each algorithm works."""

import math
from collections.abc import Sequence

import numpy as np

from pbsnumba.domains.problem import Problem, check_problem
from pbsnumba.errors import InputError
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.tables import NODE_LIMIT
from pbsnumba.names import AlgorithmName
from pbsnumba.search.algorithms import FLOOD, Algorithm, Deepening
from pbsnumba.search.algorithms.kinds import OwnAlgorithm
from pbsnumba.search.choosing import AlgorithmLike, as_algorithm, choose
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.solving import answer_one

NAMES = ("NN", "NF", "FN", "FF", "RN", "RF")


class Regions:
    """The six regions of a problem's states, and each algorithm's expansions in them. Make it with `regions`.

    The regions are NN, NF, FN, FF, RN and RF. The first letter is for the distance from the start: Near (at most half
    the optimal cost), Far (at most all of it) or Remote. The second is for the distance to the goal: Near or Far.

    Attributes
    ----------
    cost : float
        The optimal cost.
    sizes : dict
        The number of states in each region.
    expansions : dict of dict
        For each algorithm, its expansions in each region. A state counts each time that it is expanded.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> found = pbs.regions(pbs.pancake([2, 0, 3, 1]), ["mm"])
    >>> found.cost, sum(found.sizes.values())
    (4.0, 24)
    >>> found.count("astar")["RF"]
    0
    """

    def __init__(self, problem: Problem, limits: Limits) -> None:
        flooded = answer_one(problem, Search(FLOOD), limits, Keep(nodes=NODE_LIMIT))
        assert flooded.nodes
        if flooded.outcomes["stop"][0] != records.EXHAUSTED:
            raise InputError("the regions need every state of the space, and these do not fit in memory_limit")
        self.cost = float(flooded.outcomes["cost"][0])
        if self.cost == math.inf:
            raise InputError("the problem has no solution, so it has no regions")
        states, nodes = flooded.nodes
        is_near = all_within(nodes["g"], 0.5, self.cost)
        regions = 2 * (2 - is_near[:, 0] - all_within(nodes["g"][:, 0], 1.0, self.cost)) + ~is_near[:, 1]
        self.sizes = _by_name(regions)
        self.expansions: dict[str, dict[str, int]] = {}
        self._problem, self._limits, self._salt = problem, limits, 0
        while True:  # until no two states share a key, which all but always is at once
            order = np.argsort(keys := self._keys(states))
            self._sorted_keys, self._regions = keys[order], regions[order].astype(np.uint8)
            if np.diff(self._sorted_keys).all():
                break
            self._salt += 1

    def _keys(self, states: Array) -> Array:
        keys = np.zeros(len(states), np.uint64)
        for word in states.T:
            keys = (keys ^ keys >> np.uint64(29) ^ word.astype(np.uint64)) * np.uint64(
                0x9E3779B97F4A7C15 + 2 * self._salt
            )
        return keys

    def count(
        self, algorithm: AlgorithmName | OwnAlgorithm, problem: Problem | None = None, *, epsilon: float | None = None
    ) -> dict[str, int]:
        """Run one more algorithm, with `block=1`, and count its expansions.

        Parameters
        ----------
        algorithm : str or algorithm
            As for `regions`.
        problem : Problem, optional
            The same problem with another heuristic.
        epsilon : float, optional
            As for `solve`.

        Returns
        -------
        dict
            The expansions in each region.

        Raises
        ------
        InputError
            If the problem differs in more than its heuristic, or the algorithm does not suit or runs out of memory.
        """
        algorithm = _traceable(algorithm)
        problem, search = check_problem(problem or self._problem), choose(algorithm, epsilon, block=1)
        if _without_heuristic(problem) != _without_heuristic(self._problem):
            raise InputError("these regions are another problem's; only the heuristic may differ")
        answers = answer_one(problem, search, self._limits, Keep(trace=len(self._regions)))
        if (expanded := answers.outcomes["expanded"][0]) > len(self._regions):  # it has reopened many
            answers = answer_one(problem, search, self._limits, Keep(trace=expanded))
        if answers.outcomes["stop"][0] == records.MEMORY_LIMIT:
            raise InputError(f"{algorithm.name} does not fit in memory_limit")
        trace = answers.trace
        assert trace
        return _by_name(self._regions[np.searchsorted(self._sorted_keys, np.sort(self._keys(trace.states)))])

    def __repr__(self) -> str:
        rows = {"": dict(zip(NAMES, NAMES, strict=True))} | {
            name: {region: f"{count:,}" for region, count in counts.items()}
            for name, counts in ({"size": self.sizes} | self.expansions).items()
        }
        return "\n".join(f"{name:9}" + "".join(f"{cell:>12}" for cell in row.values()) for name, row in rows.items())


def _traceable(value: AlgorithmLike) -> Algorithm:
    algorithm = as_algorithm(value)
    if isinstance(algorithm, Deepening) or algorithm.needs_bound:
        raise InputError(f"regions need a best-first or bidirectional algorithm with no bound, not {algorithm.name}")
    return algorithm


def _by_name(regions: Array) -> dict[str, int]:
    return dict(zip(NAMES, np.bincount(regions, minlength=len(NAMES)).tolist(), strict=True))


def _without_heuristic(problem: Problem) -> tuple[object, ...]:
    lines = [line for line in problem.text().splitlines() if "heuristic:" not in line]  # a graph's arrays
    return problem.domain, lines, problem.space.kind.get("cost")


def regions(
    problem: Problem,
    algorithms: Sequence[AlgorithmName | OwnAlgorithm] | AlgorithmName = ("astar", "dijkstra", "mm", "mm0"),
    *,
    memory_limit: float | str = "1GB",
) -> Regions:
    """Count where some algorithms expand their nodes, by distance from the start and from the goal.

    This is the analysis of Holte, Felner, Sharon and Sturtevant (2016). It visits every state that the start leads to
    or that leads to the goal, so it is for small problems: ten pancakes take some seconds.

    Parameters
    ----------
    problem : Problem
        A solvable one, of a domain that can be searched backward.
    algorithms : list of str or algorithms, default ("astar", "dijkstra", "mm", "mm0")
        As for `solve`, but none that is depth-first or needs a `bound`. Each runs with `block=1`.
    memory_limit : float or str, default "1GB"
        As for `solve`.

    Returns
    -------
    Regions
        Print it to see the table.

    Raises
    ------
    InputError
        If the problem or an algorithm is not as above, or the states do not fit in `memory_limit`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> found = pbs.regions(pbs.pancake([2, 0, 3, 1]), ["astar", "mm"])
    >>> found.expansions["mm"]["FF"]
    0
    """
    chosen = list(map(_traceable, [algorithms] if isinstance(algorithms, str) else algorithms))
    found = Regions(check_problem(problem), check_limits(None, memory_limit, None))
    found.expansions = {algorithm.label: found.count(algorithm) for algorithm in chosen}
    return found
