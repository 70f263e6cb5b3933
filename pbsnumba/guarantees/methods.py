"""The methods of `fit`, and the generators that go with each."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from pbsnumba.domains.own.references import resolved
from pbsnumba.errors import InputError, one_of, real_number
from pbsnumba.guarantees import calibration, conditions, selection
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.trials import Trials
from pbsnumba.search.algorithms import BOUNDED_COST, PRESETS, Algorithm, Beam, BestFirst
from pbsnumba.search.algorithms.kinds import MAX_WEIGHT
from pbsnumba.search.choosing import AlgorithmLike, as_algorithm, require_to_take
from pbsnumba.search.claims import is_certain
from pbsnumba.search.guides import GuideLike, as_guide
from pbsnumba.search.settings import Search

type LadderLike = Iterable[AlgorithmLike] | str

LADDER = "ladder"  # the method of a fit that is given one


def _has_weight(search: Search) -> bool:
    return isinstance(search.algorithm, BestFirst) and search.algorithm.is_weighted and not search.algorithm.anytime


def _can_hurry(search: Search) -> bool:
    return _has_weight(search) and isinstance(search.algorithm, BestFirst) and not search.algorithm.focal


def _is_stoppable(search: Search) -> bool:
    """A condition's promise holds only if nothing but a proof ends the search sooner."""
    return search.algorithm.anytime and is_certain(search)


def _improves(search: Search) -> bool:
    return _is_stoppable(search) and search.algorithm != BOUNDED_COST


def _is_generator(search: Search) -> bool:
    if isinstance(search.algorithm, Beam):
        return True
    return _has_weight(search) or search.algorithm.anytime or bool(search.algorithm.changes or search.guide)


class Method(NamedTuple):
    learn: Callable[[Trials, Promise, Recipe], FittedSearch] | None  # `auto` takes the training as a whole
    suits: Callable[[Search], bool]  # a generator, with its guide
    default: str | None = "apts"
    needs_costs: bool = True  # the optimal ones
    may_be_relative: bool = False


METHODS = {
    "auto": Method(None, _is_generator, default=None, may_be_relative=True),
    "calibrated-weight": Method(selection.calibrated_weight, _has_weight, default="wastar", may_be_relative=True),
    "calibrated-patience": Method(selection.calibrated_patience, _can_hurry, default="wastar", may_be_relative=True),
    "calibrated-stop": Method(calibration.calibrated_stop, _improves),
    "max-fmin": Method(
        conditions.max_fmin, lambda search: _is_generator(search) and is_certain(search), needs_costs=False
    ),
    "absolute": Method(conditions.absolute, _is_stoppable),
    "h-ratio": Method(conditions.h_ratio, _is_stoppable),
    "per-h": Method(conditions.per_h, _is_stoppable),
    "open-based": Method(conditions.open_based, _improves, needs_costs=False),
    "oracle": Method(conditions.oracle, _is_stoppable, needs_costs=False),
}
ALL_METHODS = METHODS | {LADDER: Method(calibration.given_ladder, lambda _: True, default=None, may_be_relative=True)}
GENERATORS = PRESETS | {BOUNDED_COST.name: BOUNDED_COST}


def check_recipe(
    method: str,
    generator: AlgorithmLike | None = None,
    guide: GuideLike | None = None,
    ladder: LadderLike | None = None,
    worst: float | None = None,
    reference: str | None = None,
) -> Recipe:
    one_of("method", method, METHODS)
    one_of("reference", reference, ("optimal", "best-known", None))
    if reference == "best-known" and not METHODS[method].may_be_relative:
        raise InputError(f"{method} needs optimal costs; for best-known ones use auto, or a calibrated weight")
    if ladder is not None:
        if method != "auto" or generator is not None:
            raise InputError("a ladder says all that is to be tried, so it cannot go with a method or a generator")
        recipe = Recipe(LADDER, guide=as_guide(guide), ladder=_rungs(ladder))
    else:
        generator = METHODS[method].default if generator is None else generator
        recipe = Recipe(method, None if generator is None else _generator(generator), as_guide(guide))
    cap = math.inf if worst is None else real_number("worst", worst, 0, MAX_WEIGHT - 1)
    recipe = recipe._replace(worst=cap, reference=reference)
    for algorithm in recipe.algorithms:
        require_to_take(algorithm, {"guide": recipe.guide})
        if algorithm.needs_bound:
            raise InputError(f"{algorithm.name} needs a bound on the cost, so a model cannot use it")
    suits = ALL_METHODS[recipe.method].suits
    if recipe.generator and not suits(recipe.search(epsilon=0.0)):
        fitting = [name for name, each in GENERATORS.items() if suits(Search(each))]
        raise InputError(
            f"{method} cannot use the generator {recipe.generator.label}{' with a guide' * bool(guide)}; "
            f"choose from: {', '.join(fitting)}"
        )
    return recipe


def _generator(value: AlgorithmLike) -> Algorithm:
    if isinstance(value, str) and ":" not in value:
        one_of("generator", value, GENERATORS)
        return GENERATORS[value]
    return as_algorithm(value)


def _rungs(ladder: LadderLike) -> tuple[Algorithm, ...]:
    rungs = resolved(ladder)
    if isinstance(rungs, str) or not isinstance(rungs, Iterable) or not (algorithms := tuple(map(as_algorithm, rungs))):
        raise InputError(f"a ladder is a list of algorithms, from the most careful to the quickest, not {rungs!r}")
    return algorithms
