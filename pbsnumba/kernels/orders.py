"""The priorities that order Open. The least comes first; ties go to the lesser h, then the lesser f.

Among nodes of one f, no priority here may prefer a greater h: the buckets rely on it.
"""

import math

import numpy as np

from pbsnumba.kernels.jit import inlined

BY_F = 0
BY_H = 1
BY_WEIGHTED_F = 2
BY_POTENTIAL = 3

# The last two fields size the open list: `max_h` the rows of buckets, `bands_per_cost` the heap's calendar.
ORDER = np.dtype([("kind", "i8"), ("weight", "f8"), ("incumbent", "f8"), ("max_h", "i8"), ("bands_per_cost", "f8")])


@inlined
def priority(order: np.void, f: float, h: float) -> float:
    """Return the priority under any order but BY_F, which both open lists keep anyway."""
    if order["kind"] == BY_WEIGHTED_F:
        return (f - h) + order["weight"] * h
    if order["kind"] == BY_POTENTIAL and order["incumbent"] < math.inf:
        return h / (order["incumbent"] - (f - h))  # the inverse of (U − g) / h; nodes with f ≥ U are never asked
    return h
