"""Vacuum problems from plain values."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.choices import Choices
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.problem import ANY, Kind, Prices, Problem, Space, Traits
from pbsnumba.domains.vacuum.rules import CLEANED, RULES, SUCK
from pbsnumba.domains.values import read_only
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.machine import require_memory
from pbsnumba.names import VacuumCost

MAX_DIRT = 37  # with the number of a cell, it fills one word
COSTS = ("unit", "heavy")
HEURISTICS = ("mst", "mst-exact")
PLAIN_HEURISTIC = "mst"

_MOVE_NAMES = np.array([*list(maps.STEPS)[:SUCK], "suck"], object)
_DENSE_STATES = 2**23  # past this, a search visits too small a share of the states for an array to pay
_NO_DISTANCES = np.zeros((0, 0), np.uint32)
_BYTES_TO_MEASURE = 250  # a cell, while SciPy finds distances


def _check_choices(cost: str, heuristic: str) -> None:
    one_of("cost", cost, COSTS)
    one_of("heuristic", heuristic, HEURISTICS)


CHOICES = Choices(_check_choices, cost="unit", heuristic="mst")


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
        self._free, self._dirt, self.cost, self.heuristic = free, dirt, cost, heuristic
        self.height, self.width = free.shape
        self.row_length = 2 + 2 * len(dirt)
        self.cell_bits = (free.size - 1).bit_length()
        states = 1 << (self.cell_bits + len(dirt))
        # A search soon exhausts a small space. In a large one, it would never learn that some dirt is walled in.
        exits, is_exact = maps.exits(free, 4), heuristic == "mst-exact"
        solvable = (states <= _DENSE_STATES and not is_exact) or len(set(maps.regions(free)[[robot, *dirt]])) == 1
        distances = _true_distances(exits, self.width, dirt) if is_exact else _NO_DISTANCES
        exits[dirt] |= 1 << SUCK
        places = np.column_stack([maps.points(dirt, self.width), dirt])
        self.rules = RULES[cost, heuristic](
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

    @property
    def free(self) -> Array:
        """Whether each cell can be entered, indexed [y, x]. Read-only."""
        return read_only(self._free)

    @property
    def dirt(self) -> Array:
        """The numbers of the dirty cells. Read-only."""
        return read_only(self._dirt)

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

    @cached_property
    def prices(self) -> Prices:
        price = 1.0 if self.traits.state_count else 1.5 + len(self.dirt) / 10
        return Prices(price, price, 1.2 * price + len(self.dirt) ** 2 / 60 * (self.cost == "heavy"), children=2.0)

    def stronger_heuristics(self) -> dict[str, float]:
        return {"mst-exact": 3e-9 * self.free.size * (1 + len(self.dirt))} if self.heuristic == "mst" else {}

    def under(self, heuristic: str, problem: Problem) -> Problem:
        robot = int(problem.packed_start[0]) & ((1 << self.cell_bits) - 1)
        return Problem(
            Room(self.free, robot, self.dirt, self.cost, heuristic), problem.packed_start, problem.packed_goal
        )

    def unpack(self, states: Array) -> Array:
        return maps.points(states[:, 0] & ((1 << self.cell_bits) - 1), self.width)

    def rows(self, states: Array) -> Array:
        """Return the robot's x and y, then those of each dirt."""
        is_left = states >> (self.cell_bits + np.arange(len(self.dirt))) & 1
        dirt = np.where(is_left.repeat(2, axis=1), maps.points(self.dirt, self.width).ravel(), CLEANED)
        return np.hstack([self.unpack(states), dirt])

    def pack_row(self, row: Array, goal: Array) -> Array:
        left = sum(1 << index for index, x in enumerate(row[2::2].tolist()) if x != CLEANED)
        return np.array([left << self.cell_bits | maps.free_cell("the robot", row[:2], self.free)])

    @property
    def fixed_goal_row(self) -> Array:
        return np.array([ANY, ANY] + [CLEANED] * 2 * len(self.dirt))

    def targets(self, goal: Array) -> Array:
        return maps.points(self.dirt, self.width)

    def name_moves(self, moves: Array) -> list[Any]:
        return _MOVE_NAMES[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        codes = np.where(self.free, ord("."), ord("#")).astype(np.uint8)
        codes.flat[self.dirt] = ord("*")
        ((x, y),) = self.unpack(start[None])
        codes[y, x] = ord("X" if codes[y, x] == ord("*") else "V")
        choices = CHOICES.text(cost=self.cost, heuristic=self.heuristic)
        return f"{self.width} {self.height}\n\n{maps.draw(codes)}{choices}"

    def small_options(self) -> dict[str, Any] | None:
        return (
            {"size": maps.SMALL_SIDE, "dirt": len(self.dirt), "cost": self.cost, "heuristic": self.heuristic}
            if self.free.size > maps.SMALL_SIDE**2
            else None
        )


def vacuum(
    free_cells: ArrayLike,
    robot: ArrayLike,
    dirt: ArrayLike,
    *,
    cost: VacuumCost = "unit",
    heuristic: HeuristicLike = "mst",
) -> Problem:
    """Return the problem of cleaning every dirty cell of a map with one robot, which may end anywhere.

    A move is "up", "down", "left", "right" or "suck". On a dirty cell the robot must suck.

    Parameters
    ----------
    free_cells : array_like
        True (or 1) where a cell is free, indexed [y, x].
    robot : (x, y)
        Where the robot starts.
    dirt : list of (x, y)
        Up to 37 dirty cells.
    cost : {"unit", "heavy"}, default "unit"
        Every move costs 1; or a step costs 1 plus the dirt collected so far.
    heuristic : {"mst", "mst-exact"} or function, default "mst"
        The distance to the nearest dirt, plus a minimum spanning tree of the dirt, plus 1 for each: on Manhattan
        distances, or on true ones. A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If the map is not a mask, a point is on a wall or off the map, or dirt is repeated or there is too much.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.solve(pbs.vacuum([[1, 1, 1]], robot=(0, 0), dirt=[(2, 0)])).moves
    ('right', 'right', 'suck')
    """
    name, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    _check_choices(cost, name)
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
    room = Room(free, robot_cell, dirt_cells, cost, name)
    start = np.array([((1 << len(dirt_cells)) - 1) << room.cell_bits | robot_cell])
    return with_heuristic(Problem(room, start, start), function)
