"""The ladders that vary one search, and the methods that climb one of them."""

from pbsnumba.guarantees import ladders
from pbsnumba.guarantees.calibration import climb, climb_own
from pbsnumba.guarantees.ladders import Ladder
from pbsnumba.guarantees.pilot import cheapest, from_a_safe_rung, split, too_many_on
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.sample import Sample
from pbsnumba.guarantees.trials import Trials
from pbsnumba.search.algorithms import BOUNDED_COST, Beam, BestFirst
from pbsnumba.search.claims import is_certain
from pbsnumba.search.settings import Search

SHARE_FOR_A_TRIAL = 0.005  # of the budget, for one rung on the pilot


def calibrated_weight(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Only a guide needs a pilot, to find its scale."""
    search = recipe.search(promise.epsilon)
    if is_certain(search):
        return climb(trials, promise, ladders.by_weight(search), [search])
    if not search.guide:
        return climb_own(trials, promise, _by_weight(search, trials.sample[:0]))
    pilot, rest = (trials[rows] for rows in split(len(trials), promise))
    return _climb_from_pilot(_by_weight(search, pilot.sample), pilot, rest, promise, search)


def calibrated_patience(trials: Trials, promise: Promise, recipe: Recipe) -> FittedSearch:
    """Most rungs are too patient to differ from the certain one, so a pilot finds where to start."""
    (pilot, rest), search = (trials[rows] for rows in split(len(trials), promise)), recipe.search(promise.epsilon)
    return _climb_from_pilot(ladders.by_patience(search), pilot, rest, promise, search)


def ladders_of(search: Search, pilot: Sample) -> list[Ladder]:
    algorithm = search.algorithm
    if isinstance(algorithm, Beam):
        return [ladders.by_width(search, has_pilot=bool(len(pilot)))]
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


def _climb_from_pilot(ladder: Ladder, pilot: Trials, rest: Trials, promise: Promise, search: Search) -> FittedSearch:
    if len(pilot):
        most = SHARE_FOR_A_TRIAL * pilot.budget.total
        if is_certain(search):
            most = min(most, pilot.run(search, budget=most).work)
        pick = cheapest([ladder], pilot, too_many_on(pilot, promise, len(rest)), most)
        last_resort = [] if is_certain(search) else ladder[-1:]
        ladder = from_a_safe_rung(pick, pilot, promise, len(rest)) if pick else last_resort
    return climb(rest, promise, ladder, [search]) if is_certain(search) else climb_own(rest, promise, ladder)
