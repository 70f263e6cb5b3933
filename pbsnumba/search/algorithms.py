"""The algorithms. Each best-first or bidirectional one is a few settings of its loop."""

import math
from enum import Enum, auto
from typing import NamedTuple

from pbsnumba.domains.values import COST_LIMIT
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.open_lists import orders
from pbsnumba.search.settings import Search

MAX_EPSILON = 1e9
MAX_BLOCK = 256


class Reopening(Enum):
    """When a closed node that is reached more cheaply must be reopened. `claims` has the proofs."""

    ALWAYS = auto()
    IF_H_FALLS_STEEPLY = auto()  # by more than a move costs
    IF_H_CHANGES_STEEPLY = auto()  # either way
    NEVER = auto()  # it has no bound to keep


class Algorithm(NamedTuple):
    order: int
    takes: tuple[str, ...] = ("epsilon",)  # a `bound` must be given
    informed: bool = True
    bounded: bool = True  # its first solution is within its order's weight
    weighted: bool = True  # it aims at 1 + ε, not at 1
    anytime: bool = False
    follows: bool = False  # it takes only nodes with f ≤ its weight × max-fmin
    reopening: Reopening = Reopening.ALWAYS
    rounds: bool = False
    weight: float | None = None  # of its order, if that is not 1 + ε
    meets: int = records.ONE_SIDED


_REOPENS = ("epsilon", "pathmax", "reopen")
_WEIGHS = ("epsilon", "weight")
_WEIGHS_AND_REOPENS = (*_REOPENS, "weight")
ALGORITHMS = {
    # Hart, Nilsson and Raphael 1968: least g + h, ties to the greater g.
    "astar": Algorithm(orders.BY_F, _REOPENS, weighted=False),
    # Dijkstra 1959: least g.
    "dijkstra": Algorithm(orders.BY_F, informed=False, weighted=False),
    # Doran and Michie 1966: least h.
    "greedy": Algorithm(orders.BY_H, takes=(), bounded=False, reopening=Reopening.NEVER),
    # Pohl 1970: least g + w·h.
    "wastar": Algorithm(orders.BY_WEIGHTED_F, _WEIGHS_AND_REOPENS, reopening=Reopening.IF_H_FALLS_STEEPLY),
    # Chen and Sturtevant 2019 and 2021: xdp and pwxd spend the slack near the goal, xup near the start.
    "xdp": Algorithm(orders.BY_XDP, _WEIGHS_AND_REOPENS, reopening=Reopening.IF_H_CHANGES_STEEPLY),
    "xup": Algorithm(orders.BY_XUP, _WEIGHS_AND_REOPENS, reopening=Reopening.IF_H_FALLS_STEEPLY),
    "pwxd": Algorithm(orders.BY_PWXD, _WEIGHS_AND_REOPENS, reopening=Reopening.IF_H_CHANGES_STEEPLY),
    # Pearl and Kim 1982, A*ε: least d among the nodes with f ≤ w·fmin.
    "focal": Algorithm(orders.BY_DISTANCE, _WEIGHS, follows=True),
    # Dynamic potential search (Gilon, Felner and Stern 2016): greatest (w·fmin − g) / h.
    "dps": Algorithm(orders.BY_POTENTIAL, _WEIGHS, follows=True),
    # Explicit estimation search (Thayer and Ruml 2011): least d̂, else least f̂, if that f̂ ≤ w·fmin; else least f.
    "ees": Algorithm(orders.BY_EES, _WEIGHS, follows=True),
    # Potential search (Stern, Puzis and Felner 2011): greatest (B − g) / h, pruning f > B.
    "pts": Algorithm(orders.BY_POTENTIAL, takes=("bound",), bounded=False),
    # Thayer et al. 2012: least d̂ among the nodes with f̂ ≤ B, else least f.
    "bees": Algorithm(orders.BY_BEES, takes=("bound",), bounded=False),
    # Anytime potential search, or ANA* (Stern et al. 2014): greatest (U − g) / h, until U ≤ w·max-fmin.
    "apts": Algorithm(orders.BY_POTENTIAL, bounded=False, anytime=True),
    # Hansen and Zhou 2007: wastar, going on after each solution.
    "awastar": Algorithm(orders.BY_WEIGHTED_F, _WEIGHS, bounded=False, anytime=True, weight=2.0),
    # Likhachev, Gordon and Thrun 2003: wastar in rounds of falling weight.
    "arastar": Algorithm(orders.BY_WEIGHTED_F, _WEIGHS, bounded=False, anytime=True, rounds=True, weight=3.0),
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
TWO_SIDED = [name for name, algorithm in ALGORITHMS.items() if algorithm.meets]
WEIGHTED = [name for name, algorithm in ALGORITHMS.items() if algorithm.bounded and algorithm.weighted]
WEIGHTED_ASTARS = [name for name in WEIGHTED if not ALGORITHMS[name].follows]  # wastar and its like

AUTOMATIC = "automatic"  # stands for the algorithm that suits each space


def order_weight(search: Search) -> float:
    algorithm = ALL_SEARCHES[search.algorithm]
    return search.weight or algorithm.weight or (1 + search.epsilon if algorithm.weighted else 1.0)


def is_overweight(search: Search) -> bool:
    """Whether it is wastar or one of its kin at more than the weight that is certain, and so has no bound to keep."""
    is_past_certain = order_weight(search) > 1 + search.epsilon or search.patience < math.inf
    return is_past_certain and search.algorithm in WEIGHTED_ASTARS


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
    if weight is not None:
        weight = real_number("weight", weight, 1, 1 + MAX_EPSILON)
    if weight is not None and algorithm in WEIGHTED:
        slack, weight = _epsilon_of(weight, epsilon, algorithm), None
    return Search(
        algorithm or AUTOMATIC,
        slack,
        None if block is None else whole_number("block", block, 1, MAX_BLOCK),
        weight,
        math.inf if bound is None else real_number("bound", bound, 0, COST_LIMIT**2),
        pathmax if isinstance(pathmax, str) else "forward" if pathmax else "",
        reopen,
    )


def _epsilon_of(weight: float, epsilon: float | None, algorithm: str) -> float:
    implied = round(weight - 1, 15)  # 1.1 − 1 is 0.10000000000000009
    if epsilon is not None and not math.isclose(1 + epsilon, weight):
        raise InputError(
            f"the weight of {algorithm} is 1 + epsilon, so give one of the two, not {weight:g} and {epsilon:g}"
        )
    return implied if epsilon is None else epsilon
