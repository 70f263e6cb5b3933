"""Searches that compete for memory: one that runs out beside others gets a second try, alone."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search.answers import Answers


def ran_out(answers: Answers) -> Array:
    """Return, for each query, whether its search ran out of memory."""
    return answers.outcomes["stop"] == records.MEMORY_LIMIT


def second_tries(queries: Problems, answers: Answers, solve: Callable[[Problems], Answers]) -> Iterator[Answers]:
    """Yield an answer for each query, from `solve` if the first try ran out of memory."""
    for index, again in enumerate(ran_out(answers)):
        yield solve(queries[index : index + 1]) if again else answers.only(index)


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
