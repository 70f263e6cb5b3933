"""Running the best-first kernel in slices: between them, buffers grow and Ctrl-C is heard."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pbsnumba.domains.problem import Space
from pbsnumba.kernels import cache, records, signals
from pbsnumba.kernels.best_first import best_first
from pbsnumba.kernels.jit import Array, Kernel
from pbsnumba.progress import ProgressBar
from pbsnumba.search import workspace
from pbsnumba.search.algorithms import Search
from pbsnumba.search.limits import Limits

SLICE_SECONDS = 0.02

T = TypeVar("T")
Watcher = Callable[[int, int], None]  # is told the queries done and the current one's expansions; raises to cancel

_kernels: dict[tuple[Any, ...], Kernel] = {}


class Answers(NamedTuple):
    """The outcomes of some queries in one space, and their paths end to end."""

    space: Space
    outcomes: Array
    path_moves: Array | None
    path_states: Array | None


def run(
    space: Space, starts: Array, goals: Array, search: Search, limits: Limits, paths: bool, watch: Watcher
) -> Answers:
    """Search from each row of `starts` in turn, on this thread."""
    traits, outcomes = space.traits, workspace.unshared_zeros(records.OUTCOME, len(starts))
    plan, usual_list = search.plan(traits, limits, paths), search.open_list(traits)
    buffers = workspace.acquire(traits, starts.shape[1], search.block_for(traits), limits.memory)
    buffers.bench.progress.view(np.uint8).fill(0)
    progress, spilled = buffers.bench.progress[0], None

    def goes_on() -> bool:
        watch(int(progress["query"]), int(outcomes["expanded"][progress["query"]]))
        return time.perf_counter() - progress["began"] <= limits.seconds

    while True:
        open_list = getattr(buffers, usual_list) if spilled is None else buffers.heap
        arguments = space.rules, buffers.table, open_list, buffers.bench, plan, starts, goals, outcomes[:spilled]
        key = space.rules_type, type(buffers.table), type(open_list)
        if key not in _kernels:
            waited = time.perf_counter()
            _kernels[key] = _load(arguments, lambda: watch(int(progress["query"]), 0))
            progress["began"] += time.perf_counter() - waited  # compiling is not searching
        progress["pause_at"] = time.perf_counter() + SLICE_SECONDS
        signal = _kernels[key](*arguments)
        del arguments, open_list  # or they would keep the old buffers alive as they grow
        if signal == signals.OK:
            if spilled is None:
                break
            spilled = None
        elif signal == signals.PAUSED:
            goes_on()
        elif signal == signals.TOO_SPREAD:  # this one query starts again on the heap
            progress["phase"], spilled = records.RESTARTING, progress["query"] + 1
        elif not buffers.grow(signal, limits.memory, goes_on):
            progress["verdict"] = records.MEMORY_LIMIT if goes_on() else records.TIME_LIMIT

    bench, end = buffers.bench, progress["path_end"]
    kept = (bench.path_moves[:end].copy(), bench.path_states[:end].copy()) if paths else (None, None)
    workspace.release(buffers)
    return Answers(space, outcomes, *kept)


def _load(arguments: tuple[Any, ...], watch: Callable[[], None]) -> Kernel:
    """Load or compile on another thread: LLVM works for seconds without hearing Ctrl-C."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(cache.load, best_first, arguments)
    pool.shutdown(wait=False)
    with ProgressBar("Compiling, once for this domain") as bar:
        return await_result(future, bar.update, watch)


def await_result(future: Future[T], *meanwhile: Callable[[], None]) -> T:
    while not future.done() and not wait([future], SLICE_SECONDS).done:
        for call in meanwhile:
            call()
    return future.result()
