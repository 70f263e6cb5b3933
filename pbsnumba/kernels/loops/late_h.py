"""Finding a slow heuristic only for the staged children that are new or reached more cheaply, a block at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, inlined, inlined_methods, signed
from pbsnumba.kernels.contract import Rules
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.loops.stopping import look_at_clock
from pbsnumba.kernels.states import copy_state


@inlined_methods
class LateH(NamedTuple):
    filler: bool = False  # Numba cannot call a method of an empty tuple

    def is_on(self) -> bool:
        return True

    def find(self, rules: Rules, table: Any, open_list: Any, search: SearchState, plan: np.void, goal: Array) -> int:
        """Leave only the children that may enter Open, each with its h. After a signal, it goes on where it was."""
        progress = search.progress[0]
        signal = signals.OK if progress["evaluated"] else _drop_known(table, search)
        while not signal and progress["evaluated"] < progress["staged"]:
            first = signed(progress["evaluated"])
            values = rules.heuristics(search.child_states[first : progress["staged"]], goal)
            for index in range(len(values)):
                child, state = search.children[first + index], search.child_states[first + index]
                child["h"] = values[index]
                child["d"] = open_list.steps_left(rules, state, goal, values[index], plan["least_cost"])
            progress["evaluated"] += len(values)
            if progress["evaluated"] < progress["staged"]:
                signal = look_at_clock(plan, progress)
        if not signal:
            _drop_cut_off(table, search)
            progress["evaluated"] = progress["staged"]
        return signal


@inlined
def _drop_known(table: Any, search: SearchState) -> int:
    progress, index = search.progress[0], 0
    for each in range(signed(progress["staged"])):
        table.warm(search.children[each]["key"])
    while index < progress["staged"]:
        node = table.node_of(search.children[index]["key"], search.child_states[index])
        if node < 0:
            return -node
        if is_no_cheaper(search.children[index]["g"], table.nodes[node]["g"]):
            _drop(search, index)
        else:
            index += 1
    return signals.OK


@inlined
def _drop_cut_off(table: Any, search: SearchState) -> None:
    progress, index = search.progress[0], 0
    while index < progress["staged"]:
        child = search.children[index]
        if child["g"] + child["h"] < progress["cutoff"]:
            index += 1
            continue
        node = table.node_of(child["key"], search.child_states[index]) if child["h"] == math.inf else -1
        if node >= 0:
            table.nodes[node]["g"] = 0.0  # no path is cheaper, so this dead end is never evaluated again
        _drop(search, index)


@inlined
def _drop(search: SearchState, index: int) -> None:
    """The last child takes its place."""
    search.progress[0]["staged"] -= 1
    last = search.progress[0]["staged"]
    search.children[index] = search.children[last]
    copy_state(search.child_states[last], search.child_states[index], search.child_states.shape[1])
