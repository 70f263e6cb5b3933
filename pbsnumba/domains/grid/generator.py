"""Random connected pairs of cells, on a given map or on a made one."""

import itertools
from collections.abc import Iterator

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.grid.cells import FreeLike
from pbsnumba.domains.grid.files import MapSource, grid
from pbsnumba.domains.own.heuristic import with_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.names import GridCost

_PLOT = 32  # the side of the square that holds one room
_LOOP_SHARE = 0.15  # of the neighbouring rooms that get a corridor they do not need


def generate(
    random: np.random.Generator,
    *,
    map: MapSource | None = None,
    connectivity: int | None = None,
    size: int | tuple[int, int] | None = None,
    map_seed: int | None = None,
    heuristic: str | None = None,
    free: FreeLike | None = None,
    cost: GridCost | None = None,
) -> Iterator[Problem]:
    if map is None:
        if free is not None:
            raise InputError("free says which cells of a map are free, so it can only go with map")
        one_of("cost", cost or "unit", ["unit"])
        # The map has a seed of its own, so that a model fitted on one seed's problems accepts another's.
        layout = np.random.default_rng(whole_number("map_seed", map_seed or 0, 0))
        map = _rooms_and_corridors(layout, *maps.size_option(512 if size is None else size))
    elif size is not None or map_seed is not None:
        raise InputError("size and map_seed shape a made map, so they cannot go with map")
    city = grid(map, connectivity, heuristic=heuristic, free=free, cost=cost)
    labels = maps.regions(city.terrain)
    cells, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    firsts, pairs = np.cumsum(sizes) - sizes, np.cumsum((sizes * (sizes - 1))[1:])
    if not pairs.any():
        raise InputError("the map has no two free cells that a path joins")
    while True:
        region = 1 + np.searchsorted(pairs, random.integers(pairs[-1]), side="right")
        ends = cells[firsts[region] + random.choice(sizes[region], 2, replace=False)]
        yield with_heuristic(Problem(city, ends[:1], ends[1:]), city.user_heuristic)


def _rooms_and_corridors(random: np.random.Generator, width: int, height: int) -> Array:
    """Put a room in each plot, and join neighbouring rooms by a random spanning tree and a few loops."""
    free = np.zeros((height, width), bool)
    xs, ys = (np.linspace(0, side, max(side // _PLOT, min(side // 4, 3), 1) + 1, dtype=int) for side in (width, height))
    centres = []
    for top, bottom in itertools.pairwise(ys):
        for left, right in itertools.pairwise(xs):
            (x0, x1), (y0, y1) = _span(random, left, right), _span(random, top, bottom)
            free[y0:y1, x0:x1] = True
            centres.append((random.integers(x0, x1), random.integers(y0, y1)))
    one, other, tree = maps.random_tree(random, (len(ys) - 1, len(xs) - 1))
    loops = random.random(len(one)) < _LOOP_SHARE
    for first, second in zip([*tree[0], *one[loops]], [*tree[1], *other[loops]], strict=True):
        (x0, y0), (x1, y1) = centres[first], centres[second]
        free[y0 : y0 + 2, min(x0, x1) : max(x0, x1) + 1] = True
        free[min(y0, y1) : max(y0, y1) + 1, x1 : x1 + 2] = True
    return free


def _span(random: np.random.Generator, low: int, high: int) -> tuple[int, int]:
    """Return a room's extent along one side of its plot."""
    margin = (high - low) // 4
    before, after = random.integers(min(margin, 1), margin + 1, 2)
    return low + before, high - after
