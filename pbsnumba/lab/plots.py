"""Plots. Each draws on the Matplotlib axes that it is given, or else on new ones from pyplot, and returns them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from pbsnumba.domains.problem import Problem, check_problem
from pbsnumba.errors import InputError, one_of
from pbsnumba.guarantees.sample import Sample
from pbsnumba.guarantees.state_ratios import RatioBin
from pbsnumba.guarantees.validation import Validation
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import style
from pbsnumba.search.algorithms import Deepening
from pbsnumba.search.limits import Limits
from pbsnumba.search.result import LIMITS, Result
from pbsnumba.search.settings import Keep
from pbsnumba.search.solving import answer_one, solve

_MEASURES = {"expanded": "expansions", "seconds": "search time, s"}
_LEAST_SPAN = 1.5
_MOST_IN_LEGEND = 12


def plot_costs(sample: Sample, ax: Axes | None = None, *, statistic: str = "cost", label: str | None = None) -> Axes:
    """Draw F(v) = Pr(Opt ≥ v), as in the pBS paper's Figure 1; or, with statistic="h-ratio", that of Opt / h(start)."""
    (sample,) = _all_of(Sample, [sample], "a sample from measure")
    distribution, ax = sample.cdf(statistic), _axes(ax)
    finite = np.unique(distribution.values[np.isfinite(distribution.values)])
    least = 0 if statistic == "cost" else 1
    v = np.r_[least, finite, least + 1.08 * (finite.max(initial=least) - least or 1)]
    ax.step(v, distribution.at_least(v), where="pre", label=label, **_next_line(ax))
    ax.set(xlabel="v", ylabel=f"Pr({'Opt' if statistic == 'cost' else 'Opt / h(start)'} ≥ v)", xmargin=0)
    return _finish(ax)


def plot_ratios(bins: Sample | Iterable[RatioBin], ax: Axes | None = None) -> Axes:
    """Draw the distribution of h*/h with a line for each bin of h, as in the pBS paper's Figure 2."""
    found = _all_of(RatioBin, bins.ratio_bins() if isinstance(bins, Sample) else bins, "bins from Sample.ratio_bins")
    ax, values = _axes(ax), np.concatenate([each.ratios.values for each in found])
    end = 1.02 * values[np.isfinite(values)].max(initial=1)
    for least_h, most_h, ratios in found:
        v, span = np.r_[1, ratios.values[ratios.values < end], end], f"{least_h:.4g} ≤ h ≤ {most_h:.4g}"
        label = f"h = {least_h:.4g}" if least_h == most_h else span
        ax.step(v, ratios(v), where="post", label=label, **_next_line(ax))
    ax.set(xlabel="v", ylabel="Pr(h*/h ≤ v)")
    return _finish(ax)


def plot_profile(results: Iterable[Result], ax: Axes | None = None, *, against: str = "expanded") -> Axes:
    """Draw the cost and, dotted, the lower bound of the results of `improve`, against "expanded" or "seconds"."""
    one_of("measure", against, _MEASURES)
    steps, ax = _all_of(Result, results, "results from improve"), _axes(ax)
    x, look = [getattr(step, against) for step in steps], _next_line(ax, lines_each=2)
    ax.step(x, [step.cost for step in steps], where="post", marker=".", label=steps[0].algorithm, **look)
    ax.step(x, [step.lower_bound for step in steps], where="post", color=look["color"], linestyle=":")
    ax.set(xlabel=_MEASURES[against], ylabel="cost (dotted: lower bound)", xscale="log" if min(x) > 0 else "linear")
    return _finish(ax)


def plot_work(validations: Iterable[Validation], ax: Axes | None = None, *, measure: str = "expanded") -> Axes:
    """Draw the mean of "expanded" or "seconds" against δ, with a line for each method."""
    one_of("measure", measure, _MEASURES)
    series, ax = _by_method(validations), _axes(ax)
    for name, points in series.items():
        work = [getattr(point.results, measure).mean() for point in points]
        ax.plot([point.model.delta for point in points], work, label=name, **_next_line(ax, marked=True))
    ax.set(xlabel="δ", ylabel=f"mean {_MEASURES[measure]}", yscale="log")
    low, high = ax.get_ylim()
    if high < _LEAST_SPAN * low:  # a trace of a difference would fill the axes
        ax.set_ylim(math.sqrt(low * high / _LEAST_SPAN), math.sqrt(low * high * _LEAST_SPAN))
    return _finish(ax)


def plot_confidence(validations: Iterable[Validation], ax: Axes | None = None) -> Axes:
    """Draw the share of problems within the bound against the promised 1 − δ. Below the diagonal, it falls short."""
    series, ax = _by_method(validations), _axes(ax)
    for name, points in series.items():
        observed = [1 - (point.failures + point.undecided) / point.problems for point in points]
        ax.plot([1 - point.model.delta for point in points], observed, label=name, **_next_line(ax, marked=True))
    least = min(1 - point.model.delta for points in series.values() for point in points)
    ax.fill_between([least, 1], [least, 1], least, color="0.92", zorder=0)
    ax.set(xlabel="promised, 1 − δ", ylabel="observed share within the bound")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(ax)


def plot_path(problem: Problem, result: Result | None = None, ax: Axes | None = None) -> Axes:
    """Draw a grid or vacuum problem's map, a result's path, and the cells that its search expanded.

    A result does not hold those cells, so the search runs again; a depth-first one keeps none to draw. With no result,
    the problem is solved optimally.
    """
    space: Any = check_problem(problem).space
    if not hasattr(space, "free"):
        raise InputError(f"a {problem.domain} problem has no map to draw")
    (result,) = _all_of(Result, [result or solve(problem)], "a result")
    if result.moves is not None:
        problem.replay(result.moves)  # refuses another problem's result
    cells, ax, handles = space.free.astype(np.uint8), _axes(ax), list[Any]()
    if not isinstance(result.search.algorithm, Deepening):
        cells[tuple(space.unpack(_expanded_states(problem, result)).T[::-1])] = 2
        handles.append(Patch(color=style.SKY, label="expanded"))
    ax.imshow(cells, cmap=ListedColormap(["0.35", "white", style.SKY]), vmin=0, vmax=2, interpolation_stage="rgba")
    if result.path is not None:
        handles += ax.plot(*result.path.T, color=style.ORANGE, label="path")
    for name, marker, points in ("start", "o", problem.start[None]), ("goal", "*", space.targets(problem.packed_goal)):
        handles += ax.plot(*points.T, marker, color=style.BLACK, markeredgecolor="white", markersize=9, label=name)
    cost = f"cost {result.cost:.6g}" if result.cost < math.inf else "no solution"
    ax.set(title=f"{result.algorithm}: {cost}, {result.expanded:,} expansions", xlabel="x", ylabel="y")
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    return ax


def _expanded_states(problem: Problem, result: Result) -> Array:
    was_cut_short = result.status in LIMITS.values() or result.reason == "improved"
    limits = Limits(expansions=result.expanded) if was_cut_short else Limits()
    again = answer_one(problem, result.search, limits, Keep(trace=result.expanded + 1))
    assert again.trace
    return again.trace.states


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    return _all_of(Axes, [ax], "Matplotlib axes")[0]


def _all_of(kind: type, values: Iterable[Any], name: str) -> list[Any]:
    items = list(values) if isinstance(values, Iterable) and not isinstance(values, kind) else [values]
    if not items:
        raise InputError(f"there is nothing to draw: expected {name}")
    for item in items:
        if not isinstance(item, kind):
            raise InputError(f"expected {name}, not a {type(item).__name__}")
    return items


def _by_method(validations: Iterable[Validation]) -> dict[str, list[Validation]]:
    found = _all_of(Validation, validations, "validations from model.validate")
    series, epsilons = defaultdict(list), {each.model.epsilon for each in found}
    for each in found:
        model = each.model
        name = model.method if model.method == "auto" else f"{model.generator} + {model.method}"
        series[name + f", ε = {model.epsilon:g}" * (len(epsilons) > 1)].append(each)
    return {name: sorted(points, key=lambda each: each.model.delta) for name, points in series.items()}


def _next_line(ax: Axes, lines_each: int = 1, marked: bool = False) -> dict[str, Any]:
    number = len(ax.lines) // lines_each
    return style.line(number) | (
        {"marker": style.MARKERS[number % len(style.MARKERS)], "markersize": 4} if marked else {}
    )


def _finish(ax: Axes) -> Axes:
    ax.grid(alpha=0.3)
    if labels := ax.get_legend_handles_labels()[1]:
        for text in ax.legend(fontsize="small", ncols=1 + len(labels) // _MOST_IN_LEGEND).get_texts():
            text.set_parse_math(False)  # a user's label is text
    return ax
