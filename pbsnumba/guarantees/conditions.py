"""The stopping conditions of Stern, Dreiman and Valenzano (AIJ 267, 2019). Max-fmin is on in all of them."""

import math

import numpy as np

from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.sample import Sample, random_order
from pbsnumba.guarantees.state_ratios import STATES_IN_ALL, RatioBin
from pbsnumba.guarantees.trials import Trials
from pbsnumba.names import StatisticName
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.settings import OpenBased, Search, Threshold

_MOST_BINS = 8
_LEAST_PER_BIN = 25
_EDGE_SHARE = 10  # one problem in so many fixes the bins


def max_fmin(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Stop at U ≤ (1 + ε) × the greatest proven lower bound."""
    return FittedSearch(recipe.search(promise.epsilon))


def oracle(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Stop at U ≤ (1 + ε) × Opt, which no condition can beat on the same anytime generator."""
    told = Threshold(is_told=True)
    return FittedSearch(
        recipe.search(promise.epsilon)._replace(guarantee="certain", condition="oracle", threshold=told)
    )


def absolute(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Stop at U ≤ (1 + ε) × a low quantile of Opt."""
    threshold = Threshold(cost=_quantile(trials.sample, "cost", promise))
    return FittedSearch(
        thresholded(recipe.search(promise.epsilon), "absolute", threshold), promise.rank(len(trials.sample))
    )


def h_ratio(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Stop at U ≤ (1 + ε) × h(start) × a low quantile of Opt / h(start)."""
    threshold = Threshold(ratios=(_quantile(trials.sample, "h-ratio", promise),))
    return FittedSearch(
        thresholded(recipe.search(promise.epsilon), "h-ratio", threshold), promise.rank(len(trials.sample))
    )


def per_h(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """As `h_ratio`, with a quantile for each bin of h(start).

    The bins are fixed by the h of problems that are then left out, so that the rest are a plain sample of each.
    """
    sample, tops = trials.sample, np.zeros(0)
    if rank := promise.rank(len(sample)):
        per_bin = max(3 * problems_needed(promise.delta, promise.confidence), _LEAST_PER_BIN)
        if (bins := min(len(sample) // per_bin, _MOST_BINS)) > 1:
            mixed, left_out = sample[random_order(len(sample))], len(sample) // _EDGE_SHARE
            edges = np.quantile(mixed.start_h[:left_out], np.arange(1, bins) / bins, method="inverted_cdf")
            sample, tops = mixed[left_out:], np.unique(edges[edges < math.inf])
    shared = promise._replace(confidence=1 - (1 - promise.confidence) / (len(tops) + 1))
    places = np.searchsorted(tops, sample.start_h)
    ratios = tuple(_quantile(sample[places == place], "h-ratio", shared) for place in range(len(tops) + 1))
    return FittedSearch(
        thresholded(recipe.search(promise.epsilon), "per-h", Threshold(0.0, ratios, tuple(tops.tolist()))), rank
    )


def open_based(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Stop once no open node is likely to lead to a solution below U / (1 + ε)."""
    search = recipe.search(promise.epsilon)
    if bins := _ratio_bins(trials) if promise.delta else []:
        ratios, tops = tuple(tuple(each.ratios.values.tolist()) for each in bins), [each.most_h for each in bins]
        learned = OpenBased(promise.delta, ratios, tuple(tops[:-1]))
        search = search._replace(guarantee="assumed", condition="open-based", open_based=learned)
    return FittedSearch(search)


def _ratio_bins(trials: Trials) -> list[RatioBin]:
    """It searches each problem, and each of the states that it samples."""
    each = trials.budget.left / (len(trials) + STATES_IN_ALL)
    return trials.sample.bins_within(trials.limits_for(Search(PRESETS["apts"]), each), trials.executor)


def thresholded(search: Search, condition: str, threshold: Threshold) -> Search:
    """A threshold of 0 leaves the certain bound."""
    if not (threshold.cost or any(threshold.ratios)):
        return search
    return search._replace(guarantee="probable", condition=condition, threshold=threshold)


def _quantile(sample: Sample, statistic: StatisticName, promise: Promise) -> float:
    """Return 0 if no value is safe, or the safe one is infinite."""
    rank = promise.rank(len(sample))
    value = float(sample.cdf(statistic).values[rank - 1]) if rank else 0.0
    return value if value < math.inf else 0.0
