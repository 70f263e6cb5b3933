"""A user's arrays, checked; and what a search wants to know of a domain's costs."""

import math
from collections.abc import Sequence

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array

COST_LIMIT = 1e100  # of one move: no sum or product in a search can then overflow


def has_mask(values: object) -> bool:
    """Whether an array, or a row in a list, has masked entries. `np.asarray` would give what lies under the mask."""
    rows = values if isinstance(values, list | tuple) else [values]
    return any(isinstance(row, np.ma.MaskedArray) and np.ma.is_masked(row) for row in rows)


def read_only(array: Array) -> Array:
    """Return a view for users to look at. The rules keep the array itself, as Numba compiles anew for such a view."""
    view = array.view()
    view.flags.writeable = False
    return view


def numbers(name: str, values: object, dimensions: int | tuple[int, ...], *, whole: bool = False) -> Array:
    """Return a user's list or array as a numeric array of so many dimensions, which may share its memory."""
    if has_mask(values):
        raise InputError(f"a masked entry has no value, but there is one in {name}")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "biuf" or array.ndim not in (
        dimensions if isinstance(dimensions, tuple) else (dimensions,)
    ):
        wanted = {0: "number", 2: "2-dimensional array of numbers"}.get(np.min(dimensions), "list of numbers")
        raise InputError(f"{name} must be a {wanted}, not {array.dtype} of shape {array.shape}")
    if whole and array.dtype.kind == "f" and not (exact := (array == np.floor(array)) & (abs(array) < 2**53)).all():
        raise InputError(f"{name} must hold whole numbers, not {array[~exact][0]}")
    return array.astype(np.int64, copy=False) if whole else array


def cost_unit(costs: Array) -> float:
    """Return the greatest common divisor of some finite costs if all are whole, else 0."""
    return float(np.gcd.reduce(costs.astype(np.int64))) if max_whole_cost(costs) < 2**53 else 0.0


def max_whole_cost(costs: Array) -> float:
    """Return the greatest of some finite costs if all are whole, else infinity, as `Traits` wants it."""
    return float(costs.max(initial=0)) if (costs == np.floor(costs)).all() else math.inf


def is_permutation(values: Sequence[float]) -> bool:
    """Whether some numbers count from 0 or from 1, in any order."""
    return bool(values) and sorted(values) in (list(range(len(values))), list(range(1, len(values) + 1)))


def require_permutation(item: str, values: Array, first: int, place: str, span: str) -> None:
    """`place` ends the message for a repeated item, and `span` that for one out of range."""
    seen = set()
    for value in values.ravel().tolist():
        if value in seen:
            raise InputError(f"{item} {value} is repeated{place}")
        if not first <= value < first + values.size:
            raise InputError(f"{item} {value} is out of range: {span}")
        seen.add(value)
