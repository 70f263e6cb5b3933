"""The queue of Dijkstra's algorithm: a bucket for each small distance, and a heap for the large ones."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Index
from pbsnumba.kernels.compiling import Array, inlined_methods, lowest_bit, seldom, signed
from pbsnumba.kernels.open_lists import binary_heap

LINK = np.dtype([("item", "u4"), ("next", "u4")])  # link 0 ends a chain
EMPTY = -1  # in place of a distance

_BUCKETS = 1024
_WORDS = _BUCKETS // 64


@inlined_methods
class Queue(NamedTuple):
    """It is empty between two uses. Its user counts the links, so that the count can stay in a register."""

    heads: Array
    filled: Array  # a bit for each bucket
    links: Array
    heap: Array

    @staticmethod
    def new(pushes: int) -> Queue:
        return Queue(
            heads=np.zeros(_BUCKETS, np.uint32),
            filled=np.zeros(_WORDS, np.int64),
            links=np.zeros(pushes + 1, LINK),
            heap=np.zeros(pushes + 3, binary_heap.ENTRY),
        )

    def push(self, used: int, distance: int, item: Index) -> int:
        """Return the number of links that are used now."""
        link = self.links[np.uint64(used + 1)]
        link["item"] = item
        if seldom(distance >= _BUCKETS):
            link["next"] = 0
            binary_heap.insert(self.heap, distance, used + 1)
        else:
            link["next"], self.heads[np.uint64(distance)] = self.heads[np.uint64(distance)], used + 1
            self.filled[np.uint64(distance >> 6)] |= signed(1) << (distance & 63)
        return used + 1

    def take(self, least: int) -> tuple[int, np.uint32]:
        """Remove a chain of items with the least distance, which is not below `least`. Return that, and its top."""
        word = least >> 6
        while word < _WORDS:
            bits = self.filled[np.uint64(word)]
            if bits:
                distance = (word << 6) + lowest_bit(bits)
                top, self.heads[np.uint64(distance)] = self.heads[np.uint64(distance)], 0
                self.filled[np.uint64(word)] = bits ^ (signed(1) << (distance & 63))
                return distance, top
            word += 1
        binary_heap.settle(self.heap)
        if not binary_heap.size(self.heap):
            return EMPTY, np.uint32(0)
        binary_heap.remove_root(self.heap)
        return self.heap[1]["key"], np.uint32(self.heap[1]["tie"])

    def clear(self) -> None:
        binary_heap.empty(self.heap)
        while self.take(0)[1]:
            pass
