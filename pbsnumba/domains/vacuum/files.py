"""The pBS paper's files of rooms."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.tables import is_prose
from pbsnumba.domains.text import Line, all_lines, filled
from pbsnumba.domains.vacuum.space import CHOICES, vacuum

SUFFIXES = (".in", ".txt")

_ALPHABET = "#*V@X._ "  # X is the robot on a dirty cell


def read(paths: list[Path], *, cost: str | None = None, heuristic: str | None = None) -> Iterator[Problem]:
    for path in paths:
        every_line = list(all_lines(path))
        others, chosen = CHOICES.read(every_line, cost=cost, heuristic=heuristic)
        kept = set(others)
        lines = [line if line in kept else line._replace(text="") for line in every_line]  # the ignored one may state
        size_line = _size_line(filled(lines))
        with size_line:
            size = maps.check_size(*size_line.integers(size_line.uncommented().fields(), "width height"))
        rows = _map_rows(_without_last_comments(lines[size_line.number :]), *size)
        codes = maps.symbols(rows, size_line, size, _ALPHABET)
        robots = np.argwhere((codes == ord("V")) | (codes == ord("@")) | (codes == ord("X")))
        if len(robots) != 1:
            line = rows[robots[1, 0]][0] if len(robots) else size_line
            raise line.error(f"the map must have one robot (V or @), but it has {len(robots)}")
        with size_line:
            dirt = np.argwhere((codes == ord("*")) | (codes == ord("X")))
            problem = vacuum(codes != ord("#"), robots[0, ::-1], dirt[:, ::-1], **chosen)
        yield replace(problem, name=path.name, changed_by=CHOICES.changed_by(every_line, cost))


def _size_line(lines: list[Line]) -> Line:
    """Return the first line below the titles. If there is none, the last line is the one to blame."""
    return next((line for line in lines if not line.is_comment() and not is_prose(line)), lines[-1])


def _without_last_comments(lines: list[Line]) -> list[Line]:
    """A wall is a # too, so a comment must hold something that no row can."""
    last_row = max(
        (place for place, line in enumerate(lines) if not line.is_blank() and not _is_remark(line)), default=-1
    )
    return [line for place, line in enumerate(lines) if place <= last_row or not _is_remark(line)]


def _is_remark(line: Line) -> bool:
    return line.is_comment() and not set(line.cells()) <= set(_ALPHABET)


def _could_be_a_row(line: Line, width: int) -> bool:
    return set(line.cells()) <= set(_ALPHABET) and len(line.cells().rstrip(" ")) <= width <= len(line.cells())


def _map_rows(lines: list[Line], width: int, height: int) -> list[tuple[Line, str]]:
    """Pick the rows out of the lines below the size. A space is a free cell, so blanks need care."""

    def rows_below(ignored: int) -> list[Line]:
        if len(rows := filled(lines[ignored + 1 :])) >= height:
            return rows
        return [line for line in lines[ignored + 1 :] if not line.is_blank() or len(line.cells()) >= width]

    if lines and not lines[0].is_blank() and _could_be_a_row(lines[0], width):
        raise lines[0].error(
            "the line below the size is ignored, but this looks like a row; put an empty line above it"
        )
    rows = rows_below(0)
    title = next((place for place, line in enumerate(lines) if not line.is_blank()), 0)
    if title and not set(lines[title].cells()) <= set(_ALPHABET) and len(rows_below(title)) == height:
        rows = rows_below(title)  # a blank line has pushed the ignored one down
    texts = [row.cells().rstrip(" ") for row in rows]
    # Editors strip trailing spaces, which are cells only in a map that is drawn with spaces.
    spaced = not any("." in text or "_" in text for text in texts) and any(" " in text for text in texts)
    return [
        (row, text.ljust(width if spaced and row.cells() == row.text else min(width, len(row.cells()))))
        for row, text in zip(rows, texts, strict=True)
    ]
