"""The lines of a problem's file that state its cost or heuristic, such as `cost: heavy`."""

import re
from collections.abc import Callable, Collection

from pbsnumba.domains.text import Line, refuse_misspelt

_STATEMENT = re.compile(r'[\s"]*([A-Za-z]+)\s*[:=](.*)')


class Choices:
    """What a domain lets its problems choose. A file states only the choices that are not the usual ones."""

    def __init__(self, check: Callable[..., object], **usual: str) -> None:
        """`check` takes the choices as keywords, and raises `InputError` at one that the domain lacks."""
        self._check, self._usual = check, usual

    def text(self, **chosen: str) -> str:
        return "".join(f"{name}: {value}\n" for name, value in chosen.items() if value != self._usual[name])

    def read(self, lines: list[Line], **options: str | None) -> tuple[list[Line], dict[str, str]]:
        """Return the other lines, and the choices. An option overrides what the file states."""
        given = {name: value for name, value in options.items() if value is not None}
        self._check(**self._usual | given)
        others, statements = split_statements(lines, self._usual)
        for name, line in statements.items():
            with line:
                self._check(**self._usual | {name: line.text})
        return others, self._usual | {name: line.text for name, line in statements.items()} | given


def split_statements(lines: list[Line], keys: Collection[str]) -> tuple[list[Line], dict[str, Line]]:
    """Return the lines that state none of `keys`, and the value that is stated for each key."""
    others, statements = [], dict[str, Line]()
    for line in lines:
        if not (match := _STATEMENT.match(line.text)):
            others.append(line)
        elif (key := match[1].lower()) not in keys:
            refuse_misspelt(line, key, keys)
            others.append(line)
        elif key in statements:
            raise line.error(f"'{key}' is given twice")
        else:
            statements[key] = line._replace(text=match[2]).uncommented().trimmed()
    if all(line.is_blank() for line in others):
        raise lines[-1].error("the file holds no problem")
    return others, statements
