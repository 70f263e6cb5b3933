"""`auto`: choose a ladder on a pilot share of the problems, and climb it on the rest.

The pilot is then left out, so it can compare any number of ladders at no cost in confidence.
"""

import bisect
import math
from dataclasses import replace

from pbsnumba.guarantees import ladders
from pbsnumba.guarantees.calibration import climb, climb_own
from pbsnumba.guarantees.ladders import Ladder
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.sample import Sample, shuffled
from pbsnumba.guarantees.trials import Trials
from pbsnumba.search.algorithms import BOUNDED_COST, PRESETS, BestFirst
from pbsnumba.search.claims import is_certain
from pbsnumba.search.planning import expansion_cost
from pbsnumba.search.settings import Search

_GENERATORS = (*(PRESETS[name] for name in ("wastar", "xdp", "pwxd", "apts")), BOUNDED_COST)
_CERTAIN = ("pwxd", "xdp", "wastar", "dps", "apts")

# A user's algorithm is tried even if it is slower than the certain search, within these.
_SLOWER = 4  # times that search's work
_AFFORDABLE = 50_000  # expansions a problem, in any case
_DEARER_START = 30  # times the work of the rung that the pilot picks

_LEAST_PILOT, _USUAL_PILOT, _MOST_PILOT = 8, 24, 1000
_PILOT_SHARE = 5  # one problem in so many


def auto(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """With a generator or a guide, only its own ladders compete."""
    (pilot, rest), epsilon = _split(trials, promise), promise.epsilon
    if recipe.generator or recipe.guide:
        search = Search(recipe.generator or PRESETS["wastar"], epsilon, guide=recipe.guide)
        return _climb_the_best(_ladders(search, pilot.sample), pilot, rest, promise, search)
    candidates = [ladder for each in _GENERATORS for ladder in _ladders(Search(each, epsilon), pilot.sample)]
    # The first certain search sets the budget of all others, so it is the one that is likeliest to be quick.
    optimal = trials.sample.problems[0].space.traits.optimal_algorithm
    names = dict.fromkeys([trials.usual_search(epsilon).algorithm.name, *_CERTAIN, optimal])
    certain = [Search(PRESETS[name], epsilon) for name in names]
    return climb(rest, promise, _promising(candidates, pilot, promise, len(rest.sample), certain[0]), certain)


def calibrated_weight(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Only a guide needs a pilot, to find its scale."""
    search = recipe.search(promise.epsilon)
    if is_certain(search):
        return climb(trials, promise, ladders.by_weight(search), [search])
    if not search.guide:
        return climb_own(trials, promise, _by_weight(search, trials.sample[:0]))
    pilot, rest = _split(trials, promise)
    return _climb_the_best([_by_weight(search, pilot.sample)], pilot, rest, promise, search)


def calibrated_patience(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Most rungs are too patient to differ from the certain one, so a pilot finds where to start."""
    (pilot, rest), search = _split(trials, promise), recipe.search(promise.epsilon)
    return _climb_the_best([ladders.by_patience(search)], pilot, rest, promise, search)


def _ladders(search: Search, pilot: Sample) -> list[Ladder]:
    algorithm = search.algorithm
    if algorithm == BOUNDED_COST:
        return [ladders.by_threshold(search, name, pilot) for name in ("h-ratio", "absolute") if len(pilot)]
    if algorithm.anytime and is_certain(search):
        return [ladders.by_stop(search)]
    if not isinstance(algorithm, BestFirst) or algorithm.anytime or not algorithm.is_weighted:
        return [[search._replace(guarantee="probable")]]  # it has nothing to vary
    if algorithm.focal or search.guide:
        return [_by_weight(search, pilot)]
    return [ladders.by_patience(search), _by_weight(search, pilot)]


def _by_weight(search: Search, pilot: Sample) -> Ladder:
    """Where 1 + ε is not a certain weight, it must be tested like any other."""
    if is_certain(search):
        return ladders.by_weight(search)
    if search.guide and isinstance(search.algorithm, BestFirst) and not search.algorithm.focal:
        return ladders.by_guide_weight(search, pilot)
    return [search._replace(weight=1 + search.epsilon, guarantee="probable"), *ladders.by_weight(search)]


def _climb_the_best(
    candidates: list[Ladder], pilot: Trials, rest: Trials, promise: Promise, search: Search
) -> FittedSearch:
    """The ladders all vary one search."""
    if is_certain(search):
        return climb(rest, promise, _promising(candidates, pilot, promise, len(rest.sample), search), [search])
    ladder = _promising(candidates, pilot, promise, len(rest.sample), rival=None)
    return climb_own(rest, promise, ladder or candidates[-1][-1:])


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


def _promising(
    candidates: list[Ladder], pilot: Trials, promise: Promise, tested_on: int, rival: Search | None
) -> Ladder:
    """Return the ladder with the cheapest rung that is likely to pass, from a safe way below that rung.

    It must be cheaper than the certain `rival`, if there is one.
    """
    if not len(pilot.sample):
        return candidates[0] if candidates else []
    rank = promise.rank(tested_on)
    too_many = max(1, math.ceil(rank * len(pilot.sample) / tested_on))
    budget = pilot.run(rival).work if rival else _own_budget(pilot, candidates[0][0])
    best, pick, floor, least_work = list[Search](), 0, 0, budget
    for ladder in candidates:
        first, end, too_slow = 0, len(ladder), None
        while first < end:  # a bisection, as later rungs tend to fail more and work less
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
    if not rival:  # nothing bounds the work of its first rungs, so go down only while they are affordable
        start, most = pick, min(budget, max(_DEARER_START * least_work, _AFFORDABLE * len(pilot.sample)))
        while start > max(pick - margin, floor) and pilot.run(best[start - 1], budget=most).work < math.inf:
            start -= 1
        return best[start:]
    start = max(pick - margin, floor)
    while start > floor and pilot.run(best[start], doubtful).failures >= doubtful:
        start = max(start - margin, floor)
    return best[start:]


def _own_budget(pilot: Trials, rung: Search) -> float:
    affordable = _AFFORDABLE * len(pilot.sample) * expansion_cost(rung, pilot.sample.problems[0].space)
    return max(affordable, _SLOWER * pilot.run(pilot.usual_search(rung.epsilon)).work)
