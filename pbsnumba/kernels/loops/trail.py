"""Whether a state lies on a depth-first search's own path, in a time that does not grow with the depth.

The first `SHALLOW` states of the path are compared one by one. Below them the search takes one node at a time, so each
level of the stack holds one state of the path. Those levels are chained in a hash table that lives in the levels too.
"""

from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined, signed
from pbsnumba.kernels.contract import NO_MOVE
from pbsnumba.kernels.states import hash_of, is_same

SHALLOW = 16
# Fields of a level: its state's node and hash, and the next level of its chain. Level n also holds the top of chain n.
LEVEL_FIELDS = [(name, "i8") for name in ("node", "hash", "chained", "chain")]
COUNTERS = np.dtype([("depth", "i8"), ("chains", "i8")])  # `depth` is the last level that is chained, or 0


@inlined
def _holds(frames: Any, node: int, state: Array) -> bool:
    return is_same(state, frames.states[np.uint64(node * len(state)) :])


@inlined
def _chain(frames: Any, key: int) -> np.void:
    return frames.levels[(key >> 24) & (frames.trail[0]["chains"] - 1)]


@inlined
def _link(frames: Any, depth: int) -> None:
    first = _chain(frames, frames.levels[depth]["hash"])
    frames.levels[depth]["chained"], first["chain"] = first["chain"], depth


@inlined
def step_to(frames: Any, depth: int, node: int, words: int) -> None:
    """Note that the search is about to expand `node`, or at a shallow depth a block that begins there."""
    trail = frames.trail[0]
    while trail["depth"] >= max(depth, SHALLOW):
        left = frames.levels[trail["depth"]]
        _chain(frames, left["hash"])["chain"] = left["chained"]
        trail["depth"] -= 1
    if depth < SHALLOW:
        trail["depth"] = 0
        return
    if depth >= 2 * trail["chains"]:
        trail["chains"] = max(2 * trail["chains"], SHALLOW)
        for number in range(trail["chains"]):
            frames.levels[number]["chain"] = 0
        for above in range(SHALLOW, depth):
            _link(frames, above)
    frames.levels[depth]["node"] = node
    frames.levels[depth]["hash"] = hash_of(frames.states[np.uint64(node * words) :], words)
    _link(frames, depth)
    trail["depth"] = depth


@inlined
def is_on_path(frames: Any, node: np.uint64, state: Array) -> bool:
    """Return whether a child of `node`, which is being expanded, is that node or one of its ancestors."""
    if frames.trail[0]["depth"]:
        key = signed(hash_of(state, len(state)))
        depth = _chain(frames, key)["chain"]
        while depth:
            level = frames.levels[depth]
            if level["hash"] == key and _holds(frames, level["node"], state):
                return True
            depth = level["chained"]
        node = frames.parent(np.uint64(frames.levels[SHALLOW]["node"]))
    while not _holds(frames, signed(node), state):
        if frames.last(node) == NO_MOVE:
            return False
        node = frames.parent(node)
    return True
