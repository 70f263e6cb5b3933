"""Looking a board up in its pattern databases.

After its board, a state carries the numbers of its patterns in as many words, and then those of its reflection. A move
changes one number in each of these two views, by an amount that small tables give, so no pattern is numbered twice.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.pattern_database import database
from pbsnumba.domains.tiles import patterns
from pbsnumba.domains.tiles.rules import MOVES, UNREACHABLE, ConflictRules
from pbsnumba.kernels.compiling import Array, inlined_methods, prefetch, scratch, signed
from pbsnumba.kernels.states import copy_state

_GROUPS = 4  # on every board, so that all share a type; a spare one has no tiles
_ONE_ZERO = np.frombuffer(b"\0", np.uint8)  # read-only, as a mapped database is


@inlined_methods
class Databases(NamedTuple):
    tables: tuple[Array, ...]
    fields: tuple[tuple[int, int, int], ...]  # by group: its word in the first view, its shift and its mask
    least_costs: Array  # by group
    group_of: Array  # by tile
    word_of: Array  # by view and tile
    changes: Array  # by view, tile and other tile: what passing it adds to that word; for the blank, what a cell adds
    passed: Array  # by the blank's place and the move: the places that a tile passes, in the view where there are any
    views: int  # none if they are not consulted
    is_unit: bool

    def pattern(self, state: Array, view: int, group: int) -> np.uint64:
        word, shift, mask = self.fields[group]
        return np.uint64(state[np.uint64(word + view * (len(state) // 3))] >> shift & mask)

    def entry(self, state: Array, view: int, group: int) -> int:
        return signed(self.tables[group][self.pattern(state, view, group)])

    def moves_needed(self, state: Array, view: int) -> int:
        total = 0
        for group in range(_GROUPS):
            total += self.entry(state, view, group)
        return total

    def fetch(self, state: Array, view: int) -> None:
        for group in range(_GROUPS):
            prefetch(self.tables[group], self.pattern(state, view, group))


class PatternRules(ConflictRules):
    """On the backward side, where the databases are not consulted, it is linear conflict."""

    def words(self: Any, count: int) -> int:
        return 3 * self.board_words()

    def in_lanes(self) -> bool:
        return False

    def apply(self: Any, state: Array, move: int, child: Array) -> None:
        self.slide(state, move, child)
        tile, changes, word_of = np.uint64(self.moved_tile(state, move)), self.databases.changes, self.databases.word_of
        place, far, near = (
            np.uint64(self.blank(state)) // np.uint64(self.bits()),
            np.uint64(move >> 1),
            np.uint64(move < 2),
        )
        change, sign = self.width * changes[far, tile, 0], 1 - 2 * (move & 1)
        for step in range(self.width - 1):
            other = self.field(state, self.bits() * self.databases.passed[place, np.uint64(move), step])
            change += changes[far, tile, np.uint64(other)]
        child[word_of[far, tile]] += sign * change
        child[word_of[near, tile]] += sign * changes[near, tile, 0]

    def heuristic(self, state: Array, goal: Array) -> float:
        if goal[0] == UNREACHABLE or not self.databases.views:
            return self.with_conflicts(state, goal)
        if not self.databases.is_unit:
            return self.manhattan(state, goal) + self.detours(state)
        reflected = self.databases.moves_needed(state, 1) if self.databases.views == 2 else 0
        return float(max(self.databases.moves_needed(state, 0), reflected))

    def detours(self: Any, state: Array) -> float:
        """The moves that the databases need beyond the Manhattan distance, each at its group's least cost."""
        total, distances = 0.0, 0  # a byte for each group
        for place in range(self.width * self.height):
            tile = self.field(state, self.bits() * place)
            distances += self.distance(tile, self.bits() * place) << 8 * self.databases.group_of[np.uint64(tile)]
        for group in range(_GROUPS):
            moves = self.databases.entry(state, 0, group) - (distances >> 8 * group & 255)
            total += moves * self.databases.least_costs[group]
        return total

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return self.heuristic(child, goal) if self.databases.views else h + self.conflict_change(state, move)

    def prefetch_h(self: Any, state: Array, last: int, goal: Array) -> None:
        child = scratch()[: self.words(0)]
        for move in range(MOVES if self.databases.views else 0):
            if self.allows(state, last, move):
                copy_state(state, child, len(child))
                self.apply(state, move, child)
                for view in range(self.databases.views):
                    self.databases.fetch(child, view)


def databases_for(goal: Array, costs: Array, board_words: int, is_small: bool) -> Databases:
    """Open or build the databases for a goal, given as rows."""
    (height, width), tiles, blank_home, count = goal.shape, goal.ravel(), int(goal.argmin()), goal.size
    neighbours = np.arange(count)[:, None] + maps.offsets(width)[:MOVES]
    neighbours[maps.exits(np.ones(goal.shape, np.uint8), MOVES)[:, None] >> np.arange(MOVES) & 1 == 0] = -1
    parts, is_unit = patterns.partition(width, height, blank_home, is_small), bool((costs == 1).all())
    mirror = np.arange(count).reshape(goal.shape).T.ravel()
    views = 2 if is_unit and width == height and mirror[blank_home] == blank_home else 1

    tables, fields, least_costs = [_ONE_ZERO] * _GROUPS, [(0, 0, 0)] * _GROUPS, np.zeros(_GROUPS)
    group_of, word_of = np.zeros(count, np.int64), np.zeros((2, count), np.uint64)
    changes, word, shift = np.zeros((2, count, count), np.int64), board_words, 0
    for group, homes in enumerate(parts):
        tables[group] = database(patterns.recipe(neighbours, width, homes, blank_home))
        bits = len(tables[group]).bit_length()
        word, shift = (word, shift) if shift + bits < 64 else (word + 1, 0)
        fields[group], least_costs[group] = (word, shift, 2**bits - 1), costs[tiles[homes]].min()
        strides, is_earlier = patterns.strides(count, len(homes)) << shift, np.tri(len(homes), dtype=bool)
        for view, members in enumerate([tiles[homes], tiles[mirror[homes]]][:views]):
            word_of[view, members] = word + view * board_words
            changes[view, members[:, None], members] = np.where(is_earlier, -strides[:, None], strides)
            changes[view, members, 0] = strides
        group_of[tiles[homes]], shift = group, shift + bits
    passed = _passed(neighbours, width, mirror if views == 2 else None)
    return Databases(tuple(tables), tuple(fields), least_costs, group_of, word_of, changes, passed, views, is_unit)


def _passed(neighbours: Array, width: int, mirror: Array | None) -> Array:
    passed = np.zeros((len(neighbours), MOVES, width - 1), np.int64)
    for place, move in np.argwhere(neighbours[:, :2] >= 0):
        passed[place, move] = min(place, neighbours[place, move]) + np.arange(1, width)
    if mirror is not None:
        passed[:, 2:] = mirror[passed[mirror, :2]]
    return passed


def pattern_words(databases: Databases, board: Array, board_words: int) -> list[int]:
    """Number a board's patterns. A tile counts its place, less the earlier tiles of its group that lie before it."""
    words, views, side = np.zeros(3 * board_words, np.int64), databases.views, math.isqrt(len(board))
    places, changes = np.tile(board.argsort(), (views, 1)), databases.changes[:views]
    places[1:] = places[1:] % side * side + places[1:] // side
    overtaken = (np.minimum(changes, 0) * (places[:, :, None] > places[:, None])).sum(axis=2)
    np.add.at(words, databases.word_of[:views], places * changes[:, :, 0] + overtaken)
    return words[board_words:].tolist()
