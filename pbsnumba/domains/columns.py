"""The cells of a table's lines, and what the names of its columns say."""

import csv
import re
from collections import defaultdict

from pbsnumba.domains.text import Line

ID_COLUMNS = {"", "#", "id", "index", "instance", "name", "no", "number", "problem", "unnamed: 0"}
ANSWER_COLUMNS = {"cost", "length", "opt", "optimal", "solution"}
_OTHER_COLUMNS = {"comment", "flips", "inverse", "moves", "n", "note", "notes", "plan", "seed", "size"}
NO_PROBLEM_COLUMNS = ID_COLUMNS | ANSWER_COLUMNS | _OTHER_COLUMNS
_DELIMITERS = "\t;,"


def delimiter_of(line: Line) -> str:
    """Return what separates a line's cells, or nothing if it has only one."""
    return next((each for each in _DELIMITERS if each in line.text), "")


def has_several_cells(line: Line) -> bool:
    return len(filled_cells(cells_of(line, delimiter_of(line)))) > 1


def has_the_same_cells(header: Line, row: Line) -> bool:
    cells = cells_of(row, delimiter_of(header))
    return has_several_cells(header) and len(column_names(header)) in (len(cells), len(filled_cells(cells)))


def has_a_cell_for_each_value(header: Line, row: Line) -> bool:
    return len(filled_cells(cells_of(header, delimiter_of(header)))) == len(row.fields())


def cells_of(line: Line, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.text], delimiter=delimiter or ",", skipinitialspace=True))
    except csv.Error as error:
        raise line.error(str(error)) from None
    return [cell.strip() for cell in cells]


def filled_cells(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def column_names(header: Line) -> list[str]:
    header = header._replace(text=re.sub(r"^\s*#\s*(?=\w)", "", header.text.lower()))  # NumPy writes it as a comment
    names = cells_of(header, delimiter_of(header))
    while names and not names[-1]:
        names.pop()
    return names if len(names) > 1 else header.fields() or [""]


def counts_up(cells: list[str]) -> bool:
    counted = [str(number) for number in range(len(cells) + 1)]
    return bool(cells) and cells in (counted[:-1], counted[1:])


def inner_places(columns: list[str]) -> list[int]:
    """Return the places of all columns but a leading id and a last answer."""
    return without_id_and_answer(list(range(len(columns))), columns)


def without_id_and_answer[Cell](cells: list[Cell], columns: list[str]) -> list[Cell]:
    """Return all of a row but its id and its answer, where the header has those."""
    return cells[columns[0] in ID_COLUMNS : len(cells) - (columns[-1] in ANSWER_COLUMNS)]


def numbered_places(columns: list[str]) -> list[int]:
    """Return the places of the largest family of names that differ only in a number, in that number's order."""
    families = defaultdict(list)
    for place, name in enumerate(columns):
        if match := re.fullmatch(r"(\D+)([0-9]{1,3})", name):
            families[match[1]].append((int(match[2]), place))
    family = max(families.values(), key=len, default=[])
    return [place for _, place in sorted(family)] if 2 * len(family) > len(columns) else []


def numbers_its_columns(line: Line) -> bool:
    """Whether a line is like m1,m2,m3, perhaps with a few other names."""
    columns = column_names(line)
    numbers = [re.sub(r"\D", "", columns[place]).lstrip("0") or "0" for place in numbered_places(columns)]
    return len(numbers) > 1 and counts_up(numbers)
