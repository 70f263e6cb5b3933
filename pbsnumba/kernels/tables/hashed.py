"""Tables that find a state by its hash, for spaces of any size."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined_methods, prefetch, signed
from pbsnumba.kernels.contract import NO_MOVE
from pbsnumba.kernels.states import copy_state, hash_of
from pbsnumba.kernels.structures import FIRST_LENGTH, Groups, state_type, zeros
from pbsnumba.kernels.tables.nodes import NODE

_COMPACT_NODE = np.dtype([("parent", "u4"), ("g", "u2"), ("move", "u1"), ("mark", "u1")])
_COUNTERS = np.dtype([("count", "u4"), ("bits", "u4"), ("cleared", "i8"), ("indexed", "i8")])

_FIRST_BITS = 8
_CHORE_SIZE = 2**17  # slots cleared or nodes indexed between two looks at the clock


@inlined_methods
class HashTable(NamedTuple):
    """Open addressing, at most half full. A slot holds its node's number + 1, and hash bits in the bits left over.

    Every search starts on the first few slots and doubles their number as it goes, so a small one stays in the cache.
    """

    nodes: Array
    states: Array
    slots: Array
    counters: Array

    @staticmethod
    def new(
        words: int, sides: int = 1, is_compact: bool = False, states: int = FIRST_LENGTH, slots: int = FIRST_LENGTH
    ) -> HashTable:
        kind = CompactTable if is_compact else TwinHashTable if sides == 2 else HashTable
        nodes = zeros(_COMPACT_NODE if is_compact else NODE, states * sides)
        return kind(nodes, zeros(state_type(words), states), zeros("u4", slots), zeros(_COUNTERS, 1))

    def growing_together(self) -> Groups:
        return [(self.nodes, self.states)]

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
            return -signals.CROWDED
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
            return -signals.full(self.nodes)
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
                return signals.full(self.slots)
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
