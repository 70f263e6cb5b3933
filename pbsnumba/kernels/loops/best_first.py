"""The best-first loop. Every best-first algorithm is a plan for it, and it serves every domain, table and open list.

`_take_turns` is the textbook's loop, and docs/architecture.md has it in plain Python. The kernel returns when a buffer
is full or its time slice is over, and the node order never depends on either.

Each step returns `signals.OK` to go on, another signal, or the reason why the search is over, which is negative.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, scratch
from pbsnumba.kernels.contract import NO_MOVE, Rules
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.expansion import DEFERRED, TURNS_PER_LOOK, admit_staged, block_now, expand, is_stale, stage
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.loops.stopping import (
    accept,
    close_query,
    condition_met,
    judge,
    look_at_clock,
    next_round,
    open_query,
    order_bound,
    refuting_cost,
)
from pbsnumba.kernels.states import copy_state

_LEAST_STEP = 16  # expansions between two rises of the weight
_NEVER = 2**62


def best_first(
    rules: Rules,
    table: Any,
    open_list: Any,
    search: SearchState,
    plans: Array,
    orders: Array,
    starts: Array,
    goals: Array,
    outcomes: Array,
) -> int:
    """Search from each start in turn, and fill its outcome. Return OK when all are done, or else a signal."""
    plan, progress = plans[0], search.progress[0]
    while progress["query"] < len(outcomes):
        outcome, goal = outcomes[progress["query"]], goals[progress["query"]]
        if progress["phase"] < records.SEARCHING:
            search.order[0] = orders[0]
            _begin(rules, table, open_list, search, plan, starts[progress["query"]], goal, outcome)
        stop = progress["verdict"]
        while not stop:
            stop = look_at_clock(plan, progress)
            if not stop and progress["phase"] > records.SEARCHING:
                stop = _do_chores(table, open_list, search)
            elif not stop:
                stop = _take_turns(rules, table, open_list, search, plan, goal, outcome)
            if stop == signals.CROWDED:
                stop = table.make_room()
            elif stop == signals.HAS_CHORES:
                stop = signals.OK
        if stop > 0:
            return stop
        judge(plan, progress, outcome, stop)
        if stop == records.IMPROVED:
            return signals.IMPROVED
        is_owed = stop == records.GOAL and 1 < plan["proven_weight"] == plan["weight"]
        if is_owed and outcome["proof"] == records.UNPROVEN:
            return signals.TOO_CLOSE
        close_query(plan, progress, outcome)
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
        open_query(rules, plan, progress, start, goal, outcome)
    order["bound"], order["start_h"] = order_bound(plan, outcome), outcome["start_h"]
    table.clear(plan["stride"])
    open_list.clear(order)
    search.rounds.clear()
    search.open_risk.clear(refuting_cost(plan, outcome))
    progress["staged"] = progress["evaluated"] = progress["admitted"] = progress["is_guided"] = 0
    progress["hurry_at"] = _LEAST_STEP - progress["discarded"] if plan["patience"] < math.inf else _NEVER
    progress["phase"], progress["skipped_f"] = records.SEARCHING, math.inf
    if outcome["start_h"] < progress["cutoff"]:
        copy_state(start, search.child_states[0], table.words())
        h = outcome["start_h"] if plan["informed"] else 0.0
        root = stage(search, table.screen(start, 0.0), 0.0, h, np.uint32(0), NO_MOVE)
        root["d"] = root["depth"] = 0.0


@inlined
def _take_turns(
    rules: Rules, table: Any, open_list: Any, search: SearchState, plan: np.void, packed_goal: Array, outcome: np.void
) -> int:
    """Search on, until it is time to look at the clock."""
    progress, order = search.progress[0], search.order[0]
    # On the stack, states of one word turn into registers.
    state, child, goal = scratch()[: table.words()], scratch()[: table.words()], scratch()[: table.words()]
    copy_state(packed_goal, goal, table.words())
    for _ in range(1 if rules.has_slow_h() else TURNS_PER_LOOK):
        # 1. The last turn's children enter the table and Open.
        stop = search.late_h.find(rules, table, open_list, search, plan, goal)
        if stop:
            return stop
        if progress["staged"]:
            stop = search.guidance.evaluate(rules, search, goal) or admit_staged(
                table, open_list, search, plan, outcome
            )
            if stop:
                return stop

        # 2. The least f in Open is a lower bound.
        lowest = open_list.lowest(order, table.nodes)
        if not lowest:
            return next_round(search, outcome) if search.rounds.has_waiters() else records.EXHAUSTED
        if is_stale(rules, table.nodes, open_list.item(lowest)):
            open_list.remove(lowest)
            continue
        stop = _raise_bound(open_list, search, plan, outcome, open_list.least_f(lowest))
        if stop:
            return stop

        # 3. A condition may end the search, or raise its weight.
        if outcome["expanded"] >= progress["hurry_at"]:
            return _hurry(plan, progress, order, outcome["expanded"])
        if search.open_risk.are_unlikely():
            return records.CONDITION
        if search.stop_rule.holds(outcome, order["weight"]):
            return records.STOP_RULE

        # 4. The best nodes are expanded, unless one is a goal.
        best = open_list.best(order, lowest, table.nodes)
        stop = _expand_block(rules, table, open_list, search, plan, outcome, best, state, child, goal)
        if stop:
            return stop
    return signals.OK


@inlined
def _raise_bound(open_list: Any, search: SearchState, plan: np.void, outcome: np.void, least_f: float) -> int:
    """A path that was not reopened bounds the optimal cost too."""
    progress, order = search.progress[0], search.order[0]
    if least_f <= outcome["lower_bound"] or progress["skipped_f"] <= outcome["lower_bound"]:
        return signals.OK
    outcome["lower_bound"] = min(least_f, progress["skipped_f"])
    if outcome["cost"] < math.inf:
        stop = condition_met(plan, outcome)
        if stop:
            return stop
    if plan["is_focal"] and order_bound(plan, outcome) > order["bound"]:
        order["bound"] = order_bound(plan, outcome)
        if open_list.is_outdated(order):
            progress["phase"] = records.REORDERING
            return signals.HAS_CHORES
    return signals.OK


@inlined
def _expand_block(
    rules: Rules,
    table: Any,
    open_list: Any,
    search: SearchState,
    plan: np.void,
    outcome: np.void,
    spot: int,
    state: Array,
    child: Array,
    goal: Array,
) -> int:
    """Expand the node at `spot`; and up to a block of others with its f and h, to overlap their waits for memory."""
    taken = 0
    while spot:
        item = open_list.item(spot)
        if is_stale(rules, table.nodes, item):
            spot = spot if open_list.remove(spot) else 0
            continue
        is_first = not (rules.defers() and item >= DEFERRED)
        node = np.uint32(item if is_first else item - DEFERRED)
        g = np.float64(table.nodes[node]["g"])
        f, h, depth = open_list.f(spot), open_list.h(spot, g), open_list.depth(spot)
        table.load(node, state)
        if search.rounds.ends_at(rules, search, state, goal, g, h):
            return next_round(search, outcome)
        is_goal = is_first and (h <= 0 or search.pathmax.is_on()) and rules.is_goal(state, goal)
        if is_goal or (is_first and outcome["expanded"] >= plan["expansion_limit"]):
            if taken:
                break  # the bound must first count this block's children
            return accept(rules, table, search, plan, node, goal, outcome) if is_goal else records.EXPANSION_LIMIT
        has_more, taken = open_list.remove(spot), taken + 1
        if table.waits() and has_more:
            table.fetch(open_list.item(spot))
        expand(rules, table, open_list, search, plan, outcome, state, child, goal, node, is_first, f, h, depth)
        if taken > 1:
            outcome["block"] = max(outcome["block"], taken)
        if not (has_more or search.guidance.is_on()) or taken >= block_now(plan, outcome):
            break
        if not has_more:
            spot = search.guidance.next_best(open_list, search.order[0], table.nodes)
    return signals.OK


@inlined
def _hurry(plan: np.void, progress: np.void, order: np.void, expanded: int) -> int:
    """Raise the weight. Unlike a power, a square root is rounded alike on every machine."""
    work = expanded + progress["discarded"]
    weight = plan["first_weight"] * math.sqrt(math.sqrt(1 + work / plan["patience"]))
    order["weight"], progress["phase"] = min(weight, plan["last_weight"]), records.REORDERING
    progress["hurry_at"] = expanded + (work >> 2) + _LEAST_STEP if weight < plan["last_weight"] else _NEVER
    return signals.HAS_CHORES


@inlined
def _do_chores(table: Any, open_list: Any, search: SearchState) -> int:
    """Do a bounded share of what a new bound or a new round calls for."""
    progress, order = search.progress[0], search.order[0]
    if progress["phase"] == records.REORDERING and open_list.reorder(order, progress["cutoff"], table.nodes):
        progress["phase"] = records.RECOUNTING
    if progress["phase"] == records.RECOUNTING and not search.open_risk.recount():
        progress["phase"] = records.RELEASING
    if progress["phase"] == records.RELEASING:
        signal = search.rounds.release(open_list, order, table.nodes, progress["cutoff"])
        if signal:
            return signal
        progress["phase"] = records.SEARCHING
        if search.rounds.is_on():
            progress["skipped_f"] = math.inf
    return signals.OK
