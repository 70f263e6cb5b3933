"""What the best-first loop asks of an open list.

An open list is a NamedTuple of arrays, decorated with `@open_list`. It holds items, which are numbers of nodes; an item
whose node is closed is stale, and may stay. A spot is the list's own name for an item's place, and is never 0.

    clear(order)
    push(order, item, f, h, estimates)   add an item, or change nothing and return a signal
    lowest(order, nodes)                 the spot of an item with the least f, or 0 if the list is empty
    best(order, lowest, nodes)           the spot of the first item in the order, given what `lowest` has just returned
    item(spot), f(spot)
    h(spot, g)                           the item's h, given its node's g; or `UNKNOWN_H` if the list does not keep it
    remove(spot)                         return whether another item with the same f and h has taken the spot
    reorder(order, cutoff, nodes)        drop the items with f ≥ cutoff and rank the rest afresh, or do a bounded share
                                         of that; return whether it is finished
"""

from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined_methods, with_defaults
from pbsnumba.kernels.contract import Rules

UNKNOWN_H = -1.0


class _Defaults:
    def is_outdated(self, order: np.void) -> bool:
        """Whether the order's bound, which has just risen, calls for `reorder`."""
        return True

    def least_f(self: Any, lowest: int) -> float:
        """Return at most the least f. A list that has its own need not keep `lowest` to its word."""
        return self.f(lowest)

    def reads_nodes(self) -> bool:
        """Whether it looks its items up in the table, so that they must all be nodes."""
        return True

    def estimates(self) -> bool:
        """Whether the list keeps a node's `Estimates`, and wants to `observe` every child."""
        return False

    def steps_left(self, rules: Rules, state: Array, goal: Array, h: float, least_cost: float) -> float:
        """Return a state's d, if the list keeps it."""
        return 0.0

    def depth(self, spot: int) -> float:
        return 0.0

    def observe(self, f_rise: float, d_rise: float) -> None:
        """Note how far a child's f, and its d + 1, lie above its parent's f and d."""


def open_list[Class: type](cls: Class) -> Class:
    return inlined_methods(with_defaults(cls, _Defaults))
