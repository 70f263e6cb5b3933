"""From a user's array or image to a map's free cells and their costs."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.own.references import resolved
from pbsnumba.domains.values import COST_LIMIT, has_mask, numbers, read_only
from pbsnumba.errors import FileError, InputError, one_of
from pbsnumba.kernels.compiling import Array

type FreeLike = Callable[[Array], ArrayLike] | ArrayLike  # or FILE.py:NAME

IMAGE_SUFFIXES = (".png", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".jpg", ".jpeg")
HOW_TO_SAY_FREE = (
    "say which cells are free: free=0 for an occupancy grid or a maze whose walls are 1, free=255 for an image, or a "
    "function such as free=lambda cells: cells > 250"
)

_IMAGE_FORMATS = ("PNG", "PPM", "BMP", "GIF", "TIFF", "JPEG")  # in Pillow's words; PPM covers PGM and PBM
_IF_ZERO_IS_FREE = "; if 0 marks the free cells, make the map with free=0"
_MARKS_OF_FREE = (0, 1, 254, 255)  # in occupancy grids, masks, ROS's images and other images


class Cells(NamedTuple):
    is_free: Array
    costs: Array | None = None  # inf at walls; None if every step costs 1
    wall_advice: str = ""


def read_image(path: Path, holds_costs: bool) -> Array:
    """Return its grey levels, the way up that a viewer shows it. Those of more than 8 bits are kept as they are."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=_IMAGE_FORMATS) as image:
            maps.check_size(*image.size)
            stretch = _stretch_of(image) if holds_costs else 1
            ImageOps.exif_transpose(image, in_place=True)
            levels = np.asarray(image if image.mode[0] in "IF" else image.convert("L"))
            return levels if stretch == 1 else np.round(levels / stretch)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise FileError(f"{path}: not a readable image: {getattr(error, 'strerror', None) or error}") from None


def _stretch_of(image: Any) -> float:
    """A PGM file states its greatest level, which Pillow takes to white."""
    is_stretched = image.format == "PPM" and image.mode in ("L", "I") and image.tile[0].codec_name != "raw"
    return (255 if image.mode == "L" else 65535) / image.tile[0].args[-1] if is_stretched else 1


def cells_of(values: Any, free: FreeLike | None, cost: str | None) -> Cells:
    """NaN, inf and a masked entry are walls, whatever `free` says."""
    one_of("cost", cost, (None, "unit", "cell"))
    if free is None and type(values) is np.ndarray and values.dtype == bool and values.ndim == 2:  # with no copy
        maps.check_size(*values.shape[::-1])
        return Cells(values, wall_advice=_IF_ZERO_IS_FREE)
    array, has_value = _array_of(values, may_have_colours=free is not None)
    if free is None:
        return _as_they_are(array, has_value, cost)
    is_free = _picked_by(resolved(free), array) & has_value
    if not is_free.any():
        raise InputError(f"free= picks no cell; the map holds {_listed(array)}")
    if (cost or _meant_cost(array, is_free, has_value)) == "unit":
        return Cells(is_free)
    return Cells(is_free, _checked_costs(array, is_free, "Leave it out of free=, or pass cost='unit'"))


def _as_they_are(array: Array, has_value: Array, cost: str | None) -> Cells:
    if array.dtype == bool or ((array == 0) | (array == 1) | ~has_value).all():
        return Cells(array.astype(bool, copy=False) & has_value, wall_advice=_IF_ZERO_IS_FREE)
    if cost == "unit":
        raise InputError(f"the map holds other values than 0 and 1, so for unit costs {HOW_TO_SAY_FREE}")
    return Cells(has_value, _checked_costs(array, has_value, f"Otherwise {HOW_TO_SAY_FREE}"))


def _array_of(values: Any, may_have_colours: bool) -> tuple[Array, Array]:
    """Return the numbers, and which cells have one."""
    is_masked = None
    if has_mask(values):
        is_masked = np.array([np.ma.getmaskarray(row) for row in values])
        values = [np.ma.getdata(row) for row in values]
    array = numbers("the map", values, (2, 3))
    if array.ndim == 3 and not may_have_colours:
        raise InputError(
            f"the map must be a 2-dimensional array of numbers, not of shape {array.shape}. For an image in colour, "
            "pass a function such as free=lambda cells: cells[..., 0] > 200; for voxels, see examples/voxels.py"
        )
    maps.check_size(array.shape[1], array.shape[0])
    has_value = array < math.inf if array.dtype.kind == "f" else np.ones(array.shape, bool)
    if is_masked is not None:
        has_value &= ~is_masked
    return array, has_value.all(axis=2) if array.ndim == 3 else has_value


def _picked_by(free: Any, array: Array) -> Array:
    if isinstance(free, str):
        raise InputError(f"free= is a number, a list of numbers, a function or FILE.py:NAME, not {free!r}")
    if callable(free):
        picked = np.ma.filled(free(read_only(array)), False)
    elif (picked := numbers("free=", list(free) if isinstance(free, set) else free, (0, 1, 2))).ndim < 2:
        picked = np.isin(array, picked.astype(array.dtype) if array.dtype.kind == "f" else picked)  # as 0.2 in float32
    if picked.dtype != bool or picked.shape != array.shape[:2]:
        raise InputError(
            f"free= must give a boolean for each cell, in the shape {array.shape[:2]}, not {picked.dtype} of shape "
            f"{picked.shape}; pass a function such as lambda cells: cells{'[..., 0]' * (array.ndim == 3)} == 0"
        )
    return picked


def _meant_cost(array: Array, is_free: Array, has_value: Array) -> str:
    """Tell whether the values of the free cells only mark them as free, or are costs. Refuse to guess."""
    if array.ndim == 3:
        return "unit"
    values = array[is_free]
    least, most = values.min(), values.max()
    if least == most and (least < 0 or least in _MARKS_OF_FREE):
        return "unit"
    is_no_cost = (array < 0) | ~has_value
    if least > 0 and (is_free | is_no_cost).all():  # a raster, with a mark such as −9999 where it has no data
        return "cell"
    raise InputError(
        f"the free cells hold {_listed(values)}: pass cost='cell' if those are the costs of entering them, or "
        "cost='unit' if every step costs 1"
    )


def _checked_costs(array: Array, is_free: Array, advice: str) -> Array | None:
    if array.ndim == 3:
        raise InputError("a cell's cost is one number, so cost='cell' needs a 2-dimensional array")
    costs = array.astype(np.float64, order="C")
    if (bad := is_free & ~((costs >= 1 / COST_LIMIT) & (costs <= COST_LIMIT))).any():
        y, x = np.argwhere(bad)[0]
        raise InputError(
            f"cell ({x}, {y}) costs {costs[y, x]:g}; a cost must be positive, from {1 / COST_LIMIT:g} to "
            f"{COST_LIMIT:g}, or inf or NaN for a wall. {advice}"
        )
    if ((costs == 1) | ~is_free).all():
        return None
    costs[~is_free] = math.inf
    return costs


def _listed(values: Array) -> str:
    found = np.unique(values)
    if len(found) > 5:
        return f"values from {np.nanmin(found):g} to {np.nanmax(found):g}"
    return ", ".join(f"{value:g}" for value in found)
