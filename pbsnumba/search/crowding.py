"""Searches that compete for memory: one that runs out beside others gets a second try, alone.

This is the policy among the threads of a process, be it the user's or a worker. Processes share no lock, so among them
`dispatch` holds the second tries back until all other work is done.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search.answers import Answers

type Solver = Callable[[Problems], Answers]


def ran_out(answers: Answers) -> Array:
    """Return, for each query, whether its search ran out of memory."""
    return answers.outcomes["stop"] == records.MEMORY_LIMIT


def solve(queries: Problems, in_share: Solver, in_whole: Solver, turns: Turns, *, is_shared: bool) -> Iterator[Answers]:
    """Answer the queries in order. One that ran out of memory is yielded on its own.

    The first try is `in_share`: with this thread's share of the memory, beside the other threads. A query that runs out
    is tried again `in_whole`: with all of the memory and, if that `is_shared` with other threads, while they wait.
    """
    with turns.together():
        answers = in_share(queries)
    had_all_memory = not is_shared and len(queries) == 1  # the queries of a chunk crowd each other too
    if had_all_memory or not (crowded := ran_out(answers)).any():
        yield answers
        return
    for index, was_crowded in enumerate(crowded):
        if was_crowded:
            with turns.alone() if is_shared else turns.together():
                second_try = in_whole(queries[index : index + 1])
            yield second_try
        else:
            yield answers.only(index)


class Turns:
    """Lets any number of threads search together, or one alone."""

    def __init__(self) -> None:
        self._door, self._left = threading.Lock(), threading.Condition()
        self._inside = 0

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        with self._door, self._left:
            self._inside += 1
        try:
            yield
        finally:
            with self._left:
                self._inside -= 1
                self._left.notify()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._left:
                self._left.wait_for(lambda: not self._inside)
            yield
