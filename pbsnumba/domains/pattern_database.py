"""Pattern databases: built once, kept in the user's cache, and mapped into memory.

A file is its entries, then a CRC of those and of the name. One that does not match is built again.
"""

import threading
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pbsnumba import machine
from pbsnumba.kernels.compiling import Array, cache
from pbsnumba.kernels.tools.patterns import sweep
from pbsnumba.progress import ProgressBar

_CHECK_BYTES = 4
_SLICE = 2**18  # patterns between two looks at Ctrl-C

_lock = threading.Lock()
_open: dict[Path, Array] = {}


class Recipe(NamedTuple):
    name: str
    abstraction: Callable[[], Any]  # makes it, as `kernels.patterns` describes it
    size: int
    goal: int  # the goal's pattern
    goal_variants: int = 1
    variant_type: str = "u1"  # wide enough for a bit for each variant


class Table(NamedTuple):
    name: str  # it must change whenever the entries would
    size: int  # in bytes
    fill: Callable[[Array], None]  # is given that many zeros
    working_bytes: int = 0


def database(recipe: Recipe) -> Array:
    """Return, by pattern, the least number of moves between it and the goal. It is 0 where there is no way."""
    working_bytes = 3 * recipe.size * np.dtype(recipe.variant_type).itemsize
    return kept(Table(recipe.name, recipe.size, partial(_search, recipe), working_bytes))


def kept(table: Table) -> Array:
    path = cache.entry("patterns", f"{table.name}.pdb")
    with _lock:
        if path not in _open:
            found = _read(path, table)
            _open[path] = _make(path, table) if found is None else found
        return _open[path]


def _read(path: Path, table: Table) -> Array | None:
    try:
        content = np.asarray(np.memmap(path, np.uint8, "r"))
    except OSError, ValueError:  # missing, or empty
        return None
    entries, check = content[: table.size], content[table.size : table.size + _CHECK_BYTES + 1].tobytes()
    return entries if check == _check(entries, table) else None


def _check(entries: Array, table: Table) -> bytes:
    return zlib.crc32(entries.data, zlib.crc32(table.name.encode())).to_bytes(_CHECK_BYTES)


def _make(path: Path, table: Table) -> Array:
    with cache.turn_to_write(path, wait_seconds=3600):
        if (found := _read(path, table)) is not None:  # another process built it while this one waited
            return found
        machine.require_memory(f"building the pattern database {table.name}", table.size + table.working_bytes)
        content = np.zeros(table.size + _CHECK_BYTES, np.uint8)
        table.fill(content[: table.size])
        content[table.size :] = list(_check(content[: table.size], table))
        cache.store(path, content.data)
    content.flags.writeable = False
    found = _read(path, table)
    return content[: table.size] if found is None else found


def _search(recipe: Recipe, distances: Array) -> None:
    seen, frontier, reached = (np.zeros(recipe.size, recipe.variant_type) for _ in range(3))
    frontier[recipe.goal], depth, done = recipe.goal_variants, 0, 0
    abstraction = recipe.abstraction()
    kernel = cache.load(sweep, (abstraction, distances, seen, frontier, reached, 0, 0, 0))
    with ProgressBar(f"Building {recipe.name}, once", recipe.size) as bar:
        while frontier.any():
            for first in range(0, recipe.size, _SLICE):
                end = min(first + _SLICE, recipe.size)
                done += kernel(abstraction, distances, seen, frontier, reached, depth, first, end)
                bar.update(done)
            frontier, reached, depth = reached, frontier, depth + 1
