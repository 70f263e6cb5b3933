"""The training problems of one fit: their labels, and what a miss is judged by."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from pbsnumba.guarantees.labelling import Labeller
from pbsnumba.guarantees.pilot import split
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.quantile import safe_rank
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.reference import Contest, Reference
from pbsnumba.guarantees.trials import Trial, Trials
from pbsnumba.kernels.compiling import Array
from pbsnumba.learning.learner import Learner
from pbsnumba.search.batch import Executor
from pbsnumba.search.budget import Budget
from pbsnumba.search.guides import Guide
from pbsnumba.search.limits import Limits

# Shares of the budget, each for all the problems.
_FOR_LABELS, _FOR_ROUGH_LABELS, _FOR_REFERENCES = 0.3, 0.02, 0.12

_FEW = 8  # problems, that show whether a certain search is in reach


class Training:
    """Labels are found only when they are asked for, as the pilot may show that they are out of reach."""

    def __init__(
        self, labeller: Labeller, rows: Array, promise: Promise, limits: Limits, executor: Executor, budget: Budget
    ) -> None:
        """`rows` are those of the labeller's problems that may be used."""
        self.labeller, self.rows, self.budget, self._promise = labeller, rows, budget, promise
        self._limits, self._executor = limits, executor
        self.pilot_rows, self.other_rows = (rows[part] for part in split(len(rows), promise))
        self.learner: Learner | None = None

    def unlabelled(self, rows: Array) -> Trials:
        sample = self.labeller.sample
        is_whole = np.array_equal(rows, np.arange(len(sample)))
        return Trials(sample if is_whole else sample[rows], self._limits, self._executor, self.budget)

    def labelled(self, rows: Array, *, roughly: bool = False) -> Trials:
        """Rough labels are only for lower bounds. With too few problems for a test, none is needed."""
        if self._promise.rank(len(self.rows)):
            allowance = (_FOR_ROUGH_LABELS if roughly else _FOR_LABELS) * self.budget.total / len(self.rows)
            self.labeller.label(rows, allowance, self.budget)
        return self.unlabelled(rows)

    @cached_property
    def contest(self) -> Contest:
        allowance = _FOR_REFERENCES * self.budget.total / len(self.rows)
        return Contest(self.unlabelled(self.pilot_rows if len(self.pilot_rows) else self.other_rows), allowance)

    def finishes(self, certain: Trial) -> bool:
        """Whether a certain search ended on nearly all the problems that it was tried on."""
        return certain.unfinished <= self._promise.delta * certain.tried

    def with_fallback(
        self, fitted: FittedSearch, recipe: Recipe, guide: Guide | None, certain: Trial | None = None
    ) -> FittedSearch:
        """Note if the certain bound is out of reach. If nothing passed either, take the search that does best."""
        if not self._promise.delta or self.labeller.is_in_reach[self.rows].mean() >= 1 - self._promise.delta:
            return fitted
        if certain is None:
            trials = self.unlabelled(self.rows[:_FEW])
            certain = trials.run(trials.usual_search(self._promise.epsilon), too_many=2)
        if self.finishes(certain):
            return fitted
        if fitted.tested_on:
            return fitted._replace(search=fitted.search._replace(can_fall_back=False))
        if not (best := self.contest.winner(guide)):
            return fitted._replace(is_hopeless=True)
        search = best.search._replace(epsilon=self._promise.epsilon, worst=recipe.worst, can_fall_back=False)
        return fitted._replace(search=search)

    def judged_by(self, reference: Reference, rows: Array) -> Trials:
        trials = self.labelled(rows, roughly=True)
        self.budget.announce("Finding best-known costs")
        return replace(trials, references=reference.outcomes(trials)["cost"])

    def as_relative(self, fitted: FittedSearch, reference: Reference) -> FittedSearch:
        """Relabel a search that passed against a reference, and find the ε that its lower bounds do certify.

        The search was chosen on the same problems, so the rungs that might have been share the confidence.
        """
        if fitted.search.guarantee != "probable":
            return fitted
        search, (_, delta, confidence) = fitted.search._replace(guarantee="relative"), self._promise
        trials = self.unlabelled(self.other_rows)
        outcomes = trials.outcomes(search, trials.limits_for(search))
        bounds = np.maximum(outcomes["lower_bound"], trials.sample.cost)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.sort(np.where(outcomes["cost"] <= bounds, 1.0, outcomes["cost"] / bounds))
        rank = safe_rank(len(ratios), delta, 1 - (1 - confidence) / fitted.rungs)
        certified = math.ceil(1000 * (ratios[-rank] - 1)) / 1000 if rank and ratios[-rank] < math.inf else math.inf
        return fitted._replace(search=search, reference=reference, epsilon_to_optimal=certified)
