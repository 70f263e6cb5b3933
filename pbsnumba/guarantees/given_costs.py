"""Optimal costs that a user already has."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError, one_of
from pbsnumba.guarantees.sample import Sample
from pbsnumba.kernels.bounds import exceeds
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.batch import Executor
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many

_TRIED, _BRIEF = 8, Limits(expansions=20_000)


def with_given_costs(sample: Sample, costs: ArrayLike | str | Sample | None, executor: Executor) -> Sample:
    """Return an unmeasured sample with these costs. A search that finds a cheaper solution will raise an error."""
    if costs is None:
        return sample
    start_h = run_many(sample.problems, Search(PRESETS["astar"]), Limits(expansions=0), executor, False).start_h
    sample = replace(sample, start_h=start_h)
    if isinstance(costs, Sample):
        if costs.is_outdated or not _has_problems_of(costs, sample):
            raise InputError("the sample that was given for costs is not one of these problems, in this order")
        values, exact = costs.cost, costs.exact
    elif isinstance(costs, str):
        one_of("costs", costs, ["published"])
        values, exact = _published(sample.problems)
    else:
        values = _numbers(costs, len(sample))
        values, exact = np.where(np.isnan(values), 0.0, values), ~np.isnan(values)
    given = replace(sample, cost=values, exact=exact)
    _require_plausible(given, executor)
    return given


def _require_plausible(given: Sample, executor: Executor) -> None:
    """Some methods run no search that could refute the costs, so a few are tried here."""
    is_whole = np.array([problem.space.traits.has_whole_costs for problem in given.problems])
    faults = {
        "is below h(start)": exceeds(given.start_h, given.cost, False),
        "is no whole number, as every cost here is": is_whole & (given.cost != np.floor(given.cost)),
    }
    for fault, rows in faults.items():
        for row in np.flatnonzero(rows & given.exact)[:1].tolist():
            name = given.problems[row].name or row + 1
            raise InputError(f"the given cost of problem {name}, {given.cost[row]:.16g}, {fault}")
    rows = np.flatnonzero(given.exact | (given.cost > given.start_h))[:_TRIED]  # a lower bound may be too high as well
    results = run_many(given.problems_at(rows), Search(PRESETS["astar"]), _BRIEF, executor, False)
    given.judge(results.cost, results.lower_bound, rows)


def _has_problems_of(given: Sample, sample: Sample) -> bool:
    """Without its problems, a sample still has their h(start), or 0 where it did not get so far."""
    if len(given) != len(sample) or given.population != sample.population:
        return False
    if given.has_problems:
        return list(given.problems) == list(sample.problems)
    return bool(((given.start_h == sample.start_h) | (given.start_h == 0)).all())


def _numbers(costs: ArrayLike, count: int) -> Array:
    try:
        values = np.ma.filled(np.ma.array(costs, float), math.nan)
    except TypeError, ValueError:
        raise InputError('costs must be numbers, "published", or a sample') from None
    if values.shape != (count,):
        raise InputError(f"there are {count:,} problems, but costs has the shape {values.shape}")
    if (values < 0).any():
        raise InputError(f"cost {int((values < 0).argmax()) + 1} is negative; NaN stands for one that is not known")
    return np.array(values)


def _published(problems: Sequence[Problem]) -> tuple[Array, Array]:
    """A real cost has been rounded for print, so only the least that it can stand for is known."""
    texts = [problem.published_cost for problem in problems]
    if not any(texts):
        if option := next((problem.changed_by for problem in problems if problem.changed_by), ""):
            raise InputError(
                "the problems have no published costs: a file's costs are for its problems as it states them, and "
                f"{option}= changes those. If the costs are for this {option}, state it in the file, or pass them as "
                "numbers"
            )
        raise InputError(
            "the problems have no published costs: those come from a scenario file, a folder's basic-statistics.in, or "
            "a table's column that is named optimal, opt, cost or length. Pass the costs as numbers"
        )
    values, exact = np.zeros(len(problems)), np.zeros(len(problems), bool)
    for row, (problem, text) in enumerate(zip(problems, texts, strict=True)):
        try:
            value = float(text or "nan")
        except ValueError:
            raise InputError(f"problem {problem.name} has the published cost {text!r}, which is no number") from None
        if value >= 0:
            last_digit = 10.0 ** int(Decimal(text).as_tuple().exponent) if 0 < value < math.inf else 1.0
            exact[row] = problem.space.traits.has_whole_costs and value.is_integer() and last_digit <= 1
            values[row] = value if exact[row] else max(value * (1 - 1e-5) - last_digit, 0.0)
    return values, exact
