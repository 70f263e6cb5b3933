"""What the best-first loop asks of an open list.

An open list is a NamedTuple of arrays, decorated with `@open_list`. It holds items, which are numbers of nodes; an item
whose node is closed is stale, and may stay. A spot is the list's own name for an item's place, and is never 0.

    clear(order)
    push(order, item, f, h, d)      add an item, or change nothing and return the signal that says what is short
    lowest(order, nodes)            the spot of an item with the least f, or 0 if the list is empty
    best(order, lowest, nodes)      the spot of the first item in the order, given what `lowest` has just returned
    item(spot), f(spot)
    h(spot, g)                      the item's h, given its node's g; or -1 if the list does not keep it
    remove(spot)                    return whether another item with the same f and h has taken the spot
    reorder(order, cutoff, nodes)   drop the items with f ≥ cutoff and rank the rest afresh, or do a bounded share of
                                    that; return whether it is finished
"""

import numpy as np

from pbsnumba.kernels.compiling import Class, inlined_methods, with_defaults


class _Defaults:
    def is_outdated(self, order: np.void) -> bool:
        """Whether the order's bound, which has just risen, calls for `reorder`."""
        return True

    def reads_nodes(self) -> bool:
        """Whether it looks its items up in the table, so that they must all be nodes."""
        return True

    def estimates(self) -> bool:
        """Whether the list uses d, the steps to go, and wants to `observe` every child."""
        return False

    def observe(self, f_rise: float, d_rise: float) -> None:
        """Note how far a child's f, and its d + 1, lie above its parent's f and d."""


def open_list(cls: Class) -> Class:
    return inlined_methods(with_defaults(cls, _Defaults))
