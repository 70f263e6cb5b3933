"""A batch: one search on many problems. An executor decides where it runs."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.progress import ProgressBar
from pbsnumba.search.answers import Answers
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

MAX_CHUNK = 4096

_CHUNKS_PER_THREAD = 32  # so that threads finish together, however uneven the problems are


class Batch(NamedTuple):
    problems: Sequence[Problem]
    search: Search
    limits: Limits
    keep: Keep
    max_chunk: int  # the most problems that are answered at a time

    def chunk_size(self, threads: int) -> int:
        """Return how many problems each of so many threads should take at a time."""
        return min(len(self.problems) // (threads * _CHUNKS_PER_THREAD) + 1, self.max_chunk)


class Executor(Protocol):
    """Where batches run: on threads of this process, or on workers. A public function makes one and passes it down."""

    threads: int  # that this process may use

    def answers(self, batch: Batch, bar: ProgressBar) -> Generator[Answers]:
        """Yield the answers in the problems' order, and count them on the bar. Closing it stops the searches."""


def run_batch(
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    executor: Executor,
    keep: Keep,
    activity: str = "Solving",
    max_chunk: int = MAX_CHUNK,
) -> Generator[Answers]:
    """Yield the answers in the problems' order, as they become known, for at most `max_chunk` problems at a time."""
    with ProgressBar(activity, len(problems)) as bar:
        yield from executor.answers(Batch(problems, search, limits, keep, max_chunk), bar)


def chunks_of(problems: Sequence[Problem], size: int) -> Iterator[Problems]:
    """Cut the problems into runs that share a space, so that the kernel takes each run in one call."""
    if isinstance(problems, Problems):
        yield from (problems[first : first + size] for first in range(0, len(problems), size))
        return
    for space, run in itertools.groupby(problems, lambda problem: problem.space):
        while chunk := list(itertools.islice(run, size)):
            starts, goals = [each.packed_start for each in chunk], [each.packed_goal for each in chunk]
            yield Problems(space, np.array(starts), np.array(goals))
