"""results.csv: its columns, and reading it back after a crash has cut it short or a spreadsheet has saved it."""

import codecs
import csv
import io
import operator
import re
from pathlib import Path
from typing import NamedTuple

from pbsnumba.errors import FileError
from pbsnumba.lab.tables import as_csv, revived
from pbsnumba.search.result import Status

FORMAT_VERSION = "2"

# What was asked, which each start works out afresh; and what came of it. The version is last, to show a row whole.
ASKED = (
    *("id", "set", "problem", "setting", "domain", "options", "seed", "path", "published_cost"),
    *("epsilon", "delta", "confidence", "method", "generator", "weight", "bound", "block", "pathmax", "reopen"),
    *("time_limit", "memory_limit", "expansion_limit", "model"),
)
MEASURED = ("cost", "lower_bound", "start_h", "expanded", "generated", "reopened", "seconds")
MACHINE = ("pbsnumba", "python", "numba", "numpy", "host", "processor")
OUTCOME = ("algorithm", "status", "guarantee", "reason", *MEASURED, "incumbents", "error", *MACHINE, "format_version")
COLUMNS = (*ASKED, *OUTCOME)
STATUSES = (*(status.value for status in Status), "error")

_NEW_IN_VERSION_2 = ("published_cost", "incumbents")

_COUNTS = ("seed", "block", "expansion_limit", "expanded", "generated", "reopened")
_REALS = ("epsilon", "delta", "confidence", "weight", "bound", "time_limit", "memory_limit", *MEASURED[:3], "seconds")
_NUMBERS = {COLUMNS.index(name): name for name in (*_COUNTS, *_REALS, "published_cost")}

_STATED_DELIMITER = re.compile(r'"?sep=([,;|\t])', re.IGNORECASE)  # a first line that Excel obeys
_HEADER = re.compile(r"""[,;\t][ "]*format_version\b|\bformat_version[ "]*[,;\t]""", re.IGNORECASE)
_VERSION = re.compile(r"([0-9]+)([.,]0*)?")
_ID = re.compile(r"^r[0-9a-f]{20}$|\nr[0-9a-f]{20}\b")  # a cell; or a later row, inside a quote that was not closed
_START_OF_RUN = re.compile(r"r[0-9a-f]{20}(,.*)?|r(?=[a-f]*[0-9]|$)[0-9a-f]*", re.DOTALL)  # and no word, as "read" is
_TELLTALES = {*STATUSES, "format_version"}  # a cell of a run, or of a header
_MOST_IN_REMARK = 9  # filled cells, far fewer than a run has
_SPACES = re.compile(r"(?<=[0-9])[\s'\u2019](?=[0-9]{3})")  # between thousands, as in France and Switzerland
_ANY_MARK = re.compile(f",|{_SPACES.pattern}")  # that we do not write
_NUMBER = re.compile(r"[0-9.,]+([eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(\1[0-9]{3})*")  # as 1,234 or 1.234 may be

Row = list[str]


class Sheet(NamedTuple):
    rows: list[Row]  # the runs, with their cells in the order of `COLUMNS`
    titles: list[Row]  # what a user has typed above the header
    notes: list[Row]  # and below it
    cut: list[Row]  # a last row with no end: a run that a crash has cut short, or a note that begins like one

    def as_csv(self) -> str:
        return as_csv(None, [*self.titles, COLUMNS, *self.rows, *self.notes])


def read_sheet(path: Path, keeps_all: bool = True) -> Sheet:
    """With `keeps_all`, refuse what a sheet cannot hold."""
    text = _text_of(path, keeps_all)
    lines, is_cut = _split(path, text)
    header_at = next((place for place, (_, row) in enumerate(lines) if "format_version" in _names(row)), 0)
    if lines:
        _add_new_columns([row for _, row in lines], header_at)
    header = _names(lines[header_at][1]) if lines else []
    titles, body = [row for _, row in lines[:header_at]], lines[header_at + 1 :]
    _check_columns(path, header, body, keeps_all)
    places, runs, notes = [header.index(name) for name in COLUMNS], dict[int, Row](), []
    status_at, cut = header.index("status"), []
    for line, row in body:
        if len(row) == len(header) and row[status_at] and _version(row, places[-1]) in (1, int(FORMAT_VERSION)):
            runs[line] = [*(row[place].strip() for place in places[:-1]), FORMAT_VERSION]
        elif is_cut and line == body[-1][0] and len(row) <= len(header) and _START_OF_RUN.fullmatch(",".join(row)):
            cut.append(row)
        elif _is_note(row):
            notes.append(row)
        else:
            raise FileError(f"{path}, line {line}: the row is damaged; delete it, and its run will be made again")
    if not all(map(_is_note, titles)):
        raise FileError(f"{path}, line {lines[header_at][0]}: the header must be above all the runs")
    _use_decimal_points(path, runs)
    parts = list(runs.values()), titles, notes, cut
    return Sheet(*([list(map(revived, row)) for row in part] if "'" in text else part for part in parts))


def _text_of(path: Path, keeps_all: bool) -> str:
    decoder = codecs.getincrementaldecoder("utf-8-sig")("strict" if keeps_all else "replace")
    try:
        return decoder.decode(path.read_bytes().rstrip(b"\0"))  # a crash can cut a character in two, or leave zeros
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None


def _split(path: Path, text: str) -> tuple[list[tuple[int, Row]], bool]:
    """Return the rows that are not empty, with their line numbers; and whether the last one lacks its end."""
    stated = _STATED_DELIMITER.match(text)
    header = next((line for line in io.StringIO(text, newline="") if _HEADER.search(line)), text[:200])
    delimiter = stated[1] if stated else max(",;\t", key=header.count)
    # A mark after the text is a row of its own only if the last row has ended: not in the middle of a line or a quote.
    reader = csv.reader(io.StringIO(text + "\0", newline=""), delimiter=delimiter)
    try:
        lines = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise FileError(f"{path}, line {reader.line_num}: {error}") from None
    last = lines[-1][1]
    is_cut, last[-1] = last != ["\0"], last[-1].removesuffix("\0")
    if stated:
        del lines[0]
    return [(line, row) for line, row in lines if "".join(row).strip()], is_cut


def _add_new_columns(rows: list[Row], header_at: int) -> None:
    """Bring a file of version 1 up to date. A user's notes stay under the columns that they were typed in."""
    header = rows[header_at]
    if not set(_NEW_IN_VERSION_2).isdisjoint(_names(header)):
        return
    for name in _NEW_IN_VERSION_2:
        place = COLUMNS.index(name)
        for row in rows:
            if len(row) > place:
                row.insert(place, name if row is header else "")


def _names(row: Row) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _version(row: Row, place: int) -> int | None:
    match = _VERSION.fullmatch(row[place].strip())
    return int(match[1]) if match else None


def _check_columns(path: Path, header: list[str], body: list[tuple[int, Row]], keeps_all: bool) -> None:
    whole = [(line, row) for line, row in body if len(row) == len(header)]
    if "format_version" in header:
        place = header.index("format_version")
        for line, row in whole:
            if (version := _version(row, place) or 0) > int(FORMAT_VERSION) and not _is_note(row):
                raise FileError(f"{path}, line {line}: the format version {version} needs a newer pbsnumba")
    if lacking := [name for name in COLUMNS if name not in header]:
        raise FileError(f"{path}: these are not the results of a sweep: there is no column {lacking[0]}")
    for place, name in enumerate(header if keeps_all else []):
        is_ours = name in COLUMNS and header.index(name) == place
        if not is_ours and (name or any(row[place].strip() and not _is_note(row) for _, row in whole)):
            raise FileError(
                f"{path}: the added column {name or place + 1!r} would be lost; keep it in a copy of the file"
            )


def _is_note(row: Row) -> bool:
    """Whether a user typed it, as a remark or a row of totals, and it is not what is left of a run."""
    filled = [cell.strip() for cell in row if cell.strip()]
    if any(map(_ID.search, filled)):
        return False
    return len(filled) <= _MOST_IN_REMARK or _TELLTALES.isdisjoint(filled)


def _use_decimal_points(path: Path, runs: dict[int, Row]) -> None:
    """Undo a spreadsheet's decimal commas and thousands marks. The other numbers show which 1,234 has."""
    numbers_of = operator.itemgetter(*_NUMBERS)
    if not any(_ANY_MARK.search("|".join(numbers_of(row))) for row in runs.values()):
        return
    for row in runs.values():
        for place in _NUMBERS:
            row[place] = _SPACES.sub("", row[place])
    cells = [(line, row, place) for line, row in runs.items() for place in _NUMBERS if _NUMBER.fullmatch(row[place])]
    marks = {_last_mark(row[place]) for _, row, place in cells if not _GROUPED.fullmatch(row[place])} - {""}
    for line, row, place in cells:
        cell, name = row[place], _NUMBERS[place]
        decimal_mark = _last_mark(cell)
        if _GROUPED.fullmatch(cell):
            if name in _COUNTS or cell.count(decimal_mark) > 1:
                decimal_mark = ""
            elif len(marks) == 1:
                (decimal_mark,) = marks
            else:
                raise FileError(
                    f"{path}, line {line}: it is not clear whether the {name} {cell} has decimals or thousands; "
                    f"write it as {cell.replace(',', '.')}0 or {cell.replace(decimal_mark, '')}"
                )
        thousands_marks = {",", "."} - {decimal_mark}
        row[place] = "".join(letter for letter in cell if letter not in thousands_marks).replace(",", ".")


def _last_mark(number: str) -> str:
    return next((letter for letter in reversed(number) if letter in ",."), "")
