"""Tables with a node for every state, for spaces that fit in an array."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import is_no_cheaper
from pbsnumba.kernels.compiling import Array, inlined_methods, prefetch, signed, with_defaults
from pbsnumba.kernels.structures import zeros
from pbsnumba.kernels.tables.nodes import NODE

_COUNTERS = np.dtype([("stride", "u4"), ("epoch", "u2")])
_LAST_EPOCH = 2**16 - 2


@inlined_methods
class DenseTable(NamedTuple):
    """For states of one word that is small enough to be the node's number. A node is in use if it bears the epoch."""

    nodes: Array
    counters: Array

    @staticmethod
    def new(state_count: int, sides: int) -> DenseTable:
        kind = TwinDenseTable if sides == 2 else DenseTable
        return kind(zeros(NODE, state_count * sides), zeros(_COUNTERS, 1))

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
