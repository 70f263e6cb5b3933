"""Calibrated search: climb a ladder while each rung misses the bound on fewer than k training problems.

This is fixed-sequence testing. To keep a rung that fails on more than δ of all problems, the climb must pass the first
such rung, and that has a chance of at most 1 − confidence. So the number of rungs costs nothing, and their failures
need not rise steadily; but the ladder must not depend on the problems that test it.
"""

import math

import numpy as np

from pbsnumba.guarantees import ladders
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.trials import Trial, Trials, succeeds
from pbsnumba.kernels.bounds import all_within
from pbsnumba.search.settings import Keep, Search

_HOPELESS = 4  # times the cheapest rung's work: past that, more risk has stopped paying
_LEAST_FOR_A_CLIMB, _FOR_A_CERTAIN_SEARCH = 0.15, 0.03  # shares of the budget


def given_ladder(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    rungs = [recipe.search(promise.epsilon, each)._replace(guarantee="probable") for each in recipe.ladder]
    return climb_own(trials, promise, rungs)


def calibrated_stop(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """One run of the certain rung shows where every other would have stopped. A later one is never dearer."""
    certain = recipe.search(promise.epsilon)
    ladder = ladders.by_stop(certain)
    certain = certain._replace(worst=math.inf)  # it needs no cap; and a rung's can only lower its cost
    if not (rank := promise.rank(len(trials.sample))):
        return FittedSearch(certain)
    stop_weights, optima = np.array([[rung.stop_weight] for rung in ladder]), iter(trials.sample.cost)
    failures = np.zeros(len(ladder), int)
    for answers in trials.answers(
        certain, trials.limits_for(certain, trials.budget.left / len(trials)), Keep(incumbents=True)
    ):
        for incumbents, last in zip(answers.incumbents, answers.outcomes, strict=True):
            # A solution is kept if it meets the rung's condition by the time that the next is found.
            costs, bounds = (
                np.r_[incumbents["cost"], last["cost"]],
                np.r_[incumbents["lower_bound"], last["lower_bound"]],
            )
            kept = all_within(costs, stop_weights, np.r_[bounds[1:], math.inf]).argmax(axis=1)
            failures += ~succeeds(costs[kept], last["lower_bound"], promise.epsilon, next(optima))
    passed = int(np.r_[failures < rank, False].argmin())
    if not passed:
        return FittedSearch(certain, rank)
    return FittedSearch(ladder[passed - 1], rank, len(trials.sample), int(failures[passed - 1]))


def climb(trials: Trials, promise: Promise, ladder: ladders.Ladder, certain: list[Search]) -> FittedSearch:
    """Return the cheapest of the rungs that pass, and of some certain searches, which need no test."""
    rank = promise.rank(len(trials.sample))
    best = _cheapest_that_passes(trials, ladder, rank) or Trial(certain[0], 0, math.inf)
    for search in certain if best.work < math.inf or len(certain) > 1 else []:
        trial = trials.run(search, budget=min(best.work, _FOR_A_CERTAIN_SEARCH * trials.budget.total))
        best = trial if trial.work <= best.work and trial.work < math.inf else best
    if best.search.guarantee != "probable":
        return FittedSearch(best.search, rank)
    return FittedSearch(best.search, rank, len(trials), best.failures, work=best.spent, rungs=len(ladder))


def climb_own(trials: Trials, promise: Promise, ladder: ladders.Ladder) -> FittedSearch:
    """As `climb`, for a user's algorithm or guide. That is what they asked to run, so no other search competes."""
    rank = promise.rank(len(trials.sample))
    if best := _cheapest_that_passes(trials, ladder, rank):
        return FittedSearch(best.search, rank, len(trials), best.failures, work=best.spent, rungs=len(ladder))
    return FittedSearch(trials.usual_search(promise.epsilon), rank, rejected=ladder[0].label)


def _cheapest_that_passes(trials: Trials, ladder: ladders.Ladder, rank: int) -> Trial | None:
    best, budget = None, max(trials.budget.left, _LEAST_FOR_A_CLIMB * trials.budget.total)
    for rung in ladder if rank else []:
        trial = trials.run(rung, rank, min(_HOPELESS * best.work, budget) if best else budget)
        budget -= trial.spent
        if trial.failures >= rank or trial.work == math.inf:
            break
        if not best or trial.work < best.work:
            best = trial
    return best
