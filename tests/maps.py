"""Maps that are built to trip a jump, and their exact distances by SciPy."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs

WALL, GROUND, WATER = range(3)
SIDES = [1, 2, 3, 7, 8, 9, 20, 63, 64, 65, 127, 128, 129]  # a word holds 64 cells, and a byte 8 rows


def random_terrain(random, sides=SIDES):
    shape = random.choice(sides), random.choice(sides[:7])
    shape = shape[:: random.choice([1, -1])]
    terrain = np.where(random.random(shape) < random.choice([0, 0.005, 0.03, 0.15, 0.3, 0.4]), WALL, GROUND)
    for _ in range(random.choice([0, 2, 6])):  # a line of wall or water from edge to edge, with narrow gaps
        lines = terrain if random.random() < 0.5 else terrain.T
        first = random.integers(len(lines))
        lines[first : first + random.integers(1, 4)] = random.choice([WALL, WATER])
        lines[first : first + 3, random.integers(lines.shape[1], size=2)] = GROUND
    terrain[tuple(random.integers(shape))] = GROUND
    return terrain


def city_of(terrain, connectivity, heuristic=None):
    return pbs.Grid.of_terrain(terrain, connectivity, heuristic)


def free_points(random, terrain, count):
    return random.choice(np.argwhere(terrain)[:, ::-1], count)


def matrix_of(terrain, connectivity, costs=None):
    """A step stays on one terrain, and so do both cells beside a diagonal."""
    height, width = terrain.shape
    framed, (y, x), edges = np.pad(terrain, 1), np.nonzero(terrain), []
    for dx, dy in np.argwhere(np.ones((3, 3))) - 1:
        if 0 < abs(dx) + abs(dy) <= connectivity // 4:
            passed = [framed[y + 1 + down, x + 1 + across] for across, down in ((dx, dy), (dx, 0), (0, dy))]
            sources = (y * width + x)[np.all(passed == terrain[y, x], axis=0)]
            targets = sources + dy * width + dx
            entered = np.ones(len(targets)) if costs is None else costs.ravel()[targets]
            edges.append((math.hypot(dx, dy) * entered, sources, targets))
    weights, sources, targets = map(np.concatenate, zip(*edges, strict=True))
    return csr_array((weights, (sources, targets)), (height * width,) * 2)


def exact_costs(terrain, connectivity, starts, goals, costs=None):
    """Return the cost from each start to the goal in the same row."""
    to_cell = [1, terrain.shape[1]]
    sources, rows = np.unique(starts @ to_cell, return_inverse=True)
    return dijkstra(matrix_of(terrain, connectivity, costs), indices=sources)[rows, goals @ to_cell]


def walked_cost(matrix, width, path):
    """Each row of the path must be one legal step from the last."""
    cells = path @ [1, width]
    if len(cells) == 1:
        return 0.0
    steps = matrix[cells[:-1], cells[1:]]
    assert steps.all()
    return steps.sum()
