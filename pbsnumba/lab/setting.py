"""A setting: one way to solve problems, as a sweep or an evaluation states it, and how it becomes a search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pbsnumba.domains.problem import CHOICES, Problem
from pbsnumba.errors import InputError
from pbsnumba.guarantees.fitting import fit_within
from pbsnumba.guarantees.methods import METHODS, check_method
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.sample import Sample, measure_within, unmeasured
from pbsnumba.search.algorithms import choose
from pbsnumba.search.batch import Executor
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.settings import Search

LIMITS = ("time_limit", "memory_limit", "expansion_limit")
SEARCH_KEYS = ("algorithm", "epsilon", "block", "weight", "bound", "pathmax", "reopen")
MODEL_KEYS = ("method", "generator", "epsilon", "delta", "confidence")

_USUAL_MODEL: dict[str, Any] = {"method": "auto", "epsilon": 0.1, "confidence": 0.95}


class Setting(NamedTuple):
    label: str
    values: dict[str, Any]  # as they were given, with the limits
    limits: Limits
    search: Search | None  # unless it is to be fitted
    promise: Promise | None  # if it is

    @property
    def choices(self) -> dict[str, Any]:
        return {name: self.values[name] for name in CHOICES if name in self.values}


def setting_of(label: str, values: dict[str, Any]) -> Setting:
    """Check the values. With a delta they are options of `fit`, and without one they are options of `solve`."""
    limits = check_limits(*map(values.get, LIMITS))
    if "delta" not in values:
        if odd := [key for key in MODEL_KEYS if key in values and key != "epsilon"]:
            raise InputError(f"{odd[0]} is for a fitted run, which needs a delta")
        search = choose(**{key: values[key] for key in SEARCH_KEYS if key in values})
        return Setting(label, values, limits, search, promise=None)
    values = _USUAL_MODEL | values
    if "algorithm" in values and "generator" not in values:
        values["generator"] = values.pop("algorithm")
    if odd := [key for key in SEARCH_KEYS if key in values and key != "epsilon"]:
        raise InputError(f"a run with a delta learns its own settings, so it takes no {odd[0]}")
    check_method(values["method"], values.get("generator"))
    promise = check_promise(values["epsilon"], values["delta"], values["confidence"])
    return Setting(label, values, limits, search=None, promise=promise)


class Fitter:
    """Fits settings as `fit` would. Those with the same training problems and limits share one sample."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._samples: dict[tuple[int, Limits, bool], Sample] = {}

    def fit(self, setting: Setting, training: Sequence[Problem]) -> Model:
        assert setting.promise
        method, generator = setting.values["method"], setting.values.get("generator")
        sample = self._sample(training, setting.limits, METHODS[method].needs_costs)
        return fit_within(sample, setting.promise, method, generator, setting.limits, self._executor)

    def _sample(self, training: Sequence[Problem], limits: Limits, needs_costs: bool) -> Sample:
        key = id(training), limits, needs_costs  # a sample holds its problems, so no others can get their id
        if key not in self._samples:
            sample = measure_within(training, limits, self._executor) if needs_costs else unmeasured(training)
            self._samples[key] = sample
        return self._samples[key]
