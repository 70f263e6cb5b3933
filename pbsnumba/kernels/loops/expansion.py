"""Expanding a node, and admitting its children to the table and Open.

A child is staged while its hash slot is on its way from memory, while a buffer is full, or until its estimates are
known. Otherwise it is admitted at once.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, bits_of, inlined, signed
from pbsnumba.kernels.contract import ILLEGAL, MOVE_BITS, NO_MOVE, Rules
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.open_lists.order import NO_ESTIMATES, Estimates
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.tables import CLOSED, NODE_LIMIT

DEFERRED = NODE_LIMIT  # added to a node's number: the item stands for its children that are not built yet
REQUEUE = NO_MOVE + 1  # the move of a staged child that is such an item
TURNS_PER_LOOK = 256  # at the clock

_WARM_UP_SHIFT = 12  # a block gains a node every 4,096 expansions, so that a small search keeps the textbook order


@inlined
def block_now(plan: np.void, outcome: np.void) -> int:
    return min(plan["block"], plan["first_block"] + (outcome["expanded"] >> _WARM_UP_SHIFT))


@inlined
def trace(search: SearchState, outcome: np.void, state: Array, g: float, side: int) -> None:
    if outcome["expanded"] < len(search.trace):
        row = search.trace[outcome["expanded"]]
        row[0], row[1] = side, bits_of(g)
        for word in range(len(state)):
            row[2 + word] = state[word]


@inlined
def is_stale(rules: Rules, nodes: Array, item: int) -> bool:
    """A node's own item is stale once it is closed; the item for its deferred children, if it is open again."""
    if rules.defers() and item >= DEFERRED:
        return nodes[np.uint32(item - DEFERRED)]["mark"] & CLOSED == 0
    return nodes[np.uint32(item)]["mark"] & CLOSED != 0


@inlined
def close(table: Any, search: SearchState, node: np.uint32) -> None:
    table.nodes[node]["mark"] |= CLOSED
    search.rounds.close(signed(node))
    search.open_risk.leave(signed(node))


@inlined
def expand(
    rules: Rules,
    table: Any,
    open_list: Any,
    search: SearchState,
    plan: np.void,
    outcome: np.void,
    state: Array,
    child: Array,
    goal: Array,
    node: np.uint32,
    is_first: bool,
    f: float,
    h: float,
    depth: float,
) -> None:
    """Admit or stage the children of a node.

    If the domain defers, only the children up to `f` are built. One item stands in Open for the rest, with their least
    f and least h, so it comes up no later than any of them would (partial expansion: Felner et al., AAAI 2012).
    """
    progress, g, last = search.progress[0], np.float64(table.nodes[node]["g"]), table.move_into(node)
    defers = rules.defers() and plan["defers"] and h >= 0
    if (h < 0 or not is_first or search.pathmax.is_on()) and not search.late_h.is_on():
        h = rules.heuristic(state, goal)
    d = open_list.steps_left(rules, state, goal, h, plan["least_cost"])
    close(table, search, node)
    if is_first:
        trace(search, outcome, state, g, 0)
        outcome["expanded"] += 1
        if plan["informed"]:
            rules.audit_state(state, h, goal, outcome["expanded"])
    lifted = search.pathmax.lift(rules, plan, search, signed(node), state, h, last, child, goal, outcome["expanded"])
    if plan["informed"]:
        rules.prefetch_h(state, last, goal)

    generated, later_f, later_h = 0, math.inf, math.inf
    for index in range(rules.moves_toward(state, last, goal, search.moves)):
        move = rules.candidate(state, last, search.moves, index)
        if move == ILLEGAL:
            continue
        generated += 1
        child_g, child_h = g + rules.cost(state, move), 0.0
        if defers:
            child_h = rules.child_heuristic(state, h, move, child, goal)
            if child_g + child_h > f:
                later_f, later_h = min(later_f, child_g + child_h), min(later_h, child_h)
                continue
            if child_g + child_h < f and not is_first:
                continue
        copy_state(state, child, table.words())
        rules.apply(state, move, child)
        key = table.screen(child, child_g)
        if key < 0 and not open_list.estimates():
            continue
        if plan["informed"] and not (defers or search.late_h.is_on()):
            child_h = rules.child_heuristic(state, h, move, child, goal)
        if plan["informed"]:
            rules.audit_move(state, h, move, child, child_h, goal)
        if search.pathmax.is_on():
            child_h = max(child_h, lifted - rules.cost(state, move))
        child_d = open_list.steps_left(rules, child, goal, child_h, plan["least_cost"])
        if is_first:
            open_list.observe(child_g + child_h - (g + h), child_d + 1 - d)
        if key < 0 or child_g + child_h >= progress["cutoff"]:
            continue
        if rules.jumps():
            move &= (1 << MOVE_BITS) - 1
        waits = table.waits() or open_list.estimates() or search.late_h.is_on() or progress["staged"] > 0
        if waits or _admit(
            table, open_list, search, plan, outcome, key, child, child_g, child_h, NO_ESTIMATES, node, move
        ):
            copy_state(child, search.child_states[progress["staged"]], table.words())
            staged = stage(search, key, child_g, child_h, node, move)
            if open_list.estimates():
                staged["d"], staged["depth"] = child_d, depth + 1

    if is_first:
        outcome["generated"] += generated
    if rules.defers() and is_first:
        open_list.observe(later_f - (g + h), later_h + 1 - d)
    if later_f < progress["cutoff"]:
        stage(search, 0, later_f - later_h, later_h, node, REQUEUE)["d"] = later_h


@inlined
def stage(search: SearchState, key: int, g: float, h: float, parent: np.uint32, move: int) -> np.void:
    child = search.children[search.progress[0]["staged"]]
    child["key"], child["g"], child["h"], child["parent"], child["move"] = key, g, h, parent, move
    search.progress[0]["staged"] += 1
    return child


@inlined
def admit_staged(table: Any, open_list: Any, search: SearchState, plan: np.void, outcome: np.void) -> int:
    progress = search.progress[0]
    for index in range(signed(progress["admitted"]), signed(progress["staged"])):
        table.warm(search.children[index]["key"])
    for index in range(signed(progress["admitted"]), signed(progress["staged"])):
        child, state = search.children[index], search.child_states[index]
        g, h, parent, move = child["g"], child["h"], child["parent"], signed(child["move"])
        estimates = child["d"], child["guide"], child["depth"]
        if move == REQUEUE:
            signal = open_list.push(search.order[0], signed(parent) + DEFERRED, g + h, h, estimates)
        else:
            signal = _admit(table, open_list, search, plan, outcome, child["key"], state, g, h, estimates, parent, move)
        if signal:
            progress["admitted"] = index
            return signal
    progress["staged"] = progress["admitted"] = 0
    if search.late_h.is_on():
        progress["evaluated"] = 0
    if search.guidance.is_on():
        progress["is_guided"] = False
    return signals.OK


@inlined
def _admit(
    table: Any,
    open_list: Any,
    search: SearchState,
    plan: np.void,
    outcome: np.void,
    key: int,
    state: Array,
    g: float,
    h: float,
    estimates: Estimates,
    parent: np.uint32,
    move: int,
) -> int:
    """Put a child in the table and Open, if its path is the cheapest yet. After a signal, it can be tried again."""
    number = table.node_of(key, state)
    if number < 0:
        return -number
    node = table.nodes[number]
    if is_no_cheaper(g, node["g"]):
        return signals.OK
    signal = search.rounds.make_room(number) or search.open_risk.make_room(number) or search.pathmax.make_room(number)
    if signal:
        return signal
    if search.pathmax.is_on():
        h = np.float64(search.pathmax.keep(number, h, node["g"] < table.unreached()))
    is_closed = node["mark"] & CLOSED
    if is_closed and (not plan["reopens"] or search.rounds.holds_back(number, g + h, h)):
        search.progress[0]["skipped_f"] = min(search.progress[0]["skipped_f"], g + h)
        if not plan["relinks"]:
            return signals.OK
        if search.rounds.is_on():
            outcome["reopened"] += 1
    else:
        signal = open_list.push(search.order[0], number, g + h, h, estimates)
        if signal:
            return signal
        if is_closed:
            node["mark"] -= CLOSED
            outcome["reopened"] += 1
    node["g"], node["parent"], node["move"] = g, parent, move
    search.open_risk.enter(number, g, h)
    return signals.OK
