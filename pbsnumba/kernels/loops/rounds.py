"""The rounds of ARA* (Likhachev, Gordon and Thrun, NIPS 2003).

A round expands a node once at most. If the node is then reached more cheaply, it waits for the next round, which has a
lower weight.
"""

from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined_methods
from pbsnumba.kernels.contract import Rules
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.open_lists.contract import UNKNOWN_H
from pbsnumba.kernels.open_lists.order import NO_ESTIMATES
from pbsnumba.kernels.structures import zeros
from pbsnumba.kernels.tables import CLOSED

WAITER = np.dtype([("f", "f8"), ("h", "f8"), ("node", "u4")], align=True)
COUNTERS = np.dtype([("round", "u4"), ("waiting", "u4")])

_LEAST_EXCESS = 0.01  # of a weight over 1


@inlined_methods
class Rounds(NamedTuple):
    closed_in: Array  # by node; it means something only for a closed one
    waiters: Array
    counters: Array

    @staticmethod
    def new() -> Rounds:
        return Rounds(closed_in=zeros("u4"), waiters=zeros(WAITER), counters=zeros(COUNTERS, 1))

    def is_on(self) -> bool:
        return True

    def clear(self) -> None:
        self.counters[0]["round"], self.counters[0]["waiting"] = 0, 0

    def make_room(self, node: int) -> int:
        if node >= len(self.closed_in):
            return signals.full(self.closed_in)
        return signals.full(self.waiters) if self.counters[0]["waiting"] == len(self.waiters) else signals.OK

    def close(self, node: int) -> None:
        self.closed_in[node] = self.counters[0]["round"]

    def holds_back(self, node: int, f: float, h: float) -> bool:
        """Make a closed node wait, if this round has closed it."""
        counters = self.counters[0]
        if self.closed_in[node] != counters["round"]:
            return False
        waiter = self.waiters[counters["waiting"]]
        waiter["node"], waiter["f"], waiter["h"] = node, f, h
        counters["waiting"] += 1
        return True

    def ends_at(self, rules: Rules, search: SearchState, state: Array, goal: Array, g: float, h: float) -> bool:
        """A round is over when its best node ranks no better than the incumbent."""
        weight = search.order[0]["weight"]
        h = rules.heuristic(state, goal) if h == UNKNOWN_H else h
        return weight > 1 and g + weight * h >= search.progress[0]["cutoff"]

    def has_waiters(self) -> bool:
        return self.counters[0]["waiting"] > 0

    def lower_weight(self, order: np.void, proven: float) -> None:
        """Begin a round at half the weight's excess over 1, or at the ratio that is proven already if that is less."""
        excess = min((order["weight"] - 1) / 2, proven - 1)
        order["weight"] = 1 + excess if excess >= _LEAST_EXCESS else 1.0
        self.counters[0]["round"] += 1

    def release(self, open_list: Any, order: np.void, nodes: Array, cutoff: float) -> int:
        """Move the waiting nodes to Open, the latest and so cheapest path to each first. Return a signal."""
        counters = self.counters[0]
        while counters["waiting"]:
            waiter = self.waiters[counters["waiting"] - 1]
            if nodes[waiter["node"]]["mark"] & CLOSED and waiter["f"] < cutoff:
                signal = open_list.push(order, waiter["node"], waiter["f"], waiter["h"], NO_ESTIMATES)
                if signal:
                    return signal
                nodes[waiter["node"]]["mark"] -= CLOSED
            counters["waiting"] -= 1
        return signals.OK
