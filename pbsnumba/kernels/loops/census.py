"""A sample of a depth-first search's expansions, from which a bound policy learns.

Sampling keeps the search at full speed. A row stands for `weight` like it: first an expansion, then its children.
"""

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined, scratch
from pbsnumba.kernels.contract import ILLEGAL, Rules, steps_left
from pbsnumba.kernels.loops.frames import Frames
from pbsnumba.kernels.states import copy_state

PARENT = -1  # as `child_type`, in the row of the expansion itself
SAMPLE = np.dtype(
    [(name, "f8") for name in ("f", "child_f", "d", "child_d")]
    + [(name, "i8") for name in ("type", "child_type", "depth", "weight")]
)


@inlined
def take(rules: Rules, frames: Frames, task: np.void, tally: np.void, goal: Array, first: int, count: int) -> None:
    words = len(goal)
    state, child = scratch()[:words], scratch()[:words]
    while tally["skip"] < count:
        node, parent = np.uint64(first + tally["skip"]), frames.samples[tally["sampled"]]
        frames.load(node, state)
        g, h, last = frames.g[node], frames.h[node], frames.last(node)
        parent["f"], parent["d"] = g + h, steps_left(rules, state, goal, h, task["least_cost"])
        parent["type"], parent["child_type"] = rules.node_type(state, last), PARENT
        parent["depth"], parent["weight"] = tally["depth"], task["stride"]
        parent["child_f"], parent["child_d"] = parent["f"], parent["d"]
        tally["sampled"] += 1
        for index in range(rules.candidates(state, last, frames.moves)):
            move = rules.candidate(state, last, frames.moves, index)
            if move != ILLEGAL:
                copy_state(state, child, words)
                rules.apply(state, move, child)
                frames.samples[tally["sampled"]] = parent
                row, child_h = frames.samples[tally["sampled"]], rules.child_heuristic(state, h, move, child, goal)
                row["child_f"], row["child_type"] = g + rules.cost(state, move) + child_h, rules.node_type(child, move)
                row["child_d"] = steps_left(rules, child, goal, child_h, task["least_cost"])
                tally["sampled"] += 1
        # An even stride could fall in step with a regular tree.
        tally["dice"] = (tally["dice"] * 48_271 + 11) % (2**31 - 1)
        tally["skip"] += 1 + tally["dice"] % (2 * task["stride"] - 1)
    tally["skip"] -= count
