"""The rows of MovingAI scenario files."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from pbsnumba.domains.tables import is_prose
from pbsnumba.domains.text import Line, is_number, without_comments

# By version, the numbers between a row's map and its optimal length.
_NUMBERS = {0: ["start-x", "start-y", "goal-x", "goal-y"]}
_NUMBERS[1] = ["width", "height", *_NUMBERS[0]]


class Query(NamedTuple):
    line: Line
    map_name: str
    size: tuple[int, int] | None  # the width and height that the map is to have
    start: list[int]
    goal: list[int]
    length: str  # the optimal one, with diagonal moves


def queries(lines: list[Line]) -> Iterator[Query]:
    head = list(itertools.takewhile(lambda line: line.is_comment() or is_prose(line) or _is_version(line), lines))
    versions = [_version(line) for line in head if _is_version(line)]
    rows = without_comments(lines[len(head) :])
    if not rows:
        raise lines[0].error("the scenario holds no problems")
    # Version 0 has no line that says so, but a later file may have lost its own.
    names = _NUMBERS[versions[0] if versions else int(len(rows[0].fields()) >= 9 and is_number(rows[0].fields()[-7]))]
    first_of_map: dict[str, Query] = {}
    for line in rows:
        query = _query(line, names)
        first = first_of_map.setdefault(query.map_name, query)
        if query.size != first.size:
            raise line.error(f"the row gives the map another size than line {first.line.number} does")
        yield query


def _is_version(line: Line) -> bool:
    return line.fields()[0].lower() == "version"


def _version(line: Line) -> int:
    values = line.reals(line.fields()[1:])
    if values not in ([0], [1]):
        raise line.error("only scenarios of version 0 and version 1 are known")
    return int(values[0])


def _query(line: Line, names: list[str]) -> Query:
    fields = line.fields()
    bucket, name, numbers = fields[0], fields[1 : -len(names) - 1], fields[-len(names) - 1 :]
    if not name or (len(name) > 1 and is_number(name[-1])):  # a map's name may hold spaces
        raise line.error(f"expected 'bucket map {' '.join(names)} length', but the row has {len(fields)} values")
    line.reals([bucket, numbers[-1]])
    *size, x, y, goal_x, goal_y = line.integers(numbers[:-1])
    return Query(line, " ".join(name), (size[0], size[1]) if size else None, [x, y], [goal_x, goal_y], numbers[-1])
