"""The lines of a problem's file that state its cost or heuristic, such as `cost: heavy`."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from pbsnumba.domains.tables import Table
from pbsnumba.domains.text import TITLE_ADVICE, Line, closest_key, refuse_misspelt
from pbsnumba.errors import InputError

Check = Callable[[str], object]  # it raises `InputError` at a value that its key cannot have

_STATEMENT = re.compile(r'[\s"]*([A-Za-z]+)\s*([:=]?)(.*)')


class Choices:
    """What a domain lets its problems choose. A file states only the choices that are not the usual ones."""

    def __init__(self, check: Callable[..., object], **usual: str) -> None:
        """`check` takes the choices as keywords, and raises `InputError` at one that the domain lacks."""
        self._check, self._usual = check, usual
        self._checks = {name: partial(self._check_one, name) for name in usual}

    def _check_one(self, name: str, value: str) -> None:
        self._check(**self._usual | {name: value})

    def text(self, **chosen: str) -> str:
        return "".join(f"{name}: {value}\n" for name, value in chosen.items() if value != self._usual[name])

    def read(self, lines: list[Line], **options: str | None) -> tuple[list[Line], dict[str, Any]]:
        """Return the other lines, and the choices. An option overrides what the file states."""
        given = {name: value for name, value in options.items() if value is not None}
        self._check(**self._usual | given)
        others, statements = split_statements(lines, self._checks)
        return others, self._usual | {name: line.text for name, line in statements.items()} | given

    def changed_by(self, lines: list[Line], cost: str | None, table: Table | None = None) -> str:
        """Return "cost" if that option is not what the file states: in a column, in a line, or by saying nothing."""
        if cost is None:
            return ""
        in_column = {value for _, value in self._in_column(table, "cost")} if table else set()
        return "" if (in_column or {self.read(lines)[1]["cost"]}) == {cost} else "cost"

    def _in_column(self, table: Table, name: str) -> Iterator[tuple[Line, str]]:
        for cell in table.unread_cells(name):
            if (value := cell.text.lower())[:1].isalpha() and _passes(self._checks[name], value):
                yield cell, value

    def refuse_columns(self, table: Table, chosen: dict[str, str], **options: str | None) -> None:
        """A file has one cost and one heuristic, so a column must not state another, unless an option overrides it."""
        for name in (name for name, value in options.items() if value is None):
            for cell, value in self._in_column(table, name):
                if value != chosen[name]:
                    raise cell.error(
                        f"a column cannot set the {name}; put '{name}: {value}' on a line of its own, or pass {name}="
                    )


def split_statements(lines: list[Line], checks: Mapping[str, Check]) -> tuple[list[Line], dict[str, Line]]:
    """Return the lines that state none of the keys of `checks`, and the value that is stated for each key."""
    others, statements = [], dict[str, Line]()
    for line in lines:
        if not (statement := _statement(line, checks)):
            others.append(line)
            continue
        key, value = statement
        if key in statements:
            raise line.error(f"'{key}' is given twice")
        try:
            checks[key](value)
        except InputError as error:
            raise line.error(f"{error}; {TITLE_ADVICE}") from None
        statements[key] = line._replace(text=value)
    if all(line.is_blank() for line in others):
        raise lines[-1].error("the file holds no problem")
    return others, statements


def _statement(line: Line, checks: Mapping[str, Check]) -> tuple[str, str] | None:
    """Return a line's key and value. Without a colon, as in `cost heavy`, only a known value makes it a statement."""
    if not (match := _STATEMENT.match(line.text)):
        return None
    word, rest = match[1].lower(), line._replace(text=match[3].lower()).uncommented().trimmed()
    key = word.removesuffix("s")
    if key in checks and match[2]:
        return key, rest.text
    if key in checks and (words := rest.fields()) and words[-1][0].isalpha() and _passes(checks[key], words[-1]):
        return key, words[-1]
    if match[2] and (close := closest_key(word, checks)) and _passes(checks[close], rest.text):
        refuse_misspelt(line, word, checks)
    return None


def _passes(check: Check, value: str) -> bool:
    try:
        check(value)
    except InputError:
        return False
    return True
