"""A setting: one way to solve problems, as a sweep or an evaluation states it, and how it becomes a search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pbsnumba.domains.problem import CHOICES, Problem
from pbsnumba.errors import InputError, one_of
from pbsnumba.guarantees.fitting import fit_within
from pbsnumba.guarantees.labelling import Labeller, trusted
from pbsnumba.guarantees.methods import check_recipe
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.user_code import GuideProbe, stored_algorithm, stored_guide
from pbsnumba.search.algorithms import Algorithm
from pbsnumba.search.batch import Executor
from pbsnumba.search.budget import USUAL_MINUTES, Budget, check_budget
from pbsnumba.search.choosing import choose
from pbsnumba.search.guides import Batched, DomainGuide, Guide
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.settings import Search

LIMITS = ("time_limit", "memory_limit", "expansion_limit")
SEARCH_KEYS = ("algorithm", "epsilon", "block", "weight", "bound", "pathmax", "reopen", "guide", "width")
MODEL_KEYS = (
    "method",
    "generator",
    "epsilon",
    "delta",
    "confidence",
    "guide",
    "ladder",
    "worst",
    "reference",
    "budget",
    "costs",
)
CODE_KEYS = ("algorithm", "generator", "guide", "ladder", "heuristic")  # whose values may be a user's code

_USUAL_MODEL: dict[str, Any] = {"method": "auto", "epsilon": 0.1, "confidence": 0.95}


class Setting(NamedTuple):
    label: str
    values: dict[str, Any]  # as they were given, with the limits
    limits: Limits
    search: Search | None = None  # unless it is to be fitted
    promise: Promise | None = None  # if it is
    recipe: Recipe | None = None

    @property
    def choices(self) -> dict[str, Any]:
        return {name: self.values[name] for name in CHOICES if name in self.values}

    @property
    def cells(self) -> dict[str, Any]:
        """The values, with names in place of code."""
        return {key: shown(value) for key, value in self.values.items()}

    @property
    def algorithms(self) -> tuple[Algorithm, ...]:
        return self.recipe.algorithms if self.recipe else (self.search.algorithm,) if self.search else ()

    @property
    def guide(self) -> Guide | None:
        return self.recipe.guide if self.recipe else self.search.guide if self.search else None

    def code_identity(self, problem: Problem) -> list[Any]:
        """Return values that change with any edit to a user's algorithm or guide."""
        identity: list[Any] = [stored_algorithm(each) for each in self.algorithms if each.changes]
        if self.guide:
            identity.append(stored_guide(self.guide))
        if isinstance(self.guide, Batched):
            identity.append([f"{value:.5g}" for value in GuideProbe.of(self.guide, problem).values])
        return identity


def shown(value: Any) -> Any:
    """Return a value as a table has it."""
    if isinstance(value, list | tuple):
        return "/".join(dict.fromkeys(str(getattr(each, "name", None) or shown(each)) for each in value))
    if isinstance(value, Algorithm):
        return value.label
    return value.name if isinstance(value, Batched | LearnedGuide | DomainGuide) else getattr(value, "__name__", value)


def setting_of(label: str, values: dict[str, Any]) -> Setting:
    """Check the values. With a delta they are options of `fit`, and without one they are options of `solve`."""
    limits = check_limits(*map(values.get, LIMITS))
    if "delta" not in values:
        if odd := [key for key in MODEL_KEYS if key in values and key not in SEARCH_KEYS]:
            raise InputError(f"{odd[0]} is for a fitted run, which needs a delta")
        return Setting(label, values, limits, choose(**{key: values[key] for key in SEARCH_KEYS if key in values}))
    values = _USUAL_MODEL | values
    if "algorithm" in values and "generator" not in values:
        values["generator"] = values.pop("algorithm")
    if odd := [key for key in SEARCH_KEYS if key in values and key not in MODEL_KEYS]:
        raise InputError(f"a run with a delta learns its own settings, so it takes no {odd[0]}")
    recipe = check_recipe(values["method"], *map(values.get, ("generator", "guide", "ladder", "worst", "reference")))
    check_budget(values.get("budget"), USUAL_MINUTES)
    one_of("costs", values.get("costs"), ("published", None))
    promise = check_promise(values["epsilon"], values["delta"], values["confidence"])
    return Setting(label, values | {"method": recipe.method}, limits, promise=promise, recipe=recipe)


class Fitter:
    """Fits settings as `fit` would. Those with the same training problems and limits share their labels."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._labellers: dict[tuple[object, ...], Labeller] = {}

    def fit(self, setting: Setting, training: Sequence[Problem], budget: Budget | None = None) -> Model:
        assert setting.promise
        assert setting.recipe
        costs, work = setting.values.get("costs"), check_budget(setting.values.get("budget"), USUAL_MINUTES)
        key = id(training), setting.limits, costs, work  # a labeller holds its problems, so no others can get their id
        if key not in self._labellers:
            self._labellers[key] = Labeller(trusted(training, costs, self._executor)[0], setting.limits, self._executor)
        with budget or Budget(work) as spending:
            labeller = self._labellers[key]
            return fit_within(labeller, setting.promise, setting.recipe, setting.limits, self._executor, spending)
