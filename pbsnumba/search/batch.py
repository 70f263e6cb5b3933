"""Many problems on threads. They share the memory limit, and a search that the others crowd out runs again alone."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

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

_CHUNKS_PER_THREAD = 64  # so that threads finish together, however uneven the problems are
_MAX_CHUNK = 4096


def run_batch(
    problems: Sequence[Problem], search: Search, limits: Limits, threads: int | None, paths: bool, activity: str
) -> Iterator[Answers]:
    """Yield the answers in the problems' order, as they become known."""
    threads = machine.processors() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    size = max(1, min(len(problems) // (threads * _CHUNKS_PER_THREAD), _MAX_CHUNK))
    chunks = list(_chunks(problems, size))
    threads = max(1, min(threads, len(chunks)))
    share, cancelled, done = limits._replace(memory=limits.memory / threads), threading.Event(), _Tally()

    def solve(chunk: Problems, allowed: Limits, counts: bool) -> Answers:
        counted = 0

        def watch(finished: int, expanded: int = 0) -> None:
            nonlocal counted
            if cancelled.is_set():
                raise CancelledError
            if counts:
                done.add(finished - counted)
                counted = finished

        answers = driver.run(chunk.space, chunk.packed_starts, chunk.packed_goals, search, allowed, paths, watch)
        watch(len(chunk))
        return answers

    pool = ThreadPoolExecutor(threads)
    try:
        with ProgressBar(activity, len(problems)) as bar:

            def result(future: Future[Answers]) -> Answers:
                bar.update(done.count)
                return driver.await_result(future, lambda: bar.update(done.count))

            futures = [pool.submit(solve, chunk, share, True) for chunk in chunks]
            settled = False
            for chunk, future in zip(chunks, futures, strict=True):
                answers = result(future)
                crowded = answers.outcomes["stop"] == records.MEMORY_LIMIT
                if (threads == 1 and len(chunk) == 1) or not crowded.any():
                    yield answers
                    continue
                for other in () if settled else futures:
                    result(other)
                settled = True
                for index in range(len(chunk)):
                    one = slice(index, index + 1)
                    if crowded[index]:
                        yield result(pool.submit(solve, chunk[one], limits, False))
                    else:
                        yield answers._replace(outcomes=answers.outcomes[one])
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)


class _Tally:
    def __init__(self) -> None:
        self.count, self._lock = 0, threading.Lock()

    def add(self, amount: int) -> None:
        with self._lock:
            self.count += amount


def _chunks(problems: Sequence[Problem], size: int) -> Iterator[Problems]:
    """Cut the problems into runs that share a space, so that the kernel takes each run in one call."""
    if isinstance(problems, Problems):
        yield from (problems[first : first + size] for first in range(0, len(problems), size))
        return
    for space, run in itertools.groupby(problems, lambda problem: problem.space):
        while chunk := list(itertools.islice(run, size)):
            starts, goals = [each.packed_start for each in chunk], [each.packed_goal for each in chunk]
            yield Problems(space, np.array(starts), np.array(goals))
