"""The figures of a report. Each has a row of panels for each set, with a note that says what is averaged."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import intervals, style
from pbsnumba.lab.comparison import Comparison
from pbsnumba.lab.intervals import mean_with_interval
from pbsnumba.lab.looks import MARKERS, Looks, add_legend, shown, shown_name
from pbsnumba.lab.profiles import Profiles
from pbsnumba.lab.run_table import LEAST, RunTable
from pbsnumba.lab.series import split

MOST_SETS = 12
MOST_PANELS = 24

type Colours = dict[str, str]  # by algorithm
type Drawing = Callable[[SubFigure, Comparison, Colours], list[str]]  # it returns the sentences of its note

_LABELS = {"expanded": "expansions", "seconds": "time, s"}
_WIDTH, _HEIGHT, _NOTE_LETTERS = 11, 4.4, 170  # of a set's row: in inches, and in a line of its note
_MOST_TICKS = 12
_LEAST_GAP, _DIGIT_WIDTH = 0.05, 0.03  # between two bounds, and of a tick's label: as shares of the axis
_SCATTER_COLUMNS = 4
_MOST_VECTOR_POINTS = 5000  # in a panel; more make a PDF large and slow
_BARS = f"Bars are {intervals.IN_WORDS}."
_HOLLOW = "A hollow marker is a setting that did not finish every problem."


def figure_of(draw: Drawing, comparisons: Sequence[Comparison], colours: Colours) -> Figure:
    drawn = comparisons[:MOST_SETS]
    figure = Figure(figsize=(_WIDTH, _HEIGHT * len(drawn)), layout="constrained")
    for row, comparison in zip(figure.subfigures(len(drawn), squeeze=False).flat, drawn, strict=True):
        note = " ".join(filter(None, draw(row, comparison, colours)))
        row.suptitle(shown_name(comparison.runs.name))
        row.supxlabel(shown(note, _NOTE_LETTERS), fontsize=8, color="0.25")
        for ax in row.axes:
            ax.grid(alpha=0.3)
    if len(comparisons) > MOST_SETS:
        figure.suptitle(f"The first {MOST_SETS} of {len(comparisons):,} sets")
    return figure


def work_by_bound(row: SubFigure, comparison: Comparison, colours: Colours) -> list[str]:
    """Mean work against the bound, and beside it the coverage if any run is unfinished."""
    runs, has_unfinished = comparison.runs, not comparison.runs.finished.all()
    axes = row.subplots(1, 2 + has_unfinished, sharex=True)
    lines = [series for series in comparison.series_with_means() if min(series.settings) < math.inf]
    places, gap = _place_bounds(axes, sorted({each for series in lines for each in series.settings} - {math.inf}))
    looks, entries = Looks(colours, [(series.algorithm, series.options) for series in lines]), []
    for number, series in enumerate(lines):
        if not (look := looks.take(series.algorithm, series.options)):
            continue
        look["marker"] = MARKERS[list(colours).index(series.algorithm) % len(MARKERS)]  # for print without colour
        entries.append((series.name, look))
        settings = [setting for epsilon, setting in series.settings.items() if epsilon in places]
        shift = gap * ((number + 0.5) / len(lines) - 0.5) / 3  # so that the bars do not hide each other
        x = np.array([places[epsilon] + shift for epsilon in series.settings if epsilon in places])
        for ax, measure in zip(axes, _LABELS, strict=False):
            mean, low, high = _means(comparison, settings, measure)
            ax.plot(x, mean, label=series.name, **look)
            ax.vlines(x, low, high, color=look["color"], linewidth=0.8)
            _hollow_out(ax, x, mean, ~runs.finished[settings].all(axis=1), look)
        if has_unfinished:
            axes[-1].plot(x, runs.finished[settings].sum(axis=1), label=series.name, **look)
    for ax, label in zip(axes, _LABELS.values(), strict=False):
        ax.set_ylabel(f"mean {label}")
        _use_log_scale(ax, "y")
    if has_unfinished:
        axes[-1].set_ylabel(f"problems finished, of {len(runs.problems):,}")
        axes[-1].yaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(axes[-1], entries)
    unbounded = sum(math.inf in series.settings for series in comparison.series)
    return [
        comparison.means_note(),
        comparison.left_out_note(),
        _BARS,
        _HOLLOW * has_unfinished,
        "Points at one bound are set a little apart." * (len(lines) > 1),
        f"Settings with no bound ({unbounded:,}) are not drawn." * bool(unbounded),
        looks.note,
    ]


def _place_bounds(axes: Sequence[Axes], epsilons: list[float]) -> tuple[dict[float, float], float]:
    """Set up the x axes. Return the place of each ε, and the least gap between two."""
    places, label = 1 + np.array(epsilons), "suboptimality bound, 1 + ε"
    ticks = [f"{bound:.12g}" for bound in places]
    if len(places) > 1 and np.diff(places).min() < _LEAST_GAP * np.ptp(places):
        places, label = np.arange(len(places), dtype=float), f"{label} (not to scale)"
    gap = float(np.diff(places).min()) if len(places) > 1 else 1.0
    step = len(places) // _MOST_TICKS + 1
    is_crowded = len(places) > 1 and step * gap / np.ptp(places) < _DIGIT_WIDTH * max(map(len, ticks))
    for ax in axes:
        ax.set_xticks(places[::step], ticks[::step], rotation=90 if is_crowded else 0)
        ax.set_xlabel(label)
        if len(places) == 1:
            ax.set_xlim(places[0] - gap / 2, places[0] + gap / 2)
    return dict(zip(epsilons, places.tolist(), strict=True)), gap


def cost_by_work(row: SubFigure, comparison: Comparison, colours: Colours) -> list[str]:
    """A point for each setting. A line joins those that differ only in their bound."""
    runs, axes = comparison.runs, row.subplots(1, 2, sharey=True)
    looks = Looks(colours, map(split, runs.settings))
    for series in comparison.series:
        marks = {
            setting: look
            for setting in series.settings.values()
            if comparison.is_compared[setting] and (look := looks.take(*split(runs.settings[setting])))
        }
        if not marks:
            continue
        settings, colour = list(marks), colours[series.algorithm]
        ratio, least, most = _means(comparison, settings, "ratio")
        for ax, measure in zip(axes, _LABELS, strict=True):
            work, low, high = _means(comparison, settings, measure)
            ax.plot(work, ratio, color=colour, linewidth=1.3, label=series.name)
            ax.hlines(ratio, low, high, color=colour, linewidth=0.7, alpha=0.4)
            ax.vlines(work, least, most, color=colour, linewidth=0.7, alpha=0.4)
            for x, y, (setting, look) in zip(work, ratio, marks.items(), strict=True):
                face = colour if runs.finished[setting].all() else "white"
                ax.plot(x, y, **look | {"linestyle": "none", "markerfacecolor": face, "markersize": 6, "zorder": 3})
    for ax, label in zip(axes, _LABELS.values(), strict=True):
        ax.set_xlabel(f"mean {label}")
        _use_log_scale(ax, "x")
    axes[0].set_ylabel("mean cost ratio")
    axes[0].ticklabel_format(axis="y", useOffset=False)
    looks.add_legend(axes[-1], linestyle="none")
    has_hollow = not runs.finished[comparison.is_compared].all()
    return [comparison.means_note(), comparison.ratios_note(), _BARS, _HOLLOW * has_hollow, looks.note]


def anytime(row: SubFigure, comparison: Comparison, colours: Colours) -> list[str]:
    """The mean quality of the best solution so far, against the work for each problem."""
    profiles, axes = Profiles(comparison), row.subplots(1, 2, sharey=True)
    labels = {setting: comparison.runs.settings[setting] for setting in profiles.settings}
    looks = Looks(colours, map(split, comparison.runs.settings))
    for ax, (measure, title) in zip(axes, _LABELS.items(), strict=True):
        work = profiles.work(measure)
        for number, (setting, label) in enumerate(labels.items()):
            if look := looks.take(*split(label)):
                mean, low, high = mean_with_interval(profiles.qualities(setting, measure, work))
                ax.step(work, mean, where="post", label=label, **look | _sparse_markers(number))
                ax.fill_between(work, low, high, step="post", color=look["color"], alpha=0.12, linewidth=0)
        ax.set(xscale="log", xlabel=f"{title}, for each problem", ylim=(-0.02, 1.02))
    axes[0].set_ylabel("mean solution quality")
    looks.add_legend(axes[-1])
    return [profiles.note(), f"Bands are pointwise {intervals.IN_WORDS}.", looks.note]


def cactus(row: SubFigure, comparison: Comparison, colours: Colours) -> list[str]:
    """How many problems each setting finishes within a given work for each."""
    runs, axes = comparison.runs, row.subplots(1, 2, sharey=True)
    looks = Looks(colours, map(split, runs.settings))
    for ax, (measure, title) in zip(axes, _LABELS.items(), strict=True):
        spent = runs.spent[measure]
        end = spent[runs.finished].max(initial=LEAST[measure]) * 1.5
        for setting, label in enumerate(runs.settings):
            if look := looks.take(*split(label)):
                values = np.sort(spent[setting, runs.finished[setting]])
                counts = range(len(values) + 1 if len(values) else 0)
                look |= _sparse_markers(setting) | {"linewidth": 1.1}
                ax.step([*values[:1], *values, end], [*counts, len(values)], where="post", label=label, **look)
        ax.set(xscale="log", xlabel=f"{title}, for each problem", ylim=(0, 1.03 * len(runs.problems)))
    axes[0].set_ylabel(f"problems finished, of {len(runs.problems):,}")
    axes[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    looks.add_legend(axes[-1])
    return [looks.note]


def _means(comparison: Comparison, settings: list[int], measure: str) -> Array:
    """Return three rows: the settings' means, and the two ends of their intervals."""
    return np.array([mean_with_interval(comparison.values(setting, measure)) for setting in settings]).T


def _hollow_out(ax: Axes, x: Array, y: Array, which: Array, look: dict[str, Any]) -> None:
    if which.any():
        hollow: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "white", "zorder": 3}
        ax.plot(x[which], y[which], **look | hollow)


def _sparse_markers(number: int) -> dict[str, Any]:
    """Each line starts its markers elsewhere, so that lines that coincide all show."""
    return {"markevery": (0.04 * (number % 7), 0.3), "markersize": 4}


def _use_log_scale(ax: Axes, axis: str) -> None:
    """Unless there is nothing above 0 to show."""
    ticks = ax.xaxis if axis == "x" else ax.yaxis
    if ticks.get_data_interval()[1] <= 0:
        return
    ax.set(**{f"{axis}scale": "log"})
    least, most = ticks.get_view_interval()
    if most < 100 * least:  # too few powers of ten to read a value from
        ticks.set_major_locator(LogLocator(subs=(1, 2, 5)) if most > 5 * least else MaxNLocator(4))
        ticks.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        ticks.set_minor_formatter(NullFormatter())


def scatter(sets: list[RunTable], baselines: list[int], colours: Colours) -> Figure:
    """Each setting's time beside the baseline's, a point for each problem."""
    panels = [
        (runs, baseline, setting)
        for runs, baseline in zip(sets, baselines, strict=True)
        for setting in range(len(runs.settings))
        if setting != baseline
    ]
    count = min(len(panels), MOST_PANELS)
    rows, columns = max(math.ceil(count / _SCATTER_COLUMNS), 1), max(min(count, _SCATTER_COLUMNS), 1)
    figure = Figure(figsize=(4 * columns, 3.9 * rows), layout="constrained")
    for place, (runs, baseline, setting) in enumerate(panels[:count], 1):
        colour = colours.get(split(runs.settings[setting])[0], style.BLACK)
        _pairs(figure.add_subplot(rows, columns, place), runs, baseline, setting, colour)
    if len(panels) > count:
        figure.suptitle(f"The first {count} of {len(panels):,} comparisons")
    return figure


def _pairs(ax: Axes, runs: RunTable, baseline: int, setting: int, colour: str) -> None:
    times, edge = runs.penalised["seconds"], runs.penalty["seconds"]
    both, span = runs.finished[[baseline, setting]].all(axis=0), (times.min() / 1.5, edge * 1.5)
    ax.plot(
        *times[[baseline, setting]][:, both], ".", color=colour, alpha=0.6, rasterized=len(both) > _MOST_VECTOR_POINTS
    )
    if not both.all():
        label = f"{(~both).sum():,} unfinished, on the dotted edge"
        ax.plot(*times[[baseline, setting]][:, ~both], "x", color="0.35", label=label)
        ax.axhline(edge, color="0.6", linestyle=":")
        ax.axvline(edge, color="0.6", linestyle=":")
        ax.legend(loc="lower right", fontsize="small")
    ax.plot(span, span, "--", color=style.BLACK, linewidth=1)
    x, y = (f"{shown_name(runs.settings[each])}: time, s" for each in (baseline, setting))
    ax.set(xscale="log", yscale="log", xlim=span, ylim=span, xlabel=x, ylabel=y, title=shown_name(runs.name))
    if span[1] > 100 * span[0]:
        ax.minorticks_off()  # they would take most of the time to draw
