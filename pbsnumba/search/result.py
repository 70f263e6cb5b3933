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
from pbsnumba.search import planning
from pbsnumba.search.algorithms import DEEPENING
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.settings import Search


class Status(StrEnum):
    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"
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
    records.OVER_BOUND: "bound",
    records.IMPROVED: "improved",
} | {stop: status.value for stop, status in LIMITS.items()}
_GUARANTEES = {proof: name for name, proof in planning.PROOFS.items()}


@dataclass(frozen=True)
class Result:
    """The outcome of one search. At a limit it holds the best solution and bound so far."""

    status: Status
    cost: float  # inf if there is no solution
    lower_bound: float  # proven: the optimal cost is at least this
    guarantee: str  # optimal; certain, probable or assumed, of cost ≤ (1 + epsilon) × optimal; or none
    reason: str  # why it stopped: goal, exhausted, parity, bound, the condition, the limit; or unlike-training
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
    ties: str = field(repr=False)  # least-h, newest or first-move; a block of 1 is the textbook order unless newest
    iterations: tuple[Iteration, ...] = field(repr=False)  # of iterative deepening: each one's bound and expansions
    search: Search = field(repr=False, compare=False)  # all the settings, with which it can be run again


def _status(stop: int, has_solution: bool) -> Status:
    return LIMITS.get(stop) or (Status.SOLVED if has_solution else Status.UNSOLVABLE)


def _reason(stop: int, start_h: float, is_unlike: bool, answers: Answers) -> str:
    if is_unlike:
        return UNLIKE_TRAINING
    if stop == records.EXHAUSTED and start_h == math.inf:
        return answers.space.dead_start_reason
    return _REASONS.get(stop, answers.search.condition)


def result_of(answers: Answers, index: int) -> Result:
    search, outcome = answers.search, answers.outcomes.item(index)
    cost, bound, start_h, seconds, expanded, generated, reopened, block, stop, proof, at, size, is_unlike, _ = outcome
    if is_unlike:
        search = planning.fallback(search, answers.space.traits)
    moves = path = None
    if size and answers.paths:
        states = answers.paths[1][at : at + size]
        moves = tuple(answers.space.name_steps(answers.paths[0][at + 1 : at + size], states[1:]))
        path = answers.space.unpack(states)
    verdict = (
        _status(stop, cost < math.inf),
        cost,
        bound,
        _GUARANTEES[proof],
        _reason(stop, start_h, is_unlike, answers),
    )
    if search.algorithm in DEEPENING:
        ties, iterations = "first-move", answers.iterations[index]
    else:
        is_stacked = planning.open_lists(search, answers.space.traits)[0] in ("stacks", "rounded")
        ties, iterations = "newest" if is_stacked else "least-h", ()
    details: tuple[Any, ...] = search.algorithm, search.epsilon, start_h, reopened, block, ties, iterations, search
    return Result(*verdict, expanded, generated, seconds, moves, path, *details)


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
        return f"<{len(self):,} results{counts}>"
