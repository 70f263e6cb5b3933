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
    least_key,
    promote,
    seed,
)
from pbsnumba.kernels.loops.paths import cheapest_move, depth_of, path_cost, write_ancestors
from pbsnumba.kernels.loops.records import BAE, FLOOD, MME, NBS, SearchState
from pbsnumba.kernels.loops.stopping import judge, look_at_clock
from pbsnumba.kernels.open_lists.orders import BY_F
from pbsnumba.kernels.states import copy_state

_NEITHER, _FORWARD, _BACKWARD, _BOTH = range(4)  # a bit for each side


def bidirectional(
    sides: Any,
    table: Any,
    lists: Any,
    search: SearchState,
    plans: Array,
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
            _begin(table, lists, search, plan, outcome)
        stop = progress["verdict"] or _advance(sides, table, lists, search, plan, start, goal, roots, outcome)
        if stop > 0:
            return stop
        if outcome["cost"] < math.inf and not _join(sides, table, search, plan, goal, outcome):
            if progress["path_room"] < len(search.path_moves):
                progress["verdict"], progress["path_room"] = stop, len(search.path_moves)
                return signals.NEEDS_PATH
            outcome["cost"] = math.inf  # it has asked for room, and got none
        judge(plan, progress, outcome, stop)
        progress["path_end"] += outcome["path_size"] * plan["keeps_paths"]
        progress["query"] += 1
        progress["phase"], progress["verdict"], progress["path_room"] = records.FRESH, 0, 0
    return signals.OK


@inlined
def _begin(table: Any, lists: Any, search: SearchState, plan: np.void, outcome: np.void) -> None:
    progress, order = search.progress[0], search.order[0]
    if progress["phase"] == records.FRESH:
        progress["began"], outcome["block"], outcome["path_at"] = clock(), 1, progress["path_end"]
    order["kind"], order["bands_per_cost"] = BY_F, plan["bands_per_cost"]
    table.clear(2 * plan["stride"])
    for place in range(LIST_COUNT):
        lists[place].clear(order)
    progress["staged"] = progress["admitted"] = progress["seeded"] = 0
    progress["phase"], progress["turn"] = records.SEARCHING, _BACKWARD
    progress["level"] = progress["ready_f"] = 0.0
    outcome["cost"], outcome["lower_bound"] = math.inf, 0.0


@inlined
def _advance(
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
    """Search on. Return why the search is over, or a signal."""
    progress, order, keys = search.progress[0], search.order[0], scratch(LIST_COUNT).view(np.float64)
    state, child = scratch()[: table.words()], scratch()[: table.words()]
    turns = 0 if progress["seeded"] else 1  # h(start) is found however short the time is
    defers = sides[0].defers() and plan["defers"] and not lists[0].reads_nodes()
    while True:
        turns -= 1
        if turns < 0:
            turns, signal = TURNS_PER_LOOK, look_at_clock(plan, progress)
            if signal:
                return signal
        if progress["staged"]:
            signal = admit_staged(table, lists, search, plan, outcome)
            if signal:
                signal = table.make_room() if signal == signals.NEEDS_SLOTS else signal
                if signal:
                    return signal
                turns = 0
                continue
        if progress["seeded"] <= max(len(roots), 1):
            side, number = min(progress["seeded"], 1), progress["seeded"] - 1
            copy_state(start if side == 0 else roots[number] if len(roots) else goal, state, len(state))
            h = seed(sides, table, search, plan, side, state, start if side else goal)
            progress["seeded"] += 1
            if side == 0:
                outcome["start_h"], outcome["lower_bound"] = h, h if plan["informed"] else 0.0
                if h == math.inf:
                    return records.EXHAUSTED
            continue

        wants_g = plan["meets"] <= MME and outcome["cost"] < math.inf and not defers
        for place in range(WAITING if plan["meets"] >= BAE else LIST_COUNT if wants_g else BY_G):
            keys[place] = least_key(sides[0], lists[place], order, table.nodes)
        if plan["meets"] < BAE and min(keys[WAITING], keys[WAITING + 1]) <= progress["ready_f"]:
            side = int(keys[WAITING + 1] < keys[WAITING])
            turn, source, bound = 1 << side, WAITING, progress["level"]
            if not (
                defers and lists[WAITING + side].item(lists[WAITING + side].lowest(order, table.nodes)) >= DEFERRED
            ):
                signal = promote(table, lists, search, side)
                if signal:
                    return signal
                continue
        else:
            turn, bound = _by_error(plan, progress, keys) if plan["meets"] >= BAE else _by_level(plan, progress, keys)
            source = READY
            if bound == math.inf:
                return records.EXHAUSTED
            if wants_g:
                bound = max(bound, min(keys[0], keys[BY_G]) + min(keys[1], keys[BY_G + 1]) + plan["least_edge"])
            elif defers:  # the least g of children that are not built is unknown, so their f stands in
                bound = max(bound, min(keys[0] + keys[1] + plan["least_edge"], keys[WAITING], keys[WAITING + 1]))
        outcome["lower_bound"] = max(outcome["lower_bound"], bound)
        if plan["meets"] != FLOOD and within(
            outcome["cost"], plan["weight"], outcome["lower_bound"], plan["is_whole"], 0
        ):
            return records.GOAL
        if turn and source == READY and outcome["expanded"] >= plan["expansion_limit"]:
            return records.EXPANSION_LIMIT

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


@inlined
def _by_level(plan: np.void, progress: np.void, keys: Array) -> tuple[int, float]:
    """Return the sides that MM or NBS expands, and its bound; or raise the level."""
    forward_g, backward_g, forward_f, backward_f = keys[0], keys[1], keys[WAITING], keys[WAITING + 1]
    if plan["meets"] == NBS:
        turn, needed = _BOTH, forward_g + backward_g + plan["least_edge"]
    else:
        step = plan["least_edge"] if plan["meets"] == MME else 0.0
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
    if plan["meets"] == FLOOD:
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
