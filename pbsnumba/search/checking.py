"""`check`: is a heuristic admissible and consistent?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.bounds import differs, exceeds
from pbsnumba.kernels.compiling import Array
from pbsnumba.progress import ProgressBar
from pbsnumba.search.surveying import Subgraph, subgraph

MAX_STATES = 2**28
DEFAULT_STATES = 1_000_000


class Edge(NamedTuple):
    """A move along which the heuristic falls by more than it costs. The states are rows of `Result.path`."""

    problem: str
    state: Array
    move: Any
    child: Array
    cost: float
    h: float
    child_h: float

    def __str__(self) -> str:
        return (
            f"h falls from {self.h:.16g} to {self.child_h:.16g} along the move {self.move!r}, which costs "
            f"{self.cost:.16g}{_in(self.problem)}\n  from {self.state.tolist()}\n  to   {self.child.tolist()}"
        )


class Overestimate(NamedTuple):
    """A state from which a path to a goal costs less than its h."""

    problem: str
    state: Array
    h: float
    cost: float

    def __str__(self) -> str:
        return (
            f"h is {self.h:.16g} where a path to a goal costs {self.cost:.16g}{_in(self.problem)}\n"
            f"  at {self.state.tolist()}"
        )


def _in(name: str) -> str:
    return f", in problem {name}" if name else ""


@dataclass(frozen=True)
class Check:
    """What `check` has found. A fault is proven, but a pass is a proof only if the check was exhaustive.

    Attributes
    ----------
    exhaustive : bool
        Whether it saw every state that the starts lead to.
    problems, states, edges : int
        How many it saw. An edge is one move from one state.
    compared : int
        The states from which it saw a path to a goal.
    overestimate : named tuple or None
        A state whose h is above the cost of a path to a goal: the nearest to the goal, in the first problem that has
        one. It has the `problem`'s name, the `state`, its `h` and that `cost`.
    goal : named tuple or None
        The same, for a goal whose h is not 0.
    edge : named tuple or None
        A move along which h falls by more than it costs, with its `problem`, `state`, `move`, `child`, `cost`, `h` and
        `child_h`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> line = pbs.graph([(0, 1, 1), (1, 2, 5)], heuristic=[6, 1, 0])
    >>> verdict = pbs.check(line.problem(0, 2))
    >>> verdict.admissible, verdict.consistent, verdict.is_sound
    (True, False, True)
    >>> verdict.edge.h, verdict.edge.cost, verdict.edge.child_h
    (6.0, 1.0, 1.0)
    """

    exhaustive: bool
    problems: int
    states: int
    edges: int
    compared: int
    edge: Edge | None = field(repr=False)
    overestimate: Overestimate | None = field(repr=False)
    goal: Overestimate | None = field(repr=False)
    claims_consistency: bool = field(repr=False)  # the domain says so, and searches rely on it

    @property
    def admissible(self) -> bool:
        """Whether no state was found whose h is above its cost to go."""
        return self.overestimate is None

    @property
    def consistent(self) -> bool:
        """Whether h was 0 at every goal, and never fell along a move by more than the move costs."""
        return self.edge is None and self.goal is None

    @property
    def is_sound(self) -> bool:
        """Whether h is admissible, and also consistent if the domain says that it is. Searches rely on that."""
        return self.admissible and (self.consistent or not self.claims_consistency)

    def __str__(self) -> str:
        how, passed = ("exhaustively", "yes") if self.exhaustive else ("by sampling", "no fault found")
        problems = f"{self.problems:,} problem{'s' * (self.problems != 1)}"
        compared = "" if self.exhaustive else f"; {self.compared:,} of those states were seen to reach a goal"
        lines = [
            f"Checked {how}: {self.states:,} states and {self.edges:,} edges of {problems}{compared}.",
            f"Admissible: {passed if self.admissible else f'no. {self.overestimate}'}",
            f"Consistent: {passed if self.consistent else f'no. {self.edge or self.goal}'}",
        ]
        if self.admissible and not self.consistent:
            wrong = "The domain says that it is consistent, so the bounds of some searches may not hold."
            lines.append(wrong if self.claims_consistency else "Searches allow for that: they reopen nodes.")
        return "\n".join(lines)


def check(problems: Problem | Iterable[Problem], *, max_states: int = DEFAULT_STATES, backward: bool = False) -> Check:
    """Test whether a heuristic is admissible and consistent.

    An excess below one part in 10⁹ is taken for rounding; but with whole costs, one of over ½ never is.

    Parameters
    ----------
    problems : Problem or iterable of Problem
        Each is tested on the states that its start leads to.
    max_states : int, default 1,000,000
        The test is exhaustive if a start leads to at most so many states, with at most 12 moves each on average, or
        4 million in all. Otherwise it takes a sample of this size: the states around the start, the goal, some
        solutions, and random walks.
    backward : bool, default False
        Test the heuristic toward the start, which bidirectional searches use.

    Returns
    -------
    Check
        Print it to read the verdict.

    Raises
    ------
    InputError
        If there are no problems, a cost or h is negative or NaN, your own code makes another mistake, or `backward` is
        set for a domain that cannot be searched backward.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> verdict = pbs.check(pbs.pancake([2, 0, 3, 1]))
    >>> verdict.exhaustive, verdict.states, verdict.consistent
    (True, 24, True)
    """
    chosen = check_problems([problems] if isinstance(problems, Problem) else problems)
    if not len(chosen):
        raise InputError("there are no problems to check")
    most, parts = whole_number("max_states", max_states, 1, MAX_STATES), list[Check]()
    with ProgressBar("Checking", len(chosen)) as bar:
        for problem in chosen:
            parts.append(_judge(problem, subgraph(problem, most, backward, lambda: bar.update(len(parts)))))
    sums: dict[str, Any] = {
        name: sum(getattr(part, name) for part in parts) for name in ("problems", "states", "edges", "compared")
    }
    faults: dict[str, Any] = {
        name: next(filter(None, (getattr(part, name) for part in parts)), None)
        for name in ("edge", "overestimate", "goal")
    }
    claims = any(part.claims_consistency and not part.consistent for part in parts)
    return Check(all(part.exhaustive for part in parts), **sums, **faults, claims_consistency=claims)


def _judge(problem: Problem, found: Subgraph) -> Check:
    """Costs within a sample are no lower than the true ones, so an h above one is too high for certain."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    h, edges, space, goals = found.h, found.edges, problem.space, np.flatnonzero(found.is_goal)
    _require_lawful(problem, found)
    order = np.argsort(edges["target"], kind="stable")  # built by hand, as SciPy would add up parallel edges
    firsts = np.concatenate([[0], np.cumsum(np.bincount(edges["target"], minlength=len(h)))])
    reverse = csr_array((edges["cost"][order], edges["source"][order], firsts), (len(h), len(h)))
    to_go = dijkstra(reverse, indices=goals, min_only=True) if len(goals) else np.full(len(h), math.inf)

    def overestimate(nodes: Array) -> Overestimate | None:
        if not len(nodes):
            return None
        node = nodes[to_go[nodes].argmin()]  # the nearest is the easiest to understand
        return Overestimate(problem.name, _row(problem, found, node), float(h[node]), float(to_go[node]))

    edge, is_whole = None, space.traits.has_whole_costs
    least_h = h * (1 - space.traits.h_rounding)
    if (falls := exceeds(least_h[edges["source"]], edges["cost"] + h[edges["target"]], is_whole)).any():
        cost, _, source, target, _ = edges[falls.argmax()].item()
        number = edges["move"][[falls.argmax()]].astype(np.int64)
        (move,) = space.name_steps(found.states[[source]], number, found.states[[target]])
        ends = _row(problem, found, source), move, _row(problem, found, target)
        edge = Edge(problem.name, *ends, cost, float(h[source]), float(h[target]))
    faults = edge, overestimate(np.flatnonzero(exceeds(least_h, to_go, is_whole))), overestimate(goals[h[goals] > 0])
    compared = int(np.isfinite(to_go).sum())
    return Check(found.is_whole, 1, len(h), len(edges), compared, *faults, found.claims_consistency)


def _row(problem: Problem, found: Subgraph, node: int) -> Array:
    return problem.space.unpack(found.states[[node]])[0]


def _require_lawful(problem: Problem, found: Subgraph) -> None:
    """Refuse rules that break the contract, as no verdict on their heuristic would mean anything."""
    h, edges = found.h, found.edges
    if not (good := h >= 0).all():
        state = _row(problem, found, int(good.argmin())).tolist()
        raise InputError(f"heuristic returned {h[good.argmin()]:g} at {state}; it must be 0 or more")
    quick, full, is_lawful = edges["quick_h"], h[edges["target"]], (edges["cost"] >= 0) & (edges["cost"] < math.inf)
    agrees = ~differs(quick, full, edges["cost"].max(initial=0), problem.space.traits.has_whole_costs)
    agrees |= np.isinf(h[edges["source"]])
    if not (good := is_lawful & agrees).all():
        cost, quick_h, source, target, move = edges[good.argmin()].item()
        where = f"for move {move} from {_row(problem, found, source).tolist()}"
        if not is_lawful[good.argmin()]:
            raise InputError(f"cost returned {cost:g} {where}; it must be finite, and 0 or more")
        raise InputError(f"child_heuristic returned {quick_h:.16g} {where}, but heuristic gives {h[target]:.16g} there")
