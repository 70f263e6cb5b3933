"""Answering queries on this thread, by whichever loop a search needs."""

import math
from collections.abc import Iterator

import numpy as np

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels.compiling import Array, is_python
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.structures import zeros
from pbsnumba.search import deepening, guard, tuning, workspace
from pbsnumba.search.algorithms import AUTOMATIC, Deepening
from pbsnumba.search.answers import Answers
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.slices import Slices


def run(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
    """Answer each query in turn."""
    search = tuning.settled(search, queries.space.traits)
    queries.space.require_sound(queries.packed_goals)
    if not search.familiar and search.worst == math.inf:
        return _answer(queries, search, limits, keep, watch)

    def answer_some(some: Problems, search: Search, limits: Limits, before: int) -> Answers:
        return _answer(some, search, limits, keep, lambda done, expanded: watch(before + done, expanded))

    return guard.guarded(queries, search, limits, answer_some)


def _answer(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
    if isinstance(search.algorithm, Deepening):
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
    space, outcomes = queries.space, zeros(records.OUTCOME, len(queries))
    if search.threshold:
        outcomes["threshold"] = _thresholds(queries, search, limits, lambda _, expanded: watch(0, expanded))
    form = tuning.form_for(search, space)
    planned = tuning.plan(search, form.traits, form.rules.defers(), limits, keep, is_python())
    buffers = workspace.acquire(form.traits, queries.packed_starts.shape[1], planned.layout, limits.memory)
    try:
        slices = Slices(queries, search, form, planned, limits, keep, watch, buffers, outcomes)
        for query, outcome in slices.run():
            yield query, slices.answers(outcome)
        last = slices.answers(outcomes)
    finally:
        workspace.release(buffers)
    yield len(queries), last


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
