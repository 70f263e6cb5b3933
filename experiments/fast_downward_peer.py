"""Running Fast Downward's search program, from the `benchmark` extra, on one of our planning problems."""

import math
import re
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pbsnumba as pbs


class Run(NamedTuple):
    """A figure that it did not print is NaN."""

    seconds: float  # of search alone
    cost: float
    start_h: float
    evaluated: float
    search_bytes: float  # its peak memory, less what it had when the search began


def is_installed() -> bool:
    return find_spec("up_fast_downward") is not None


def run(problem: pbs.Problem, search: str, time_limit: float | None = None) -> Run:
    """Both planners get the same translated task. At the limit, that is taken as its time."""
    program = Path(find_spec("up_fast_downward").origin).parent / "downward/builds/release/bin/downward"
    text = problem.text()
    with tempfile.TemporaryDirectory() as folder:
        try:
            log = subprocess.run(
                [program, "--search", search],
                input=text[text.index("begin_version") :],
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=time_limit,
            ).stdout
        except subprocess.TimeoutExpired:
            return Run(time_limit, *[math.nan] * 4)

    def figure(label: str) -> float:
        found = re.search(rf"{label} ([\d.]+|infinity)", log)
        return float(found[1]) if found else math.nan

    labels = "Search time:", "Plan cost:", r"Initial heuristic value for \w+:", "Evaluated"
    return Run(*map(figure, labels), 1024 * (figure("Peak memory:") - figure(r"s,(?= \d+ KB\] Conducting)")))
