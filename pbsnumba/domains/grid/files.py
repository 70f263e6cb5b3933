"""MovingAI maps and scenarios, the pBS paper's `.in` files, arrays and images."""

import contextlib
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
from pbsnumba.domains.grid.cells import HOW_TO_SAY_FREE, IMAGE_SUFFIXES, FreeLike, cells_of, read_image
from pbsnumba.domains.grid.space import GROUND, WALL, WATER, Grid, check_connectivity
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, keyed_lines, locate
from pbsnumba.errors import FileError, InputError, one_of
from pbsnumba.files import PathLike, read_array
from pbsnumba.names import GridCost

MapSource = Grid | PathLike | ArrayLike
Size = tuple[int, int]  # width, height

_TERRAIN = {".": GROUND, "G": GROUND, "S": GROUND, "@": WALL, "O": WALL, "T": WALL, "W": WATER}
_QUERY_KEY = re.compile(r'[\s"]*(start|goals?)[\s"]*:', re.IGNORECASE)


def grid(
    cells: MapSource,
    connectivity: int | None = None,
    *,
    heuristic: HeuristicLike | None = None,
    free: FreeLike | None = None,
    cost: GridCost | None = None,
) -> Grid:
    """Return a map on which to pose problems.

    A move is "up", "down", "left" or "right", or a diagonal such as "up-left".

    Parameters
    ----------
    cells : array_like, path or Grid
        An array indexed [y, x], or a `.npy` file of one; an image; or a MovingAI `.map` file. Without `free`, an array
        is true (or 1) where a cell is free, or holds the cost of entering each, from 1e-100 to 1e100. NaN, inf and a
        masked entry are always walls. There may be 2²⁶ cells. The array is copied.
    connectivity : {4, 8}, default 4
        With 8, a diagonal step costs √2 times as much, and needs both cells beside it to be free.
    heuristic : str or function, optional
        The default is "manhattan" distance, or "octile" with diagonals, times the least cost of a cell. "landmarks"
        also uses exact distances to eight cells, which are found once. A function is as for `domain`. With none named,
        a large batch may get landmarks.
    free : number, list of numbers, boolean array or function, optional
        Which cells are free: those with these values, or those where the array or `free(cells)` is true. An image needs
        it, and its colours become grey levels first.
    cost : {"unit", "cell"}, optional
        Each step costs 1, or the free cells' values are their costs. The default is "unit" for an image, an array of
        colours, or free cells that all hold the same one of 0, 1, 254, 255 or a negative value. It is "cell" if all
        free cells are positive, and all walls are negative, NaN, inf or masked. In any other case it must be given.

    Returns
    -------
    Grid

    Raises
    ------
    InputError
        If the values are neither a mask nor costs, and `free` and `cost` do not say what they are.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> room = pbs.grid([[0, 100, 0], [0, 0, 0], [-1, -1, -1]], free=0)
    >>> pbs.solve(room.problem((0, 0), (2, 0))).moves
    ('down', 'right', 'right', 'up')
    """
    name, function = split_heuristic(heuristic, None)
    if heuristic is None and isinstance(cells, Grid):
        function = cells.user_heuristic
    return _grid(cells, connectivity, name, free, cost).with_user_heuristic(function)


def _grid(
    cells: MapSource, connectivity: int | None, heuristic: str | None, free: FreeLike | None, cost: GridCost | None
) -> Grid:
    if isinstance(cells, Grid):
        _require_as_it_is(cells, free, cost)
        is_as_named = heuristic is None or (heuristic == cells.heuristic and cells.is_heuristic_named)
        if connectivity in (None, cells.connectivity) and is_as_named:
            return cells
        heuristic = heuristic or ("landmarks" if cells.heuristic == "landmarks" else None)
        return cells.with_options(cells.connectivity if connectivity is None else connectivity, heuristic)
    connectivity = 4 if connectivity is None else connectivity
    check_connectivity(connectivity)
    if not isinstance(cells, str | os.PathLike):
        return Grid.of_cells(cells_of(cells, free, cost), connectivity, heuristic)
    if _is_terrain_file(path := Path(cells)):
        return _require_as_it_is(Grid.of_terrain(_read_terrain(path), connectivity, heuristic), free, cost)
    is_image = path.suffix.lower() in IMAGE_SUFFIXES
    values = read_image(path, holds_costs=cost == "cell") if is_image else read_array(path)
    try:
        if is_image and free is None:
            raise InputError(f"an image's walls could be dark or light, so {HOW_TO_SAY_FREE}")
        found = cells_of(values, free, cost or ("unit" if is_image else None))
    except InputError as error:
        raise FileError(f"{path}: {error}") from None
    return Grid.of_cells(found, connectivity, heuristic)


def _is_terrain_file(source: MapSource) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() not in (".npy", *IMAGE_SUFFIXES)


def _require_as_it_is(city: Grid, free: FreeLike | None, cost: GridCost | None) -> Grid:
    if free is not None:
        raise InputError("free= is for an array or an image; this map says itself which cells are free, so drop it")
    if cost is not None:
        one_of("cost", cost, ["cell" if city.costs.size else "unit"])
    return city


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
    paths: list[Path],
    *,
    connectivity: int | None = None,
    map: MapSource | None = None,
    heuristic: str | None = None,
    free: FreeLike | None = None,
    cost: GridCost | None = None,
) -> Iterator[Problem]:
    if connectivity is not None:
        check_connectivity(connectivity)
    atlas = _Atlas(map, connectivity, heuristic, free, cost)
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
                problem, changed_by = city.problem(start, goal), atlas.changed_by(city, path.parent, name, 8, size)
                yield replace(problem, name=f"{path.name}:{line.number}", published_cost=length, changed_by=changed_by)


class _Atlas:
    """The maps that files name, each held once. The options of `read` override what the files say."""

    def __init__(
        self,
        source: MapSource | None,
        connectivity: int | None,
        heuristic: str | None,
        free: FreeLike | None,
        cost: GridCost | None,
    ) -> None:
        self._free, self._cost = free, cost
        self._source, self._connectivity, self._heuristic = source, connectivity, heuristic
        self._located, self._loaded = cache(locate), cache(self._load)
        self.changed_by = cache(self._changed_by)

    def _changed_by(self, city: Grid, folder: Path, name: str, connectivity: int, size: Size | None) -> str:
        """Return the option that makes a map that `find` gave differ from the one that the file states."""
        if city.connectivity != connectivity:
            return "connectivity"
        options = {"map": self._source, "free": self._free, "cost": self._cost}
        if not (option := next((key for key, value in options.items() if value is not None), "")):
            return ""
        try:
            stated: MapSource | None = self._located(folder, name, "map")
        except InputError:
            if not _has_name(stated := self._source, name):
                return option
        for free in None, self._free:  # an image does not state which cells are free
            with contextlib.suppress(InputError):
                own = _Atlas(stated, None, None, free, None).find(folder, name, connectivity, size=size)
                return "" if own.kind["map"] == city.kind["map"] else option
        return option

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
        if size and may_stretch and isinstance(source, str | os.PathLike) and _is_terrain_file(source):
            city = Grid.of_terrain(_scaled(_read_terrain(Path(source)), size), connectivity, heuristic)
            return _require_as_it_is(city, self._free, self._cost)
        city = grid(source, connectivity, heuristic=heuristic, free=self._free, cost=self._cost)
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
        changed_by = atlas.changed_by(city, line.path.parent, line.text, connectivity, None)
    with entries["start"] as line:
        start = line.integers(line.fields(), "x y")
        maps.free_cell("the start", start, city.terrain, city.wall_advice)
    with entries["goal"] as line:
        fields = line.text.translate(str.maketrans(',;"', "   ")).split()  # a line's `fields` are limited to 1,000
        goals = [line.integers(fields[first : first + 2], "x y") for first in range(0, max(len(fields), 1), 2)]
        problem = city.problem(start, goals[0] if len(goals) == 1 else goals)
        return replace(problem, name=line.path.name, changed_by=changed_by)
