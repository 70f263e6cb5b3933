"""Reading text files as people save them, with errors that name the file and the line."""

import difflib
import io
import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from pbsnumba.errors import FileError, InputError
from pbsnumba.files import read_text

TITLE_ADVICE = "if the line is a title, begin it with #"

_MAX_FIELDS = 1000
_FILLED = re.compile(r'[^\s,;"]')
_AS_SPACES = str.maketrans(',;"', "   ")
_COMMENT = re.compile(r"#(?!N/A|[A-Z][A-Z/0]+[!?]).*")  # a spreadsheet's #N/A or #REF! stands for a lost value
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SMALL_NUMBERS = {str(number): number for number in range(1024)}  # looking one up is quicker than parsing it
_MISSING_VALUES = {"nan", "na", "n/a", "#n/a", "null", "none"}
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
        return _FILLED.search(self.text) is None

    def is_comment(self) -> bool:
        return "#" in self.text and self.uncommented().is_blank()

    def uncommented(self) -> Line:
        return self._replace(text=_COMMENT.sub("", self.text)) if "#" in self.text else self

    def trimmed(self) -> Line:
        return self._replace(text=self.text.strip(' \t,;"'))

    def fields(self, part: str | None = None) -> list[str]:
        """Return the values on the line, or in a part of it."""
        fields = (self.text if part is None else part).translate(_AS_SPACES).split(maxsplit=_MAX_FIELDS)
        if len(fields) > _MAX_FIELDS:
            raise self.error(f"more than {_MAX_FIELDS:,} values on one line")
        return fields

    def is_header(self) -> bool:
        """A row that holds a number, or digits and no word, is data, so that a typing slip cannot make it vanish."""
        fields = self.fields()
        if any(map(is_number, fields)) or {field.lower() for field in fields} <= _MISSING_VALUES:
            return False
        has_word = any(re.search(r"^[^\W\d]|[^\W\d]{3}", field) for field in fields)
        return has_word or not re.search(r"\d", self.text)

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
        try:
            return list(map(_SMALL_NUMBERS.__getitem__, fields))
        except KeyError:
            return self._any_integers(fields)

    def _any_integers(self, fields: list[str]) -> list[int]:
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


def without_comments(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not line.is_comment()]


def without_header(lines: list[Line]) -> list[Line]:
    """Leave out the titles, comments and names of columns above the first line of data."""
    data = list(itertools.dropwhile(lambda line: line.is_comment() or line.is_header(), lines))
    if not data:
        raise lines[-1].error(f"expected data, but found only {lines[-1].text[:60]!r}")
    return data


def closest_key(key: str, keys: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(key[:40], keys, n=1, cutoff=0.75)), None)


def refuse_misspelt(line: Line, key: str, keys: Collection[str]) -> None:
    """A line such as `cots: heavy` must not pass for a title."""
    if close := closest_key(key, keys):
        raise line.error(f"unknown key {key[:40]!r}; did you mean '{close}:'?")


def keyed_lines(lines: list[Line], needed: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Line]:
    """Return what follows each `key:`, below any titles. A key may have a plural s."""
    entries: dict[str, Line] = {}
    for line in without_comments(lines):
        key, _, value = line.text.partition(":")
        key = key.strip(' \t"').lower().removesuffix("s")
        if key in entries:
            raise line.error(f"'{key}' is given twice")
        if key in needed + optional:
            entries[key] = line._replace(text=value).trimmed()
            continue
        refuse_misspelt(line, re.split(r"[\s=]", key)[0] if "=" in key else key, needed + optional)
        if entries or not line.is_header():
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
    if twin := _in_twin_folder(folder, named.name, option):
        return twin
    raise InputError(
        f"cannot find the {option} {name[:200]!r} beside the file or from a folder above; name it with {option}="
    )


def _in_twin_folder(folder: Path, name: str, option: str) -> Path | None:
    """Benchmarks keep maps apart from scenarios: maps/cities by scenarios/cities, or mapf-map by scen-even."""
    for scenarios in (each for each in (folder, *folder.parents) if "scen" in each.name.lower()):
        twins, below = sorted(scenarios.parent.glob(f"*{option}*")), folder.relative_to(scenarios)
        for inner in below, *below.parents:
            found = sorted({path.resolve() for twin in twins if os.path.isfile(path := twin / inner / name)})  # noqa: PTH113
            if len(found) > 1:
                raise InputError(f"the {option} could be {found[0]} or {found[1]}; name it with {option}=")
            if found:
                return found[0]
    return None
