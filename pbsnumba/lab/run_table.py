"""The table of runs, from which every report and summary is worked out."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.guarantees.trials import succeeds
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab.results_file import COLUMNS, Row

_PENALTY = 2
_RESAMPLES = 2000
_ROUNDING = 1e-9  # by which two sums of the same real costs may differ
LEAST = {"seconds": 1e-7, "expanded": 1.0}  # so that a ratio exists
NUMBERS = ("seconds", "expanded", "cost", "lower_bound", "time_limit", "expansion_limit")
LIMIT_OF = {"seconds": "time_limit", "expanded": "expansion_limit"}
_READ = ("setting", "problem", "options", "status", *NUMBERS)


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
        self.finished = (self.status == "solved") | (self.status == "unsolvable")
        self.spent = {measure: np.maximum(self.values[measure], least) for measure, least in LEAST.items()}
        self.penalty, self.charged = dict[str, float](), dict[str, Array]()
        for measure, spent in self.spent.items():
            limits = self.values[LIMIT_OF[measure]]
            most = np.nanmax(spent, initial=limits[np.isfinite(limits)].max(initial=LEAST[measure]))
            self.penalty[measure] = _PENALTY * float(most)
            self.charged[measure] = np.where(self.finished, spent, self.penalty[measure])
        # Costs can be compared only under one cost function.
        options = dict(zip(column["setting"], column["options"], strict=True))
        self.cost_functions = np.array([_cost_function(options[setting]) for setting in self.settings])

    def best_bounds(self, setting: int) -> tuple[Array, Array]:
        """Return each problem's best lower bound under a setting's cost function, and whether a stored one is false."""
        alike = self.cost_functions == self.cost_functions[setting]
        bounds = np.maximum(np.nanmax(self.values["lower_bound"][alike], axis=0, initial=0), self._known_bounds)
        cheapest = np.nanmin(self.values["cost"][alike], axis=0, initial=math.inf)
        are_whole = (bounds == np.floor(bounds)) & (cheapest == np.floor(cheapest))
        is_false = bounds > cheapest * np.where(are_whole, 1, 1 + _ROUNDING)
        return np.minimum(bounds, cheapest), is_false

    def ratios(self, setting: int) -> Array:
        """Return each cost over its best lower bound. Missing a solution gives inf; proving that there is none, 1."""
        costs, (bounds, _) = self.values["cost"][setting], self.best_bounds(setting)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(all_within(costs, 1, bounds), 1.0, costs / bounds)

    def successes(self, setting: int, epsilon: float) -> Array:
        """Return whether each run is known to be within 1 + epsilon of optimal."""
        bounds, _ = self.best_bounds(setting)
        return succeeds(self.values["cost"][setting], self.values["lower_bound"][setting], epsilon, bounds)

    def speed_up(self, setting: int, baseline: int, measure: str) -> SpeedUp:
        """The baseline counts only what it spent, so a run that did not finish never raises the ratio."""
        from scipy.stats import bootstrap

        logs = np.log(self.spent[measure][baseline] / self.charged[measure][setting])
        logs[~self.finished[[setting, baseline]].any(axis=0)] = 0
        logs = logs[~np.isnan(logs)]
        if len(logs) < 2:
            return SpeedUp(len(logs), math.exp(logs[0]) if len(logs) else math.nan, math.nan, math.nan)
        batch, random = 2**22 // len(logs) + 1, np.random.default_rng(0)
        found = bootstrap((logs,), np.mean, n_resamples=_RESAMPLES, batch=batch, method="percentile", rng=random)
        return SpeedUp(len(logs), math.exp(logs.mean()), *np.exp(found.confidence_interval).tolist())


def _numbered(cells: list[str]) -> tuple[list[str], list[int]]:
    """Return the different names in the order of their first use, and each cell's place among them."""
    places = {name: place for place, name in enumerate(dict.fromkeys(cells))}
    return list(places), [places[cell] for cell in cells]


def _cost_function(options: str) -> str:
    return next((option for option in re.split(r";\s", options) if option.startswith("cost=")), "")
