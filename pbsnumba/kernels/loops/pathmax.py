"""Pathmax (Mérő 1984): a child's h is at least its parent's, less the move's cost. Each node keeps its greatest h.

Bidirectional pathmax (Felner et al. 2011) first lifts the parent from its children in the same way.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, inlined_methods
from pbsnumba.kernels.contract import ILLEGAL, Rules
from pbsnumba.kernels.states import copy_state


@inlined_methods
class Pathmax(NamedTuple):
    h: Array  # by node

    def is_on(self) -> bool:
        return True

    def make_room(self, node: int) -> int:
        return signals.NEEDS_LIFTS if node >= len(self.h) else signals.OK

    def of(self, node: int) -> float:
        return self.h[np.uint32(node)]

    def keep(self, node: int, h: float, is_known: bool) -> float:
        """Return the node's h from now on."""
        self.h[np.uint32(node)] = max(h, self.of(node)) if is_known else h
        return self.of(node)


@inlined_methods
class NoPathmax(NamedTuple):
    filler: bool = False

    def is_on(self) -> bool:
        return False

    def make_room(self, node: int) -> int:
        return signals.OK

    def of(self, node: int) -> float:
        return 0.0

    def keep(self, node: int, h: float, is_known: bool) -> float:
        return h


@inlined
def lift_by_children(rules: Rules, state: Array, h: float, last: int, child: Array, goal: Array, moves: Array) -> float:
    lifted = h
    for index in range(rules.candidates(state, last, moves)):
        move = rules.candidate(state, last, moves, index)
        if move != ILLEGAL:
            copy_state(state, child, len(state))
            rules.apply(state, move, child)
            lifted = max(lifted, rules.child_heuristic(state, h, move, child, goal) - rules.cost(state, move))
    return lifted
