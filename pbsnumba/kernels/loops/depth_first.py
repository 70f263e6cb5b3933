"""The depth-first loop: one search under a bound on f. Every kind of iterative deepening runs on it.

It takes a block of nodes at a time, all of one depth, and lays their children above them in the order of their
parents. A node stays until its subtree is done, so a path can be read off, and with blocks of one the order is the
textbook's. The loop returns when a buffer is full or its time slice is over, and the order never depends on either.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import lowered, raised, within
from pbsnumba.kernels.compiling import Array, clock, inlined, scratch, signed
from pbsnumba.kernels.contract import NO_MOVE, Rules
from pbsnumba.kernels.loops import census, records, trail
from pbsnumba.kernels.loops.frames import Frames
from pbsnumba.kernels.loops.lanes import SPARE_NODES
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.structures import record_type

NO_SPLIT = 2**62

_BLOCKS_PER_LOOK = 32  # at the clock
_WARM_UP_SHIFT = 8  # a block gains a node every 256 expansions: it looks ahead of the textbook order by block × depth


class Task(NamedTuple):
    """A search, or the share of it that lies below some of the nodes at one depth."""

    bound: float
    cost: float  # of the best solution so far
    enough: float  # a solution that costs no more ends the search
    expansion_limit: int
    block: int
    earlier: int  # expansions before this search
    words: int
    max_moves: int
    least_cost: float
    is_whole: bool  # every cost is a whole number
    checks_cycles: bool
    lifts: bool  # a node is cut off if a child's h, less the move's cost, puts it over the bound
    measures: bool  # the greatest f that is expanded
    stride: int  # the census takes about one expansion in so many; 0 for none
    most_rows: int  # each time that it has this many more, it thins out
    split: int = NO_SPLIT  # the depth at which only some nodes are taken, by their number in depth-first order:
    first: int = 0
    end: int = 0
    counts_from: int = 0  # the depth above which the work is another task's


TASK = record_type(Task)


class Tally(NamedTuple):
    """What a call has found so far, and where the next goes on."""

    cost: float
    least: float  # the least f that was pruned
    most: float  # the greatest f that was expanded
    pause_at: float
    expanded: int
    generated: int
    block: int
    at_split: int
    deepest: int
    path_size: int
    depth: int
    has_begun: int
    skip: int
    dice: int
    sampled: int


TALLY = record_type(Tally)


def depth_first(rules: Rules, frames: Frames, tasks: Array, tallies: Array, start: Array, packed_goal: Array) -> int:
    """Search on, and add to the tally, which begins as zeros. Return why the search is over, or a signal."""
    task, tally, levels = tasks[0], tallies[0], frames.levels
    words = rules.words(task["words"])
    goal = scratch()[:words]
    copy_state(packed_goal, goal, words)
    most_f = raised(task["bound"], task["is_whole"])
    if not tally["has_begun"]:
        frames.trail[0]["depth"] = frames.trail[0]["chains"] = 0
        tally["has_begun"], tally["cost"], tally["least"] = 1, task["cost"], math.inf
        copy_state(start, frames.states, words)
        frames.note(np.uint64(0), 0.0, rules.heuristic(start, goal), 0, NO_MOVE)
        levels[0]["next"], levels[0]["end"], levels[0]["expanded"] = 0, 1, 0
        if frames.h[0] > most_f:
            tally["least"], tally["depth"] = frames.h[0], -1
    blocks = 0
    while tally["depth"] >= 0:
        depth = tally["depth"]
        first, top = levels[depth]["next"], levels[depth]["end"]
        if first == top:
            tally["depth"] -= 1
            continue
        blocks += 1
        if blocks % (2 if rules.has_slow_h() else _BLOCKS_PER_LOOK) == 0 and clock() > tally["pause_at"]:
            return signals.PAUSED
        count = min(top - first, task["block"], 1 + ((task["earlier"] + tally["expanded"]) >> _WARM_UP_SHIFT))
        if task["checks_cycles"] and depth >= trail.SHALLOW:
            count = 1
        if top + count * task["max_moves"] + SPARE_NODES >= len(frames.g):
            return signals.full(frames.g)
        if depth + 2 >= len(levels):
            return signals.full(levels)
        if tally["sampled"] + count * (task["max_moves"] + 1) > len(frames.samples):
            return signals.SAMPLED

        counts = depth >= task["counts_from"]
        if counts and _meets_goal(rules, frames, task, tally, goal, first, count):
            return records.GOAL
        if counts:
            if tally["expanded"] == task["expansion_limit"]:
                return records.EXPANSION_LIMIT
            count = min(count, task["expansion_limit"] - tally["expanded"])
            tally["expanded"] += count
            tally["block"] = max(tally["block"], count)
            levels[depth]["expanded"] += count
            if task["stride"]:
                census.take(rules, frames, task, tally, goal, first, count)
            for node in range(first, first + count * task["measures"]):
                tally["most"] = max(tally["most"], frames.g[node] + frames.h[node])
        levels[depth]["next"] += count

        # Every share of a split search must number the same nodes, so a solution prunes nothing above the split.
        bound = most_f
        if tally["cost"] < math.inf and (depth >= task["split"] or task["split"] == NO_SPLIT):
            bound = min(bound, lowered(tally["cost"], task["is_whole"]))
        if task["checks_cycles"]:
            trail.step_to(frames, depth, first, words)
        end, generated, tally["least"] = frames.expand(rules, task, goal, first, count, top, bound, tally["least"])
        tally["generated"] += generated * counts
        _descend(levels, task, tally, top, end)
    return records.EXHAUSTED


@inlined
def _descend(levels: Array, task: np.void, tally: np.void, first: int, end: int) -> None:
    tally["depth"] += 1
    level = levels[tally["depth"]]
    if tally["depth"] > tally["deepest"]:
        tally["deepest"], level["expanded"] = tally["depth"], 0
    level["next"], level["end"] = first, end
    if tally["depth"] == task["split"]:
        origin = first - tally["at_split"]
        tally["at_split"] += end - first
        level["end"] = max(first, min(end, origin + task["end"]))
        level["next"] = min(level["end"], max(first, origin + task["first"]))


@inlined
def _meets_goal(
    rules: Rules, frames: Frames, task: np.void, tally: np.void, goal: Array, first: int, count: int
) -> bool:
    """Keep any better solution among these nodes. Return whether it ends the search."""
    words, has_goal = len(goal), False
    state, near = scratch()[:words], task["least_cost"] * 1e-6  # an h that comes from the parent's may miss 0
    for offset in range(count):
        node = np.uint64(first + offset)
        if rules.in_lanes() or frames.h[node] <= near:
            frames.load(node, state)
            has_goal |= rules.is_goal(state, goal)
    for place in range(first, first + count * has_goal):
        frames.load(np.uint64(place), state)
        if frames.g[place] < lowered(tally["cost"], task["is_whole"]) and rules.is_goal(state, goal):
            tally["cost"], tally["path_size"], node = frames.g[place], tally["depth"] + 1, np.uint64(place)
            for step in range(tally["depth"], -1, -1):
                frames.load(node, frames.path_states[step])
                frames.path_moves[step], node = signed(frames.links[node]) & 0xFFFF, frames.parent(node)
            rules.audit_path(frames.path_states[: tally["path_size"]], frames.path_moves[: tally["path_size"]], goal)
            if within(tally["cost"], 1.0, task["enough"], task["is_whole"], tally["path_size"]):
                return True
    return False
