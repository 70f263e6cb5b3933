"""The heuristics as the rules call them: at their addresses, so that one search kernel serves them all.

Each takes some packed states, and raises `scratch.h` to its own values for the first few. It returns how many.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.exploration import FOR_HMAX, UNREACHED, Exploration, explore
from pbsnumba.domains.planning.hmax import LANES, UNREACHED_LANE, clear_lanes, sweep_until_settled
from pbsnumba.domains.planning.lmcut import landmark_cut
from pbsnumba.domains.planning.packing import value_of
from pbsnumba.domains.planning.relaxation import Relaxation
from pbsnumba.domains.planning.scp import Databases
from pbsnumba.kernels.compiling import Array, inlined

_WORTH_LANES = 3  # states


class Tables(NamedTuple):
    """What a heuristic does not read is left all but empty."""

    variables: Array
    relaxation: Relaxation
    databases: Databases


class HeuristicScratch(NamedTuple):
    h: Array
    row: Array
    found: Exploration
    lanes: Array  # empty if the costs are too large for them


@inlined
def unpack_into(variables: Array, state: Array, row: Array) -> None:
    for variable in range(len(variables)):
        row[variable] = value_of(variables[variable], state)


def hmax(tables: Tables, scratch: HeuristicScratch, states: Array) -> float:
    relaxation, lanes, count = tables.relaxation, scratch.lanes, min(len(states), LANES)
    if count >= _WORTH_LANES and len(lanes):
        clear_lanes(relaxation, lanes)
        for lane in range(count):
            for variable in range(len(tables.variables)):
                fact = relaxation.first_facts[variable] + value_of(tables.variables[variable], states[lane])
                lanes[np.uint64(fact * LANES + lane)] = 0
        if sweep_until_settled(relaxation, lanes):
            for lane in range(count):
                distance = lanes[relaxation.goal * LANES + lane]
                scratch.h[lane] = max(scratch.h[lane], distance if distance < UNREACHED_LANE else math.inf)
            return np.float64(count)
    for index in range(count if len(lanes) else 1):
        unpack_into(tables.variables, states[index], scratch.row)
        far = explore(relaxation, scratch.found, scratch.row, FOR_HMAX)
        scratch.h[index] = max(scratch.h[index], far if far < UNREACHED else math.inf)
    return np.float64(count if len(lanes) else 1)


def lmcut(tables: Tables, scratch: HeuristicScratch, states: Array) -> float:
    unpack_into(tables.variables, states[0], scratch.row)
    scratch.h[0] = max(scratch.h[0], landmark_cut(tables.relaxation, scratch.found, scratch.row))
    return 1.0


def scp(tables: Tables, scratch: HeuristicScratch, states: Array) -> float:
    count = min(len(states), len(scratch.h))
    for index in range(count):
        unpack_into(tables.variables, states[index], scratch.row)
        scratch.h[index] = max(scratch.h[index], tables.databases.estimate(scratch.row))
    return np.float64(count)
