"""A guide: an estimate of the cost to go that orders a search, and proves nothing."""

from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, call_back, inlined_methods
from pbsnumba.kernels.compiling.absent import Absent
from pbsnumba.kernels.contract import Rules
from pbsnumba.kernels.loops.records import SearchState

IN_PYTHON, IN_KERNEL = 0, 1  # in place of an address

_NEAR_ZERO = 1e-3  # a real h that is found from its parent's may miss 0 at a goal
_GREATEST = 1e150  # so that a priority may square it


@inlined_methods
class Guidance(NamedTuple):
    address: int
    row: Array  # for a state, as the guide sees it
    goal_row: Array
    estimator: Any = Absent()  # a learned guide or a domain's own, in place of a function

    def evaluate(self, rules: Rules, search: SearchState, goal: Array) -> int:
        """Give each staged child its guide's value, unless that has been done. Return a signal."""
        progress = search.progress[0]
        if self.address == IN_PYTHON and not progress["is_guided"]:
            return signals.NEEDS_GUIDE
        for index in range(progress["admitted"], progress["staged"]):
            child, state = search.children[index], search.child_states[index]
            if not progress["is_guided"]:
                rules.unpack(state, self.row)
                if self.estimator.is_on():
                    child["guide"] = self.estimator.estimate(self.row, child["h"])
                else:
                    child["guide"] = call_back(self.address, (self.row, self.goal_row))
            is_goal = child["h"] <= _NEAR_ZERO and rules.is_goal(state, goal)
            child["guide"] = 0.0 if is_goal else min(max(child["guide"], 0.0), _GREATEST)
        progress["is_guided"] = True
        return signals.OK

    def is_on(self) -> bool:
        return True

    def next_best(self, open_list: Any, order: np.void, nodes: Array) -> int:
        """Return the spot of a node that may join the block, or 0. Python is to get many states at a time."""
        lowest = open_list.lowest(order, nodes) if self.address == IN_PYTHON else 0
        return open_list.best(order, lowest, nodes) if lowest else 0
