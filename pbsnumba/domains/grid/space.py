"""A map, and the rules of moving on it."""

import copy
import io
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import landmarks, maps
from pbsnumba.domains.grid.rules import DIAGONAL, GridRules, LandmarkRules, ManhattanRules, OctileRules
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.heuristic import with_heuristic
from pbsnumba.domains.problem import Kind, Problem, Problems, Sides, Space, Traits
from pbsnumba.domains.values import COST_LIMIT, cost_unit, max_whole_cost, read_only
from pbsnumba.errors import InputError, one_of
from pbsnumba.kernels.compiling import Array

WALL, GROUND, WATER = range(3)

_MOVE_NAMES = np.array(list(maps.STEPS), object)
_NO_COSTS = np.zeros(0)


def check_connectivity(connectivity: int) -> None:
    one_of("connectivity", connectivity, (4, 8))


def _usual_heuristic(connectivity: int) -> str:
    return "manhattan" if connectivity == 4 else "octile"


class Grid(Space):
    """A map that any number of problems share. Make it with `grid`."""

    domain = "grid"
    row_length = 2
    user_heuristic: Function | None = None  # it wraps this space in each problem that is posed here

    def __init__(self, terrain: Array, costs: Array, connectivity: int, heuristic: str | None = None) -> None:
        check_connectivity(connectivity)
        self.heuristic = _usual_heuristic(connectivity) if heuristic is None else heuristic
        one_of("heuristic", self.heuristic, (_usual_heuristic(connectivity), "landmarks"))
        self._terrain, self._costs, self.connectivity = terrain, costs, int(connectivity)
        self.height, self.width = terrain.shape
        entered = costs[np.isfinite(costs)] if costs.size else np.ones(1)
        least, saving = float(entered.min()), 0.0 if connectivity == 4 else 2 - DIAGONAL
        exits = maps.exits(terrain, self.connectivity)
        rules = GridRules if costs.size else ManhattanRules if connectivity == 4 else OctileRules
        table, max_h = landmarks.NONE, least * (self.width + self.height)
        if self.heuristic == "landmarks":
            landmarks.require_memory(terrain.size, terrain.size * self.connectivity)
            rules, table = LandmarkRules, landmarks.tabulate(maps.matrix(exits, self.width, costs), not costs.size)
            max_h = max(max_h, landmarks.greatest(table))
        offsets, layout = maps.offsets(self.width), maps.layout(self.width)
        self.rules = rules(exits, offsets, costs.ravel(), layout, least, saving, False, table)
        self.traits = Traits(
            self.connectivity,
            consistent=True,
            max_whole_cost=max_whole_cost(entered) if connectivity == 4 else math.inf,
            max_h=max_h,
            usual_cost=float(np.median(entered[:: len(entered) // 1000 + 1])),
            optimal_below=0.75,
            state_count=terrain.size,
            stride=self.width,
            least_edge=least,
            cost_unit=cost_unit(entered) if connectivity == 4 else 0.0,
            h_rises_slowly=self.heuristic != "landmarks",
            is_symmetric=bool(least == entered.max()),
        )

    def sides(self, start: Array) -> Sides:
        return Sides(self.rules, self.rules._replace(is_backward=True))

    @classmethod
    def of_terrain(cls, terrain: Array, connectivity: int, heuristic: str | None) -> Grid:
        return cls(terrain.astype(np.uint8, order="C"), _NO_COSTS, connectivity, heuristic)

    @classmethod
    def of_array(cls, values: ArrayLike, connectivity: int, heuristic: str | None) -> Grid:
        cells = maps.check_array(values)
        if maps.is_mask(cells):
            return cls.of_terrain(cells, connectivity, heuristic)
        costs = cells.astype(np.float64, order="C")
        free = costs != math.inf
        if (bad := free & ~((costs >= 1 / COST_LIMIT) & (costs <= COST_LIMIT))).any():
            y, x = np.argwhere(bad)[0]
            raise InputError(
                f"cell ({x}, {y}) costs {costs[y, x]:g}; a cost must be positive, from {1 / COST_LIMIT:g} to "
                f"{COST_LIMIT:g}, or inf for a wall"
            )
        return cls(free.astype(np.uint8), _NO_COSTS if (costs[free] == 1).all() else costs, connectivity, heuristic)

    def with_options(self, connectivity: int, heuristic: str | None) -> Grid:
        return Grid(self._terrain, self._costs, connectivity, heuristic)

    def with_user_heuristic(self, function: Function | None) -> Grid:
        if function is self.user_heuristic:
            return self
        city = copy.copy(self)
        city.user_heuristic = function
        return city

    @property
    def terrain(self) -> Array:
        """Each cell's `WALL`, `GROUND` or `WATER`, indexed [y, x]. Read-only."""
        return read_only(self._terrain)

    @property
    def costs(self) -> Array:
        """The cost of entering each cell, indexed [y, x]; empty if all are 1. Read-only."""
        return read_only(self._costs)

    @property
    def free(self) -> Array:
        """Whether each cell can be entered, indexed [y, x]. Read-only."""
        return read_only(self._terrain != WALL)

    def problem(self, start: ArrayLike, goal: ArrayLike) -> Problem:
        """Return the problem of going from one (x, y) to another."""
        ends = np.array(
            [maps.free_cell("the start", start, self.terrain), maps.free_cell("the goal", goal, self.terrain)]
        )
        return with_heuristic(Problem(self, ends[:1], ends[1:]), self.user_heuristic)

    def problems(self, starts: ArrayLike, goals: ArrayLike) -> Problems:
        """Return a problem for each row of two arrays of (x, y), without making an object for each."""
        start_cells, goal_cells = (
            maps.free_cells("start", starts, self.terrain),
            maps.free_cells("goal", goals, self.terrain),
        )
        if len(start_cells) != len(goal_cells):
            raise InputError(f"there are {len(start_cells)} starts but {len(goal_cells)} goals")
        problems = Problems(self, start_cells.reshape(-1, 1), goal_cells.reshape(-1, 1))
        return with_heuristic(problems, self.user_heuristic)

    @cached_property
    def kind(self) -> Kind:
        return {
            "size": f"{self.width}x{self.height}",
            "connectivity": self.connectivity,
            "heuristic": self.heuristic,
            "cost": "cell" if self.costs.size else "unit",
            "map": maps.digest(self.terrain, self.costs),
        }

    def unpack(self, states: Array) -> Array:
        return maps.points(states[:, 0], self.width)

    def pack_row(self, row: Array, goal: Array) -> Array:
        return np.array([maps.free_cell("the cell", row, self.terrain)])

    def targets(self, goal: Array) -> Array:
        """Return an (x, y) row for each cell that a solution must reach."""
        return self.unpack(goal[None])

    def name_moves(self, moves: Array) -> list[Any]:
        return _MOVE_NAMES[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        (x, y), (goal_x, goal_y) = self.unpack(np.array([start, goal]))
        connectivity = "" if self.connectivity == 4 else "connectivity: 8\n"
        heuristic = "heuristic: landmarks\n" if self.heuristic == "landmarks" else ""
        return f"map: {self._file_name()}\nstart: {x},{y}\ngoals: {goal_x},{goal_y}\n{connectivity}{heuristic}"

    def shared_files(self) -> dict[str, bytes]:
        content = io.BytesIO()
        if self.costs.size:
            np.save(content, self.costs)
        else:
            rows = maps.draw(np.frombuffer(b"@.W", np.uint8)[self.terrain])
            content.write(f"type octile\nheight {self.height}\nwidth {self.width}\nmap\n{rows}".encode())
        return {self._file_name(): content.getvalue()}

    def small_options(self) -> dict[str, Any] | None:
        if self.terrain.size <= maps.SMALL_SIDE**2:
            return None
        options: dict[str, Any] = {"size": maps.SMALL_SIDE}
        if self.costs.size:
            options = {"map": np.resize(self.costs[self.free], (maps.SMALL_SIDE // 2,) * 2)}
        return options | {"connectivity": self.connectivity, "heuristic": self.heuristic}

    def _file_name(self) -> str:
        return f"{self.kind['map']}.{'npy' if self.costs.size else 'map'}"

    def __repr__(self) -> str:
        return f"<{self.connectivity}-connected grid of {self.width} × {self.height}>"
