"""The table of runs, from which every report and summary is worked out."""

import copy
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.guarantees.trials import succeeds
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab.intervals import mean_with_interval
from pbsnumba.lab.results_file import COLUMNS, Row

_PENALTY = 2
_ROUNDING = 1e-9  # by which two sums of the same real costs may differ
LEAST = {"seconds": 1e-7, "expanded": 1.0}  # so that a ratio exists
NUMBERS = ("seconds", "expanded", "cost", "lower_bound", "time_limit", "expansion_limit")
LIMIT_OF = {"seconds": "time_limit", "expanded": "expansion_limit"}
_TEXTS = ("algorithm", "guarantee", "epsilon", "weight", "published_cost", "incumbents")
_READ = ("setting", "problem", "options", "status", *NUMBERS, *_TEXTS)


class SpeedUp(NamedTuple):
    """The geometric mean of the baseline's work over a setting's, problem by problem, with its 95% interval."""

    pairs: int
    ratio: float
    low: float
    high: float


class RunTable:
    """The runs on one set of problems, of a sweep or an evaluation, as arrays indexed by setting and problem."""

    def __init__(self, name: str, rows: Sequence[Row], known_bounds: Array | None = None) -> None:
        """`known_bounds` are lower bounds, by problem, that were proven apart from the runs."""
        column = {title: [row[place] for row in rows] for place, title in enumerate(COLUMNS) if title in _READ}
        self.name, self._known_bounds = name, 0.0 if known_bounds is None else known_bounds
        self.settings, setting_numbers = _numbered(column["setting"])
        self.problems, problem_numbers = _numbered(column["problem"])
        cells = setting_numbers, problem_numbers
        self.status = np.full((len(self.settings), len(self.problems)), "missing", object)
        self.status[cells] = column["status"]
        self.values = {title: np.full(self.status.shape, math.nan) for title in NUMBERS}
        for title, array in self.values.items():
            array[cells] = [float(cell or "nan") for cell in column[title]]
        self.texts = {title: np.full(self.status.shape, "", object) for title in _TEXTS}
        for title, array in self.texts.items():
            array[cells] = column[title]
        self.finished = (self.status == "solved") | (self.status == "unsolvable")
        self.spent = {measure: np.maximum(self.values[measure], least) for measure, least in LEAST.items()}
        self.penalty, self.penalised = dict[str, float](), dict[str, Array]()
        for measure, spent in self.spent.items():
            limits = self.values[LIMIT_OF[measure]]
            most = np.nanmax(spent, initial=limits[np.isfinite(limits)].max(initial=LEAST[measure]))
            self.penalty[measure] = _PENALTY * float(most)
            self.penalised[measure] = np.where(self.finished, spent, self.penalty[measure])
        # Costs can be compared only under one cost function.
        options = dict(zip(column["setting"], column["options"], strict=True))
        self.cost_functions = np.array([_cost_function(options[setting]) for setting in self.settings])

    def only(self, settings: list[int]) -> RunTable:
        """Return the runs of some settings, with the same problems and penalties."""
        some = copy.copy(self)
        some.settings = [self.settings[setting] for setting in settings]
        some.status, some.finished = self.status[settings], self.finished[settings]
        some.cost_functions = self.cost_functions[settings]
        some.values, some.texts, some.spent, some.penalised = (
            {title: array[settings] for title, array in arrays.items()}
            for arrays in (self.values, self.texts, self.spent, self.penalised)
        )
        return some

    def alike(self, setting: int) -> Array:
        """Return which settings have the cost function of this one."""
        return self.cost_functions == self.cost_functions[setting]

    def best_bounds(self, setting: int) -> tuple[Array, Array]:
        """Return each problem's best lower bound under a setting's cost function, and whether a stored one is false."""
        alike = self.alike(setting)
        bounds = np.maximum(np.nanmax(self.values["lower_bound"][alike], axis=0, initial=0), self._known_bounds)
        cheapest = self.best_costs(setting)
        are_whole = (bounds == np.floor(bounds)) & (cheapest == np.floor(cheapest))
        is_false = bounds > cheapest * np.where(are_whole, 1, 1 + _ROUNDING)
        return np.minimum(bounds, cheapest), is_false

    def best_costs(self, setting: int) -> Array:
        """Return each problem's cheapest solution under a setting's cost function; inf where there is none."""
        return np.nanmin(self.values["cost"][self.alike(setting)], axis=0, initial=math.inf)

    def ratios(self, setting: int) -> Array:
        """Return each cost over its best lower bound. Missing a solution gives inf; proving that there is none, 1."""
        return cost_ratios(self.values["cost"][setting], self.best_bounds(setting)[0])

    def successes(self, setting: int, epsilon: float) -> Array:
        """Return whether each run is known to be within 1 + epsilon of optimal."""
        bounds, _ = self.best_bounds(setting)
        return succeeds(self.values["cost"][setting], self.values["lower_bound"][setting], epsilon, bounds)

    def finished_speed_up(self, setting: int, baseline: int, measure: str) -> SpeedUp:
        """Compare measured work alone, on the problems that both finished."""
        both = self.finished[[setting, baseline]].all(axis=0)
        return _speed_up(self.spent[measure][baseline, both], self.spent[measure][setting, both])

    def penalised_speed_up(self, setting: int, baseline: int, measure: str) -> SpeedUp:
        """The baseline counts only what it spent, so a run that did not finish never raises the ratio."""
        either = self.finished[[setting, baseline]].any(axis=0)
        works = self.spent[measure][baseline], self.penalised[measure][setting]
        return _speed_up(*(np.where(either, work, 1) for work in works))


def cost_ratios(costs: Array, references: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(all_within(costs, 1, references), 1.0, costs / references)


def _speed_up(baseline_work: Array, work: Array) -> SpeedUp:
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(baseline_work / work)
    logs = logs[~np.isnan(logs)]  # a baseline's run that failed has spent nothing known
    return SpeedUp(len(logs), *np.exp(mean_with_interval(logs)).tolist())


def _numbered(cells: list[str]) -> tuple[list[str], list[int]]:
    """Return the different names in the order of their first use, and each cell's place among them."""
    places = {name: place for place, name in enumerate(dict.fromkeys(cells))}
    return list(places), [places[cell] for cell in cells]


def _cost_function(options: str) -> str:
    return next((option for option in re.split(r";\s", options) if option.startswith("cost=")), "")
