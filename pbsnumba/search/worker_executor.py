"""Batches on workers: processes of this machine, or of a Dask cluster."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from pbsnumba.domains.problem import Problems, Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.progress import ProgressBar
from pbsnumba.search import dispatch
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Batch, chunks_of
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.tasks import Host, Piece, Task
from pbsnumba.search.workers import Workers


class WorkerExecutor:
    """An `Executor` on workers that have been started. Each search has one thread."""

    def __init__(self, workers: Workers, threads: int) -> None:
        self.workers, self.threads = workers, threads

    def answers(self, batch: Batch, bar: ProgressBar) -> Generator[Answers]:
        task_for, after_crash = partial(self._task, batch), partial(self._after_crash, batch, bar)
        arrivals = dispatch.spread(self.workers, len(batch.problems), task_for, after_crash, bar.update)
        early = dict[int, Piece]()  # the workers finish in any order, so answers wait here for their turn
        due = done = 0
        with closing(arrivals):
            for pieces in arrivals:
                early |= pieces
                done += sum(piece.size for piece in pieces.values())
                bar.update(done)
                while piece := early.pop(due, None):
                    yield Answers(batch.problems[due].space, *piece.value)
                    due += piece.size

    def _task(self, batch: Batch, span: range) -> Task:
        chunks = list(chunks_of(batch.problems[span.start : span.stop], len(span)))
        ends = [(chunk.packed_starts, chunk.packed_goals) for chunk in chunks]
        limits = batch.limits._replace(threads=1)
        arguments = ends, batch.search, limits, batch.keep, batch.chunk_size(self.workers.size)
        return Task(_answer_all, [chunk.space for chunk in chunks], arguments)

    def _after_crash(self, batch: Batch, bar: ProgressBar, index: int) -> tuple[Any, ...]:
        """Keep the problem as unfinished, with what is known before its first expansion."""
        problem = batch.problems[index]
        cause = f"problem {problem.name or index + 1}: {dispatch.CRASH}"
        unstarted = batch._replace(limits=batch.limits._replace(expansions=0))
        piece = dispatch.alone(self.workers, self._task(unstarted, range(index, index + 1)), bar.update)
        if not piece:
            raise InputError(f"{cause}, even before the search began")
        warnings.warn(f"{cause}; it counts as having reached the memory limit", stacklevel=1)
        stops = Answers(problem.space, *piece.value).outcomes["stop"]
        stops[stops == records.EXPANSION_LIMIT] = records.MEMORY_LIMIT
        return piece.value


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
