"""Linear conflict as tables (Hansson, Mayer and Yung, 1992).

A line is a column or a row. Its key has a digit for each of its cells: 0, or for a tile that belongs in the line, 1 +
the tile's place in it.
"""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.jit import Array

BASE = 6  # a line has at most five cells


class Conflicts(NamedTuple):
    cells: Array  # a row for each column, then each row: its length, then its cells
    digits: Array  # by line and tile
    penalties: Array  # by line and key


def tabulate(board: Array, costs: Array) -> Conflicts:
    """`board` is the goal, as rows. With none, there are no lines."""
    numbered = np.arange(board.size).reshape(board.shape)
    lines = [*numbered.T, *numbered]
    cells, digits = np.zeros((len(lines), BASE), np.uint64), np.zeros((len(lines), board.size), np.uint64)
    penalties = np.zeros((len(lines), BASE ** max(board.shape)))
    for number, line in enumerate(lines):
        tiles = board.ravel()[line]
        cells[number, : len(line) + 1] = len(line), *line
        digits[number, tiles] = (np.arange(len(line)) + 1) * (tiles > 0)
        penalties[number, : BASE ** len(line)] = _penalties((0.0, *costs[tiles].tolist()))
    return Conflicts(cells, digits, penalties)


@lru_cache(1024)
def _penalties(weights: tuple[float, ...]) -> Array:
    """A bidirectional search needs tables for each start, and at unit costs all lines are alike."""
    length = len(weights) - 1
    penalties = np.zeros(BASE**length)
    for count in range(2, length + 1):
        spots = np.array(list(itertools.combinations(BASE ** np.arange(length)[::-1], count)))
        for order in itertools.permutations(range(1, length + 1), count):
            penalties[spots @ order] = 2 * _cheapest_to_leave(order, weights)
    return penalties


def _cheapest_to_leave(order: tuple[int, ...], weights: tuple[float, ...]) -> float:
    """Return the least cost of the tiles that must leave, so that the rest stand in rising order."""
    runs = (run for size in range(len(order)) for run in itertools.combinations(order, size + 1))
    return min(sum(weights[digit] for digit in order if digit not in run) for run in runs if sorted(run) == list(run))
