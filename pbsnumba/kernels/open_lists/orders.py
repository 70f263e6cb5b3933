"""The priorities that order Open. The least comes first; ties go to the lesser h, then the lesser f.

Among nodes of one f, no priority here may prefer a greater h: the buckets rely on it.
"""

import math

import numpy as np

from pbsnumba.kernels.compiling import inlined

BY_F = 0
BY_H = 1
BY_WEIGHTED_F = 2
BY_XDP = 3
BY_XUP = 4
BY_PWXD = 5
# These take only nodes with f up to the order's `bound`.
BY_POTENTIAL = 6
BY_DISTANCE = 7
# These need estimates that only `Focal` keeps.
BY_EES = 8
BY_BEES = 9

# The last three fields are the plan's, and size the open list.
ORDER = np.dtype(
    [("kind", "i8"), ("weight", "f8"), ("bound", "f8"), ("max_h", "i8"), ("bands_per_cost", "f8"), ("usual_cost", "f8")]
)


@inlined
def priority(order: np.void, f: float, h: float) -> float:
    """Return the priority under an order that depends on f and h alone. Every open list keeps BY_F anyway."""
    kind, w, g = order["kind"], order["weight"], f - h
    if kind == BY_WEIGHTED_F:
        return g + w * h
    if kind >= BY_POTENTIAL:
        if f > order["bound"]:
            return math.inf
        if kind == BY_POTENTIAL and order["bound"] < math.inf and h > 0:
            return h / max(order["bound"] - g, h)  # the inverse of the potential
        return h  # under unit costs, the distance
    if kind == BY_PWXD:
        return f if h > g else (g + (2 * w - 1) * h) / w
    if kind == BY_XDP:
        return (g + (2 * w - 1) * h + math.sqrt((g - h) * (g - h) + 4 * w * g * h)) / (2 * w)
    if kind == BY_XUP:
        return (f + math.sqrt(f * f + 4 * w * (w - 1) * h * h)) / (2 * w)
    return h
