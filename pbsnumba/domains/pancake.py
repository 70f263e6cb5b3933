"""The pancake puzzle: sort a stack by flipping its top, with the gap heuristic (Helmert, SoCS 2010)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.problem import Kind, Problem, Sides, Space, Traits
from pbsnumba.domains.text import Line, filled_lines, rows_of_numbers
from pbsnumba.domains.values import numbers, require_permutation
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.jit import Array, as_bytes, inlined, signed, with_defaults
from pbsnumba.kernels.tables import is_same

MAX_SIZE = 255
COSTS = ("unit", "heavy")
SUFFIXES = (".in", ".txt", ".csv")

_STACK_COLUMNS = {"pancakes", "permutation", "stack"}


@inlined
def _is_gap(upper: np.uint8, lower: np.uint8) -> int:
    return 1 if abs(signed(upper) - signed(lower)) > 1 else 0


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

    def pack(self, stack: Array) -> Array:
        state = np.zeros(self.size // 8 + 1, np.int64)
        as_bytes(state)[: self.size], as_bytes(state)[self.size] = stack, self.size
        return state

    def unpack(self, states: Array) -> Array:
        return as_bytes(states)[:, : self.size].astype(np.int64)

    def name_moves(self, moves: Array) -> list[Any]:
        return (moves + 2).tolist()

    def text(self, start: Array, goal: Array) -> str:
        return f"{self.size}\n{' '.join(map(str, as_bytes(start)[: self.size]))}\n"


_space_of_size = cache(Pancakes)


def _check_options(cost: str, heuristic: str) -> int:
    """Return the number of pancakes that the heuristic ignores."""
    one_of("cost", cost, COSTS)
    if not (match := re.fullmatch(r"gap(?:-([0-9]{1,3}))?", str(heuristic))):
        raise InputError(f"unknown heuristic {heuristic!r}; choose from: gap, or gap-X for a number X, such as gap-2")
    return int(match[1] or 0)


def pancake(stack: ArrayLike, *, cost: str = "unit", heuristic: str = "gap") -> Problem:
    """Return the problem of sorting `stack`: a permutation, top first, counted from 0 or from 1."""
    ignored = _check_options(cost, heuristic)
    cakes = numbers("the stack", stack, 1, whole=True)
    size = whole_number("the number of pancakes", len(cakes), 1, MAX_SIZE)
    first = 0 if 0 in cakes else 1
    require_permutation("pancake", cakes, first, "", f"a stack of {size} holds {first} to {first + size - 1}")
    space = _space_of_size(size, cost, ignored)
    return Problem(space, space.pack(cakes - first), space.sorted)


def generate(
    random: np.random.Generator, *, size: int = 40, cost: str = "unit", heuristic: str = "gap"
) -> Iterator[Problem]:
    size = whole_number("size", size, 1, MAX_SIZE)
    while True:
        yield pancake(random.permutation(size), cost=cost, heuristic=heuristic)


def read(
    paths: list[Path], *, size: int | None = None, cost: str = "unit", heuristic: str = "gap"
) -> Iterator[Problem]:
    _check_options(cost, heuristic)
    for path in paths:
        stacks = list(_stacks(filled_lines(path)))
        for line, stack in stacks:
            if size is not None and len(stack) != size:
                raise line.error(f"the stack has {len(stack)} pancakes, but size is {size!r}")
            with line:
                name = path.name if len(stacks) == 1 else f"{path.name}:{line.number}"
                yield replace(pancake(stack, cost=cost, heuristic=heuristic), name=name)


def _stacks(lines: list[Line]) -> Iterator[tuple[Line, list[int]]]:
    """Yield each stack with the line that it starts on."""
    rows = rows_of_numbers(lines, _STACK_COLUMNS)
    if len(rows[0][1]) == 1 and rows[0][1] != [0] and (len(rows) > 1 or rows[0][1] != [1]):
        yield from _counted_stacks(iter(rows))
        return
    for line, stack in rows:
        if len(stack) != len(rows[0][1]):
            raise line.error(f"the row has {len(stack)} pancakes, but line {rows[0][0].number} has {len(rows[0][1])}")
        yield line, stack


def _counted_stacks(rows: Iterator[tuple[Line, list[int]]]) -> Iterator[tuple[Line, list[int]]]:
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
