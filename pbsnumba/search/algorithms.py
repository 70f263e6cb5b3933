"""The algorithms. Each best-first or bidirectional one is a few settings of its loop."""

import math
from typing import NamedTuple

from pbsnumba.domains.values import COST_LIMIT
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels import orders, records
from pbsnumba.search.settings import Search

MAX_EPSILON = 1e9
MAX_BLOCK = 256


class Algorithm(NamedTuple):
    order: int
    takes: tuple[str, ...] = ("epsilon",)  # a `bound` must be given
    informed: bool = True
    bounded: bool = True  # its first solution is within its order's weight
    weighted: bool = True  # it aims at 1 + ε, not at 1
    anytime: bool = False
    follows: bool = False  # it takes only nodes with f ≤ its weight × max-fmin
    must_reopen: bool = True  # even under a consistent heuristic
    rounds: bool = False
    weight: float | None = None  # of its order, if that is not 1 + ε
    meets: int = records.ONE_SIDED


_REOPENS = ("epsilon", "pathmax", "reopen")
ALGORITHMS = {
    # Hart, Nilsson and Raphael 1968: least g + h, ties to the greater g.
    "astar": Algorithm(orders.BY_F, _REOPENS, weighted=False),
    # Dijkstra 1959: least g.
    "dijkstra": Algorithm(orders.BY_F, informed=False, weighted=False),
    # Doran and Michie 1966: least h.
    "greedy": Algorithm(orders.BY_H, takes=(), bounded=False),
    # Pohl 1970: least g + w·h.
    "wastar": Algorithm(orders.BY_WEIGHTED_F, _REOPENS, must_reopen=False),
    # Chen and Sturtevant 2019 and 2021: xdp and pwxd spend the slack near the goal, xup near the start.
    "xdp": Algorithm(orders.BY_XDP, _REOPENS, must_reopen=False),
    "xup": Algorithm(orders.BY_XUP, _REOPENS, must_reopen=False),
    "pwxd": Algorithm(orders.BY_PWXD, _REOPENS, must_reopen=False),
    # Pearl and Kim 1982, A*ε: least d among the nodes with f ≤ w·fmin.
    "focal": Algorithm(orders.BY_DISTANCE, follows=True),
    # Dynamic potential search (Gilon, Felner and Stern 2016): greatest (w·fmin − g) / h.
    "dps": Algorithm(orders.BY_POTENTIAL, follows=True),
    # Explicit estimation search (Thayer and Ruml 2011): least d̂, else least f̂, if that f̂ ≤ w·fmin; else least f.
    "ees": Algorithm(orders.BY_EES, follows=True),
    # Potential search (Stern, Puzis and Felner 2011): greatest (B − g) / h, pruning f > B.
    "pts": Algorithm(orders.BY_POTENTIAL, takes=("bound",), bounded=False),
    # Thayer et al. 2012: least d̂ among the nodes with f̂ ≤ B, else least f.
    "bees": Algorithm(orders.BY_BEES, takes=("bound",), bounded=False),
    # Anytime potential search, or ANA* (Stern et al. 2014): greatest (U − g) / h, until U ≤ w·max-fmin.
    "apts": Algorithm(orders.BY_POTENTIAL, bounded=False, anytime=True),
    # Hansen and Zhou 2007: wastar, going on after each solution.
    "awastar": Algorithm(orders.BY_WEIGHTED_F, ("epsilon", "weight"), bounded=False, anytime=True, weight=2.0),
    # Likhachev, Gordon and Thrun 2003: wastar in rounds of falling weight.
    "arastar": Algorithm(
        orders.BY_WEIGHTED_F, ("epsilon", "weight"), bounded=False, anytime=True, rounds=True, weight=3.0
    ),
    # Holte, Felner, Sharon and Sturtevant 2016: least max(f, 2g) on either side, ties to the lesser g.
    "mm": Algorithm(orders.BY_F, bounded=False, meets=records.MM),
    "mm0": Algorithm(orders.BY_F, informed=False, bounded=False, meets=records.MM),
    # Sharon et al. 2016: least max(f, 2g + e), where e is the cheapest move.
    "mme": Algorithm(orders.BY_F, bounded=False, meets=records.MME),
    # Chen, Holte, Zilles and Sturtevant 2017: both nodes of the pair with the least max(fF, fB, gF + gB + e).
    "nbs": Algorithm(orders.BY_F, bounded=False, meets=records.NBS),
    # Sadhukhan 2012: sides take turns, at the least 2g + h − h toward the side's own root.
    "bae": Algorithm(orders.BY_F, bounded=False, meets=records.BAE),
}
# Section 6 of the pBS paper: dps, aimed at a condition's threshold while that is higher. Its first solution ends it.
BOUNDED_COST = "bounded-cost"
FLOOD = "flood"  # finds every state's distance from the start and to the goal
ALL_SEARCHES = ALGORITHMS | {
    BOUNDED_COST: Algorithm(orders.BY_POTENTIAL, bounded=False, anytime=True, follows=True),
    FLOOD: Algorithm(orders.BY_F, informed=False, bounded=False, meets=records.FLOOD),
}
DEEPENING = ("idastar", "dfstar", "idastar-cr", "idastar-im", "bts")  # on the depth-first loop; see `policies`
NAMES = [*ALGORITHMS, *DEEPENING]
_TAKES = {name: each.takes for name, each in ALGORITHMS.items()} | dict.fromkeys(DEEPENING, ("epsilon", "pathmax"))
WITHOUT_BOUND = [name for name, algorithm in ALGORITHMS.items() if "bound" not in algorithm.takes]
ANYTIME = [name for name, algorithm in ALGORITHMS.items() if algorithm.anytime]
WEIGHTED = [name for name, algorithm in ALGORITHMS.items() if algorithm.bounded and algorithm.weighted]
WEIGHTED_KIN = [name for name, algorithm in ALGORITHMS.items() if not algorithm.must_reopen]

AUTOMATIC = "automatic"  # stands for the algorithm that suits each space


def check_epsilon(epsilon: object) -> float:
    return real_number("epsilon", epsilon, 0, MAX_EPSILON)


def choose(
    algorithm: str | None = None,
    epsilon: float | None = None,
    block: int | None = None,
    *,
    weight: float | None = None,
    bound: float | None = None,
    pathmax: bool | str | None = None,
    reopen: bool | None = None,
) -> Search:
    """Check a user's settings."""
    if algorithm is not None:
        one_of("algorithm", algorithm, NAMES)
    one_of("pathmax", pathmax or False, (False, True, "forward", "bidirectional"))
    one_of("reopen", reopen, (None, False, True))
    takes = _TAKES[algorithm or "idastar"]  # the default may be best first or depth first
    given = {"epsilon": epsilon, "weight": weight, "bound": bound, "pathmax": pathmax or None, "reopen": reopen}
    for name, value in given.items():
        if value is not None and name not in takes:
            takers = ", ".join(other for other, each in _TAKES.items() if name in each)
            raise InputError(f"{algorithm or 'the default algorithm'} takes no {name}; these do: {takers}")
    if bound is None and "bound" in takes:
        raise InputError(f"{algorithm} needs a bound: the greatest cost that is wanted")
    slack = 0.0 if epsilon is None else check_epsilon(epsilon)
    return Search(
        algorithm or AUTOMATIC,
        slack,
        None if block is None else whole_number("block", block, 1, MAX_BLOCK),
        None if weight is None else real_number("weight", weight, 1, 1 + MAX_EPSILON),
        math.inf if bound is None else real_number("bound", bound, 0, COST_LIMIT**2),
        pathmax if isinstance(pathmax, str) else "forward" if pathmax else "",
        reopen,
    )
