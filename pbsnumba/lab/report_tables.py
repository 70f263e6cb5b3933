"""The tables of a report. Measured work and penalised scores never share a column."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import intervals, results_file
from pbsnumba.lab.comparison import Comparison
from pbsnumba.lab.optima import sources
from pbsnumba.lab.run_table import LEAST, RunTable, SpeedUp, cost_ratios
from pbsnumba.lab.tables import Table

type SpeedUps = Mapping[tuple[str, str, str], SpeedUp]  # by set, setting and measure

_STATUSES = (*results_file.STATUSES, "missing")
_TITLES = {"expanded": "expansions", "seconds": "time in seconds", "ratio": "cost ratio"}
_MOST_BOUNDS = 6  # in one table, to fit a page


def _number(value: float) -> str:
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "unfinished"
    if value >= 99.95:
        return f"{value:,.0f}"
    rounded = f"{value:.2e}"  # to three digits
    return f"{float(rounded):.{2 - int(rounded.partition('e')[2])}f}"


def _ratio(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"


def coverage(comparison: Comparison) -> Table:
    runs = comparison.runs
    counts = [Counter[str](row) for row in runs.status]
    shown = [status for status in _STATUSES if status == "solved" or any(count[status] for count in counts)]
    rows, has_solution = [], runs.values["cost"] < math.inf
    has_unfinished_solutions = bool((has_solution & ~runs.finished).any())
    for setting, name in enumerate(runs.settings):
        bounds = comparison.optima[runs.cost_functions[setting]].lower_bound
        ratios = cost_ratios(runs.values["cost"][setting], bounds)[has_solution[setting]]
        quality = [_ratio(statistic(ratios)) if len(ratios) else "-" for statistic in (np.mean, np.max)]
        solutions = [f"{len(ratios):,}"] if has_unfinished_solutions else []
        rows.append([name, *(f"{counts[setting][status]:,}" for status in shown), *solutions, *quality])
    otherwise = "the best lower bound that any setting proved"
    divisor = sources(comparison.optima.values(), has_solution.any(axis=0), otherwise)
    which = "its runs with a solution, even at a limit" if has_unfinished_solutions else "the problems that it solved"
    note = f"Each setting's ratios are over {which}. A ratio is a cost over {divisor}."
    header = [
        "setting",
        *shown,
        *["with a solution"] * has_unfinished_solutions,
        "mean ratio",
        "worst ratio",
    ]
    return Table(f"{runs.name}: coverage of {len(runs.problems):,} problems", header, rows, note + _doubts(comparison))


def _doubts(comparison: Comparison) -> str:
    def where(problems: Array) -> str:
        return f"on {problems.sum():,} of the problems (the first is {comparison.runs.problems[problems.argmax()]})"

    note = ""
    if (false := np.any([each.has_false_bound for each in comparison.optima.values()], axis=0)).any():
        note += (
            f" A stored lower bound is false, as it is above a known cost, {where(false)}. There the least known cost "
            "takes its place."
        )
    for function, optima in comparison.optima.items():
        if optima.refutes_published.any():
            note += (
                f" The published costs are not used{f' for {function}' if function else ''}, as a run's cost or lower "
                f"bound contradicts them {where(optima.refutes_published)}."
            )
    return note


def work(comparison: Comparison, measure: str) -> Table:
    runs = comparison.runs
    header, note, rows = ["setting", "unfinished", "mean", "median", "greatest"], comparison.means_note(), []
    has_unfinished = not runs.finished.all()
    for setting, name in enumerate(runs.settings):
        values, finished = runs.values[measure][setting], runs.finished[setting]
        ranked = np.where(finished, values, math.inf)
        figures = [comparison.mean(setting, measure), np.median(ranked), ranked.max()]
        if has_unfinished:
            spent = values[~np.isnan(values)]
            figures += [spent.mean() if len(spent) else math.nan, runs.penalised[measure][setting].mean()]
        rows.append([name, f"{(~finished).sum():,}", *map(_number, figures)])
    if has_unfinished:
        header += ["mean spent", "penalised score"]
        note += (
            " The other columns are over all the problems. Mean spent is what the runs took, finished or not, "
            "apart from failed and missing ones. The penalised score is no measurement: it is a mean in which an "
            f"unfinished run counts as {_number(runs.penalty[measure])}, twice the greatest limit or value of any run."
        )
    return Table(f"{runs.name}: {_TITLES[measure]}", header, rows, note)


def speed_ups(runs: RunTable, baseline: int, finished: SpeedUps, penalised: SpeedUps) -> Iterator[Table]:
    def cell(found: SpeedUp) -> str:
        interval = f" ({_number(found.low)}–{_number(found.high)})" * (found.pairs > 1)
        return _number(found.ratio) + interval

    def table(title: str, found: SpeedUps, note: str) -> Table:
        rows = []
        for setting, name in enumerate(runs.settings):
            if setting != baseline:
                ratios = [found[runs.name, name, measure] for measure in LEAST]
                unfinished = (~(runs.finished[setting] & runs.finished[baseline])).sum()
                rows.append([name, f"{ratios[0].pairs:,}", f"{unfinished:,}", *map(cell, ratios)])
        header = ["setting", "pairs", "unfinished", "time", "expansions"]
        note = f"Geometric means, with {intervals.IN_WORDS}. {note}"
        return Table(f"{runs.name}: {title} over {runs.settings[baseline]}", header, rows, note)

    yield table("speed-up", finished, "A pair is a problem that both the setting and the baseline finished.")
    if not runs.finished.all():
        rule = (
            "An unfinished run of the baseline counts only what it spent, and one of the setting as in its penalised "
            "score. If neither finished, the ratio is 1."
        )
        yield table("penalised speed-up", penalised, rule)


def by_epsilon(comparison: Comparison) -> Iterator[Table]:
    """Yield tables with a row for each algorithm and a column for each ε."""
    if not comparison.has_bounds:
        return
    runs = comparison.runs

    def cell(setting: int | None, measure: str) -> str:
        if setting is None:
            return ""
        mean, finished = comparison.mean(setting, measure), runs.finished[setting]
        text = _ratio(mean) if measure == "ratio" else _number(mean)
        return text if finished.all() else f"{text} ({finished.sum():,})"

    note, shown = f"{comparison.means_note()} {comparison.left_out_note()}".strip(), comparison.series_with_means()
    if not runs.finished.all():
        note += f" In brackets: how many a setting finished, if not all {len(runs.problems):,}."
    epsilons = sorted({epsilon for series in shown for epsilon in series.settings})
    for measure, title in _TITLES.items():
        for some in itertools.batched(epsilons, _MOST_BOUNDS, strict=False):
            header = ["algorithm", *(f"ε = {each:.12g}" if each < math.inf else "no bound" for each in some)]
            rows = [
                [series.name, *(cell(series.settings.get(each), measure) for each in some)]
                for series in shown
                if not series.settings.keys().isdisjoint(some)
            ]
            whole_note = f"{note} {comparison.ratios_note()}" if measure == "ratio" else note
            yield Table(f"{runs.name}: mean {title}, by algorithm and ε", header, rows, whole_note)
