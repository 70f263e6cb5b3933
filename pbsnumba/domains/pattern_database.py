"""Pattern databases: built once, kept in the user's cache, and mapped into memory.

A file is a byte for each pattern, then a CRC of those and of the name. One that does not match is built again.
"""

import contextlib
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pbsnumba import machine
from pbsnumba.files import write_atomically
from pbsnumba.kernels import cache
from pbsnumba.kernels.jit import Array
from pbsnumba.kernels.patterns import sweep
from pbsnumba.progress import ProgressBar

_CHECK_BYTES = 4
_SLICE = 2**18  # patterns between two looks at Ctrl-C

_lock = threading.Lock()
_open: dict[Path, Array] = {}


class Recipe(NamedTuple):
    name: str  # it must change whenever the entries would
    abstraction: Callable[[], Any]  # makes it, as `kernels.patterns` describes it
    size: int
    goal: int  # the goal's pattern
    goal_variants: int = 1
    variant_type: str = "u1"  # wide enough for a bit for each variant


def database(recipe: Recipe) -> Array:
    """Return, by pattern, the least number of moves between it and the goal. It is 0 where there is no way."""
    path = cache.folder().parent / "patterns" / f"{recipe.name}.pdb"
    with _lock:
        if path not in _open:
            found = _read(path, recipe)
            _open[path] = _make(path, recipe) if found is None else found
        return _open[path]


def _read(path: Path, recipe: Recipe) -> Array | None:
    try:
        content = np.asarray(np.memmap(path, np.uint8, "r"))
    except (OSError, ValueError):  # missing, or empty
        return None
    entries, check = content[: recipe.size], content[recipe.size : recipe.size + _CHECK_BYTES + 1].tobytes()
    return entries if check == _check(entries, recipe) else None


def _check(entries: Array, recipe: Recipe) -> bytes:
    return zlib.crc32(entries.data, zlib.crc32(recipe.name.encode())).to_bytes(_CHECK_BYTES)


def _make(path: Path, recipe: Recipe) -> Array:
    with cache.turn_to_write(path, wait_seconds=3600):
        if (found := _read(path, recipe)) is not None:  # another process built it while this one waited
            return found
        content = _build(recipe)
        content[recipe.size :] = list(_check(content[: recipe.size], recipe))
        with contextlib.suppress(OSError):  # with no writable folder, or a full one, it lasts as long as the process
            write_atomically(path, content.data)
    content.flags.writeable = False
    found = _read(path, recipe)
    return content[: recipe.size] if found is None else found


def _build(recipe: Recipe) -> Array:
    needed = recipe.size * (1 + 3 * np.dtype(recipe.variant_type).itemsize)
    machine.require_memory(f"building the pattern database {recipe.name}", needed)
    distances = np.zeros(recipe.size + _CHECK_BYTES, np.uint8)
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
    return distances
