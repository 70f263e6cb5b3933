"""A budget of counted work, and searches that keep to one."""

import contextlib
from collections.abc import Generator, Sequence
from typing import Self

import numpy as np

from pbsnumba.domains.problem import Problem, spaces_of
from pbsnumba.errors import Interrupted, real_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.progress import TimeLeftBar
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.limits import Limits
from pbsnumba.search.pricing import MINUTE, price_of
from pbsnumba.search.result import Results
from pbsnumba.search.settings import Keep, Search

USUAL_MINUTES = 20  # of a fit

_STEPS = 32  # at which a batch reports its work
_WORTH_REPEATING = 3  # a search runs again only under a limit that is so many times its last


def check_budget(minutes: float | None, usual: float) -> float:
    """Return the work of a user's budget."""
    return MINUTE * (usual if minutes is None else real_number("budget", minutes, 0, 1e6, "(]"))


class Budget:
    """Each task is given a share of the total. While it is open, a terminal shows the time that may be left."""

    def __init__(self, total: float, whole: Budget | None = None) -> None:
        self.total, self.spent = total, 0.0
        self._whole = whole
        self._bar: TimeLeftBar = whole._bar if whole else TimeLeftBar(total)

    def __enter__(self) -> Self:
        if not self._whole:
            self._bar.__enter__()
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        if not self._whole:
            self._bar.__exit__()
        if kind is KeyboardInterrupt:  # a call with a budget raises Interrupted, even if it has nothing to keep yet
            raise Interrupted from None

    @property
    def left(self) -> float:
        return max(self.total - self.spent, 0.0)

    def part(self, work: float) -> Budget:
        return Budget(work, self)

    def announce(self, activity: str) -> None:
        self._bar.describe(activity)

    def spend(self, work: float) -> None:
        self.spent += work
        if self._whole:
            self._whole.spend(work)
        else:
            self._bar.update(int(self.spent))


def dearest_price(search: Search, problems: Sequence[Problem]) -> float:
    return max(price_of(search, space) for space, _ in spaces_of(problems)) if problems else 1.0


def limited(limits: Limits, work: float, price: float) -> Limits:
    """Return limits under which one search does no more than that work."""
    return limits._replace(expansions=int(min(limits.expansions, work / price + 1)))


def results_within(
    problems: Sequence[Problem], search: Search, limits: Limits, executor: Executor, budget: Budget
) -> Results:
    """Return each problem's last result from `run_within`."""
    found = list(run_within(problems, search, limits, executor, budget, Keep()))
    if sum(len(rows) for rows, _ in found) == len(problems):
        return Results([answers for _, answers in found])
    by_row = {row: answers.only(place) for rows, answers in found for place, row in enumerate(rows.tolist())}
    return Results(list(by_row.values()))


def run_within(
    problems: Sequence[Problem], search: Search, limits: Limits, executor: Executor, budget: Budget, keep: Keep
) -> Generator[tuple[Array, Answers]]:
    """Yield answers with their problems' rows. The problems share the budget evenly.

    If the quick ones leave enough, those that ran out of their share are searched again, and so are yielded again.
    """
    rows, last_limit = np.arange(len(problems)), -1
    price = dearest_price(search, problems)
    while len(rows) and last_limit < limits.expansions:
        shared = limited(limits, budget.left / len(rows), price)
        if shared.expansions < _WORTH_REPEATING * last_limit:
            return
        some = problems if len(rows) == len(problems) else [problems[row] for row in rows.tolist()]
        done, cut_short = 0, list[Array]()
        with contextlib.closing(
            run_batch(some, search, shared, executor, keep, max_chunk=len(rows) // _STEPS + 1)
        ) as run:
            for answers in run:
                own, done = rows[done : done + len(answers.outcomes)], done + len(answers.outcomes)
                budget.spend(price * float(answers.outcomes["expanded"].sum()))
                cut_short.append(own[answers.outcomes["stop"] == records.EXPANSION_LIMIT])
                yield own, answers
        rows, last_limit = np.concatenate(cut_short), shared.expansions
