"""Batches on threads of this process, which share the memory limit."""

import threading
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pbsnumba import machine
from pbsnumba.domains.problem import Problems
from pbsnumba.errors import whole_number
from pbsnumba.kernels.loops import records
from pbsnumba.progress import ProgressBar
from pbsnumba.search import compiled, crowding, driver
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Batch, chunks_of
from pbsnumba.search.limits import Limits

MAX_THREADS = 1024

_TRIVIAL_EXPANSIONS = 2000  # about the cost of handing a problem to a thread


def check_threads(threads: int | None) -> int:
    return machine.processors() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)


class ThreadExecutor:
    """An `Executor` with so many threads, by default one for each processor. They last only as long as a batch."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = check_threads(threads)

    def answers(self, batch: Batch, bar: ProgressBar) -> Generator[Answers]:
        threads = max(1, min(self.threads, len(batch.problems)))
        limits = batch.limits._replace(threads=self.threads // threads)  # a depth-first search can use the spare ones
        solver = _ChunkSolver(batch._replace(limits=limits), threads, bar)
        if threads == 1:
            for chunk in chunks_of(batch.problems, batch.max_chunk):
                yield from solver.solve(chunk)
            return

        chunks = list(chunks_of(batch.problems, batch.chunk_size(threads)))
        trivial = solver.solve_trivial(chunks)
        pool = ThreadPoolExecutor(threads)
        try:
            futures = {chunk: pool.submit(list, solver.solve(chunk)) for chunk in chunks if chunk not in trivial}
            for chunk in chunks:
                if chunk in trivial:
                    yield trivial[chunk]
                else:
                    yield from compiled.await_result(futures[chunk], solver.show_progress)
        finally:
            solver.cancelled.set()
            pool.shutdown(wait=False, cancel_futures=True)


class _ChunkSolver:
    """Solves a batch's chunks on any thread, counts the finished problems, and tells the threads when to give up."""

    def __init__(self, batch: Batch, threads: int, bar: ProgressBar) -> None:
        self.cancelled = threading.Event()
        self._batch, self._threads, self._bar = batch, threads, bar
        self._share = batch.limits._replace(memory=batch.limits.memory / threads)
        self._turns = crowding.Turns()
        self._done, self._done_lock = 0, threading.Lock()

    def solve(self, chunk: Problems) -> Iterator[Answers]:
        def in_share(queries: Problems) -> Answers:
            return self._run(queries, self._share)

        def in_whole(query: Problems) -> Answers:
            self._count(-1)  # its first try was counted
            return self._run(query, self._batch.limits)

        return crowding.solve(chunk, in_share, in_whole, self._turns, is_shared=self._threads > 1)

    def solve_trivial(self, chunks: list[Problems]) -> dict[Problems, Answers]:
        """Try lone problems briefly on this thread, while most prove trivial: threads would only queue for the GIL."""
        search, limits = self._batch.search, self._batch.limits
        if search.threshold and search.threshold.is_told:  # a brief try would not learn the optimal cost
            return {}
        brief = limits._replace(expansions=min(limits.expansions, _TRIVIAL_EXPANSIONS))
        answered, misses = dict[Problems, Answers](), 0
        for chunk in (chunk for chunk in chunks if len(chunk) == 1):
            answers = self._run(chunk, brief)
            if answers.outcomes["stop"][0] != records.EXPANSION_LIMIT:
                answered[chunk] = answers
                continue
            self._count(-1)
            misses += 1
            if misses > 1 + len(answered) // 4:
                break
        return answered

    def show_progress(self) -> None:
        self._bar.update(self._done)

    def _count(self, finished: int) -> None:
        with self._done_lock:
            self._done += finished

    def _run(self, chunk: Problems, limits: Limits) -> Answers:
        counted = 0

        def watch(finished: int, expanded: int) -> None:
            nonlocal counted
            if self.cancelled.is_set():
                raise CancelledError
            self._count(finished - counted)
            counted = finished
            self.show_progress()

        answers = driver.run(chunk, self._batch.search, limits, self._batch.keep, watch)
        watch(len(chunk), 0)
        return answers
