"""Graphs as people hold them: NetworkX graphs, and lists of edges as tuples, DataFrames and CSV files.

Neither NetworkX nor pandas is imported: their objects are known by their methods.
"""

import csv
import io
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Real
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.graph.names import Names
from pbsnumba.domains.graph.network import both_ways, check_node_count, describe_weight, is_weight, least_of_parallel
from pbsnumba.domains.text import Line, is_number
from pbsnumba.errors import FileError, InputError
from pbsnumba.files import read_text
from pbsnumba.kernels.compiling import Array

SUFFIXES = (".csv", ".tsv")

_END_COLUMNS = [("source", "target"), ("from", "to"), ("u", "v"), ("src", "dst"), ("source", "destination")]
_END_COLUMNS += [("origin", "destination"), ("start", "end"), ("tail", "head"), ("node1", "node2")]
_LONGEST_HEADER = 100_000  # characters; the csv module refuses a longer field
_PLAIN_INTEGER = re.compile(r"(0|-?[1-9]\d{0,17})(\.0+)?", re.ASCII)  # 007 is a name
_LIKE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_WAYS_TO_GIVE = (
    "pass a scipy.sparse matrix, a NetworkX graph, a list of (source, target, weight) tuples, a DataFrame of edges, "
    "or a .csv or .gr file"
)

type Fault = Callable[[int, str], InputError]  # makes the error for a cause in an edge's row


class EdgeList(NamedTuple):
    sources: Sequence[Any]
    targets: Sequence[Any]
    weights: Sequence[Any] | Array | None  # None if each is 1
    fault: Fault = lambda row, cause: InputError(f"edge {row}: {cause}")
    nodes: Sequence[Hashable] | None = None  # by default, the edges' ends
    is_directed: bool = True


def edge_list_of(edges: Any, weight: Hashable | None) -> EdgeList:
    if hasattr(edges, "is_multigraph"):
        return _from_networkx(edges, weight)
    if type(edges).__module__.startswith("networkx."):  # a view hides the direction, and may hold keys for weights
        raise InputError(f"pass the NetworkX graph itself, not its {type(edges).__name__}")
    if hasattr(edges, "columns"):
        return _from_data_frame(edges, weight)
    if isinstance(edges, np.ndarray) or not isinstance(edges, Iterable) or isinstance(edges, dict | bytes):
        raise InputError(_describe_other(edges))
    if weight is not None:
        raise InputError("weight= names a column or an attribute, and tuples have none: put the weight third in each")
    return _from_tuples(list(edges))


def _describe_other(edges: Any) -> str:
    if isinstance(edges, np.ndarray | list):
        return (
            "a dense array could be a matrix or a list of edges, and in a matrix a 0 could be a free edge or none: "
            "pass scipy.sparse.csr_array(matrix) if a 0 is none, or map(tuple, edges) for a list of edges"
        )
    return f"a {type(edges).__name__} is not a graph: {_WAYS_TO_GIVE}"


def _from_networkx(graph: Any, weight: Hashable | None) -> EdgeList:
    """As in NetworkX, an edge with no "weight" weighs 1. But an attribute that the user names must be there."""
    if callable(weight):
        raise InputError("weight= names an attribute of the edges; store the function's values as one")
    rows = list(graph.edges(data="weight", default=1) if weight is None else graph.edges(data=weight, default=None))
    sources, targets, weights = ([row[column] for row in rows] for column in range(3))

    def fault(row: int, cause: str) -> InputError:
        if weights[row] is not None:
            return InputError(cause)
        held = ", ".join(sorted({repr(key) for *_, attributes in graph.edges(data=True) for key in attributes}))
        return InputError(
            f"the edge from {sources[row]!r} to {targets[row]!r} has no {weight or 'weight'!r}; give it one, or pass "
            f"weight= with another of the edges' attributes: {held or 'they have none'}"
        )

    nodes = [int(node) if isinstance(node, np.integer) else node for node in graph.nodes]
    return EdgeList(sources, targets, weights, fault, nodes, graph.is_directed())


def _from_data_frame(frame: Any, weight: Hashable | None) -> EdgeList:
    titles = list(frame.columns)
    places = _columns(titles, weight)
    if places is None:
        if titles != [0, 1] and titles != [0, 1, 2]:
            raise InputError(_describe_columns(titles))
        places = titles
        _refuse_matrix(frame.head(4).to_numpy().tolist())
    sources, targets, *weights = (frame[titles[place]].to_list() for place in places)
    return EdgeList(
        sources, targets, weights[0] if weights else None, lambda row, cause: InputError(f"row {row}: {cause}")
    )


def _from_tuples(rows: list[Any]) -> EdgeList:
    if not rows:
        raise InputError("the list holds no edges")
    if all(isinstance(row, list) and len(row) == len(rows) for row in rows):
        raise InputError(_describe_other(rows))
    for number, row in enumerate(rows):
        if not isinstance(row, tuple | list) or len(row) not in (2, 3) or len(row) != len(rows[0]):
            raise InputError(
                f"edge {number} is {repr(row)[:60]}; every edge must be (source, target, weight), or every one "
                "(source, target)"
            )
    _refuse_matrix(rows)
    sources, targets, *weights = ([row[column] for row in rows] for column in range(len(rows[0])))
    return EdgeList(sources, targets, weights[0] if weights else None)


def _refuse_matrix(rows: Sequence[Sequence[Any]]) -> None:
    """Three edges with no titles look like the matrix of three nodes, if their diagonal is 0."""
    if len(rows) == len(rows[0]) == 3 and all(row[place] in (0, "0", "0.0") for place, row in enumerate(rows)):
        raise InputError(
            "these rows could be a matrix or three edges: pass scipy.sparse.csr_array(matrix), or put the edges in "
            "another order"
        )


def _columns(titles: Sequence[Any], weight: Hashable | None) -> list[int] | None:
    """Return the places of the source, the target and any weight; or None, if no titles name the first two."""
    words = [str(title).strip().lower() for title in titles]
    if not (ends := next((pair for pair in _END_COLUMNS if set(pair) <= set(words)), None)):
        return None
    others = [word for word in words if word and word not in ends]
    wanted = "weight" if weight is None else str(weight).strip().lower()
    if weight is None and others in (["cost"], ["length"], ["distance"], ["time"]):
        wanted = others[0]
    if wanted not in others and (weight is not None or others):
        advice = f"pass weight= with one of {', '.join(map(repr, others))}" if others else "drop weight="
        advice += " (it is edge_weight= to read and generate, and --edge-weight to the command)"
        raise InputError(f"there is no column {wanted!r}; {advice}")
    chosen = [*ends, wanted] if others else list(ends)
    if repeated := [word for word in chosen if words.count(word) > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}")
    return [words.index(word) for word in chosen]


def _describe_columns(titles: Sequence[Any]) -> str:
    shown = ", ".join(repr(title)[:30] for title in titles[:6])
    return f"name the columns of the edges source, target and weight, not {shown}"


def read_edge_list(path: Path, weight: Hashable | None) -> EdgeList:
    """The columns are found by their titles. A file of numbers alone needs none."""
    text = read_text(path)
    first_line, separator, places, title_count = _header(path, text, weight)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    lines, cells, width, picked = list[int](), list[str](), title_count or len(places), itemgetter(*places)
    try:
        for row in reader:
            if reader.line_num < first_line or _is_blank_or_comment(row):
                continue
            if len(row) != width and (len(row) <= max(places) or "".join(row[width:]).strip()):
                raise Line(path, reader.line_num, "").error(f"expected {width} values, not {len(row)}")
            lines.append(reader.line_num)
            cells += picked(row)
    except csv.Error as error:
        raise Line(path, reader.line_num, "").error(str(error)) from None
    if not lines:
        raise FileError(f"{path}: the file holds no edges")
    columns = [list(map(str.strip, cells[column :: len(places)])) for column in range(len(places))]

    if not title_count and len(lines) == 3:
        with Line(path, lines[0], ""):
            _refuse_matrix(list(zip(*columns, strict=True)))

    def fault(row: int, cause: str) -> InputError:
        return Line(path, lines[row], "").error(cause)

    sources, targets, *weights = columns
    ends: list[Any] = [*sources, *targets]
    has_numbered_nodes = all(map(_PLAIN_INTEGER.fullmatch, set(ends) - {""}))
    if separator == ";":
        _refuse_thousands(columns if has_numbered_nodes else weights, fault)
    if has_numbered_nodes:
        ends = _converted(ends, lambda end: int(end.partition(".")[0]) if end else end)
    numbers = _converted(weights[0], lambda cell: _number_or_text(cell, separator)) if weights else None
    return EdgeList(ends[: len(lines)], ends[len(lines) :], numbers, fault)


def _converted(cells: list[str], convert: Callable[[str], Any]) -> list[Any]:
    """Each text is converted once, as most are repeated."""
    return list(map({cell: convert(cell) for cell in set(cells)}.get, cells))


def _refuse_thousands(columns: list[list[str]], fault: Fault) -> None:
    """Between semicolons the decimal mark is a comma, unless other numbers show it to be a point."""
    cells = set[str]().union(*columns)
    marks = {cell: match[1] for cell in cells if (match := _LIKE_THOUSANDS.fullmatch(cell))}
    decimal_marks = set("".join(cells - marks.keys())) & {".", ","} or {","}
    if unclear := {cell for cell, mark in marks.items() if {mark} != decimal_marks}:
        row, cell = min((row, cell) for column in columns for row, cell in enumerate(column) if cell in unclear)
        raise fault(
            row,
            f"{cell!r} could be {cell.replace(marks[cell], '')} or {float(cell.replace(',', '.')):g}; write numbers "
            "with no thousands separators, and with decimal commas between semicolons",
        )


def _number_or_text(cell: str, separator: str) -> float | str:
    """A spreadsheet that writes semicolons writes decimal commas too."""
    text = cell.replace(",", ".") if separator == ";" else cell
    return float(text) if is_number(text) else cell


def _is_blank_or_comment(row: list[str]) -> bool:
    """A node's name may begin with #, but then no space follows, and its row has the other values too."""
    if row and row[0].startswith("#"):
        return row[0].startswith("# ") or not "".join(row[1:]).strip()
    return not "".join(row).strip()


def _header(path: Path, text: str, weight: Hashable | None) -> tuple[int, str, list[int], int]:
    """Return the line from which edges are read, the separator, `_columns`, and the number of columns with titles."""
    for number, content in enumerate(io.StringIO(text, newline=None), 1):
        line = Line(path, number, content.strip("\n"))
        if line.is_blank():
            continue
        separator = max(",;\t", key=content.count)
        row = next(csv.reader([line.text[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
        cells = [cell.strip(" #") for cell in row]
        with line:
            if places := _columns(cells, weight):
                return number + 1, separator, places, len(cells)
        filled = [cell for cell in cells if cell]
        if len(filled) > 1 and not line.is_comment():
            if len(filled) > 3 or weight is not None or not all(is_number(cell.replace(",", ".")) for cell in filled):
                raise line.error(_describe_columns(cells))
            return number, separator, list(range(len(filled))), 0
        if any(map(is_number, line.fields())) and not line.is_comment() and not line.text.lstrip()[0].isalpha():
            raise line.error("separate an edge's values by commas, semicolons or tabs")
    raise FileError(f"{path}: the file holds no edges with their values separated by commas, semicolons or tabs")


def matrix_and_names(edges: EdgeList) -> tuple[Any, Names | None]:
    """Of parallel edges, the lightest counts."""
    nodes = _nodes_of(edges) if edges.nodes is None else edges.nodes
    numbers = {name: number for number, name in enumerate(nodes)}
    count = check_node_count(len(numbers))
    sources, targets = (np.fromiter(map(numbers.get, ends), np.int64, len(ends)) for ends in edges[:2])
    matrix = least_of_parallel(count, sources, targets, _checked_weights(edges))
    return matrix if edges.is_directed else both_ways(matrix), Names.unless_numbers(nodes)


def _nodes_of(edges: EdgeList) -> Sequence[Hashable]:
    """Return whole numbers in rising order, and any other names as they first appear."""
    nodes: dict[Any, None] = {}
    for row, ends in enumerate(zip(edges.sources, edges.targets, strict=True)):
        try:
            nodes[ends[0]] = nodes[ends[1]] = None
        except TypeError:
            raise edges.fault(row, "a node's name must be hashable: use a tuple in place of a list") from None
    for name in filter(_is_missing, nodes):
        row = next(row for row, ends in enumerate(zip(*edges[:2], strict=True)) if any(end is name for end in ends))
        raise edges.fault(row, "the source or the target is missing")
    if all(isinstance(name, Real) and not isinstance(name, bool) and name % 1 == 0 for name in nodes):
        return sorted(map(int, nodes))
    return list(nodes)


def _is_missing(name: Any) -> bool:
    """None, an empty cell, NaN; or pandas's NA, which is neither equal nor unequal to itself."""
    is_itself = name == name
    return name is None or not isinstance(is_itself, bool | np.bool) or not is_itself or name == ""


def _checked_weights(edges: EdgeList) -> Array:
    if edges.weights is None:
        return np.ones(len(edges.sources))
    if not all(issubclass(kind, Real) for kind in set(map(type, edges.weights))):
        row, value = next((row, value) for row, value in enumerate(edges.weights) if not isinstance(value, Real))
        ends = f"{edges.sources[row]!r} to {edges.targets[row]!r}"
        raise edges.fault(row, f"the edge from {ends} has the weight {repr(value)[:40]}; pass a number such as 2.5")
    try:
        weights = np.array(edges.weights, float)
    except OverflowError:
        raise InputError("a weight is too great to be a float") from None
    if not (good := is_weight(weights)).all():
        row = int(good.argmin())
        raise edges.fault(row, describe_weight(repr(edges.sources[row]), repr(edges.targets[row]), weights[row]))
    return weights
