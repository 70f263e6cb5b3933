"""Published costs. They are for a problem as its file states it, so one that an option has changed has none."""

import re
from dataclasses import replace
from pathlib import Path

from pbsnumba.domains.problem import Problem
from pbsnumba.files import read_text

_FILE_NAME = "basic-statistics.in"  # beside numbered problem files, as in the pBS paper's folders
_ROW = re.compile(r"\s*(?P<number>\d+)(?:\.0)?\s*,\s*(?P<cost>\d+(?:\.\d+)?)\s*(?:,.*)?")


def with_published_costs(problems: list[Problem], paths: list[Path], unjudged: str) -> list[Problem]:
    """`problems` were read from `paths`. `unjudged` is an option that may have changed them without `changed_by`."""
    return [
        replace(problem, published_cost="") if problem.changed_by and problem.published_cost else problem
        for problem in _with_folder_costs(problems, paths, unjudged)
    ]


def _with_folder_costs(problems: list[Problem], paths: list[Path], unjudged: str) -> list[Problem]:
    """A file's number names a problem only if each file holds one."""

    def with_cost(problem: Problem, path: Path) -> Problem:
        is_in_doubt = unjudged and problem.text().split() != read_text(path).split()
        return replace(problem, published_cost=costs[path], changed_by=unjudged if is_in_doubt else problem.changed_by)

    if len(problems) != len(paths):
        return problems
    costs = {path: cost for folder in {path.parent for path in paths} for path, cost in _costs_in(folder).items()}
    return [
        with_cost(problem, path) if path in costs else problem for problem, path in zip(problems, paths, strict=True)
    ]


def _costs_in(folder: Path) -> dict[Path, str]:
    if not (file := folder / _FILE_NAME).is_file():
        return {}
    rows = map(_ROW.fullmatch, read_text(file).splitlines())
    return {folder / f"{row['number']}.in": row["cost"] for row in rows if row}
