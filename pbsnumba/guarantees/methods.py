"""The methods of `fit`, and the generators that go with each."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pbsnumba.errors import InputError, one_of
from pbsnumba.guarantees import calibration, conditions, selection
from pbsnumba.guarantees.promise import FittedSearch, Promise
from pbsnumba.guarantees.trials import Trials
from pbsnumba.search.algorithms import ANYTIME, BOUNDED_COST, WEIGHTED, WEIGHTED_ASTARS


class Method(NamedTuple):
    learn: Callable[[Trials, Promise, Any], FittedSearch]
    generators: Sequence[str]
    default: str | None = "apts"
    needs_costs: bool = True  # the optimal ones


_STOPPABLE = [*ANYTIME, BOUNDED_COST]
GENERATORS = [*_STOPPABLE, *WEIGHTED]

METHODS = {
    "auto": Method(selection.auto, GENERATORS, default=None),
    "calibrated-weight": Method(calibration.calibrated_weight, WEIGHTED, default="wastar"),
    "calibrated-patience": Method(selection.calibrated_patience, WEIGHTED_ASTARS, default="wastar"),
    "calibrated-stop": Method(calibration.calibrated_stop, ANYTIME),
    "max-fmin": Method(conditions.max_fmin, GENERATORS, needs_costs=False),
    "absolute": Method(conditions.absolute, _STOPPABLE),
    "h-ratio": Method(conditions.h_ratio, _STOPPABLE),
    "per-h": Method(conditions.per_h, _STOPPABLE),
    "open-based": Method(conditions.open_based, ANYTIME, needs_costs=False),
    "oracle": Method(conditions.oracle, _STOPPABLE, needs_costs=False),
}


def check_method(method: str, generator: str | None) -> Method:
    one_of("method", method, METHODS)
    if generator is not None:
        one_of("generator", generator, GENERATORS)
        if generator not in (fitting := METHODS[method].generators):
            raise InputError(f"{method} cannot use the generator {generator}; choose from: {', '.join(fitting)}")
    return METHODS[method]
