"""The buffers of one best-first or bidirectional search at a time. They serve the next search too."""

import contextlib
import threading
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.problem import Space, Traits
from pbsnumba.kernels import signals, tables
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import frontiers, open_risk, pathmax, records, rounds
from pbsnumba.kernels.open_lists import binary_heap, buckets, focal, heap, orders, rounded, stacks
from pbsnumba.search.buffers import FIRST_LENGTH, Buffers, machine_has, unshared_zeros

_IDLE_BYTES = 2**29  # kept for later searches, in all
_IDLE_COUNT = 256
_CARRIED_SHARE = 1 / 8  # of a memory limit, the most that buffers from earlier searches may take up

_GROWTH = {
    signals.NEEDS_NODES: ("table", ("nodes", "states")),
    signals.NEEDS_SLOTS: ("table", ("slots",)),
    signals.NEEDS_LINKS: ("buckets", ("links",)),
    signals.NEEDS_ROWS: ("buckets", ("rows", "ranking")),
    signals.NEEDS_ROW_INDEX: ("buckets", ("row_of",)),
    signals.NEEDS_BUCKETS: ("buckets", ("heads", "filled")),
    signals.NEEDS_F_HEAP: ("heap", ("by_f", "links")),
    signals.NEEDS_PRIORITY_HEAP: ("heap", ("by_priority",)),
    signals.NEEDS_STACKS: ("stacks", ("tops",)),
    signals.NEEDS_STACK_LINKS: ("stacks", ("links",)),
    signals.NEEDS_RANKS: ("rounded", ("heads",)),
    signals.NEEDS_ROUNDED_LINKS: ("rounded", ("links",)),
    signals.NEEDS_FOCAL: ("focal", ("entries", "by_f", "by_estimate", "waiting", "focal")),
    signals.NEEDS_ROUND_MARKS: ("rounds", ("closed_in",)),
    signals.NEEDS_WAITERS: ("rounds", ("waiters",)),
    signals.NEEDS_MEMBER_INDEX: ("open_risk", ("place_of",)),
    signals.NEEDS_MEMBERS: ("open_risk", ("members",)),
    signals.NEEDS_LIFTS: ("lifts", ("h",)),
    signals.NEEDS_PATH: ("search_state", ("path_moves", "path_states")),
}
_TWIN_LISTS = {kind: [f"{kind}_{place}" for place in range(frontiers.LIST_COUNT)] for kind in ("stacks", "heap")}
_GROWTH |= {
    signal + signals.PER_LIST * (place + 1): (part, arrays)
    for signal, (kind, arrays) in _GROWTH.items()
    for place, part in enumerate(_TWIN_LISTS.get(kind, ()))
}

_NO_RISKS = open_risk.Risks(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0), 0)  # a search brings its own

_idle_lock = threading.Lock()
_idle: list[Workspace] = []


class Shape(NamedTuple):
    """What a table's nodes are like."""

    words: int
    sides: int
    is_compact: bool


def _new_stacks() -> stacks.Stacks:
    return stacks.Stacks(unshared_zeros(buckets.LINK), unshared_zeros(buckets.LINK), unshared_zeros(stacks.COUNTERS, 1))


def _new_heap() -> heap.Heap:
    new, entry = unshared_zeros, binary_heap.ENTRY
    return heap.Heap(new(entry), new(entry), new("u4", heap.BANDS), new(heap.LINK), new(heap.COUNTERS, 1))


def _new_table(shape: Shape, dense_states: int) -> tables.DenseTable | tables.HashTable:
    new, is_twin = unshared_zeros, shape.sides == 2
    if dense_states:
        dense = tables.TwinDenseTable if is_twin else tables.DenseTable
        return dense(new(tables.NODE, dense_states * shape.sides), new(tables.DENSE_COUNTERS, 1))
    hashed = tables.CompactTable if shape.is_compact else tables.TwinHashTable if is_twin else tables.HashTable
    nodes = new(tables.COMPACT_NODE if shape.is_compact else tables.NODE, FIRST_LENGTH * shape.sides)
    return hashed(nodes, new(np.dtype((np.int64, (shape.words,)))), new("u4"), new(tables.HASH_COUNTERS, 1))


class Workspace(Buffers):
    growth = _GROWTH

    def __init__(self, shape: Shape, dense_states: int, moves: int, children: int) -> None:
        new, state = unshared_zeros, np.dtype((np.int64, (shape.words,)))
        self.shape, self.dense_states, self.table = shape, dense_states, _new_table(shape, dense_states)
        if shape.sides == 2:
            vars(self).update({part: _new_stacks() for part in _TWIN_LISTS["stacks"]})
            vars(self).update({part: _new_heap() for part in _TWIN_LISTS["heap"]})
        self.buckets = buckets.Buckets(
            row_of=new("u4"),
            rows=new(buckets.ROW),
            ranking=new("u4"),
            heads=new("u4"),
            filled=new("u8", FIRST_LENGTH // 64),
            links=new(buckets.LINK),
            counters=new(buckets.COUNTERS, 1),
        )
        self.stacks, self.heap, self.pathmax = _new_stacks(), _new_heap(), pathmax.Pathmax(new("f8"))
        self.rounded = rounded.Rounded(new("u4"), new(rounded.LINK), new(rounded.COUNTERS, 1))
        entry = binary_heap.ENTRY
        self.focal = focal.Focal(
            new(focal.ENTRY), new(entry), new(entry), new(entry), new(entry), new(focal.COUNTERS, 1)
        )
        self.rounds = rounds.Rounds(new("u4"), new(rounds.WAITER), new(rounds.COUNTERS, 1))
        self.open_risk = open_risk.OpenRisk(new(open_risk.MEMBER), new("u4"), new(open_risk.COUNTERS, 1), _NO_RISKS)
        self.search_state = records.SearchState(
            progress=new(records.PROGRESS, 1),
            order=new(orders.ORDER, 1),
            moves=new("u2", moves),
            children=new(records.CHILD, children),
            child_states=new(state, children),
            path_moves=new("u2"),
            path_states=new(state),
            trace=np.zeros((0, 0), np.int64),
        )
        self.count_bytes()

    def table_for(self, space: Space) -> Any:
        if space.is_ranked and isinstance(self.table, tables.DenseTable):
            return tables.RANKED[type(self.table)](*self.table, space.rules, self.shape.words)
        return self.table

    def open_list(self, kind: str) -> Any:
        """Return the open list of that kind, or for two sides all of them."""
        return (
            getattr(self, kind) if self.shape.sides == 1 else tuple(getattr(self, part) for part in _TWIN_LISTS[kind])
        )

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


def acquire(traits: Traits, shape: Shape, block: int, limit: float) -> Workspace:
    """Return an idle workspace that suits, or a new one. The table is dense if the space and the memory allow."""
    state_bytes = shape.sides * tables.NODE.itemsize
    dense_bytes = traits.state_count * state_bytes
    dense_states = traits.state_count if dense_bytes <= limit / 2 else 0
    children = shape.sides * block * (traits.max_moves + 1)

    def suits(idle: Workspace) -> bool:
        return (
            idle.shape == shape
            and (idle.dense_states >= dense_states > 0 or idle.dense_states == dense_states)
            and len(idle.search_state.moves) >= traits.max_moves
            and len(idle.search_state.children) >= children
            and idle.nbytes - dense_states * state_bytes <= limit * _CARRIED_SHARE
        )

    with _idle_lock:
        reused = next(filter(suits, reversed(_idle)), None)
        if reused:
            _idle.remove(reused)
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
