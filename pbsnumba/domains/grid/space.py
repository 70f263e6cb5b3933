"""A map, and the rules of moving on it."""

import copy
import io
import math
from functools import cached_property
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import distances, landmarks, maps
from pbsnumba.domains.grid import jump_tables
from pbsnumba.domains.grid.cells import Cells
from pbsnumba.domains.grid.edges import ways_of
from pbsnumba.domains.grid.jumps import NO_TABLE, JumpRules, jumping_traits
from pbsnumba.domains.grid.rules import DIAGONAL, GridRules, LandmarkRules, ManhattanRules, NearestRules, OctileRules
from pbsnumba.domains.grid.stops import stop_bits
from pbsnumba.domains.nearest import MOST_AIMED_AT, NO_GOALS
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.heuristic import with_heuristic
from pbsnumba.domains.problem import Kind, Problem, Problems, Sides, Traits
from pbsnumba.domains.routes import JUMP_TABLES, LANDMARKS, Form, Memo, Prepared, Routes
from pbsnumba.domains.values import cost_unit, max_whole_cost, read_only
from pbsnumba.errors import InputError, one_of
from pbsnumba.kernels.compiling import Array

WALL, GROUND, WATER = range(3)

_MOVE_NAMES = np.array(list(maps.STEPS), object)
_NO_COSTS = np.zeros(0)


class _CostSummary(NamedTuple):
    least: float
    most: float
    usual: float
    most_if_whole: float
    unit: float


def _summary_of(costs: Array) -> _CostSummary:
    usual = float(np.median(costs[:: len(costs) // 1000 + 1]))
    return _CostSummary(float(costs.min()), float(costs.max()), usual, max_whole_cost(costs), cost_unit(costs))


_UNIT_COSTS = _CostSummary(1.0, 1.0, 1.0, 1.0, 1.0)


def check_connectivity(connectivity: int) -> None:
    one_of("connectivity", connectivity, (4, 8))


def _usual_heuristic(connectivity: int) -> str:
    return "manhattan" if connectivity == 4 else "octile"


def _type_of(rules: Any) -> tuple[type, str]:
    """Here a class of rules always holds the same types. Asking Numba would take longer than a small map's search."""
    return type(rules), ""


class Grid(Routes):
    """A map that any number of problems share. Make it with `grid`.

    A point is (x, y): the column and the row, from the top left. Arrays are indexed [y, x].

    Attributes
    ----------
    width, height : int
        In cells.
    connectivity : {4, 8}
        As given to `grid`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> hall = pbs.grid([[1, 1, 1, 1, 0, 1]])
    >>> pbs.solve(hall.problem((1, 0), [(3, 0), (0, 0)])).moves
    ('left',)
    >>> pbs.solve_many(hall.problems([(0, 0), (1, 0)], [(3, 0), (5, 0)])).cost.tolist()
    [3.0, inf]
    >>> hall.distances((0, 0)).tolist()
    [[0.0, 1.0, 2.0, 3.0, inf, inf]]
    """

    domain = "grid"
    row_length = 2
    user_heuristic: Function | None = None  # it wraps this space in each problem that is posed here
    wall_advice = ""  # for a start or goal on a wall, if the map may have been read the wrong way round
    _original: Grid | None = None  # a problem with several goals has a copy that holds them

    def __init__(self, terrain: Array, costs: Array, connectivity: int, heuristic: str | None = None) -> None:
        check_connectivity(connectivity)
        self.heuristic = _usual_heuristic(connectivity) if heuristic is None else heuristic
        one_of("heuristic", self.heuristic, (_usual_heuristic(connectivity), LANDMARKS))
        self.is_heuristic_named, self.memo, self.forms = heuristic is not None, Memo(), Memo()
        self._terrain, self._costs, self.connectivity = terrain, costs, int(connectivity)
        self.height, self.width = terrain.shape
        entered = _summary_of(costs[np.isfinite(costs)]) if costs.size else _UNIT_COSTS
        least, saving = entered.least, 0.0 if connectivity == 4 else 2 - DIAGONAL
        exits = maps.exits(terrain, self.connectivity)
        rules = GridRules if costs.size else ManhattanRules if connectivity == 4 else OctileRules
        self._most_cost = entered.most
        is_cluttered = connectivity == 4 and jump_tables.is_too_cluttered(exits, self.width)
        offsets, layout = maps.offsets(self.width), maps.layout(self.width)
        self.rules = rules(exits, offsets, costs.ravel(), layout, least, saving, False, landmarks.NONE, NO_GOALS)
        self.traits = Traits(
            self.connectivity,
            consistent=True,
            max_whole_cost=entered.most_if_whole if connectivity == 4 else math.inf,
            max_h=least * (self.width + self.height),
            usual_cost=entered.usual,
            optimal_below=0.75,
            optimal_algorithm="jps" if least == entered.most and not is_cluttered else "astar",
            state_count=terrain.size,
            stride=self.width,
            least_edge=least,
            cost_unit=entered.unit if connectivity == 4 else 0.0,
            h_rises_slowly=True,
            is_symmetric=least == self._most_cost,
        )
        if self.heuristic == LANDMARKS:
            self.rules, self.traits = self._with_landmarks()

    def _with_landmarks(self) -> tuple[Any, Traits]:
        table = self._landmarks(has_whole_weights=self.traits.max_whole_cost < math.inf)
        rules = (NearestRules if len(self.rules.goals) else LandmarkRules)(*self.rules)._replace(landmarks=table)
        max_h = max(self.traits.max_h, self.memo.get("greatest", lambda: landmarks.greatest(table)))
        return rules, self.traits._replace(max_h=max_h, h_rises_slowly=False)

    def _form(self, jumps: bool, prepared: Prepared) -> Form:
        rules, traits = self._with_landmarks() if LANDMARKS in prepared else (self.rules, self.traits)
        if not jumps:
            return Form(rules, traits, _type_of(rules))
        if not traits.is_symmetric:
            raise InputError("jps needs a map whose free cells all cost the same, and these differ; use astar")
        stops, places = self.memo.get("stops", lambda: stop_bits(rules.exits, self.width))
        jumping = JumpRules(NearestRules(*rules), stops, places, NO_TABLE)
        if (JUMP_TABLES in prepared or self.heuristic == LANDMARKS) and self._can_have_jump_table():
            jumping = jumping._replace(table=self.memo.get(JUMP_TABLES, lambda: jump_tables.table_for(jumping)))
        return Form(jumping, jumping_traits(traits), _type_of(jumping))

    @property
    def rules_type(self) -> tuple[type, str]:
        return _type_of(self.rules)

    def _can_have_jump_table(self) -> bool:
        return max(self.width, self.height) <= jump_tables.LONGEST_SIDE

    def preparation_prices(self) -> dict[str, tuple[float, int]]:
        of_table = {JUMP_TABLES: jump_tables.price(self._terrain.size)} if self._can_have_jump_table() else {}
        return of_table | {LANDMARKS: landmarks.price(self._ways().forward, self.traits.is_symmetric)}

    def jump_price(self, prepared: Prepared) -> float:
        if JUMP_TABLES in prepared or self.heuristic == LANDMARKS:
            return jump_tables.EXPANSION_PRICE
        return self.memo.get("jump price", lambda: jump_tables.scanning_price(self.rules.exits, self.width))

    def _ways(self) -> landmarks.Ways:
        return self.memo.get("ways", lambda: ways_of(self.rules, self.connectivity, self._most_cost))

    def _label_parts(self) -> Array:
        labels = maps.regions(self._terrain)
        walls = np.flatnonzero(labels == 0)
        labels[walls] = labels.max() + 1 + np.arange(len(walls))
        return labels

    def sides(self, start: Array) -> Sides:
        roots = self.listed_goals if len(self.rules.goals) else None
        return Sides(self.rules, self.rules._replace(is_backward=True, goals=NO_GOALS), roots=roots)

    @classmethod
    def of_terrain(cls, terrain: Array, connectivity: int, heuristic: str | None) -> Grid:
        return cls(terrain.astype(np.uint8, order="C"), _NO_COSTS, connectivity, heuristic)

    @classmethod
    def of_cells(cls, cells: Cells, connectivity: int, heuristic: str | None) -> Grid:
        costs = _NO_COSTS if cells.costs is None else cells.costs
        city = cls(cells.is_free.astype(np.uint8, order="C"), costs, connectivity, heuristic)
        city.wall_advice = cells.wall_advice
        return city

    def with_options(self, connectivity: int, heuristic: str | None) -> Grid:
        return Grid(self._terrain, self._costs, connectivity, heuristic)

    def with_user_heuristic(self, function: Function | None) -> Grid:
        if function is self.user_heuristic:
            return self
        city = copy.copy(self.shared)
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
        """Return the problem of going from one cell to another, or to the nearest of several.

        Parameters
        ----------
        start : (x, y)
            A free cell.
        goal : (x, y), or a list of them
            With more than 64, the built-in heuristics are 0.

        Returns
        -------
        Problem

        Raises
        ------
        InputError
            If a cell is a wall or off the map, or there is no goal.
        """
        starts = np.array([maps.free_cell("the start", start, self._terrain, self.wall_advice)])
        goals = maps.one_or_several("goal", goal, self._terrain, self.wall_advice)
        space = self.shared if len(goals) == 1 else self.shared._with_goals(goals)
        return with_heuristic(Problem(space, starts, goals[:1]), self.user_heuristic)

    def _with_goals(self, goals: Array) -> Grid:
        city = copy.copy(self)
        city._original, city.forms, city.rules = self, Memo(), NearestRules(*self.rules)._replace(goals=goals)
        if len(goals) > MOST_AIMED_AT:  # a jump looks for each goal
            city.traits = self.traits._replace(optimal_algorithm="astar")
        return city

    @property
    def shared(self) -> Grid:
        return self._original or self

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A copy is pickled as its goals and the map, so that a worker can be sent the map once."""
        if self._original is None:
            return super().__reduce_ex__(protocol)
        return Grid._with_goals, (self._original, self.rules.goals)

    def distances(self, start: ArrayLike) -> Array:
        """Return the cost of the cheapest path to every cell.

        Parameters
        ----------
        start : (x, y), or a list of them
            With several, each cost is from the nearest.

        Returns
        -------
        ndarray
            Indexed [y, x]. It is inf at walls, and where no path leads.

        Raises
        ------
        InputError
            If a start is a wall or off the map, or there is none.
        """
        starts = maps.one_or_several("start", start, self._terrain, self.wall_advice)
        return distances.from_nearest(self._ways().forward, starts).reshape(self.height, self.width)

    def problems(self, starts: ArrayLike, goals: ArrayLike) -> Problems:
        """Return many problems at once, without making a Python object for each.

        Parameters
        ----------
        starts, goals : array_like
            An (x, y) row for each problem.

        Returns
        -------
        Problems

        Raises
        ------
        InputError
            If a cell is a wall or off the map, or the two lengths differ.
        """
        start_cells = maps.free_cells("start", starts, self._terrain, self.wall_advice)
        goal_cells = maps.free_cells("goal", goals, self._terrain, self.wall_advice)
        if len(start_cells) != len(goal_cells):
            raise InputError(f"there are {len(start_cells)} starts but {len(goal_cells)} goals")
        problems = Problems(self.shared, start_cells.reshape(-1, 1), goal_cells.reshape(-1, 1))
        return with_heuristic(problems, self.user_heuristic)

    @cached_property
    def kind(self) -> Kind:
        if self._original:
            return self._original.kind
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
        return self.unpack(self.goals_of(goal)[:, None])

    def name_moves(self, moves: Array) -> list[Any]:
        return _MOVE_NAMES[moves].tolist()

    def text(self, start: Array, goal: Array) -> str:
        (x, y), goals = self.unpack(start[None])[0], " ".join(f"{x},{y}" for x, y in self.targets(goal))
        connectivity = "" if self.connectivity == 4 else "connectivity: 8\n"
        heuristic = "heuristic: landmarks\n" if self.heuristic == "landmarks" else ""
        return f"map: {self._file_name()}\nstart: {x},{y}\ngoals: {goals}\n{connectivity}{heuristic}"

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
