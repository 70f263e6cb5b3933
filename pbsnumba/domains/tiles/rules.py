"""Moves and heuristics of sliding tiles. A move is the blank's step, numbered as on a map.

A state has a field for each cell, which holds its tile. Here a cell is its field's shift, and the small tables are
packed as a state is. `rules_class` joins a heuristic to one of the layouts.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.tiles.conflicts import BASE, LONGEST_LINE
from pbsnumba.domains.tiles.layouts import Words
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.states import is_same

UNREACHABLE = 0  # as a goal's first word, where the start has the wrong parity
MOVES = 4

_POWERS = sum(BASE**place << 12 * place for place in range(LONGEST_LINE))


class ManhattanRules(NamedTuple):
    exits: Words  # by cell, a bit for each move
    xs: Words  # by cell
    ys: Words
    home_xs: Words  # by tile
    home_ys: Words
    width: int
    height: int
    costs: Array  # by tile
    penalties: Any = ()  # of linear conflict
    databases: Any = ()

    def words(self: Any, count: int) -> int:
        return self.board_words()

    def in_lanes(self) -> bool:
        return True

    def degree(self, state: Array) -> int:
        return MOVES

    def allows(self: Any, state: Array, last: int, move: int) -> bool:
        return (self.field(self.exits, self.blank(state)) >> move & 1 != 0) & (last != move ^ 1)

    def moved_cell(self: Any, state: Array, move: int) -> int:
        step = self.bits() * (self.width if move < 2 else 1)
        return self.some_field(self.blank(state) + (step if move & 1 else -step))

    def moved_tile(self: Any, state: Array, move: int) -> int:
        return self.field(state, self.moved_cell(state, move))

    def cost(self, state: Array, move: int) -> float:
        return self.costs[np.uint64(self.moved_tile(state, move))]

    def apply(self, state: Array, move: int, child: Array) -> None:
        self.slide(state, move, child)

    def slide(self: Any, state: Array, move: int, child: Array) -> None:
        tile, cell, blank = self.moved_tile(state, move), self.moved_cell(state, move), self.blank(state)
        self.flip(child, cell, tile)
        self.flip(child, blank, tile)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return is_same(state, goal)

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        return goal[0] == UNREACHABLE

    def unpack(self: Any, state: Array, row: Array) -> None:
        for place in range(self.width * self.height):
            row[np.uint64(place)] = self.field(state, self.bits() * place)

    def home(self: Any, tile: int, is_vertical: bool) -> int:
        return self.field(self.home_ys if is_vertical else self.home_xs, self.bits() * tile)

    def distance(self: Any, tile: int, cell: int) -> int:
        across, down = (
            self.field(self.xs, cell) - self.home(tile, False),
            self.field(self.ys, cell) - self.home(tile, True),
        )
        return (abs(across) + abs(down)) * (tile > 0)

    def manhattan(self: Any, state: Array, goal: Array) -> float:
        total = math.inf if self.is_unsolvable(state, goal) else 0.0
        for place in range(self.width * self.height):
            tile = self.field(state, self.bits() * place)
            total += self.costs[np.uint64(tile)] * self.distance(tile, self.bits() * place)
        return total

    def manhattan_change(self: Any, state: Array, move: int) -> float:
        place = self.field(self.ys if move < 2 else self.xs, self.blank(state))
        home, cost = self.home(self.moved_tile(state, move), move < 2), self.cost(state, move)
        return -cost if (home <= place if move & 1 else home >= place) else cost

    def heuristic(self: Any, state: Array, goal: Array) -> float:
        return self.manhattan(state, goal)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return h + self.manhattan_change(state, move)

    def steps_to_go(self: Any, state: Array, goal: Array) -> float:
        total = 0
        for place in range(self.width * self.height):
            total += self.distance(self.field(state, self.bits() * place), self.bits() * place)
        return float(total)

    def node_type(self: Any, state: Array, last: int) -> int:
        return self.blank(state) // self.bits() * (MOVES + 1) + min(last, MOVES)


class UnitManhattanRules(ManhattanRules):
    def cost(self, state: Array, move: int) -> float:
        return 1.0

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return -1.0  # it is h


class ConflictRules(ManhattanRules):
    def key(self: Any, state: Array, line: int, is_row: bool, absent: int) -> int:
        """Return a line's key, as if the tile `absent` were not there."""
        first, step, length = (line * self.width, 1, self.width) if is_row else (line, self.width, self.height)
        key = 0
        for place in range(LONGEST_LINE - 1, -1, -1):
            tile = self.field(state, self.some_field(self.bits() * (first + place * step)))
            belongs = (place < length) & (tile > 0) & (tile != absent) & (self.home(tile, is_row) == line)
            key = key * BASE + (self.home(tile, not is_row) + 1 if belongs else 0)
        return key

    def penalty(self, line: int, is_row: bool, key: int) -> float:
        return self.penalties[np.uint64(line + self.width * is_row), np.uint64(key)]

    def with_conflicts(self, state: Array, goal: Array) -> float:
        total = self.manhattan(state, goal)
        for column in range(self.width):
            total += self.penalty(column, False, self.key(state, column, False, 0))
        for row in range(self.height):
            total += self.penalty(row, True, self.key(state, row, True, 0))
        return total

    def conflict_change(self: Any, state: Array, move: int) -> float:
        """A tile changes only its home line's penalty, as it enters or leaves it."""
        tile, blank, is_row = self.moved_tile(state, move), self.blank(state), move < 2
        lines, places = (self.ys, self.xs) if is_row else (self.xs, self.ys)
        line = self.home(tile, is_row)
        without = self.key(state, line, is_row, tile)
        digit = (self.home(tile, not is_row) + 1) * (_POWERS >> 12 * self.field(places, blank) & 0xFFF)
        with_tile = min(without + digit, self.penalties.shape[1] - 1)  # if it does neither, its place may be taken
        rise = self.penalty(line, is_row, with_tile) - self.penalty(line, is_row, without)
        enters, leaves = self.field(lines, blank) == line, self.field(lines, self.moved_cell(state, move)) == line
        return self.manhattan_change(state, move) + (rise if enters else -rise if leaves else 0.0)

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.with_conflicts(state, goal)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return h + self.conflict_change(state, move)


@cache
def rules_class(heuristic: type[ManhattanRules], layout: type) -> Any:
    return rules(type(f"{layout.__name__}{heuristic.__name__}", (layout, heuristic), {"__slots__": ()}))
