"""The robot's moves, and the spanning-tree heuristic."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.kernels.compiling import Array, bit_count, lowest_bit, scratch, signed
from pbsnumba.kernels.contract import rules

SUCK = 4  # a move, and in `exits` the bit of a cell that starts dirty
CLEANED = -1  # in a row, as a dirt's x and y

_FAR = 2**40


@rules
class VacuumRules(NamedTuple):
    """A state is a bit for each dirt that is left, above the robot's cell."""

    exits: Array
    offsets: Array
    dirt: Array  # a row of x, y and cell for each
    layout: maps.Layout
    cell_bits: int
    solvable: bool
    distances: Array  # for mst-exact: by cell, to each dirt

    def cell(self, state: Array) -> int:
        return state[0] & ((1 << self.cell_bits) - 1)

    def dirt_here(self, state: Array) -> int:
        """Return the state's bit for the dirt under the robot, or 0."""
        if self.exits[np.uint32(self.cell(state))] >> SUCK:
            for index in range(len(self.dirt)):
                if self.dirt[index, 2] == self.cell(state):
                    return state[0] & (1 << (index + self.cell_bits))
        return 0

    def list_moves(self, state: Array, last: int, out: Array) -> int:
        steps = signed(self.exits[np.uint32(self.cell(state))]) & ~(1 << SUCK | 1 << min(last ^ 1, SUCK))
        return maps.list_moves(1 << SUCK if self.dirt_here(state) else steps, out)

    def load(self, state: Array) -> int:
        """Return what the dirt on board adds to the cost of a step."""
        return 0

    def edge_weight(self, state: Array) -> int:
        """Return the least cost of a step between two of the dirts that are left."""
        return 1

    def cost(self, state: Array, move: int) -> float:
        return 1.0 + self.load(state) * (move != SUCK)

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] += -self.dirt_here(state) if move == SUCK else self.offsets[move]

    def is_goal(self, state: Array, goal: Array) -> bool:
        return state[0] >> self.cell_bits == 0

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        return not self.solvable and not self.is_goal(state, goal)

    def unpack(self, state: Array, row: Array) -> None:
        row[0], row[1] = self.layout.point(self.cell(state))
        for index in range(len(self.dirt)):
            is_left = state[0] >> (self.cell_bits + index) & 1
            row[2 * index + 2] = self.dirt[index, 0] if is_left else CLEANED
            row[2 * index + 3] = self.dirt[index, 1] if is_left else CLEANED

    def distance(self, x: int, y: int, index: int) -> int:
        return abs(x - self.dirt[np.uint32(index), 0]) + abs(y - self.dirt[np.uint32(index), 1])

    def nearest_dirt(self, state: Array) -> int:
        x, y = self.layout.point(self.cell(state))
        left, nearest = state[0] >> self.cell_bits, _FAR
        while left:
            nearest = min(nearest, self.distance(x, y, lowest_bit(left)))
            left &= left - 1
        return nearest

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.tour(state, 1 + self.load(state), self.edge_weight(state))

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return self.tour(state, 1, 1)

    def tour(self, state: Array, first_weight: int, edge_weight: int) -> float:
        """The nearest dirt, a spanning tree of the dirt by Prim's algorithm, and a move to suck up each."""
        outside = state[0] >> self.cell_bits
        if not outside or not self.solvable:
            return math.inf if outside else 0.0
        reach, total, joined = scratch(), first_weight * self.nearest_dirt(state), lowest_bit(outside)
        for index in range(len(self.dirt)):
            reach[index] = 0 if index == joined else _FAR
        while outside:
            total += edge_weight * reach[joined] + 1
            outside &= ~(1 << joined)
            x, y, left, least = self.dirt[joined, 0], self.dirt[joined, 1], outside, _FAR
            while left:
                index = lowest_bit(left)
                reach[index] = min(reach[index], self.distance(x, y, index))
                if reach[index] < least:
                    joined, least = index, reach[index]
                left &= left - 1
        return float(total)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        if move == SUCK:
            return self.heuristic(child, goal)
        return h + (1 + self.load(state)) * (self.nearest_dirt(child) - self.nearest_dirt(state))


@rules
class HeavyVacuumRules(VacuumRules):
    def load(self, state: Array) -> int:
        return len(self.dirt) - bit_count(state[0] >> self.cell_bits)

    def edge_weight(self, state: Array) -> int:
        return 2 + self.load(state)


@rules
class ExactVacuumRules(VacuumRules):
    def distance(self, x: int, y: int, index: int) -> int:
        return signed(self.distances[np.uint32(y * self.layout.width + x), np.uint32(index)])


@rules
class HeavyExactVacuumRules(HeavyVacuumRules):
    distance = ExactVacuumRules.distance


RULES = {
    ("unit", "mst"): VacuumRules,
    ("heavy", "mst"): HeavyVacuumRules,
    ("unit", "mst-exact"): ExactVacuumRules,
    ("heavy", "mst-exact"): HeavyExactVacuumRules,
}
