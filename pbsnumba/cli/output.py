"""What the commands print."""

import dataclasses
import json
import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pbsnumba.lab import tables

if TYPE_CHECKING:
    from pbsnumba import Evaluation, Result
    from pbsnumba.lab.summary import Summary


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


def _limiting_options(evaluation: Evaluation) -> list[str]:
    """Return the options that have stopped searches. The budget does so by an expansion limit below the user's own."""
    options, own_limit = set[str](), evaluation.settings[0].limits.expansions
    for results in evaluation.results.values():
        for status, expanded in zip(results.status, results.expanded, strict=True):
            if status.endswith("-limit"):
                options.add("--budget" if status == "expansion-limit" and expanded < own_limit else f"--{status}")
    return sorted(options)


def print_evaluation(evaluation: Evaluation) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    has_limited = any(row.finished < row.problems for row in evaluation.rows)
    has_baseline = not math.isnan(evaluation.rows[0].speed_up)
    columns: dict[str, Callable[[Summary], str] | bool] = {
        "solved": lambda row: f"{row.solved:,}",
        "at a limit": has_limited and (lambda row: f"{row.problems - row.finished:,}"),
        "time, s": lambda row: f"{row.seconds:.3f}",
        "expansions": lambda row: f"{row.expanded:,}",
        "speed-up": has_baseline and (lambda row: "-" if math.isnan(row.speed_up) else f"{row.speed_up:.2f}x"),
        "worst ratio": lambda row: f"{row.worst_ratio:.3f}",
        "within bound (95% CI)": lambda row: f"{row.within_bound:.1%} ({row.within_low:.1%}-{row.within_high:.1%})",
        "near best known": bool(evaluation.unproven) and (lambda row: f"{row.within_best_known:.1%}"),
        "promise": bool(evaluation.models) and (lambda row: row.guarantee),
    }
    shown = {header: cell for header, cell in columns.items() if callable(cell)}
    table = Table("method", *(Column(header, justify="right") for header in shown), box=None, pad_edge=False)
    for row in evaluation.rows:
        table.add_row(printable(row.method), *(cell(row) for cell in shown.values()))
    say(f"{evaluation}\n")
    Console(width=200, highlight=False, markup=False).print(table)  # so wide that no figure is ever cut short
    speed_up = f"speed-up is over {evaluation.baseline}"
    if not has_baseline:
        speed_up = f"there is no speed-up, as {evaluation.baseline} did not finish"
    say(f"\nTime and expansions are totals; {speed_up}; conditions stop apts by default.")
    if options := _limiting_options(evaluation):
        say(f"A greater {' or '.join(options)} lets searches go further.")
    if evaluation.unproven:
        say(f"The optimal cost of {evaluation.unproven:,} problems is not known: they are judged by a lower bound.")
        say("Near best known is the share within 1 + epsilon of the cheapest solution that any method found.")
    if "auto" in evaluation.models:
        say(f"\n{evaluation.models['auto']}\n")
