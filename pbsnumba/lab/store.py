"""A sweep's folder. results.csv is the store itself: a row is appended as its run finishes.

A row that the sweep no longer asks for moves to superseded.csv, from where it returns if it is asked for again.
"""

import contextlib
import csv
import io
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from pbsnumba.errors import FileError
from pbsnumba.files import write_atomically
from pbsnumba.lab.tables import as_csv, revived

FORMAT_VERSION = "1"
RESULTS, SUPERSEDED = "results.csv", "superseded.csv"

# What was asked, which each start works out afresh; and what came of it. The version is last, to show a row whole.
ASKED = (
    *("id", "set", "problem", "setting", "domain", "options", "seed", "path"),
    *("epsilon", "delta", "confidence", "method", "generator", "weight", "bound", "block", "pathmax", "reopen"),
    *("time_limit", "memory_limit", "expansion_limit", "model"),
)
MEASURED = ("cost", "lower_bound", "start_h", "expanded", "generated", "reopened", "seconds")
MACHINE = ("pbsnumba", "python", "numba", "numpy", "host", "processor")
OUTCOME = ("algorithm", "status", "guarantee", "reason", *MEASURED, "error", *MACHINE, "format_version")
COLUMNS = (*ASKED, *OUTCOME)

Row = list[str]


def read_rows(path: Path, keeps_all: bool = True) -> list[Row]:
    """Return the rows, in the order of `COLUMNS`. A last one that a crash has cut short is left out."""
    try:
        text = path.read_bytes().decode("utf-8-sig", "replace")  # a crash can cut a character in two
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    delimiter = max(",;\t", key=text[:200].count)  # a spreadsheet may have saved it; the header is that long
    reader, rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), []
    try:
        numbered = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise FileError(f"{path}, line {reader.line_num}: {error}") from None
    header = [name.strip().lower() for name in numbered[0][1]] if numbered else []
    version_at = header.index("format_version") if "format_version" in header else None
    for line, row in numbered[1:]:
        version = row[version_at].strip() if version_at is not None and len(row) == len(header) else ""
        if version.isdecimal() and int(version) > int(FORMAT_VERSION):
            raise FileError(f"{path}, line {line}: the format version {version} needs a newer pbsnumba")
    if lacking := [name for name in COLUMNS if name not in header]:
        raise FileError(f"{path}: these are not the results of a sweep: there is no column {lacking[0]}")
    if keeps_all and (extra := [name for name in header if name not in COLUMNS]):
        raise FileError(f"{path}: the added column {extra[0]!r} would be lost; keep it in a copy of the file")
    places = [header.index(name) for name in COLUMNS]
    for line, row in numbered[1:]:
        if len(row) == len(header) and row[places[-1]].strip().removesuffix(".0") == FORMAT_VERSION:
            rows.append([row[place].strip() for place in places])
        elif line != numbered[-1][0] or len(row) > len(header):
            raise FileError(f"{path}, line {line}: the row is damaged; delete it, and its run will be made again")
    return [list(map(revived, row)) for row in rows] if "'" in text else rows


class Store:
    def __init__(self, folder: Path) -> None:
        self.path, self._old_path = folder / RESULTS, folder / SUPERSEDED
        files = [path for path in (self._old_path, self.path) if path.exists()]
        self.rows = {row[0]: row for path in files for row in read_rows(path)}

    def keep(self, ids: Iterable[str]) -> None:
        """Make these the rows of results.csv, in this order. A row is never in neither file."""
        wanted = {key: self.rows[key] for key in ids if key in self.rows}
        others = [row for key, row in self.rows.items() if key not in wanted]
        if others:
            write_atomically(self._old_path, as_csv(COLUMNS, self.rows.values()))
        write_atomically(self.path, as_csv(COLUMNS, wanted.values()))
        if others:
            write_atomically(self._old_path, as_csv(COLUMNS, others))
        else:
            self._old_path.unlink(missing_ok=True)

    def append(self, rows: list[Row]) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(as_csv(None, rows).encode(errors="backslashreplace"))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.rows.update((row[0], row) for row in rows)


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Store]:
    """Hold the folder. The system lets go of the lock if this process dies."""
    import filelock

    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        warnings.warn(f"waiting for another sweep that is writing to {folder}", stacklevel=4)
        held = lock.acquire()
    with held:
        for partial in folder.glob(".*.partial"):  # of a writer that was killed
            partial.unlink()
        yield Store(folder)
