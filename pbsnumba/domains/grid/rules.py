"""Moving on a map. A state is a cell's number. Maps of unit costs have quicker forms of the general rules."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains import landmarks, maps, nearest
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import rules

DIAGONAL = math.sqrt(2)


@rules
class GridRules(NamedTuple):
    exits: Array
    offsets: Array
    cell_costs: Array
    layout: maps.Layout
    least_cost: float
    diagonal_saving: float  # what a diagonal saves on two straight steps
    is_backward: bool  # a move is then undone, so it costs the cell that it leaves
    landmarks: Array
    goals: Array  # sorted, if there are several

    def degree(self, state: Array) -> int:
        return 8 if self.diagonal_saving else 4

    def allows(self, state: Array, last: int, move: int) -> bool:
        return self.exits[np.uint32(state[0])] >> move & 1 != 0 and last != move ^ 1

    def length(self, move: int) -> float:
        return DIAGONAL if move >= 4 else 1.0

    def cost(self, state: Array, move: int) -> float:
        return (
            self.length(move) * self.cell_costs[np.uint32(state[0] + (0 if self.is_backward else self.offsets[move]))]
        )

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] += self.offsets[move]

    def is_goal(self, state: Array, goal: Array) -> bool:
        return state[0] == goal[0]

    def unpack(self, state: Array, row: Array) -> None:
        row[0], row[1] = self.layout.point(state[0])

    def span(self, cell: int, other: int) -> tuple[int, int]:
        (x, y), (other_x, other_y) = self.layout.point(cell), self.layout.point(other)
        return abs(x - other_x), abs(y - other_y)

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.between(state[0], goal[0])

    def between(self, cell: int, other: int) -> float:
        """Return the cost on open ground of the least cost."""
        across, down = self.span(cell, other)
        return self.least_cost * (across + down - self.diagonal_saving * min(across, down))

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return self.steps_between(state[0], goal[0])

    def steps_between(self, cell: int, other: int) -> float:
        across, down = self.span(cell, other)
        return float(max(across, down) if self.diagonal_saving else across + down)


@rules
class LandmarkRules(GridRules):
    def cost(self, state: Array, move: int) -> float:
        return self.weighted_length(state, move) if len(self.cell_costs) else self.length(move)

    weighted_length = GridRules.cost

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.toward(state[0], goal[0])

    def toward(self, cell: int, goal: int) -> float:
        if not len(self.landmarks):
            return self.between(cell, goal)
        if not len(self.cell_costs):
            return max(self.between(cell, goal), landmarks.symmetric_estimate(self.landmarks, cell, goal))
        source, target = (goal, cell) if self.is_backward else (cell, goal)
        return max(self.between(cell, goal), landmarks.estimate(self.landmarks, source, target))


@rules
class NearestRules(LandmarkRules):
    """Toward the nearest of `goals`, if there are any. They need no landmarks."""

    def is_goal(self, state: Array, goal: Array) -> bool:
        return nearest.is_goal(self.goals, state[0], goal[0])

    def heuristic(self, state: Array, goal: Array) -> float:
        return nearest.heuristic(self, state[0], goal[0])

    def steps_to_go(self, state: Array, goal: Array) -> float:
        if len(self.goals) > nearest.MOST_AIMED_AT:
            return 0.0
        least = math.inf
        for index in range(max(len(self.goals), 1)):
            least = min(least, self.steps_between(state[0], self.goals[index] if len(self.goals) else goal[0]))
        return least


@rules
class ManhattanRules(GridRules):
    def degree(self, state: Array) -> int:
        return 4

    def cost(self, state: Array, move: int) -> float:
        return 1.0

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        (x, y), (goal_x, goal_y) = self.layout.point(state[0]), self.layout.point(goal[0])
        closer = (y > goal_y) | (y < goal_y) << 1 | (x > goal_x) << 2 | (x < goal_x) << 3
        return h - 1 if closer >> move & 1 else h + 1


def _undominated() -> Array:
    """For each last move and set of legal moves, keep those to cells that the parent cannot step to itself."""
    steps, legal = list(maps.STEPS.values()), np.arange(256)
    kept = np.tile(legal, (len(steps) + 1, 1))
    for last, (last_x, last_y) in enumerate(steps):
        for move, (x, y) in enumerate(steps):
            from_parent = abs(last_x + x), abs(last_y + y)
            if sum(from_parent) <= 1:
                kept[last] &= ~(1 << move)
            elif from_parent == (1, 1):  # the parent's diagonal is open if the one back past its corner is
                kept[last] &= ~((legal >> steps.index((x - last_x, y - last_y)) & 1) << move)
    return kept.astype(np.uint8)


_UNDOMINATED = _undominated()


@rules
class OctileRules(GridRules):
    def list_moves(self, state: Array, last: int, out: Array) -> int:
        return maps.list_moves(_UNDOMINATED[min(last, 8), self.exits[np.uint32(state[0])]], out)

    def cost(self, state: Array, move: int) -> float:
        return self.length(move)
