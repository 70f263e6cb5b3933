"""Files of cubes: a scramble, or the facelets, on each line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pbsnumba.domains.columns import numbers_its_columns
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.rubik.notation import facelet_symbols, is_scramble, is_turn, looks_like_turns
from pbsnumba.domains.rubik.space import CHOICES, rubik
from pbsnumba.domains.tables import Table, row_name
from pbsnumba.domains.text import TITLE_ADVICE, Line, filled_lines, is_number
from pbsnumba.errors import InputError

SUFFIXES = (".in", ".txt", ".csv")

_CUBE_COLUMNS = ("scramble", "facelets", "cube", "moves")
_NOT_IN_TURNS = re.compile("[acghijknopqtv]|[ACGHIJKNOPQTV].*[ACGHIJKNOPQTV]")  # one capital may be a slip


def read(paths: list[Path], *, heuristic: str | None = None) -> Iterator[Problem]:
    for path in paths:
        lines, chosen = CHOICES.read(filled_lines(path), heuristic=heuristic)
        table = Table(lines, _CUBE_COLUMNS, _is_cube, _is_title)
        table.settle_header(table.starts_by_counting())  # no cube is written so
        CHOICES.refuse_columns(table, chosen, heuristic=heuristic)
        rows = [(line, _words(table, line)) for line in table.rows]
        _refuse_one_cube_on_several_lines(rows)
        costs, ids = table.published_costs(), table.ids()
        for line, words in rows:
            try:
                cube = rubik(words, **chosen)
            except InputError as error:
                may_be_a_title = line == table.rows[0] and table.header is None and any(map(_is_word, words))
                advice = f"; {TITLE_ADVICE}; names of cubes need a header such as id,scramble" * may_be_a_title
                raise line.error(f"{error}{advice}") from None
            row_id = ids.get(line.number) or _leading_id(table, line, words)
            name = row_name(path, line, row_id, is_only_row=len(rows) == 1, is_only_file=len(paths) == 1)
            yield replace(cube, name=name, published_cost=costs.get(line.number, ""))


def _leading_id(table: Table, line: Line, words: list[str]) -> str:
    """Return the number that `_words` has left out, if it has."""
    fields = line.fields(" ".join(table.problem_cells(line, may_end_early=True)))
    return fields[0] if len(fields) > len(words) else ""


def _is_cube(words: list[str]) -> bool:
    return len(facelet_symbols(words)) == 54 or is_scramble(words)


def _is_title(line: Line) -> bool:
    """Names such as m1,m2,m3 look like turns, and f1,f2,f3 even are."""
    words = line.uncommented().fields()
    if not numbers_its_columns(line) or any(map(is_number, words)):
        return _is_prose(line)
    if is_scramble(words) and re.search("[,;\t]", line.trimmed().text):
        raise line.error(
            "this line could be turns, or the names of columns; begin names with #, or put only spaces between turns"
        )
    return not is_scramble(words)


def _is_prose(line: Line) -> bool:
    """Whether a line cannot be a cube, even one with a slip in it."""
    words = line.uncommented().fields()
    if not words or is_number(words[0]) or facelet_symbols(words) or any(len(word) > 30 for word in words):
        return False
    if any(looks_like_turns(part) for word in words for part in re.split("[:=]", word)):
        return False
    return not any(map(str.isalpha, line.text)) or any(map(_is_word, words))


def _is_word(field: str) -> bool:
    """Some write Ri for R', so two letters alone make no word."""
    return _NOT_IN_TURNS.search(field) is not None and "'" not in field and (len(field) > 2 or not field.isalpha())


def _words(table: Table, line: Line) -> list[str]:
    """A row may begin with a number, its id. Facelets may be numbers too."""
    cells = [cell for cell in table.problem_cells(line, may_end_early=True) if cell]
    words = line.fields(" ".join(cells))
    if words and is_number(words[0]) and len(facelet_symbols(words)) != 54:
        del words[0]
    parts = [cell for cell in cells if not is_number(cell)]
    if (
        len(parts) > 1
        and table.has_cells
        and not all(map(is_turn, parts))
        and is_scramble(words)
        and not facelet_symbols(words)
    ):
        raise line.error("several columns hold turns; to say which is the problem, name its column 'scramble'")
    if not words:
        raise line.error("the row holds no scramble")
    return words


def _refuse_one_cube_on_several_lines(rows: list[tuple[Line, list[str]]]) -> None:
    """A face on each line would pass for six scrambles."""
    if 1 < len(rows) <= 54:
        symbols = facelet_symbols([word for _, words in rows for word in words])
        if len(symbols) == 54 and all(symbols.count(symbol) == 9 for symbol in symbols):
            raise rows[0][0].error("these lines look like the facelets of one cube, which must be on one line")
