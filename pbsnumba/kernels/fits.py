"""The tests that are put before a user's indexing, storing and arithmetic: does it fit, or would it go wrong unseen?

Each is chosen by its arguments' types, and for most types it compiles to true.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from pbsnumba.kernels import jit

_OPERATIONS = (operator.add, operator.sub, operator.mul, operator.pow)
_IN_PLACE = dict(zip((operator.iadd, operator.isub, operator.imul, operator.ipow), _OPERATIONS, strict=True))
_DIVISIONS = (operator.floordiv, operator.mod, operator.ifloordiv, operator.imod)

OUT_OF_BOUNDS = "an index is out of bounds"
DOES_NOT_FIT = "a value does not fit the type of the array that it is stored in"
OVERFLOWS = "whole-number arithmetic overflows its type, or divides by zero"


def _compiled(choose: Callable[..., Any]) -> Callable[..., bool]:
    """Make a test of a function that is given its arguments' types, and returns the test for those, or None."""

    def test(one: Any, other: Any) -> bool:
        raise NotImplementedError("only compiled code calls this")

    def implementation(one, other):  # type: ignore[no-untyped-def]
        return choose(one, other) or (lambda one, other: True)

    overload(test, jit_options=jit.HELPER_OPTIONS, strict=False)(implementation)
    return test


def _item_type(kind: Any) -> Any:
    return types.unliteral(kind.dtype if isinstance(kind, types.Array | types.UniTuple | types.List) else kind)


def _limits(kind: Any) -> tuple[int, int]:
    limits = np.iinfo(str(kind))
    return int(limits.min), int(limits.max)


@_compiled
def _is_below(index: Any, length: Any) -> Any:
    """One item of an index, along an axis of that length."""
    if isinstance(index, types.Integer):
        if index.signed:
            return lambda index, length: -length <= index < length
        return lambda index, length: index < np.uint64(length)
    if isinstance(index, types.Array) and isinstance(index.dtype, types.Integer):
        return lambda index, length: _all_below(index.flat, length)
    if isinstance(index, types.Array):
        return lambda index, length: len(index) == length
    return None


@jit.inlined
def _all_below(indices: Any, length: int) -> bool:
    fits = True
    for index in indices:
        fits &= _is_below(index, length)
    return fits


@_compiled
def _are_below(index: Any, shape: Any) -> Any:
    """A tuple of items, each along the next axis."""
    if len(index) == 0 or len(shape) == 0:
        return None
    if isinstance(index[0], types.NoneType):
        return lambda index, shape: _are_below(index[1:], shape)
    if isinstance(index[0], types.EllipsisType):
        skipped = len(shape) - sum(not isinstance(each, types.NoneType) for each in index[1:])
        return lambda index, shape: _are_below(index[1:], shape[skipped:])
    return lambda index, shape: _is_below(index[0], shape[0]) and _are_below(index[1:], shape[1:])


@_compiled
def index_fits(container: Any, index: Any) -> Any:
    """Numba checks tuples and lists itself."""
    if isinstance(container, types.NumpyFlatType) and isinstance(index, types.Integer):
        return lambda container, index: 0 <= index < len(container)
    if not isinstance(container, types.Array) or container.ndim == 0:
        return None
    if isinstance(index, types.BaseTuple):
        return lambda container, index: _are_below(index, container.shape)
    return lambda container, index: _is_below(index, len(container))


@_compiled
def value_fits(array: Any, value: Any) -> Any:
    """A whole word may change its sign as it is stored, since bits are packed that way."""
    if isinstance(array, types.NumpyFlatType):
        array = array.array_type
    if not isinstance(array, types.Array) or not isinstance(array.dtype, types.Integer):
        return None
    item, (least, most) = _item_type(value), _limits(array.dtype)
    if isinstance(item, types.Integer):
        if array.dtype.bitwidth == 64 or (least <= _limits(item)[0] and _limits(item)[1] <= most):
            return None
    elif not isinstance(item, types.Float):
        return None
    if isinstance(value, types.Integer):
        return lambda array, value: least <= value <= most
    if isinstance(value, types.Float):
        return lambda array, value: least <= value < most + 1.0 and value == np.floor(value)
    if isinstance(value, types.Array):
        return lambda array, value: _all_fit(array, value.flat)
    return lambda array, value: _all_fit(array, value)


@jit.inlined
def _all_fit(array: Any, values: Any) -> bool:
    fits = True
    for value in values:
        fits &= value_fits(array, value)
    return fits


@_compiled
def _divisor_fits(dividend: Any, divisor: Any) -> Any:
    if isinstance(dividend, types.Integer) and isinstance(divisor, types.Integer):
        return lambda dividend, divisor: divisor != 0
    return None


@cache
def result_fits(function: Any, shapes_state: bool) -> Callable[..., bool] | None:
    """Return the test for an operator.

    Numba widens single numbers to 64 bits. Testing those would slow every loop, so that is done only where the result
    `shapes_state`, and can grow from move to move. It does not widen arrays, and unsigned numbers stay unsigned.
    """
    if function in _DIVISIONS:
        return _divisor_fits
    operation = _IN_PLACE.get(function, function)
    if operation not in _OPERATIONS:
        return None

    def choose(left: Any, right: Any) -> Any:
        items = _item_type(left), _item_type(right)
        if not all(isinstance(item, types.Integer) for item in items):
            return None
        if isinstance(left, types.Integer) and isinstance(right, types.Integer):
            return _for_numbers(operation, *items, shapes_state)
        if not all(isinstance(each, types.Array | types.Integer) for each in (left, right)):
            return None
        is_stored = function in _IN_PLACE and isinstance(left, types.Array)
        result = np.dtype(str(items[0])) if is_stored else np.result_type(*map(str, items))
        is_at_risk = result.itemsize < 8 or (shapes_state and result.kind == "i")
        return _for_arrays(operation, *_limits(result)) if is_at_risk else None

    return _compiled(choose)


def _for_numbers(operation: Any, left: Any, right: Any, shapes_state: bool) -> Any:
    if not (left.signed or right.signed):
        is_narrow = max(left.bitwidth, right.bitwidth) < 64  # np.uint64 is how one asks to wrap around
        return (lambda left, right: left >= right) if operation is operator.sub and is_narrow else None
    if not shapes_state or types.uint64 in (left, right):
        return None
    if operation is operator.pow:
        return lambda left, right: abs(float(left) ** right) < 2.0**63
    overflows = jit.OVERFLOWS[operation]
    return lambda left, right: not overflows(left, right)


def _for_arrays(operation: Any, least: int, most: int) -> Any:
    def all_fit(left, right):  # type: ignore[no-untyped-def]
        for one, other in np.nditer((left, right)):
            if not least <= operation(float(one.item()), float(other.item())) <= most:
                return False
        return True

    return all_fit


def tests_for(name: str, makes_states: bool) -> jit.Tests:
    """Return the tests for one of a user's functions. Their errors begin with its name."""
    return jit.Tests(
        indexing=(index_fits, f"{name}: {OUT_OF_BOUNDS}"),
        storing=(value_fits, f"{name}: {DOES_NOT_FIT}"),
        operation=(result_fits, f"{name}: {OVERFLOWS}"),
        makes_states=makes_states,
    )
