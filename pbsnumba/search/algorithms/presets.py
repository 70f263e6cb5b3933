"""The algorithms that have names. To add one, write its priority or policy here, and call `_preset`."""

import math
from collections.abc import Callable
from typing import Any

from pbsnumba.search.algorithms import policies
from pbsnumba.search.algorithms.kinds import PRESETS, Algorithm, Beam, BestFirst, Bidirectional, Deepening
from pbsnumba.search.algorithms.parts import Policy, Priority, Reopening


def _priority(keeps_bound: Reopening | None = None) -> Callable[[Callable[..., float]], Priority]:
    """`keeps_bound` needs a proof; `claims.claim_of` has what to show."""
    return lambda function: Priority.of(function, keeps_bound, is_monotone=True)


def _preset[Kind: Algorithm](kind: type[Kind], name: str, **fields: Any) -> None:
    PRESETS[name] = kind.with_fields(name=name, preset=name, **fields)


@_priority(keeps_bound=Reopening.ALWAYS)
def least_f(g: float, h: float) -> float:
    return g + h


@_priority()
def least_h(h: float) -> float:
    return h


@_priority()
def least_d(d: float) -> float:
    return d


@_priority(keeps_bound=Reopening.IF_H_FALLS_STEEPLY)
def weighted_f(g: float, h: float, w: float) -> float:
    return g + w * h


@_priority(keeps_bound=Reopening.IF_H_CHANGES_STEEPLY)
def xdp(g: float, h: float, w: float) -> float:
    return (g + (2 * w - 1) * h + math.sqrt((g - h) * (g - h) + 4 * w * g * h)) / (2 * w)


@_priority(keeps_bound=Reopening.IF_H_FALLS_STEEPLY)
def xup(g: float, h: float, w: float) -> float:
    f = g + h
    return (f + math.sqrt(max(f * f + 4 * w * (w - 1) * h * h, 0.0))) / (2 * w)


@_priority(keeps_bound=Reopening.IF_H_CHANGES_STEEPLY)
def pwxd(g: float, h: float, w: float) -> float:
    return g + h if h > g else (g + (2 * w - 1) * h) / w


@_priority()
def inverse_potential(g: float, h: float, bound: float) -> float:
    """A node's potential is (bound − g) / h. While there is no bound, the least h goes first."""
    return h / max(bound - g, h) if bound < math.inf and h > 0 else h


# Hart, Nilsson and Raphael 1968; Dijkstra 1959; Doran and Michie 1966; Pohl 1970.
_preset(BestFirst, "astar", priority=least_f)
_preset(BestFirst, "dijkstra", priority=least_f, informed=False)
_preset(BestFirst, "greedy", priority=least_h, reopen=False)
_preset(BestFirst, "wastar", priority=weighted_f)
# Jump point search (Harabor and Grastien 2011): A* or wastar, on the jumps of `domains.grid.jumps`.
_preset(BestFirst, "jps", priority=weighted_f, jumps=True)
# Chen and Sturtevant 2019 and 2021: xdp and pwxd spend the slack near the goal, xup near the start.
_preset(BestFirst, "xdp", priority=xdp)
_preset(BestFirst, "xup", priority=xup)
_preset(BestFirst, "pwxd", priority=pwxd)
# A*ε (Pearl and Kim 1982), and dynamic potential search (Gilon, Felner and Stern 2016).
_preset(BestFirst, "focal", priority=least_d, focal=True)
_preset(BestFirst, "dps", priority=inverse_potential, focal=True)
# Explicit estimation search (Thayer and Ruml 2011): least d̂, else least f̂, if that f̂ ≤ w·fmin; else least f.
_preset(BestFirst, "ees", priority=least_d, focal=True, corrects=True)
# Round-robin search (Fickert, Gu and Ruml 2022): in turn the least d and the least f̂ with f ≤ w·fmin, and the least f.
_preset(BestFirst, "rr-d", priority=least_d, focal=True, corrects=True, takes_turns=True)
# Potential search (Stern, Puzis and Felner 2011), and BEES (Thayer et al. 2012).
_preset(BestFirst, "pts", priority=inverse_potential, needs_bound=True)
_preset(BestFirst, "bees", priority=least_d, needs_bound=True, corrects=True)
# Anytime potential search, or ANA* (Stern et al. 2014); Hansen and Zhou 2007; Likhachev, Gordon and Thrun 2003.
_preset(BestFirst, "apts", priority=inverse_potential, anytime=True)
_preset(BestFirst, "awastar", priority=weighted_f, anytime=True, weight=2.0)
_preset(BestFirst, "arastar", priority=weighted_f, anytime=True, weight=3.0, rounds=True)
# Rectangle search (Lemons et al. 2024); and beam search, by d as in their bead search (2022).
_preset(BestFirst, "rectangle", priority=least_d, anytime=True, by_depth=True)
_preset(Beam, "beam")

# Holte, Felner, Sharon and Sturtevant 2016: least max(f, 2g) on either side, ties to the lesser g.
_preset(Bidirectional, "mm", meeting="mm")
_preset(Bidirectional, "mm0", meeting="mm", informed=False)
# Sharon et al. 2016: least max(f, 2g + e), where e is the cheapest move.
_preset(Bidirectional, "mme", meeting="mme")
# Chen, Holte, Zilles and Sturtevant 2017: both nodes of the pair with the least max(fF, fB, gF + gB + e).
_preset(Bidirectional, "nbs", meeting="nbs")
# Sadhukhan 2012: sides take turns, at the least 2g + h − h toward the side's own root.
_preset(Bidirectional, "bae", meeting="bae")

_preset(Deepening, "idastar", policy=Policy(policies.idastar))
_preset(Deepening, "dfstar", policy=Policy(policies.dfstar))
_preset(Deepening, "idastar-cr", policy=Policy(policies.idastar_cr))
_preset(Deepening, "idastar-im", policy=Policy(policies.idastar_im))
_preset(Deepening, "bts", policy=Policy(policies.bts))

# `solve` knows none of these by name.
AUTOMATIC = Algorithm.with_fields(name="automatic")  # stands for the algorithm that suits each space
FLOOD = Bidirectional.with_fields(name="flood", informed=False)  # finds every state's distance from both ends
# Section 6 of the pBS paper: dps, aimed at a condition's threshold while that is higher. Its first solution ends it.
BOUNDED_COST = BestFirst.with_fields(name="bounded-cost", priority=inverse_potential, focal=True, anytime=True)
