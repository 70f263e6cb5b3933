"""Testing whether a priority suits the quickest open list."""

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.open_lists.order import plain_priority

_NOISE = 1e-12


def count_falls(orders: Array, costs: Array, priorities: Array) -> int:
    """Count the places where a priority falls as f rises at one h, or as h rises at one f.

    `costs` has the values of f and h to try, in rising order. `priorities` is scratch of that length.
    """
    falls = 0
    for order in orders:
        for place in range(len(costs)):
            priorities[place] = -np.inf
        for f_place in range(1, len(costs)):
            at_lesser_h = -np.inf
            for h_place in range(f_place + 1):
                value = plain_priority(order, costs[f_place], costs[h_place])
                falls += value + abs(value) * _NOISE < max(at_lesser_h, priorities[h_place])
                at_lesser_h = priorities[h_place] = value
    return falls
