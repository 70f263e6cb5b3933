"""Plans in the format of the International Planning Competitions: an action a line, and then the cost."""

import itertools
from pathlib import Path
from typing import Any

from pbsnumba import Problem, Result
from pbsnumba.cli.arguments import check_writable
from pbsnumba.errors import InputError
from pbsnumba.files import write_into


class PlanFiles:
    def __init__(self, domain: str, folder: Path) -> None:
        if domain != "planning":
            raise InputError("--plans is for the planning domain; --json prints the moves of any other")
        check_writable(next(path for path in (folder, *folder.absolute().parents) if path.exists()))
        self._folder, self._taken = folder, set[str]()

    def write(self, problem: Problem, result: Result) -> None:
        """Problems of the same name, from several folders, are numbered in their order."""
        stem = Path(problem.name).stem
        names = (f"{stem}{f'-{number}' * (number > 1)}.plan" for number in itertools.count(1))
        self._taken.add(name := next(name for name in names if name not in self._taken))
        if result.moves is not None:
            space: Any = problem.space.base
            kind = "unit" if (space.task.costs == 1).all() else "general"
            write_into(self._folder, {name: "\n".join([*result.moves, f"; cost = {result.cost:.0f} ({kind} cost)\n"])})
