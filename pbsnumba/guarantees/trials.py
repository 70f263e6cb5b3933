"""Trying a search on training problems: how often it misses the bound, and how much work it does."""

import contextlib
import math
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pbsnumba.guarantees.sample import Sample
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.progress import ProgressBar
from pbsnumba.search import planning
from pbsnumba.search.algorithms import AUTOMATIC
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.limits import Limits
from pbsnumba.search.result import LIMITS
from pbsnumba.search.settings import Keep, Search

_UNFINISHED_COST = 10  # of an expansion in a run that hit a limit, which would otherwise look cheap
_STEPS = 32  # at which a trial can be given up


class Trial(NamedTuple):
    search: Search
    failures: int
    work: float  # expansions, weighed by what one costs; inf if that outran the budget
    unfinished: int = 0  # runs that hit a limit


def succeeds(cost: Array, lower_bound: Array, epsilon: float, optimum: Array) -> Array:
    """Whether each cost is known to be within the bound. `optimum` may be a lower bound, and a search has its own.

    No solution is a failure, unless the search proved that there is none. `Sample.judge` must have seen these
    outcomes, so that the search's bound is not above a known optimal cost.
    """
    return all_within(cost, 1 + epsilon, np.where(cost < math.inf, np.maximum(lower_bound, optimum), lower_bound))


@dataclass(frozen=True)
class Trials:
    """Training problems, and the means to search them."""

    sample: Sample
    limits: Limits
    executor: Executor
    bar: ProgressBar
    _searches: list[int] = field(default_factory=lambda: [0])  # shared with the parts that `replace` makes

    def usual_search(self, epsilon: float) -> Search:
        """Return the certain search that `solve` would use."""
        return planning.settled(Search(AUTOMATIC, epsilon), self.sample.problems[0].space.traits)

    def answers(self, search: Search, limits: Limits, keep: Keep) -> Generator[Answers]:
        problems = self.sample.problems
        batch = run_batch(problems, search, limits, self.executor, keep, "Calibrating", len(problems) // _STEPS + 1)
        done = 0
        with contextlib.closing(batch):
            for answers in batch:
                self.sample.judge(answers.outcomes["cost"], answers.outcomes["lower_bound"], first=done)
                done += len(answers.outcomes)
                self._searches[0] += len(answers.outcomes)
                self.bar.update(self._searches[0])
                yield answers

    def run(self, search: Search, too_many: float = math.inf, budget: float = math.inf) -> Trial:
        """Give up at `too_many` failures, or past the budget. Problems count in order, so threads change nothing."""
        most = min(self.limits.expansions, budget / planning.expansion_cost(search, self.sample.problems[0].space) + 1)
        failures, work, unfinished, done = 0, 0.0, 0, 0
        with contextlib.closing(self.answers(search, self.limits._replace(expansions=int(most)), Keep())) as batch:
            for answers in batch:
                outcomes, price = answers.outcomes, planning.expansion_cost(search, answers.space)
                optimum, done = self.sample.cost[done : done + len(outcomes)], done + len(outcomes)
                good = succeeds(outcomes["cost"], outcomes["lower_bound"], search.epsilon, optimum)
                for is_good, (expanded, stop) in zip(good, outcomes[["expanded", "stop"]].tolist(), strict=True):
                    work += expanded * (max(_UNFINISHED_COST, price) if stop in LIMITS else price)
                    if work > budget:
                        return Trial(search, failures, math.inf, unfinished)
                    failures, unfinished = failures + (not is_good), unfinished + (stop in LIMITS)
                    if failures >= too_many:
                        return Trial(search, failures, work, unfinished)
        return Trial(search, failures, work, unfinished)
