"""Many problems on threads. They share the memory limit, and a search that the others crowd out runs again alone."""

import itertools
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Problems, Space
from pbsnumba.errors import whole_number
from pbsnumba.kernels import records
from pbsnumba.kernels.jit import Array
from pbsnumba.progress import ProgressBar
from pbsnumba.search import compiled, driver, workers
from pbsnumba.search.answers import Answers
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

MAX_THREADS = 1024
MAX_CHUNK = 4096

_TRIVIAL_EXPANSIONS = 2000  # about the cost of handing a problem to a thread
_TASKS_PER_WORKER = 8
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
) -> Generator[Answers, None, None]:
    """Yield the answers in the problems' order, as they become known, for at most `max_chunk` problems at a time."""
    if helpers := workers.current.get():
        with ProgressBar(activity, len(problems)) as bar:
            yield from _on_workers(helpers, problems, search, limits._replace(threads=1), keep, bar, max_chunk)
        return
    offered = check_threads(threads)
    threads = max(1, min(offered, len(problems)))
    limits = limits._replace(threads=offered // threads)
    size = max_chunk if threads == 1 else min(len(problems) // (threads * _CHUNKS_PER_THREAD) + 1, max_chunk)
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
            crowded = answers.outcomes["stop"] == records.MEMORY_LIMIT
            if (threads == 1 and len(chunk) == 1) or not crowded.any():
                yield answers
                continue
            while busy:
                compiled.await_result(busy.pop(), monitor.show)
            monitor.add(-int(crowded.sum()))
            for index, again in enumerate(crowded):
                yield monitor.solve(chunk[index : index + 1], limits) if again else answers.only(index)


def _on_workers(
    helpers: workers.Workers,
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    keep: Keep,
    bar: ProgressBar,
    max_chunk: int,
) -> Iterator[Answers]:
    """Send only a few tasks ahead, as the caller may want no more after any of them."""
    size = min(len(problems) // (helpers.size * _TASKS_PER_WORKER) + 1, MAX_CHUNK)
    firsts, jobs, done = deque(range(0, len(problems), size)), deque[workers.Job](), 0
    try:
        while firsts or jobs:
            while firsts and len(jobs) < 2 * helpers.size:
                chunks = list(_chunks(problems[(first := firsts.popleft()) : first + size], max_chunk))
                ends = [(chunk.packed_starts, chunk.packed_goals) for chunk in chunks]
                jobs.append(helpers.submit(_answer_all, [chunk.space for chunk in chunks], ends, search, limits, keep))
            for space, fields in zip(jobs[0].spaces, helpers.result(jobs[0], bar.update), strict=True):
                answers = Answers(space, *fields)
                bar.update(done := done + len(answers.outcomes))
                yield answers
            jobs.popleft()
    finally:
        helpers.abandon(jobs)


def _answer_all(
    spaces: list[Space], ends: list[tuple[Array, Array]], search: Search, limits: Limits, keep: Keep
) -> list[tuple[object, ...]]:
    """Return the answers without their spaces, which the caller has."""
    chunks = (Problems(space, starts.copy(), goals.copy()) for space, (starts, goals) in zip(spaces, ends, strict=True))
    return [driver.run(chunk, search, limits, keep, lambda *_: None)[1:] for chunk in chunks]


def _answer_trivial(chunks: list[Problems], limits: Limits, monitor: "_Monitor") -> dict[Problems, Answers]:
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


def _chunks(problems: Sequence[Problem], size: int) -> Iterator[Problems]:
    """Cut the problems into runs that share a space, so that the kernel takes each run in one call."""
    if isinstance(problems, Problems):
        yield from (problems[first : first + size] for first in range(0, len(problems), size))
        return
    for space, run in itertools.groupby(problems, lambda problem: problem.space):
        while chunk := list(itertools.islice(run, size)):
            starts, goals = [each.packed_start for each in chunk], [each.packed_goal for each in chunk]
            yield Problems(space, np.array(starts), np.array(goals))
