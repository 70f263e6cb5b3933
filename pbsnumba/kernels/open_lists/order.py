"""The order of Open. The least priority comes first; ties go to the lesser h, then the lesser f.

A priority is a function of its own, which a kernel calls at its address. So one kernel serves them all.
"""

import math
import sys
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import call_back, inlined
from pbsnumba.kernels.structures import record_type

PARAMETERS = ("g", "h", "d", "guide", "depth", "w", "start_h", "bound")  # of a priority, each a float
BY_F = 0  # in place of an address: every open list keeps this order anyway

type Estimates = tuple[float, float, float]  # a node's d, guide and depth. Only `Focal` keeps them

NO_ESTIMATES = (0.0, 0.0, 0.0)

_GREATEST = sys.float_info.max


class Order(NamedTuple):
    priority: int = BY_F
    weight: float = 1.0
    bound: float = math.inf  # a node with a greater f waits
    start_h: float = 0.0
    reads_bound: bool = False  # so that its nodes must be ranked again when that rises
    is_weighted_f: bool = False  # it is g + w·h
    ties_by_f: bool = False
    corrects: bool = False  # as EES and BEES do, it corrects d and f by the errors that it has seen
    is_ees: bool = False
    takes_turns: bool = False  # among the least d, f̂ and f, as round-robin search does
    # These size the open list.
    is_whole: bool = False  # every f and h is a small whole number
    max_h: int = 0  # if so
    bands_per_cost: float = 0.0
    usual_cost: float = 1.0


ORDER = record_type(Order)


@inlined
def priority(order: np.void, f: float, h: float, estimates: Estimates) -> float:
    if f > order["bound"]:
        return math.inf
    d, guide, depth = estimates
    arguments = f - h, h, d, guide, depth, order["weight"], order["start_h"], order["bound"]
    return min(call_back(order["priority"], arguments), _GREATEST)


@inlined
def plain_priority(order: np.void, f: float, h: float) -> float:
    """For the lists that keep no estimates. They serve a priority of d only under unit costs, where it is h."""
    return priority(order, f, h, (h, 0.0, 0.0))
