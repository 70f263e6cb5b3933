"""The entries of a corner pattern's 18 children in one word, so that a depth-first search waits for one look-up.

A face's three turns are one move apart, so their entries take two values. The word has a bit for each move, set for the
greater; then a bit for each face, set if its lesser lies below the pattern's own entry; then that entry.
"""

from functools import partial

import numpy as np

from pbsnumba.domains.pattern_database import Table, kept
from pbsnumba.domains.rubik.patterns import MOVE_COUNT, Turns
from pbsnumba.kernels.compiling import Array, inlined
from pbsnumba.progress import ProgressBar

NONE = np.frombuffer(b"", np.uint32)  # read-only, as a mapped table is

_OWN_SHIFT = MOVE_COUNT + 6
_ROWS = 128  # worked out at a time, in the cache


@inlined
def child_entry(word: int, move: int) -> int:
    face = move * 11 >> 5  # move // 3
    return (word >> _OWN_SHIFT) - (word >> MOVE_COUNT + face & 1) + (word >> move & 1)


def child_entry_table(name: str, corners: Array, turns: Turns) -> Array:
    return kept(Table(f"{name}-outlooks", 4 * len(corners), partial(_fill, name, corners, turns))).view(np.uint32)


def _fill(name: str, corners: Array, turns: Turns, content: Array) -> None:
    entries = corners.reshape(len(turns.slots), -1)
    child_table = content.view(np.uint32).reshape(entries.shape)
    with ProgressBar(f"Building the child entries of {name}, once", len(entries)) as bar:
        for first in range(0, len(entries), _ROWS):
            rows = slice(first, first + _ROWS)
            own, words = entries[rows], child_table[rows]
            words |= own.astype(np.uint32) << _OWN_SHIFT
            for face, moves in enumerate(np.arange(MOVE_COUNT).reshape(-1, 3).tolist()):
                children = [entries[turns.slots[rows, move]].take(turns.twists[:, move], axis=1) for move in moves]
                lesser = np.minimum.reduce([own, *children])
                words |= (own - lesser).astype(np.uint32) << MOVE_COUNT + face
                for move, child in zip(moves, children, strict=True):
                    words |= (child - lesser).astype(np.uint32) << move
            bar.update(first)
