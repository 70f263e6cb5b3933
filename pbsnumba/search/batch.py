"""Many problems on threads. They share the memory limit, and a search that the others crowd out runs again alone."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np

from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.errors import whole_number
from pbsnumba.kernels import records
from pbsnumba.progress import ProgressBar
from pbsnumba.search import driver, machine
from pbsnumba.search.algorithms import Search
from pbsnumba.search.driver import Answers
from pbsnumba.search.limits import Limits

MAX_THREADS = 1024
MAX_CHUNK = 4096

_CHUNKS_PER_THREAD = 32  # so that threads finish together, however uneven the problems are


def run_batch(
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    threads: int | None,
    paths: bool,
    activity: str = "Solving",
    max_chunk: int = MAX_CHUNK,
) -> Iterator[Answers]:
    """Yield the answers in the problems' order, as they become known, for at most `max_chunk` problems at a time."""
    threads = machine.processors() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    threads = max(1, min(threads, len(problems)))
    size = max_chunk if threads == 1 else min(len(problems) // (threads * _CHUNKS_PER_THREAD) + 1, max_chunk)
    chunks = list(_chunks(problems, size))
    with ExitStack() as stack:
        monitor = _Monitor(stack.enter_context(ProgressBar(activity, len(problems))))

        def solve(chunk: Problems, allowed: Limits) -> Answers:
            watch = monitor.watcher()
            answers = driver.run(chunk.space, chunk.packed_starts, chunk.packed_goals, search, allowed, paths, watch)
            watch(len(chunk), 0)
            return answers

        getters: list[Callable[[], Answers]] = [partial(solve, chunk, limits) for chunk in chunks]
        busy = []
        if threads > 1:
            pool = ThreadPoolExecutor(threads)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            stack.callback(monitor.cancelled.set)
            busy = [pool.submit(solve, chunk, limits._replace(memory=limits.memory / threads)) for chunk in chunks]
            getters = [partial(driver.await_result, future, monitor.show) for future in busy]

        for chunk, get in zip(chunks, getters, strict=True):
            answers = get()
            crowded = answers.outcomes["stop"] == records.MEMORY_LIMIT
            if (threads == 1 and len(chunk) == 1) or not crowded.any():
                yield answers
                continue
            while busy:
                driver.await_result(busy.pop(), monitor.show)
            monitor.add(-int(crowded.sum()))
            for index, again in enumerate(crowded):
                one = slice(index, index + 1)
                yield solve(chunk[one], limits) if again else answers._replace(outcomes=answers.outcomes[one])


class _Monitor:
    """Counts the problems that all threads have finished, and tells the threads when to give up."""

    def __init__(self, bar: ProgressBar) -> None:
        self.cancelled = threading.Event()
        self._bar, self._done, self._lock = bar, 0, threading.Lock()

    def add(self, finished: int) -> None:
        with self._lock:
            self._done += finished

    def show(self) -> None:
        self._bar.update(self._done)

    def watcher(self) -> driver.Watcher:
        counted = 0

        def watch(finished: int, expanded: int) -> None:
            nonlocal counted
            if self.cancelled.is_set():
                raise CancelledError
            self.add(finished - counted)
            counted = finished
            self.show()

        return watch


def _chunks(problems: Sequence[Problem], size: int) -> Iterator[Problems]:
    """Cut the problems into runs that share a space, so that the kernel takes each run in one call."""
    if isinstance(problems, Problems):
        yield from (problems[first : first + size] for first in range(0, len(problems), size))
        return
    for space, run in itertools.groupby(problems, lambda problem: problem.space):
        while chunk := list(itertools.islice(run, size)):
            starts, goals = [each.packed_start for each in chunk], [each.packed_goal for each in chunk]
            yield Problems(space, np.array(starts), np.array(goals))
