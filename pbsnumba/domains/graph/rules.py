"""Moving along edges. A state is a node's number, and a move is a place among the node's edges."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains import landmarks, nearest
from pbsnumba.kernels.compiling import Array, prefetch, signed
from pbsnumba.kernels.contract import rules


@rules
class GraphRules(NamedTuple):
    """At most one of `estimates`, `points` and `landmarks` has rows. The backward rules have the edges reversed."""

    firsts: Array
    targets: Array
    weights: Array
    goals: Array  # sorted, if there are several
    estimates: Array
    points: Array
    cost_per_length: float
    landmarks: Array
    first_node: int  # the number that users give to node 0
    whole_names: Array  # or their number for each node, if they have their own
    is_backward: bool = False
    inverts_estimates: bool = False  # they are consistent, and toward the other end

    def degree(self, state: Array) -> int:
        return self.firsts[np.uint32(state[0] + 1)] - self.firsts[np.uint32(state[0])]

    def allows(self, state: Array, last: int, move: int) -> bool:
        return True

    def cost(self, state: Array, move: int) -> float:
        return self.weights[np.uint64(self.firsts[np.uint32(state[0])] + move)]

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] = signed(self.targets[np.uint64(self.firsts[np.uint32(state[0])] + move)])

    def is_goal(self, state: Array, goal: Array) -> bool:
        return nearest.is_goal(self.goals, state[0], goal[0])

    def unpack(self, state: Array, row: Array) -> None:
        row[0] = self.whole_names[np.uint32(state[0])] if len(self.whole_names) else state[0] + self.first_node

    def heuristic(self, state: Array, goal: Array) -> float:
        if len(self.estimates):
            h = self.estimates[np.uint32(state[0])]
            if not self.inverts_estimates:
                return h
            return self.estimates[goal[0]] - h if h < self.estimates[goal[0]] else 0.0
        return nearest.heuristic(self, state[0], goal[0])

    def prefetch_h(self, state: Array, last: int, goal: Array) -> None:
        for edge in range(self.firsts[np.uint32(state[0])], self.firsts[np.uint32(state[0] + 1)]):
            prefetch(self.firsts, self.targets[edge])
            prefetch(self.landmarks if len(self.landmarks) else self.points, self.targets[edge])

    def toward(self, node: int, goal: int) -> float:
        if len(self.landmarks):
            source, target = (goal, node) if self.is_backward else (node, goal)
            return landmarks.estimate(self.landmarks, source, target)
        squares = 0.0
        for axis in range(self.points.shape[1]):
            span = self.points[np.uint32(node), axis] - self.points[np.uint32(goal), axis]
            squares += span * span
        return self.cost_per_length * math.sqrt(squares)
