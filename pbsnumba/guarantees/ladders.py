"""Ladders: lists of searches that start just past a certain one, and take ever more risk.

Each function is given the search that its rungs vary.
"""

import numpy as np

from pbsnumba.domains.problem import Problem
from pbsnumba.guarantees.conditions import thresholded
from pbsnumba.guarantees.sample import Sample
from pbsnumba.search.algorithms import Beam
from pbsnumba.search.guides import Batched, CompiledGuide, DomainGuide
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.settings import Search, Threshold

type Ladder = list[Search]

_WEIGHT_STEP = 1.15  # of the weight's excess over 1
_WEIGHT_RUNGS = 56
_LEAST_EXCESS = 0.01  # so that the weights rise from ε = 0 too
_GUIDE_WEIGHTS = 1.04 ** np.arange(-12, 36)  # from 0.62 to 3.9
# From a billion expansions down to a sixty-fourth of one, by about √2.
_PATIENCES = [factor * 2.0**power for power in range(29, -7, -1) for factor in (1.5, 1.0)]
_WIDTHS = sorted({int(float(f"{2 ** (step / 4):.2g}")) for step in range(69)}, reverse=True)  # from 130,000 down to 1
_THRESHOLD_RUNGS = 21
_SCALED_BY = 100  # problems, at most


def by_weight(search: Search) -> Ladder:
    """A bounded-suboptimal algorithm, at a greater weight than 1 + ε."""
    return [search._replace(weight=weight, guarantee="probable") for weight in _weights(search.epsilon)]


def by_guide_weight(search: Search, pilot: Sample) -> Ladder:
    """The same under a guide, which may overestimate: from below the weight that makes it right on the pilot."""
    if not len(pilot):  # nothing can tell how slow the low weights are
        weights = _GUIDE_WEIGHTS[_GUIDE_WEIGHTS > 0.9]
    else:
        weights = _GUIDE_WEIGHTS * _guide_scale(search, pilot[:_SCALED_BY])
    return [search._replace(weight=float(f"{weight:.4g}"), guarantee="probable") for weight in weights]


def by_patience(search: Search) -> Ladder:
    """The same, at a weight that starts from 1 + ε and rises as the search goes on.

    The few hardest problems take most of the work, so the failures that δ allows save the most there.
    """
    return [search._replace(patience=patience, guarantee="probable") for patience in _PATIENCES]


def by_width(search: Search, has_pilot: bool) -> Ladder:
    """A beam that is ever narrower. With no pilot to find where to start, that is at its own width."""
    beam = search.algorithm
    assert isinstance(beam, Beam)
    widths = [width for width in _WIDTHS if has_pilot or width < beam.width]
    beams = [*[beam] * (not has_pilot), *map(beam.at_width, widths)]
    return [search._replace(algorithm=each, guarantee="probable") for each in beams]


def by_stop(search: Search) -> Ladder:
    """An anytime algorithm, stopped at U ≤ λ × max-fmin for a greater λ than 1 + ε."""
    search = search._replace(guarantee="probable", condition="calibrated-stop")
    return [search._replace(stop_weight=weight) for weight in _weights(search.epsilon)]


def by_threshold(search: Search, condition: str, pilot: Sample) -> Ladder:
    """The condition `absolute` or `h-ratio`, at ever higher quantiles of problems that will not be used to test it."""
    is_absolute = condition == "absolute"
    quantiles = pilot.cdf("cost" if is_absolute else "h-ratio").ppf(np.linspace(0, 1, _THRESHOLD_RUNGS))
    values = np.unique(quantiles[(quantiles > 0) & np.isfinite(quantiles)]).tolist()
    thresholds = [Threshold(cost=value) if is_absolute else Threshold(ratios=(value,)) for value in values]
    return [thresholded(search, condition, threshold) for threshold in thresholds]


def _weights(epsilon: float) -> list[float]:
    excesses = (epsilon + _LEAST_EXCESS) * _WEIGHT_STEP ** np.arange(1, _WEIGHT_RUNGS + 1) - _LEAST_EXCESS
    return [round(1 + excess, 4) for excess in excesses.tolist()]


def _guide_scale(search: Search, pilot: Sample) -> float:
    """Return the usual ratio of the optimal cost to the guide's value at the start."""
    assert search.guide
    if isinstance(search.guide, LearnedGuide):  # its values run high, but fall by about a move's cost at each move
        return 1.0
    values = np.array([_value_at_start(search.guide, problem) for problem in pilot.problems])
    is_telling = (values > 0) & (pilot.cost > 0) & np.isfinite(values) & np.isfinite(pilot.cost)
    return float(np.median(pilot.cost[is_telling] / values[is_telling]).clip(1e-8, 1e8)) if is_telling.any() else 1.0


def _value_at_start(guide: CompiledGuide | Batched | DomainGuide, problem: Problem) -> float:
    if isinstance(guide, DomainGuide):
        return guide.of(problem.space).value_at(problem.start_state)
    return guide.values(problem.start_state[None], problem.goal)[0]
