"""Files of cubes: a scramble, or the facelets, on each line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pbsnumba.domains.problem import Problem
from pbsnumba.domains.rubik.notation import facelet_symbols, is_turn
from pbsnumba.domains.rubik.space import CHOICES, rubik
from pbsnumba.domains.tables import Table
from pbsnumba.domains.text import Line, filled_lines, is_number

SUFFIXES = (".in", ".txt", ".csv")

_CUBE_COLUMNS = ("scramble", "facelets", "cube", "moves")
_NOT_IN_TURNS = re.compile("[acghijknopqtv]|[ACGHIJKNOPQTV].*[ACGHIJKNOPQTV]")  # one capital may be a slip


def read(paths: list[Path], *, heuristic: str | None = None) -> Iterator[Problem]:
    for path in paths:
        lines, chosen = CHOICES.read(filled_lines(path), heuristic=heuristic)
        table = Table(lines, _CUBE_COLUMNS, is_title=_is_prose)
        table.settle_header(table.starts_by_counting())  # no cube is written so
        rows = [(line, _words(table, line)) for line in table.rows]
        _refuse_one_cube_on_several_lines(rows)
        for line, words in rows:
            with line:
                name = path.name if len(rows) == 1 else f"{path.name}:{line.number}"
                yield replace(rubik(words, **chosen), name=name)


def _is_prose(line: Line) -> bool:
    """Whether a line cannot be a cube, even one with a slip in it."""
    words = line.uncommented().fields()
    if not words or is_number(words[0]) or facelet_symbols(words) or any(len(word) > 30 for word in words):
        return False
    if any(is_turn(word.strip("()").upper()) for word in words):
        return False
    return not any(map(str.isalpha, line.text)) or any(map(_is_word, words))


def _is_word(field: str) -> bool:
    """Some write Ri for R', so two letters alone make no word."""
    return _NOT_IN_TURNS.search(field) is not None and "'" not in field and (len(field) > 2 or not field.isalpha())


def _words(table: Table, line: Line) -> list[str]:
    """A row may begin with a number, its id. Facelets may be numbers too."""
    words = line.fields(" ".join(table.problem_cells(line)))
    if words and is_number(words[0]) and len(facelet_symbols(words)) != 54:
        del words[0]
    if not words:
        raise line.error("the row holds no scramble")
    return words


def _refuse_one_cube_on_several_lines(rows: list[tuple[Line, list[str]]]) -> None:
    """A face on each line would pass for six scrambles."""
    if 1 < len(rows) <= 54:
        symbols = facelet_symbols([word for _, words in rows for word in words])
        if len(symbols) == 54 and all(symbols.count(symbol) == 9 for symbol in symbols):
            raise rows[0][0].error("these lines look like the facelets of one cube, which must be on one line")
