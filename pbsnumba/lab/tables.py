"""Rows as CSV, plain text and Markdown. In each, a user's text stays text."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]  # a name, then figures
    note: str


def printable(text: str) -> str:
    """Escape what a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def as_csv(header: Sequence[str] | None, rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([header] if header else [])
    writer.writerows(
        [f"'{cell}" if isinstance(cell, str) and _needs_quote(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def revived(cell: str) -> str:
    """Undo what `as_csv` does to a cell."""
    return cell[1:] if cell.startswith("'") and _needs_quote(cell) else cell


def _needs_quote(cell: str) -> bool:
    """A spreadsheet would run a name such as =1+1 as a formula. And the name '=1+1 must stay another name."""
    return cell.lstrip("'").startswith(_FORMULA_STARTS)


def as_text(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths, strict=False)]) for name, *cells in rows]
    return "\n".join([printable(table.title), *lines, *textwrap.wrap(printable(table.note), 110)]) + "\n"


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&#~$!]", r"\\\g<0>", printable(text))

    header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (table.header, *table.rows))
    rule = "| --- |" + " ---: |" * (len(table.header) - 1)
    return (
        "\n".join(
            [f"### {escaped(table.title)}", "", header, rule, *rows, *["", escaped(table.note)] * bool(table.note)]
        )
        + "\n"
    )
