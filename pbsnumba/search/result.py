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
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import Beam, Deepening
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.settings import Search


class Status(StrEnum):
    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"
    STOPPED = "stopped"  # by a user's rule, before any solution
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
    """The outcome of one search. At a limit it holds the best solution and bound so far."""

    status: Status
    cost: float  # inf if there is no solution
    lower_bound: float  # proven: the optimal cost is at least this
    guarantee: str  # optimal; certain, probable or assumed, of cost ≤ (1 + epsilon) × optimal; relative; or none
    reason: str  # why it stopped: goal, exhausted, parity, bound, stop-rule, the condition, the limit; unlike-training
    expanded: int
    generated: int
    seconds: float = field(compare=False)
    moves: tuple[Any, ...] | None = field(repr=False)
    path: Array | None = field(repr=False, compare=False)  # a row for each state, from the start to the goal
    algorithm: str = field(repr=False)
    epsilon: float = field(repr=False)
    start_h: float = field(repr=False)
    reopened: int = field(repr=False)
    block: int = field(repr=False)  # the most nodes expanded at a time
    ties: str = field(
        repr=False
    )  # least-h, least-f, newest or first-move; a block of 1 is the textbook order unless newest
    iterations: tuple[Iteration, ...] = field(repr=False)  # of iterative deepening: each one's bound and expansions
    prepared: tuple[str, ...] = field(repr=False)  # what a batch or a fit added: jump tables, landmarks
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
    """The results of a batch, in its order. An item is a `Result`; each of its plain fields is also a NumPy column."""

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
