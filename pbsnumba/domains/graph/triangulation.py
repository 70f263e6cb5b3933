"""The Delaunay triangulation of uniform points in a square, made patch by patch, as Qhull slows down on many."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from pbsnumba.kernels.compiling import Array

_PATCH = 20_000  # points
# In spacings. A longer edge from a point this far inside the square needs an empty disc as wide, which has the
# probability exp(-50).
_REACH = 8


def neighbours(points: Array, spacing: float) -> tuple[Array, Array]:
    """Return the edges, both ways. They are sorted, as Qhull's order may change."""
    edges = [_edges_from(points, own, near) for own, near in _patches(points, _REACH * spacing)]
    return np.divmod(np.sort(np.concatenate(edges)), len(points))


def _patches(points: Array, reach: float) -> Iterator[tuple[Array, Array]]:
    """Yield the points of each patch, and those among which all their neighbours are."""
    everyone, side, count = np.arange(len(points)), points.max(), math.isqrt(len(points) // _PATCH)
    if count < 2:
        yield everyone, everyone
        return
    depths = np.minimum(points, side - points).min(axis=1)
    yield everyone[depths < reach], everyone[depths < 2 * reach]  # edges along the rim may be of any length
    spans, (xs, ys) = list(itertools.pairwise(np.linspace(0, side, count + 1))), points.T
    for left, right in spans:
        strip = everyone[_within(xs, left - reach, right + reach)]
        for top, bottom in spans:
            near = strip[_within(ys[strip], top - reach, bottom + reach)]
            yield near[_within(xs[near], left, right) & _within(ys[near], top, bottom) & (depths[near] >= reach)], near


def _within(values: Array, low: float, high: float) -> Array:
    return (low <= values) & (values < high)


def _edges_from(points: Array, own: Array, near: Array) -> Array:
    """Return each edge as one number, which sorts by source and then by target."""
    from scipy.spatial import Delaunay, KDTree

    near = near[KDTree(points[near]).indices]  # Qhull is much quicker when points near in space are near in memory
    firsts, others = Delaunay(points[near]).vertex_neighbor_vertices
    degrees = np.diff(firsts)
    edges = np.repeat(near.astype(np.int64), degrees) * len(points) + near[others]
    return edges[np.repeat(np.isin(near, own), degrees)]
