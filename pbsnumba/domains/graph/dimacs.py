"""The files of the ninth DIMACS challenge: `.gr` edges, `.co` coordinates and `.p2p` queries. Nodes count from 1."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.text import Line, is_number
from pbsnumba.errors import FileError
from pbsnumba.files import read_text
from pbsnumba.kernels.compiling import Array

FILE_LIMIT = 2**31  # the challenge's largest has 1.4 GB

_CHUNK = 2**20  # characters
_COMMENT = re.compile(r"^[ \t]*c.*", re.MULTILINE)
_AS_SPACES = str.maketrans(',;"', "   ")


def kind_of(path: Path) -> str:
    """Return a file's suffix, be it compressed or not."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def companion(path: Path, suffix: str) -> Path | None:
    """Find the file of another kind that goes with this one."""
    stem = (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem
    stems = [stem]
    if suffix == ".co":  # the challenge's graphs of travel times share the coordinates of those of distances
        stems.append(stem.replace("-road-t.", "-road-d."))
    candidates = (path.parent / f"{each}{suffix}{packing}" for each in stems for packing in ("", ".gz"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _read(path: Path) -> str:
    if path.suffix.lower() != ".gz":
        return read_text(path, FILE_LIMIT)
    try:
        with gzip.open(path) as file:
            if file.seek(FILE_LIMIT + 1) > FILE_LIMIT:  # seeking measures the content without holding it
                raise FileError(f"{path}: unpacked, the file is past the limit of {FILE_LIMIT:,} bytes")
            file.seek(0)
            return file.read().decode("utf-8-sig")
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise FileError(
            f"{path}: cannot unpack it as UTF-8 text: {getattr(error, 'strerror', None) or error}"
        ) from None


class Table:
    """A file's `p` line, and the numbers on the rows below it, each of which begins with the same letter."""

    def __init__(self, path: Path, header: str, row: str) -> None:
        """`header` and `row` show the two kinds of line, with a word in capitals for each number."""
        self.path, self._row = path, row
        self._text = _read(path).replace("\r\n", "\n").replace("\r", "\n")
        lines = self._lines(0, len(self._text), 1)
        self.header, self._body = next(lines, (Line(path, 1, ""), 0))
        while self.header.is_header() and self.header.fields()[:1] != ["p"] and (below := next(lines, None)):
            self.header, self._body = below  # that was a title, or the names of columns
        fields, words = self.header.fields(), [word for word in header.split() if word.islower()]
        if fields[: len(words)] != words or len(fields) != len(header.split()):
            raise self.header.error(f"expected '{header}', not {self.header.text[:60]!r}")
        self.counts = self.header.integers(fields[len(words) :])

    def _lines(self, start: int, end: int, number: int) -> Iterator[tuple[Line, int]]:
        """Yield the lines that are neither blank nor comments, each with the place where the next begins."""
        while start < end:
            stop = self._text.find("\n", start, end) + 1 or end
            line = Line(self.path, number, self._text[start:stop].rstrip("\n"))
            if not line.is_blank() and not line.text.lstrip(' \t"').startswith(("c", "#")):
                yield line, stop
            start, number = stop, number + 1

    def rows(self, width: int | None = None) -> Array:
        """Return the numbers. There must be as many rows as the header's last count."""
        width = width or len(self._row.split()) - 1
        parts, start, number = [np.zeros((0, width))], self._body, self.header.number + 1
        while start < len(self._text):
            end = self._text.find("\n", start + _CHUNK) + 1 or len(self._text)
            quick = self._parse_quickly(self._text[start:end], width)
            parts.append(self._parse_by_line(start, end, number, width) if quick is None else quick)
            start, number = end, number + self._text.count("\n", start, end)
        rows = np.concatenate(parts)
        if len(rows) != self.counts[-1]:
            raise self.header.error(f"this line announces {self.counts[-1]:,} rows, but {len(rows):,} follow")
        return rows

    def first_width(self) -> int:
        line, _ = next(self._lines(self._body, len(self._text), 0), (self.header, 0))
        return len(line.fields()) - 1

    def _parse_quickly(self, text: str, width: int) -> Array | None:
        """Return None unless all is well."""
        text = _COMMENT.sub("", text.translate(_AS_SPACES)) if "c" in text else text.translate(_AS_SPACES)
        if text.isspace() or not text:
            return None
        try:
            rows = np.loadtxt(io.StringIO(text), [("letter", "U2"), ("numbers", "f8", width)], comments=None, ndmin=1)
        except ValueError:
            return None
        return (
            rows["numbers"] if (rows["letter"] == self._row[0]).all() and np.isfinite(rows["numbers"]).all() else None
        )

    def _parse_by_line(self, start: int, end: int, number: int, width: int) -> Array:
        rows = []
        for line, _ in self._lines(start, end, number):
            letter, *fields = line.fields()
            if letter != self._row[0] or len(fields) != width or not all(map(is_number, fields)):
                raise line.error(f"expected '{self._row}', not {line.text[:60]!r}")
            rows.append(line.reals(fields))
        return np.array(rows).reshape(-1, width)

    def error(self, row: int, cause: str) -> FileError:
        lines = self._lines(self._body, len(self._text), self.header.number + 1)
        return next(line for number, (line, _) in enumerate(lines) if number == row).error(cause)

    def nodes(self, columns: Array, count: int) -> Array:
        """Return some columns as nodes that count from 0."""
        if not (good := (columns >= 1) & (columns <= count) & (columns == np.floor(columns))).all():
            row, column = np.argwhere(~good)[0]
            raise self.error(row, f"{columns[row, column]:.15g} is not a node: they are numbered from 1 to {count}")
        return columns.astype(np.int64) - 1


def edges_text(matrix: Any) -> bytes:
    edges = matrix.tocoo()
    return _text(f"p sp {matrix.shape[0]} {matrix.nnz}", "a", [edges.row + 1, edges.col + 1, edges.data])


def coordinates_text(points: Array) -> bytes:
    return _text(f"p aux sp co {len(points)}", "v", [np.arange(len(points)) + 1, *points.T])


def _text(header: str, letter: str, columns: list[Array]) -> bytes:
    content = io.BytesIO()
    np.savetxt(content, np.column_stack(columns), letter + " %.17g" * len(columns), header=header, comments="")
    return content.getvalue()
