"""The beam loop: expand a whole layer, keep the best `width` of its new children as the next layer, and so on.

A beam that dies out, or goes too deep without a solution, starts again twice as wide. So it is complete.

Its lower bound is the least f among the layer and the children that were dropped. For take the last node of an optimal
path that was kept with its least g. Either it is in the layer; or it was expanded, and its child on that path was
dropped, or pruned at an f that is no less than the solution's cost.

As in `best_first`, each step returns `signals.OK`, another signal, or the reason why the search is over.
"""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, inlined, signed
from pbsnumba.kernels.contract import NO_MOVE, Rules
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.expansion import trace
from pbsnumba.kernels.loops.layer_expansion import expand_up_to
from pbsnumba.kernels.loops.layers import NO_PARENT, Layers
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.loops.stopping import accept, close_query, condition_met, judge, look_at_clock, open_query
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.tables import CLOSED

MOST_SHARED = 2**15  # nodes that threads expand at one time

_STARTING, _EXPANDING, _KEEPING = range(3)
_PER_LOOK = 1024  # nodes between two looks at the clock
_ADMITTED_TOGETHER = 64  # so that their waits for memory overlap
_FIRST_DEPTH, _DEPTH_PER_STEP = 1024, 16  # the first try's limit, and more for each step that h says is left
_WIDEST = 2**40
_LEAST_SHARE = 0.2  # of its width, to which a beam narrows


def beam(
    rules: Rules,
    table: Any,
    layers: Layers,
    search: SearchState,
    plans: Array,
    orders: Array,
    starts: Array,
    goals: Array,
    outcomes: Array,
) -> int:
    """Search from each start in turn, and fill its outcome. Return OK when all are done, or else a signal."""
    plan, progress, counters = plans[0], search.progress[0], layers.counters[0]
    while progress["query"] < len(outcomes):
        outcome, start, goal = outcomes[progress["query"]], starts[progress["query"]], goals[progress["query"]]
        if progress["phase"] == records.FRESH:
            open_query(rules, plan, progress, start, goal, outcome)
            steps = min(outcome["start_h"] / plan["least_cost"], 1e9)
            counters["most_depth"] = plan["learning_depth"] or _FIRST_DEPTH + _DEPTH_PER_STEP * int(steps)
            progress["phase"], counters["step"], counters["width"] = records.SEARCHING, _STARTING, plan["width"]
        stop = progress["verdict"]
        while not stop:
            if counters["step"] == _STARTING:
                stop = _start(rules, table, layers, search, plan, start, goal, outcome)
            elif counters["step"] == _EXPANDING:
                stop = look_at_clock(plan, progress) or _expand(rules, table, layers, search, plan, goal, outcome)
            else:
                stop = _keep(rules, table, layers, search, plan) or _descend(table, layers, search, plan, outcome)
            if stop == signals.CROWDED:
                stop = table.make_room() or look_at_clock(plan, progress)
            elif stop == signals.HAS_CHORES:
                stop = look_at_clock(plan, progress)
        if stop > 0:
            return stop
        judge(plan, progress, outcome, stop)
        close_query(plan, progress, outcome)
    return signals.OK


@inlined
def _start(
    rules: Rules,
    table: Any,
    layers: Layers,
    search: SearchState,
    plan: np.void,
    start: Array,
    goal: Array,
    outcome: np.void,
) -> int:
    """Make the start the only layer. To learn from, the nodes of earlier queries stay."""
    progress, counters = search.progress[0], layers.counters[0]
    progress["skipped_f"], progress["staged"], progress["is_guided"] = math.inf, 0, False
    first = counters["end"] if plan["learning_depth"] and progress["query"] else 0
    counters["first"] = counters["end"] = first
    if outcome["start_h"] == math.inf:
        return records.EXHAUSTED
    if first == len(layers.kept):
        return signals.full(layers.kept)
    table.clear(plan["stride"])
    number = table.node_of(table.screen(start, 0.0), start)
    node, root = table.nodes[number], layers.kept[first]
    node["g"], node["move"] = 0.0, NO_MOVE
    node["mark"] |= CLOSED
    if rules.is_goal(start, goal):
        signal = accept(rules, table, search, plan, np.uint32(number), goal, outcome)
        return signal if signal > signals.FULL else records.GOAL
    root["g"], root["h"], root["node"], root["move"] = 0.0, outcome["start_h"], number, NO_MOVE
    root["parent"], root["value"], root["label"] = NO_PARENT, root["h"], math.inf
    copy_state(start, layers.states[first], table.words())
    counters["depth"], counters["start_value"], counters["width_now"] = 0, 0.0, counters["width"]
    _begin_layer(counters, first, first + 1)
    return signals.OK


@inlined
def _begin_layer(counters: np.void, first: int, end: int) -> None:
    counters["first"] = counters["next"] = counters["counted"] = first
    counters["end"] = counters["new_end"] = end
    counters["children"] = counters["generated"] = counters["goals"] = 0
    counters["step"] = _EXPANDING


@inlined
def _expand(
    rules: Rules, table: Any, layers: Layers, search: SearchState, plan: np.void, goal: Array, outcome: np.void
) -> int:
    """Expand some more of the layer. After its last node, take the best solution among the children."""
    counters = layers.counters[0]
    end = counters["counted"] + min(
        counters["end"] - counters["counted"], plan["expansion_limit"] - outcome["expanded"]
    )
    counters["share_end"] = min(end, counters["next"] + MOST_SHARED)
    if end - counters["next"] >= plan["shared_from"]:
        needed = counters["children"] + (counters["share_end"] - counters["next"]) * plan["max_moves"]
        signal = signals.WIDE_LAYER if needed < len(layers.children) else signals.full(layers.children)
    else:
        per_look = plan["block"] if rules.has_slow_h() else _PER_LOOK
        signal = expand_up_to(rules, layers, search, plan, goal, min(end, counters["next"] + per_look))
    for parent in range(counters["counted"], counters["next"]):
        trace(search, outcome, layers.states[np.uint64(parent)], layers.kept[np.uint64(parent)]["g"], 0)
        outcome["expanded"] += 1
    outcome["generated"] += counters["generated"]
    counters["counted"], counters["generated"] = counters["next"], 0
    if signal or counters["next"] < end:
        return signal
    outcome["block"] = max(outcome["block"], end - counters["first"])
    stop = _accept_best_goal(rules, table, layers, search, plan, goal, outcome) if counters["goals"] else signals.OK
    if stop or end < counters["end"]:
        return stop or records.EXPANSION_LIMIT
    layers.line_up()
    counters["step"] = _KEEPING
    return signals.OK


@inlined
def _accept_best_goal(
    rules: Rules, table: Any, layers: Layers, search: SearchState, plan: np.void, goal: Array, outcome: np.void
) -> int:
    best, least, state = 0, math.inf, search.child_states[0]
    for number in range(layers.counters[0]["children"]):
        if layers.children[number]["is_goal"] and layers.children[number]["g"] < least:
            best, least = number, layers.children[number]["g"]
    child = layers.children[best]
    _build(rules, layers, child, state)
    key = table.screen(state, least)
    if key < 0:  # it is cheaper only by rounding
        return signals.OK
    number = table.node_of(key, state)
    if number < 0:
        return -number
    node = table.nodes[number]
    node["g"], node["parent"], node["move"] = least, layers.kept[child["parent"]]["node"], child["move"]
    stop = accept(rules, table, search, plan, np.uint32(number), goal, outcome)
    if stop > signals.FULL:
        node["g"] = table.unreached()  # so that it can be tried again
    return signals.OK if stop == signals.HAS_CHORES or (plan["learning_depth"] and stop < 0) else stop


@inlined
def _build(rules: Rules, layers: Layers, child: np.void, state: Array) -> None:
    parent = layers.states[child["parent"]]
    copy_state(parent, state, rules.words(len(state)))
    rules.apply(parent, signed(child["move"]), state)


@inlined
def _keep(rules: Rules, table: Any, layers: Layers, search: SearchState, plan: np.void) -> int:
    """Admit the children, the best first, until the next layer is full. Duplicates do not count."""
    counters, began = layers.counters[0], layers.counters[0]["taken"]
    is_last = plan["learning_depth"] and (counters["goals"] or counters["depth"] == counters["most_depth"])
    while not is_last and counters["taken"] < counters["children"]:
        if counters["taken"] == counters["ready"]:
            room = counters["width_now"] - (counters["new_end"] - counters["end"])
            if not room:
                break
            layers.bring_forward(room)
        first = counters["taken"]
        count = min(counters["ready"] - first, min(len(search.children), _ADMITTED_TOGETHER))
        if counters["new_end"] + count > len(layers.kept):
            return signals.full(layers.kept)
        if first - began > _PER_LOOK:
            return signals.HAS_CHORES
        for index in range(count):
            child, state = (
                layers.children[layers.order[np.uint64(first + index)]],
                search.child_states[np.uint64(index)],
            )
            _build(rules, layers, child, state)
            search.children[np.uint64(index)]["key"] = table.screen(state, child["g"])
        for index in range(count):
            child, state = (
                layers.children[layers.order[np.uint64(first + index)]],
                search.child_states[np.uint64(index)],
            )
            signal = _admit(table, layers, search, plan, child, search.children[np.uint64(index)]["key"], state)
            if signal:
                return signal
            counters["taken"] = first + index + 1
    return signals.OK


@inlined
def _admit(
    table: Any, layers: Layers, search: SearchState, plan: np.void, child: np.void, key: int, state: Array
) -> int:
    counters, parent, g = layers.counters[0], layers.kept[child["parent"]], child["g"]
    if key >= 0 and g + child["h"] < search.progress[0]["cutoff"]:
        number = table.node_of(key, state)
        if number < 0:
            return -number
        node = table.nodes[np.uint64(number)]
        if not is_no_cheaper(g, node["g"]):
            is_in_next_layer = node["g"] < table.unreached() and not node["mark"] & CLOSED
            node["g"], node["parent"], node["move"] = g, parent["node"], child["move"]
            if not is_in_next_layer:
                node["mark"] -= node["mark"] & CLOSED
                new = layers.kept[np.uint64(counters["new_end"])]
                new["h"], new["node"], new["value"] = child["h"], number, child["value"]
                if plan["learning_depth"]:
                    new["parent"], new["step_cost"], new["label"] = child["parent"], g - parent["g"], math.inf
                copy_state(state, layers.states[np.uint64(counters["new_end"])], table.words())
                counters["new_end"] += 1
                return signals.OK
    if plan["learning_depth"]:
        _label_parent(layers, child)
    return signals.OK


@inlined
def _label_parent(layers: Layers, child: np.void) -> None:
    """A child that is not kept counts with the guide's value."""
    parent = layers.kept[child["parent"]]
    parent["label"] = min(parent["label"], child["g"] - parent["g"] + child["value"])


@inlined
def _descend(table: Any, layers: Layers, search: SearchState, plan: np.void, outcome: np.void) -> int:
    """Drop the other children, and go on to the next layer."""
    progress, counters = search.progress[0], layers.counters[0]
    least_f = progress["skipped_f"]
    for place in range(counters["taken"], counters["children"]):
        child = layers.children[layers.order[np.uint64(place)]]
        least_f = min(least_f, child["g"] + child["h"])
        if plan["learning_depth"]:
            _label_parent(layers, child)
    progress["skipped_f"] = least_f

    first, size = counters["end"] if plan["learning_depth"] else 0, counters["new_end"] - counters["end"]
    least_value = math.inf
    for index in range(size):
        old, new = layers.kept[np.uint64(counters["end"] + index)], layers.kept[np.uint64(first + index)]
        node = table.nodes[old["node"]]
        node["mark"] |= CLOSED
        new["g"], new["h"], new["node"], new["move"] = node["g"], old["h"], old["node"], node["move"]
        least_f, least_value = min(least_f, new["g"] + new["h"]), min(least_value, old["value"])
        source, target = layers.states[np.uint64(counters["end"] + index)], layers.states[np.uint64(first + index)]
        copy_state(source, target, table.words())
    _begin_layer(counters, first, first + size)
    counters["depth"] += 1
    if plan["narrows"] and size:
        _narrow(counters, least_value)

    has_solution = outcome["cost"] < math.inf
    if least_f == math.inf and not has_solution:
        return records.EXHAUSTED
    outcome["lower_bound"] = max(outcome["lower_bound"], min(least_f, outcome["cost"]))
    if has_solution:
        return condition_met(plan, outcome) if size else records.GOAL
    if not size or counters["depth"] > counters["most_depth"]:
        counters["step"], counters["width"] = _STARTING, min(2 * counters["width"], _WIDEST)
        counters["most_depth"] = min(2 * counters["most_depth"], _WIDEST)
        return records.STOP_RULE if plan["learning_depth"] else signals.OK
    return signals.OK


@inlined
def _narrow(counters: np.void, value: float) -> None:
    """A guide errs less near the goal, so the width falls with its estimate."""
    counters["start_value"] = max(counters["start_value"], value, 1e-300)
    share = min(max(1.5 * value / counters["start_value"], _LEAST_SHARE), 1.0)
    counters["width_now"] = math.ceil(counters["width"] * share)
