"""Cube problems from scrambles or facelets, and random ones."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from pbsnumba.domains.choices import Choices
from pbsnumba.domains.own.heuristic import HeuristicLike, refuse_noted, split_heuristic, with_heuristic, without_note
from pbsnumba.domains.pattern_database import database
from pbsnumba.domains.problem import Kind, Prices, Problem, Sides, Space, Traits
from pbsnumba.domains.rubik import notation, patterns
from pbsnumba.domains.rubik.child_entries import child_entry_table
from pbsnumba.domains.rubik.geometry import CORNERS, EDGES, FACES, MOVES, Pieces
from pbsnumba.domains.rubik.rules import CubeRules, number_corners
from pbsnumba.domains.values import has_mask
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import NO_MOVE

HEURISTICS = ("pdb", "pdb-small")
PLAIN_HEURISTIC = "pdb-small"
CHOICES = Choices(lambda heuristic: one_of("heuristic", heuristic, HEURISTICS), heuristic="pdb")

_SOLVED = np.array([0, EDGES.pack(np.arange(12), 0)])


class Cube(Space):
    domain = "rubik"
    row_length = 54
    has_cycles = False  # none is free, and every cube here can be solved
    traits = Traits(
        max_moves=len(MOVES),
        consistent=True,
        max_whole_cost=1,
        max_h=11,
        optimal_below=np.inf,  # no weight makes so weak a heuristic lead to the goal
        optimal_algorithm="idastar",
        least_edge=1,
        cost_unit=1,
        is_symmetric=True,
    )

    def __init__(self, heuristic: str) -> None:
        self.heuristic, is_small = heuristic, heuristic == "pdb-small"
        count, turns = 4 if is_small else 6, patterns.corner_turns(not is_small)
        edges = patterns.edge_recipe(0, count), patterns.edge_recipe(12 - count, count)
        corners, first, last = (database(recipe) for recipe in (patterns.corner_recipe(not is_small), *edges))
        self.rules = CubeRules(patterns.slot_lists(CORNERS, 8), turns.slots, corners, first, last, is_small)

    @property
    def kind(self) -> Kind:
        return {"heuristic": self.heuristic, "cost": "unit"}

    @cached_property
    def prices(self) -> Prices:
        return Prices(best_first=25.0, depth_first=2.0, with_every_child=20.0, children=15.0)

    def stronger_heuristics(self) -> dict[str, float]:
        return {"pdb": 0.5} if self.rules.is_small else {}

    def under(self, heuristic: str, problem: Problem) -> Problem:
        return Problem(_cube(heuristic), problem.packed_start, problem.packed_goal)

    @cached_property
    def tree_rules(self) -> CubeRules:
        with_twists = not self.rules.is_small
        name, turns = patterns.corner_recipe(with_twists).name, patterns.corner_turns(with_twists)
        return self.rules._replace(
            child_table=child_entry_table(name, self.rules.corners, turns), orders_opposites=True
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has its own databases."""
        return _cube, (self.heuristic,)

    def sides(self, start: Array) -> Sides:
        return Sides(self.rules, self.rules._replace(is_backward=True))

    def unpack(self, states: Array) -> Array:
        colours = np.tile(np.arange(54) // 9, (len(states), 1))
        CORNERS.paint(np.array([self.rules.place_corners(word) for word in states[:, 0].tolist()], np.int64), colours)
        EDGES.paint(states[:, 1], colours)
        return colours

    def pack_row(self, row: Array, goal: Array) -> Array:
        return _packed(row)

    @property
    def fixed_goal_row(self) -> Array:
        return np.arange(54) // 9

    def name_moves(self, moves: Array) -> list[Any]:
        return [MOVES[move] for move in moves]

    def text(self, start: Array, goal: Array) -> str:
        facelets = "".join(FACES[colour] for colour in self.unpack(start[None])[0])
        return f"{facelets}\n{CHOICES.text(heuristic=self.heuristic)}"


@cache
def _cube(heuristic: str) -> Cube:
    return Cube(heuristic)


def rubik(scramble: str | Iterable[str | int], *, heuristic: HeuristicLike | None = None) -> Problem:
    """Return the problem of solving a 3 × 3 × 3 Rubik's cube. A move is one of the 18 face turns, and costs 1.

    Parameters
    ----------
    scramble : str or iterable
        Up to 1,000 turns that scrambled it, such as "R U2 F'". Or its 54 facelets: the faces U, R, F, D, L and B, each
        row by row, in any six letters or digits. Or a cube's `text()`, which may state a heuristic.
    heuristic : {"pdb", "pdb-small"} or function, default "pdb"
        Pattern databases, which are built at first use and kept on disk. "pdb" is Korf's three, of 173 MB, to which the
        first depth-first search adds 353 MB. "pdb-small" is far smaller and weaker. A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If a turn is unknown, or no turns solve these facelets.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.rubik("R U2", heuristic="pdb-small").replay(["U2", "R'"])
    2.0
    """
    name, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    stated = ""
    if isinstance(scramble, str):
        if name is None:
            refuse_noted(scramble)
        scramble, _, stated = without_note(scramble).partition("\nheuristic:")
    name = (stated.strip() or "pdb") if name is None else name
    one_of("heuristic", name, HEURISTICS)
    start = _packed(notation.colours_of(_words(scramble)))
    return with_heuristic(Problem(_cube(name), start, _SOLVED), function)


def _words(scramble: object) -> list[str]:
    if not isinstance(scramble, Iterable) or isinstance(scramble, bytes):
        raise InputError(f"a scramble is text or a list of turns, not a {type(scramble).__name__}")
    if has_mask(scramble):
        raise InputError("a masked entry has no value, but there is one in the cube")
    items = [scramble] if isinstance(scramble, str) else list(scramble)
    return " ".join(map(str, np.array(items, object).flat)).replace(",", " ").split()


def _packed(colours: Array) -> Array:
    corners, edges = _placed("corner", CORNERS, colours), _placed("edge", EDGES, colours)
    if sum(np.triu(slots[:, None] > slots).sum() for slots, _ in (corners, edges)) % 2:
        raise InputError("no turns solve this cube: two pieces are swapped")
    return np.array([number_corners(CORNERS.pack(*corners)), EDGES.pack(*edges)])


def _placed(name: str, pieces: Pieces, colours: Array) -> tuple[Array, Array]:
    """Return each piece's slot and twist."""
    stickers, homes = pieces.facelets.shape[1], pieces.facelets // 9
    seen = np.stack([np.roll(colours[pieces.facelets], -twist, axis=1) for twist in range(stickers)], axis=1)
    matches = (seen[None] == homes[:, None, None]).all(axis=3)
    if (odd := matches.sum(axis=(1, 2)) != 1).any():
        raise InputError(f"the {name} {''.join(FACES[face] for face in homes[odd.argmax()])} is missing or repeated")
    _, slots, twists = np.nonzero(matches)
    if twists.sum() % stickers:
        raise InputError(f"no turns solve this cube: one {name} is twisted")
    return slots, twists


def generate(random: np.random.Generator, *, depth: int = 10, heuristic: str = "pdb") -> Iterator[Problem]:
    depth = whole_number("depth", depth, 0, notation.MAX_TURNS)
    one_of("heuristic", heuristic, HEURISTICS)
    rules = _cube(heuristic).rules._replace(orders_opposites=True)
    while True:
        moves = [NO_MOVE]
        while len(moves) <= depth:
            if rules.allows(_SOLVED, moves[-1], move := int(random.integers(len(MOVES)))):
                moves.append(move)
        colours = notation.colours_after((FACES[move // 3], move % 3 + 1) for move in moves[1:])
        yield Problem(_cube(heuristic), _packed(colours), _SOLVED)
