"""A run as a row of results.csv: the cells that say what was asked, then those that say what came of it."""

import math
import operator
import platform
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

import pbsnumba
from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Space
from pbsnumba.errors import InputError
from pbsnumba.lab.results_file import ASKED, FORMAT_VERSION, MEASURED, Row
from pbsnumba.search.result import Result

_measured = operator.attrgetter(*MEASURED)


def asked_cells(problems: Sequence[Problem], values: Mapping[str, Any]) -> Iterator[Row]:
    """Yield the first cells of one setting's run on each problem, but for its id. `values` are by column."""
    shared = {column: str(values.get(column, "")) for column in ASKED[1:]}
    names = [problem.name.strip() or str(number) for number, problem in enumerate(problems, 1)]
    options, titles, reserved = cache(options_of), Counter[str](), set(names)
    for name, problem in zip(names, problems, strict=True):
        title = unique(name, titles, reserved)
        own = {"problem": title, "domain": problem.domain, "options": options(problem.space)}
        own["published_cost"] = _number_or_nothing(problem.published_cost)
        yield list((shared | own).values())


def _number_or_nothing(published_cost: str) -> str:
    """Files mark an unknown cost in many ways, such as ? or -1."""
    try:
        value = float(published_cost)
    except ValueError:
        return ""
    return np.format_float_positional(abs(value), trim="-") if 0 <= value < math.inf else ""


def outcome_cells(result: Result, incumbents: str = "") -> Row:
    verdict = [result.algorithm, result.status.value, result.guarantee, result.reason]
    return [*verdict, *map(repr, _measured(result)), incumbents, "", *_machine()]


def failure_cells(algorithm: str, error: Exception) -> Row:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return [algorithm, "error", "", "", *[""] * len(MEASURED), "", " ".join(cause.split())[:1000], *_machine()]


@cache
def _machine() -> list[str]:
    import numba

    versions = pbsnumba.__version__, platform.python_version(), numba.__version__, np.__version__
    return [*versions, platform.node(), machine.processor_name(), FORMAT_VERSION]


def unique(name: str, counts: Counter[str], reserved: Container[str] = ()) -> str:
    """Number a name from its second use on, passing over the numbered names that are used or reserved."""
    counts[name] += 1
    if counts[name] == 1:
        return name
    while (numbered := f"{name} ({counts[name]})") in counts or numbered in reserved:
        counts[name] += 1
    counts[numbered] += 1
    return numbered


def options_of(space: Space) -> str:
    return "; ".join(f"{name}={value}" for name, value in space.kind.items())
