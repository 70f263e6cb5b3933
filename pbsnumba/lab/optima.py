"""What a report knows of each problem's optimal cost, and so what its cost ratios are over."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab.run_table import RunTable

_SIX_DIGITS = 1e-5  # the share by which a benchmark's real cost may be off


class Optima(NamedTuple):
    """Arrays by problem, under one cost function."""

    cost: Array  # the optimal cost where it is known, and elsewhere the cheapest solution of any run
    lower_bound: Array  # the optimal cost where it is known, and elsewhere the best bound of any run
    is_published: Array
    is_proved: Array  # by the runs, where none is published
    has_false_bound: Array  # a run's lower bound is above a run's cost
    refutes_published: Array  # a run's cost is below the published one, or its lower bound above


def optima_of(runs: RunTable, setting: int) -> Optima:
    """Return the optima under a setting's cost function."""
    (bounds, has_false_bound), cheapest = runs.best_bounds(setting), runs.best_costs(setting)
    texts = runs.texts["published_cost"][runs.alike(setting)].max(axis=0)  # a missing run has none
    published = np.array([float(text or "nan") for text in texts])
    decimals = np.array([len(text.partition(".")[2]) for text in texts])
    last_digit = np.where(decimals > 0, 10.0**-decimals, 0)

    def exceeds(greater: Array, lesser: Array) -> Array:
        are_whole = (greater == np.floor(greater)) & (lesser == np.floor(lesser))
        return greater > lesser + last_digit + np.where(are_whole, 0, _SIX_DIGITS * published)

    refutes = exceeds(published, cheapest) | exceeds(bounds, published)
    # A file may not say which cost function its costs are for. If one is wrong, the others may be right only by luck.
    is_published = ~np.isnan(published) & ~refutes.any()
    is_proved = ~is_published & ~has_false_bound & all_within(cheapest, 1, bounds)
    unrounded = np.clip(published, bounds, cheapest)
    cost, lower_bound = (np.where(is_published, unrounded, otherwise) for otherwise in (cheapest, bounds))
    return Optima(cost, lower_bound, is_published, is_proved, has_false_bound, refutes)


def sources(optima: Iterable[Optima], problems: Array, otherwise: str = "the best-known cost") -> str:
    """Say what the ratios on these problems are over. Under several cost functions, the weakest source counts."""
    is_published, is_known = problems.copy(), problems.copy()
    for each in optima:
        is_published &= each.is_published
        is_known &= each.is_published | each.is_proved
    counts = {
        "the published optimal cost": is_published.sum(),
        "the proved optimal cost": (is_known & ~is_published).sum(),
        otherwise: (problems & ~is_known).sum(),
    }
    used = {source: count for source, count in counts.items() if count}
    if len(used) < 2:
        return next(iter(used), otherwise)
    *firsts, last = (f"{source} ({count:,} of the problems)" for source, count in used.items())
    return f"{', '.join(firsts)} or {last}"


def is_unsolvable(optima: Optima) -> Array:
    return optima.lower_bound == math.inf
