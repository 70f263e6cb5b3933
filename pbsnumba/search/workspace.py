"""The buffers of one best-first or bidirectional search at a time. They serve the next search too."""

import contextlib
import math
import threading
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.problem import Space, Traits
from pbsnumba.kernels import tables
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops.frontiers import LIST_COUNT
from pbsnumba.kernels.loops.layers import Layers
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.search.buffers import Buffers, machine_has
from pbsnumba.search.tuning import Layout

_IDLE_BYTES = 2**29  # kept for later searches, in all
_IDLE_COUNT = 256
_CARRIED_SHARE = 1 / 8  # of a memory limit, the most that buffers from earlier searches may take up

_idle_lock = threading.Lock()
_idle: list[Workspace] = []


class Shape(NamedTuple):
    """What a table's nodes are like."""

    words: int
    sides: int
    is_compact: bool


class Workspace(Buffers):
    def __init__(self, shape: Shape, dense_states: int, moves: int, children: int) -> None:
        super().__init__()
        self.shape, self.dense_states, self.moves, self.children = shape, dense_states, moves, children
        if dense_states:
            self.hold("table", tables.DenseTable.new(dense_states, shape.sides))
        else:
            self.hold("table", tables.HashTable.new(shape.words, shape.sides, shape.is_compact))
        progress = self.hold(SearchState, SearchState.new(shape.words, moves, children)).progress
        self._progress, self._progress_bytes = progress[0], progress.view(np.uint8)

    @property
    def table(self) -> Any:
        return self.structures["table"]

    @property
    def search_state(self) -> SearchState:
        return self.structures[SearchState]

    def fresh_progress(self) -> np.void:
        self._progress_bytes.fill(0)
        return self._progress

    def structure(self, kind: Any, place: int = 0) -> Any:
        """Return the structure of a class, which is made when it is first needed."""
        return self.structures.get((kind, place)) or self.hold((kind, place), kind.new())

    def open_list(self, kind: type) -> Any:
        """Return the open list of that kind, or for two sides all of them."""
        if kind is Layers:
            return self.structures.get(Layers) or self.hold(Layers, Layers.new(self.shape.words))
        if self.shape.sides == 1:
            return self.structure(kind)
        return tuple(self.structure(kind, place) for place in range(LIST_COUNT))

    def table_for(self, space: Space, rules: Any) -> Any:
        if space.is_ranked and self.dense_states:
            return tables.RANKED[type(self.table)](*self.table, rules, self.shape.words)
        return self.table

    def reached(self, most: int, space: Space) -> tuple[Array, Array]:
        """Return the states that the last search reached, or `most` of them spread evenly, and a row of nodes each."""
        table, nodes = self.table, self.table.nodes.reshape(-1, self.shape.sides)
        if isinstance(table, tables.DenseTable):
            numbers = np.flatnonzero(nodes["mark"][:, 0] >= table.counters["epoch"])
        else:
            numbers = np.arange(table.counters["count"][0])
        numbers = numbers[:: len(numbers) // most + 1].copy()
        states = numbers[:, None] if isinstance(table, tables.DenseTable) else table.states[numbers]
        if isinstance(table, tables.DenseTable) and space.is_ranked:
            states = np.zeros((len(numbers), self.shape.words), np.int64)
            for number, state in zip(numbers.tolist(), states, strict=True):
                space.rules.unrank(number, state)
        return states, nodes[numbers]

    def machine_has(self, extra: int) -> bool:
        return _machine_has(extra)


def _machine_has(extra: int) -> bool:
    if not machine_has(extra):
        with _idle_lock:
            _idle.clear()
        return machine_has(extra)
    return True


def acquire(traits: Traits, words: int, layout: Layout, limit: float) -> Workspace:
    """Return an idle workspace that suits, or a new one. The table is dense if the space and the memory allow."""
    shape = Shape(words, layout.sides, layout.is_compact)
    state_bytes = shape.sides * tables.NODE.itemsize
    dense_bytes = traits.state_count * state_bytes
    dense_states = traits.state_count if dense_bytes <= limit / 2 else 0
    children = shape.sides * layout.block * (traits.max_moves + 1)

    def suits(idle: Workspace) -> bool:
        return (
            idle.shape == shape
            and (idle.dense_states >= dense_states > 0 or idle.dense_states == dense_states)
            and idle.moves >= traits.max_moves
            and idle.children >= children
            and idle.nbytes - dense_states * state_bytes <= limit * _CARRIED_SHARE
        )

    with _idle_lock:
        reused = next(filter(suits, reversed(_idle)), None)
        if reused:
            _idle.remove(reused)
        if limit < math.inf:
            _trim_idle(limit * _CARRIED_SHARE)
    if reused:
        return reused
    if dense_states and _machine_has(dense_bytes):
        with contextlib.suppress(MemoryError):
            return Workspace(shape, dense_states, traits.max_moves, children)
    return Workspace(shape, 0, traits.max_moves, children)


def release(workspace: Workspace) -> None:
    if workspace.nbytes <= _IDLE_BYTES:
        with _idle_lock:
            _idle.append(workspace)
            _trim_idle(_IDLE_BYTES)


def keep_idle(most_bytes: float) -> None:
    """Free the buffers that wait for later searches, down to this size."""
    with _idle_lock:
        _trim_idle(most_bytes)


def _trim_idle(most_bytes: float) -> None:
    while len(_idle) > _IDLE_COUNT or sum(idle.nbytes for idle in _idle) > most_bytes:
        del _idle[0]
