"""Open for real costs, and for whole costs too spread out for buckets.

One binary heap is ordered by f. Under any other order a second one holds the same items by priority, and the first
only supplies the lower bound. A spot says which of the two is meant.

To keep the heap by f small, an item whose f lies a little ahead waits unsorted in a calendar: a ring of lists, each
for a narrow band of f. A list joins the heap when the search reaches its band, so the order is the heap's own.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, float_of, inlined, signed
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
from pbsnumba.kernels.open_lists.order import BY_F, NO_ESTIMATES, Estimates, plain_priority
from pbsnumba.kernels.structures import Groups, zeros
from pbsnumba.kernels.tables import CLOSED

LINK = np.dtype([("key", "i8"), ("tie", "i8"), ("next", "u4")], align=True)
COUNTERS = np.dtype(
    [(name, "i8") for name in ("band", "waiting", "links_used", "free_link", "reordered", "to_reorder")]
)
BANDS = 1024

_F_SPOT, _PRIORITY_SPOT = 1, 2
_CHORE_SIZE = 2**16


@inlined
def _band(order: np.void, key: int) -> int:
    return signed(min(float_of(key) * order["bands_per_cost"], 2.0**62))


@open_list
class Heap(NamedTuple):
    by_f: Array
    by_priority: Array
    calendar: Array  # the first link of each band; link 0 ends a list
    links: Array
    counters: Array

    @staticmethod
    def new() -> Heap:
        return Heap(
            by_f=zeros(binary_heap.ENTRY),
            by_priority=zeros(binary_heap.ENTRY),
            calendar=zeros("u4", BANDS),
            links=zeros(LINK),
            counters=zeros(COUNTERS, 1),
        )

    def growing_together(self) -> Groups:
        return [(self.by_f, self.links)]

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        for band in range(BANDS if counters["waiting"] else 0):
            self.calendar[band] = 0
        counters["band"] = counters["waiting"] = counters["links_used"] = counters["free_link"] = 0
        binary_heap.empty(self.by_f)
        binary_heap.empty(self.by_priority)
        counters["to_reorder"] = 0

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters, key, tie = self.counters[0], key_of(f), tie_of(h, item)
        if size(self.by_f) + counters["waiting"] + 1 >= len(self.by_f):
            return signals.full(self.by_f)
        if order["priority"] != BY_F:
            if max(size(self.by_priority), size(self.by_f)) + 1 >= len(self.by_priority):  # room to reorder
                return signals.full(self.by_priority)
            insert(self.by_priority, signed_key_of(plain_priority(order, f, h)), tie)
        band = _band(order, key)
        if not counters["band"] < band < counters["band"] + BANDS:
            insert(self.by_f, key, tie)
            return signals.OK
        number = np.uint32(counters["free_link"])
        if number:
            counters["free_link"] = self.links[number]["next"]
        else:
            counters["links_used"] += 1
            number = np.uint32(counters["links_used"])
        link = self.links[number]
        link["key"], link["tie"], link["next"] = key, tie, self.calendar[band & (BANDS - 1)]
        self.calendar[band & (BANDS - 1)] = number
        counters["waiting"] += 1
        return signals.OK

    def lowest(self, order: np.void, nodes: Array) -> int:
        counters = self.counters[0]
        settle(self.by_f)
        while not size(self.by_f) or counters["band"] < _band(order, self.by_f[1]["key"]):
            if not counters["waiting"]:
                if not size(self.by_f):
                    return 0
                counters["band"] = _band(order, self.by_f[1]["key"])
                break
            counters["band"] += 1
            number = self.calendar[counters["band"] & (BANDS - 1)]
            self.calendar[counters["band"] & (BANDS - 1)] = 0
            while number:
                link = self.links[number]
                if not nodes[link["tie"] & PAYLOAD]["mark"] & CLOSED:
                    insert(self.by_f, link["key"], link["tie"])
                following = link["next"]
                link["next"], counters["free_link"] = counters["free_link"], number
                counters["waiting"] -= 1
                number = following
        return _F_SPOT

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        if order["priority"] == BY_F:
            return lowest
        settle(self.by_priority)
        return _PRIORITY_SPOT

    def item(self, spot: int) -> int:
        return (self.by_f if spot == _F_SPOT else self.by_priority)[1]["tie"] & PAYLOAD

    def f(self, spot: int) -> float:
        """Return the least f, rounded down. Only deferring needs the f of another item, and it needs h too."""
        return float_of(self.by_f[1]["key"])

    def h(self, spot: int, g: float) -> float:
        return UNKNOWN_H

    def remove(self, spot: int) -> bool:
        remove_root(self.by_f if spot == _F_SPOT else self.by_priority)
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        """Refill both heaps from the entries by f, a share at a time. An order that changes uses no calendar."""
        counters = self.counters[0]
        if counters["to_reorder"] == 0:
            count = size(self.by_f)  # `lowest` has settled it
            self.clear(order)
            counters["to_reorder"], counters["reordered"] = count, 0
        first = counters["reordered"]
        counters["reordered"] = min(first + _CHORE_SIZE, counters["to_reorder"])
        for place in range(first + 1, counters["reordered"] + 1):
            f, item = float_of(self.by_f[place]["key"]), self.by_f[place]["tie"] & PAYLOAD
            if f < cutoff and not nodes[item]["mark"] & CLOSED:
                self.push(order, item, f, max(f - nodes[item]["g"], 0.0), NO_ESTIMATES)
        if counters["reordered"] == counters["to_reorder"]:
            counters["to_reorder"] = 0
        return counters["to_reorder"] == 0
