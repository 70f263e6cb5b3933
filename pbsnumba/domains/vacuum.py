"""The vacuum world: a robot on a 4-connected grid cleans every dirty cell, and may end anywhere."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.problem import Kind, Problem, Space, Traits
from pbsnumba.domains.text import Line, all_lines, filled, without_header
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels.contract import rules
from pbsnumba.kernels.jit import Array, bit_count, lowest_bit, scratch, signed
from pbsnumba.machine import require_memory

MAX_DIRT = 37  # with the number of a cell, it fills one word
COSTS = ("unit", "heavy")
HEURISTICS = ("mst", "mst-exact")
SUFFIXES = (".in", ".txt")

_SUCK = 4  # a move, and in `exits` the bit of a cell that starts dirty
_MOVE_NAMES = np.array([*list(maps.STEPS)[:_SUCK], "suck"], object)
_DENSE_STATES = 2**23  # past this, a search visits too small a share of the states for an array to pay
_FAR = 2**40
_NO_DISTANCES = np.zeros((0, 0), np.uint32)
_BYTES_TO_MEASURE = 250  # a cell, while SciPy finds distances
_ALPHABET = "#*V@X._ "  # X is the robot on a dirty cell


@rules
class VacuumRules(NamedTuple):
    """A state is a bit for each dirt that is left, above the robot's cell."""

    exits: Array
    offsets: Array
    dirt: Array  # a row of x, y and cell for each
    layout: maps.Layout
    cell_bits: int
    solvable: bool
    distances: Array  # for mst-exact: by cell, to each dirt

    def cell(self, state: Array) -> int:
        return state[0] & ((1 << self.cell_bits) - 1)

    def dirt_here(self, state: Array) -> int:
        """Return the state's bit for the dirt under the robot, or 0."""
        if self.exits[np.uint32(self.cell(state))] >> _SUCK:
            for index in range(len(self.dirt)):
                if self.dirt[index, 2] == self.cell(state):
                    return state[0] & (1 << (index + self.cell_bits))
        return 0

    def list_moves(self, state: Array, last: int, out: Array) -> int:
        steps = signed(self.exits[np.uint32(self.cell(state))]) & ~(1 << _SUCK | 1 << min(last ^ 1, _SUCK))
        return maps.list_moves(1 << _SUCK if self.dirt_here(state) else steps, out)

    def load(self, state: Array) -> int:
        """Return what the dirt on board adds to the cost of a step."""
        return 0

    def edge_weight(self, state: Array) -> int:
        """Return the least cost of a step between two of the dirts that are left."""
        return 1

    def cost(self, state: Array, move: int) -> float:
        return 1.0 + self.load(state) * (move != _SUCK)

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] += -self.dirt_here(state) if move == _SUCK else self.offsets[move]

    def is_goal(self, state: Array, goal: Array) -> bool:
        return state[0] >> self.cell_bits == 0

    def distance(self, x: int, y: int, index: int) -> int:
        return abs(x - self.dirt[np.uint32(index), 0]) + abs(y - self.dirt[np.uint32(index), 1])

    def nearest_dirt(self, state: Array) -> int:
        x, y = self.layout.point(self.cell(state))
        left, nearest = state[0] >> self.cell_bits, _FAR
        while left:
            nearest = min(nearest, self.distance(x, y, lowest_bit(left)))
            left &= left - 1
        return nearest

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.tour(state, 1 + self.load(state), self.edge_weight(state))

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return self.tour(state, 1, 1)

    def tour(self, state: Array, first_weight: int, edge_weight: int) -> float:
        """The nearest dirt, a spanning tree of the dirt by Prim's algorithm, and a move to suck up each."""
        outside = state[0] >> self.cell_bits
        if not outside or not self.solvable:
            return math.inf if outside else 0.0
        reach, total, joined = scratch(), first_weight * self.nearest_dirt(state), lowest_bit(outside)
        for index in range(len(self.dirt)):
            reach[index] = 0 if index == joined else _FAR
        while outside:
            total += edge_weight * reach[joined] + 1
            outside &= ~(1 << joined)
            x, y, left, least = self.dirt[joined, 0], self.dirt[joined, 1], outside, _FAR
            while left:
                index = lowest_bit(left)
                reach[index] = min(reach[index], self.distance(x, y, index))
                if reach[index] < least:
                    joined, least = index, reach[index]
                left &= left - 1
        return float(total)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        if move == _SUCK:
            return self.heuristic(child, goal)
        return h + (1 + self.load(state)) * (self.nearest_dirt(child) - self.nearest_dirt(state))


@rules
class HeavyVacuumRules(VacuumRules):
    def load(self, state: Array) -> int:
        return len(self.dirt) - bit_count(state[0] >> self.cell_bits)

    def edge_weight(self, state: Array) -> int:
        return 2 + self.load(state)


@rules
class ExactVacuumRules(VacuumRules):
    def distance(self, x: int, y: int, index: int) -> int:
        return signed(self.distances[np.uint32(y * self.layout.width + x), np.uint32(index)])


@rules
class HeavyExactVacuumRules(HeavyVacuumRules):
    distance = ExactVacuumRules.distance


_RULES = {
    ("unit", "mst"): VacuumRules,
    ("heavy", "mst"): HeavyVacuumRules,
    ("unit", "mst-exact"): ExactVacuumRules,
    ("heavy", "mst-exact"): HeavyExactVacuumRules,
}


def _true_distances(exits: Array, width: int, dirt: Array) -> Array:
    """Return, by cell, the steps to each dirt; 0 where there is no way."""
    from scipy.sparse.csgraph import dijkstra

    require_memory("mst-exact on this map", len(exits) * (4 * len(dirt) + _BYTES_TO_MEASURE))
    steps, distances = maps.matrix(exits, width, np.zeros(0)), np.zeros((len(exits), len(dirt)), np.uint32)
    for index, cell in enumerate(dirt):
        distances[:, index] = np.nan_to_num(dijkstra(steps, indices=cell), posinf=0)
    return distances


class Room(Space):
    domain = "vacuum"

    def __init__(self, free: Array, robot: int, dirt: Array, cost: str, heuristic: str) -> None:
        self.free, self.dirt, self.cost, self.heuristic = free, dirt, cost, heuristic
        self.height, self.width = free.shape
        self.cell_bits = (free.size - 1).bit_length()
        states = 1 << (self.cell_bits + len(dirt))
        # A search soon exhausts a small space. In a large one, it would never learn that some dirt is walled in.
        exits, is_exact = maps.exits(free, 4), heuristic == "mst-exact"
        solvable = (states <= _DENSE_STATES and not is_exact) or len(set(maps.regions(free)[[robot, *dirt]])) == 1
        distances = _true_distances(exits, self.width, dirt) if is_exact else _NO_DISTANCES
        exits[dirt] |= 1 << _SUCK
        places = np.column_stack([maps.points(dirt, self.width), dirt])
        self.rules = _RULES[cost, heuristic](
            exits, maps.offsets(self.width), places, maps.layout(self.width), self.cell_bits, solvable, distances
        )
        # A spanning tree of k points is no longer than a tour of them in √k strips.
        dearest = 1 + len(dirt) * (cost == "heavy")
        max_h = dearest * (math.isqrt(len(dirt)) + 3) * (self.width + self.height) + len(dirt)
        if is_exact:
            max_h = len(dirt) * (dearest * int(distances.max(initial=0)) + 1)
        state_count = states if states <= _DENSE_STATES else 0
        self.traits = Traits(
            4, True, dearest, max_h, optimal_below=0.2 * bool(state_count), state_count=state_count, stride=self.width
        )

    @cached_property
    def kind(self) -> Kind:
        size = f"{self.width}x{self.height}"
        return {
            "size": size,
            "dirt": len(self.dirt),
            "heuristic": self.heuristic,
            "cost": self.cost,
            "map": maps.digest(self.free),
        }

    @cached_property
    def has_cycles(self) -> bool:  # type: ignore[override]
        """A maze has none, as no move undoes the last."""
        edges = (self.free[1:] & self.free[:-1]).sum() + (self.free[:, 1:] & self.free[:, :-1]).sum()
        return bool(edges > self.free.sum() - maps.regions(self.free).max())

    def unpack(self, states: Array) -> Array:
        return maps.points(states[:, 0] & ((1 << self.cell_bits) - 1), self.width)

    def targets(self, goal: Array) -> Array:
        return maps.points(self.dirt, self.width)

    def name_moves(self, moves: Array) -> list[Any]:
        return _MOVE_NAMES[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        codes = np.where(self.free, ord("."), ord("#")).astype(np.uint8)
        codes.flat[self.dirt] = ord("*")
        ((x, y),) = self.unpack(start[None])
        codes[y, x] = ord("X" if codes[y, x] == ord("*") else "V")
        return f"{self.width} {self.height}\n\n{maps.draw(codes)}"

    def small_options(self) -> dict[str, Any] | None:
        return (
            {"size": maps.SMALL_SIDE, "dirt": len(self.dirt), "cost": self.cost, "heuristic": self.heuristic}
            if self.free.size > maps.SMALL_SIDE**2
            else None
        )


def vacuum(
    free_cells: ArrayLike, robot: ArrayLike, dirt: ArrayLike, *, cost: str = "unit", heuristic: str = "mst"
) -> Problem:
    """Return a vacuum problem. `free_cells` is indexed [y, x]; `robot` is an (x, y), and `dirt` a list of them."""
    one_of("cost", cost, COSTS)
    one_of("heuristic", heuristic, HEURISTICS)
    cells = maps.check_array(free_cells)
    if not maps.is_mask(cells):
        raise InputError("the map must be true (or 1) where a cell is free, and false (or 0) at a wall")
    free = cells.astype(bool, order="C")
    robot_cell, dirt_cells = (
        maps.free_cell("the robot", robot, free),
        np.sort(maps.free_cells("dirty cell", dirt, free)),
    )
    whole_number("the number of dirty cells", len(dirt_cells), 0, MAX_DIRT)
    if (repeated := dirt_cells[1:] == dirt_cells[:-1]).any():
        y, x = divmod(dirt_cells[repeated.argmax()], free.shape[1])
        raise InputError(f"dirty cell ({x}, {y}) is repeated")
    room = Room(free, robot_cell, dirt_cells, cost, heuristic)
    start = np.array([((1 << len(dirt_cells)) - 1) << room.cell_bits | robot_cell])
    return Problem(room, start, start)


def generate(
    random: np.random.Generator,
    *,
    size: int | tuple[int, int] = 200,
    walls: float | None = None,
    dirt: int = 5,
    maze: bool = False,
    cost: str = "unit",
    heuristic: str = "mst",
) -> Iterator[Problem]:
    width, height = maps.size_option(size)
    dirt = whole_number("dirt", dirt, 0, MAX_DIRT)
    one_of("maze", maze, (False, True))
    if maze and walls is not None:
        raise InputError("a maze has its own walls, so maze cannot go with walls")
    walls = 0.35 if walls is None else walls
    wall_count = int(real_number("walls", walls, 0, 1, "[)") * width * height)
    while True:
        for _ in range(max(1, min(100, 10**7 // (width * height)))):
            free = _maze(random, width, height) if maze else np.ones((height, width), bool)
            if not maze:
                free.flat[random.choice(free.size, wall_count, replace=False, shuffle=False)] = False
            labels = maps.regions(free)
            reachable = np.flatnonzero(labels == 1 + np.bincount(labels)[1:].argmax())
            if len(reachable) > dirt:
                break
        else:
            kind = "maze" if maze else f"map with walls={walls}"
            raise InputError(f"a {width} × {height} {kind} has no room for a robot and {dirt} dirt")
        places = maps.points(random.choice(reachable, dirt + 1, replace=False), width)
        yield vacuum(free, places[0], places[1:], cost=cost, heuristic=heuristic)


def _maze(random: np.random.Generator, width: int, height: int) -> Array:
    """Join the cells of even x and y by a random spanning tree."""
    free = np.zeros((height, width), bool)
    free[::2, ::2] = True
    junctions = np.flatnonzero(free)
    _, _, ends = maps.random_tree(random, free[::2, ::2].shape)
    free.flat[(junctions[ends[0]] + junctions[ends[1]]) // 2] = True
    return free


def read(paths: list[Path], *, cost: str = "unit", heuristic: str = "mst") -> Iterator[Problem]:
    one_of("cost", cost, COSTS)
    one_of("heuristic", heuristic, HEURISTICS)
    for path in paths:
        lines = list(all_lines(path))
        size_line = without_header(filled(lines))[0]
        with size_line:
            size = maps.check_size(*size_line.integers(size_line.fields(), "width height"))
        rows = _map_rows(lines[size_line.number :], *size)
        codes = maps.symbols(rows, size_line, size, _ALPHABET)
        robots = np.argwhere((codes == ord("V")) | (codes == ord("@")) | (codes == ord("X")))
        if len(robots) != 1:
            line = rows[robots[1, 0]][0] if len(robots) else size_line
            raise line.error(f"the map must have one robot (V or @), but it has {len(robots)}")
        with size_line:
            dirt = np.argwhere((codes == ord("*")) | (codes == ord("X")))
            problem = vacuum(codes != ord("#"), robots[0, ::-1], dirt[:, ::-1], cost=cost, heuristic=heuristic)
        yield replace(problem, name=path.name)


def _map_rows(lines: list[Line], width: int, height: int) -> list[tuple[Line, str]]:
    """Pick the rows out of the lines below the size. A space is a free cell, so blanks need care."""

    def rows_below(ignored: int) -> list[Line]:
        if len(rows := filled(lines[ignored + 1 :])) >= height:
            return rows
        return [line for line in lines[ignored + 1 :] if not line.is_blank() or len(line.cells()) >= width]

    rows = rows_below(0)
    title = next((place for place, line in enumerate(lines) if not line.is_blank()), 0)
    if title and not set(lines[title].cells()) <= set(_ALPHABET) and len(rows_below(title)) == height:
        rows = rows_below(title)  # a blank line has pushed the ignored one down
    texts = [row.cells().rstrip(" ") for row in rows]
    # Editors strip trailing spaces, which are cells only in a map that is drawn with spaces.
    spaced = not any("." in text or "_" in text for text in texts) and any(" " in text for text in texts)
    return [
        (row, text.ljust(width if spaced and row.cells() == row.text else min(width, len(row.cells()))))
        for row, text in zip(rows, texts, strict=True)
    ]
