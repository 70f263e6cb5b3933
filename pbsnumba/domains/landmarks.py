"""The differential heuristic (Goldberg and Harrelson 2005), from a few nodes' exact distances.

The table has a row for each node: its distance from each landmark, then minus its distance to each. By the triangle
inequality, no entry rises along a path by more than the path costs.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.distances import Edges, from_nearest
from pbsnumba.kernels.compiling import Array, bits_of, float_of, inlined
from pbsnumba.kernels.structures import aligned

COUNT = 8
NONE = np.zeros((0, 2 * COUNT))
_BYTES_PER_NODE = 40 * COUNT  # while the table is made
_PER_NODE, _PER_EDGE = 0.2, 0.05  # the work of finding the distances from one node
_TRANSPOSED_AT_ONCE = 1024  # nodes, which fit in the processor's cache
# Stands for no path. As a number, it makes a term 0 where both distances are infinite.
_UNREACHED = 1e300


class Ways(NamedTuple):
    """The edges as they are, reversed, and both of those."""

    forward: Edges
    backward: Edges
    either: Edges
    is_symmetric: bool


@inlined
def estimate(table: Array, source: int, target: int) -> float:
    """Return a lower bound on the distance. It is infinite if the table shows that there is no path.

    Skipping such a term instead would make the heuristic inconsistent on the edges into a dead end.
    """
    most = 0.0
    for column in range(2 * COUNT):
        most = max(most, table[np.uint32(target), column] - table[np.uint32(source), column])
    return most if most < _UNREACHED / 2 else math.inf


@inlined
def symmetric_estimate(table: Array, source: int, target: int) -> float:
    """As `estimate`, where each edge has a reverse of its weight. The first half of a row then tells all."""
    most = 0
    for column in range(COUNT):  # the greatest of some integers takes vector instructions, unlike that of floats
        most = max(most, bits_of(abs(table[np.uint32(target), column] - table[np.uint32(source), column])))
    return float_of(most) if float_of(most) < _UNREACHED / 2 else math.inf


def price(edges: Edges, is_symmetric: bool) -> tuple[float, int]:
    """Return about the work of `tabulate`, in the units of `Prices`, and its bytes."""
    floods = 1 + COUNT * (2 if is_symmetric else 3)
    return floods * (_PER_NODE * edges.nodes + _PER_EDGE * edges.total), edges.nodes * _BYTES_PER_NODE


def tabulate(ways: Ways, parts: Array, is_whole: bool) -> Array:
    """Spread the landmarks over the largest connected part, each as far as can be from the others.

    `parts` labels each node's part, and `is_whole` tells whether every weight is a whole number.
    """
    machine.require_memory("finding the landmarks", len(parts) * _BYTES_PER_NODE)
    nearest = from_nearest(ways.either, np.bincount(parts)[parts].argmax(keepdims=True))
    chosen, rows = np.zeros((COUNT, 1), np.int64), np.empty((2 * COUNT, len(parts)))
    for place in range(COUNT):
        chosen[place] = np.where(nearest < math.inf, nearest, -1).argmax()
        rows[place] = from_nearest(ways.either, chosen[place])
        nearest = np.minimum(nearest, rows[place]) if place else rows[place]

    # Rounded down to a grain, the weights add up exactly. Otherwise a difference of long sums could overestimate.
    # The grain depends on the longest distance, so the first one is a guess.
    grain = _grain(rows[:COUNT] if ways.is_symmetric else from_nearest(ways.forward, chosen[0])[None], is_whole)
    if grain or not ways.is_symmetric:
        _fill(rows, ways, chosen, grain)
    found = rows[:COUNT] if ways.is_symmetric else rows
    if _grain(found, is_whole) != grain:
        _fill(rows, ways, chosen, grain=0.0)
        _fill(rows, ways, chosen, _grain(found, is_whole))

    np.minimum(found, _UNREACHED, out=found)
    np.negative(found[-COUNT:], out=rows[COUNT:])
    table = aligned(float, rows.size).reshape(-1, 2 * COUNT)
    for first in range(0, len(table), _TRANSPOSED_AT_ONCE):
        table[first : first + _TRANSPOSED_AT_ONCE] = rows[:, first : first + _TRANSPOSED_AT_ONCE].T
    return table


def _grain(distances: Array, is_whole: bool) -> float:
    """Return the power of two whose multiples are exact up to twice the longest distance; or 0 if none is needed."""
    longest = max(float(np.where(row < math.inf, row, 0).max()) for row in distances)
    return 2.0 ** (math.frexp(longest)[1] - 52) if longest > 0 and (not is_whole or longest >= 2**53) else 0.0


def _fill(rows: Array, ways: Ways, chosen: Array, grain: float) -> None:
    for place, landmark in enumerate(chosen):
        rows[place] = from_nearest(ways.forward, landmark, grain)
        if not ways.is_symmetric:
            rows[COUNT + place] = from_nearest(ways.backward, landmark, grain)


def greatest(table: Array) -> float:
    """Return a bound on every finite estimate."""
    return float(max(table.max(initial=0, where=table < _UNREACHED), -table.min(initial=0, where=table > -_UNREACHED)))
