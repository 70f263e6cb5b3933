"""Dockyard problems from plain values, and random ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.dockyard import rules
from pbsnumba.domains.dockyard.rules import MAX_CONTAINERS, MAX_LOCATIONS, MAX_PILES, PILE_COST, DockyardRules
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.problem import ANY, Kind, Problem, Space, Traits
from pbsnumba.domains.values import COST_LIMIT, max_whole_cost, numbers, read_only
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels.compiling import Array


class Yard(Space):
    domain = "dockyard"
    rules: DockyardRules

    def __init__(
        self, distances: Array, cranes: Array, pile_locations: Array, piles: list[list[int]], goals: dict[int, int]
    ) -> None:
        self._pile_locations, self._goals = pile_locations, goals
        self.piles = tuple(map(tuple, piles))
        self.containers, locations = sum(map(len, piles)), len(distances)
        level_bits = max(self.containers - 1, 0).bit_length()
        field_bits = level_bits + (len(piles) + locations).bit_length()
        word, slot = np.divmod(np.arange(self.containers + 1), 63 // field_bits)
        piles_at = np.zeros((locations, len(piles) + 1), np.int64)
        for pile, location in enumerate(pile_locations):
            piles_at[location, 0] += 1
            piles_at[location, piles_at[location, 0]] = pile
        estimates = self._estimates(distances, cranes)
        fields = np.column_stack([word, slot * field_bits])
        mask = (1 << field_bits) - 1
        self.rules = DockyardRules(
            fields, distances, cranes, piles_at, estimates, len(piles), level_bits, mask, pile_locations
        )
        self.row_length = 1 + 3 * self.containers
        self.traits = Traits(
            max_moves=locations + 1 + int(((piles_at[:, 0] + 1) * (cranes + 1)).max()),
            max_whole_cost=max(max_whole_cost(distances), PILE_COST * (self.containers + 1)),
            max_h=self.containers * (distances.max() + 2 + PILE_COST * (self.containers + 1) / 2),
        )

    @property
    def pile_locations(self) -> Array:
        return read_only(self._pile_locations)

    @property
    def goals(self) -> Mapping[int, int]:
        return MappingProxyType(self._goals)

    def _estimates(self, distances: Array, cranes: Array) -> Array:
        """Return each container's share of h at the bottom of each place, with 1 for its being misplaced."""
        shortest = distances.copy()
        for via in range(len(shortest)):  # Floyd–Warshall; importing SciPy's takes longer than most searches
            np.minimum(shortest, shortest[:, via, None] + shortest[via], out=shortest)
        locations = np.arange(len(distances))
        where = np.r_[self.pile_locations, locations, locations]
        in_pile = np.where(cranes[self.pile_locations] > 0, PILE_COST + 1, math.inf)
        handling = np.r_[in_pile, np.ones(len(locations)), np.zeros(len(locations))]
        estimates = np.zeros((self.containers, len(where)))
        for container, goal in self.goals.items():
            estimates[container] = np.where(where == goal, 0, shortest[where, goal] + handling + 1)
        return estimates

    def start(self) -> Array:
        state = np.zeros(self.rules.fields[-1, 0] + 1, np.int64)
        for pile, containers in enumerate(self.piles):
            for level, container in enumerate(containers):
                self.rules.set_field(state, container, pile << self.rules.level_bits | level)
        return state

    @property
    def kind(self) -> Kind:
        sizes = {"locations": len(self.rules.cranes), "cranes": int(self.rules.cranes.sum()), "piles": len(self.piles)}
        return {**sizes, "containers": self.containers, "heuristic": "distance", "cost": "paper"}

    def unpack(self, states: Array) -> Array:
        return self.rows(states)[:, : 1 + self.containers].copy()

    def rows(self, states: Array) -> Array:
        """Return the robot's location; then each container's location; then their piles; then their levels."""
        fields = (states[:, self.rules.fields[:, 0]] >> self.rules.fields[:, 1]) & self.rules.field_mask
        robot, location_of = fields[:, -1:], np.r_[self.pile_locations, np.arange(len(self.rules.cranes)), -1]
        pile_of = np.r_[np.arange(len(self.piles)), np.full(len(self.rules.cranes), rules.ON_CRANE), rules.ON_ROBOT]
        places, levels = np.divmod(fields[:, :-1], 1 << self.rules.level_bits)
        locations = np.where(pile_of[places] == rules.ON_ROBOT, robot, location_of[places])
        return np.hstack([robot, locations, pile_of[places], levels])

    def pack_row(self, row: Array, goal: Array) -> Array:
        cranes, pile_count = self.rules.cranes, len(self.piles)
        robot = whole_number("the robot's location", int(row[0]), 0, len(cranes) - 1)
        state, loads = np.zeros_like(goal), defaultdict[int, list[int]](list)
        self.rules.set_field(state, self.containers, robot)
        for container, (location, pile, level) in enumerate(row[1:].reshape(3, self.containers).T.tolist()):
            whole_number("a container's location", location, 0, len(cranes) - 1)
            whole_number("a container's pile", pile, rules.ON_ROBOT, pile_count - 1)
            whole_number("a container's level", level, 0, self.containers - 1 if pile >= 0 else 0)
            place = pile if pile >= 0 else pile_count + (location if pile == rules.ON_CRANE else len(cranes))
            loads[place].append(level)
            self.rules.set_field(state, container, place << self.rules.level_bits | level)
        capacities = [*cranes.tolist(), 1]  # of each location's cranes, and of the robot
        for place, levels in loads.items():
            if place < pile_count and sorted(levels) != list(range(len(levels))):
                raise InputError(f"the levels in pile {place} must count from 0, but they are {sorted(levels)}")
            if place >= pile_count and len(levels) > capacities[place - pile_count]:
                raise InputError("the robot and each crane hold only one container")
        return state

    @property
    def fixed_goal_row(self) -> Array:
        row = np.full(self.row_length, ANY)
        for container, location in self.goals.items():
            row[1 + container] = location
        return row

    def name_moves(self, moves: Array) -> list[Any]:
        names: list[tuple[Any, ...]] = []
        for action, subject, target in map(rules.parts, moves.tolist()):
            details = (target,) if action == rules.DRIVE else (subject, target) if action <= rules.PUT else (subject,)
            names.append((rules.ACTIONS[action], *details))
        return names

    def text(self, start: Array, goal: Array) -> str:
        cranes, distances = self.rules.cranes, self.rules.distances
        header = f"locs: {len(cranes)}\ncranes: {cranes.sum()}\nboxes: {self.containers}\npiles: {len(self.piles)}"
        blocks = [f"{header}\nrobots: 1"]
        for location, row in enumerate(distances.tolist()):
            adjacent = " ".join(repr(distance).removesuffix(".0") for distance in row)
            piles = "".join(f" {pile}" for pile in np.flatnonzero(self.pile_locations == location))
            blocks.append(f"location {location}\nadjacent: {adjacent}\ncranes:{' 1' * cranes[location]}\npiles:{piles}")
        blocks += [f"pile {pile}\n{' '.join(map(str, stack))}" for pile, stack in enumerate(self.piles) if stack]
        blocks.append("".join(f"container {container} {goal}\n" for container, goal in sorted(self.goals.items())))
        return "\n\n".join(blocks)


def check_distances(distances: Array) -> None:
    if (bad := ~((distances >= 0) & (distances <= COST_LIMIT))).any():
        raise InputError(f"a distance must be from 0 to {COST_LIMIT:g}, not {distances[bad][0]:g}")


def dockyard(
    distances: ArrayLike,
    piles: Sequence[Sequence[int]],
    goals: Mapping[int, int] | Sequence[int | None],
    *,
    cranes: int | Sequence[int] = 1,
    pile_locations: Sequence[int] | None = None,
    heuristic: HeuristicLike = "distance",
) -> Problem:
    """Return the problem of moving containers among locations, with cranes and a robot that carries one at a time.

    The robot starts empty at location 0. The manual has the moves and their costs.

    Parameters
    ----------
    distances : array_like
        `distances[a][b]` is the cost of driving from a to b, from 0 to 1e100. There may be 64 locations.
    piles : list of lists
        The containers of each pile, bottom first. Containers are numbered from 0. There may be 64, in 128 piles.
    goals : dict or list
        The location that each container must reach. One that is left out, or has None, may end anywhere.
    cranes : int or list of int, default 1
        The number at every location, or at each; up to 64.
    pile_locations : list of int, optional
        By default, pile i is at location i.
    heuristic : "distance" or function, default "distance"
        "distance" is admissible, but not consistent. A function is as for `domain`.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If `distances` is not square, the piles do not hold each container once, or a number is out of range.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> yard = pbs.dockyard(distances=[[0, 2], [3, 0]], piles=[[0, 1], []], goals={1: 1})
    >>> yard.replay([("lift", 1, 0), ("load", 1), ("drive", 1)])
    18.0
    """
    name, function = split_heuristic(heuristic, "distance")
    one_of("heuristic", name, ["distance"])
    matrix = numbers("distances", distances, 2)
    locations = whole_number("the number of locations", len(matrix), 1, MAX_LOCATIONS)
    if matrix.shape != (locations, locations):
        raise InputError(f"distances must be a square matrix, not of shape {matrix.shape}")
    matrix = matrix.astype(np.float64, order="C")
    check_distances(matrix)
    np.fill_diagonal(matrix, 0)

    whole_number("the number of piles", len(piles), 0, MAX_PILES)
    stacks = [numbers("a pile", pile, 1, whole=True).tolist() for pile in piles]
    containers = sorted(container for stack in stacks for container in stack)
    count = whole_number("the number of containers", len(containers), 0, MAX_CONTAINERS)
    if containers != list(range(count)):
        raise InputError(f"the piles must hold each of the containers 0 to {count - 1} once, not {containers}")

    crane_counts = _one_each(
        "cranes", [cranes] * locations if np.ndim(cranes) == 0 else cranes, locations, MAX_CONTAINERS
    )
    places = range(len(stacks)) if pile_locations is None else pile_locations
    targets = {
        whole_number("a container with a goal", container, 0, count - 1): whole_number("a goal", goal, 0, locations - 1)
        for container, goal in (goals.items() if isinstance(goals, Mapping) else enumerate(goals))
        if goal is not None
    }
    yard = Yard(matrix, crane_counts, _one_each("pile_locations", places, len(stacks), locations - 1), stacks, targets)
    start = yard.start()
    return with_heuristic(Problem(yard, start, start), function)


def _one_each(name: str, values: object, count: int, most: int) -> Array:
    items = numbers(name, values, 1, whole=True).tolist()
    if len(items) != count:
        raise InputError(f"{name} must have {count} values, not {len(items)}")
    return np.array([whole_number(f"each of {name}", item, 0, most) for item in items], np.int64)


def generate(
    random: np.random.Generator, *, locations: int = 5, containers: int = 8, misplaced: float = 0.3
) -> Iterator[Problem]:
    """Each location has one crane and one pile. A drive costs 1, or on a quarter of the roads 2, as in the paper."""
    locations = whole_number("locations", locations, 2, MAX_LOCATIONS)
    containers = whole_number("containers", containers, 1, MAX_CONTAINERS)
    moved = math.ceil(round(real_number("misplaced", misplaced, 0, 1) * containers, 9))
    while True:
        distances = 1 + (random.random((locations, locations)) < 0.25)
        homes = random.integers(locations, size=containers)
        piles = [np.flatnonzero(homes == location).tolist() for location in range(locations)]
        homes[random.choice(containers, moved, replace=False)] += random.integers(1, locations, moved)
        yield dockyard(distances, piles, (homes % locations).tolist())
