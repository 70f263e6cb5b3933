"""Reading a path off the node table, into the search."""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined, scratch, signed
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.states import copy_state, is_same


@inlined
def depth_of(table: Any, node: np.uint32) -> int:
    depth = 0
    while table.move_into(node) != NO_MOVE:
        node, depth = table.nodes[node]["parent"], depth + 1
    return depth


@inlined
def write_ancestors(table: Any, search: SearchState, node: np.uint32, place: int, end: int) -> None:
    """Write a node at `place`, and its ancestors from there to `end`, in either direction."""
    step = 1 if end > place else -1
    for each in range(place, end + step, step):
        table.load(node, search.path_states[each])
        search.path_moves[each], node = table.nodes[node]["move"], table.nodes[node]["parent"]


@inlined
def cheapest_move(rules: Rules, state: Array, wanted: Array, moves: Array) -> int:
    """Return the cheapest move from one state to another."""
    child, best, least = scratch()[: len(state)], NO_MOVE, math.inf
    for index in range(rules.candidates(state, NO_MOVE, moves)):
        move = rules.candidate(state, NO_MOVE, moves, index)
        if move != ILLEGAL and rules.cost(state, move) < least:
            copy_state(state, child, len(state))
            rules.apply(state, move, child)
            if is_same(child, wanted):
                best, least = move, rules.cost(state, move)
    return best


@inlined
def path_cost(rules: Rules, search: SearchState, first: int, end: int) -> float:
    """Sum the moves afresh: an ancestor may have been reached more cheaply since the last node got its g."""
    cost = 0.0
    for place in range(first + 1, end):
        cost += rules.cost(search.path_states[place - 1], signed(search.path_moves[place]))
    return cost
