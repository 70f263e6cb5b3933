"""Linear conflict as tables (Hansson, Mayer and Yung, 1992).

A line is a column or a row. Its key has a digit for each of its cells, the first lowest: 0, or for a tile that belongs
in the line, 1 + the tile's place in it.
"""

import itertools
from functools import cache

import numpy as np

from pbsnumba.kernels.compiling import Array

LONGEST_LINE = 5
BASE = LONGEST_LINE + 1


def tabulate(board: Array, costs: Array) -> Array:
    """Return the penalties by line and key: the columns, then the rows. `board` is the goal, as rows."""
    penalties = np.zeros((sum(board.shape), BASE ** max(board.shape)))
    for lines, rows in zip((board.T, board), np.split(penalties, [board.shape[1]]), strict=True):
        keys, orders, firsts, leavers = _ways_to_clear(lines.shape[1])
        weights = np.column_stack([np.zeros(len(lines)), costs[lines]])
        rows[:, keys] = 2 * np.minimum.reduceat(weights[:, leavers].sum(axis=2), firsts, axis=1)[:, orders]
    return penalties


@cache
def _ways_to_clear(length: int) -> tuple[Array, Array, Array, Array]:
    """Return the keys, the number of each one's order of digits, and where each order's ways begin among the ways.

    A way is a row of the digits that leave, so that the rest stand in rising order.
    """
    keys, orders, firsts, leavers = [], [], list[int](), list[list[int]]()
    for count in range(2, length + 1):
        spots = np.array(list(itertools.combinations(BASE ** np.arange(length), count)))
        for order in itertools.permutations(range(1, length + 1), count):
            keys += (spots @ order).tolist()
            orders += [len(firsts)] * len(spots)
            firsts.append(len(leavers))
            runs = [set(run) for size in range(count) for run in itertools.combinations(order, size + 1) if _rises(run)]
            for run in (run for run in runs if not any(run < other for other in runs)):
                leavers.append([digit for digit in order if digit not in run] + [0] * (length - 1 - count + len(run)))
    return np.array(keys), np.array(orders), np.array(firsts), np.array(leavers)


def _rises(run: tuple[int, ...]) -> bool:
    return sorted(run) == list(run)
