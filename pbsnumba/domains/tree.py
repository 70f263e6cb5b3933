"""The uniform tree of the IDA*-IM paper (Burns and Ruml): three children a node, at costs 1, 20 and 100, and h = 0."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.problem import Kind, Problem, Space, Traits
from pbsnumba.domains.tables import Table, on_numbers
from pbsnumba.domains.text import filled_lines
from pbsnumba.domains.values import numbers
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array, inlined
from pbsnumba.kernels.contract import rules

MAX_DEPTH = 30  # two bits an edge fill a word
EDGES = (1, 20, 100)
SUFFIXES = (".in", ".txt", ".csv")

_ROOT = 1
_DEEP = 2**62  # from here on, a node is too deep to be a goal


@inlined
def _child(node: int, move: int) -> int:
    """A node is its moves, two bits each, after a leading 1. One that is too deep for that has a digest of them."""
    digest = (node ^ node << 7 ^ node >> 9 ^ move) & (_DEEP - 1)
    return node << 2 | move if node < _DEEP >> 2 else _DEEP | digest


@rules
class TreeRules(NamedTuple):
    depth: int

    def words(self, count: int) -> int:
        return 1

    def in_lanes(self) -> bool:
        return True

    def degree(self, state: Array) -> int:
        return len(EDGES)

    def allows(self, state: Array, last: int, move: int) -> bool:
        return True

    def cost(self, state: Array, move: int) -> float:
        return float(EDGES[move])

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] = _child(state[0], move)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return state[0] == goal[0]

    def heuristic(self, state: Array, goal: Array) -> float:
        return 0.0

    def unpack(self, state: Array, row: Array) -> None:
        depth = 0
        while state[0] >> 2 * depth > _ROOT:
            depth += 1
        row[0], row[1] = depth, state[0]


class Tree(Space):
    domain = "tree"
    row_length = 2
    has_cycles = False
    traits = Traits(
        3, consistent=True, max_whole_cost=max(EDGES), max_h=0, optimal_below=math.inf, optimal_algorithm="idastar-im"
    )

    def __init__(self, depth: int) -> None:
        self.rules = TreeRules(depth)

    @property
    def kind(self) -> Kind:
        return {"depth": self.rules.depth, "heuristic": "zero", "cost": "edge"}

    def unpack(self, states: Array) -> Array:
        """Return each node's depth."""
        return np.array([node.bit_length() // 2 for node in states[:, 0].tolist()], np.int64)[:, None]

    def rows(self, states: Array) -> Array:
        return np.hstack([self.unpack(states), states])

    def pack_row(self, row: Array, goal: Array) -> Array:
        digits = np.base_repr(row[1], 4)
        if row[1] < _DEEP and (digits[0] != "1" or "3" in digits):
            raise InputError("in base 4, a node is a 1 and then a digit for each edge: 0, 1 or 2")
        return row[1:].copy()

    def name_moves(self, moves: Array) -> list[Any]:
        return np.array(EDGES)[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        return " ".join(map(str, self.name_moves(goal[0] >> 2 * np.arange(self.rules.depth)[::-1] & 3))) + "\n"


_TREES = [Tree(depth) for depth in range(MAX_DEPTH + 1)]


def tree(edges: ArrayLike, *, heuristic: HeuristicLike = "zero") -> Problem:
    """Return the problem of finding one node in an endless tree, whose nodes have children at costs 1, 20 and 100.

    A move is named by its cost. Each 20 on the way to the goal makes the search about ten times as large.

    Parameters
    ----------
    edges : array_like
        The costs of the 1 to 30 edges that lead to the goal.
    heuristic : "zero" or function, default "zero"
        A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If an edge has another cost, or there are too few or too many.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.tree([1, 20, 1]).replay([1, 20, 1])
    22.0
    """
    name, function = split_heuristic(heuristic, "zero")
    one_of("heuristic", name, ["zero"])
    costs, goal = numbers("the edges", edges, 1, whole=True).tolist(), _ROOT
    depth = whole_number("the goal's depth", len(costs), 1, MAX_DEPTH)
    for cost in costs:
        if cost not in EDGES:
            raise InputError(f"an edge costs 1, 20 or 100, not {cost}")
        goal = _child(goal, EDGES.index(cost))
    return with_heuristic(Problem(_TREES[depth], np.array([_ROOT]), np.array([goal])), function)


def generate(random: np.random.Generator, *, depth: int = 19) -> Iterator[Problem]:
    depth = whole_number("depth", depth, 1, MAX_DEPTH)
    while True:
        yield tree(random.choice(EDGES[:2], depth))


def _are_edges(costs: list[float]) -> bool:
    return bool(costs) and set(costs) <= set(EDGES)


def read(paths: list[Path]) -> Iterator[Problem]:
    for path in paths:
        table = Table(filled_lines(path), ("edges", "path"), on_numbers(_are_edges))
        table.settle_header(table.starts_by_counting())  # no edge costs 0 or 2
        rows = table.numbers()
        for line, edges in rows:
            with line:
                yield replace(tree(edges), name=path.name if len(rows) == 1 else f"{path.name}:{line.number}")
