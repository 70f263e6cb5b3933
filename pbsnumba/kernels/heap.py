"""Open for real costs, and for whole costs too spread out for buckets. It has the methods of `Buckets`.

One binary heap is ordered by f. Under any other order a second one holds the same items by priority, and the first
only supplies the lower bound. A spot says which of the two is meant.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.jit import Array, bits_of, float_of, inlined, inlined_methods
from pbsnumba.kernels.orders import BY_F, priority
from pbsnumba.kernels.tables import CLOSED

# `tie` holds the top half of h's bits above the item.
ENTRY = np.dtype([("key", "i8"), ("tie", "i8")])
COUNTERS = np.dtype([("by_f", "u4"), ("by_priority", "u4"), ("reordered", "u4"), ("to_reorder", "u4")])

_F_SPOT, _PRIORITY_SPOT = 1, 2
_ITEM = 0xFFFFFFFF
_NOISE = 0xFF  # the bits in which two sums of the same costs differ; without them, equal f values tie
_CHORE_SIZE = 2**16


@inlined
def _rise(heap: Array, place: np.uint32, key: int, tie: int) -> None:
    while place > 1:
        above = heap[np.uint32(place >> 1)]
        if key >= above["key"] + (tie < above["tie"]):
            break
        heap[place]["key"], heap[place]["tie"] = above["key"], above["tie"]
        place = np.uint32(place >> 1)
    heap[place]["key"], heap[place]["tie"] = key, tie


@inlined
def _pop(heap: Array, size: np.uint32) -> None:
    """Walk the hole down to a leaf without a branch, then let the last entry rise from there (Floyd)."""
    hole = np.uint32(1)
    while 2 * hole < size:
        left, right = heap[2 * hole], heap[2 * hole + 1]
        below = np.uint32(2 * hole + (right["key"] < left["key"] + (right["tie"] < left["tie"])))
        heap[hole]["key"], heap[hole]["tie"] = heap[below]["key"], heap[below]["tie"]
        hole = below
    _rise(heap, hole, heap[size]["key"], heap[size]["tie"])


@inlined_methods
class Heap(NamedTuple):
    by_f: Array  # both from place 1
    by_priority: Array
    counters: Array

    def clear(self, max_h: int) -> None:
        counters = self.counters[0]
        counters["by_f"] = counters["by_priority"] = counters["to_reorder"] = 0

    def push(self, order: np.void, item: int, f: float, h: float) -> int:
        counters = self.counters[0]
        if counters["by_f"] + 1 >= len(self.by_f):
            return signals.NEEDS_F_HEAP
        tie = (bits_of(h) & ~_ITEM) | item
        if order["kind"] != BY_F:
            if max(counters["by_priority"], counters["by_f"]) + 1 >= len(self.by_priority):  # room to reorder, too
                return signals.NEEDS_PRIORITY_HEAP
            counters["by_priority"] += 1
            _rise(self.by_priority, counters["by_priority"], bits_of(priority(order, f, h)) & ~_NOISE, tie)
        counters["by_f"] += 1
        _rise(self.by_f, counters["by_f"], bits_of(f) & ~_NOISE, tie)
        return signals.OK

    def lowest(self, order: np.void) -> int:
        return _F_SPOT if self.counters[0]["by_f"] else 0

    def best(self, order: np.void) -> int:
        return _PRIORITY_SPOT

    def item(self, spot: int) -> int:
        return (self.by_f if spot == _F_SPOT else self.by_priority)[1]["tie"] & _ITEM

    def f_and_h(self, spot: int) -> tuple[float, float]:
        """Return the least f, rounded down, and -1: a heap does not keep h whole."""
        return float_of(self.by_f[1]["key"]), -1.0

    def remove(self, spot: int) -> bool:
        counters = self.counters[0]
        if spot == _F_SPOT:
            heap, size = self.by_f, counters["by_f"]
            counters["by_f"] -= 1
        else:
            heap, size = self.by_priority, counters["by_priority"]
            counters["by_priority"] -= 1
        _pop(heap, size)
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        """Refill both heaps from the entries by f, a share at a time. They move only toward the front."""
        counters = self.counters[0]
        if counters["to_reorder"] == 0:
            counters["to_reorder"], counters["reordered"] = counters["by_f"], 0
            counters["by_f"] = counters["by_priority"] = 0
        first = np.int64(counters["reordered"])
        end = min(first + _CHORE_SIZE, np.int64(counters["to_reorder"]))
        counters["reordered"] = end
        for place in range(first + 1, end + 1):
            f, item = float_of(self.by_f[place]["key"]), self.by_f[place]["tie"] & _ITEM
            if f < cutoff and not nodes[item]["mark"] & CLOSED:
                self.push(order, item, f, max(f - nodes[item]["g"], 0.0))
        if end == counters["to_reorder"]:
            counters["to_reorder"] = 0
        return counters["to_reorder"] == 0
