"""Open for real costs, and for whole costs too spread out for buckets. It has the methods of `Buckets`.

One binary heap is ordered by f. Under any other order a second one holds the same items by priority, and the first
only supplies the lower bound. A spot says which of the two is meant.

To keep the heap by f small, an item whose f lies a little ahead waits unsorted in a calendar: a ring of lists, each
for a narrow band of f. A list joins the heap when the search reaches its band, so the order is the heap's own.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.jit import Array, bits_of, float_of, inlined, inlined_methods, signed
from pbsnumba.kernels.orders import BY_F, priority
from pbsnumba.kernels.tables import CLOSED

# `tie` holds the top half of h's bits above the item. Entry 0 of a heap holds its size as `key`, and as `tie` whether
# the root has been removed: a child that would be the next root then takes its parent's place, and nothing moves.
ENTRY = np.dtype([("key", "i8"), ("tie", "i8")])
LINK = np.dtype([("key", "i8"), ("tie", "i8"), ("next", "u4")], align=True)
COUNTERS = np.dtype(
    [(name, "i8") for name in ("band", "waiting", "links_used", "free_link", "reordered", "to_reorder")]
)
BANDS = 1024

_F_SPOT, _PRIORITY_SPOT = 1, 2
_ITEM = 0xFFFFFFFF
_NOISE = 0xFF  # the bits in which two sums of the same costs differ; without them, equal f values tie
_CHORE_SIZE = 2**16


@inlined
def _precedes(key: int, tie: int, entry: np.void) -> bool:
    return key < entry["key"] + (tie < entry["tie"])


@inlined
def _rise(heap: Array, place: np.uint32, key: int, tie: int) -> None:
    while place > 1:
        above = heap[np.uint32(place >> 1)]
        if not _precedes(key, tie, above):
            break
        heap[place]["key"], heap[place]["tie"] = above["key"], above["tie"]
        place = np.uint32(place >> 1)
    heap[place]["key"], heap[place]["tie"] = key, tie


@inlined
def _band(order: np.void, key: int) -> int:
    return signed(min(float_of(key) * order["bands_per_cost"], 2.0**62))


@inlined
def _insert(heap: Array, key: int, tie: int) -> None:
    if heap[0]["tie"] and _precedes(key, tie, heap[1]):
        heap[0]["tie"], heap[1]["key"], heap[1]["tie"] = 0, key, tie
    else:
        heap[0]["key"] += 1
        _rise(heap, np.uint32(heap[0]["key"]), key, tie)


@inlined
def _settle(heap: Array) -> None:
    """Fill a removed root: walk the hole down to a leaf without a branch, and let the last entry rise from there."""
    if heap[0]["tie"]:
        last, hole = np.uint32(heap[0]["key"]), np.uint32(1)
        heap[0]["key"], heap[0]["tie"] = last - 1, 0
        while 2 * hole < last:
            right = heap[np.uint32(2 * hole + 1)]
            below = np.uint32(2 * hole + _precedes(right["key"], right["tie"], heap[np.uint32(2 * hole)]))
            heap[hole]["key"], heap[hole]["tie"] = heap[below]["key"], heap[below]["tie"]
            hole = below
        _rise(heap, hole, heap[last]["key"], heap[last]["tie"])


@inlined_methods
class Heap(NamedTuple):
    by_f: Array
    by_priority: Array
    calendar: Array  # the first link of each band; link 0 ends a list
    links: Array
    counters: Array

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        for band in range(BANDS if counters["waiting"] else 0):
            self.calendar[band] = 0
        counters["band"] = counters["waiting"] = counters["links_used"] = counters["free_link"] = 0
        self.by_f[0]["key"] = self.by_f[0]["tie"] = self.by_priority[0]["key"] = self.by_priority[0]["tie"] = 0
        counters["to_reorder"] = 0

    def push(self, order: np.void, item: int, f: float, h: float) -> int:
        counters, key, tie = self.counters[0], bits_of(f) & ~_NOISE, (bits_of(h) & ~_ITEM) | item
        if self.by_f[0]["key"] + counters["waiting"] + 1 >= len(self.by_f):  # `links` is as long
            return signals.NEEDS_F_HEAP
        if order["kind"] != BY_F:
            if max(self.by_priority[0]["key"], self.by_f[0]["key"]) + 1 >= len(self.by_priority):  # room to reorder
                return signals.NEEDS_PRIORITY_HEAP
            _insert(self.by_priority, bits_of(priority(order, f, h)) & ~_NOISE, tie)
        band = _band(order, key)
        if not counters["band"] < band < counters["band"] + BANDS:
            _insert(self.by_f, key, tie)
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
        _settle(self.by_f)
        while not self.by_f[0]["key"] or counters["band"] < _band(order, self.by_f[1]["key"]):
            if not counters["waiting"]:
                if not self.by_f[0]["key"]:
                    return 0
                counters["band"] = _band(order, self.by_f[1]["key"])
                break
            counters["band"] += 1
            number = self.calendar[counters["band"] & (BANDS - 1)]
            self.calendar[counters["band"] & (BANDS - 1)] = 0
            while number:
                link = self.links[number]
                if not nodes[link["tie"] & _ITEM]["mark"] & CLOSED:
                    _insert(self.by_f, link["key"], link["tie"])
                following = link["next"]
                link["next"], counters["free_link"] = counters["free_link"], number
                counters["waiting"] -= 1
                number = following
        return _F_SPOT

    def best(self, order: np.void, lowest: int) -> int:
        if order["kind"] == BY_F:
            return lowest
        _settle(self.by_priority)
        return _PRIORITY_SPOT

    def item(self, spot: int) -> int:
        return (self.by_f if spot == _F_SPOT else self.by_priority)[1]["tie"] & _ITEM

    def f(self, spot: int) -> float:
        """Return the least f, rounded down. Only deferring needs the f of another item, and it needs h too."""
        return float_of(self.by_f[1]["key"])

    def h(self, spot: int, g: float) -> float:
        return -1.0

    def remove(self, spot: int) -> bool:
        (self.by_f if spot == _F_SPOT else self.by_priority)[0]["tie"] = 1
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        """Refill both heaps from the entries by f, a share at a time. An order that changes uses no calendar."""
        counters = self.counters[0]
        if counters["to_reorder"] == 0:
            size = self.by_f[0]["key"]  # `lowest` has settled it
            self.clear(order)
            counters["to_reorder"], counters["reordered"] = size, 0
        first = counters["reordered"]
        counters["reordered"] = min(first + _CHORE_SIZE, counters["to_reorder"])
        for place in range(first + 1, counters["reordered"] + 1):
            f, item = float_of(self.by_f[place]["key"]), self.by_f[place]["tie"] & _ITEM
            if f < cutoff and not nodes[item]["mark"] & CLOSED:
                self.push(order, item, f, max(f - nodes[item]["g"], 0.0))
        if counters["reordered"] == counters["to_reorder"]:
            counters["to_reorder"] = 0
        return counters["to_reorder"] == 0
