"""`scp`: the greatest of several cost partitionings over small pattern databases. Each is a lane of one vector."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning import patterns
from pbsnumba.domains.planning.lists import Lists, grouped, picked
from pbsnumba.domains.planning.packing import unpack
from pbsnumba.domains.planning.partitioning import Partitioner
from pbsnumba.domains.planning.projections import project
from pbsnumba.domains.planning.task import Task
from pbsnumba.domains.planning.walks import Walker
from pbsnumba.kernels.compiling import Array, inlined_methods, scratch, signed, vectors
from pbsnumba.kernels.structures import aligned

LANES = 16
DIGIT = np.dtype([("variable", "u4"), ("unit", "u4")])

_LEAST_ROOM, _ROOM_PER_SQUARED_BIT, _MOST_ROOM = 50_000, 20, 2_000_000
_ROOM_PER_EFFECT = 2  # so that at least the goal variables fit
_ROOM_PER_STATE = 4  # of a large pair
_MOST_COST = 2**24  # greater costs are rounded down to a coarser unit, so that sums fit in 32 bits
_LONGEST_WALK = 200


@inlined_methods
class Databases(NamedTuple):
    digits: Lists  # by pattern
    first_rows: Array  # by pattern
    table: Array  # `LANES` distances for each row, which are below 0 at a dead end
    cost_unit: float

    def estimate(self, row: Array) -> float:
        sums, signs = vectors.filled(vectors.load(self.table, 0, LANES), 0), np.int32(0)
        for pattern in range(len(self.first_rows)):
            place = signed(self.first_rows[pattern])
            for digit in self.digits.places(pattern):
                place += row[self.digits.items[digit]["variable"]] * self.digits.items[digit]["unit"]
            sums = vectors.add(sums, vectors.load(self.table, place * LANES, LANES))
            signs = np.int32(signs | self.table[np.uint64(place * LANES)])
        lanes, greatest = scratch(LANES).view(np.int32), 0
        vectors.store(lanes, 0, sums)
        for lane in range(LANES):
            greatest = max(greatest, lanes[lane])
        return greatest * self.cost_unit if signs >= 0 else math.inf


NO_DATABASES = Databases(
    grouped(np.zeros(0, int), np.zeros(0, DIGIT), 0), np.zeros(0, np.uint32), np.zeros(LANES, np.int32), 1.0
)


def build_databases(task: Task, variables: Array, walker: Walker) -> Databases:
    """The first partitioning aims at the start, and each other at the end of a random walk from there."""
    changers = patterns.changers_of(task)
    tried = list(patterns.candidates(task, changers))
    projections, count = project(task, changers, tried, _room(task, tried))
    if not count:
        return NO_DATABASES
    digits, firsts = _digits(tried[:count], task.sizes.tolist()), projections.firsts["state"]
    unit = int(task.costs.max(initial=0)) // _MOST_COST + 1
    partitioner, tables = Partitioner(projections, task.costs // unit), np.zeros((LANES, firsts[-1]), np.int32)

    def projected(state: Array) -> Array:
        terms = unpack(variables, state[None])[0, digits.items["variable"]] * digits.items["unit"]
        return firsts[:-1] + np.add.reduceat(terms, digits.firsts[:-1].astype(int))

    partitioner.aimed_at(projected(walker.start), tables[0])
    start_h = tables[0, projected(walker.start)].sum() * unit
    longest = np.clip(2 * start_h / task.costs.mean(), 0, _LONGEST_WALK) if task.costs.any() else 0
    for lane in range(1, LANES):
        end, _ = walker.walk(int(longest * lane / LANES) + 1)
        partitioner.aimed_at(projected(end), tables[lane])

    useful = np.flatnonzero(np.logical_or.reduceat(tables.any(axis=0), firsts[:-1]))
    rows = picked(Lists(firsts, np.arange(firsts[-1])), useful)
    table = aligned(np.int32, (len(rows.items) + 1) * LANES)
    table.reshape(-1, LANES)[:-1] = tables[:, rows.items].T
    return Databases(picked(digits, useful), rows.firsts[:-1].copy(), table, float(unit))


def _room(task: Task, tried: list[patterns.Pattern]) -> int:
    """Return how many edges and members the projections may have. A task with more states repays more preparation."""
    sizes = task.sizes.tolist()
    bits = sum((size - 1).bit_length() for size in sizes)
    room = min(_LEAST_ROOM + _ROOM_PER_SQUARED_BIT * bits**2, _MOST_ROOM)
    pair_states = (sizes[pattern[0]] * sizes[pattern[1]] for pattern in tried if len(pattern) == 2)
    room += _ROOM_PER_STATE * sum(states for states in pair_states if states > patterns.MOST_STATES)
    return room + _ROOM_PER_EFFECT * len(task.effects.items)


def _digits(chosen: list[patterns.Pattern], sizes: list[int]) -> Lists:
    digits = []
    for pattern in chosen:
        unit = 1
        for variable in pattern:
            digits.append((variable, unit))
            unit *= sizes[variable]
    return Lists(np.cumsum([0, *map(len, chosen)], dtype=np.uint32), np.array(digits, DIGIT))
