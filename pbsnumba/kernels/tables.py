"""Node tables: from a state to its node, which holds the cheapest known path to it.

All kinds have the same methods, and start a search without clearing what the last one left. A twin table holds two
nodes for a state, one for each side of a bidirectional search, and `node_of` returns the first.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, inlined_methods, prefetch, signed, with_defaults
from pbsnumba.kernels.contract import NO_MOVE
from pbsnumba.kernels.states import copy_state, hash_of

NODE = np.dtype([("g", "f8"), ("parent", "u4"), ("move", "u2"), ("mark", "u2")])
COMPACT_NODE = np.dtype([("parent", "u4"), ("g", "u2"), ("move", "u1"), ("mark", "u1")])
CLOSED = 1  # the lowest bit of a mark
NODE_LIMIT = 2**31  # an open list keeps the top bit of a node's number for itself

DENSE_COUNTERS = np.dtype([("stride", "u4"), ("epoch", "u2")])
HASH_COUNTERS = np.dtype([("count", "u4"), ("bits", "u4"), ("cleared", "u8"), ("indexed", "u8")])

_LAST_EPOCH = 2**16 - 2
_FIRST_BITS = 8
_CHORE_SIZE = 2**17  # slots cleared or nodes indexed between two looks at the clock


@inlined_methods
class DenseTable(NamedTuple):
    """For states of one word that is small enough to be the node's number. A node is in use if it bears the epoch."""

    nodes: Array
    counters: Array

    def words(self) -> int:
        return 1

    def waits(self) -> bool:
        """Whether a child gains by waiting between `screen` and `node_of`."""
        return False

    def clear(self, stride: int) -> None:
        counters = self.counters[0]
        counters["stride"] = stride
        if counters["epoch"] == _LAST_EPOCH:
            for node in range(len(self.nodes)):
                self.nodes[node]["mark"] = 0
            counters["epoch"] = 0
        counters["epoch"] += 2

    def screen(self, state: Array, g: float) -> int:
        """Return the state's key for `node_of`, or -1 if it is plain already that the path is no cheaper."""
        key = self.rank(state)
        return -1 if self.has_cheaper(key, g) else signed(np.uint32(key))

    def rank(self, state: Array) -> int:
        return state[0]

    def unrank(self, number: int, state: Array) -> None:
        state[0] = number

    def has_cheaper(self, key: int, g: float) -> bool:
        node = self.nodes[np.uint32(key)]
        return node["mark"] >= self.counters[0]["epoch"] and is_no_cheaper(g, node["g"])

    def fetch(self, node: int) -> None:
        """Start fetching a node that is about to be expanded."""

    def warm(self, key: int) -> None:
        """Start fetching what `node_of` will read once the key's slot has arrived."""

    def node_of(self, key: int, state: Array) -> int:
        """Return the state's node, new with an infinite g if need be, or minus a signal if there is no room."""
        return self.claim(key)

    def claim(self, key: int) -> int:
        node, epoch = self.nodes[np.uint32(key)], self.counters[0]["epoch"]
        if node["mark"] < epoch:
            node["g"], node["mark"] = math.inf, epoch
            prefetch(self.nodes, key - self.counters[0]["stride"])
            prefetch(self.nodes, key + self.counters[0]["stride"])
        return signed(np.uint32(key))

    def load(self, node: int, state: Array) -> None:
        self.unrank(node, state)

    def move_into(self, node: int) -> int:
        return signed(self.nodes[node]["move"])

    def unreached(self) -> float:
        return math.inf

    def make_room(self) -> int:
        """Do a bounded share of the work that `node_of` is waiting for. Return a signal."""
        return signals.OK


@inlined_methods
class TwinDenseTable(DenseTable):
    def screen_for(self, side: int, state: Array, g: float) -> int:
        """As `screen`, for the path of one side."""
        key = 2 * self.rank(state)
        return -1 if self.has_cheaper(key + side, g) else key

    def node_of(self, key: int, state: Array) -> int:
        self.claim(key + 1)
        return self.claim(key)

    def load(self, node: int, state: Array) -> None:
        self.unrank(node >> 1, state)


class _Ranked(NamedTuple):
    """A dense table's arrays, with rules that number the states."""

    nodes: Array
    counters: Array
    rules: Any
    width: int

    def words(self) -> int:
        return self.rules.words(self.width)

    def rank(self, state: Array) -> int:
        return self.rules.rank(state)

    def unrank(self, number: int, state: Array) -> None:
        self.rules.unrank(number, state)


RANKED = {
    dense: inlined_methods(with_defaults(type(f"Ranked{dense.__name__}", (_Ranked,), {}), dense))
    for dense in (DenseTable, TwinDenseTable)
}


@inlined_methods
class HashTable(NamedTuple):
    """Open addressing, at most half full. A slot holds its node's number + 1, and hash bits in the bits left over.

    Every search starts on the first few slots and doubles their number as it goes, so a small one stays in the cache.
    """

    nodes: Array
    states: Array
    slots: Array
    counters: Array

    def words(self) -> int:
        return self.states.shape[1]

    def sides(self) -> int:
        return 1

    def waits(self) -> bool:
        return True

    def clear(self, stride: int) -> None:
        counters = self.counters[0]
        counters["count"] = counters["indexed"] = 0
        counters["bits"], counters["cleared"] = _FIRST_BITS, 1 << _FIRST_BITS
        for slot in range(1 << _FIRST_BITS):
            self.slots[slot] = 0

    def screen(self, state: Array, g: float) -> int:
        key = signed(hash_of(state, self.words()))
        prefetch(self.slots, key >> (63 - self.counters[0]["bits"]))
        return key

    def warm(self, key: int) -> None:
        bits = self.counters[0]["bits"]
        held, mask = signed(self.slots[np.uint32(key >> (63 - bits))]), (1 << signed(bits)) - 1
        self.fetch(((held & mask) - 1) * self.sides() if (held ^ key) & 0xFFFFFFFF & ~mask == 0 else 0)

    def fetch(self, node: int) -> None:
        prefetch(self.states, node // self.sides())
        prefetch(self.nodes, node)

    def node_of(self, key: int, state: Array) -> int:
        counters = self.counters[0]
        count, mask = signed(counters["count"]), (1 << signed(counters["bits"])) - 1
        if count > self.capacity(mask) or counters["indexed"] < counters["count"]:
            return -signals.NEEDS_SLOTS
        slot, tag = (key >> (63 - counters["bits"])) & mask, key & 0xFFFFFFFF & ~mask
        while self.slots[np.uint32(slot)]:
            held = signed(self.slots[np.uint32(slot)])
            if held & ~mask == tag:
                node, difference = np.uint32((held & mask) - 1), 0
                for word in range(self.words()):
                    difference |= self.states[node, word] ^ state[word]
                if difference == 0:
                    return signed(node) * self.sides()
            slot = (slot + 1) & mask
        if count * self.sides() == len(self.nodes):
            return -signals.NEEDS_NODES
        self.slots[np.uint32(slot)] = tag | (count + 1)
        copy_state(state, self.states[count], self.words())
        for side in range(self.sides()):
            new = self.nodes[np.uint32(count * self.sides() + side)]
            new["g"], new["mark"] = self.unreached(), 0
        counters["count"] = counters["indexed"] = count + 1
        return count * self.sides()

    def load(self, node: int, state: Array) -> None:
        copy_state(self.states[np.uint32(node // self.sides())], state, len(state))

    def move_into(self, node: int) -> int:
        return signed(self.nodes[node]["move"])

    def unreached(self) -> float:
        return math.inf

    def capacity(self, slots: int) -> int:
        return slots >> 1

    def make_room(self) -> int:
        counters = self.counters[0]
        count, bits = signed(counters["count"]), signed(counters["bits"])
        if count == counters["indexed"]:
            # Fewer rounds matter more than size while it fits in the cache, or in slots that are there already.
            bits += 2 if bits < 18 or 4 << bits <= len(self.slots) else 1
            if 1 << bits > len(self.slots):
                return signals.NEEDS_SLOTS
            counters["bits"] = bits
            counters["cleared"] = counters["indexed"] = 0
        mask, first = (1 << bits) - 1, signed(counters["cleared"])
        end = min(first + 16 * _CHORE_SIZE, mask + 1)
        counters["cleared"] = end
        for slot in range(first, end):
            self.slots[np.uint64(slot)] = 0
        if end > mask:
            first = signed(counters["indexed"])
            end = min(first + _CHORE_SIZE, count)
            counters["indexed"] = end
            for node in range(first, end):
                prefetch(self.slots, signed(hash_of(self.states[min(node + 16, end - 1)], self.words())) >> (63 - bits))
                key = signed(hash_of(self.states[node], self.words()))
                slot = key >> (63 - bits)
                while self.slots[np.uint32(slot)]:
                    slot = (slot + 1) & mask
                self.slots[np.uint32(slot)] = (key & 0xFFFFFFFF & ~mask) | (node + 1)
        return signals.OK


@inlined_methods
class TwinHashTable(HashTable):
    def sides(self) -> int:
        return 2

    def screen_for(self, side: int, state: Array, g: float) -> int:
        return self.screen(state, g)


@inlined_methods
class CompactTable(HashTable):
    """For searches that fill the memory with states of one word: half the node, and fuller slots."""

    def words(self) -> int:
        return 1

    def move_into(self, node: int) -> int:
        return NO_MOVE if self.nodes[node]["move"] == NO_MOVE & 0xFF else signed(self.nodes[node]["move"])

    def unreached(self) -> float:
        return 65_535.0

    def capacity(self, slots: int) -> int:
        return slots - (slots >> 2)
