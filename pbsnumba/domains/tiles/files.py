"""Files of sliding tiles: one board a line, or one board with its size and its goal."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, rows_of_numbers
from pbsnumba.domains.tiles.space import MAX_SIDE, Size, check_size, tiles

SUFFIXES = (".in", ".txt", ".csv")

_BOARD_COLUMNS = {"board", "permutation", "state", "tiles"}

Row = tuple[Line, list[int]]


def read(
    paths: list[Path],
    *,
    size: Size | None = None,
    goal: ArrayLike | None = None,
    cost: str = "unit",
    heuristic: str = "manhattan",
) -> Iterator[Problem]:
    shape = None if size is None else check_size(size)
    for path in paths:
        rows = rows_of_numbers(filled_lines(path), _BOARD_COLUMNS)
        first, stated_goal, stated_shape = rows[0][0], None, shape
        if len(rows[0][1]) <= 2 and not _is_drawn(rows):
            stated_shape, board, stated_goal = _counted(rows, shape)
            boards = [(rows[1][0], board)]
        elif _is_drawn(rows):
            stated_shape, boards = (
                shape or (len(rows[0][1]), len(rows)),
                [(first, [tile for _, row in rows for tile in row])],
            )
        else:
            boards = list(_listed(rows, shape))
        for line, board in boards:
            with line:
                problem = tiles(board, stated_goal or goal, size=stated_shape, cost=cost, heuristic=heuristic)
                if (
                    stated_goal
                    and goal is not None
                    and problem != tiles(board, goal, size=stated_shape, cost=cost, heuristic=heuristic)
                ):
                    raise line.error("the file states another goal than the one given")
                yield replace(problem, name=path.name if len(boards) == 1 else f"{path.name}:{line.number}")


def _is_drawn(rows: list[Row]) -> bool:
    """Whether the lines are the rows of one board."""
    if not 2 <= len(rows) <= MAX_SIDE or any(len(row) != len(rows[0][1]) for _, row in rows):
        return False
    return sum(row.count(0) for _, row in rows) == 1 and 2 <= len(rows[0][1]) <= MAX_SIDE


def _counted(rows: list[Row], shape: tuple[int, int] | None) -> tuple[tuple[int, int], list[int], list[int]]:
    """Read the width and height, or the number of tiles on a square; then the board, and perhaps the goal."""
    (line, head), rest = rows[0], [tile for _, row in rows[1:] for tile in row]
    with line:
        side = math.isqrt(max(head[0], 0) + 1) if head else 0
        if len(head) == 1 and side**2 - head[0] not in (0, 1):
            raise line.error(f"{head[0]} tiles make no square; give the width and the height")
        width, height = check_size((head[0], head[1]) if len(head) == 2 else side)
    if shape not in (None, (width, height)):
        raise line.error(f"the board is {width} × {height}, but size is {shape}")
    if len(rest) not in (width * height, 2 * width * height):
        raise rows[-1][0].error(f"expected {width * height} tiles, and as many for a goal, but there are {len(rest)}")
    return (width, height), rest[: width * height], rest[width * height :]


def _listed(rows: list[Row], shape: tuple[int, int] | None) -> Iterator[Row]:
    """A row may have an id in front, which leaves one number too many for the board."""
    first, length = rows[0][0], len(rows[0][1])
    count = math.prod(shape) if shape else math.isqrt(length) ** 2
    for line, row in rows:
        if len(row) != length:
            raise line.error(f"the row has {len(row)} numbers, but line {first.number} has {length}")
        yield line, row[1:] if length == count + 1 and not _lacks_only_a_size(row) else row


def _lacks_only_a_size(row: list[int]) -> bool:
    """Ten tiles are a board of 5 × 2, unless the first of them is the id 9."""
    return sorted(row) == list(range(len(row))) and row[0] != len(row) - 1
