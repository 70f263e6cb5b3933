"""The table of runs, from which every report and summary is worked out."""

import math
import re
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array

_PENALTY = 2
_RESAMPLES = 2000
_ROUNDING = 1e-9  # by which two sums of the same real costs may differ
LEAST = {"seconds": 1e-7, "expanded": 1.0}  # so that a ratio exists
NUMBERS = ("seconds", "expanded", "cost", "lower_bound", "time_limit", "expansion_limit")
LIMIT_OF = {"seconds": "time_limit", "expanded": "expansion_limit"}


class SpeedUp(NamedTuple):
    """The geometric mean of the baseline's work over a setting's, problem by problem, with its 95% interval."""

    pairs: int
    ratio: float
    low: float
    high: float


class RunTable:
    """One set's runs, as arrays with a row for each setting and a column for each problem."""

    def __init__(self, name: str, rows: list[dict[str, str]]) -> None:
        self.name = name
        self.settings, self.problems = (list(dict.fromkeys(row[key] for row in rows)) for key in ("setting", "problem"))
        numbers = [{name: number for number, name in enumerate(names)} for names in (self.settings, self.problems)]
        cells = [numbers[0][row["setting"]] for row in rows], [numbers[1][row["problem"]] for row in rows]
        self.status = np.full((len(self.settings), len(self.problems)), "missing", object)
        self.status[cells] = [row["status"] for row in rows]
        self.values = {name: np.full(self.status.shape, math.nan) for name in NUMBERS}
        for name, array in self.values.items():
            array[cells] = [float(row[name] or "nan") for row in rows]
        self.finished = (self.status == "solved") | (self.status == "unsolvable")
        self.spent = {measure: np.maximum(self.values[measure], least) for measure, least in LEAST.items()}
        self.penalty, self.charged = dict[str, float](), dict[str, Array]()
        for measure, spent in self.spent.items():
            limits = self.values[LIMIT_OF[measure]]
            most = np.nanmax(spent, initial=limits[np.isfinite(limits)].max(initial=LEAST[measure]))
            self.penalty[measure] = _PENALTY * float(most)
            self.charged[measure] = np.where(self.finished, spent, self.penalty[measure])
        # Costs can be compared only under one cost function.
        options = {row["setting"]: re.split(r";\s", row["options"]) for row in rows}
        self.costs = np.array(
            [str([each for each in options[name] if each.startswith("cost=")]) for name in self.settings]
        )

    def best_bounds(self, setting: int) -> tuple[Array, Array]:
        """Return each problem's best lower bound under a setting's cost function, and whether a stored one is false."""
        alike = self.costs == self.costs[setting]
        bounds = np.nanmax(self.values["lower_bound"][alike], axis=0, initial=0)
        cheapest = np.nanmin(self.values["cost"][alike], axis=0, initial=math.inf)
        are_whole = (bounds == np.floor(bounds)) & (cheapest == np.floor(cheapest))
        is_false = bounds > cheapest * np.where(are_whole, 1, 1 + _ROUNDING)
        return np.minimum(bounds, cheapest), is_false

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
