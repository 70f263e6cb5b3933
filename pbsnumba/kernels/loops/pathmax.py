"""Pathmax (Mérő 1984): a child's h is at least its parent's, less the move's cost. Each node keeps its greatest h.

Bidirectional pathmax (Felner et al. 2011) first lifts the parent from its children in the same way.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, inlined_methods
from pbsnumba.kernels.contract import ILLEGAL, Rules
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.structures import zeros


@inlined_methods
class Pathmax(NamedTuple):
    h: Array  # by node

    @staticmethod
    def new() -> Pathmax:
        return Pathmax(zeros("f8"))

    def is_on(self) -> bool:
        return True

    def make_room(self, node: int) -> int:
        return signals.full(self.h) if node >= len(self.h) else signals.OK

    def of(self, node: int) -> float:
        return self.h[np.uint32(node)]

    def lift(
        self,
        rules: Rules,
        plan: np.void,
        search: SearchState,
        node: int,
        state: Array,
        h: float,
        last: int,
        child: Array,
        goal: Array,
        expanded: int,
    ) -> float:
        """Return the h that a node hands down to its children."""
        if not plan["lifts_parents"]:
            return self.of(node)
        rules.audit_reverses(rules, state, expanded, search.moves)
        return self.keep(node, lift_by_children(rules, state, h, last, child, goal, search.moves), True)

    def keep(self, node: int, h: float, is_known: bool) -> float:
        """Return the node's h from now on."""
        self.h[np.uint32(node)] = max(h, self.of(node)) if is_known else h
        return self.of(node)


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
