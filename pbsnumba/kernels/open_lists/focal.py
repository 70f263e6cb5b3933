"""Open for any order: one that reads d, a guide or the depth, or that chooses among the nodes under a moving limit.

The limit is on an estimate: f, or for EES and BEES f̂, which is f corrected by the mean one-step errors of h and d that
the search has seen (Thayer and Ruml, IJCAI 2011). Every item is in a heap by f. It waits in a second heap, by estimate,
until the limit reaches it, and then moves to the focal heap. So a change of the limit touches only the items that it
concerns.

A spot is the number of an entry. An entry dies when it is removed or cut off, or its node is closed or reached more
cheaply. Only EES and BEES defer children here, and only at unit costs, where d is h.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import raised
from pbsnumba.kernels.compiling import Array, float_of, signed
from pbsnumba.kernels.contract import Rules, steps_left
from pbsnumba.kernels.open_lists import binary_heap
from pbsnumba.kernels.open_lists.binary_heap import (
    PAYLOAD,
    insert,
    key_of,
    remove_root,
    settle,
    signed_key_of,
    size,
    tie_of,
)
from pbsnumba.kernels.open_lists.contract import UNKNOWN_H, open_list
from pbsnumba.kernels.open_lists.order import Estimates, priority
from pbsnumba.kernels.structures import Groups, zeros
from pbsnumba.kernels.tables import CLOSED, NODE_LIMIT

ENTRY = np.dtype(
    [(name, "f8") for name in ("f", "h", "estimate", "distance", "guide")] + [("depth", "u4"), ("item", "u4")]
)
COUNTERS = np.dtype(
    [
        (name, "f8")
        for name in ("cutoff", "keyed_bound", "f_rise", "d_rise", "h_errors", "d_errors", "stretch", "h_error")
    ]
    + [(name, "i8") for name in ("entries_used", "observed", "rekeyed", "to_rekey", "tells_h", "turn")]
)

_MAX_D_ERROR = 0.99  # at 1, the goal would never come closer
_REKEYS_PER_STAY = 16  # about how often an item is ranked again while the bound rises by its weight
_CHORE_SIZE = 2**16


@open_list
class Focal(NamedTuple):
    entries: Array  # entry 0 is never used; no heap is longer
    by_f: Array
    by_estimate: Array  # for EES, and in round-robin search for the items that no longer wait
    waiting: Array
    focal: Array
    counters: Array

    @staticmethod
    def new() -> Focal:
        return Focal(
            entries=zeros(ENTRY),
            by_f=zeros(binary_heap.ENTRY),
            by_estimate=zeros(binary_heap.ENTRY),
            waiting=zeros(binary_heap.ENTRY),
            focal=zeros(binary_heap.ENTRY),
            counters=zeros(COUNTERS, 1),
        )

    def growing_together(self) -> Groups:
        return [(self.entries, self.by_f, self.by_estimate, self.waiting, self.focal)]

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        binary_heap.empty(self.by_f)
        binary_heap.empty(self.by_estimate)
        binary_heap.empty(self.waiting)
        binary_heap.empty(self.focal)
        counters["entries_used"], counters["observed"], counters["to_rekey"] = 0, 0, 0
        counters["turn"] = 0
        counters["tells_h"] = order["corrects"] and order["is_whole"]
        counters["cutoff"] = math.inf
        counters["h_errors"], counters["d_errors"], counters["f_rise"] = 0.0, 0.0, math.inf
        counters["h_error"], counters["stretch"], counters["keyed_bound"] = 0.0, 1.0, order["bound"]

    def estimates(self) -> bool:
        return True

    def steps_left(self, rules: Rules, state: Array, goal: Array, h: float, least_cost: float) -> float:
        return steps_left(rules, state, goal, h, least_cost)

    def observe(self, f_rise: float, d_rise: float) -> None:
        counters = self.counters[0]
        if f_rise < counters["f_rise"] or (f_rise == counters["f_rise"] and d_rise < counters["d_rise"]):
            counters["f_rise"], counters["d_rise"] = f_rise, d_rise

    def learn(self) -> None:
        """Add the errors of the last expansion's best child to the means."""
        counters = self.counters[0]
        if counters["f_rise"] < math.inf:
            counters["observed"] += 1
            counters["h_errors"] += counters["f_rise"]
            counters["d_errors"] += counters["d_rise"]
            counters["f_rise"] = math.inf
            counters["h_error"] = max(counters["h_errors"] / counters["observed"], 0.0)  # so that f̂ ≥ f
            counters["stretch"] = 1 / (1 - min(counters["d_errors"] / counters["observed"], _MAX_D_ERROR))

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters = self.counters[0]
        number = counters["entries_used"] + 1
        if number + 1 >= len(self.entries):
            return signals.full(self.entries)
        counters["entries_used"] = number
        entry = self.entries[number]
        d, entry["guide"], entry["depth"] = estimates
        entry["item"], entry["f"], entry["h"], entry["distance"] = item, f, h, d * counters["stretch"]
        entry["estimate"] = f + entry["distance"] * counters["h_error"]
        insert(self.by_f, key_of(f), tie_of(h, number))
        if order["is_ees"]:
            insert(self.by_estimate, key_of(entry["estimate"]), tie_of(d, number))
        if order["takes_turns"]:
            entry["distance"] = d
            insert(self.waiting, key_of(f), tie_of(h, number))
        else:
            self.place(order, number, order["bound"])
        return signals.OK

    def place(self, order: np.void, number: int, limit: float) -> None:
        entry = self.entries[number]
        heap, rank, tie = self.focal, entry["distance"], entry["estimate"]
        if entry["estimate"] > limit:
            heap, rank = self.waiting, entry["estimate"]
        elif not order["corrects"]:
            estimates = entry["distance"], entry["guide"], np.float64(entry["depth"])
            rank, tie = (
                priority(order, entry["f"], entry["h"], estimates),
                entry["f"] if order["ties_by_f"] else entry["h"],
            )
        insert(heap, signed_key_of(rank), tie_of(tie, number))

    def live_top(self, heap: Array, nodes: Array) -> int:
        """Return the number of a heap's first entry that is not dead, or 0."""
        while True:
            settle(heap)
            if not size(heap):
                return 0
            number = heap[1]["tie"] & PAYLOAD
            entry = self.entries[number]
            node, is_deferred = nodes[entry["item"] & (NODE_LIMIT - 1)], entry["item"] >= NODE_LIMIT
            is_current = node["mark"] & CLOSED == is_deferred and node["g"] + is_deferred + entry["h"] >= entry["f"]
            if is_current and entry["f"] < self.counters[0]["cutoff"]:
                return number
            remove_root(heap)

    def lowest(self, order: np.void, nodes: Array) -> int:
        return self.live_top(self.by_f, nodes)

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        limit, least = order["bound"], lowest
        if order["corrects"]:
            self.learn()
        if order["takes_turns"]:
            return self.in_turn(order, lowest, nodes)
        if order["is_ees"]:
            least = self.live_top(self.by_estimate, nodes)
            limit = raised(order["weight"] * self.entries[least]["estimate"], False)
        while True:
            heap = self.waiting
            number = self.live_top(heap, nodes)
            if not number or self.entries[number]["estimate"] > limit:
                heap = self.focal
                number = self.live_top(heap, nodes)
                if not number or self.entries[number]["estimate"] <= limit:  # the limit of EES can fall
                    break
            remove_root(heap)
            self.place(order, number, limit)
        if number and self.entries[number]["estimate"] <= order["bound"]:
            return number
        return least if self.entries[least]["estimate"] <= order["bound"] else lowest

    def in_turn(self, order: np.void, lowest: int, nodes: Array) -> int:
        """Here an item waits until its f is within the bound, and then enters the heaps by d and by f̂."""
        while True:
            number = self.live_top(self.waiting, nodes)
            entry = self.entries[number]
            if not number or entry["f"] > order["bound"]:
                break
            remove_root(self.waiting)
            insert(self.focal, key_of(entry["distance"]), tie_of(entry["f"], number))
            insert(self.by_estimate, key_of(entry["estimate"]), tie_of(entry["distance"], number))
        turn = self.counters[0]["turn"] % 3
        best = 0 if turn == 2 else self.live_top(self.by_estimate if turn else self.focal, nodes)
        return best if best else lowest

    def item(self, spot: int) -> int:
        return signed(self.entries[spot]["item"])

    def f(self, spot: int) -> float:
        return float_of(key_of(self.entries[spot]["f"]))  # rounded down, as the heap by f has it

    def h(self, spot: int, g: float) -> float:
        """A real h that was found from its parent's may miss 0 at a goal. Without h, nothing is deferred."""
        return self.entries[spot]["h"] if self.counters[0]["tells_h"] else UNKNOWN_H

    def depth(self, spot: int) -> float:
        return np.float64(self.entries[spot]["depth"])

    def remove(self, spot: int) -> bool:
        self.entries[spot]["h"] = -math.inf
        self.counters[0]["turn"] += 1
        return False

    def is_outdated(self, order: np.void) -> bool:
        step = 1 + (order["weight"] - 1) / _REKEYS_PER_STAY
        return order["reads_bound"] and order["bound"] > step * self.counters[0]["keyed_bound"]

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        """Refill the focal heap from itself."""
        counters = self.counters[0]
        counters["cutoff"] = cutoff
        if counters["to_rekey"] == 0:
            settle(self.focal)
            counters["to_rekey"], counters["rekeyed"], counters["keyed_bound"] = size(self.focal), 0, order["bound"]
            binary_heap.empty(self.focal)
        first = counters["rekeyed"]
        counters["rekeyed"] = min(first + _CHORE_SIZE, counters["to_rekey"])
        for place in range(first + 1, counters["rekeyed"] + 1):
            self.place(order, self.focal[place]["tie"] & PAYLOAD, order["bound"])
        if counters["rekeyed"] == counters["to_rekey"]:
            counters["to_rekey"] = 0
        return counters["to_rekey"] == 0
