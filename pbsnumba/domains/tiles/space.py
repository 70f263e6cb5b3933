"""Tile problems from plain values, and random ones."""

import math
import warnings
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.choices import Choices
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.problem import Kind, Prices, Problem, Sides, Space, Traits
from pbsnumba.domains.text import is_number
from pbsnumba.domains.tiles import conflicts, layouts
from pbsnumba.domains.tiles.databases import PatternRules, databases_for, pattern_words
from pbsnumba.domains.tiles.goals import NAMED_GOALS
from pbsnumba.domains.tiles.rules import UNREACHABLE, ConflictRules, ManhattanRules, UnitManhattanRules, rules_class
from pbsnumba.domains.values import cost_unit, max_whole_cost, numbers, read_only, require_permutation
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.names import TileCost

MAX_SIDE = conflicts.LONGEST_LINE
COSTS: dict[str, Any] = {"unit": np.ones_like, "heavy": np.positive, "sqrt": np.sqrt, "inverse": np.reciprocal}
HEURISTICS = {"manhattan": ManhattanRules, "linear-conflict": ConflictRules}
HEURISTICS |= dict.fromkeys(("pdb", "pdb-small"), PatternRules)
PLAIN_HEURISTIC = "manhattan"
WRONG_GOAL_NOTE = (
    'the board cannot reach the usual goal, which has the blank first, but it can reach goal="blank-last" '
    "(in a command, --goal blank-last)"
)

Size = int | tuple[int, int]

_MOVE_NAMES = np.array(list(maps.STEPS)[:4], object)
_FEW_CELLS = 10  # A* holds every state of such a board with ease, and IDA* meets each one many times


class Board(Space):
    domain = "tiles"
    has_cycles = False  # none is free, and a start that cannot reach the goal is known at once
    dead_start_reason = "parity"

    def __init__(self, width: int, goal: tuple[int, ...], cost: str, heuristic: str) -> None:
        count = self.row_length = len(goal)
        self.width, self.height, self.goal = width, count // width, read_only(np.array(goal))
        self.cost, self.heuristic, self.layout = cost, heuristic, layouts.layout_for(count)
        self.homes, self.places = read_only(np.argsort(goal)), read_only(maps.points(np.arange(count), width))
        kind = UnitManhattanRules if (heuristic, cost) == ("manhattan", "unit") else HEURISTICS[heuristic]
        exits = maps.exits(np.ones((self.height, width), np.uint8), 4)
        by_cell = (layouts.pack(each.tolist(), self.layout) for each in (exits, *self.places.T))
        costs = COSTS[cost](np.arange(count, dtype=float).clip(1))
        self.rules = self._toward(
            self.goal, rules_class(kind, self.layout)(*by_cell, (), (), width, self.height, costs)
        )
        if has_databases := kind is PatternRules:
            databases = databases_for(
                self.goal.reshape(-1, width), costs, self.rules.board_words(), heuristic == "pdb-small"
            )
            self.rules = self.rules._replace(databases=databases)
        used = costs[1:]
        self.traits = Traits(
            max_moves=4,
            consistent=not has_databases,
            max_whole_cost=max_whole_cost(used),
            max_h=used.sum() * (self.width + self.height + 2 * (heuristic != "manhattan") + 4 * has_databases),
            usual_cost=float(np.median(used)),
            least_cost=float(used.min()),
            optimal_algorithm="astar" if count <= _FEW_CELLS else "idastar" if cost == "unit" else "idastar-im",
            optimal_below=0.1 if count > _FEW_CELLS and not has_databases else 0.0,
            is_compact=self.rules.words(0) == 1 and max_whole_cost(used) < math.inf,
            least_edge=float(used.min()),
            cost_unit=cost_unit(used),
            is_symmetric=True,
        )
        self.packed_goal = self.pack(self.goal)
        self._no_goal = np.full_like(self.packed_goal, UNREACHABLE)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has its own databases."""
        return _board, (self.width, tuple(self.goal.tolist()), self.cost, self.heuristic)

    def sides(self, start: Array) -> Sides:
        """Databases for the start's blank could take minutes to build, so linear conflict stands in for them."""
        return Sides(self.rules, self._toward(self.unpack(start[None])[0], self.rules), is_shared=False)

    def _toward(self, goal: Array, rules: Any) -> Any:
        """Aim the rules at a goal, with no help from databases."""
        home_xs, home_ys = (layouts.pack(each, self.layout) for each in self.places[goal.argsort()].T.tolist())
        penalties = (
            () if self.heuristic == "manhattan" else conflicts.tabulate(goal.reshape(-1, self.width), rules.costs)
        )
        databases = rules.databases and rules.databases._replace(views=0)
        return rules._replace(home_xs=home_xs, home_ys=home_ys, penalties=penalties, databases=databases)

    @property
    def kind(self) -> Kind:
        sizes = {"size": f"{self.width}x{self.height}", "goal": " ".join(map(str, self.goal))}
        return {**sizes, "heuristic": self.heuristic, "cost": self.cost}

    @cached_property
    def prices(self) -> Prices:
        extra = 1 + (self.cost != "unit") / 2
        depth_first = {"manhattan": 0.1, "linear-conflict": 0.9}.get(self.heuristic, 1.3) * extra
        best_first = (4.0 if self.rules.databases else 1.5) * extra
        return Prices(best_first, depth_first * self.rules.board_words(), best_first, children=2.1)

    def stronger_heuristics(self) -> dict[str, float]:
        """Databases add little where tiles differ in cost, and too little on the largest boards."""
        if self.cost != "unit" or self.heuristic == "pdb" or not _FEW_CELLS < len(self.goal) <= 20:
            return {}
        small = {} if self.heuristic == "pdb-small" else {"pdb-small": 0.1}
        return small | ({"pdb": 5.0} if len(self.goal) == 16 else {})

    def under(self, heuristic: str, problem: Problem) -> Problem:
        return _board(self.width, tuple(self.goal.tolist()), self.cost, heuristic).problem(problem.start)

    def pack(self, board: Array) -> Array:
        words = layouts.pack(board.tolist(), self.layout)
        return np.array(
            [*words, *pattern_words(self.rules.databases, board, len(words))] if self.rules.databases else words
        )

    def unpack(self, states: Array) -> Array:
        return layouts.unpack(states, len(self.goal))

    def pack_row(self, row: Array, goal: Array) -> Array:
        require_permutation("tile", row, 0, "", f"the board holds 0 to {len(row) - 1}")
        if self.is_solvable(row) != (goal[0] != UNREACHABLE):
            raise InputError("its parity is not the start's, so no moves lead to it")
        return self.pack(row)

    @property
    def fixed_goal_row(self) -> Array:
        return self.goal

    def name_moves(self, moves: Array) -> list[Any]:
        return _MOVE_NAMES[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        rows = [(self.width, self.height), self.unpack(start[None])[0], self.goal]
        choices = CHOICES.text(cost=self.cost, heuristic=self.heuristic)
        return "".join(f"{' '.join(map(str, row))}\n" for row in rows) + choices

    def is_solvable(self, boards: Array) -> Array:
        """Whether a board can reach the goal, or each in a row of them.

        A move swaps two cells and takes the blank one step, so the two parities change together.
        """
        homes, (earlier, later) = self.homes.astype(np.int8)[boards], _pairs(len(self.goal))
        inversions = (homes[..., earlier] > homes[..., later]).sum(axis=-1)
        row, column = np.divmod(boards.argmin(axis=-1), self.width)
        steps = row + column + sum(divmod(int(self.homes[0]), self.width))
        return (inversions + steps) % 2 == 0

    @cached_property
    def misses_blank_last(self) -> bool:
        """There are only two parities, so every board that cannot reach the goal then reaches that one."""
        return not self.is_solvable(NAMED_GOALS["blank-last"](self.width, self.height))

    def problem(self, board: Array) -> Problem:
        return Problem(self, self.pack(board), self.packed_goal if self.is_solvable(board) else self._no_goal)

    def problems(self, boards: Array, names: list[str]) -> list[Problem]:
        """Far quicker than one by one."""
        starts = map(self.pack, boards) if self.rules.databases else layouts.pack_rows(boards, self.layout)
        goals = (self.packed_goal if is_solvable else self._no_goal for is_solvable in self.is_solvable(boards))
        return [Problem(self, *parts) for parts in zip(starts, goals, names, strict=True)]


@cache
def _pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count, 1)


@lru_cache(256)
def _board(width: int, goal: tuple[int, ...], cost: str, heuristic: str) -> Board:
    return Board(width, goal, cost, heuristic)


def check_size(size: Size) -> tuple[int, int]:
    width, height = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    return whole_number("the board's width", width, 2, MAX_SIDE), whole_number("its height", height, 2, MAX_SIDE)


def _check_choices(cost: str, heuristic: str) -> None:
    one_of("cost", cost, COSTS)
    one_of("heuristic", heuristic, HEURISTICS)


CHOICES = Choices(_check_choices, cost="unit", heuristic="manhattan")


def check_goal_text(goal: str) -> None:
    if goal not in NAMED_GOALS:
        _listed_goal(goal)


def _listed_goal(goal: str) -> list[float]:
    if not all(map(is_number, words := goal.replace(",", " ").split())):
        raise InputError(f"the goal must be a list of tiles, or {' or '.join(NAMED_GOALS)}, not {goal[:60]!r}")
    return list(map(float, words))


def board_of(width: int, height: int, goal: ArrayLike | None, cost: str, heuristic: str) -> Board:
    _check_choices(cost, heuristic)
    if isinstance(goal, str) and goal in NAMED_GOALS:
        goal = NAMED_GOALS[goal](width, height)
    elif isinstance(goal, str):  # from the command line, or a file
        goal = _listed_goal(goal)
    tiles = np.arange(width * height) if goal is None else _checked("the goal", goal, (width, height))[0]
    return _board(width, tuple(tiles.tolist()), cost, heuristic)


def _checked(name: str, values: ArrayLike, size: Size | None) -> tuple[Array, int, int]:
    """Return a board's tiles, row by row, with its width and height."""
    board = numbers(name, values, (1, 2), whole=True)
    if size is None and board.ndim == 1 and math.isqrt(board.size) ** 2 != board.size:
        raise InputError(f"{name} has {board.size} tiles, which make no square; give its size as (width, height)")
    width, height = check_size(size or (math.isqrt(board.size) if board.ndim == 1 else board.shape[::-1]))
    if board.shape not in ((width * height,), (height, width)):
        raise InputError(
            f"{name} has {' × '.join(map(str, board.shape[::-1]))} tiles, but the size is {width} × {height}"
        )
    require_permutation("tile", board, 0, f" in {name}", f"{name} must hold 1 to {board.size - 1}, and 0 for the blank")
    return board.ravel(), width, height


def tiles(
    board: ArrayLike,
    goal: ArrayLike | None = None,
    *,
    size: Size | None = None,
    cost: TileCost = "unit",
    heuristic: HeuristicLike = "manhattan",
) -> Problem:
    """Return a sliding-tile puzzle, on a board of 2 to 5 cells each way.

    A move is the blank's step: "up", "down", "left" or "right". A board that cannot reach its goal is no error: its
    search ends at once as "unsolvable".

    Parameters
    ----------
    board : array_like
        Its rows, or its tiles row by row. The blank is 0.
    goal : array_like or {"blank-last", "snail"}, optional
        By default 0, 1, 2 and so on. "blank-last" is 1, 2, …, 0. "snail" is a clockwise spiral from the top left, which
        ends in the blank.
    size : int or (width, height), optional
        Of a flat board, which is square by default.
    cost : {"unit", "heavy", "sqrt", "inverse"}, default "unit"
        A move costs 1, or the tile's number, its square root or its reciprocal.
    heuristic : {"manhattan", "linear-conflict", "pdb", "pdb-small"} or function, default "manhattan"
        The last two are pattern databases, which are built at first use and kept on disk. On a 4 × 4 board, "pdb-small"
        takes seconds and 12 MB, and "pdb" minutes and 577 MB. A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If the board or the goal does not hold each tile once, its size is out of range, or a name is unknown.

    Warns
    -----
    UserWarning
        If no goal is given, and the board can reach "blank-last" but not the default goal.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.solve(pbs.tiles([[1, 2, 3], [4, 5, 6], [0, 7, 8]], goal="blank-last")).moves
    ('right', 'right')
    """
    name, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    problem = tile_problem(board, goal, size, cost, name)
    if goal is None and reaches_only_blank_last(problem):
        warnings.warn(WRONG_GOAL_NOTE, stacklevel=2)
    return with_heuristic(problem, function)


def tile_problem(board: ArrayLike, goal: ArrayLike | None, size: Size | None, cost: str, heuristic: str) -> Problem:
    start, width, height = _checked("the board", board, size)
    return board_of(width, height, goal, cost, heuristic).problem(start)


def reaches_only_blank_last(problem: Problem) -> bool:
    """Whether a problem has no solution, but would have one if its goal had the blank last."""
    space = problem.space
    assert isinstance(space, Board)
    return problem.packed_goal is not space.packed_goal and space.misses_blank_last


def generate(
    random: np.random.Generator,
    *,
    size: Size = 4,
    goal: ArrayLike | None = None,
    cost: str = "unit",
    heuristic: str = "manhattan",
) -> Iterator[Problem]:
    space = board_of(*check_size(size), goal, cost, heuristic)
    while True:
        if space.is_solvable(board := random.permutation(len(space.goal))):
            yield space.problem(board)
