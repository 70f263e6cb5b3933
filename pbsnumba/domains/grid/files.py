"""MovingAI maps and scenarios, the pBS paper's `.in` files, and NumPy arrays."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.grid.space import GROUND, WALL, WATER, Grid, check_connectivity
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, is_number, keyed_lines, locate, without_header
from pbsnumba.errors import FileError, InputError
from pbsnumba.files import PathLike, read_array

MapSource = Grid | PathLike | ArrayLike
_FindMap = Callable[[Line, str, int], Grid]

_TERRAIN = {".": GROUND, "G": GROUND, "S": GROUND, "@": WALL, "O": WALL, "T": WALL, "W": WATER}
_SCENARIO_NUMBERS = "width height start-x start-y goal-x goal-y"


def grid(cells: MapSource, connectivity: int | None = None, *, heuristic: str | None = None) -> Grid:
    """Return a map on which to pose problems.

    `cells` is a `.map` or `.npy` file, or an array indexed [y, x]: either true (or 1) where a cell is free, or the
    positive cost of entering each cell, with inf for a wall. A masked cell is a wall. `connectivity` is 4, the default,
    or 8. `heuristic="landmarks"` takes a moment to prepare, and repays it over many problems.
    """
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
    for place, line in enumerate(lines):
        key, *values = line.fields()
        if key.lower() == "map" and len(size) == 2:
            break
        if key.lower() in ("width", "height"):
            (size[key.lower()],) = line.integers(values, key)
        elif key.lower() != "type" and not (place == 0 and line.is_header()):
            raise line.error(f"expected the lines 'type', 'height', 'width' and 'map', not {line.text[:40]!r}")
    else:
        raise line.error("the file ends before the lines 'height', 'width' and 'map' are complete")
    with line:
        checked = maps.check_size(size["width"], size["height"])
    rows = [(row, row.cells().strip()) for row in lines[place + 1 :]]
    terrain_of = np.zeros(256, np.uint8)
    terrain_of[[*map(ord, _TERRAIN)]] = [*_TERRAIN.values()]
    return terrain_of[maps.symbols(rows, line, checked, "".join(_TERRAIN))]


def read(
    paths: list[Path], *, connectivity: int | None = None, map: MapSource | None = None, heuristic: str | None = None
) -> Iterator[Problem]:
    if connectivity is not None:
        check_connectivity(connectivity)
    located = cache(locate)

    @cache  # each map is held once
    def load(path: Path | None, neighbours: int) -> Grid:
        source: Any = path or map
        return grid(source, neighbours, heuristic=heuristic)

    def find_map(line: Line, name: str, usual_connectivity: int) -> Grid:
        with line:
            return load(
                located(line.path.parent, name, "map") if map is None else None, connectivity or usual_connectivity
            )

    for path in paths:
        lines = filled_lines(path)
        keys = {line.fields()[0].lower().partition(":")[0] for line in lines[:3]}
        if path.suffix.lower() == ".map" or {"type", "height"} <= keys:
            raise lines[0].error("a map holds no problems: read its .scen file, or generate problems with map=FILE")
        if keys & {"start", "goal", "goals"} or lines[0].text.lstrip().lower().startswith("map:"):
            yield _read_query(lines, find_map)
        else:
            yield from _read_scenario(lines, find_map)


def _read_query(lines: list[Line], find_map: _FindMap) -> Problem:
    entries = keyed_lines(lines, ("map", "start", "goal"), ("connectivity",))
    connectivity = 4
    if stated := entries.get("connectivity"):
        (connectivity,) = stated.integers(stated.fields(), "connectivity")
    city = find_map(entries["map"], entries["map"].text.strip(' \t,;"'), connectivity)
    ends = []
    for key in ("start", "goal"):
        with entries[key] as line:
            ends.append(line.integers(line.fields(), "x y"))
            maps.free_cell(f"the {key}", ends[-1], city.terrain)
    return replace(city.problem(*ends), name=lines[0].path.name)


def _read_scenario(lines: list[Line], find_map: _FindMap) -> Iterator[Problem]:
    rows = [line for place, line in enumerate(lines) if place > 1 or not _is_version(line)]
    if not rows:
        raise lines[0].error("the scenario holds no problems")
    for line in without_header(rows):
        fields = line.fields()
        if len(fields) < 9 or (len(fields) > 9 and is_number(fields[-8])):
            raise line.error(f"expected 'bucket map {_SCENARIO_NUMBERS} length', but the row has {len(fields)} values")
        line.reals([fields[0], fields[-1]])
        width, height, *ends = line.integers(fields[-7:-1])
        city = find_map(line, " ".join(fields[1:-7]), 8)  # a map's name may hold spaces
        if (width, height) != (city.width, city.height):
            raise line.error(f"the row is for a map of {width} × {height}, but the map is {city.width} × {city.height}")
        with line:
            yield replace(city.problem(ends[:2], ends[2:]), name=f"{line.path.name}:{line.number}")


def _is_version(line: Line) -> bool:
    key, *values = line.fields()
    if key.lower() == "version" and line.reals(values) != [1]:
        raise line.error("only 'version 1' scenarios are known")
    return key.lower() == "version"
