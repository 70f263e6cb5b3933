"""The buffers of one search at a time. They start small, double when a kernel asks, and serve the next search too."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Traits
from pbsnumba.kernels import (
    binary_heap,
    buckets,
    focal,
    heap,
    orders,
    records,
    refuters,
    rounded,
    rounds,
    signals,
    stacks,
    tables,
)
from pbsnumba.kernels.jit import Array
from pbsnumba.search import machine

_FIRST_LENGTH = 256
_CACHE_LINE_BYTES = 128
_SMALL_BYTES = 2**22  # taken without asking the machine
_STEP_BYTES = 2**24  # copied between two looks at the clock and at Ctrl-C
_IDLE_BYTES = 2**29  # kept for later searches, in all
_IDLE_COUNT = 256
_CARRIED_SHARE = 1 / 8  # of a memory limit, the most that buffers from earlier searches may take up

# For each signal, the part of the workspace and the arrays in it that double together.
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
    signals.NEEDS_MEMBER_INDEX: ("refuters", ("place_of",)),
    signals.NEEDS_MEMBERS: ("refuters", ("members",)),
    signals.NEEDS_PATH: ("bench", ("path_moves", "path_states")),
}

_NO_RISKS = refuters.Risks(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0), 0)  # a search brings its own

_growth_lock = threading.Lock()
_idle_lock = threading.Lock()
_idle: list["Workspace"] = []


def unshared_zeros(dtype: Any, length: int = _FIRST_LENGTH) -> Array:
    """Return an array with margins: two threads that write to one cache line slow each other down."""
    margin = _CACHE_LINE_BYTES // np.dtype(dtype).itemsize + 1
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]


class Workspace:
    def __init__(self, words: int, dense_states: int, moves: int, children: int) -> None:
        new, state = unshared_zeros, np.dtype((np.int64, (words,)))
        self.words, self.dense_states = words, dense_states
        self.table: tables.DenseTable | tables.HashTable = (
            tables.DenseTable(new(tables.NODE, dense_states), new(tables.DENSE_COUNTERS, 1))
            if dense_states
            else tables.HashTable(new(tables.NODE), new(state), new("u4"), new(tables.HASH_COUNTERS, 1))
        )
        self.buckets = buckets.Buckets(
            row_of=new("u4"),
            rows=new(buckets.ROW),
            ranking=new("u4"),
            heads=new("u4"),
            filled=new("u8", _FIRST_LENGTH // 64),
            links=new(buckets.LINK),
            counters=new(buckets.COUNTERS, 1),
        )
        self.stacks = stacks.Stacks(new(buckets.LINK), new(buckets.LINK), new(stacks.COUNTERS, 1))
        self.rounded = rounded.Rounded(new("u4"), new(rounded.LINK), new(rounded.COUNTERS, 1))
        entry = binary_heap.ENTRY
        self.heap = heap.Heap(new(entry), new(entry), new("u4", heap.BANDS), new(heap.LINK), new(heap.COUNTERS, 1))
        self.focal = focal.Focal(
            new(focal.ENTRY), new(entry), new(entry), new(entry), new(entry), new(focal.COUNTERS, 1)
        )
        self.rounds = rounds.Rounds(new("u4"), new(rounds.WAITER), new(rounds.COUNTERS, 1))
        self.refuters = refuters.Refuters(new(refuters.MEMBER), new("u4"), new(refuters.COUNTERS, 1), _NO_RISKS)
        self.bench = records.Bench(
            progress=new(records.PROGRESS, 1),
            order=new(orders.ORDER, 1),
            moves=new("u2", moves),
            children=new(records.CHILD, children),
            child_states=new(state, children),
            path_moves=new("u2"),
            path_states=new(state),
        )
        self.nbytes = _bytes_in(tuple(vars(self).values()))

    def reached(self, most: int) -> tuple[Array, Array]:
        """Return the states that the last search reached, or `most` of them spread evenly, and which are closed."""
        table = self.table
        if isinstance(table, tables.DenseTable):
            numbers = np.flatnonzero(table.nodes["mark"] >= table.counters["epoch"])
        else:
            numbers = np.arange(table.counters["count"][0])
        numbers = numbers[:: len(numbers) // most + 1].copy()
        states = numbers[:, None] if isinstance(table, tables.DenseTable) else table.states[numbers]
        return states, table.nodes["mark"][numbers] & tables.CLOSED != 0

    def grow(self, signal: int, limit: float, goes_on: Callable[[], bool]) -> bool:
        """Double the buffers that `signal` names. Return False if memory is short, or `goes_on` says to give up."""
        part_name, names = _GROWTH[signal]
        part = getattr(self, part_name)
        extra = sum(getattr(part, name).nbytes for name in names)
        # Paths are results, not working memory: a solution that has been found is not given up for the limit.
        if signal != signals.NEEDS_PATH and self.nbytes + extra > limit:
            return False
        if len(getattr(part, names[0])) >= tables.NODE_LIMIT:
            return False
        # One thread at a time takes memory and touches it, so that the machine's count is true for the next.
        with _growth_lock if extra > _SMALL_BYTES else contextlib.nullcontext():
            if not _machine_has(extra):
                return False
            try:
                grown = {name: _empty_double(getattr(part, name)) for name in names}
            except MemoryError:
                return False
            if not all(_fill(grown[name], 0, getattr(part, name), goes_on) for name in names):
                return False
            setattr(self, part_name, part := part._replace(**grown))  # frees the old arrays before the rest is touched
            self.nbytes += extra
            return all(_fill(array, array.nbytes // 2, None, goes_on) for array in grown.values())


def _bytes_in(part: object) -> int:
    return sum(map(_bytes_in, part)) if isinstance(part, tuple) else getattr(part, "nbytes", 0)


def _empty_double(array: Array) -> Array:
    return np.zeros((2 * len(array), *array.shape[1:]), array.dtype)


def _fill(target: Array, first: int, source: Array | None, goes_on: Callable[[], bool]) -> bool:
    """Copy `source`, or else zeros, into half of `target` from byte `first`, in steps."""
    raw, end = target.reshape(-1).view(np.uint8), first + target.nbytes // 2
    for start in range(first, end, _STEP_BYTES):
        if start > first and not goes_on():
            return False
        step = slice(start, min(start + _STEP_BYTES, end))
        raw[step] = 0 if source is None else source.reshape(-1).view(np.uint8)[step]
    return True


def _machine_has(extra: int) -> bool:
    if extra <= _SMALL_BYTES or extra <= machine.spare_memory():
        return True
    with _idle_lock:
        _idle.clear()
    return extra <= machine.spare_memory()


def acquire(traits: Traits, words: int, block: int, limit: float) -> Workspace:
    """Return an idle workspace that suits, or a new one. The table is dense if the space and the memory allow."""
    dense_bytes = traits.state_count * tables.NODE.itemsize
    dense_states = traits.state_count if dense_bytes <= limit / 2 else 0
    children = block * (traits.max_moves + 1)

    def suits(idle: Workspace) -> bool:
        return (
            idle.words == words
            and (idle.dense_states >= dense_states > 0 or idle.dense_states == dense_states)
            and len(idle.bench.moves) >= traits.max_moves
            and len(idle.bench.children) >= children
            and idle.nbytes - dense_states * tables.NODE.itemsize <= limit * _CARRIED_SHARE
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
            return Workspace(words, dense_states, traits.max_moves, children)
    return Workspace(words, 0, traits.max_moves, children)


def release(workspace: Workspace) -> None:
    if workspace.nbytes <= _IDLE_BYTES:
        with _idle_lock:
            _idle.append(workspace)
            _trim_idle(_IDLE_BYTES)


def _trim_idle(most_bytes: float) -> None:
    while len(_idle) > _IDLE_COUNT or sum(idle.nbytes for idle in _idle) > most_bytes:
        del _idle[0]
