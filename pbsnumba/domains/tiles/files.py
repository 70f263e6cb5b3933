"""Files of sliding tiles: one board a line, or one board with its size and its goal."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.choices import split_statements
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.tables import Row, Table, on_numbers, row_name
from pbsnumba.domains.text import Line, filled_lines
from pbsnumba.domains.tiles.space import (
    CHOICES,
    MAX_SIDE,
    WRONG_GOAL_NOTE,
    Board,
    Size,
    check_goal_text,
    check_size,
    reaches_only_blank_last,
    tile_problem,
)
from pbsnumba.domains.values import is_permutation
from pbsnumba.errors import warn

SUFFIXES = (".in", ".txt", ".csv")

_BOARD_COLUMNS = ("board", "permutation", "state", "start", "start state", "start_state", "tiles")
_GOAL_COLUMNS = ("goal", "goal state", "goal_state", "target", "target state", "target_state")

_BATCH = 4096  # boards

Shape = tuple[int, int]  # width, height


class _Entry(NamedTuple):
    """A board, and what the file says of it."""

    line: Line
    board: list[int]
    shape: Shape | None
    goal: list[int] | str | None = None
    leading_id: str = ""  # where no header names a column of ids


def read(
    paths: list[Path],
    *,
    size: Size | None = None,
    goal: ArrayLike | None = None,
    cost: str | None = None,
    heuristic: str | None = None,
    header: bool | None = None,
) -> Iterator[Problem]:
    shape, has_noted = None if size is None else check_size(size), False
    for path in paths:
        lines, chosen = CHOICES.read(every_line := filled_lines(path), cost=cost, heuristic=heuristic)
        lines, statements = split_statements(lines, {"goal": check_goal_text})
        table = Table(lines, _BOARD_COLUMNS, on_numbers(is_permutation), goal_names=_GOAL_COLUMNS)
        entries = _entries(table, shape, header)
        CHOICES.refuse_columns(table, chosen, cost=cost, heuristic=heuristic)
        stated_goal: ArrayLike | None = statements["goal"].text if statements else None
        goals = [each for each in (stated_goal, goal) if each is not None]
        costs, ids = table.published_costs(), table.ids()
        other_cost = CHOICES.changed_by(every_line, cost, table)
        name_of = partial(row_name, path, is_only_row=len(entries) == 1, is_only_file=len(paths) == 1)
        for batch in _batches(entries):
            names = [name_of(entry.line, ids.get(entry.line.number, entry.leading_id)) for entry in batch]
            problems = _problems(batch, names, goals, chosen)
            is_goal_chosen = goal is not None and not (statements or batch[0].goal)  # a stated one must agree
            has_other_goal = is_goal_chosen and problems[0].goal.tolist() != sorted(batch[0].board)
            changed_by = other_cost or "goal" * has_other_goal
            for entry, problem in zip(batch, problems, strict=True):
                if not (has_noted or goals or entry.goal) and reaches_only_blank_last(problem):
                    warn(f"{path}, line {entry.line.number}: {WRONG_GOAL_NOTE}")
                    has_noted = True
                if costs or changed_by:
                    yield replace(problem, published_cost=costs.get(entry.line.number, ""), changed_by=changed_by)
                else:
                    yield problem


def _batches(entries: list[_Entry]) -> Iterator[list[_Entry]]:
    """Yield runs of boards that have one size and one goal."""
    for _, run in itertools.groupby(entries, lambda entry: (len(entry.board), entry.goal)):
        while batch := list(itertools.islice(run, _BATCH)):
            yield batch


def _problems(batch: list[_Entry], names: list[str], goals: list[ArrayLike], chosen: dict[str, str]) -> list[Problem]:
    """Check and pack a batch all at once. Its first bad board, or else its first, is checked in full for all."""
    boards = np.array([entry.board for entry in batch], np.int64)
    is_good = (np.sort(boards) == np.arange(boards.shape[1])).all(axis=1)
    entry = batch[int(is_good.argmin())]
    stated: list[ArrayLike | None] = [each for each in (entry.goal, *goals) if each is not None]
    with entry.line as line:
        problem, *others = (tile_problem(entry.board, each, entry.shape, **chosen) for each in stated or [None])
    if any(other != problem for other in others):
        raise line.error("the file states another goal than the one given")
    assert isinstance(problem.space, Board)
    return problem.space.problems(boards, names)


def _entries(table: Table, shape: Shape | None, header: bool | None) -> list[_Entry]:
    # A drawn board may begin with 0,1,2, and its other rows show that this is no header.
    if header or len(table.rows) > MAX_SIDE or not _is_drawn(table.numbers()):
        table.settle_header(header)
    rows = table.numbers()
    if _is_drawn(rows) and not _begins_with_its_size(rows):
        entry = _Entry(rows[0][0], _joined(rows), (len(rows[0][1]), len(rows)))
    elif len(rows[0][1]) <= 2:
        entry = _counted(rows)
    elif table.goal_column:
        goals = table.numbers(table.goal_column)
        return [entry._replace(goal=goal) for entry, (_, goal) in zip(_listed(rows, shape), goals, strict=True)]
    else:
        return list(_listed(rows, shape))
    if entry.shape and shape not in (None, entry.shape):
        raise rows[0][0].error(f"the board is {entry.shape[0]} × {entry.shape[1]}, but size is {shape}")
    return [entry]


def _joined(rows: list[Row]) -> list[int]:
    return [tile for _, row in rows for tile in row]


def _is_drawn(rows: list[Row]) -> bool:
    """Whether the lines are the rows of one board."""
    if not 2 <= len(rows) <= MAX_SIDE or any(len(row) != len(rows[0][1]) for _, row in rows):
        return False
    return _joined(rows).count(0) == 1 and 2 <= len(rows[0][1]) <= MAX_SIDE


def _begins_with_its_size(rows: list[Row]) -> bool:
    """The size above a board of width 2 looks like one more row."""
    size, tiles = rows[0][1], _joined(rows[1:])
    return len(size) == 2 and math.prod(size) == len(tiles) and is_permutation(tiles)


def _counted(rows: list[Row]) -> _Entry:
    """Read the size; then the board, and perhaps the goal."""
    (line, head), rest = rows[0], _joined(rows[1:])
    with line:
        width, height = check_size((head[0], head[1]) if len(head) == 2 else _side(line, head, len(rest)))
    count = width * height
    if len(rest) not in (count, 2 * count):
        raise rows[-1][0].error(f"expected {count} tiles, and as many for a goal, but there are {len(rest)}")
    if all(len(row) == height for _, row in rows[1 : 1 + width]):  # the rows show that the height came first
        width, height = height, width
    return _Entry(rows[1][0], rest[:count], (width, height), rest[count:] or None)


def _side(line: Line, head: list[int], tiles_below: int) -> int:
    """One number is a square's side, or its number of tiles. Only one of these can fit the tiles below it."""
    (number,) = line.integers(list(map(str, head)), "size")
    side = math.isqrt(max(number, 0) + 1)
    counts_tiles = side**2 - number in (0, 1) and side > 1
    if number <= MAX_SIDE and not (counts_tiles and tiles_below in (side**2, 2 * side**2)):
        return number
    if not counts_tiles:
        raise line.error(f"{number} tiles make no square; give the width and the height")
    return side


def _listed(rows: list[Row], shape: Shape | None) -> Iterator[_Entry]:
    """A row may have an id in front, which leaves one number too many for the board."""
    first, length = rows[0][0], len(rows[0][1])
    count = math.prod(shape) if shape else math.isqrt(length) ** 2
    for line, row in rows:
        if len(row) != length:
            raise line.error(f"the row has {len(row)} numbers, but line {first.number} has {length}")
        has_id = length == count + 1 and not _lacks_only_a_size(row)
        yield _Entry(line, row[1:], shape, leading_id=str(row[0])) if has_id else _Entry(line, row, shape)


def _lacks_only_a_size(row: list[int]) -> bool:
    """Ten tiles are a board of 5 × 2, unless the first of them is the id 9."""
    return sorted(row) == list(range(len(row))) and row[0] != len(row) - 1
