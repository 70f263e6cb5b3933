"""`auto`: choose a ladder on a pilot share of the problems, and climb it on the rest.

The pilot is then left out, so it can compare any number of ladders at no cost in confidence.
"""

import bisect
import math
from dataclasses import replace

from pbsnumba.guarantees import ladders
from pbsnumba.guarantees.calibration import climb
from pbsnumba.guarantees.ladders import Ladder
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.sample import Sample, shuffled
from pbsnumba.guarantees.trials import Trials
from pbsnumba.search.algorithms import ANYTIME, BOUNDED_COST, WEIGHTED, WEIGHTED_ASTARS, choose
from pbsnumba.search.planning import settled
from pbsnumba.search.settings import Search

_GENERATORS = ("wastar", "xdp", "pwxd", "apts", BOUNDED_COST)
_CERTAIN = ("pwxd", "xdp", "wastar", "dps", "apts")

_LEAST_PILOT, _USUAL_PILOT, _MOST_PILOT = 8, 24, 1000
_PILOT_SHARE = 5  # one problem in so many


def auto(trials: Trials, promise: Promise, generator: str | None) -> FittedSearch:
    """With a generator, only its own ladders compete."""
    pilot, rest = _split(trials, promise)
    generators, epsilon = [generator] if generator else _GENERATORS, promise.epsilon
    candidates = [ladder for name in generators for ladder in _ladders(name, epsilon, pilot.sample)]
    # The first certain search sets the budget of all others, so it is the one that is likeliest to be quick.
    traits = trials.sample.problems[0].space.traits
    names = [settled(choose(epsilon=epsilon), traits).algorithm, *_CERTAIN, traits.optimal_algorithm]
    certain = [Search(name, epsilon) for name in ([generator] if generator else dict.fromkeys(names))]
    return climb(rest, promise, _promising(candidates, pilot, promise, len(rest.sample), certain[0]), certain)


def calibrated_patience(trials: Trials, promise: Promise, algorithm: str) -> FittedSearch:
    """Most rungs are too patient to differ from the certain one, so a pilot finds where to start."""
    (pilot, rest), certain = _split(trials, promise), Search(algorithm, promise.epsilon)
    ladder = _promising([ladders.by_patience(algorithm, promise.epsilon)], pilot, promise, len(rest.sample), certain)
    return climb(rest, promise, ladder, [certain])


def _ladders(generator: str, epsilon: float, pilot: Sample) -> list[Ladder]:
    found = [ladders.by_patience(generator, epsilon)] if generator in WEIGHTED_ASTARS else []
    if generator in WEIGHTED:
        return [*found, ladders.by_weight(generator, epsilon)]
    if generator in ANYTIME:
        return [ladders.by_stop(generator, epsilon)]
    return [ladders.by_threshold(generator, epsilon, name, pilot) for name in ("h-ratio", "absolute") if len(pilot)]


def _split(trials: Trials, promise: Promise) -> tuple[Trials, Trials]:
    """Return the pilot, which is empty if too few problems can be spared, and the rest."""
    sample, count, spared = shuffled(trials.sample), len(trials.sample), 0
    if promise.rank(count):
        wanted = min(max(count // _PILOT_SHARE, min(_USUAL_PILOT, count // 2)), _MOST_PILOT)
        rank = promise.rank(max(count - wanted, problems_needed(promise.delta, promise.confidence)))
        # More problems than this rank needs would only make its test harder.
        spared = count - bisect.bisect_left(range(count), rank, key=promise.rank)
    spared *= spared >= _LEAST_PILOT
    return replace(trials, sample=sample[:spared]), replace(trials, sample=sample[spared:])


def _promising(candidates: list[Ladder], pilot: Trials, promise: Promise, tested_on: int, certain: Search) -> Ladder:
    """Return the ladder with the cheapest rung that is likely to pass, from a safe way below that rung."""
    if not len(pilot.sample):
        return candidates[0] if candidates else []
    rank = promise.rank(tested_on)
    too_many = max(1, math.ceil(rank * len(pilot.sample) / tested_on))
    best, pick, floor, least_work = Ladder(), 0, 0, pilot.run(certain).work
    for ladder in candidates:
        first, end, too_slow = 0, len(ladder), None
        while first < end:  # a bisection, as bolder rungs tend to fail more and work less
            middle = (first + end) // 2
            trial = pilot.run(ladder[middle], too_many, least_work)
            if trial.failures >= too_many and 2 * trial.unfinished <= trial.failures:
                end = middle
                continue
            first = middle + 1
            if trial.failures >= too_many or (trial.unfinished and trial.work == math.inf):
                too_slow = middle  # it fails at the limits, so a climb from near there would end at once
            elif trial.work < least_work:
                best, pick, least_work = ladder, middle, trial.work
                floor = 0 if too_slow is None else (too_slow + middle + 1) // 2
    # If the first rung fails, the whole ladder is lost. The fewer failures a test allows, the less a pilot foresees it.
    margin, doubtful = 6 + 24 // rank, too_many // 2 + 1
    start = max(pick - margin, floor)
    while start > floor and pilot.run(best[start], doubtful).failures >= doubtful:
        start = max(start - margin, floor)
    return best[start:]
