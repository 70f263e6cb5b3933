"""Listing a space's states and edges, so that its heuristic can be judged."""

from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, scratch, signed
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.tables import CLOSED

STATE = np.dtype([("h", "f8"), ("is_goal", "?")], align=True)
# `quick_h` is the target's h as `child_heuristic` gives it.
EDGE = np.dtype([("cost", "f8"), ("quick_h", "f8"), ("source", "u4"), ("target", "u4"), ("move", "u4")], align=True)
COUNTERS = np.dtype(
    [(name, "i8") for name in ("seeded", "known", "edges", "oldest", "walker", "dice", "steps", "node")]
)

FULL = -1
TOO_MANY_MOVES = -2


class Survey(NamedTuple):
    states: Array
    edges: Array
    moves: Array
    counters: Array


def survey(rules: Rules, table: Any, found: Survey, seeds: Array, goal: Array, steps: int) -> int:
    """Expand the states that the seeds lead to. Return OK if none is left, FULL, or PAUSED after so many steps.

    By turns it takes the oldest state and the next of a random walk, so that a large space is seen near and far.
    """
    counters, state, child = found.counters[0], scratch()[: len(goal)], scratch()[: len(goal)]
    if counters["seeded"] == 0:
        table.clear(0)
    for _ in range(steps >> 8 if rules.has_slow_h() else steps):
        if counters["seeded"] < len(seeds):
            if _number(rules, table, found, seeds[counters["seeded"]], goal) < 0:
                return FULL
            counters["seeded"] += 1
            continue
        while counters["oldest"] < counters["known"] and table.nodes[counters["oldest"]]["mark"] & CLOSED:
            counters["oldest"] += 1
        if counters["oldest"] == counters["known"]:
            return signals.OK
        counters["steps"] += 1
        walks = counters["steps"] & 1 == 1
        node = counters["walker"] if walks and not table.nodes[counters["walker"]]["mark"] else counters["oldest"]
        table.load(node, state)
        counters["node"] = node
        rules.verify(state)
        first_new, tries = counters["known"], rules.candidates(state, NO_MOVE, found.moves)
        if tries > len(found.moves):
            return TOO_MANY_MOVES
        for index in range(tries):
            move = rules.candidate(state, NO_MOVE, found.moves, index)
            if move == ILLEGAL:
                continue
            copy_state(state, child, len(state))
            rules.apply(state, move, child)
            target = _number(rules, table, found, child, goal)
            if target < 0 or counters["edges"] == len(found.edges):
                return FULL
            edge = found.edges[counters["edges"]]
            edge["source"], edge["target"], edge["move"], edge["cost"] = node, target, move, rules.cost(state, move)
            if rules.has_slow_h():
                edge["quick_h"] = found.states[target]["h"]
            else:
                edge["quick_h"] = rules.child_heuristic(state, found.states[node]["h"], move, child, goal)
            counters["edges"] += 1
        table.nodes[node]["mark"] = CLOSED
        counters["dice"] = (counters["dice"] * 48_271 + 11) % (2**31 - 1)
        if walks and counters["known"] > first_new and counters["dice"] >> 21:  # one step in 1,024 starts afresh
            counters["walker"] = first_new + counters["dice"] % (counters["known"] - first_new)
    return signals.PAUSED


@inlined
def _number(rules: Rules, table: Any, found: Survey, state: Array, goal: Array) -> int:
    """Return the state's number, or a negative one if there is no room."""
    key = table.screen(state, 0.0)
    node = table.node_of(key, state)
    while node == -signals.CROWDED and not table.make_room():
        node = table.node_of(key, state)
    if node == found.counters[0]["known"]:
        found.states[node]["h"], found.states[node]["is_goal"] = (
            rules.heuristic(state, goal),
            rules.is_goal(state, goal),
        )
        found.counters[0]["known"] += 1
    return signed(node)


def fill_h(rules: Rules, states: Array, goal: Array, h: Array) -> int:
    for row in range(len(states)):
        h[row] = rules.heuristic(states[row], goal)
    return signals.OK
