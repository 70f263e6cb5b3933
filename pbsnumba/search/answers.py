"""What comes back from a kernel's driver, before it is dressed as results."""

from typing import NamedTuple

from pbsnumba.domains.problem import Space
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.settings import Search


class Iteration(NamedTuple):
    """One depth-first pass of an iterative-deepening search, as a named tuple.

    Attributes
    ----------
    bound : float
        The greatest f that the pass allowed.
    expanded : int
        The nodes that it expanded.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> result = pbs.solve(pbs.pancake([2, 0, 3, 1]), "idastar")
    >>> result.iterations[-1].bound
    4.0
    """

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
    labelled: tuple[Array, Array] | None = None  # the beams' nodes, and their states

    def only(self, query: int) -> Answers:
        one = slice(query, query + 1)
        return self._replace(
            outcomes=self.outcomes[one], incumbents=self.incumbents[one], iterations=self.iterations[one]
        )
