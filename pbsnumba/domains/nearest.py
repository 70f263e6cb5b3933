"""For the rules of maps and graphs, whose `goals` are sorted, or empty if each query brings its only goal."""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels.bounds import count_below
from pbsnumba.kernels.compiling import Array, inlined

MOST_AIMED_AT = 64  # goals; with more, finding the nearest would cost more than it saves
NO_GOALS = np.zeros(0, np.int64)


@inlined
def is_goal(goals: Array, node: int, goal: int) -> bool:
    if not len(goals):
        return node == goal
    return goals[count_below(goals, 0, len(goals) - 1, node)] == node


@inlined
def heuristic(rules: Any, node: int, goal: int) -> float:
    """Return the least of the rules' estimates `toward` each goal."""
    if len(rules.goals) > MOST_AIMED_AT:
        return 0.0
    least = math.inf
    for index in range(max(len(rules.goals), 1)):
        least = min(least, rules.toward(node, rules.goals[index] if len(rules.goals) else goal))
    return least
