"""The two frontiers of a bidirectional search: expanding their nodes, and admitting the children.

Side 0 searches forward and side 1 backward. They share a twin table, where a node's lowest bit is its side, so one
look-up finds both of a state's paths. Each side has three open lists, each ordered by one key:

    READY     by g, the nodes whose f is within the search's level; in BAE*, all nodes, by b
    WAITING   by f, the others
    BY_G      those others again, by g, for MM's stopping rule

If the domain defers, a child whose f is above the level is not built. One waiting item stands for all such of a node.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, inlined, signed
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.loops.expansion import DEFERRED, REQUEUE, is_stale, stage, trace
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.open_lists.order import NO_ESTIMATES
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.tables import CLOSED

READY, WAITING, BY_G, LIST_COUNT = 0, 2, 4, 6  # plus a side, a list's place

_CHORE_SIZE = 1024


@inlined
def has_level(plan: np.void) -> bool:
    return plan["is_mm"] or plan["is_nbs"]


@inlined
def least_key(rules: Rules, open_list: Any, order: np.void, nodes: Array) -> float:
    """Drop the stale items on top, and return the least key."""
    while True:
        spot = open_list.lowest(order, nodes)
        if not spot:
            return math.inf
        if not is_stale(rules, nodes, open_list.item(spot)):
            return open_list.f(spot)
        open_list.remove(spot)


@inlined
def _push(lists: Any, place: int, order: np.void, node: int, key: float, h: float) -> int:
    return lists[place].push(order, node, key, h, NO_ESTIMATES)


@inlined
def promote(table: Any, lists: Any, search: SearchState, side: int) -> int:
    """Make some of the waiting nodes that are within the level ready, up to a deferred item. Return a signal."""
    waiting, order = lists[WAITING + side], search.order[0]
    for _ in range(_CHORE_SIZE):
        spot = waiting.lowest(order, table.nodes)
        if not spot or waiting.f(spot) > search.progress[0]["ready_f"] or waiting.item(spot) >= DEFERRED:
            break
        number = waiting.item(spot)
        node = table.nodes[np.uint32(number)]
        if not node["mark"] & CLOSED:
            signal = _push(lists, READY + side, order, number, node["g"], max(waiting.f(spot) - node["g"], 0.0))
            if signal:
                return signal
        waiting.remove(spot)
    return signals.OK


@inlined
def seed(sides: Any, table: Any, search: SearchState, plan: np.void, side: int, root: Array, target: Array) -> float:
    """Stage a root, and return its h."""
    h = sides[side].heuristic(root, target)
    if h < math.inf:
        used_h = h if plan["informed"] else 0.0
        copy_state(root, search.child_states[0], table.words())
        stage(search, table.screen_for(side, root, 0.0), 0.0, used_h, np.uint32(side), NO_MOVE)["b"] = used_h
    return h


@inlined
def expand(
    sides: Any,
    table: Any,
    search: SearchState,
    plan: np.void,
    outcome: np.void,
    item: int,
    defers: bool,
    unbuilt_f: float,
    state: Array,
    child: Array,
    root: Array,
    target: Array,
) -> None:
    """Stage a node's children; for a deferred item, those from `unbuilt_f` up."""
    is_first, node = item < DEFERRED, np.uint32(item & (DEFERRED - 1))
    side, g, last = signed(node) & 1, table.nodes[node]["g"], table.move_into(node)
    rules, generated, later_f, level = sides[side], 0, math.inf, search.progress[0]["level"]
    table.load(node, state)
    if is_first:
        table.nodes[node]["mark"] |= CLOSED
        trace(search, outcome, state, g, side)
        rules.audit_reverses(sides[1 - side], state, outcome["expanded"], search.moves)
        if side == 0:
            rules.audit_only_goal(state, target)
        outcome["expanded"] += 1
    h = 0.0
    if plan["informed"]:
        h = rules.heuristic(state, target)
        rules.prefetch_h(state, last, target)
    if plan["is_bae"]:
        sides[1 - side].prefetch_h(state, NO_MOVE, root)
    cutoff = outcome["cost"] if plan["is_nbs"] or plan["is_bae"] else math.inf  # MM's rule counts every open node
    for index in range(rules.candidates(state, last, search.moves)):
        move = rules.candidate(state, last, search.moves, index)
        if move == ILLEGAL:
            continue
        generated += 1
        child_g, child_h = g + rules.cost(state, move), 0.0
        if defers:
            child_h = rules.child_heuristic(state, h, move, child, target)
            if child_g + child_h > level:
                later_f = min(later_f, child_g + child_h)
                continue
            if child_g + child_h < unbuilt_f and not is_first:
                continue
        copy_state(state, child, table.words())
        rules.apply(state, move, child)
        key = table.screen_for(side, child, child_g)
        if key < 0:
            continue
        if plan["informed"] and not defers:
            child_h = rules.child_heuristic(state, h, move, child, target)
        if plan["informed"]:
            rules.audit_move(state, h, move, child, child_h, target)
        if child_g + child_h >= cutoff:
            continue
        b = 2 * child_g + child_h
        if plan["is_bae"]:
            b = max(b - sides[1 - side].heuristic(child, root), 0.0)
        copy_state(child, search.child_states[search.progress[0]["staged"]], table.words())
        stage(search, key, child_g, child_h, node, move)["b"] = b
    if is_first:
        outcome["generated"] += generated
    if later_f < outcome["cost"]:
        stage(search, 0, later_f, 0.0, node, REQUEUE)


@inlined
def admit_staged(table: Any, lists: Any, search: SearchState, plan: np.void, outcome: np.void) -> int:
    """Put each child in the table and its lists, if its path is the cheapest yet. After a signal, go on from there."""
    progress, order = search.progress[0], search.order[0]
    for index in range(signed(progress["admitted"]), signed(progress["staged"])):
        table.warm(search.children[index]["key"])
    for index in range(signed(progress["admitted"]), signed(progress["staged"])):
        child, progress["admitted"] = search.children[index], index
        g, h, side = child["g"], child["h"], signed(child["parent"]) & 1
        if child["move"] == REQUEUE:
            signal = _push(lists, WAITING + side, order, signed(child["parent"]) + DEFERRED, g, h)
            if signal:
                return signal
            continue
        pair = table.node_of(child["key"], search.child_states[index])
        if pair < 0:
            return -pair
        node = table.nodes[np.uint32(pair + side)]
        if is_no_cheaper(g, node["g"]):
            continue
        place, key = READY + side, g if has_level(plan) else child["b"]
        if has_level(plan) and g + h > progress["ready_f"]:
            # If the second push must wait for room, the first is made twice, which in this list changes nothing.
            signal = _push(lists, BY_G + side, order, pair + side, g, h) if plan["is_mm"] else signals.OK
            if signal:
                return signal
            place, key = WAITING + side, g + h
        signal = _push(lists, place, order, pair + side, key, h)
        if signal:
            return signal
        outcome["reopened"] += node["mark"] & CLOSED
        node["mark"] -= node["mark"] & CLOSED
        node["g"], node["parent"], node["move"] = g, child["parent"], child["move"]
        through = g + table.nodes[np.uint32(pair + 1 - side)]["g"]
        if through < outcome["cost"]:
            outcome["cost"], progress["meeting"] = through, pair
    progress["staged"] = progress["admitted"] = 0
    return signals.OK
