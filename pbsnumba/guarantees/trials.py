"""Trying a search on training problems: how often it misses the bound, and how much work it does."""

import contextlib
import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pbsnumba.guarantees.sample import Sample
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import AUTOMATIC
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.budget import Budget, dearest_price, limited
from pbsnumba.search.limits import Limits
from pbsnumba.search.pricing import price_of
from pbsnumba.search.result import LIMITS
from pbsnumba.search.settings import Keep, Search

SHARE_FOR_A_SEARCH = 0.0025  # of a fit's budget, at most

_UNFINISHED_COST = 10  # times its work, for a run that hit a limit, which would otherwise look cheap
_STEPS = 32  # at which a trial can be given up
_SCOUTS = 2  # problems that go first on their own, as a hopeless search spends all that it may on each


class Trial(NamedTuple):
    search: Search
    failures: int
    work: float  # inf if it outran its budget
    unfinished: int = 0  # runs that hit a limit
    spent: float = 0.0  # the work that was done, with no penalty
    tried: int = 0  # problems


def succeeds(cost: Array, lower_bound: Array, epsilon: float, optimum: Array) -> Array:
    """Whether each cost is known to be within the bound. `optimum` may be a lower bound, and a search has its own.

    No solution is a failure, unless the search proved that there is none. `Sample.judge` must have seen these
    outcomes, so that the search's bound is not above a known optimal cost.
    """
    return all_within(cost, 1 + epsilon, np.where(cost < math.inf, np.maximum(lower_bound, optimum), lower_bound))


def targets_of(sample: Sample, references: Array | None) -> Array:
    """Return the costs that judge a miss. Where a reference search has found no solution, the optimal cost does."""
    return sample.cost if references is None else np.where(references < math.inf, references, sample.cost)


@dataclass(frozen=True)
class Trials:
    """Training problems, and the means to search them."""

    sample: Sample
    limits: Limits
    executor: Executor
    budget: Budget
    references: Array | None = None  # best-known costs, if a miss is judged by those and not by the sample's

    def __getitem__(self, rows: slice | Array) -> Trials:
        references = None if self.references is None else self.references[rows]
        return replace(self, sample=self.sample[rows], references=references)

    def __len__(self) -> int:
        return len(self.sample)

    def usual_search(self, epsilon: float) -> Search:
        """Return the certain search that `solve` would use."""
        problems = self.sample.problems
        traits = problems[0].space.traits._replace(optimal_algorithm=tuning.optimal_for_all(problems))
        return tuning.settled(Search(AUTOMATIC, epsilon), traits)

    def limits_for(self, search: Search, work: float = math.inf) -> Limits:
        """Return the limits of one search, which may do that much work at most."""
        most = min(work, SHARE_FOR_A_SEARCH * self.budget.total)
        return limited(self.limits, most, dearest_price(search, self.sample.problems[:_STEPS]))

    def answers(self, search: Search, limits: Limits, keep: Keep) -> Generator[Answers]:
        problems, done = self.sample.problems, 0
        for some in filter(None, (problems[:_SCOUTS], problems[_SCOUTS:])):
            batch = run_batch(some, search, limits, self.executor, keep, "Calibrating", len(some) // _STEPS + 1)
            with contextlib.closing(batch):
                for answers in batch:
                    rows, done = slice(done, done + len(answers.outcomes)), done + len(answers.outcomes)
                    self.sample.judge(answers.outcomes["cost"], answers.outcomes["lower_bound"], rows)
                    yield answers

    def outcomes(self, search: Search, limits: Limits) -> Array:
        """Run a search on every problem."""
        parts = []
        for answers in self.answers(search, limits, Keep()):
            self.budget.spend(price_of(search, answers.space) * float(answers.outcomes["expanded"].sum()))
            parts.append(answers.outcomes)
        return np.concatenate(parts)

    def run(
        self, search: Search, too_many: float = math.inf, budget: float = math.inf, each: float = math.inf
    ) -> Trial:
        """Give up at `too_many` failures, or past the budget. Problems count in order, so threads change nothing.

        `each` is the most work for one problem.
        """
        failures, work, unfinished, spent, tried = 0, 0.0, 0, 0.0, 0
        targets = targets_of(self.sample, self.references)
        with contextlib.closing(self.answers(search, self.limits_for(search, min(budget, each)), Keep())) as batch:
            for answers in batch:
                outcomes, price = answers.outcomes, price_of(search, answers.space)
                rows = slice(tried, tried + len(outcomes))
                good = succeeds(outcomes["cost"], outcomes["lower_bound"], search.epsilon, targets[rows])
                for is_good, (expanded, stop) in zip(good, outcomes[["expanded", "stop"]].tolist(), strict=True):
                    spent, tried = spent + expanded * price, tried + 1
                    work += expanded * price * (_UNFINISHED_COST if stop in LIMITS else 1)
                    if work > budget:
                        # Only a limit that is not the budget's own tells of the search.
                        work, unfinished = math.inf, unfinished + (stop in LIMITS and expanded * price < budget)
                        break
                    failures, unfinished = failures + (not is_good), unfinished + (stop in LIMITS)
                    if failures >= too_many:
                        break
                if work == math.inf or failures >= too_many:
                    break
        self.budget.spend(spent)
        return Trial(search, failures, work, unfinished, spent, tried)
