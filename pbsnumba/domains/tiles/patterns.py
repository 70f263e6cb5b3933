"""Additive pattern databases for sliding tiles (Korf and Felner, 2002).

A pattern is the cells of one group's tiles, and only their moves count. Its variants are the blank's cells, over which
an entry is the least; that makes the heuristic inconsistent.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.pattern_database import Recipe
from pbsnumba.kernels.compiling import Array, inlined, inlined_methods, lowest_bit, scratch
from pbsnumba.kernels.tools.patterns import place_next

_MOST_TILES = 6  # in a group, but for the 15-puzzle's large databases
# Korf and Felner's groups for the 24-puzzle, as cells, with the blank's home first.
_FIVE_BY_FIVE = [[1, 2, 5, 6, 7, 12], [3, 4, 8, 9, 13, 14], [10, 11, 15, 16, 20, 21], [17, 18, 19, 22, 23, 24]]


@inlined
def rank(cells: Array, tiles: Array, cell_count: int) -> int:
    """Number the placing of some tiles, given the cell of each."""
    number, taken = 0, 0
    for place in range(len(tiles)):
        number, taken = place_next(number, taken, cells[np.uint64(tiles[place])], cell_count - place)
    return number


@inlined_methods
class Placings(NamedTuple):
    tiles: Array  # 0, 1, 2, …
    strides: Array  # what one more in a tile's digit adds to the number
    neighbours: Array
    width: int
    inner_left: int  # the cells that have one to their left, a bit each
    inner_right: int

    def unrank(self, number: int, cells: Array) -> int:
        """Fill in the tiles' cells, and return the cells that are free."""
        free, rest = (1 << len(self.neighbours)) - 1, np.uint32(number)
        for tile in range(len(self.tiles)):
            digit, left = rest // np.uint32(self.strides[tile]), free
            rest = np.uint32(rest - digit * np.uint32(self.strides[tile]))
            for _ in range(digit):
                left &= left - 1
            cells[tile] = lowest_bit(left)
            free ^= 1 << cells[tile]
        return free

    def spread(self, number: int, blanks: int, reached: Array) -> int:
        cells, region, before = scratch(), blanks, 0
        free = self.unrank(number, cells)
        while region != before:
            before = region
            across = (region & self.inner_left) >> 1 | (region & self.inner_right) << 1
            region |= (across | region >> self.width | region << self.width) & free
        for tile in range(len(self.tiles)):
            cell = cells[tile]
            for move in range(4):
                target = self.neighbours[cell, move]
                if target >= 0 and region >> target & 1:
                    cells[tile] = target
                    reached[np.uint64(rank(cells, self.tiles, len(self.neighbours)))] |= 1 << cell
            cells[tile] = cell
        return region


def partition(width: int, height: int, blank_home: int, is_small: bool) -> list[list[int]]:
    """Split the goal's other cells into groups. The one nearest the blank is the smallest."""
    count = width * height
    if count == 25 and blank_home in (0, 24):
        return [[abs(blank_home - cell) for cell in group] for group in _FIVE_BY_FIVE]
    cells = [cell for cell in range(count)[:: 1 if 2 * blank_home < count else -1] if cell != blank_home]
    if count == 16 and is_small:  # the blank's row, and the two halves of the rest
        rest = [cell for cell in cells if cell // 4 != blank_home // 4]
        halves = [[cell for cell in rest if cell % 4 // 2 == half] for half in (0, 1)]
        return [[cell for cell in cells if cell not in rest], *halves]
    groups = 2 if count == 16 else math.ceil(len(cells) / _MOST_TILES)
    return [group.tolist()[::-1] for group in np.array_split(np.array(cells[::-1]), groups)][::-1]


def strides(cell_count: int, tile_count: int) -> Array:
    return np.array([math.perm(cell_count - 1 - tile, tile_count - 1 - tile) for tile in range(tile_count)])


def recipe(neighbours: Array, width: int, homes: list[int], blank_home: int) -> Recipe:
    count, tiles = len(neighbours), np.arange(len(homes))
    inner = [sum(1 << cell for cell in range(count) if neighbours[cell, move] >= 0) for move in (2, 3)]
    name = f"tiles-{width}x{count // width}-blank-{blank_home}-cells-{'-'.join(map(str, homes))}"
    placings, goal = (
        Placings(tiles, strides(count, len(homes)), neighbours, width, *inner),
        int(rank(np.array(homes), tiles, count)),
    )
    return Recipe(
        name, lambda: placings, math.perm(count, len(homes)), goal, 1 << blank_home, "u2" if count <= 16 else "u4"
    )
