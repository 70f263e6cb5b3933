"""A user's tables, as copies that can never change. Equal tables share one copy."""

import copy
import weakref
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import SCRATCH

_OF_SINGLE_PRECISION = 2.0**-20
_LARGE_BYTES = 2**14

_copies = weakref.WeakValueDictionary[tuple[np.dtype[Any], str], Array]()
_digests: dict[int, str] = {}  # by the id of a frozen array, while it lasts


def frozen(array: Array) -> Array:
    if array.flags.c_contiguous and type(array) is np.ndarray and _is_read_only(array):
        return array
    if isinstance(array, np.memmap) and array.flags.c_contiguous and _is_read_only(array):
        return np.asarray(array)
    key = array.dtype, maps.digest(np.asarray(array))
    if (shared := _copies.get(key)) is None:
        shared = _copies[key] = np.array(array, order="C")
        shared.flags.writeable = False
    return shared


def _is_read_only(array: object) -> bool:
    """A read-only view still changes with the array that it shows."""
    return not isinstance(array, np.ndarray) or (not array.flags.writeable and _is_read_only(array.base))


def digest_of(array: Array) -> str:
    """Return a short name for a frozen array's contents, worked out once."""
    if id(array) not in _digests:
        _digests[id(array)] = maps.digest(array)
        weakref.finalize(array, _digests.pop, id(array), None)
    return _digests[id(array)]


def large_among(arrays: Iterable[Array]) -> list[Array]:
    """Return those that are worth sending to a worker apart from the code that reads them."""
    return [array for array in arrays if array.nbytes > _LARGE_BYTES]


def rounding_of(arrays: Iterable[Array]) -> float:
    """Return `Traits.h_rounding` for a heuristic that may read these tables."""
    return _OF_SINGLE_PRECISION * any(array.dtype == np.float32 for array in arrays)


def scratch_of(rules: object) -> Array | None:
    """Return the one array that a user's methods may write to."""
    scratch = getattr(rules, SCRATCH, None)
    return scratch if isinstance(scratch, np.ndarray) and _as_array(scratch) is not None else None


def field_of(rules: object, name: str) -> Any:
    """Return an object's attribute as compiled rules hold it."""
    if name == SCRATCH and (scratch := scratch_of(rules)) is not None:
        return np.array(scratch, order="C", ndmin=1)
    return as_field(getattr(rules, name, None))


def as_field(value: object) -> Any:
    """Return an attribute as compiled rules hold it, or None if they cannot."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, int | np.integer) else float(value)
    array = _as_array(value)
    return None if array is None else frozen(array)


def _as_array(value: object) -> Array | None:
    if not isinstance(value, np.ndarray | list | tuple | range):
        return None
    try:
        array = np.atleast_1d(value)
    except ValueError:  # its rows differ in length
        return None
    return array if array.dtype.kind in "biuf" else None


def as_it_is_now(rules: object, copy_array: Callable[[Array], Array] = frozen) -> Any:
    """Copy an object with its tables, so that a later change to them alters no problem. The rest is shared."""
    attributes = rules if isinstance(rules, tuple) else getattr(rules, "__dict__", {}).values()
    copies = {}
    for value in attributes:
        if _as_array(value) is None:
            copies[id(value)] = value
        elif value is scratch_of(rules):
            copies[id(value)] = np.array(value)
        elif isinstance(value, np.ndarray):
            copies[id(value)] = value if _is_read_only(value) else copy_array(value)
    return copy.deepcopy(rules, copies)
