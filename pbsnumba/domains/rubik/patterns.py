"""Korf's pattern databases (AAAI 1997): all the corners, and two sets of edges.

A pattern is its pieces' slots, numbered in lexicographic order, and then their twists. Corners' twists go by slot, so
that a move changes them alike wherever the corners are; edges' flips go by piece.
"""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.pattern_database import Recipe
from pbsnumba.domains.rubik.geometry import CORNERS, EDGES, MOVES, Pieces
from pbsnumba.kernels.compiling import Array, inlined_methods, signed

MOVE_COUNT = len(MOVES)
TWIST_VALUES = np.append(3 ** np.arange(7), 0)  # by slot; the last twist follows from the others
TWIST_COUNT = 3**7


def _twist_tables() -> tuple[Array, Array]:
    """Return, by the number of the corners' twists, each slot's twist, and the number after each move."""
    free = np.arange(TWIST_COUNT)[:, None] // TWIST_VALUES[:7] % 3
    twists = np.column_stack([free, -free.sum(axis=1) % 3])
    slots, turned = CORNERS.split(CORNERS.moves[:, np.arange(8) << CORNERS.twist_bits | twists])
    return twists.astype(np.uint8), (turned * TWIST_VALUES[slots]).sum(axis=2).T.astype(np.uint16, order="C")


TWISTS, TWIST_MOVES = _twist_tables()


@inlined_methods
class Turns(NamedTuple):
    """What each move makes of a pattern's two parts."""

    slots: Array
    twists: Array
    flips: Array  # by the number of the slots, the bits of the twists that the move then inverts

    def spread(self, pattern: int, variants: int, reached: Array) -> int:
        slots, twists = pattern // len(self.twists), pattern % len(self.twists)
        for move in range(MOVE_COUNT):
            turned = signed(self.twists[twists, move]) ^ signed(self.flips[slots, move])
            reached[np.uint64(signed(self.slots[slots, move]) * len(self.twists) + turned)] = 1
        return variants


def slot_lists(pieces: Pieces, count: int) -> Array:
    every = itertools.chain.from_iterable(itertools.permutations(range(len(pieces.facelets)), count))
    return np.fromiter(every, np.uint8).reshape(-1, count)


def _slot_moves(pieces: Pieces, count: int) -> tuple[Array, Array]:
    """Return, for each placing of `count` pieces and each move, the next placing and the pieces' flips."""
    placings, powers = slot_lists(pieces, count), 16 ** np.arange(count)[::-1]
    codes, numbers, flips = placings @ powers, [], []
    for move in pieces.moves:
        slots, twists = pieces.split(move[placings << pieces.twist_bits])
        numbers.append(np.searchsorted(codes, slots @ powers).astype(np.min_scalar_type(len(codes))))
        flips.append((twists @ (1 << np.arange(count))).astype(np.uint8))
    return np.column_stack(numbers), np.column_stack(flips)


@cache
def corner_turns(with_twists: bool) -> Turns:
    slot_moves, flips = _slot_moves(CORNERS, 8)
    return Turns(slot_moves, TWIST_MOVES if with_twists else np.zeros_like(TWIST_MOVES[:1]), np.zeros_like(flips))


def _edge_turns(count: int) -> Turns:
    slot_moves, flips = _slot_moves(EDGES, count)
    return Turns(slot_moves, np.repeat(np.arange(1 << count, dtype=np.uint16)[:, None], MOVE_COUNT, axis=1), flips)


def corner_recipe(with_twists: bool) -> Recipe:
    name, size = f"rubik-corners{'' if with_twists else '-untwisted'}", math.factorial(8) * TWIST_COUNT**with_twists
    return Recipe(name, lambda: corner_turns(with_twists), size, 0)


def edge_recipe(first: int, count: int) -> Recipe:
    solved = sum(first * math.perm(11 - place, count - 1 - place) for place in range(count)) << count
    name = f"rubik-edges-{first}-to-{first + count - 1}"
    return Recipe(name, lambda: _edge_turns(count), math.perm(12, count) << count, solved)
