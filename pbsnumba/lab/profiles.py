"""Anytime profiles: how good a setting's solutions are, over a whole set, after some amount of work."""

import math

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import incumbents
from pbsnumba.lab.comparison import Comparison
from pbsnumba.lab.optima import is_unsolvable, sources
from pbsnumba.lab.run_table import LEAST, cost_ratios
from pbsnumba.lab.series import is_anytime

_POINTS = 200


def settings_with_incumbents(comparison: Comparison) -> list[int]:
    return [setting for setting, cells in enumerate(comparison.runs.texts["incumbents"]) if any(cells)]


class Profiles:
    """The profiles of a set's anytime settings. A solution's quality is the optimal or best-known cost over its own."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._runs = comparison, comparison.runs
        self.settings = settings_with_incumbents(comparison)
        functions = dict.fromkeys(self._runs.cost_functions[self.settings])
        self._optima = {function: comparison.optima[function] for function in functions}
        self._counted = ~np.any([is_unsolvable(optima) for optima in self._optima.values()], axis=0)
        problems = np.flatnonzero(self._counted).tolist()
        self._solutions = {
            setting: {problem: self._solutions_of(setting, problem) for problem in problems}
            for setting in self.settings
        }

    def _solutions_of(self, setting: int, problem: int) -> Array:
        """Return a run's incumbents, and then its result if that has a solution."""
        earlier = incumbents.from_cell(self._runs.texts["incumbents"][setting, problem])
        last = [self._runs.values[field][setting, problem] for field in incumbents.FIELDS]
        return np.vstack([earlier, last]) if np.isfinite(last).all() else earlier

    def work(self, measure: str) -> Array:
        """Return amounts of work, even on a log scale, from before the first solution to the end of the last run."""
        place = incumbents.FIELDS.index(measure)
        found = [each[:, place] for runs in self._solutions.values() for each in runs.values()]
        spent = np.concatenate([*found, self._runs.values[measure][self.settings].ravel()])
        spent = np.maximum(spent[np.isfinite(spent)], LEAST[measure])
        if not len(spent):
            spent = np.array([LEAST[measure]])
        return np.geomspace(spent.min() / 1.5, spent.max(), _POINTS)

    def qualities(self, setting: int, measure: str, work: Array) -> Array:
        """Return each problem's quality at each amount of work. It is 0 until there is a solution."""
        optimal, place = self._optima[self._runs.cost_functions[setting]].cost, incumbents.FIELDS.index(measure)
        qualities = np.zeros((len(self._solutions[setting]), len(work)))
        for row, (problem, found) in enumerate(self._solutions[setting].items()):
            best_so_far = np.maximum.accumulate(np.r_[0, 1 / cost_ratios(found[:, 0], optimal[problem])])
            qualities[row] = best_so_far[np.searchsorted(found[:, place], work, side="right")]
        return qualities

    def note(self) -> str:
        runs, count = self._runs, self._counted.sum()
        which = f"all {count:,} problems" if self._counted.all() else f"the {count:,} problems not proved unsolvable"
        note = (
            f"Quality is {sources(self._optima.values(), self._counted)} over the cost of the best solution so far, "
            f"and 0 while there is none. Means are over {which}. A run that has ended keeps its last quality."
        )
        has_solution = runs.values["cost"] < math.inf
        anytime = [setting for setting in range(len(runs.settings)) if is_anytime(runs, setting)]
        if lacking := (has_solution & (runs.texts["incumbents"] == ""))[anytime].sum():
            note += (
                f" Of the anytime runs, {lacking:,} were stored without incumbents: such a run counts only its last "
                "solution, and a setting with no others is not drawn."
            )
        return note
