"""Running the best-first or the bidirectional kernel in slices: between them, buffers grow and Ctrl-C is heard."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Problems, Sides, Traits
from pbsnumba.errors import InputError
from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.best_first import best_first
from pbsnumba.kernels.loops.bidirectional import bidirectional
from pbsnumba.search import compiled, deepening, guard, planning, workspace
from pbsnumba.search.algorithms import ALL_SEARCHES, AUTOMATIC, DEEPENING
from pbsnumba.search.answers import Answers, Trace
from pbsnumba.search.buffers import unshared_zeros
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search


def run(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
    """Answer each query in turn, on this thread."""
    search = planning.settled(search, queries.space.traits)
    queries.space.require_sound(queries.packed_goals)
    if not search.familiar:
        return _answer(queries, search, limits, keep, watch)

    def answer_some(some: Problems, search: Search, limits: Limits, before: int) -> Answers:
        return _answer(some, search, limits, keep, lambda done, expanded: watch(before + done, expanded))

    return guard.guarded(queries, search, limits, answer_some)


def _answer(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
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
    words, sides = queries.packed_starts.shape[1], 1 + planning.is_two_sided(search)
    shape = workspace.Shape(words, sides, planning.is_compact(search, traits))
    buffers = workspace.acquire(traits, shape, planning.block_size(search, traits), limits.memory)
    trace = np.empty((keep.trace, 2 + words), np.int64) if keep.trace else None

    def answers(outcomes: Array) -> Answers:
        search_state, end = buffers.search_state, outcomes["path_at"][-1] + outcomes["path_size"][-1]
        paths = (search_state.path_moves[:end].copy(), search_state.path_states[:end].copy()) if keep.paths else None
        nodes = buffers.reached(keep.nodes, queries.space) if keep.nodes else None
        rows = None if trace is None else trace[: outcomes["expanded"][0]]
        traced = None if rows is None else Trace(rows[:, 0], rows[:, 1].view(float), rows[:, 2:])
        return Answers(queries.space, search, outcomes, paths, nodes=nodes, trace=traced)

    try:
        for query, outcome in _slices(queries, search, limits, keep, watch, buffers, outcomes, trace):
            yield query, answers(outcome)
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
    trace: Array | None,
) -> Iterator[tuple[int, Array]]:
    """Call the kernel until the outcomes are filled. Yield a query's number and outcome at each solution."""
    space, starts, goals = queries.space, queries.packed_starts, queries.packed_goals
    plan = usual_plan = planning.plan(search, space.traits, space.rules.defers(), limits, keep)
    open_lists = planning.open_lists(search, space.traits)
    buffers.search_state.progress.view(np.uint8).fill(0)
    progress, spilled = buffers.search_state.progress[0], False
    sides, end = None, 0  # a call answers the queries before `end`
    earlier_counts: dict[str, int] = {}  # of the query, before it started again

    def goes_on() -> bool:
        watch(int(progress["query"]), int(outcomes["expanded"][progress["query"]]))
        return time.perf_counter() - progress["began"] <= limits.seconds

    while True:
        if progress["query"] == end:
            sides = _sides(queries, end, search) if buffers.shape.sides == 2 else None
            end = end + 1 if sides and not sides.is_shared else len(outcomes)
            plan, spilled, earlier_counts = usual_plan, False, {}
        open_list, search_state = (
            buffers.open_list(open_lists[spilled]),
            _search_state(buffers, search, space.traits, trace),
        )
        arguments: tuple[Any, ...] = (
            buffers.table_for(space),
            open_list,
            search_state,
            plan,
            starts,
            goals,
            outcomes[:end],
        )
        if sides:
            arguments = sides[:2], *arguments, goals[:0] if sides.roots is None else sides.roots
        else:
            arguments = space.rules, *arguments
        parts = type(search_state.rounds), type(search_state.open_risk), type(search_state.pathmax)
        key = space.rules_type, type(arguments[1]), open_lists[spilled], parts
        if key not in compiled.kernels:
            waited, kernel = time.perf_counter(), bidirectional if sides else best_first
            compiled.load(key, kernel, arguments, lambda: watch(int(progress["query"]), 0))
            progress["began"] += time.perf_counter() - waited  # compiling is not searching
        progress["pause_at"] = time.perf_counter() + compiled.SLICE_SECONDS
        signal = compiled.call(compiled.kernels[key], arguments, space)
        del arguments, open_list, search_state  # or they would keep the old buffers alive as they grow
        if signal == signals.OK:
            if earlier_counts:
                outcomes[end - 1] = _at_least(outcomes[end - 1], earlier_counts)[0]
            if end == len(outcomes):
                return
            watch(end, 0)
        elif signal == signals.PAUSED:
            goes_on()
        elif signal == signals.IMPROVED:
            goes_on()
            waited = time.perf_counter()
            yield int(progress["query"]), _at_least(outcomes[progress["query"]], earlier_counts)
            progress["began"] += time.perf_counter() - waited
        elif signal in (signals.TOO_SPREAD, signals.TOO_CLOSE):  # this one query starts again
            earlier_counts, end = _restart(progress, outcomes[progress["query"]]), int(progress["query"]) + 1
            if signal == signals.TOO_SPREAD:
                spilled = True
            else:
                plan = planning.plan(
                    planning.clear_of_rounding(search), space.traits, space.rules.defers(), limits, keep
                )
        elif not buffers.grow(signal, limits.memory, goes_on):
            progress["verdict"] = records.MEMORY_LIMIT if goes_on() else records.TIME_LIMIT


def _restart(progress: np.void, outcome: np.void) -> dict[str, int]:
    """Set a query back to its start, and return its counts. The search will make the same expansions again."""
    counts = {name: int(outcome[name]) for name in ("expanded", "generated", "reopened")}
    progress["phase"], progress["discarded"] = records.RESTARTING, progress["discarded"] + counts["expanded"]
    outcome["expanded"] = outcome["generated"] = outcome["reopened"] = 0
    return counts


def _at_least(outcome: np.void, counts: dict[str, int]) -> Array:
    """Return a copy of an outcome. Its counts do not fall below those that it had before a restart."""
    copy = np.array([outcome])
    for name, count in counts.items():
        copy[name] = max(outcome[name], count)
    return copy


def _sides(queries: Problems, query: int, search: Search) -> Sides:
    sides = queries.space.sides(queries.packed_starts[query])
    if search.algorithm == "bae" and not (queries.space.traits.consistent and sides.is_backward_consistent):
        raise InputError("bae needs heuristics that are known to be consistent, and this one is not; mm and nbs do not")
    return sides


def _search_state(
    buffers: workspace.Workspace, search: Search, traits: Traits, trace: Array | None
) -> records.SearchState:
    search_state = buffers.search_state if trace is None else buffers.search_state._replace(trace=trace)
    if planning.lifts(search, traits):
        search_state = search_state._replace(pathmax=buffers.pathmax)
    if ALL_SEARCHES[search.algorithm].rounds:
        search_state = search_state._replace(rounds=buffers.rounds)
    if search.open_based:
        search_state = search_state._replace(open_risk=buffers.open_risk._replace(risks=search.open_based.risks))
    return search_state


def start_h(queries: Problems, search: Search, limits: Limits, watch: Watcher) -> Array:
    """Return h for each start, from the machine code that `search` uses anyway."""
    at_once = limits._replace(expansions=0)
    return run(queries, search._replace(threshold=None, familiar=None), at_once, Keep(), watch).outcomes["start_h"]


def _thresholds(queries: Problems, search: Search, limits: Limits, watch: Watcher) -> Array | float:
    assert search.threshold
    if search.threshold.is_told:
        optimum = run(queries, Search(AUTOMATIC), limits, Keep(), watch).outcomes["lower_bound"]
        return np.where(optimum < math.inf, optimum, 0)
    if search.threshold.ratios:
        return search.threshold.at(start_h(queries, search, limits, watch))
    return search.threshold.cost
