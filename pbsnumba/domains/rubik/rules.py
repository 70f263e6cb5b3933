"""Turning the cube. A state is a word with the corners' two numbers, and one with a field for each edge's placement."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.rubik.child_entries import NONE, child_entry
from pbsnumba.domains.rubik.geometry import CORNERS, EDGES, FIELD_BITS
from pbsnumba.domains.rubik.patterns import MOVE_COUNT, TWIST_COUNT, TWIST_MOVES, TWIST_VALUES, TWISTS
from pbsnumba.kernels.compiling import Array, inlined, prefetch, scratch, signed
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.states import is_same
from pbsnumba.kernels.tools.patterns import place_next

_LOW_HALF = 2**32 - 1
_EDGE_MOVES = EDGES.moves
_CORNER_FACELETS, _EDGE_FACELETS = CORNERS.facelets, EDGES.facelets
_TWIST_VALUES = np.outer(TWIST_VALUES, np.arange(4)).ravel()  # by placement


@inlined
def _placement(word: int, piece: int) -> int:
    return word >> FIELD_BITS * piece & (1 << FIELD_BITS) - 1


@inlined
def _corner_numbers(word: int) -> tuple[np.uint64, np.uint64]:
    return np.uint64(word >> 32), np.uint64(word & _LOW_HALF)


@inlined
def _relative(word: int, origin: int, count: int, twist_bits: int) -> int:
    """Rename the pieces so that `origin` is the solved cube. Distances stay as they are."""
    renamed, mask = 0, (1 << twist_bits) - 1
    for piece in range(count):
        now, before = _placement(word, piece), _placement(origin, piece)
        twist = ((now & mask) - (before & mask)) % (twist_bits + 1)
        renamed |= (now & ~mask | twist) << FIELD_BITS * (before >> twist_bits)
    return renamed


@inlined
def _slots_number(word: int, count: int, slot_count: int, twist_bits: int) -> int:
    number, taken = 0, 0
    for piece in range(count):
        number, taken = place_next(number, taken, _placement(word, piece) >> twist_bits, slot_count - piece)
    return number


@inlined
def number_corners(word: int) -> int:
    """Turn a word of placements into the number of their slots, above that of their twists."""
    twists = 0
    for piece in range(8):
        twists += _TWIST_VALUES[np.uint64(_placement(word, piece))]
    return _slots_number(word, 7, 8, 2) << 32 | twists


@inlined
def _edge_pattern(word: int, count: int) -> int:
    flips = 0
    for piece in range(count):
        flips |= (_placement(word, piece) & 1) << piece
    return _slots_number(word, count, 12, 1) << count | flips


@inlined
def _paint(word: int, facelets: Array, twist_bits: int, colours: Array) -> None:
    """Write the stickers of the corners, or of the edges. A facelet's colour is its face in the solved cube."""
    pieces, stickers = facelets.shape
    for piece in range(pieces):
        placement = _placement(word, piece)
        slot, twist = placement >> twist_bits, placement & (1 << twist_bits) - 1
        for sticker in range(stickers):
            colours[facelets[slot, (twist + sticker) % stickers]] = facelets[piece, sticker] // 9


@rules
class CubeRules(NamedTuple):
    corner_slots: Array  # by their number
    slot_moves: Array
    corners: Array  # the databases
    first_edges: Array
    last_edges: Array
    is_small: bool  # they hold four edges each, not six, and no twists of corners
    child_table: Array = NONE  # only a depth-first search has them
    is_backward: bool = False
    orders_opposites: bool = False  # turns of opposite faces commute, so a depth-first search makes them in one order

    def words(self, count: int) -> int:
        return 2

    def degree(self, state: Array) -> int:
        return MOVE_COUNT

    def legal_after(self, last: int) -> int:
        """Return a bit for each move."""
        face = min(last // 3, 9)  # past every face, if there was no last move
        return ~(7 << 3 * face | (7 << 3 * face >> 9) * self.orders_opposites)

    def allows(self, state: Array, last: int, move: int) -> bool:
        return self.legal_after(last) >> move & 1 != 0

    def cost(self, state: Array, move: int) -> float:
        return 1.0

    def apply(self, state: Array, move: int, child: Array) -> None:
        slots, twists = _corner_numbers(state[0])
        turn, edges = np.uint64(move), 0
        for piece in range(12):
            edges |= signed(_EDGE_MOVES[turn, np.uint64(_placement(state[1], piece))]) << FIELD_BITS * piece
        child[0], child[1] = signed(self.slot_moves[slots, turn]) << 32 | signed(TWIST_MOVES[twists, turn]), edges

    def is_goal(self, state: Array, goal: Array) -> bool:
        return is_same(state, goal)

    def unpack(self, state: Array, row: Array) -> None:
        for face in range(6):
            row[9 * face + 4] = face  # its centre
        _paint(self.place_corners(state[0]), _CORNER_FACELETS, 2, row)
        _paint(state[1], _EDGE_FACELETS, 1, row)

    def corner_pattern(self, slots: int, twists: int) -> int:
        return slots if self.is_small else slots * TWIST_COUNT + twists

    def patterns(self, state: Array, goal: Array) -> tuple[int, int]:
        corners, edges = state[0], state[1]
        if self.is_backward:
            corners = number_corners(_relative(self.place_corners(corners), self.place_corners(goal[0]), 8, 2))
            edges = _relative(edges, goal[1], 12, 1)
        return self.corner_pattern(corners >> 32, corners & _LOW_HALF), self.edge_patterns(edges)

    def heuristic(self, state: Array, goal: Array) -> float:
        corners, edges = self.patterns(state, goal)
        return max(float(self.corners[np.uint64(corners)]), self.second_h(edges))

    def prefetch_h(self, state: Array, last: int, goal: Array) -> None:
        child, corners, edges, count = scratch(2), scratch(MOVE_COUNT), scratch(MOVE_COUNT), 0
        for move in range(0 if self.is_small else MOVE_COUNT):
            if self.allows(state, last, move):
                self.apply(state, move, child)
                corners[count], edges[count] = self.patterns(child, goal)
                count += 1
        for index in range(count):  # in the loop above, each would wait for its page before the next was worked out
            prefetch(self.corners, corners[index])
            prefetch(self.first_edges, edges[index] & _LOW_HALF)
            prefetch(self.last_edges, edges[index] >> 32)

    def place_corners(self, numbers: int) -> int:
        """Undo `number_corners`."""
        slots, twists = _corner_numbers(numbers)
        word = 0
        for piece in range(8):
            slot = self.corner_slots[slots, piece]
            word |= (signed(slot) << 2 | signed(TWISTS[twists, slot])) << FIELD_BITS * piece
        return word

    def edge_patterns(self, word: int) -> int:
        """Return both, in one word."""
        if self.is_small:
            return _edge_pattern(word, 4) | _edge_pattern(word >> 8 * FIELD_BITS, 4) << 32
        return _edge_pattern(word, 6) | _edge_pattern(word >> 6 * FIELD_BITS, 6) << 32

    def child_entries(self, state: Array) -> int:
        """The corners alone rule out most children."""
        slots, twists = state[0] >> 32, state[0] & _LOW_HALF
        for row in range(2):  # for the children that are built; a row may end in the next one's cache line
            prefetch(self.slot_moves, slots + row)
            prefetch(TWIST_MOVES, twists + row)
        return signed(self.child_table[np.uint64(self.corner_pattern(slots, twists))])

    def first_h(self, child_entries: int, move: int) -> float:
        return float(child_entry(child_entries, move))

    def second_key(self, state: Array) -> int:
        return self.edge_patterns(state[1])

    def second_h(self, key: int) -> float:
        return max(float(self.first_edges[np.uint64(key & _LOW_HALF)]), float(self.last_edges[np.uint64(key >> 32)]))

    def node_type(self, state: Array, last: int) -> int:
        return min(last // 9, 2)
