"""Expanding the nodes of a beam's layer. It reads no table, so threads can each take a share of the layer."""

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, scratch, signed
from pbsnumba.kernels.contract import ILLEGAL, Rules, steps_left
from pbsnumba.kernels.loops.layers import Layers
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.states import copy_state

_MOST_FLOAT32 = 1e38
_NEAR_ZERO = 1e-9  # of the parent's h: a real h that is found from its parent's may miss 0 at a goal


def expand_share(rules: Rules, layers: Layers, search: SearchState, plans: Array, goal: Array, end: int) -> int:
    """The kernel of a thread, which has its own children and counters."""
    return expand_up_to(rules, layers, search, plans[0], goal, end)


@inlined
def expand_up_to(rules: Rules, layers: Layers, search: SearchState, plan: np.void, goal: Array, end: int) -> int:
    """Expand the layer's nodes from `next` to `end`, and give their children keys. Return a signal."""
    counters, progress = layers.counters[0], search.progress[0]
    while counters["next"] < end or progress["staged"]:
        if not progress["staged"]:
            count = min(plan["block"], end - counters["next"])
            if counters["children"] + count * plan["max_moves"] >= len(layers.children):
                return signals.full(layers.children)
            for parent in range(counters["next"], counters["next"] + count):
                _expand(rules, layers, search, plan, goal, parent)
            counters["next"] += count
        if progress["staged"]:
            signal = search.guidance.evaluate(rules, search, goal)
            if signal:
                return signal
            _key_by_guide(layers, search)
    return signals.OK


@inlined
def _expand(rules: Rules, layers: Layers, search: SearchState, plan: np.void, goal: Array, parent: int) -> None:
    """A child's state is not kept: it is built again if the child is. Only a guide needs it staged."""
    counters, progress, words = layers.counters[0], search.progress[0], rules.words(layers.states.shape[1])
    state, child = scratch()[:words], scratch()[:words]
    copy_state(layers.states[np.uint64(parent)], state, words)
    kept = layers.kept[np.uint64(parent)]
    g, last = kept["g"], signed(kept["move"])
    h = kept["h"] if plan["has_whole_h"] else rules.heuristic(state, goal)
    rules.audit_state(state, h, goal, parent)
    rules.prefetch_h(state, last, goal)
    count, generated = counters["children"], 0
    for index in range(rules.candidates(state, last, search.moves)):
        move = rules.candidate(state, last, search.moves, index)
        if move == ILLEGAL:
            continue
        generated += 1
        copy_state(state, child, words)
        rules.apply(state, move, child)
        child_g, child_h = g + rules.cost(state, move), rules.child_heuristic(state, h, move, child, goal)
        rules.audit_move(state, h, move, child, child_h, goal)
        if child_g + child_h >= progress["cutoff"]:
            continue
        new = layers.children[np.uint64(count)]
        new["g"], new["h"], new["parent"], new["move"], new["is_goal"] = child_g, child_h, parent, move, False
        if child_h <= h * _NEAR_ZERO and rules.is_goal(child, goal):
            new["is_goal"], new["h"] = True, 0.0
            counters["goals"] += 1
        if search.guidance.is_on():
            copy_state(child, search.child_states[progress["staged"]], words)
            search.children[progress["staged"]]["h"] = new["h"]
            progress["staged"] += 1
        elif plan["keys_by_f"]:
            layers.keys[np.uint64(count)] = child_g + child_h
        else:
            layers.keys[np.uint64(count)] = min(steps_left(rules, child, goal, child_h, plan["least_cost"]), 1e150)
        count += 1
    counters["children"] = count
    counters["generated"] += generated


@inlined
def _key_by_guide(layers: Layers, search: SearchState) -> None:
    progress = search.progress[0]
    first = layers.counters[0]["children"] - progress["staged"]
    for index in range(signed(progress["staged"])):
        number, value = np.uint64(first + index), search.children[np.uint64(index)]["guide"]
        child = layers.children[number]
        child["value"], layers.keys[number] = min(value, _MOST_FLOAT32), child["g"] + value
    progress["staged"], progress["is_guided"] = 0, False
