"""Moves and heuristics of sliding tiles. A move is the blank's step, numbered as on a map.

A state has a field for each cell, which holds its tile. Manhattan distance on up to 16 cells has quicker forms.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.tiles.conflicts import BASE, Conflicts
from pbsnumba.domains.tiles.patterns import rank
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.jit import Array, inlined, lowest_bit, scratch, signed
from pbsnumba.kernels.tables import is_same

UNREACHABLE = 0  # as a goal's first word, where the start has the wrong parity

_MOVES = 4
_LOW_BITS = 0x1111_1111_1111_1111


@inlined
def _zero_nibble(word: int) -> int:
    """Return the shift of the one field of four bits that is 0."""
    pairs = word | word >> 2
    return lowest_bit(~(pairs | pairs >> 1) & _LOW_BITS)


@rules
class TileRules(NamedTuple):
    words_of: Array  # by cell; past one word, a last field holds the blank's cell
    shifts: Array
    mask: int
    neighbours: Array  # by cell and move, or -1
    distances: Array  # by tile and cell, to its home
    homes: Array  # by tile, its cell in the goal
    costs: Array  # by tile
    home_lines: Array  # by tile, the numbers of its row and its column as lines
    conflicts: Conflicts
    databases: tuple[Array, Array, Array, Array]
    groups: Array  # a row for each database: its size, then its tiles
    mirror: Array  # by cell, its reflection, if that may be looked up too
    mirror_tiles: Array

    def tile(self, state: Array, cell: int) -> int:
        return state[self.words_of[np.uint64(cell)]] >> self.shifts[np.uint64(cell)] & self.mask

    def flip(self, state: Array, cell: int, bits: int) -> None:
        state[self.words_of[np.uint64(cell)]] ^= bits << self.shifts[np.uint64(cell)]

    def blank(self, state: Array) -> int:
        return _zero_nibble(state[0]) >> 2 if len(state) == 1 else self.tile(state, len(self.homes))

    def neighbour(self, cell: int, move: int) -> int:
        return self.neighbours[np.uint64(cell), np.uint64(move)]

    def list_moves(self, state: Array, last: int, out: Array) -> int:
        blank, count = self.blank(state), 0
        for move in range(_MOVES):
            out[np.uint64(count)] = move
            count += (self.neighbour(blank, move) >= 0) & (move != last ^ 1)
        return count

    def cost(self, state: Array, move: int) -> float:
        return self.costs[np.uint64(self.tile(state, self.neighbour(self.blank(state), move)))]

    def apply(self, state: Array, move: int, child: Array) -> None:
        blank = self.blank(state)
        cell = self.neighbour(blank, move)
        tile = self.tile(state, cell)
        self.flip(child, cell, tile)
        self.flip(child, blank, tile)
        if len(state) > 1:
            self.flip(child, len(self.homes), blank ^ cell)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return is_same(state, goal)

    def distance(self, tile: int, cell: int) -> int:
        return self.distances[np.uint64(tile), np.uint64(cell)]

    def heuristic(self, state: Array, goal: Array) -> float:
        if goal[0] == UNREACHABLE:
            return math.inf
        total, cells = 0.0, scratch()
        for cell in range(len(self.homes)):
            cells[np.uint64(self.tile(state, cell))] = cell
        if len(self.mirror):
            reflected = scratch()
            for tile in range(len(self.homes)):
                reflected[np.uint64(self.mirror_tiles[tile])] = self.mirror[np.uint64(cells[tile])]
            return float(max(self.moves_needed(cells), self.moves_needed(reflected)))
        for tile in range(1, len(self.homes)):
            total += self.costs[tile] * self.distance(tile, cells[tile])
        for line in range(len(self.conflicts.cells)):
            total += self.conflict(state, line)
        return total + self.detours(cells)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        if len(self.groups):
            return self.heuristic(child, goal)
        blank = self.blank(state)
        cell = self.neighbour(blank, move)
        tile = self.tile(state, cell)
        change = self.costs[np.uint64(tile)] * (self.distance(tile, blank) - self.distance(tile, cell))
        if len(self.conflicts.cells):
            line = self.home_lines[np.uint64(tile), np.uint64(move >> 1)]  # the only one that it can enter or leave
            change += self.conflict(child, line) - self.conflict(state, line)
        return h + change

    def conflict(self, state: Array, line: int) -> float:
        cells, key = self.conflicts.cells[np.uint64(line)], 0
        for place in range(signed(cells[0])):
            key = key * BASE + signed(
                self.conflicts.digits[np.uint64(line), np.uint64(self.tile(state, signed(cells[place + 1])))]
            )
        return self.conflicts.penalties[np.uint64(line), np.uint64(key)]

    def entry(self, group: int, cells: Array) -> int:
        tiles = self.groups[group, 1 : 1 + self.groups[group, 0]]
        return signed(self.databases[group][np.uint64(rank(cells, tiles, len(self.homes)))])

    def moves_needed(self, cells: Array) -> int:
        total = 0
        for group in range(len(self.groups)):
            total += self.entry(group, cells)
        return total

    def detours(self, cells: Array) -> float:
        """The moves that the databases need beyond the Manhattan distance, each at its group's least cost."""
        total = 0.0
        for group in range(len(self.groups)):
            moves, least = self.entry(group, cells), math.inf
            for place in range(1, 1 + self.groups[group, 0]):
                tile = self.groups[group, place]
                moves, least = moves - self.distance(tile, cells[tile]), min(least, self.costs[tile])
            total += moves * least
        return total

    def steps_to_go(self, state: Array, goal: Array) -> float:
        total = 0
        for cell in range(len(self.homes)):
            tile = self.tile(state, cell)
            total += self.distance(tile, cell)
        return float(total)

    def node_type(self, state: Array, last: int) -> int:
        return self.blank(state) * (_MOVES + 1) + min(last, _MOVES)


@rules
class NibbleRules(NamedTuple):
    """Manhattan distance on a board that fits one word. Each table is a word too, of four bits an entry."""

    exits: int  # by cell, a bit for each move
    xs: int  # by cell
    ys: int
    home_xs: int  # by tile
    home_ys: int
    width: int
    cells: int
    costs: Array

    def words(self, count: int) -> int:
        return 1

    def in_lanes(self) -> bool:
        return True

    def blank_shift(self, state: Array) -> int:
        return _zero_nibble(state[0])

    def tile_shift(self, state: Array, move: int) -> int:
        step = 4 * self.width if move < 2 else 4
        return (self.blank_shift(state) + (step if move & 1 else -step)) & 63

    def moved_tile(self, state: Array, move: int) -> int:
        return state[0] >> self.tile_shift(state, move) & 15

    def degree(self, state: Array) -> int:
        return _MOVES

    def allows(self, state: Array, last: int, move: int) -> bool:
        return (self.exits >> self.blank_shift(state) >> move & 1 != 0) & (last != move ^ 1)

    def cost(self, state: Array, move: int) -> float:
        return self.costs[np.uint64(self.moved_tile(state, move))]

    def apply(self, state: Array, move: int, child: Array) -> None:
        tile = self.moved_tile(state, move)
        child[0] ^= tile << self.tile_shift(state, move) ^ tile << self.blank_shift(state)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return state[0] == goal[0]

    def distance(self, tile: int, cell: int) -> int:
        across = (self.xs >> 4 * cell & 15) - (self.home_xs >> 4 * tile & 15)
        return (abs(across) + abs((self.ys >> 4 * cell & 15) - (self.home_ys >> 4 * tile & 15))) * (tile > 0)

    def heuristic(self, state: Array, goal: Array) -> float:
        total = math.inf if goal[0] == UNREACHABLE else 0.0
        for cell in range(self.cells):
            tile = state[0] >> 4 * cell & 15
            total += self.costs[tile] * self.distance(tile, cell)
        return total

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        places, homes = (self.ys, self.home_ys) if move < 2 else (self.xs, self.home_xs)
        place, home = places >> self.blank_shift(state) & 15, homes >> 4 * self.moved_tile(state, move) & 15
        cost, closer = self.cost(state, move), home <= place if move & 1 else home >= place
        return h + (-cost if closer else cost)

    def steps_to_go(self, state: Array, goal: Array) -> float:
        total = 0
        for cell in range(self.cells):
            total += self.distance(state[0] >> 4 * cell & 15, cell)
        return float(total)

    def node_type(self, state: Array, last: int) -> int:
        return (self.blank_shift(state) >> 2) * (_MOVES + 1) + min(last, _MOVES)


@rules
class UnitNibbleRules(NibbleRules):
    def cost(self, state: Array, move: int) -> float:
        return 1.0
