"""Random rooms and mazes."""

from collections.abc import Iterator

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.vacuum.space import MAX_DIRT, vacuum
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.names import VacuumCost


def generate(
    random: np.random.Generator,
    *,
    size: int | tuple[int, int] = 200,
    walls: float | None = None,
    dirt: int = 5,
    maze: bool = False,
    cost: VacuumCost = "unit",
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
