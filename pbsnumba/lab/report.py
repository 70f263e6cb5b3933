"""`report`: tables of a sweep's stored results, in which a run that did not finish never looks good."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pbsnumba.errors import FileError, one_of
from pbsnumba.files import PathLike, write_into
from pbsnumba.lab import results_file, store
from pbsnumba.lab.run_table import LEAST, LIMIT_OF, NUMBERS, RunTable, SpeedUp
from pbsnumba.lab.style import png
from pbsnumba.lab.tables import Table, as_latex, as_markdown, as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATUSES = (*results_file.STATUSES, "missing")

_AMOUNT = re.compile(r"inf|[0-9]+\.?[0-9]*([eE][+-]?[0-9]{1,2}|e\+?[12][0-9]{2}|e-[0-9]{3})?")


class Report:
    """Make it with `report`. Print it, or `save` it."""

    def __init__(self, sets: list[RunTable], baseline: str | None, folder: Path) -> None:
        self.sets, self.folder = sets, folder
        self.baselines = [runs.settings.index(baseline) if baseline in runs.settings else 0 for runs in sets]
        self.speed_ups = {
            (runs.name, name, measure): runs.speed_up(setting, baseline, measure)
            for runs, baseline in zip(sets, self.baselines, strict=True)
            for setting, name in enumerate(runs.settings)
            for measure in LEAST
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

    def _ratios(self, runs: RunTable, baseline: int) -> Table:
        def cell(found: SpeedUp) -> str:
            interval = f" ({_number(found.low)}–{_number(found.high)})" * (found.pairs > 1)
            return _number(found.ratio) + interval

        rows = []
        for setting, name in enumerate(runs.settings):
            if setting != baseline:
                found = [self.speed_ups[runs.name, name, measure] for measure in LEAST]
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


def _coverage(runs: RunTable) -> Table:
    counts = [Counter[str](row) for row in runs.status]
    shown = [status for status in STATUSES if status == "solved" or any(count[status] for count in counts)]
    rows, contradicted = [], np.zeros(len(runs.problems), bool)
    for setting, name in enumerate(runs.settings):
        _, is_false = runs.best_bounds(setting)
        contradicted |= is_false
        ratios = runs.ratios(setting)[runs.status[setting] == "solved"]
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


def _work(runs: RunTable, measure: str) -> Table:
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
    """Summarise a results.csv, or its folder. Speed-ups are over `baseline`, by default the first setting."""
    path = Path(results) / store.RESULTS if Path(results).is_dir() else Path(results)
    sets: dict[str, list[store.Row]] = {}
    for number, cells in enumerate(store.read_rows(path, keeps_all=False), 1):
        row = dict(zip(store.COLUMNS, cells, strict=True))
        if row["status"] not in results_file.STATUSES:
            raise FileError(f"{path}, row {number}: {row['status'][:40]!r} is not a status")
        for name in NUMBERS:
            may_be_empty = row["status"] == "error" or name in LIMIT_OF.values()
            if not (_AMOUNT.fullmatch(row[name]) or (may_be_empty and not row[name])):
                raise FileError(f"{path}, row {number}: {name} must be a number, not {row[name][:40]!r}")
        sets.setdefault(row["set"], []).append(cells)
    if not sets:
        raise FileError(f"{path}: there are no runs yet")
    found = [RunTable(name, rows) for name, rows in sets.items()]
    if baseline is not None:
        one_of("baseline", baseline, dict.fromkeys(name for runs in found for name in runs.settings))
    return Report(found, baseline, path.parent)
