"""The best-first loop. Every best-first algorithm is a plan for it, and it serves every domain, table and open list.

A turn admits the staged children to the table and Open, reads the lower bound, and expands the next block of nodes. The
loop returns when a buffer is full or its time slice is over, and the node order never depends on either.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, clock, inlined, scratch
from pbsnumba.kernels.contract import NO_MOVE, Rules
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.expansion import DEFERRED, TURNS_PER_LOOK, admit_staged, block_now, expand, is_stale, stage
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.loops.stopping import (
    accept,
    bound_suffices,
    condition_met,
    judge,
    look_at_clock,
    next_round,
    order_bound,
    refuting_cost,
)
from pbsnumba.kernels.states import copy_state

_LEAST_STEP = 16  # expansions between two rises of the weight


def best_first(
    rules: Rules,
    table: Any,
    open_list: Any,
    search: SearchState,
    plans: Array,
    starts: Array,
    goals: Array,
    outcomes: Array,
) -> int:
    """Search from each start in turn, and fill its outcome. Return OK when all are done, or else a signal."""
    plan, progress = plans[0], search.progress[0]
    while progress["query"] < len(outcomes):
        outcome, goal = outcomes[progress["query"]], goals[progress["query"]]
        if progress["phase"] < records.SEARCHING:
            _begin(rules, table, open_list, search, plan, starts[progress["query"]], goal, outcome)
        stop = progress["verdict"] or _advance(rules, table, open_list, search, plan, goal, outcome)
        if stop > 0:
            return stop
        judge(plan, progress, outcome, stop)
        if stop == records.IMPROVED:
            return signals.IMPROVED
        is_owed = stop == records.GOAL and 1 < plan["proven_weight"] == plan["weight"]
        if is_owed and outcome["proof"] == records.UNPROVEN:
            return signals.TOO_CLOSE
        progress["path_end"] += outcome["path_size"] * plan["keeps_paths"]
        progress["query"] += 1
        progress["phase"], progress["verdict"] = records.FRESH, 0
    return signals.OK


@inlined
def _begin(
    rules: Rules,
    table: Any,
    open_list: Any,
    search: SearchState,
    plan: np.void,
    start: Array,
    goal: Array,
    outcome: np.void,
) -> None:
    """Stage the start state. A restart keeps the incumbent and the bound."""
    progress, order = search.progress[0], search.order[0]
    if progress["phase"] == records.FRESH:
        progress["began"], progress["cutoff"], progress["discarded"] = clock(), plan["cutoff"], 0
        outcome["cost"], outcome["block"], outcome["path_at"] = math.inf, 1, progress["path_end"]
        outcome["start_h"] = outcome["lower_bound"] = rules.heuristic(start, goal)
        if not plan["least_start_h"] <= outcome["start_h"] <= plan["most_start_h"] and outcome["start_h"] < math.inf:
            progress["verdict"] = records.UNLIKE
    order["kind"], order["weight"], order["bound"] = plan["order"], plan["order_weight"], order_bound(plan, outcome)
    order["max_h"], order["bands_per_cost"] = plan["max_h"], plan["bands_per_cost"]
    order["usual_cost"] = plan["usual_cost"]
    table.clear(plan["stride"])
    open_list.clear(order)
    search.rounds.clear()
    search.open_risk.clear(refuting_cost(plan, outcome))
    progress["staged"], progress["admitted"] = 0, 0
    progress["hurry_at"] = _LEAST_STEP - progress["discarded"] if plan["patience"] < math.inf else 2**62
    progress["phase"], progress["skipped_f"] = records.SEARCHING, math.inf
    if outcome["start_h"] < progress["cutoff"]:
        copy_state(start, search.child_states[0], table.words())
        h = outcome["start_h"] if plan["informed"] else 0.0
        stage(search, table.screen(start, 0.0), 0.0, h, 0.0, np.uint32(0), NO_MOVE)


@inlined
def _advance(
    rules: Rules, table: Any, open_list: Any, search: SearchState, plan: np.void, packed_goal: Array, outcome: np.void
) -> int:
    """Search on. Return why the search is over, or a signal."""
    progress, order = search.progress[0], search.order[0]
    # On the stack, states of one word turn into registers.
    state, child, goal = scratch()[: table.words()], scratch()[: table.words()], scratch()[: table.words()]
    copy_state(packed_goal, goal, table.words())
    turns = 0
    while True:
        turns -= 1
        if turns < 0:
            turns, signal = TURNS_PER_LOOK, look_at_clock(plan, progress)
            if signal:
                return signal
            if progress["phase"] > records.SEARCHING:
                signal = _do_chores(table, open_list, search)
                if signal:
                    return signal
                turns = 0
                continue
        if progress["staged"]:
            signal = admit_staged(table, open_list, search, plan, outcome)
            if signal:
                signal = table.make_room() if signal == signals.NEEDS_SLOTS else signal
                if signal:
                    return signal
                turns = 0
                continue

        spot = open_list.lowest(order, table.nodes)
        if not spot:
            if not search.rounds.has_waiters():
                return records.EXHAUSTED
            next_round(search, outcome)
            turns = 0
            continue
        if is_stale(rules, table.nodes, open_list.item(spot)):
            open_list.remove(spot)
            continue
        if open_list.f(spot) > outcome["lower_bound"] and progress["skipped_f"] > outcome["lower_bound"]:
            outcome["lower_bound"] = min(open_list.f(spot), progress["skipped_f"])
            if outcome["cost"] < math.inf and bound_suffices(plan, outcome):
                return condition_met(plan, outcome)
            if plan["follows"] and order_bound(plan, outcome) > order["bound"]:
                order["bound"] = order_bound(plan, outcome)
                if open_list.is_outdated(order):
                    progress["phase"], turns = records.REORDERING, 0
                    continue
        if outcome["expanded"] >= progress["hurry_at"]:
            _hurry(plan, progress, order, outcome["expanded"])
            turns = 0
            continue
        if search.open_risk.are_unlikely():
            return records.CONDITION

        spot, taken, has_more = open_list.best(order, spot, table.nodes), 0, True
        while has_more:
            item = open_list.item(spot)
            if is_stale(rules, table.nodes, item):
                has_more = open_list.remove(spot)
                continue
            is_first = not (rules.defers() and item >= DEFERRED)
            node = np.uint32(item if is_first else item - DEFERRED)
            g = np.float64(table.nodes[node]["g"])
            f, h = open_list.f(spot), open_list.h(spot, g)
            table.load(node, state)
            if search.rounds.is_on() and _ends_round(rules, order, progress, state, goal, g, h):
                next_round(search, outcome)
                turns = 0
                break
            is_goal = is_first and (h <= 0 or search.pathmax.is_on()) and rules.is_goal(state, goal)
            if is_goal or (is_first and outcome["expanded"] >= plan["expansion_limit"]):
                if taken:
                    break  # the bound must first count this block's children
                stop = accept(rules, table, search, plan, node, goal, outcome) if is_goal else records.EXPANSION_LIMIT
                if stop:
                    return stop
                turns = 0
                break
            has_more, taken = open_list.remove(spot), taken + 1
            if table.waits() and has_more:
                table.fetch(open_list.item(spot))
            expand(rules, table, open_list, search, plan, outcome, state, child, goal, node, is_first, f, h)
            has_more = has_more and taken < block_now(plan, outcome)
        if taken > 1:
            outcome["block"] = max(outcome["block"], taken)


@inlined
def _hurry(plan: np.void, progress: np.void, order: np.void, expanded: int) -> None:
    """Raise the weight. Unlike a power, a square root is rounded alike on every machine."""
    work = expanded + progress["discarded"]
    order["weight"] = plan["order_weight"] * math.sqrt(math.sqrt(1 + work / plan["patience"]))
    progress["hurry_at"], progress["phase"] = expanded + (work >> 2) + _LEAST_STEP, records.REORDERING


@inlined
def _ends_round(rules: Rules, order: np.void, progress: np.void, state: Array, goal: Array, g: float, h: float) -> bool:
    """A round of ARA* is over when its best node ranks no better than the incumbent."""
    return (
        order["weight"] > 1
        and g + order["weight"] * (h if h >= 0 else rules.heuristic(state, goal)) >= progress["cutoff"]
    )


@inlined
def _do_chores(table: Any, open_list: Any, search: SearchState) -> int:
    """Do a bounded share of what a new bound or a new round calls for. Return a signal."""
    progress, order = search.progress[0], search.order[0]
    if progress["phase"] == records.REORDERING and open_list.reorder(order, progress["cutoff"], table.nodes):
        progress["phase"] = records.RECOUNTING
    if progress["phase"] == records.RECOUNTING and search.open_risk.recount():
        progress["phase"] = records.RELEASING
    if progress["phase"] == records.RELEASING:
        signal = search.rounds.release(open_list, order, table.nodes, progress["cutoff"])
        if signal:
            return signal
        progress["phase"] = records.SEARCHING
        if search.rounds.is_on():
            progress["skipped_f"] = math.inf
    return signals.OK
