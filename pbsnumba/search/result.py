"""What a search returns: a `Result`, or for a batch `Results`, which has the same fields as columns."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, overload

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.open_lists.rounded import Rounded
from pbsnumba.kernels.open_lists.stacks import Stacks
from pbsnumba.names import GuaranteeName
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import Beam, Deepening
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.settings import Search


class Status(StrEnum):
    """How a search ended. Each member is a string too.

    Attributes
    ----------
    SOLVED : "solved"
        It found a solution, and hit no limit.
    UNSOLVABLE : "unsolvable"
        There is no solution, or none within `bound`.
    STOPPED : "stopped"
        Your own stop rule or policy ended it before any solution.
    TIME_LIMIT, MEMORY_LIMIT, EXPANSION_LIMIT : "time-limit", "memory-limit", "expansion-limit"
        It hit that limit, with or without a solution.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> status = pbs.solve(pbs.pancake([2, 0, 3, 1]), expansion_limit=1).status
    >>> status is pbs.Status.EXPANSION_LIMIT, status == "expansion-limit"
    (True, True)
    """

    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"
    STOPPED = "stopped"
    TIME_LIMIT = "time-limit"
    MEMORY_LIMIT = "memory-limit"
    EXPANSION_LIMIT = "expansion-limit"

    def __repr__(self) -> str:
        return repr(self.value)


LIMITS = {
    records.TIME_LIMIT: Status.TIME_LIMIT,
    records.MEMORY_LIMIT: Status.MEMORY_LIMIT,
    records.EXPANSION_LIMIT: Status.EXPANSION_LIMIT,
}
UNLIKE_TRAINING = "unlike-training"

_REASONS = {
    records.GOAL: "goal",
    records.EXHAUSTED: "exhausted",
    records.MAX_FMIN: "max-fmin",
    records.STOP_RULE: "stop-rule",
    records.OVER_BOUND: "bound",
    records.IMPROVED: "improved",
} | {stop: status.value for stop, status in LIMITS.items()}
_GUARANTEES = {proof: name for name, proof in tuning.PROOFS.items()}


@dataclass(frozen=True)
class Result:
    """The outcome of one search. At a limit it holds the best solution and lower bound so far.

    Attributes
    ----------
    status : Status
        How the search ended.
    cost : float
        Of the best solution, or inf if there is none.
    lower_bound : float
        The optimal cost is proven to be at least this.
    guarantee : {"optimal", "certain", "probable", "assumed", "relative", "none"}
        The strongest claim that the search earned. "certain" means within 1 + `epsilon` of optimal. The next three are
        a model's promises, which the manual's table of guarantees defines.
    reason : str
        Why it stopped: "goal"; "exhausted", with no node left; "bound"; "parity", of a tile board that cannot reach its
        goal; "stop-rule"; the condition that held, such as "max-fmin"; or the limit. It is "improved" while `improve`
        goes on, and "unlike-training" if a model found the problem unlike its training problems.
    moves : tuple or None
        The solution, as the domain names its moves. It is None with no solution, or with `paths=False`.
    path : ndarray or None
        A row for each state, from the start to the goal. It is None when `moves` is.
    expanded, generated, reopened : int
        Counts of nodes. A domain does not generate a child that it knows to be a duplicate, such as the parent. Work
        that a search repeats, on moving to another open list, counts once.
    seconds : float
        The time of the search, without compiling or making tables.
    algorithm : str
        The name of the algorithm that ran.
    epsilon : float
        The `epsilon` that it ran with.
    start_h : float
        The heuristic's value at the start.
    block : int
        The most nodes that it expanded at a time. For a beam, that is its widest layer.
    ties : {"least-h", "least-f", "newest", "first-move"}
        Which of two nodes of equal priority went first.
    iterations : tuple of Iteration
        The passes of iterative deepening. It is empty for other algorithms.
    prepared : tuple of str
        The tables that a batch or a fit added: "jump tables", "landmarks", both or neither.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> result = pbs.solve(pbs.pancake([1, 2, 0]))
    >>> result.status, result.cost, result.moves
    ('solved', 2.0, (2, 3))
    >>> result.path.tolist()
    [[1, 2, 0], [2, 1, 0], [0, 1, 2]]
    """

    status: Status
    cost: float
    lower_bound: float
    guarantee: GuaranteeName
    reason: str
    expanded: int
    generated: int
    seconds: float = field(compare=False)
    # With Any in place of None, a user who knows that there is a solution need not prove it to a type checker.
    moves: tuple[Any, ...] | Any = field(repr=False)
    path: Array | Any = field(repr=False, compare=False)
    algorithm: str = field(repr=False)
    epsilon: float = field(repr=False)
    start_h: float = field(repr=False)
    reopened: int = field(repr=False)
    block: int = field(repr=False)
    ties: str = field(repr=False)
    iterations: tuple[Iteration, ...] = field(repr=False)
    prepared: tuple[str, ...] = field(repr=False)
    search: Search = field(repr=False, compare=False)  # all the settings, with which it can be run again


def _status(stop: int, has_solution: bool) -> Status:
    if stop in LIMITS:
        return LIMITS[stop]
    return Status.SOLVED if has_solution else Status.STOPPED if stop == records.STOP_RULE else Status.UNSOLVABLE


def _reason(stop: int, start_h: float, is_unlike: bool, answers: Answers) -> str:
    if is_unlike:
        return UNLIKE_TRAINING
    if stop == records.EXHAUSTED and start_h == math.inf:
        return answers.space.dead_start_reason
    return _REASONS.get(stop, answers.search.condition)


def result_of(answers: Answers, index: int) -> Result:
    space, outcome = answers.space, records.Outcome._make(answers.outcomes.item(index))
    search = answers.search
    if outcome.is_unlike and search.can_fall_back:
        search = tuning.fallback(search, space.traits)
    moves = path = None
    if outcome.path_size and answers.paths:
        steps = slice(outcome.path_at, outcome.path_at + outcome.path_size)
        numbers, states = answers.paths[0][steps], answers.paths[1][steps]
        moves, path = tuple(space.name_steps(states[:-1], numbers[1:], states[1:])), space.unpack(states)
    if isinstance(search.algorithm, Deepening):
        ties, iterations = "first-move", answers.iterations[index]
    elif isinstance(search.algorithm, Beam):
        ties, iterations = "least-f", ()
    elif search.algorithm.jumps:
        ties, iterations = "least-h", ()
    else:
        is_stacked = tuning.layout(search, tuning.form_for(search, space).traits).open_list in (Stacks, Rounded)
        ties, iterations = "newest" if is_stacked else "least-h", ()
    result = object.__new__(Result)  # a frozen class sets its fields one by one, which is a tenth of a trivial search
    vars(result).update(
        status=_status(outcome.stop, outcome.cost < math.inf),
        cost=outcome.cost,
        lower_bound=outcome.lower_bound,
        guarantee=_GUARANTEES[outcome.proof],
        reason=_reason(outcome.stop, outcome.start_h, bool(outcome.is_unlike), answers),
        expanded=outcome.expanded,
        generated=outcome.generated,
        seconds=outcome.seconds,
        moves=moves,
        path=path,
        algorithm=search.algorithm.name,
        epsilon=search.epsilon,
        start_h=outcome.start_h,
        reopened=outcome.reopened,
        block=outcome.block,
        ties=ties,
        iterations=iterations,
        prepared=search.prepared,
        search=search,
    )
    return result


class Results(Sequence[Result]):
    """The results of a batch: a sequence of `Result`, in the order of the problems.

    These fields of `Result` are also arrays, with a value for each problem. Moves and paths are on the items only.

    Attributes
    ----------
    status, guarantee, reason : ndarray of str
    cost, lower_bound, start_h, seconds : ndarray of float
    expanded, generated, reopened, block : ndarray of int

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> results = pbs.solve_many([pbs.pancake([1, 0, 2]), pbs.pancake([1, 2, 0])])
    >>> results.cost.tolist(), results[1].moves
    ([1.0, 2.0], (2, 3))
    """

    def __init__(self, parts: list[Answers]) -> None:
        self._parts = parts
        self._firsts = [0, *itertools.accumulate(len(part.outcomes) for part in parts)]
        self._outcomes = outcomes = np.frombuffer(b"".join(part.outcomes.tobytes() for part in parts), records.OUTCOME)
        self.cost: Array = outcomes["cost"].copy()
        self.lower_bound: Array = outcomes["lower_bound"].copy()
        self.start_h: Array = outcomes["start_h"].copy()
        self.seconds: Array = outcomes["seconds"].copy()
        self.expanded: Array = outcomes["expanded"].copy()
        self.generated: Array = outcomes["generated"].copy()
        self.reopened: Array = outcomes["reopened"].copy()
        self.block: Array = outcomes["block"].copy()

    @cached_property
    def status(self) -> Array:
        names = [[_status(-stop, solved).value for solved in (False, True)] for stop in range(records.STOP_COUNT + 1)]
        return np.array(names)[-self._outcomes["stop"], np.isfinite(self._outcomes["cost"]).astype(int)]

    @cached_property
    def reason(self) -> Array:
        rows = ((part, row) for part in self._parts for row in part.outcomes[["stop", "start_h", "is_unlike"]].tolist())
        return np.array([_reason(stop, h, is_unlike, part) for part, (stop, h, is_unlike) in rows], str)

    @cached_property
    def guarantee(self) -> Array:
        return np.array([_GUARANTEES[proof] for proof in range(len(_GUARANTEES))])[self._outcomes["proof"]]

    def __len__(self) -> int:
        return self._firsts[-1]

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        part = bisect.bisect_right(self._firsts, index) - 1
        return result_of(self._parts[part], index - self._firsts[part])

    def __repr__(self) -> str:
        counts = "".join(f", {count:,} {status}" for status, count in Counter(self.status.tolist()).items())
        tables = " and ".join(sorted({name for part in self._parts for name in part.search.prepared}))
        return f"<{len(self):,} results{counts}{f'; with {tables}' * bool(tables)}>"
