"""Running the best-first kernel in slices: between them, buffers grow and Ctrl-C is heard."""

import math
import time
from collections.abc import Iterator

import numpy as np

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels import records, signals
from pbsnumba.kernels.best_first import best_first
from pbsnumba.kernels.jit import Array
from pbsnumba.search import compiled, deepening, planning, workspace
from pbsnumba.search.algorithms import ALL_SEARCHES, AUTOMATIC, DEEPENING
from pbsnumba.search.answers import Answers
from pbsnumba.search.buffers import unshared_zeros
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search


def run(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
    """Answer each query in turn, on this thread."""
    search = planning.settled(search, queries.space.traits)
    if search.algorithm in DEEPENING:
        return deepening.answer(queries, search, limits, keep, watch)
    *earlier, (_, answers) = progress_of(queries, search, limits, keep, watch)
    if not keep.incumbents:
        return answers
    counts = np.bincount([query for query, _ in earlier], minlength=len(queries))
    outcomes = np.frombuffer(b"".join(each.outcomes.tobytes() for _, each in earlier), records.OUTCOME)
    return answers._replace(incumbents=tuple(np.split(outcomes, np.cumsum(counts)[:-1])))


def progress_of(
    queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher
) -> Iterator[tuple[int, Answers]]:
    """Yield each incumbent that is to be kept, with its query's number; and last the answers to all the queries."""
    traits, outcomes = queries.space.traits, unshared_zeros(records.OUTCOME, len(queries))
    if search.threshold:
        outcomes["threshold"] = _thresholds(queries, search, limits, lambda _, expanded: watch(0, expanded))
    words, block = queries.packed_starts.shape[1], planning.block_size(search, traits)
    buffers = workspace.acquire(traits, words, block, planning.is_compact(search, traits), limits.memory)

    def answers(outcomes: Array) -> Answers:
        bench, end = buffers.bench, outcomes["path_at"][-1] + outcomes["path_size"][-1]
        paths = (bench.path_moves[:end].copy(), bench.path_states[:end].copy()) if keep.paths else None
        return Answers(
            queries.space, search, outcomes, paths, nodes=buffers.reached(keep.nodes) if keep.nodes else None
        )

    try:
        for query in _slices(queries, search, limits, keep, watch, buffers, outcomes):
            yield query, answers(outcomes[query : query + 1].copy())
        last = answers(outcomes)
    finally:
        workspace.release(buffers)
    yield len(queries), last


def _slices(
    queries: Problems,
    search: Search,
    limits: Limits,
    keep: Keep,
    watch: Watcher,
    buffers: workspace.Workspace,
    outcomes: Array,
) -> Iterator[int]:
    """Call the kernel until the outcomes are filled. Yield a query's number whenever it reports a solution."""
    space, starts, goals = queries.space, queries.packed_starts, queries.packed_goals
    plan, open_lists = planning.plan(search, space, limits, keep), planning.open_lists(search, space.traits)
    buffers.bench.progress.view(np.uint8).fill(0)
    progress, spilled = buffers.bench.progress[0], None

    def goes_on() -> bool:
        watch(int(progress["query"]), int(outcomes["expanded"][progress["query"]]))
        return time.perf_counter() - progress["began"] <= limits.seconds

    while True:
        open_list, bench = getattr(buffers, open_lists[spilled is not None]), _bench(buffers, search)
        arguments = space.rules, buffers.table, open_list, bench, plan, starts, goals, outcomes[:spilled]
        key = space.rules_type, type(buffers.table), type(open_list), type(bench.rounds), type(bench.refuters)
        if key not in compiled.kernels:
            waited = time.perf_counter()
            compiled.load(key, best_first, arguments, lambda: watch(int(progress["query"]), 0))
            progress["began"] += time.perf_counter() - waited  # compiling is not searching
        progress["pause_at"] = time.perf_counter() + compiled.SLICE_SECONDS
        signal = compiled.kernels[key](*arguments)
        del arguments, open_list, bench  # or they would keep the old buffers alive as they grow
        if signal == signals.OK:
            if spilled is None:
                return
            spilled = None
        elif signal == signals.PAUSED:
            goes_on()
        elif signal == signals.IMPROVED:
            goes_on()
            waited = time.perf_counter()
            yield int(progress["query"])
            progress["began"] += time.perf_counter() - waited
        elif signal == signals.TOO_SPREAD:  # this one query starts again
            progress["phase"], spilled = records.RESTARTING, progress["query"] + 1
        elif not buffers.grow(signal, limits.memory, goes_on):
            progress["verdict"] = records.MEMORY_LIMIT if goes_on() else records.TIME_LIMIT


def _bench(buffers: workspace.Workspace, search: Search) -> records.Bench:
    bench = buffers.bench
    if ALL_SEARCHES[search.algorithm].rounds:
        bench = bench._replace(rounds=buffers.rounds)
    if search.open_based:
        bench = bench._replace(refuters=buffers.refuters._replace(risks=search.open_based.risks))
    return bench


def start_h(queries: Problems, search: Search, limits: Limits, watch: Watcher) -> Array:
    """Return h for each start, from the machine code that `search` uses anyway."""
    at_once = limits._replace(expansions=0)
    return run(queries, search._replace(threshold=None), at_once, Keep(), watch).outcomes["start_h"]


def _thresholds(queries: Problems, search: Search, limits: Limits, watch: Watcher) -> Array | float:
    assert search.threshold
    if search.threshold.is_told:
        optimum = run(queries, Search(AUTOMATIC), limits, Keep(), watch).outcomes["lower_bound"]
        return np.where(optimum < math.inf, optimum, 0)
    if search.threshold.ratios:
        return search.threshold.at(start_h(queries, search, limits, watch))
    return search.threshold.cost
