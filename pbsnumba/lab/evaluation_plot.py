"""An evaluation's figure. It is made without pyplot, so it needs no screen and leaves a user's own figures alone."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from pbsnumba.lab.style import BLUE, ORANGE
from pbsnumba.lab.summary import Summary


def evaluation_figure(rows: list[Summary], title: str, delta: float) -> Figure:
    """The first row is the baseline's."""
    figure = Figure(figsize=(10, 1.7 + 0.45 * len(rows)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    time, work, quality = figure.subplots(1, 3, sharey=True)
    names = [_name(row) for row in rows]
    is_wide = max(row.seconds for row in rows) > 30 * min(row.seconds for row in rows) > 0

    bars = time.barh(names, [row.seconds for row in rows], color=BLUE)
    time.bar_label(bars, ["" if np.isnan(row.speed_up) else f"{row.speed_up:,.2f}×" for row in rows], padding=3)
    labels = "" if np.isnan(rows[0].speed_up) else f"\n(labels: speed-up over {rows[0].method})"
    time.set(xlabel=f"search time, s{labels}", xmargin=0.25, xscale="log" if is_wide else "linear")
    time.invert_yaxis()

    work.barh(names, [row.expanded for row in rows], color=BLUE)
    work.set(xlabel="expansions", xscale="log" if is_wide else "linear")
    work.xaxis.set_major_formatter(EngFormatter())

    share, low, high = np.array([(row.within_bound, row.within_low, row.within_high) for row in rows]).T
    quality.errorbar(share, names, xerr=[share - low, high - share], fmt="o", color=BLUE, capsize=3)
    quality.axvline(1 - delta, color=ORANGE, linestyle="--")
    quality.set(xlabel="share within the bound\n(95% interval; dashes: 1 − δ)")
    quality.locator_params(axis="x", nbins=4)
    quality.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _name(row: Summary) -> str:
    at_a_limit = row.problems - row.finished
    return f"{row.method}\n(solved {row.solved}; {at_a_limit} at a limit)" if at_a_limit else row.method
