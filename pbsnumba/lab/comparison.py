"""A fair comparison of one set's settings: every mean is over the same problems."""

import math

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.lab.optima import optima_of, sources
from pbsnumba.lab.run_table import RunTable, cost_ratios
from pbsnumba.lab.series import Series, series_of, stated_bound


class Comparison:
    """A set's runs, with the problems that its means are over and the costs that its ratios are over."""

    def __init__(self, every_run: RunTable, settings: list[int]) -> None:
        """Only `settings` are shown, but what any run has found about the optimal costs counts."""
        runs = every_run.only(settings)
        self.runs, self.series = runs, series_of(runs)
        self.has_bounds = any(stated_bound(runs, setting) for setting in range(len(runs.settings)))
        self.is_compared, self.common = _common_problems(runs.finished)
        self.common_solved = self.common & (runs.status[self.is_compared] == "solved").all(axis=0)
        one_setting_each = dict(zip(runs.cost_functions, settings, strict=True))
        self.optima = {function: optima_of(every_run, setting) for function, setting in one_setting_each.items()}

    def values(self, setting: int, measure: str) -> Array:
        """Return "seconds", "expanded" or "ratio" on the common problems; nothing for a setting that is left out."""
        if not self.is_compared[setting]:
            return np.zeros(0)
        if measure != "ratio":
            return self.runs.values[measure][setting, self.common]
        optimal = self.optima[self.runs.cost_functions[setting]].cost
        return cost_ratios(self.runs.values["cost"][setting], optimal)[self.common_solved]

    def mean(self, setting: int, measure: str) -> float:
        values = self.values(setting, measure)
        return float(values.mean()) if len(values) else math.nan

    def series_with_means(self) -> list[Series]:
        """Return the series that have a mean, at each ε where any of them has one."""
        epsilons = {
            each for series in self.series for each, place in series.settings.items() if self.is_compared[place]
        }
        return [
            series._replace(settings={each: place for each, place in series.settings.items() if each in epsilons})
            for series in self.series
            if self.is_compared[list(series.settings.values())].any()
        ]

    def left_out_note(self) -> str:
        return "An algorithm or an ε with no mean is left out." * (self.series_with_means() != self.series)

    def means_note(self) -> str:
        total, left_out = len(self.runs.problems), (~self.is_compared).sum()
        if not self.is_compared.any():
            return "No run finished, so there are no means."
        if self.common.all():
            note = f"Means are over all {total:,} problems."
        else:
            which = "every setting with a mean" if left_out else "every setting"
            note = f"Means are over the {self.common.sum():,} of {total:,} problems that {which} finished."
        if left_out:
            note += f" Of the settings, {left_out:,} finished too few to have a mean."
        return note

    def ratios_note(self) -> str:
        note = f"A cost ratio is a solution's cost over {sources(self.optima.values(), self.common_solved)}."
        if self.is_compared.any() and (unsolvable := (self.common & ~self.common_solved).sum()):
            note += f" Ratios leave out the problems with no solution ({unsolvable:,})."
        return note


def _common_problems(finished: Array) -> tuple[Array, Array]:
    """Return which settings are compared, and the problems that all of those finished.

    One weak setting must not leave the others only a few easy problems. So settings join from the greatest coverage
    down, and one is left out if it would leave fewer than half as many problems as the first finished.
    """
    counts = finished.sum(axis=1)
    least = max(counts.max() / 2, 1)
    is_compared, common = np.zeros(len(finished), bool), np.ones(finished.shape[1], bool)
    for setting in np.argsort(-counts, kind="stable"):
        if (shared := common & finished[setting]).sum() >= least:
            is_compared[setting], common = True, shared
    return is_compared, common
