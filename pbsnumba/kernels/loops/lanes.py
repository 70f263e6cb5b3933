"""Expanding a block of a depth-first search in vector instructions, with a node in each lane.

Every move is made on every node, legal or not, and then the children that count are gathered. Nothing branches on a
state. A small change here can keep the compiler from vectorising a loop, so time it.
"""

import numpy as np

from pbsnumba.kernels.compiling import Array, bits_of, float_of, inlined, inlined_methods, scratch, signed, vectors
from pbsnumba.kernels.contract import LANE_MOVES, LANE_WORDS, Rules
from pbsnumba.kernels.loops.frames import Frames, greatest_f_that_matters
from pbsnumba.kernels.states import copy_state

LANE_BLOCK = 256
SPARE_NODES = 3  # above the stack's top: they fill a block's last vector

_PADDING = 8  # arrays whose lengths are powers of two would compete for the same lines of the cache
_ROW = LANE_BLOCK + _PADDING
_CELLS = LANE_MOVES * LANE_BLOCK + _PADDING
_STATE_CELLS = LANE_WORDS * _CELLS
_PAIR = 2 * LANE_MOVES  # the children of two lanes

# A child's cell is its move times LANE_BLOCK, plus its lane. Given a bit for each child of lanes 0 and 1 that is kept,
# these tables have their cells, in order, and their number.
_kept_in = [[child for child in range(_PAIR) if bits >> child & 1] for bits in range(1 << _PAIR)]
_KEPT_CELLS = np.array(
    [
        child % LANE_MOVES * LANE_BLOCK + child // LANE_MOVES
        for kept in _kept_in
        for child in (kept + [0] * _PAIR)[:_PAIR]
    ],
    np.int16,
)
_KEPT_COUNTS = np.array([len(kept) for kept in _kept_in])


@inlined_methods
class LaneFrames(Frames):
    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float, least: float
    ) -> tuple[int, int, float]:
        words, most_f = len(goal), greatest_f_that_matters(bound, least)
        children = scratch(_STATE_CELLS), scratch(_CELLS), scratch(_CELLS)  # their states, g and h
        kept_moves, legal_moves, state = scratch(_ROW), scratch(_ROW), scratch(LANE_WORDS)[:words]
        for spare in range(top, top + SPARE_NODES):
            self.copy(np.uint64(first), np.uint64(spare), words)

        for lane in range(count + SPARE_NODES & ~SPARE_NODES):
            node = np.uint64(first + lane)
            self.load(node, state)
            parent, found = (state, self.g[node], self.h[node], self.last(node)), (0, 0)
            tries = rules.candidates(state, self.last(node), self.moves)
            # Only a loop with none inside it is vectorised, and the compiler does not unroll a long one.
            found = _try_move(rules, parent, goal, signed(0), tries, most_f, children, lane, found)
            found = _try_move(rules, parent, goal, signed(1), tries, most_f, children, lane, found)
            found = _try_move(rules, parent, goal, signed(2), tries, most_f, children, lane, found)
            found = _try_move(rules, parent, goal, signed(3), tries, most_f, children, lane, found)
            kept_moves[np.uint64(lane)], legal_moves[np.uint64(lane)] = found

        cells, generated = scratch(_ROW).view(np.int16), 0
        for lane in range(count):
            generated += legal_moves[np.uint64(lane)]
        end = top + _list_kept(kept_moves, count, cells)
        if _gather(self, children, cells, first, top, end, words, bound):  # seldom, after a pass's first blocks
            end, least = self.prune(top, end, words, bound, least)
        return end, generated, least


@inlined
def _try_move(
    rules: Rules,
    parent: tuple[Array, float, float, int],
    goal: Array,
    move: int,
    tries: int,
    most_f: float,
    children: tuple[Array, Array, Array],
    lane: int,
    found: tuple[int, int],
) -> tuple[int, int]:
    """Write a child in its cell. `found` is a bit for each move that is kept, and the number of legal ones."""
    if move >= tries:
        return found
    (state, g, h, last), (states, child_gs, child_hs), (kept, legal) = parent, children, found
    child, is_legal = scratch(LANE_WORDS)[: len(state)], rules.allows(state, last, move)
    copy_state(state, child, len(state))
    rules.apply(state, move, child)
    child_g, child_h = g + rules.cost(state, move), rules.child_heuristic(state, h, move, child, goal)
    cell = np.uint64(move * LANE_BLOCK + lane)
    child_gs[cell], child_hs[cell] = bits_of(child_g), bits_of(child_h)
    for word in range(len(state)):
        states[np.uint64(word * _CELLS) + cell] = child[word]
    is_kept = (child_g + child_h <= most_f) & is_legal
    return kept | (1 << move if is_kept else 0), legal + (1 if is_legal else 0)


@inlined
def _list_kept(kept_moves: Array, count: int, cells: Array) -> int:
    """Write the cells of the children that are kept, two lanes at a time. Return their number."""
    kept_moves[np.uint64(count)] = kept = 0
    for pair in range(count + 1 >> 1):
        bits = kept_moves[np.uint64(2 * pair)] | kept_moves[np.uint64(2 * pair + 1)] << LANE_MOVES
        some = vectors.load(_KEPT_CELLS, bits * _PAIR, _PAIR)
        vectors.store(cells, kept, vectors.add(some, vectors.filled(some, 2 * pair)))
        kept += _KEPT_COUNTS[np.uint64(bits)]
    return kept


@inlined
def _gather(
    frames: Frames,
    children: tuple[Array, Array, Array],
    cells: Array,
    first: int,
    top: int,
    end: int,
    words: int,
    bound: float,
) -> bool:
    """Lay the children in `cells` on the stack. Return whether any is over the bound."""
    (states, child_gs, child_hs), slacks = children, 0
    for number in range(end - top):
        cell, node = np.uint64(np.uint16(cells[np.uint64(number)])), np.uint64(top + number)
        move, lane = signed(cell) // LANE_BLOCK, signed(cell) % LANE_BLOCK
        g, h = float_of(child_gs[cell]), float_of(child_hs[cell])
        frames.note(node, g, h, first + lane, move)
        for word in range(words):
            frames.states[np.uint64(signed(node) * words + word)] = states[np.uint64(word * _CELLS) + cell]
        slacks |= bits_of(bound - (g + h))
    return slacks < 0
