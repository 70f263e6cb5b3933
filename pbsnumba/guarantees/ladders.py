"""Ladders: lists of searches that start just past a certain one, and grow ever bolder."""

import numpy as np

from pbsnumba.guarantees.conditions import thresholded
from pbsnumba.guarantees.sample import Sample
from pbsnumba.search.settings import Search, Threshold

Ladder = list[Search]

_WEIGHT_STEP = 1.15  # of the weight's excess over 1
_WEIGHT_RUNGS = 56
_LEAST_EXCESS = 0.01  # so that the weights rise from ε = 0 too
# From a billion expansions down to a sixty-fourth of one, by about √2.
_PATIENCES = [factor * 2.0**power for power in range(29, -7, -1) for factor in (1.5, 1.0)]
_THRESHOLD_RUNGS = 21


def by_weight(algorithm: str, epsilon: float) -> Ladder:
    """A bounded-suboptimal algorithm, at a greater weight than 1 + ε."""
    return [Search(algorithm, epsilon, weight=weight, guarantee="probable") for weight in _weights(epsilon)]


def by_patience(algorithm: str, epsilon: float) -> Ladder:
    """The same, at a weight that starts from 1 + ε and rises as the search goes on.

    The few hardest problems take most of the work, so the failures that δ allows save the most there.
    """
    return [Search(algorithm, epsilon, patience=patience, guarantee="probable") for patience in _PATIENCES]


def by_stop(generator: str, epsilon: float) -> Ladder:
    """An anytime algorithm, stopped at U ≤ λ × max-fmin for a greater λ than 1 + ε."""
    search = Search(generator, epsilon, guarantee="probable", condition="calibrated-stop")
    return [search._replace(stop_weight=weight) for weight in _weights(epsilon)]


def by_threshold(generator: str, epsilon: float, condition: str, pilot: Sample) -> Ladder:
    """The condition `absolute` or `h-ratio`, at ever higher quantiles of problems that will not be used to test it."""
    is_absolute = condition == "absolute"
    quantiles = pilot.cdf("cost" if is_absolute else "h-ratio").ppf(np.linspace(0, 1, _THRESHOLD_RUNGS))
    values = np.unique(quantiles[(quantiles > 0) & np.isfinite(quantiles)]).tolist()
    thresholds = [Threshold(cost=value) if is_absolute else Threshold(ratios=(value,)) for value in values]
    return [thresholded(generator, epsilon, condition, threshold) for threshold in thresholds]


def _weights(epsilon: float) -> list[float]:
    excesses = (epsilon + _LEAST_EXCESS) * _WEIGHT_STEP ** np.arange(1, _WEIGHT_RUNGS + 1) - _LEAST_EXCESS
    return [round(1 + excess, 4) for excess in excesses.tolist()]
