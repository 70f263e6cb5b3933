"""Cube problems from scrambles or facelets, random ones, and their files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.pattern_database import database
from pbsnumba.domains.problem import Kind, Problem, Sides, Space, Traits
from pbsnumba.domains.rubik import patterns
from pbsnumba.domains.rubik.geometry import CORNERS, EDGES, FACES, MOVES, Pieces
from pbsnumba.domains.rubik.outlooks import outlooks_of
from pbsnumba.domains.rubik.rules import CubeRules, number_corners
from pbsnumba.domains.text import Line, filled_lines, is_number
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.contract import NO_MOVE
from pbsnumba.kernels.jit import Array

HEURISTICS = ("pdb", "pdb-small")
MAX_TURNS = 1000
SUFFIXES = (".in", ".txt", ".csv")

_SOLVED = np.array([0, EDGES.pack(np.arange(12), 0)])
_MOVE_NUMBERS = {name: number for number, name in enumerate(MOVES)}
_MOVE_NUMBERS |= {name.replace("'", mark): number for name, number in _MOVE_NUMBERS.items() for mark in "-’"}  # noqa: RUF001
_SCRAMBLE_COLUMNS = {"cube", "facelets", "moves", "scramble"}


class Cube(Space):
    domain = "rubik"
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
    def tree_rules(self) -> CubeRules:
        with_twists = not self.rules.is_small
        name, turns = patterns.corner_recipe(with_twists).name, patterns.corner_turns(with_twists)
        return self.rules._replace(outlooks=outlooks_of(name, self.rules.corners, turns), orders_opposites=True)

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

    def name_moves(self, moves: Array) -> list[Any]:
        return [MOVES[move] for move in moves]

    def text(self, start: Array, goal: Array) -> str:
        return "".join(FACES[colour] for colour in self.unpack(start[None])[0]) + "\n"


@cache
def _cube(heuristic: str) -> Cube:
    return Cube(heuristic)


def rubik(scramble: str | Iterable[str], *, heuristic: str = "pdb") -> Problem:
    """Return the problem of solving a cube, given the turns that scrambled it ("R U2 F'") or its 54 facelets."""
    one_of("heuristic", heuristic, HEURISTICS)
    if not isinstance(scramble, Iterable):
        raise InputError(f"a scramble is text or a list of turns, not a {type(scramble).__name__}")
    words = scramble.replace(",", " ").split() if isinstance(scramble, str) else list(map(str, scramble))
    start = _from_facelets(words[0]) if len(words) == 1 and len(words[0]) > 9 else _from_turns(words)
    return Problem(_cube(heuristic), start, _SOLVED)


def _from_turns(names: list[str]) -> Array:
    whole_number("the number of turns", len(names), 0, MAX_TURNS)
    corners, edges = np.arange(8) << CORNERS.twist_bits, np.arange(12) << EDGES.twist_bits
    for name in names:
        if name not in _MOVE_NUMBERS:
            raise InputError(f"{name[:20]!r} is not a turn: write one of {FACES}, alone or with 2, ' or -")
        corners, edges = CORNERS.moves[_MOVE_NUMBERS[name], corners], EDGES.moves[_MOVE_NUMBERS[name], edges]
    return np.array([number_corners(int((corners << CORNERS.shifts).sum())), (edges << EDGES.shifts).sum()])


def _from_facelets(letters: str) -> Array:
    if len(letters) != 54 or not set(letters) <= set(FACES) or letters[4::9] != FACES:
        raise InputError(
            f"expected turns with spaces between them, or 54 facelets with the centres {FACES}, not {letters[:60]!r}"
        )
    colours = np.array([FACES.index(letter) for letter in letters])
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
    depth = whole_number("depth", depth, 0, MAX_TURNS)
    one_of("heuristic", heuristic, HEURISTICS)
    rules = _cube(heuristic).rules._replace(orders_opposites=True)
    while True:
        moves = [NO_MOVE]
        while len(moves) <= depth:
            if rules.allows(_SOLVED, moves[-1], move := int(random.integers(len(MOVES)))):
                moves.append(move)
        yield rubik([MOVES[move] for move in moves[1:]], heuristic=heuristic)


def read(paths: list[Path], *, heuristic: str = "pdb") -> Iterator[Problem]:
    one_of("heuristic", heuristic, HEURISTICS)
    for path in paths:
        rows = _scrambles(filled_lines(path))
        for line, words in rows:
            with line:
                name = path.name if len(rows) == 1 else f"{path.name}:{line.number}"
                yield replace(rubik(words, heuristic=heuristic), name=name)


def _scrambles(lines: list[Line]) -> list[tuple[Line, list[str]]]:
    """A header may name the column of scrambles. Without one, a row may begin with a number, its id."""
    columns = [column.text.lower() for column in lines[0].columns()]
    named = [columns.index(name) for name in sorted(_SCRAMBLE_COLUMNS.intersection(columns))]
    # A row with any turn or facelets in it is data, so that a typing slip cannot make it vanish.
    is_data = any(word.upper() in _MOVE_NUMBERS or len(word) > 30 or is_number(word) for word in lines[0].fields())
    rows = []
    for line in lines[0 if is_data or len(lines) == 1 else 1 :]:
        words = (line.columns()[named[0]] if named and len(line.columns()) == len(columns) > 1 else line).fields()
        if words and is_number(words[0]):
            del words[0]
        if not words:
            raise line.error("the row holds no scramble")
        rows.append((line, words))
    return rows
