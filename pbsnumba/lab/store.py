"""A sweep's folder. results.csv is the store itself: a row is appended as its run finishes.

A row that the sweep no longer asks for moves to superseded.csv, from where it returns if it is asked for again. A
user's titles and notes stay in the file that they were typed in. Any other row whose text would be lost is copied to
set-aside.csv, which is never read back.
"""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pbsnumba.errors import FileError
from pbsnumba.files import PARTIAL_FILES, write_atomically
from pbsnumba.lab.results_file import ASKED, COLUMNS, FORMAT_VERSION, MEASURED, Row, Sheet, read_sheet
from pbsnumba.lab.tables import as_csv

if TYPE_CHECKING:
    from filelock import SoftFileLease

__all__ = ["ASKED", "COLUMNS", "FORMAT_VERSION", "MEASURED", "RESULTS", "Row", "Store", "opened", "read_rows"]

RESULTS, SUPERSEDED, SET_ASIDE = "results.csv", "superseded.csv", "set-aside.csv"

_LEASE_SECONDS = 30  # every process on a folder must have the same


def read_rows(path: Path, keeps_all: bool = True) -> list[Row]:
    return read_sheet(path, keeps_all).rows


class _File:
    """One of the two files, which a user may edit even while the sweep runs."""

    def __init__(self, path: Path) -> None:
        self.path, self._typed, self._stamp = path, Sheet([], [], [], []), (0, 0)

    @property
    def has_notes(self) -> bool:
        return bool(self._typed.titles or self._typed.notes)

    def take_cut_rows(self) -> list[Row]:
        rows, self._typed = self._typed.cut, self._typed._replace(cut=[])
        return rows

    def was_edited(self) -> bool:
        return self._stamp_now() != self._stamp

    def _stamp_now(self) -> tuple[int, int]:
        if not self.path.exists():
            return 0, 0
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def read(self) -> list[Row]:
        self._stamp = self._stamp_now()
        sheet = read_sheet(self.path) if self.path.exists() else Sheet([], [], [], [])
        self._typed = sheet._replace(rows=[])
        return sheet.rows

    def write(self, rows: Iterable[Row], like: Path | None = None) -> None:
        write_atomically(self.path, self._typed._replace(rows=list(rows)).as_csv(), like=like)
        self._stamp = self._stamp_now()

    def append(self, rows: list[Row]) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(as_csv(None, rows).encode(errors="backslashreplace"))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._stamp = self._stamp_now()


class Store:
    def __init__(self, folder: Path, lease: SoftFileLease) -> None:
        self.path, self._lease, self._ids = folder / RESULTS, lease, list[str]()
        self._results, self._superseded = _File(self.path), _File(folder / SUPERSEDED)
        self.rows = {row[0]: row for file in (self._superseded, self._results) for row in file.read()}
        self._overwritten = list[Row]()

    def restate(self, asked: Row) -> None:
        """Bring what a stored row says was asked up to date: a name may have changed."""
        row = self.rows[asked[0]]
        if _loses_text(row, asked):
            self._overwritten.append(row)
        self.rows[asked[0]] = asked + row[len(asked) :]

    def keep(self, ids: Iterable[str]) -> None:
        """Make these the rows of results.csv, in this order. A row is never in neither file."""
        self._require_lease()
        for file in self._superseded, self._results:
            if file.was_edited():
                self._overwritten += [row for row in file.read() if _loses_text(row, self.rows.get(row[0], row))]
        self._set_aside()
        self._ids = list(ids)
        wanted = {key: self.rows[key] for key in self._ids if key in self.rows}
        others = [row for key, row in self.rows.items() if key not in wanted]
        if others:
            self._superseded.write(self.rows.values(), like=self.path)
        self._results.write(wanted.values())
        if others or self._superseded.has_notes:
            self._superseded.write(others)
        else:
            self._superseded.path.unlink(missing_ok=True)

    def append(self, rows: list[Row]) -> None:
        self._require_lease()
        if self._results.was_edited():  # it may now have other delimiters, or columns in another order
            self.keep(self._ids)
        self._results.append(rows)
        self.rows.update((row[0], row) for row in rows)

    def _set_aside(self) -> None:
        rows = [*self._overwritten, *self._superseded.take_cut_rows(), *self._results.take_cut_rows()]
        if not rows:
            return
        path, self._overwritten = self.path.with_name(SET_ASIDE), []
        earlier = path.read_bytes().rstrip(b"\r\n") + b"\r\n" if path.exists() else b""
        if (header := as_csv(COLUMNS, []).encode()) not in earlier:  # an older version's has other columns
            earlier += header
        write_atomically(path, earlier + as_csv(None, rows).encode(errors="backslashreplace"), like=self.path)
        warnings.warn(
            f"{len(rows):,} of the rows were cut short, or had text in a cell that the sweep empties; they are kept as "
            f"they were in {path}",
            stacklevel=4,
        )

    def _require_lease(self) -> None:
        owner = self._lease.owner
        if owner is None or owner.token != self._lease.token:
            raise FileError(f"another sweep took over {self.path.parent} while this one stood still; start it again")


def _loses_text(old: Row, new: Row) -> bool:
    return any(was and not now for was, now in zip(old, new, strict=False))


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[Store]:
    """Hold the folder, by a lease: on many clusters' disks, the system's locks fail or hold for one machine only.

    It passes on at once if its process has died on this machine, and otherwise when it is no longer renewed.
    """
    import filelock

    folder.mkdir(parents=True, exist_ok=True)
    lease = filelock.SoftFileLease(folder / ".lease", lease_duration=_LEASE_SECONDS)
    try:
        held = lease.acquire(timeout=1)  # time to take over from a dead process
    except filelock.Timeout:
        warnings.warn(f"waiting for another sweep that is writing to {folder}", stacklevel=4)
        held = lease.acquire()
    with held:
        for partial in folder.glob(PARTIAL_FILES):
            partial.unlink()
        yield Store(folder, lease)
