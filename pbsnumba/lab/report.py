"""`report`: tables of a sweep's stored results, in which a run that did not finish never looks good."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pbsnumba.errors import FileError, one_of
from pbsnumba.files import PathLike, write_into
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import results_file, store
from pbsnumba.lab.style import png
from pbsnumba.lab.tables import Table, as_latex, as_markdown, as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATUSES = (*results_file.STATUSES, "missing")

_PENALTY = 2
_RESAMPLES = 2000
_ROUNDING = 1e-9  # by which two sums of the same real costs may differ
_LEAST = {"seconds": 1e-7, "expanded": 1.0}  # so that a ratio exists
_NUMBERS = ("seconds", "expanded", "cost", "lower_bound", "time_limit", "expansion_limit")
_AMOUNT = re.compile(r"inf|[0-9]+\.?[0-9]*([eE][+-]?[0-9]{1,2}|e\+?[12][0-9]{2}|e-[0-9]{3})?")
_LIMIT_OF = {"seconds": "time_limit", "expanded": "expansion_limit"}


class SpeedUp(NamedTuple):
    """The geometric mean of the baseline's work over a setting's, problem by problem, with its 95% interval."""

    pairs: int
    ratio: float
    low: float
    high: float


class Runs:
    """One set's runs, as arrays with a row for each setting and a column for each problem."""

    def __init__(self, name: str, rows: list[dict[str, str]]) -> None:
        self.name = name
        self.settings, self.problems = (list(dict.fromkeys(row[key] for row in rows)) for key in ("setting", "problem"))
        numbers = [{name: number for number, name in enumerate(names)} for names in (self.settings, self.problems)]
        cells = [numbers[0][row["setting"]] for row in rows], [numbers[1][row["problem"]] for row in rows]
        self.status = np.full((len(self.settings), len(self.problems)), "missing", object)
        self.status[cells] = [row["status"] for row in rows]
        self.values = {name: np.full(self.status.shape, math.nan) for name in _NUMBERS}
        for name, array in self.values.items():
            array[cells] = [float(row[name] or "nan") for row in rows]
        self.finished = (self.status == "solved") | (self.status == "unsolvable")
        self.spent = {measure: np.maximum(self.values[measure], least) for measure, least in _LEAST.items()}
        self.penalty, self.charged = dict[str, float](), dict[str, Array]()
        for measure, spent in self.spent.items():
            limits = self.values[_LIMIT_OF[measure]]
            most = np.nanmax(spent, initial=limits[np.isfinite(limits)].max(initial=_LEAST[measure]))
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


class Report:
    """Make it with `report`. Print it, or `save` it."""

    def __init__(self, sets: list[Runs], baseline: str | None, folder: Path) -> None:
        self.sets, self.folder = sets, folder
        self.baselines = [runs.settings.index(baseline) if baseline in runs.settings else 0 for runs in sets]
        self.speed_ups = {
            (runs.name, name, measure): runs.speed_up(setting, baseline, measure)
            for runs, baseline in zip(sets, self.baselines, strict=True)
            for setting, name in enumerate(runs.settings)
            for measure in _LEAST
            if setting != baseline
        }
        self.tables = [
            table
            for runs, baseline in zip(sets, self.baselines, strict=True)
            for table in (
                _coverage(runs),
                _work(runs, "seconds"),
                _work(runs, "expanded"),
                self._ratios(runs, baseline),
            )
            if table.rows
        ]

    def _ratios(self, runs: Runs, baseline: int) -> Table:
        def cell(found: SpeedUp) -> str:
            interval = f" ({_number(found.low)}–{_number(found.high)})" * (found.pairs > 1)
            return _number(found.ratio) + interval

        rows = []
        for setting, name in enumerate(runs.settings):
            if setting != baseline:
                found = [self.speed_ups[runs.name, name, measure] for measure in _LEAST]
                unfinished = (~(runs.finished[setting] & runs.finished[baseline])).sum()
                rows.append([name, f"{found[0].pairs:,}", f"{unfinished:,}", *map(cell, found)])
        note = (
            "Geometric means over the problems, with 95% bootstrap intervals. An unfinished run of the baseline counts "
            "only what it spent, and one of the setting as in the means above. If neither finished, the ratio is 1."
        )
        header = ["setting", "pairs", "unfinished", "time", "expansions"]
        return Table(f"{runs.name}: speed-up over {runs.settings[baseline]}", header, rows, note)

    def text(self) -> str:
        return "\n".join(map(as_text, self.tables))

    def markdown(self) -> str:
        return "\n".join(map(as_markdown, self.tables))

    def latex(self) -> str:
        """Table environments, which need the package booktabs."""
        return "\n".join(map(as_latex, self.tables))

    def cactus(self) -> Figure:
        from pbsnumba.lab.report_plots import cactus

        return cactus(self.sets)

    def scatter(self) -> Figure:
        from pbsnumba.lab.report_plots import scatter

        return scatter(self.sets, self.baselines)

    def save(self, folder: PathLike | None = None) -> list[Path]:
        """Write the tables and plots, by default beside the results. Return their paths."""
        files: dict[str, str | bytes] = {"report.txt": self.text(), "report.md": self.markdown()}
        files |= {"report.tex": self.latex(), "cactus.png": png(self.cactus())}
        if self.speed_ups:
            files["scatter.png"] = png(self.scatter())
        return write_into(self.folder if folder is None else folder, files)

    def __repr__(self) -> str:
        return self.text()


def _number(value: float) -> str:
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "unfinished"
    return f"{value:,.0f}" if value >= 99.95 else np.format_float_positional(value, 3, False, False, "k").rstrip(".")


def _coverage(runs: Runs) -> Table:
    counts = [Counter[str](row) for row in runs.status]
    shown = [status for status in STATUSES if status == "solved" or any(count[status] for count in counts)]
    rows, contradicted = [], np.zeros(len(runs.problems), bool)
    for setting, name in enumerate(runs.settings):
        is_solved, costs = runs.status[setting] == "solved", runs.values["cost"][setting]
        best, is_false = runs.best_bounds(setting)
        contradicted |= is_false
        with np.errstate(divide="ignore"):
            ratios = np.divide(costs, best, out=np.ones(len(best)), where=is_solved & (costs > 0))[is_solved]
        quality = [f"{statistic(ratios):.3f}" if len(ratios) else "-" for statistic in (np.mean, np.max)]
        rows.append([name, *(f"{counts[setting][status]:,}" for status in shown), *quality])
    note = "A ratio is a solved problem's cost over the best lower bound that any setting proved."
    if contradicted.any():
        note += (
            f" A stored lower bound is false, as it is above a known cost, on {contradicted.sum():,} of the problems "
            f"(the first is {runs.problems[contradicted.argmax()]}). There the least known cost takes its place."
        )
    return Table(
        f"{runs.name}: coverage of {len(runs.problems):,} problems",
        ["setting", *shown, "mean ratio", "worst ratio"],
        rows,
        note,
    )


def _work(runs: Runs, measure: str) -> Table:
    charged, ranked = runs.charged[measure], np.where(runs.finished, runs.values[measure], math.inf)
    if runs.finished.all():
        charged = runs.values[measure]
    rows = [
        [name, f"{(~done).sum():,}", *map(_number, (means.mean(), np.median(values), values.max()))]
        for name, done, means, values in zip(runs.settings, runs.finished, charged, ranked, strict=True)
    ]
    note = (
        f"In a mean, an unfinished run counts as {_number(runs.penalty[measure])}: twice the greatest limit or value "
        "of any run."
    )
    title = f"{runs.name}: {'time, in seconds' if measure == 'seconds' else 'expansions'}"
    return Table(title, ["setting", "unfinished", "mean", "median", "greatest"], rows, note * (not runs.finished.all()))


def report(results: PathLike, baseline: str | None = None) -> Report:
    """Summarise a sweep's folder, or its results.csv. Speed-ups are over `baseline`, by default the first setting."""
    path = Path(results) / store.RESULTS if Path(results).is_dir() else Path(results)
    sets: dict[str, list[dict[str, str]]] = {}
    for number, cells in enumerate(store.read_rows(path, keeps_all=False), 1):
        row = dict(zip(store.COLUMNS, cells, strict=True))
        if row["status"] not in results_file.STATUSES:
            raise FileError(f"{path}, row {number}: {row['status'][:40]!r} is not a status")
        for name in _NUMBERS:
            may_be_empty = row["status"] == "error" or name in _LIMIT_OF.values()
            if not (_AMOUNT.fullmatch(row[name]) or (may_be_empty and not row[name])):
                raise FileError(f"{path}, row {number}: {name} must be a number, not {row[name][:40]!r}")
        sets.setdefault(row["set"], []).append(row)
    if not sets:
        raise FileError(f"{path}: there are no runs yet")
    found = [Runs(name, rows) for name, rows in sets.items()]
    if baseline is not None:
        one_of("baseline", baseline, dict.fromkeys(name for runs in found for name in runs.settings))
    return Report(found, baseline, path.parent)
