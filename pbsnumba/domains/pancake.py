"""The pancake puzzle: sort a stack by flipping its top, with the gap heuristic (Helmert, SoCS 2010)."""

import itertools
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.choices import Choices
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.problem import Kind, Prices, Problem, Sides, Space, Traits
from pbsnumba.domains.tables import Row, Table, on_numbers, row_name
from pbsnumba.domains.text import filled_lines
from pbsnumba.domains.values import is_permutation, numbers, require_permutation
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array, as_bytes, inlined, signed, with_defaults
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.states import is_same
from pbsnumba.names import PancakeCost

MAX_SIZE = 255
COSTS = ("unit", "heavy")
PLAIN_HEURISTIC = "gap"
SUFFIXES = (".in", ".txt", ".csv")

_STACK_COLUMNS = ("stack", "permutation", "pancakes")


@inlined
def _is_gap(upper: np.uint8, lower: np.uint8) -> int:
    return 1 if np.uint32(signed(upper) - signed(lower) + 1) > 2 else 0  # 32 bits, so that a vector holds more


@rules
class PancakeRules(NamedTuple):
    """A state is a byte for each pancake, top first, and one for the plate. Move m flips m + 2."""

    size: int

    def degree(self, state: Array) -> int:
        return self.size - 1

    def allows(self, state: Array, last: int, move: int) -> bool:
        return move != last

    def cost(self, state: Array, move: int) -> float:
        return 1.0

    def apply(self, state: Array, move: int, child: Array) -> None:
        stack, flipped = as_bytes(state), as_bytes(child)
        for place in range(move + 2):
            flipped[place] = stack[np.uint64(move + 1 - place)]

    def is_goal(self, state: Array, goal: Array) -> bool:
        return self.heuristic(state, goal) == 0

    def gap(self, upper: np.uint8, lower: np.uint8) -> int:
        return _is_gap(upper, lower)

    def heuristic(self, state: Array, goal: Array) -> float:
        stack, gaps = as_bytes(state), 0
        for place in range(self.size):
            gaps += self.gap(stack[place], stack[place + 1])
        return float(gaps)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        stack, below = as_bytes(state), np.uint64(move + 2)
        return h + (self.gap(stack[0], stack[below]) - self.gap(stack[np.uint64(move + 1)], stack[below]))

    def unpack(self, state: Array, row: Array) -> None:
        stack = as_bytes(state)
        for place in range(self.size):
            row[np.uint64(place)] = stack[np.uint64(place)]

    def defers(self) -> bool:
        return True


@rules
class HeavyPancakeRules(PancakeRules):
    """A flip costs the larger of its two end pancakes, and a gap counts the smaller of its two, counting from 1."""

    def cost(self, state: Array, move: int) -> float:
        stack = as_bytes(state)
        return 1.0 + max(stack[0], stack[np.uint64(move + 1)])

    def gap(self, upper: np.uint8, lower: np.uint8) -> int:
        return _is_gap(upper, lower) * (1 + signed(min(upper, lower)))

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return PancakeRules(self.size).heuristic(state, goal)


class GeneralPancakeRules(NamedTuple):
    """Either cost, any gap-X, and gaps against any goal. It takes its other methods from `PancakeRules`."""

    size: int
    is_heavy: bool
    gaps: Array  # by two pancakes, what they count where one lies on the other

    def cost(self, state: Array, move: int) -> float:
        return HeavyPancakeRules(self.size).cost(state, move) if self.is_heavy else 1.0

    def is_goal(self, state: Array, goal: Array) -> bool:
        return is_same(state, goal)

    def gap(self, upper: np.uint8, lower: np.uint8) -> int:
        return signed(self.gaps[upper, lower])

    def steps_to_go(self, state: Array, goal: Array) -> float:
        stack, gaps = as_bytes(state), 0
        for place in range(self.size):
            gaps += self.gap(stack[place], stack[place + 1]) > 0
        return float(gaps)


rules(with_defaults(GeneralPancakeRules, PancakeRules))


class Pancakes(Space):
    domain = "pancake"
    has_cycles = False  # none is free, and every stack can be sorted

    def __init__(self, size: int, cost: str, ignored: int) -> None:
        self.size, self.cost, self.ignored, dearest = size, cost, ignored, size if cost == "heavy" else 1
        self.row_length = size
        self.sorted = self.pack(np.arange(size))
        usual = HeavyPancakeRules if cost == "heavy" else PancakeRules
        self.rules = self._toward_sorted if ignored else usual(size)
        self.traits = Traits(
            max_moves=size,
            consistent=True,
            max_whole_cost=dearest,
            max_h=size * (dearest + 2) // 2 if dearest > 1 else size,
            usual_cost=(dearest + 1) / 2,
            least_edge=min(dearest, 2),
            cost_unit=1,
            is_symmetric=True,
        )

    def _toward(self, goal: Array) -> GeneralPancakeRules:
        cakes, places = np.arange(self.size + 1), np.argsort(as_bytes(goal)[: self.size + 1])
        smaller, is_heavy = np.minimum.outer(cakes, cakes), self.cost == "heavy"
        is_gap = (abs(places[:, None] - places) > 1) & (smaller >= self.ignored)
        return GeneralPancakeRules(self.size, is_heavy, (is_gap * (1 + smaller * is_heavy)).astype(np.uint8))

    @cached_property
    def _toward_sorted(self) -> GeneralPancakeRules:
        return self._toward(self.sorted)

    def sides(self, start: Array) -> Sides:
        return Sides(self._toward_sorted, self._toward(start), is_shared=False)

    @property
    def kind(self) -> Kind:
        return {"size": self.size, "heuristic": f"gap-{self.ignored}" if self.ignored else "gap", "cost": self.cost}

    @cached_property
    def prices(self) -> Prices:
        """Under heavy costs a node's children have many values of f, and it comes up again for each."""
        price = (1 + self.size / 20) * (1 + self.size / 15 * (self.cost == "heavy"))
        return Prices(price, 0.4 + self.size / 50, self.size * (0.2 + self.size / 330), children=self.size)

    def stronger_heuristics(self) -> dict[str, float]:
        return {"gap": 0.0} if self.ignored else {}

    def under(self, heuristic: str, problem: Problem) -> Problem:
        return Problem(_space_of_size(self.size, self.cost, 0), problem.packed_start, problem.packed_goal)

    def pack(self, stacks: Array) -> Array:
        """Return the state of a stack, or of each in a row of them."""
        states = np.zeros((*stacks.shape[:-1], self.size // 8 + 1), np.int64)
        as_bytes(states)[..., : self.size], as_bytes(states)[..., self.size] = stacks, self.size
        return states

    def unpack(self, states: Array) -> Array:
        return as_bytes(states)[:, : self.size].astype(np.int64)

    def pack_row(self, row: Array, goal: Array) -> Array:
        require_permutation("pancake", row, 0, "", f"the stack holds 0 to {self.size - 1}")
        return self.pack(row)

    @property
    def fixed_goal_row(self) -> Array:
        return np.arange(self.size)

    def name_moves(self, moves: Array) -> list[Any]:
        return (moves + 2).tolist()

    def text(self, start: Array, goal: Array) -> str:
        choices = _CHOICES.text(cost=self.cost, heuristic=str(self.kind["heuristic"]))
        return f"{self.size}\n{' '.join(map(str, as_bytes(start)[: self.size]))}\n{choices}"


_space_of_size = cache(Pancakes)


def _check_options(cost: str, heuristic: str) -> int:
    """Return the number of pancakes that the heuristic ignores."""
    one_of("cost", cost, COSTS)
    if not (match := re.fullmatch(r"gap(?:-([0-9]{1,3}))?", str(heuristic))):
        raise InputError(f"unknown heuristic {heuristic!r}; choose from: gap, or gap-X for a number X, such as gap-2")
    return int(match[1] or 0)


_CHOICES = Choices(_check_options, cost="unit", heuristic="gap")


def pancake(stack: ArrayLike, *, cost: PancakeCost = "unit", heuristic: HeuristicLike = "gap") -> Problem:
    """Return the problem of sorting a stack of pancakes, the smallest on top.

    A move flips the top pancakes, and is named by how many.

    Parameters
    ----------
    stack : array_like
        A permutation of up to 255 pancakes, top first, counted from 0 or from 1.
    cost : {"unit", "heavy"}, default "unit"
        A flip costs 1; or the larger of the two end pancakes of the flipped part, counted from 1.
    heuristic : str or function, default "gap"
        "gap" counts the adjacent pairs that differ by more than 1, with the plate as the largest pancake. "gap-X", such
        as "gap-2", ignores the pairs with one of the X smallest. A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If `stack` is not such a permutation, or the cost or heuristic is unknown.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.solve(pbs.pancake([2, 3, 1])).moves
    (2, 3)
    """
    name, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    ignored = _check_options(cost, name)
    cakes = numbers("the stack", stack, 1, whole=True)
    size = whole_number("the number of pancakes", len(cakes), 1, MAX_SIZE)
    first = 0 if 0 in cakes else 1
    require_permutation("pancake", cakes, first, "", f"a stack of {size} holds {first} to {first + size - 1}")
    space = _space_of_size(size, cost, ignored)
    return with_heuristic(Problem(space, space.pack(cakes - first), space.sorted), function)


def generate(
    random: np.random.Generator, *, size: int = 40, cost: PancakeCost = "unit", heuristic: str = "gap"
) -> Iterator[Problem]:
    size = whole_number("size", size, 1, MAX_SIZE)
    while True:
        yield pancake(random.permutation(size), cost=cost, heuristic=heuristic)


def read(
    paths: list[Path],
    *,
    size: int | None = None,
    cost: str | None = None,
    heuristic: str | None = None,
    header: bool | None = None,
) -> Iterator[Problem]:
    for path in paths:
        lines, chosen = _CHOICES.read(every_line := filled_lines(path), cost=cost, heuristic=heuristic)
        table = Table(lines, _STACK_COLUMNS, on_numbers(is_permutation))
        table.settle_header(header)
        _CHOICES.refuse_columns(table, chosen, cost=cost, heuristic=heuristic)
        stacks, costs, ids = list(_stacks(table.numbers())), table.published_costs(), table.ids()
        changed_by = _CHOICES.changed_by(every_line, cost, table)
        for length, run in itertools.groupby(stacks, lambda row: len(row[1])):
            rows = list(run)
            if size is not None and length != size:
                raise rows[0][0].error(f"the stack has {length} pancakes, but size is {size!r}")
            space, starts = _packed(rows, chosen)
            for (line, _), start in zip(rows, starts, strict=True):
                row_id = ids.get(line.number, "")
                name = row_name(path, line, row_id, is_only_row=len(stacks) == 1, is_only_file=len(paths) == 1)
                yield Problem(space, start, space.sorted, name, costs.get(line.number, ""), changed_by)


def _packed(rows: list[Row], chosen: dict[str, Any]) -> tuple[Pancakes, Array]:
    """Check and pack stacks of one size all at once, which is far quicker than one by one."""
    stacks = np.array([stack for _, stack in rows], np.int64)
    size = stacks.shape[1]
    stacks -= stacks.all(axis=1, keepdims=True)  # those without a 0 count from 1
    is_good = (np.sort(stacks) == np.arange(size)).all(axis=1)
    line, stack = rows[int(is_good.argmin())]
    with line:
        pancake(stack, **chosen)  # it says what is wrong with the first bad stack, or with the size
    space = _space_of_size(size, chosen["cost"], _check_options(**chosen))
    return space, space.pack(stacks)


def _stacks(rows: list[Row]) -> Iterator[Row]:
    """Yield each stack with the line that it starts on."""
    if len(rows[0][1]) == 1 and rows[0][1] != [0] and (len(rows) > 1 or rows[0][1] != [1]):
        yield from _counted_stacks(iter(rows))
        return
    for line, stack in rows:
        if len(stack) != len(rows[0][1]):
            raise line.error(f"the row has {len(stack)} pancakes, but line {rows[0][0].number} has {len(rows[0][1])}")
        yield line, stack


def _counted_stacks(rows: Iterator[Row]) -> Iterator[Row]:
    """Read N, then N pancakes on one line or several. Further stacks may repeat N or go without."""
    size = 0
    for line, stack in rows:
        if len(stack) == 1:
            with line:
                size = whole_number("the number of pancakes", stack[0], 1, MAX_SIZE)
            line, stack = next(rows, (line, []))
        first_row = len(stack)
        while len(stack) < size and (row := next(rows, None)):
            stack = stack + row[1]
        if len(stack) != size:
            raise line.error(f"expected {size} pancakes, but the row has {first_row}")
        yield line, stack
