"""Open for rectangle search (Lemons et al., AAAI 2024): a queue for each depth, and a turn for each in every round.

Round i takes one node at each depth, the shallowest first, and i nodes at the deepest. A queue is a pairing heap, by
priority and then greater g. Equal entries hang in a chain behind one of them, so most moves touch no heap.

A spot is the number of an entry, and 0 is none.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, signed
from pbsnumba.kernels.contract import Rules, steps_left
from pbsnumba.kernels.open_lists.contract import UNKNOWN_H, open_list
from pbsnumba.kernels.open_lists.order import Estimates, priority
from pbsnumba.kernels.structures import zeros
from pbsnumba.kernels.tables import CLOSED

_RECENT = 4  # entries that a queue remembers, in case an equal one comes
_GONE = math.inf  # as an entry's f

ENTRY = np.dtype(
    [(name, "f8") for name in ("rank", "f", "h")] + [(name, "u4") for name in ("item", "child", "sibling", "equal")]
)
QUEUE = np.dtype([("root", "u4"), ("recent", "u4", (_RECENT,))])
COUNTERS = np.dtype(
    [(name, "i8") for name in ("used", "queues", "shallowest", "depth", "deepest", "round", "turns", "scan_at")]
    + [("tells_h", "i8"), ("cutoff", "f8"), ("least_f", "f8")]
)


@open_list
class Rectangle(NamedTuple):
    entries: Array
    queues: Array  # by depth
    counters: Array

    @staticmethod
    def new() -> Rectangle:
        return Rectangle(zeros(ENTRY), zeros(QUEUE), zeros(COUNTERS, 1))

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        counters["used"] = counters["queues"] = counters["shallowest"] = counters["depth"] = counters["deepest"] = 0
        counters["round"], counters["turns"], counters["scan_at"] = 0, 1, 0
        counters["tells_h"], counters["cutoff"] = order["is_whole"], math.inf

    def estimates(self) -> bool:
        return True

    def steps_left(self, rules: Rules, state: Array, goal: Array, h: float, least_cost: float) -> float:
        return steps_left(rules, state, goal, h, least_cost)

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters, depth = self.counters[0], signed(estimates[2])
        number = counters["used"] + 1
        if number == len(self.entries):
            return signals.full(self.entries)
        if depth >= len(self.queues):
            return signals.full(self.queues)
        for new in range(counters["queues"], depth + 1):
            counters["queues"], self.queues[new]["root"] = new + 1, 0
            for place in range(_RECENT):
                self.queues[new]["recent"][place] = 0
        counters["shallowest"] = min(counters["shallowest"], depth)  # a batched guide's children come late
        queue, entry = self.queues[np.uint64(depth)], self.entries[np.uint64(number)]
        counters["used"], rank = number, priority(order, f, h, estimates)
        entry["rank"], entry["f"], entry["h"], entry["item"] = rank, f, h, item
        entry["child"] = entry["sibling"] = entry["equal"] = 0
        slot = np.uint64(signed(min(abs(rank), 1e9)) >> 1 & _RECENT - 1)
        recent = self.entries[queue["recent"][slot]]
        if queue["recent"][slot] and recent["rank"] == rank and recent["f"] == f and recent["h"] == h:
            entry["equal"], recent["equal"] = recent["equal"], number
        else:
            queue["root"], queue["recent"][slot] = self.meld(signed(queue["root"]), number), number
        return signals.OK

    def meld(self, one: int, other: int) -> int:
        if not one or not other:
            return one | other
        first, second = self.entries[np.uint64(one)], self.entries[np.uint64(other)]
        is_deeper = second["f"] - second["h"] >= first["f"] - first["h"]
        if second["rank"] < first["rank"] or (second["rank"] == first["rank"] and is_deeper):
            one, other, first, second = other, one, second, first
        second["sibling"], first["child"] = first["child"], other
        return one

    def pop(self, queue: np.void) -> None:
        """The last of a chain goes first. Then the root's children are melded in pairs, and the pairs into one."""
        root = self.entries[queue["root"]]
        if root["equal"]:
            equal = self.entries[root["equal"]]
            root["equal"], equal["f"] = equal["equal"], _GONE
            return
        root["f"], one, pairs, whole = _GONE, signed(root["child"]), 0, 0
        while one:
            other = signed(self.entries[np.uint64(one)]["sibling"])
            rest = signed(self.entries[np.uint64(other)]["sibling"]) if other else 0
            pair = self.meld(one, other)
            self.entries[np.uint64(pair)]["sibling"], pairs, one = pairs, pair, rest
        while pairs:
            rest = signed(self.entries[np.uint64(pairs)]["sibling"])
            whole, pairs = self.meld(whole, pairs), rest
        queue["root"] = whole

    def lowest(self, order: np.void, nodes: Array) -> int:
        """Return the entry whose turn it is. Entries that are closed or cut off take no turn."""
        counters = self.counters[0]
        while counters["shallowest"] < counters["queues"]:
            while counters["turns"] and counters["depth"] < counters["queues"]:
                queue = self.queues[np.uint64(counters["depth"])]
                if not queue["root"]:
                    break
                spot = signed(self.entries[queue["root"]]["equal"] or queue["root"])
                entry = self.entries[np.uint64(spot)]
                node = nodes[entry["item"]]
                if (
                    entry["f"] < counters["cutoff"]
                    and not node["mark"] & CLOSED
                    and node["g"] + entry["h"] >= entry["f"]
                ):
                    return spot
                self.pop(queue)
            self.next_depth()
        return 0

    def next_depth(self) -> None:
        counters = self.counters[0]
        if counters["depth"] == counters["shallowest"] and not self.queues[counters["depth"]]["root"]:
            counters["shallowest"] += 1  # only a shallower node could fill it again
        counters["depth"] += 1
        if counters["depth"] > counters["deepest"]:
            while counters["queues"] > counters["shallowest"] and not self.queues[counters["queues"] - 1]["root"]:
                counters["queues"] -= 1
            counters["depth"], counters["deepest"] = counters["shallowest"], counters["queues"] - 1
            counters["round"] += 1
        counters["turns"] = counters["round"] if counters["depth"] == counters["deepest"] else 1

    def least_f(self, lowest: int) -> float:
        """No entry is kept by f, so look through all now and then. A bound that was true stays true."""
        counters = self.counters[0]
        if counters["used"] >= counters["scan_at"]:
            counters["scan_at"], least = counters["used"] + counters["used"] // 2 + 1, math.inf
            for number in range(1, counters["used"] + 1):
                least = min(least, self.entries[np.uint64(number)]["f"])
            counters["least_f"] = least
        return counters["least_f"]

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        return lowest

    def item(self, spot: int) -> int:
        return signed(self.entries[np.uint64(spot)]["item"])

    def f(self, spot: int) -> float:
        return self.entries[np.uint64(spot)]["f"]

    def h(self, spot: int, g: float) -> float:
        return self.entries[np.uint64(spot)]["h"] if self.counters[0]["tells_h"] else UNKNOWN_H

    def depth(self, spot: int) -> float:
        return np.float64(self.counters[0]["depth"])

    def remove(self, spot: int) -> bool:
        counters = self.counters[0]
        self.pop(self.queues[np.uint64(counters["depth"])])
        counters["turns"] -= 1
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        self.counters[0]["cutoff"] = cutoff
        return True
