"""The bidirectional loop. An algorithm is a rule for which side to expand next, and the lower bound that goes with it.

MM and NBS share a level, which only rises, and is a lower bound on the optimal cost. A node is ready once its f is
within the level, and the ready node of least g is expanded once the algorithm's term in g is within the level too.
Like the best-first loop, this one returns when a buffer is full or its time slice is over.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import TOLERANCE, raised, within
from pbsnumba.kernels.compiling import Array, clock, inlined, scratch
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.expansion import DEFERRED, TURNS_PER_LOOK, block_now
from pbsnumba.kernels.loops.frontiers import (
    BY_G,
    LIST_COUNT,
    READY,
    WAITING,
    admit_staged,
    expand,
    has_level,
    least_key,
    promote,
    seed,
)
from pbsnumba.kernels.loops.paths import cheapest_move, depth_of, path_cost, write_ancestors
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.loops.stopping import judge, look_at_clock
from pbsnumba.kernels.states import copy_state

_NEITHER, _FORWARD, _BACKWARD, _BOTH = range(4)  # a bit for each side


def bidirectional(
    sides: Any,
    table: Any,
    lists: Any,
    search: SearchState,
    plans: Array,
    orders: Array,
    starts: Array,
    goals: Array,
    outcomes: Array,
    roots: Array,
) -> int:
    """Answer each query in turn. The backward side sets out from all of `roots`, or with none from the query's goal."""
    plan, progress = plans[0], search.progress[0]
    while progress["query"] < len(outcomes):
        outcome, start, goal = outcomes[progress["query"]], starts[progress["query"]], goals[progress["query"]]
        if progress["phase"] < records.SEARCHING:
            search.order[0] = orders[0]
            _begin(table, lists, search, plan, outcome)
        stop = progress["verdict"]
        while not stop:
            if progress["seeded"]:  # h(start) is found however short the time is
                stop = look_at_clock(plan, progress)
            stop = stop or _take_turns(sides, table, lists, search, plan, start, goal, roots, outcome)
            if stop == signals.CROWDED:
                stop = table.make_room()
        if stop > 0:
            return stop
        if outcome["cost"] < math.inf and not _join(sides, table, search, plan, goal, outcome):
            if progress["path_room"] < len(search.path_moves):
                progress["verdict"], progress["path_room"] = stop, len(search.path_moves)
                return signals.full(search.path_moves)
            outcome["cost"] = math.inf  # it has asked for room, and got none
        if not within(outcome["cost"], 1.0, plan["cost_bound"], plan["is_whole"], outcome["path_size"]):
            outcome["lower_bound"] = min(outcome["lower_bound"], outcome["cost"])  # it bounds only the other paths
            outcome["cost"], outcome["path_size"] = math.inf, 0
        judge(plan, progress, outcome, stop)
        if plan["keeps_paths"]:
            progress["path_end"] += outcome["path_size"]
        progress["query"] += 1
        progress["phase"], progress["verdict"], progress["path_room"] = records.FRESH, 0, 0
    return signals.OK


@inlined
def _begin(table: Any, lists: Any, search: SearchState, plan: np.void, outcome: np.void) -> None:
    progress, order = search.progress[0], search.order[0]
    if progress["phase"] == records.FRESH:
        progress["began"], outcome["block"], outcome["path_at"] = clock(), 1, progress["path_end"]
    table.clear(2 * plan["stride"])
    for place in range(LIST_COUNT):
        lists[place].clear(order)
    progress["staged"] = progress["admitted"] = progress["seeded"] = 0
    progress["phase"], progress["turn"], progress["skipped_f"] = records.SEARCHING, _BACKWARD, math.inf
    progress["level"] = progress["ready_f"] = 0.0
    outcome["cost"], outcome["lower_bound"] = math.inf, 0.0


@inlined
def _take_turns(
    sides: Any,
    table: Any,
    lists: Any,
    search: SearchState,
    plan: np.void,
    start: Array,
    goal: Array,
    roots: Array,
    outcome: np.void,
) -> int:
    """Search on, until it is time to look at the clock. Return OK, a signal, or why the search is over."""
    progress, order = search.progress[0], search.order[0]
    keys = scratch(LIST_COUNT).view(np.float64)  # the least of each list
    state, child = scratch()[: table.words()], scratch()[: table.words()]
    defers = sides[0].defers() and plan["defers"] and not lists[0].reads_nodes()
    for _ in range(TURNS_PER_LOOK):
        # 1. The last turn's children enter the table and the lists. At first, those are the roots.
        if progress["staged"]:
            stop = admit_staged(table, lists, search, plan, outcome)
            if stop:
                return stop
        if progress["seeded"] <= max(len(roots), 1):
            stop = _seed_next(sides, table, search, plan, start, goal, roots, state, outcome)
            if stop or progress["seeded"] == 1:
                return stop
            continue

        # 2. Nodes that wait within the level become ready. If there are none, the algorithm's rule picks the sides.
        wants_g = plan["is_mm"] and outcome["cost"] < math.inf and not defers
        for place in range(LIST_COUNT if wants_g else BY_G if has_level(plan) else WAITING):
            keys[place] = least_key(sides[0], lists[place], order, table.nodes)
        if has_level(plan) and min(keys[WAITING], keys[WAITING + 1]) <= progress["ready_f"]:
            side = int(keys[WAITING + 1] < keys[WAITING])
            waiting = lists[WAITING + side]
            if not (defers and waiting.item(waiting.lowest(order, table.nodes)) >= DEFERRED):
                stop = promote(table, lists, search, side)
                if stop:
                    return stop
                continue
            turn, source, bound = 1 << side, WAITING, progress["level"]  # its deferred children are built
        else:
            turn, bound = _by_level(plan, progress, keys) if has_level(plan) else _by_error(plan, progress, keys)
            if bound == math.inf:
                return records.EXHAUSTED
            source, bound = READY, max(bound, _bound_by_g(plan, keys, wants_g, defers))

        # 3. The lower bound may end the search.
        outcome["lower_bound"] = max(outcome["lower_bound"], bound)
        is_proven = within(outcome["cost"], plan["weight"], outcome["lower_bound"], plan["is_whole"], 0)
        if is_proven and (has_level(plan) or plan["is_bae"]) and _is_wanted(plan, outcome["cost"]):
            return records.GOAL
        if outcome["lower_bound"] >= plan["cutoff"]:
            return records.EXHAUSTED
        if search.stop_rule.holds(outcome, plan["weight"]):
            return records.STOP_RULE
        if turn and source == READY and outcome["expanded"] >= plan["expansion_limit"]:
            return records.EXPANSION_LIMIT

        # 4. Each side whose turn it is expands a block of nodes with its least key.
        block = block_now(plan, outcome)
        for side in range(2):
            queue, key, taken = lists[source + side], keys[source + side], 0
            root, target = (goal, start) if side else (start, goal)
            while turn >> side & 1:
                spot = queue.lowest(order, table.nodes)
                item = queue.item(spot)
                if item < DEFERRED and (source == WAITING or outcome["expanded"] >= plan["expansion_limit"]):
                    break
                queue.remove(spot)
                expand(sides, table, search, plan, outcome, item, defers, key, state, child, root, target)
                taken += 1
                if taken == block or least_key(sides[0], queue, order, table.nodes) != key:
                    break
            outcome["block"] = max(outcome["block"], taken)
    return signals.OK


@inlined
def _is_wanted(plan: np.void, cost: float) -> bool:
    return within(cost, 1.0, plan["cost_bound"], plan["is_whole"], 0)


@inlined
def _seed_next(
    sides: Any,
    table: Any,
    search: SearchState,
    plan: np.void,
    start: Array,
    goal: Array,
    roots: Array,
    state: Array,
    outcome: np.void,
) -> int:
    """Stage the start, or the next root of the backward side."""
    progress = search.progress[0]
    side, number = min(progress["seeded"], 1), progress["seeded"] - 1
    copy_state(start if side == 0 else roots[number] if len(roots) else goal, state, len(state))
    h = seed(sides, table, search, plan, side, state, start if side else goal)
    progress["seeded"] += 1
    if side == 0:
        outcome["start_h"], outcome["lower_bound"] = h, h if plan["informed"] else 0.0
    if outcome["is_apart"]:
        outcome["lower_bound"] = math.inf
    return records.EXHAUSTED if side == 0 and (h == math.inf or outcome["is_apart"]) else signals.OK


@inlined
def _bound_by_g(plan: np.void, keys: Array, knows_g: bool, defers: bool) -> float:
    """Return MM's bound from the least g of each side, or 0."""
    if knows_g:
        return min(keys[0], keys[BY_G]) + min(keys[1], keys[BY_G + 1]) + plan["least_edge"]
    if defers:  # the least g of children that are not built is unknown, so their f stands in
        return min(keys[0] + keys[1] + plan["least_edge"], keys[WAITING], keys[WAITING + 1])
    return 0.0


@inlined
def _by_level(plan: np.void, progress: np.void, keys: Array) -> tuple[int, float]:
    """Return the sides that MM or NBS expands, and its bound; or raise the level."""
    forward_g, backward_g, forward_f, backward_f = keys[0], keys[1], keys[WAITING], keys[WAITING + 1]
    if plan["is_nbs"]:
        turn, needed = _BOTH, forward_g + backward_g + plan["least_edge"]
    else:
        step = plan["mm_step"]
        turn = _FORWARD if 2 * forward_g + step <= progress["ready_f"] else _BACKWARD
        needed = 2 * min(forward_g, backward_g) + step
    if needed > progress["ready_f"]:
        turn, progress["level"] = _NEITHER, min(needed, forward_f, backward_f)
        progress["ready_f"] = raised(progress["level"], plan["is_whole"])
    # The least f of a side is above the level only if it has no ready node.
    bound = max(progress["level"], forward_f if forward_g == math.inf else 0.0)
    return turn, max(bound, backward_f if backward_g == math.inf else 0.0)


@inlined
def _by_error(plan: np.void, progress: np.void, keys: Array) -> tuple[int, float]:
    """Return the side that BAE* expands, and its bound."""
    if not plan["is_bae"]:  # a flood
        return _FORWARD if keys[0] < math.inf else _BACKWARD, math.inf if min(keys[0], keys[1]) == math.inf else 0.0
    progress["turn"] = _BOTH - progress["turn"]
    bound, unit = (keys[0] + keys[1]) / 2, plan["cost_unit"]
    return progress["turn"], np.ceil(bound / unit * (1 - TOLERANCE)) * unit if unit else bound


@inlined
def _join(sides: Any, table: Any, search: SearchState, plan: np.void, goal: Array, outcome: np.void) -> bool:
    """Write the path through the meeting state, and its cost. Return False if there is no room for it."""
    forward, first = np.uint32(search.progress[0]["meeting"]), outcome["path_at"]
    middle = first + depth_of(table, forward)
    last = middle + depth_of(table, np.uint32(forward + 1))
    if last >= len(search.path_moves):
        return False
    write_ancestors(table, search, np.uint32(forward + 1), middle, last)
    write_ancestors(table, search, forward, middle, first)
    states, moves = search.path_states, search.path_moves
    for place in range(middle, last):
        moves[place + 1] = cheapest_move(sides[0], states[place], states[place + 1], search.moves)
    states, moves = states[first : last + 1], moves[first : last + 1]
    sides[0].audit_only_goal(states[last - first], goal)
    sides[0].audit_meeting(sides[1], states, moves, search.moves, plan["informed"])
    if plan["informed"]:
        sides[0].audit_path(states, moves, goal)
    outcome["cost"], outcome["path_size"] = path_cost(sides[0], search, first, last + 1), last + 1 - first
    return True
