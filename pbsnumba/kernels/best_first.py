"""The best-first loop. Every best-first algorithm is a plan for it, and it serves every domain, table and open list.

A round admits the staged children to the table and Open, reads the lower bound, and then stages the children of the
next block of nodes. Between the two halves, the children's hash slots are on their way from memory. The loop can
return at any point where it finds a buffer full or its time slice over, and the node order never depends on either.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import records, signals
from pbsnumba.kernels.bounds import CHEAPER, TOLERANCE, within
from pbsnumba.kernels.contract import NO_MOVE, Rules
from pbsnumba.kernels.jit import Array, clock, inlined
from pbsnumba.kernels.orders import BY_F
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
    table.clear()
    open_list.clear(plan["max_h"])
    copy_state(start, bench.child_states[0], table.words())
    root["g"], root["h"], root["move"] = 0.0, outcome["start_h"] if plan["informed"] else 0.0, NO_MOVE
    root["key"] = table.screen(start, 0.0)
    progress["staged"], progress["admitted"] = outcome["start_h"] < math.inf, 0
    progress["phase"], progress["skipped_f"] = records.SEARCHING, math.inf


@inlined
def _advance(
    rules: Rules, table: Any, open_list: Any, bench: Bench, plan: np.void, goal: Array, outcome: np.void
) -> int:
    """Search on. Return why the search is over, or a signal."""
    progress, order, state = bench.progress[0], bench.order[0], bench.state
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
        signal = _admit(table, open_list, bench, plan, outcome)
        if signal:
            if signal == signals.NEEDS_SLOTS:
                signal = table.make_room()
            if signal:
                return signal
            rounds = 0
            continue

        spot = open_list.lowest(order)
        if not spot:
            return records.EXHAUSTED
        if _is_stale(table.nodes, open_list.item(spot)):
            open_list.remove(spot)
            continue
        least_f = min(open_list.f_and_h(spot)[0], progress["skipped_f"])
        outcome["lower_bound"] = max(outcome["lower_bound"], least_f)
        stop = _condition_met(plan, outcome) if outcome["cost"] < math.inf else 0
        if stop:
            return stop

        if order["kind"] != BY_F:
            spot = open_list.best(order)
        f, h = open_list.f_and_h(spot)
        block, taken = min(plan["block"], 1 + (outcome["expanded"] >> _WARM_UP_SHIFT)), 0
        while True:
            item = open_list.item(spot)
            if not _is_stale(table.nodes, item):
                node = item & (_DEFERRED - 1)
                table.load(node, state)
                is_goal = item == node and h <= 0 and rules.is_goal(state, goal)
                if is_goal or (item == node and outcome["expanded"] >= plan["expansion_limit"]):
                    if taken:
                        break  # the bound must first count this block's children
                    if not is_goal:
                        return records.EXPANSION_LIMIT
                    stop = _accept(rules, table, bench, plan, node, outcome)
                    if stop:
                        return stop
                    rounds = 0
                    break
                _expand(rules, table, bench, plan, goal, outcome, item, f, h)
                taken += 1
            if not open_list.remove(spot) or taken == block:
                break
        outcome["block"] = max(outcome["block"], taken)


@inlined
def _is_stale(nodes: Array, item: int) -> bool:
    """A node's own item is stale once it is closed; the item for its deferred children, if it is open again."""
    return (nodes[item & (_DEFERRED - 1)]["mark"] & CLOSED) != (item >= _DEFERRED)


@inlined
def _condition_met(plan: np.void, outcome: np.void) -> int:
    if within(outcome["cost"], plan["weight"], outcome["lower_bound"]):
        return records.MAX_FMIN
    if within(outcome["cost"], plan["weight"], plan["stop_cost"] + plan["stop_ratio"] * outcome["start_h"]):
        return records.THRESHOLD
    return 0


@inlined
def _expand(
    rules: Rules, table: Any, bench: Bench, plan: np.void, goal: Array, outcome: np.void, item: int, f: float, h: float
) -> None:
    """Stage the children of the node whose state is in `bench.state`.

    If the plan defers, only the children up to `f` are built. One item stands in Open for the rest, with their least f
    and least h, so it comes up no later than any of them would (partial expansion: Felner et al., AAAI 2012).
    """
    progress, state, node = bench.progress[0], bench.state, table.nodes[item & (_DEFERRED - 1)]
    g, staged, cutoff, is_first = node["g"], progress["staged"], progress["cutoff"], item < _DEFERRED
    defers, informed = plan["defers"] and h >= 0, plan["informed"]
    if h < 0 or not is_first:
        h = rules.heuristic(state, goal)
    count = rules.moves(state, np.int64(node["move"]), bench.moves)
    node["mark"] |= CLOSED
    outcome["expanded"] += is_first
    outcome["generated"] += count * is_first

    later_f = later_h = math.inf
    for index in range(count):
        move, child = np.int64(bench.moves[index]), bench.child_states[staged]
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
        if informed and not defers:
            child_h = rules.child_heuristic(state, h, move, child, goal)
        entry = bench.children[staged]
        entry["g"], entry["h"], entry["key"], entry["parent"], entry["move"] = child_g, child_h, key, item, move
        staged = np.uint32(staged + (child_g + child_h < cutoff))
    if later_f < cutoff:
        entry = bench.children[staged]
        entry["g"], entry["h"], entry["parent"], entry["move"] = later_f - later_h, later_h, item, _REQUEUE
        staged = np.uint32(staged + 1)
    progress["staged"] = staged


@inlined
def _admit(table: Any, open_list: Any, bench: Bench, plan: np.void, outcome: np.void) -> int:
    """Move the staged children into the table and Open. Return a signal."""
    progress = bench.progress[0]
    for index in range(np.int64(progress["admitted"]), np.int64(progress["staged"])):
        child = bench.children[index]
        g, f, item = child["g"], child["g"] + child["h"], child["parent"] | _DEFERRED
        if child["move"] != _REQUEUE:
            item = table.node_of(child["key"], bench.child_states[index])
            if item < 0:
                progress["admitted"] = index
                return -item
            if g >= table.nodes[item]["g"] * CHEAPER:
                continue
            if table.nodes[item]["mark"] & CLOSED and not plan["reopens"]:
                progress["skipped_f"] = min(progress["skipped_f"], f)
                continue
        signal = open_list.push(bench.order[0], item, f, child["h"])
        if signal:
            progress["admitted"] = index
            return signal
        if item < _DEFERRED:
            node = table.nodes[item]
            outcome["reopened"] += node["mark"] & CLOSED
            node["g"], node["parent"], node["move"] = g, child["parent"] & (_DEFERRED - 1), child["move"]
            node["mark"] &= ~CLOSED
    progress["staged"] = progress["admitted"] = 0
    return signals.OK


@inlined
def _accept(rules: Rules, table: Any, bench: Bench, plan: np.void, goal_node: int, outcome: np.void) -> int:
    """Make the path to a goal the incumbent. Return why the search is over, a signal, or 0 to go on."""
    progress, first, end, node = bench.progress[0], outcome["path_at"], outcome["path_at"] + 1, goal_node
    while table.nodes[node]["move"] != NO_MOVE:
        node, end = np.int64(table.nodes[node]["parent"]), end + 1
    if end > len(bench.path_moves):
        return signals.NEEDS_PATH
    node = goal_node
    for place in range(end - 1, first - 1, -1):
        table.load(node, bench.path_states[place])
        bench.path_moves[place], node = table.nodes[node]["move"], np.int64(table.nodes[node]["parent"])
    cost = 0.0  # summed afresh: an ancestor may have been reached more cheaply since the goal got its g
    for place in range(first + 1, end):
        cost += rules.cost(bench.path_states[place - 1], np.int64(bench.path_moves[place]))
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
