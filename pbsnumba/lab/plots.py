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
from pbsnumba.names import StatisticName, WorkMeasure
from pbsnumba.search.algorithms import Deepening
from pbsnumba.search.limits import Limits
from pbsnumba.search.result import LIMITS, Result
from pbsnumba.search.settings import Keep
from pbsnumba.search.solving import answer_one, solve

_MEASURES = {"expanded": "expansions", "seconds": "search time, s"}
_LEAST_SPAN = 1.5
_MOST_IN_LEGEND = 12


def plot_costs(
    sample: Sample, ax: Axes | None = None, *, statistic: StatisticName = "cost", label: str | None = None
) -> Axes:
    """Draw the share of a sample's problems whose optimal cost is at least v, against v.

    Parameters
    ----------
    sample : Sample
        From `measure`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, new ones from pyplot.
    statistic : {"cost", "h-ratio"}, default "cost"
        "h-ratio" draws the optimal cost over h(start) instead.
    label : str, optional
        For the legend.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `sample` is not a sample, or the statistic is unknown.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sample = pbs.measure(pbs.generate("pancake", 20, size=8))
    >>> pbs.plot_costs(sample).get_ylabel()
    'Pr(Opt ≥ v)'
    """
    (sample,) = _all_of(Sample, [sample], "a sample from measure")
    distribution, ax = sample.cdf(statistic), _axes(ax)
    finite = np.unique(distribution.values[np.isfinite(distribution.values)])
    least = 0 if statistic == "cost" else 1
    v = np.r_[least, finite, least + 1.08 * (finite.max(initial=least) - least or 1)]
    ax.step(v, distribution.at_least(v), where="pre", label=label, **_next_line(ax))
    ax.set(xlabel="v", ylabel=f"Pr({'Opt' if statistic == 'cost' else 'Opt / h(start)'} ≥ v)", xmargin=0)
    return _finish(ax)


def plot_ratios(bins: Sample | Iterable[RatioBin], ax: Axes | None = None) -> Axes:
    """Draw the distribution of h*/h, the true cost to go over the heuristic, with a line for each bin of h.

    Parameters
    ----------
    bins : Sample, or iterable of RatioBin
        A sample, or the result of its `ratio_bins`.
    ax : optional
        As for `plot_costs`.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If there are no bins.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sample = pbs.measure(pbs.generate("pancake", 20, size=8))
    >>> pbs.plot_ratios(sample).get_ylabel()
    'Pr(h*/h ≤ v)'
    """
    found = _all_of(RatioBin, bins.ratio_bins() if isinstance(bins, Sample) else bins, "bins from Sample.ratio_bins")
    ax, values = _axes(ax), np.concatenate([each.ratios.values for each in found])
    end = 1.02 * values[np.isfinite(values)].max(initial=1)
    for least_h, most_h, ratios in found:
        v, span = np.r_[1, ratios.values[ratios.values < end], end], f"{least_h:.4g} ≤ h ≤ {most_h:.4g}"
        label = f"h = {least_h:.4g}" if least_h == most_h else span
        ax.step(v, ratios(v), where="post", label=label, **_next_line(ax))
    ax.set(xlabel="v", ylabel="Pr(h*/h ≤ v)")
    return _finish(ax)


def plot_profile(results: Iterable[Result], ax: Axes | None = None, *, against: WorkMeasure = "expanded") -> Axes:
    """Draw how an anytime search's cost falls and its lower bound, dotted, rises.

    Parameters
    ----------
    results : iterable of Result
        From `improve`.
    ax : optional
        As for `plot_costs`.
    against : {"expanded", "seconds"}, default "expanded"
        The horizontal axis.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If there are no results, or `against` is unknown.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.plot_profile(pbs.improve(pbs.pancake([3, 6, 0, 7, 5, 1, 2, 4]))).get_xlabel()
    'expansions'
    """
    one_of("measure", against, _MEASURES)
    steps, ax = _all_of(Result, results, "results from improve"), _axes(ax)
    x, look = [getattr(step, against) for step in steps], _next_line(ax, lines_each=2)
    ax.step(x, [step.cost for step in steps], where="post", marker=".", label=steps[0].algorithm, **look)
    ax.step(x, [step.lower_bound for step in steps], where="post", color=look["color"], linestyle=":")
    ax.set(xlabel=_MEASURES[against], ylabel="cost (dotted: lower bound)", xscale="log" if min(x) > 0 else "linear")
    return _finish(ax)


def plot_work(validations: Iterable[Validation], ax: Axes | None = None, *, measure: WorkMeasure = "expanded") -> Axes:
    """Draw the mean work of some models against their `delta`, with a line for each method and `epsilon`.

    Parameters
    ----------
    validations : iterable of Validation
        From `Model.validate`.
    ax : optional
        As for `plot_costs`.
    measure : {"expanded", "seconds"}, default "expanded"
        The vertical axis.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If there are no validations, or `measure` is unknown.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> train, test = (pbs.generate("pancake", 50, seed, size=8) for seed in (0, 1))
    >>> runs = [pbs.fit(train, delta=delta, method="h-ratio").validate(test) for delta in (0.1, 0.3)]
    >>> pbs.plot_work(runs).get_ylabel()
    'mean expansions'
    """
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
    """Draw the share of problems that some models solved within their bound, against the 1 − `delta` that they promise.

    A point below the diagonal falls short.

    Parameters
    ----------
    validations, ax
        As for `plot_work`.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If there are no validations.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> train, test = (pbs.generate("pancake", 50, seed, size=8) for seed in (0, 1))
    >>> runs = [pbs.fit(train, delta=delta, method="h-ratio").validate(test) for delta in (0.1, 0.3)]
    >>> pbs.plot_confidence(runs).get_xlabel()
    'promised, 1 − δ'
    """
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
    """Draw a problem's map, a result's path, and the cells that its search expanded.

    A result does not hold those cells, so the search runs again. A depth-first search keeps none to draw.

    Parameters
    ----------
    problem : Problem
        Of the grid or vacuum domain.
    result : Result, optional
        Of that problem. By default it is solved optimally.
    ax : optional
        As for `plot_costs`.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If the problem has no map, or the result's moves do not solve it.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> problem = pbs.grid([[1, 0, 1], [1, 1, 1]]).problem((0, 0), (2, 0))
    >>> pbs.plot_path(problem, pbs.solve(problem, "astar")).get_title()
    'astar: cost 4, 4 expansions'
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
