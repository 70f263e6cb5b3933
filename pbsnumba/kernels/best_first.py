"""The best-first loop. Every best-first algorithm is a plan for it, and it serves every domain, table and open list.

A round admits the staged children to the table and Open, reads the lower bound, and expands the next block of nodes.
A child is staged while its hash slot is on its way from memory, or while a buffer is full; otherwise it is admitted at
once. The loop returns when a buffer is full or its time slice is over, and the node order never depends on either.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import records, signals
from pbsnumba.kernels.bounds import CHEAPER, TOLERANCE, within
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.jit import Array, clock, inlined, scratch, signed
from pbsnumba.kernels.records import Bench
from pbsnumba.kernels.tables import CLOSED, NODE_LIMIT, copy_state

_DEFERRED = NODE_LIMIT  # added to a node's number: the item stands for its children that are not built yet
_REQUEUE = NO_MOVE + 1  # the move of a staged child that is such an item
_ROUNDS_PER_LOOK = 256  # at the clock
_WARM_UP_SHIFT = 12  # a block gains a node every 4,096 expansions, so that a small search keeps the textbook order


def best_first(
    rules: Rules, table: Any, open_list: Any, bench: Bench, plans: Array, starts: Array, goals: Array, outcomes: Array
) -> int:
    """Search from each start in turn, and fill its outcome. Return OK when all are done, or else a signal."""
    plan, progress = plans[0], bench.progress[0]
    while progress["query"] < len(outcomes):
        outcome, goal = outcomes[progress["query"]], goals[progress["query"]]
        if progress["phase"] < records.SEARCHING:
            _begin(rules, table, open_list, bench, plan, starts[progress["query"]], goal, outcome)
        stop = progress["verdict"] or _advance(rules, table, open_list, bench, plan, goal, outcome)
        if stop > 0:
            return stop
        _conclude(plan, progress, outcome, stop)
    return signals.OK


@inlined
def _begin(
    rules: Rules, table: Any, open_list: Any, bench: Bench, plan: np.void, start: Array, goal: Array, outcome: np.void
) -> None:
    """Stage the start state. A restart on another open list keeps the incumbent, the bound and the counts."""
    progress, order, root = bench.progress[0], bench.order[0], bench.children[0]
    if progress["phase"] == records.FRESH:
        progress["began"], progress["cutoff"] = clock(), math.inf
        outcome["cost"], outcome["block"], outcome["path_at"] = math.inf, 1, progress["path_end"]
        outcome["start_h"] = outcome["lower_bound"] = rules.heuristic(start, goal)
    order["kind"], order["weight"], order["incumbent"] = plan["order"], plan["weight"], outcome["cost"]
    order["max_h"], order["bands_per_cost"] = plan["max_h"], plan["bands_per_cost"]
    table.clear(plan["stride"])
    open_list.clear(order)
    copy_state(start, bench.child_states[0], table.words())
    root["g"], root["h"], root["move"] = 0.0, outcome["start_h"] if plan["informed"] else 0.0, NO_MOVE
    root["key"] = table.screen(start, 0.0)
    progress["staged"], progress["admitted"] = outcome["start_h"] < math.inf, 0
    progress["phase"], progress["skipped_f"] = records.SEARCHING, math.inf


@inlined
def _advance(
    rules: Rules, table: Any, open_list: Any, bench: Bench, plan: np.void, packed_goal: Array, outcome: np.void
) -> int:
    """Search on. Return why the search is over, or a signal."""
    progress, order = bench.progress[0], bench.order[0]
    # On the stack, states of one word turn into registers.
    state, child, goal = scratch()[: table.words()], scratch()[: table.words()], scratch()[: table.words()]
    copy_state(packed_goal, goal, table.words())
    rounds = 0
    while True:
        rounds -= 1
        if rounds < 0:
            rounds, now = _ROUNDS_PER_LOOK, clock()
            if now - progress["began"] > plan["time_limit"]:
                return records.TIME_LIMIT
            if now > progress["pause_at"]:
                return signals.PAUSED
            if progress["phase"] == records.REORDERING:
                if open_list.reorder(order, progress["cutoff"], table.nodes):
                    progress["phase"] = records.SEARCHING
                rounds = 0
                continue
        if progress["staged"]:
            signal = _admit_staged(table, open_list, bench, plan, outcome)
            if signal:
                signal = table.make_room() if signal == signals.NEEDS_SLOTS else signal
                if signal:
                    return signal
                rounds = 0
                continue

        spot = open_list.lowest(order, table.nodes)
        if not spot:
            return records.EXHAUSTED
        if _is_stale(rules, table.nodes, open_list.item(spot)):
            open_list.remove(spot)
            continue
        if open_list.f(spot) > outcome["lower_bound"]:
            outcome["lower_bound"] = max(outcome["lower_bound"], min(open_list.f(spot), progress["skipped_f"]))
            stop = _condition_met(plan, outcome)
            if stop:
                return stop

        spot, taken, has_more = open_list.best(order, spot), 0, True
        while has_more:
            item = open_list.item(spot)
            if _is_stale(rules, table.nodes, item):
                has_more = open_list.remove(spot)
                continue
            is_first = not (rules.defers() and item >= _DEFERRED)
            node = np.uint32(item if is_first else item - _DEFERRED)
            f, h = open_list.f(spot), open_list.h(spot, table.nodes[node]["g"])
            table.load(node, state)
            is_goal = is_first and h <= 0 and rules.is_goal(state, goal)
            if is_goal or (is_first and outcome["expanded"] >= plan["expansion_limit"]):
                if taken:
                    break  # the bound must first count this block's children
                stop = _accept(rules, table, bench, plan, node, outcome) if is_goal else records.EXPANSION_LIMIT
                if stop:
                    return stop
                rounds = 0
                break
            has_more, taken = open_list.remove(spot), taken + 1
            _expand(rules, table, open_list, bench, plan, outcome, state, child, goal, node, is_first, f, h)
            has_more = has_more and taken < min(plan["block"], 1 + (outcome["expanded"] >> _WARM_UP_SHIFT))
        if taken > 1:
            outcome["block"] = max(outcome["block"], taken)


@inlined
def _is_stale(rules: Rules, nodes: Array, item: int) -> bool:
    """A node's own item is stale once it is closed; the item for its deferred children, if it is open again."""
    if rules.defers() and item >= _DEFERRED:
        return nodes[np.uint32(item - _DEFERRED)]["mark"] & CLOSED == 0
    return nodes[np.uint32(item)]["mark"] & CLOSED != 0


@inlined
def _condition_met(plan: np.void, outcome: np.void) -> int:
    if within(outcome["cost"], plan["weight"], outcome["lower_bound"]):
        return records.MAX_FMIN
    if within(outcome["cost"], plan["weight"], plan["stop_cost"] + plan["stop_ratio"] * outcome["start_h"]):
        return records.THRESHOLD
    return 0


@inlined
def _expand(
    rules: Rules,
    table: Any,
    open_list: Any,
    bench: Bench,
    plan: np.void,
    outcome: np.void,
    state: Array,
    child: Array,
    goal: Array,
    node: np.uint32,
    is_first: bool,
    f: float,
    h: float,
) -> None:
    """Admit or stage the children of a node.

    If the domain defers, only the children up to `f` are built. One item stands in Open for the rest, with their least
    f and least h, so it comes up no later than any of them would (partial expansion: Felner et al., AAAI 2012).
    """
    progress, g, last = bench.progress[0], table.nodes[node]["g"], signed(table.nodes[node]["move"])
    defers = rules.defers() and plan["informed"] and h >= 0
    if h < 0 or not is_first:
        h = rules.heuristic(state, goal)
    table.nodes[node]["mark"] |= CLOSED
    outcome["expanded"] += is_first

    generated, later_f, later_h = 0, math.inf, math.inf
    for index in range(rules.candidates(state, last, bench.moves)):
        move = rules.candidate(state, last, bench.moves, index)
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
        if key < 0:
            continue
        if plan["informed"] and not defers:
            child_h = rules.child_heuristic(state, h, move, child, goal)
        if child_g + child_h >= progress["cutoff"]:
            continue
        waits = table.waits() or progress["staged"] > 0
        if waits or _admit(table, open_list, bench, plan, outcome, key, child, child_g, child_h, node, move):
            copy_state(child, bench.child_states[progress["staged"]], table.words())
            _stage(bench, key, child_g, child_h, node, move)
    outcome["generated"] += generated * is_first
    if later_f < progress["cutoff"]:
        _stage(bench, 0, later_f - later_h, later_h, node, _REQUEUE)


@inlined
def _stage(bench: Bench, key: int, g: float, h: float, parent: np.uint32, move: int) -> None:
    child = bench.children[bench.progress[0]["staged"]]
    child["key"], child["g"], child["h"], child["parent"], child["move"] = key, g, h, parent, move
    bench.progress[0]["staged"] += 1


@inlined
def _admit_staged(table: Any, open_list: Any, bench: Bench, plan: np.void, outcome: np.void) -> int:
    progress = bench.progress[0]
    for index in range(signed(progress["admitted"]), signed(progress["staged"])):
        child, state = bench.children[index], bench.child_states[index]
        g, h, parent, move = child["g"], child["h"], child["parent"], signed(child["move"])
        if move == _REQUEUE:
            signal = open_list.push(bench.order[0], parent + _DEFERRED, g + h, h)
        else:
            signal = _admit(table, open_list, bench, plan, outcome, child["key"], state, g, h, parent, move)
        if signal:
            progress["admitted"] = index
            return signal
    progress["staged"] = progress["admitted"] = 0
    return signals.OK


@inlined
def _admit(
    table: Any,
    open_list: Any,
    bench: Bench,
    plan: np.void,
    outcome: np.void,
    key: int,
    state: Array,
    g: float,
    h: float,
    parent: np.uint32,
    move: int,
) -> int:
    """Put a child in the table and Open, if its path is the cheapest yet. After a signal, it can be tried again."""
    number = table.node_of(key, state)
    if number < 0:
        return -number
    node = table.nodes[number]
    if g >= node["g"] * CHEAPER:
        return signals.OK
    is_closed = node["mark"] & CLOSED
    if is_closed and not plan["reopens"]:
        bench.progress[0]["skipped_f"] = min(bench.progress[0]["skipped_f"], g + h)
        return signals.OK
    signal = open_list.push(bench.order[0], number, g + h, h)
    if not signal:
        node["g"], node["parent"], node["move"] = g, parent, move
        if is_closed:
            node["mark"] -= CLOSED
            outcome["reopened"] += 1
    return signal


@inlined
def _accept(rules: Rules, table: Any, bench: Bench, plan: np.void, goal_node: np.uint32, outcome: np.void) -> int:
    """Make the path to a goal the incumbent. Return why the search is over, a signal, or 0 to go on."""
    progress, first, end, node = bench.progress[0], outcome["path_at"], outcome["path_at"] + 1, goal_node
    while table.nodes[node]["move"] != NO_MOVE:
        node, end = table.nodes[node]["parent"], end + 1
    if end > len(bench.path_moves):
        return signals.NEEDS_PATH
    node = goal_node
    for place in range(end - 1, first - 1, -1):
        table.load(node, bench.path_states[place])
        bench.path_moves[place], node = table.nodes[node]["move"], table.nodes[node]["parent"]
    cost = 0.0  # summed afresh: an ancestor may have been reached more cheaply since the goal got its g
    for place in range(first + 1, end):
        cost += rules.cost(bench.path_states[place - 1], signed(bench.path_moves[place]))
    outcome["cost"], outcome["path_size"] = cost, end - first
    if not plan["anytime"]:
        return records.GOAL
    table.nodes[goal_node]["mark"] |= CLOSED
    bench.order[0]["incumbent"] = cost
    progress["cutoff"], progress["phase"] = cost * (1 - TOLERANCE / 4), records.REORDERING
    return _condition_met(plan, outcome)


@inlined
def _conclude(plan: np.void, progress: np.void, outcome: np.void, stop: int) -> None:
    """Record what the search has proved, and turn to the next query."""
    cost, bound = outcome["cost"], outcome["lower_bound"]
    if stop == records.EXHAUSTED:
        bound = cost
    elif stop == records.GOAL and plan["bounded"]:
        implied = cost / plan["weight"] * (1 - TOLERANCE / 4)
        bound = max(bound, np.ceil(implied) if plan["max_h"] >= 0 else implied)
    if within(cost, 1.0, bound):
        bound, outcome["proof"] = cost, records.OPTIMAL
    elif within(cost, plan["weight"], bound):
        outcome["proof"] = records.CERTAIN
    elif stop == records.THRESHOLD:
        outcome["proof"] = records.PROBABLE
    outcome["lower_bound"], outcome["stop"], outcome["seconds"] = bound, stop, clock() - progress["began"]
    progress["path_end"] += outcome["path_size"] * plan["keeps_paths"]
    progress["query"] += 1
    progress["phase"], progress["verdict"] = records.FRESH, 0
