"""What comes back from a kernel's driver, before it is dressed as results."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.problem import Space
from pbsnumba.kernels.jit import Array
from pbsnumba.search.settings import Search


class Iteration(NamedTuple):
    """One pass of an iterative-deepening search."""

    bound: float
    expanded: int


class Trace(NamedTuple):
    """A search's expansions, in order."""

    sides: Array  # 1 for backward
    g: Array
    states: Array


class Answers(NamedTuple):
    """The outcomes of some queries in one space, and whatever else was to be kept."""

    space: Space
    search: Search
    outcomes: Array
    paths: tuple[Array, Array] | None = None  # the moves and the states, end to end
    incumbents: tuple[Array, ...] = ()  # outcomes, for each query
    nodes: tuple[Array, Array] | None = None  # states, and for each its row of nodes, one a side
    trace: Trace | None = None
    iterations: tuple[tuple[Iteration, ...], ...] = ()  # for each query

    def only(self, query: int) -> "Answers":
        one = slice(query, query + 1)
        return self._replace(
            outcomes=self.outcomes[one], incumbents=self.incumbents[one], iterations=self.iterations[one]
        )

    def amended(self, queries: Array, redone: "Answers") -> "Answers":
        """Return these answers, with those of another search in the place of some."""
        outcomes, paths = self.outcomes.copy(), self.paths
        outcomes[queries] = redone.outcomes
        if paths and redone.paths:
            outcomes["path_at"][queries] += len(paths[0])
            paths = np.concatenate([paths[0], redone.paths[0]]), np.concatenate([paths[1], redone.paths[1]])
        passes = dict(zip(queries.tolist(), redone.iterations, strict=False))
        iterations = tuple(passes.get(query, ()) for query in range(len(outcomes)))
        return self._replace(outcomes=outcomes, paths=paths, iterations=iterations)
