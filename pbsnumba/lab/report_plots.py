"""The plots of a report."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbsnumba.lab import style
from pbsnumba.lab.run_table import RunTable
from pbsnumba.lab.tables import printable

MOST_SETS = 12
MOST_LINES = 28
MOST_PANELS = 24

_LABELS = {"seconds": "time, s", "expanded": "expansions"}
_COLUMNS = 3


def _shown(name: str) -> str:
    """A dollar sign would start mathematics, and a legend skips a name that begins with an underscore."""
    return " " * name.startswith("_") + textwrap.fill(printable(name)[:90], 45).replace("$", r"\$")


def cactus(sets: list[RunTable]) -> Figure:
    """How many problems each setting finishes within a given work for each."""
    figure = Figure(figsize=(11, 3.8 * len(sets[:MOST_SETS])), layout="constrained")
    for runs, axes in zip(sets, figure.subplots(len(sets[:MOST_SETS]), 2, squeeze=False), strict=False):
        for ax, (measure, label) in zip(axes, _LABELS.items(), strict=True):
            spent = runs.spent[measure]
            end = spent[runs.finished].max(initial=1e-7) * 1.5
            for setting, name in enumerate(runs.settings[:MOST_LINES]):
                values = np.sort(spent[setting, runs.finished[setting]])
                counts = np.arange(len(values) + 1)
                look: dict[str, Any] = {**style.line(setting), "label": _shown(name), "where": "post"}
                ax.step([*values[:1], *values, end], [*counts[: len(values) and None], counts[-1]], **look)
            ax.set(
                xscale="log",
                xlabel=f"{label}, for each problem",
                ylabel=f"problems finished, of {len(runs.problems):,}",
            )
            ax.set(title=_shown(runs.name), ylim=(0, 1.03 * len(runs.problems)))
            ax.grid(alpha=0.3)
        axes[1].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", ncols=1 + (len(runs.settings) > 14))
    if len(sets) > MOST_SETS or any(len(runs.settings) > MOST_LINES for runs in sets):
        figure.suptitle(f"The first {MOST_SETS} sets and {MOST_LINES} settings")
    return figure


def scatter(sets: list[RunTable], baselines: list[int]) -> Figure:
    """Each setting's time beside the baseline's, a point for each problem."""
    panels = [
        (runs, baseline, setting)
        for runs, baseline in zip(sets, baselines, strict=True)
        for setting in range(len(runs.settings))
        if setting != baseline
    ]
    count = min(len(panels), MOST_PANELS)
    rows, columns = max(math.ceil(count / _COLUMNS), 1), max(min(count, _COLUMNS), 1)
    figure = Figure(figsize=(4 * columns, 3.9 * rows), layout="constrained")
    for place, panel in enumerate(panels[:count], 1):
        _pairs(figure.add_subplot(rows, columns, place), *panel)
    if len(panels) > count:
        figure.suptitle(f"The first {count} of {len(panels):,} comparisons")
    return figure


def _pairs(ax: Axes, runs: RunTable, baseline: int, setting: int) -> None:
    times, edge = runs.charged["seconds"], runs.penalty["seconds"]
    both, span = runs.finished[[baseline, setting]].all(axis=0), (times.min() / 1.5, edge * 1.5)
    ax.plot(*times[[baseline, setting]][:, both], ".", color=style.BLUE, alpha=0.6, rasterized=True)
    if not both.all():
        ax.plot(*times[[baseline, setting]][:, ~both], "x", color=style.ORANGE, label=f"{(~both).sum():,} unfinished")
        ax.axhline(edge, color="0.6", linestyle=":")
        ax.axvline(edge, color="0.6", linestyle=":")
        ax.legend(loc="lower right", fontsize="small")
    ax.plot(span, span, "--", color=style.BLACK, linewidth=1)
    x, y = (f"{_shown(runs.settings[each])}: time, s" for each in (baseline, setting))
    ax.set(xscale="log", yscale="log", xlim=span, ylim=span, xlabel=x, ylabel=y, title=_shown(runs.name))
