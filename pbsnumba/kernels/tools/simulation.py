"""The incremental model's simulation of a search tree, a depth at a time (Burns and Ruml, 2013).

A cell is a (type, d). A layer holds, for each cell, a histogram of f above h(start), in bins of one width.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.bounds import count_below
from pbsnumba.kernels.compiling import Array, inlined, signed

LEAST_MASS = 0.001  # of a layer that is worth following
ANY_DEPTH = 2**24 - 1

_MOST_MASS = 1e290  # sums stay finite


class Transitions(NamedTuple):
    """For each key, a cell and a depth, the children that a node has on average."""

    keys: Array  # sorted: cell × 2²⁴ + depth, or + ANY_DEPTH
    firsts: Array  # where each key's rows begin
    children: Array  # by row, the child's cell
    rises: Array  # its Δf
    shares: Array  # and how many such children there are
    nearest: Array  # by cell, the one that stands in for it, which is itself if it has been seen
    steps: int  # a cell is the type's number × steps + d


def simulate(model: Transitions, width: float, most_depth: int, layers: Array, spans: Array, totals: Array) -> int:
    """Add each bin's expansions to `totals`. Return the depth that was reached.

    `layers` is 2 × cells × bins, and `spans` 2 × cells × 2: the bins in use. Their second halves begin as depth 1.
    """
    depth, mass = 1, LEAST_MASS
    while depth < most_depth and LEAST_MASS <= mass < _MOST_MASS:
        now, mass = depth & 1, 0.0
        for cell in range(layers.shape[1]):
            first, end = spans[now, cell, 0], spans[now, cell, 1]
            if first < end:
                mass += _spread(model, cell, depth, width, len(totals), layers, spans)
                for place in range(first, end):
                    totals[np.uint64(place)] += layers[now, cell, np.uint64(place)]
                    layers[now, cell, np.uint64(place)] = 0.0
                spans[now, cell, 0], spans[now, cell, 1] = 0, 0
        depth += 1
    return depth


@inlined
def _spread(model: Transitions, cell: int, depth: int, width: float, bins: int, layers: Array, spans: Array) -> float:
    """Convolve one cell into the next layer, and return its mass."""
    now, mass = depth & 1, 0.0
    source, first, end = layers[now, cell], spans[now, cell, 0], spans[now, cell, 1]
    for place in range(first, end):
        mass += source[np.uint64(place)]
    key = _find(model.keys, cell << 24 | min(depth, ANY_DEPTH))
    like = model.nearest[cell]
    key = key if key >= 0 else _find(model.keys, like << 24 | ANY_DEPTH)
    if mass < LEAST_MASS / layers.shape[1]:
        return mass
    for row in range(model.firsts[key], model.firsts[key + 1]):
        shift, share = signed(min(model.rises[row] / width + 0.5, bins)), model.shares[row]
        d, last = model.children[row] % model.steps + cell % model.steps - like % model.steps, min(end, bins - shift)
        if first < last and d >= 0:
            target = model.children[row] // model.steps * model.steps + min(d, model.steps - 1)
            child, span = layers[1 - now, target], spans[1 - now, target]
            span[0], span[1] = min(span[0], first + shift) if span[1] else first + shift, max(span[1], last + shift)
            for place in range(last - first):
                child[np.uint64(first + shift + place)] += share * source[np.uint64(first + place)]
    return mass


@inlined
def _find(keys: Array, key: int) -> int:
    place = count_below(keys, 0, len(keys), key)
    return place if place < len(keys) and keys[place] == key else -1
