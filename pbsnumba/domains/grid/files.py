"""MovingAI maps and scenarios, the pBS paper's `.in` files, and NumPy arrays."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.grid import scenarios
from pbsnumba.domains.grid.space import GROUND, WALL, WATER, Grid, check_connectivity
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, keyed_lines, locate
from pbsnumba.errors import FileError, InputError, one_of
from pbsnumba.files import PathLike, read_array

MapSource = Grid | PathLike | ArrayLike
Size = tuple[int, int]  # width, height

_TERRAIN = {".": GROUND, "G": GROUND, "S": GROUND, "@": WALL, "O": WALL, "T": WALL, "W": WATER}
_QUERY_KEY = re.compile(r'[\s"]*(start|goals?)[\s"]*:', re.IGNORECASE)


def grid(cells: MapSource, connectivity: int | None = None, *, heuristic: HeuristicLike | None = None) -> Grid:
    """Return a map on which to pose problems.

    `cells` is a `.map` or `.npy` file, or an array indexed [y, x]: either true (or 1) where a cell is free, or the
    positive cost of entering each cell, with inf for a wall. A masked cell is a wall. `connectivity` is 4, the default,
    or 8. `heuristic="landmarks"` takes a moment to prepare, and repays it over many problems. It may also be
    your own function of (state, goal).
    """
    name, function = split_heuristic(heuristic, None)
    if heuristic is None and isinstance(cells, Grid):
        function = cells.user_heuristic
    return _grid(cells, connectivity, name).with_user_heuristic(function)


def _grid(cells: MapSource, connectivity: int | None, heuristic: str | None) -> Grid:
    if isinstance(cells, Grid):
        if connectivity in (None, cells.connectivity) and heuristic in (None, cells.heuristic):
            return cells
        heuristic = heuristic or ("landmarks" if cells.heuristic == "landmarks" else None)
        return cells.with_options(cells.connectivity if connectivity is None else connectivity, heuristic)
    connectivity = 4 if connectivity is None else connectivity
    check_connectivity(connectivity)
    if not isinstance(cells, str | os.PathLike):
        return Grid.of_array(cells, connectivity, heuristic)
    path = Path(cells)
    if path.suffix.lower() != ".npy":
        return Grid.of_terrain(_read_terrain(path), connectivity, heuristic)
    values = read_array(path)
    try:
        return Grid.of_array(values, connectivity, heuristic)
    except InputError as error:
        raise FileError(f"{path}: {error}") from None


def _read_terrain(path: Path) -> np.ndarray:
    lines = filled_lines(path)
    size: dict[str, int] = {}
    for line in lines:
        key, *values = line.fields()
        if key.lower() == "map" and len(size) == 2:
            break
        if key.lower() in ("width", "height"):
            (size[key.lower()],) = line.integers(values, key)
        elif key.lower() != "type" and (size or not (line.is_comment() or line.is_header())):
            raise line.error(f"expected the lines 'type', 'height', 'width' and 'map', not {line.text[:40]!r}")
    else:
        raise line.error("the file ends before the lines 'height', 'width' and 'map' are complete")
    with line:
        checked = maps.check_size(size["width"], size["height"])
    rows = [(row, row.cells().strip()) for row in lines[lines.index(line) + 1 :]]
    terrain_of = np.zeros(256, np.uint8)
    terrain_of[[*map(ord, _TERRAIN)]] = [*_TERRAIN.values()]
    return terrain_of[maps.symbols(rows, line, checked, "".join(_TERRAIN))]


def read(
    paths: list[Path], *, connectivity: int | None = None, map: MapSource | None = None, heuristic: str | None = None
) -> Iterator[Problem]:
    if connectivity is not None:
        check_connectivity(connectivity)
    atlas = _Atlas(map, connectivity, heuristic)
    for path in paths:
        lines = filled_lines(path)
        keys = {line.fields()[0].lower() for line in lines[:3]}
        if path.suffix.lower() == ".map" or {"type", "height"} <= keys:
            raise lines[0].error("a map holds no problems: read its .scen file, or generate problems with map=FILE")
        if any(_QUERY_KEY.match(line.text) for line in lines) or lines[0].text.lstrip().lower().startswith("map:"):
            yield _read_query(lines, atlas)
            continue
        for line, name, size, start, goal, length in scenarios.queries(lines):
            with line:
                city = atlas.find(path.parent, name, 8, size=size)
                published = length if connectivity in (None, 8) else ""
                yield replace(city.problem(start, goal), name=f"{path.name}:{line.number}", published_cost=published)


class _Atlas:
    """The maps that files name, each held once. The options of `read` override what the files say."""

    def __init__(self, source: MapSource | None, connectivity: int | None, heuristic: str | None) -> None:
        self._source, self._connectivity, self._heuristic = source, connectivity, heuristic
        self._located, self._loaded = cache(locate), cache(self._load)

    def find(
        self, folder: Path, name: str, connectivity: int, heuristic: str | None = None, size: Size | None = None
    ) -> Grid:
        path = self._located(folder, name, "map") if self._source is None else None
        may_stretch = path is not None or _has_name(self._source, name)
        return self._loaded(path, self._connectivity or connectivity, self._heuristic or heuristic, size, may_stretch)

    def _load(
        self, path: Path | None, connectivity: int, heuristic: str | None, size: Size | None, may_stretch: bool
    ) -> Grid:
        source = path or self._source
        assert source is not None
        if size and may_stretch and isinstance(source, str | os.PathLike) and Path(source).suffix.lower() != ".npy":
            return Grid.of_terrain(_scaled(_read_terrain(Path(source)), size), connectivity, heuristic)
        city = grid(source, connectivity, heuristic=heuristic)
        if size and size != (city.width, city.height):
            raise InputError(_describe_misfit(size, city.terrain))
        return city


def _has_name(source: MapSource | None, name: str) -> bool:
    """A map of another name and another size is the wrong map, not one to stretch."""
    return isinstance(source, str | os.PathLike) and Path(source).name == PureWindowsPath(name).name


def _scaled(terrain: np.ndarray, size: Size) -> np.ndarray:
    """Stretch a map to a scenario's width and height, as MovingAI's format asks and its own code does."""
    width, height = maps.check_size(*size)
    if width != height and (width, height) == terrain.shape:
        raise InputError(f"{_describe_misfit(size, terrain)}; the width comes first")
    if height < terrain.shape[0] or width < terrain.shape[1]:
        raise InputError(f"{_describe_misfit(size, terrain)}; a map is never shrunk, as it would lose walls")
    rows, columns = np.arange(height) * terrain.shape[0] // height, np.arange(width) * terrain.shape[1] // width
    return terrain[np.ix_(rows, columns)]


def _describe_misfit(size: Size, terrain: np.ndarray) -> str:
    return f"the row is for a map of {size[0]} × {size[1]}, but the map is {terrain.shape[1]} × {terrain.shape[0]}"


def _read_query(lines: list[Line], atlas: _Atlas) -> Problem:
    entries = keyed_lines(lines, ("map", "start", "goal"), ("connectivity", "heuristic"))
    connectivity, heuristic = 4, None
    if stated := entries.get("connectivity"):
        with stated:
            (connectivity,) = stated.integers(stated.fields(), "connectivity")
    if stated := entries.get("heuristic"):
        with stated:
            one_of("heuristic", heuristic := stated.text, ("manhattan", "octile", "landmarks"))
    with entries["map"] as line:
        city = atlas.find(line.path.parent, line.text, connectivity, heuristic)
    ends = []
    for key in ("start", "goal"):
        with entries[key] as line:
            ends.append(line.integers(line.fields(), "x y"))
            maps.free_cell(f"the {key}", ends[-1], city.terrain)
    return replace(city.problem(*ends), name=lines[0].path.name)
