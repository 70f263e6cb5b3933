"""The differential heuristic (Goldberg and Harrelson 2005), from a few nodes' exact distances.

The table has a row for each node: its distance from each landmark, then minus its distance to each. By the triangle
inequality, no entry rises along a path by more than the path costs.
"""

import math
from typing import Any

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.values import max_whole_cost
from pbsnumba.kernels.compiling import Array, inlined

COUNT = 8
NONE = np.zeros((0, 2 * COUNT))

_BYTES_PER_EDGE = 80  # while the table is made
# Stands for no path. As a number, it makes a term 0 where both distances are infinite.
_UNREACHED = 1e300


@inlined
def estimate(table: Array, source: int, target: int) -> float:
    """Return a lower bound on the distance. It is infinite if the table shows that there is no path.

    Skipping such a term instead would make the heuristic inconsistent on the edges into a dead end.
    """
    most = 0.0
    for column in range(2 * COUNT):
        most = max(most, table[np.uint32(target), column] - table[np.uint32(source), column])
    return most if most < _UNREACHED / 2 else math.inf


def require_memory(nodes: int, edges: int) -> None:
    machine.require_memory("finding the landmarks", nodes * 40 * COUNT + edges * _BYTES_PER_EDGE)


def tabulate(matrix: Any, is_symmetric: bool) -> Array:
    """Spread the landmarks over the largest connected part, each as far as can be from the others."""
    from scipy.sparse.csgraph import connected_components, dijkstra

    def undirected(node: int) -> Array:
        return dijkstra(matrix, directed=is_symmetric, indices=[node])[0]  # a symmetric one needs no transpose

    _, parts = connected_components(matrix, directed=False)
    nearest = undirected(int(np.argmax(parts == np.bincount(parts).argmax())))
    chosen: list[int] = []
    for _ in range(COUNT):
        chosen.append(int(np.where(nearest < math.inf, nearest, -1).argmax()))
        distances = undirected(chosen[-1])
        nearest = np.minimum(nearest, distances) if len(chosen) > 1 else distances
    table = _distances(matrix, chosen, is_symmetric)
    longest = greatest(table)
    if longest > 0 and (max_whole_cost(matrix.data) == math.inf or longest >= 2**53):
        # Rounded down to this grain, the costs add up exactly. Otherwise a difference of long sums could overestimate.
        grain, matrix = 2.0 ** (math.frexp(longest)[1] - 52), matrix.copy()
        matrix.data = np.floor(matrix.data / grain) * grain
        table = _distances(matrix, chosen, is_symmetric)
    return table


def _distances(matrix: Any, chosen: list[int], is_symmetric: bool) -> Array:
    from scipy.sparse.csgraph import dijkstra

    table = np.empty((matrix.shape[0], 2 * COUNT))
    table[:, :COUNT] = dijkstra(matrix, indices=chosen).T
    table[:, COUNT:] = -(table[:, :COUNT] if is_symmetric else dijkstra(matrix.T, indices=chosen).T)
    return table.clip(-_UNREACHED, _UNREACHED, out=table)


def greatest(table: Array) -> float:
    """Return a bound on every finite estimate."""
    return float(max(table.max(initial=0, where=table < _UNREACHED), -table.min(initial=0, where=table > -_UNREACHED)))
