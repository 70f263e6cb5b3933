"""Exact distances to every node of a map or graph."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, cache
from pbsnumba.kernels.open_lists.binary_heap import ENTRY
from pbsnumba.kernels.tools import flood

_FIRST_ENTRIES = 4096
_MOST_WORK = 2  # times the number of edges, before the ring gives way to a heap


class Edges(NamedTuple):
    """A map or graph as `kernels.tools.flood` follows it."""

    arrays: Any
    nodes: int
    total: int  # of the edges, at most
    max_degree: int
    lightest: float
    heaviest: float


def from_nearest(edges: Edges, sources: Array, grain: float = 0.0) -> Array:
    """Return each node's distance from the nearest source. Weights are rounded down to a `grain` that is not 0."""
    band_width = max(edges.lightest, edges.heaviest / (flood.BANDS - 4)) or 1.0  # no edge may reach around the ring
    distances = _flooded(edges, sources, grain, 1 / band_width)
    if distances is None:
        distances = _flooded(edges, sources, grain, bands_per_cost=0.0)
    assert distances is not None
    return distances


def _flooded(edges: Edges, sources: Array, grain: float, bands_per_cost: float) -> Array | None:
    """Return None if the weights are too spread out for bands."""
    progress = np.zeros(1, flood.PROGRESS)
    progress["bands_per_cost"], progress["grain"], progress["max_degree"] = bands_per_cost, grain, edges.max_degree
    progress["work_left"] = _MOST_WORK * edges.total
    sources, distances = np.array(sources, np.int64), np.full(edges.nodes, math.inf)
    is_due, ring = np.zeros(edges.nodes, bool), np.zeros(flood.BANDS, np.uint32)
    entries = np.zeros(_FIRST_ENTRIES, ENTRY)
    while True:
        arguments = edges.arrays, sources, distances, is_due, ring, entries, progress
        signal = cache.remembered(flood.flood, arguments)(*arguments)
        if signal == signals.OK:
            return distances
        if signal == signals.TOO_SPREAD:
            return None
        if signal != signals.PAUSED:
            entries = np.concatenate([entries, np.zeros_like(entries)])
