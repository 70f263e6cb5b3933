"""Many problems on threads. They share the memory limit, and a search that the others crowd out runs again alone."""

import itertools
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Problems, Space
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.progress import ProgressBar
from pbsnumba.search import compiled, crowding, dispatch, driver, workers
from pbsnumba.search.answers import Answers
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.tasks import Host, Piece, Task

MAX_THREADS = 1024
MAX_CHUNK = 4096

_TRIVIAL_EXPANSIONS = 2000  # about the cost of handing a problem to a thread
_CHUNKS_PER_THREAD = 32  # so that threads finish together, however uneven the problems are


def check_threads(threads: int | None) -> int:
    return machine.processors() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)


def run_batch(
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    threads: int | None,
    keep: Keep,
    activity: str = "Solving",
    max_chunk: int = MAX_CHUNK,
) -> Generator[Answers]:
    """Yield the answers in the problems' order, as they become known, for at most `max_chunk` problems at a time."""
    if helpers := workers.current.get():
        with ProgressBar(activity, len(problems)) as bar:
            yield from _on_workers(helpers, problems, search, limits._replace(threads=1), keep, bar, max_chunk)
        return
    offered = check_threads(threads)
    threads = max(1, min(offered, len(problems)))
    limits = limits._replace(threads=offered // threads)
    size = max_chunk if threads == 1 else _chunk_size(len(problems), threads, max_chunk)
    with ExitStack() as stack:
        monitor = _Monitor(stack.enter_context(ProgressBar(activity, len(problems))), search, keep)
        chunks = list(_chunks(problems, size))
        answered, futures = {}, {}
        if threads > 1:
            if not (search.threshold and search.threshold.is_told):  # a brief try would not learn the optimal cost
                answered = _answer_trivial(chunks, limits, monitor)
            pool, share = ThreadPoolExecutor(threads), limits._replace(memory=limits.memory / threads)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            stack.callback(monitor.cancelled.set)
            futures = {chunk: pool.submit(monitor.solve, chunk, share) for chunk in chunks if chunk not in answered}

        busy = list(futures.values())
        for chunk in chunks:
            if chunk in futures:
                answers = compiled.await_result(futures[chunk], monitor.show)
            else:
                answers = answered.get(chunk) or monitor.solve(chunk, limits)
            crowded = crowding.ran_out(answers)
            if (threads == 1 and len(chunk) == 1) or not crowded.any():
                yield answers
                continue
            while busy:
                compiled.await_result(busy.pop(), monitor.show)
            monitor.add(-int(crowded.sum()))
            yield from crowding.second_tries(chunk, answers, lambda query: monitor.solve(query, limits))


def _on_workers(
    helpers: workers.Workers,
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    keep: Keep,
    bar: ProgressBar,
    max_chunk: int,
) -> Iterator[Answers]:
    """The workers finish in any order, so answers wait here for their turn."""

    def task_for(span: range, limits: Limits = limits) -> Task:
        chunks = list(_chunks(problems[span.start : span.stop], len(span)))
        ends = [(chunk.packed_starts, chunk.packed_goals) for chunk in chunks]
        most = _chunk_size(len(problems), helpers.size, max_chunk)
        return Task(_answer_all, [chunk.space for chunk in chunks], (ends, search, limits, keep, most))

    def after_crash(index: int) -> tuple[Any, ...]:
        """Keep the problem as unfinished, with what is known before its first expansion."""
        problem = problems[index]
        cause = f"problem {problem.name or index + 1}: {dispatch.CRASH}"
        unstarted = task_for(range(index, index + 1), limits._replace(expansions=0))
        if not (piece := dispatch.alone(helpers, unstarted, bar.update)):
            raise InputError(f"{cause}, even before the search began")
        warnings.warn(f"{cause}; it counts as having reached the memory limit", stacklevel=1)
        stops = Answers(problem.space, *piece.value).outcomes["stop"]
        stops[stops == records.EXPANSION_LIMIT] = records.MEMORY_LIMIT
        return piece.value

    early, due, done = dict[int, Piece](), 0, 0
    with closing(dispatch.spread(helpers, len(problems), task_for, after_crash, bar.update)) as arrivals:
        for pieces in arrivals:
            early |= pieces
            bar.update(done := done + sum(piece.size for piece in pieces.values()))
            while piece := early.pop(due, None):
                yield Answers(problems[due].space, *piece.value)
                due += piece.size


def _answer_all(
    host: Host,
    spaces: list[Space],
    ends: list[tuple[Array, Array]],
    search: Search,
    limits: Limits,
    keep: Keep,
    max_chunk: int,
) -> Iterator[Piece]:
    """Yield the answers without their spaces, which the caller has. Chunks start small, as the problems may be hard."""
    size = 1
    for space, (starts, goals) in zip(spaces, ends, strict=True):
        queries = Problems(space, starts, goals)
        while len(queries):
            chunk, queries = queries[:size], queries[size:]
            for answers in host.search(chunk, search, limits, keep):
                yield Piece(len(answers.outcomes), answers[1:], host.outgrown(answers, limits))
            if host.is_due():
                return
            size = min(2 * size, max_chunk)


def _answer_trivial(chunks: list[Problems], limits: Limits, monitor: _Monitor) -> dict[Problems, Answers]:
    """Try lone problems briefly on this thread, while most prove trivial: threads would only queue for the GIL."""
    answered: dict[Problems, Answers] = {}
    brief, misses = limits._replace(expansions=min(limits.expansions, _TRIVIAL_EXPANSIONS)), 0
    for chunk in (chunk for chunk in chunks if len(chunk) == 1):
        answers = monitor.solve(chunk, brief)
        if answers.outcomes["stop"][0] != records.EXPANSION_LIMIT:
            answered[chunk] = answers
            continue
        monitor.add(-1)
        misses += 1
        if misses > 1 + len(answered) // 4:
            break
    return answered


class _Monitor:
    """Runs chunks on any thread, counts the problems that are finished, and tells the threads when to give up."""

    def __init__(self, bar: ProgressBar, search: Search, keep: Keep) -> None:
        self.cancelled = threading.Event()
        self._bar, self._search, self._keep = bar, search, keep
        self._done, self._lock = 0, threading.Lock()

    def add(self, finished: int) -> None:
        with self._lock:
            self._done += finished

    def show(self) -> None:
        self._bar.update(self._done)

    def solve(self, chunk: Problems, limits: Limits) -> Answers:
        counted = 0

        def watch(finished: int, expanded: int) -> None:
            nonlocal counted
            if self.cancelled.is_set():
                raise CancelledError
            self.add(finished - counted)
            counted = finished
            self.show()

        answers = driver.run(chunk, self._search, limits, self._keep, watch)
        watch(len(chunk), 0)
        return answers


def _chunk_size(problems: int, threads: int, most: int) -> int:
    return min(problems // (threads * _CHUNKS_PER_THREAD) + 1, most)


def _chunks(problems: Sequence[Problem], size: int) -> Iterator[Problems]:
    """Cut the problems into runs that share a space, so that the kernel takes each run in one call."""
    if isinstance(problems, Problems):
        yield from (problems[first : first + size] for first in range(0, len(problems), size))
        return
    for space, run in itertools.groupby(problems, lambda problem: problem.space):
        while chunk := list(itertools.islice(run, size)):
            starts, goals = [each.packed_start for each in chunk], [each.packed_goal for each in chunk]
            yield Problems(space, np.array(starts), np.array(goals))
