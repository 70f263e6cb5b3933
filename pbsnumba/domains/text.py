"""Reading text files as people save them, with errors that name the file and the line."""

import io
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from pbsnumba.errors import FileError, InputError
from pbsnumba.files import read_text

_MAX_FIELDS = 1000
_SEPARATORS = r"\s,;\""
_FIELD = re.compile(f"[^{_SEPARATORS}]+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DIGITS = re.compile("[0-9]+")
_ID_COLUMNS = {"id", "index", "instance", "name", "no", "number", "problem"}
_ANSWER_COLUMNS = {"cost", "length", "opt", "optimal"}
_CELL_SEPARATORS = str.maketrans("", "", '\t,;"')


class Line(NamedTuple):
    """One line of a file. In a `with` block, it adds its place to any `InputError`."""

    path: Path
    number: int
    text: str

    def error(self, cause: str) -> FileError:
        return FileError(f"{self.path}, line {self.number}: {cause}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError) and not isinstance(error, FileError):
            raise self.error(str(error)) from None

    def is_blank(self) -> bool:
        return _FIELD.search(self.text) is None

    def fields(self) -> list[str]:
        fields = [match[0] for match in itertools.islice(_FIELD.finditer(self.text), _MAX_FIELDS + 1)]
        if len(fields) > _MAX_FIELDS:
            raise self.error(f"more than {_MAX_FIELDS:,} values on one line")
        return fields

    def columns(self) -> list["Line"]:
        """Split the line as a table's row, whose cells may hold spaces."""
        return [self._replace(text=cell.strip('" ')) for cell in re.split("[,;\t]", self.text, maxsplit=_MAX_FIELDS)]

    def is_header(self) -> bool:
        """A row that holds any number is data, so that a typing slip cannot make it vanish."""
        return not any(map(is_number, self.fields()))

    def cells(self) -> str:
        """Return the line as a row of a map, one character a cell."""
        return self.text.translate(_CELL_SEPARATORS)

    def reals(self, fields: list[str]) -> list[float]:
        for field in fields:
            if not is_number(field):
                raise self.error(f"expected a number, not {field[:40]!r}")
        return [float(field) for field in fields]

    def integers(self, fields: list[str], expected: str = "") -> list[int]:
        """Return whole numbers. `expected` names them, a word each, if their count is fixed."""
        if expected and len(fields) != len(expected.split()):
            raise self.error(f"expected '{expected}', not {' '.join(fields)[:60]!r}")
        if all(fields) and _DIGITS.fullmatch("".join(fields)) and max(map(len, fields)) < 16:  # the usual, and quick
            return list(map(int, fields))
        values = self.reals(fields)
        for field, value in zip(fields, values, strict=True):
            if not value.is_integer() or abs(value) > 2**53:
                raise self.error(f"expected a whole number below 2^53, not {field[:40]!r}")
        return [int(value) for value in values]


def is_number(field: str) -> bool:
    return len(field) < 100 and _NUMBER.fullmatch(field) is not None


def all_lines(path: Path) -> Iterator[Line]:
    """Yield the lines. There is at least one that is not blank."""
    text = read_text(path)
    if Line(path, 1, text).is_blank():
        raise Line(path, 1, "").error("the file is empty")
    for number, row in enumerate(io.StringIO(text, newline=None), 1):
        yield Line(path, number, row.removesuffix("\n"))


def filled(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not line.is_blank()]


def filled_lines(path: Path) -> list[Line]:
    return filled(all_lines(path))


def without_header(lines: list[Line]) -> list[Line]:
    if not lines[0].is_header():
        return lines
    if len(lines) == 1:
        raise lines[0].error(f"expected data, but found only {lines[0].text[:60]!r}")
    return lines[1:]


def keyed_lines(lines: list[Line], needed: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Line]:
    """Return what follows each `key:`. A key may have a plural s."""
    entries: dict[str, Line] = {}
    for line in lines:
        key, _, value = line.text.partition(":")
        key = key.strip(' \t"').lower().removesuffix("s")
        if key in entries:
            raise line.error(f"'{key}' is given twice")
        if key in needed + optional:
            entries[key] = line._replace(text=value)
        elif line is not lines[0] or not line.is_header():
            raise line.error(f"expected '{needed[0]}:', 'start:' or 'goals:', not {line.text[:40]!r}")
    for key in needed:
        if key not in entries:
            raise lines[-1].error(f"the file has no '{key}:' line")
    return entries


def locate(folder: Path, name: str, option: str) -> Path:
    """Find a file that another names. Its path is often stale, or relative to a folder further up."""
    folder, named = folder.resolve(), Path(name.replace("\\", "/"))
    for candidate in (folder / named, folder / named.name, *(parent / named for parent in folder.parents)):
        if os.path.isfile(candidate):  # noqa: PTH113 - unlike Path.is_file, it never raises on an odd name
            return candidate.resolve()
    raise InputError(
        f"cannot find the {option} {name[:200]!r} beside the file or from a folder above; name it with {option}="
    )


def rows_of_numbers(lines: list[Line], names: set[str]) -> list[tuple[Line, list[int]]]:
    """Return each line's whole numbers. A header may give one of `names` to the column that holds them all."""
    pick = _picker(lines[0], names) if lines[0].is_header() else Line.fields
    return [(line, line.integers(pick(line))) for line in without_header(lines)]


def _picker(header: Line, names: set[str]) -> Callable[[Line], list[str]]:
    """Pick the column that the header names; or those like t0, t1, t2; or all but a leading id and a last answer."""
    columns, words = [name.text.lower() for name in header.columns()], [name.lower() for name in header.fields()]
    named = [columns.index(name) for name in sorted(names.intersection(columns))][:1] or _numbered(columns)
    inner = slice(int(words[0] in _ID_COLUMNS), -1 if words[-1] in _ANSWER_COLUMNS else None)

    def pick(line: Line) -> list[str]:
        if named and len(cells := line.columns()) == len(columns):
            return [field for place in named for field in cells[place].fields() or [""]]
        return line.fields()[inner]

    return pick


def _numbered(columns: list[str]) -> list[int]:
    """Return the places of the largest family of names that differ only in a number, in that number's order."""
    families = defaultdict(list)
    for place, name in enumerate(columns):
        if match := re.fullmatch(r"(\D+)([0-9]{1,3})", name):
            families[match[1]].append((int(match[2]), place))
    family = max(families.values(), key=len, default=[])
    return [place for _, place in sorted(family)] if 2 * len(family) > len(columns) else []
