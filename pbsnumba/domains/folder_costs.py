"""Optimal costs that stand in a file beside numbered problem files, as in the pBS paper's folders."""

import re
from dataclasses import replace
from pathlib import Path

from pbsnumba.domains.problem import Problem
from pbsnumba.files import read_text

_FILE_NAME = "basic-statistics.in"
_ROW = re.compile(r"\s*(?P<number>\d+)(?:\.0)?\s*,\s*(?P<cost>\d+(?:\.\d+)?)\s*(?:,.*)?")


def with_folder_costs(problems: list[Problem], paths: list[Path]) -> list[Problem]:
    """`problems` were read from `paths`. A file's number names a problem only if each file holds one."""
    if len(problems) != len(paths):
        return problems
    costs = {path: cost for folder in {path.parent for path in paths} for path, cost in _costs_in(folder).items()}
    return [
        replace(problem, published_cost=costs[path]) if path in costs else problem
        for problem, path in zip(problems, paths, strict=True)
    ]


def _costs_in(folder: Path) -> dict[Path, str]:
    if not (file := folder / _FILE_NAME).is_file():
        return {}
    rows = map(_ROW.fullmatch, read_text(file).splitlines())
    return {folder / f"{row['number']}.in": row["cost"] for row in rows if row}
