"""What the commands print."""

import dataclasses
import json
import math
import sys
from typing import TYPE_CHECKING, Any

from pbsnumba.lab import tables

if TYPE_CHECKING:
    from pbsnumba import Evaluation, Result


def printable(text: str) -> str:
    """Escape what a terminal would obey, or could not encode, in text that came from a user."""
    encoding = sys.stdout.encoding or "utf-8"
    return tables.printable(text).encode(encoding, "backslashreplace").decode(encoding)


def say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), flush=True)


def json_line(name: str, result: Result) -> str:
    fields: dict[str, Any] = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    del fields["search"]
    fields["path"] = None if result.path is None else result.path.tolist()
    return json.dumps({"problem": name} | {key: None if value == math.inf else value for key, value in fields.items()})


def result_header(name_width: int) -> str:
    return _result_row(name_width, "problem", "status", "cost", "lower bound", "guarantee", "expanded", "seconds")


def result_line(name_width: int, name: str, result: Result) -> str:
    costs = [f"{cost:.10g}" if cost < math.inf else "-" for cost in (result.cost, result.lower_bound)]
    work = f"{result.expanded:,}", f"{result.seconds:.4f}"
    return _result_row(name_width, printable(name), result.status, *costs, result.guarantee, *work)


def _result_row(name_width: int, name: str, *cells: str) -> str:
    return name.ljust(max(name_width, len("problem"))) + "  {:<15} {:>11} {:>11}  {:<9} {:>11} {:>8}".format(*cells)


def print_evaluation(evaluation: Evaluation) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    has_limited = any(row.finished < row.problems for row in evaluation.rows)
    headers = [
        "time, s",
        "expansions",
        "speed-up",
        "worst ratio",
        "within bound (95% CI)",
        *["at a limit"] * has_limited,
    ]
    table = Table("method", *(Column(header, justify="right") for header in headers), box=None, pad_edge=False)
    for row in evaluation.rows:
        work = f"{row.seconds:.3f}", f"{row.expanded:,}", f"{row.speed_up:.2f}x"
        share = f"{row.within_bound:.1%} ({row.within_low:.1%}-{row.within_high:.1%})"
        table.add_row(
            row.method, *work, f"{row.worst_ratio:.3f}", share, *[str(row.problems - row.finished)] * has_limited
        )
    say(f"{evaluation}\n")
    Console(width=200, highlight=False).print(table)  # so wide that no figure is ever cut short
    say(f"\nTime and expansions are totals; speed-up is over {evaluation.baseline}; conditions stop apts by default.")
    if "auto" in evaluation.models:
        say(f"\n{evaluation.models['auto']}\n")
    if evaluation.unproven:
        say(f"No method proved the optimal cost of {evaluation.unproven:,} problems: they are judged by a lower bound.")
