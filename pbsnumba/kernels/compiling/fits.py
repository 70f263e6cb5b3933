"""The tests that are put before a user's indexing, storing and arithmetic: does it fit, or would it go wrong unseen?

Each is chosen by its arguments' types, and for most types it compiles to true.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from pbsnumba.kernels.compiling.checks import Tests
from pbsnumba.kernels.compiling.helpers import inlined
from pbsnumba.kernels.compiling.user_functions import HELPER_OPTIONS

_OPERATIONS = (operator.add, operator.sub, operator.mul, operator.pow)
_IN_PLACE = dict(zip((operator.iadd, operator.isub, operator.imul, operator.ipow), _OPERATIONS, strict=True))
_DIVISIONS = (operator.floordiv, operator.mod, operator.ifloordiv, operator.imod)
_FUNCTIONS = dict(zip(("add", "subtract", "multiply", "power"), _OPERATIONS, strict=True))
_CASTS = ("int8", "int16", "int32")

OUT_OF_BOUNDS = "an index is out of bounds"
DOES_NOT_FIT = "a value does not fit the type of the array that it is stored in"
OVERFLOWS = "whole-number arithmetic overflows its type, or divides by zero"
NUMPY_FAILS = "in a call of NumPy, a whole number overflows its type or an index is out of bounds"


def _compiled(choose: Callable[..., Any]) -> Callable[..., Any]:
    """Make a test of a function that is given its arguments' types, and returns the test for those, or None."""

    def test(one: Any, other: Any) -> bool:
        raise NotImplementedError("only compiled code calls this")

    def implementation(one, other):  # type: ignore[no-untyped-def]
        return choose(one, other) or (lambda one, other: True)

    overload(test, jit_options=HELPER_OPTIONS, strict=False)(implementation)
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


@inlined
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


@inlined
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
        dimensions = max(getattr(each, "ndim", 0) for each in (left, right))
        is_at_risk = result.itemsize < 8 or (shapes_state and result.kind == "i")
        return _for_arrays(operation, *_limits(result), dimensions) if is_at_risk else None

    return _compiled(choose)


def _overflow_test(instruction: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_value(getattr(builder, f"{instruction}_with_overflow")(*args), 1)

    return intrinsic(lambda typing, left, right: (types.boolean(types.int64, types.int64), emit))


_OVERFLOW_TESTS = {
    operator.add: _overflow_test("sadd"),
    operator.sub: _overflow_test("ssub"),
    operator.mul: _overflow_test("smul"),
}


def _for_numbers(operation: Any, left: Any, right: Any, shapes_state: bool) -> Any:
    if not (left.signed or right.signed):
        is_narrow = max(left.bitwidth, right.bitwidth) < 64  # np.uint64 is how one asks to wrap around
        return (lambda left, right: left >= right) if operation is operator.sub and is_narrow else None
    if not shapes_state or types.uint64 in (left, right):
        return None
    if operation is operator.pow:
        return lambda left, right: abs(float(left) ** right) < 2.0**63
    overflows = _OVERFLOW_TESTS[operation]
    return lambda left, right: not overflows(left, right)


def _for_arrays(operation: Any, least: int, most: int, dimensions: int) -> Any:
    def in_a_row(left, right):  # type: ignore[no-untyped-def]
        fits = True
        for place in range(max(np.size(left), np.size(right)) if np.size(left) and np.size(right) else 0):
            fits &= least <= operation(_item(left, place), _item(right, place)) <= most
        return fits

    def as_a_whole(left, right):  # type: ignore[no-untyped-def]
        results = operation(left * 1.0, right * 1.0)
        return np.all((least <= results) & (results <= most))

    return in_a_row if dimensions == 1 else as_a_whole  # the first makes no new array


@_compiled
def _item(values: Any, place: Any) -> Any:
    """A number, or an array of one, stands for a whole row."""
    if isinstance(values, types.Array) and values.ndim:
        return lambda values, place: float(values[min(place, len(values) - 1)])
    return lambda values, place: float(values.item())


@_compiled
def bits_fit(array: Any, value: Any) -> Any:
    """The result of a bit operation may use the sign bit, but no higher one."""
    if isinstance(array, types.Array) and isinstance(array.dtype, types.Integer) and isinstance(value, types.Integer):
        span = 2**array.dtype.bitwidth
        return (lambda array, value: -span <= value < span) if array.dtype.bitwidth < 64 else None
    return lambda array, value: value_fits(array, value)


@cache
def call_fits(name: str) -> Callable[..., bool] | None:
    """Return the test for a NumPy function or an array's method. It is given the module or array, and the arguments."""
    if name not in (*_FUNCTIONS, *_CASTS, "square", "diff", "astype", "fill", "take"):
        return None
    operation = _FUNCTIONS.get(name, operator.sub if name == "diff" else operator.mul)
    fits, narrow = result_fits(operation, False), np.zeros(0, name if name in _CASTS else int)
    assert fits

    def choose(owner: Any, arguments: Any) -> Any:
        if isinstance(owner, types.Array) and len(arguments) == 1:
            return {
                "astype": lambda owner, arguments: value_fits(owner.astype(arguments[0]), _whole(owner, 0)),
                "fill": lambda owner, arguments: value_fits(owner, arguments[0]),
                "take": lambda owner, arguments: _is_below(arguments[0], owner.size),
            }.get(name)
        if not (isinstance(owner, types.Module) and owner.pymod is np and len(arguments)):
            return None
        if name in _FUNCTIONS and len(arguments) == 2:
            return lambda owner, arguments: fits(arguments[0], arguments[1])
        if name in _FUNCTIONS and len(arguments) == 3:
            return lambda owner, arguments: value_fits(
                arguments[2], _whole(operation(1.0 * arguments[0], arguments[1]), 0)
            )
        if name == "square":
            return lambda owner, arguments: fits(arguments[0], arguments[0])
        if name == "diff" and isinstance(arguments[0], types.Array):
            return lambda owner, arguments: fits(arguments[0][..., 1:], arguments[0][..., :-1])
        return (lambda owner, arguments: value_fits(narrow, _whole(arguments[0], 0))) if name in _CASTS else None

    return _compiled(choose)


@_compiled
def _whole(values: Any, unused: Any) -> Any:
    """A cast is how one asks to drop a fraction."""
    if isinstance(_item_type(values), types.Float):
        return lambda values, unused: np.trunc(values)
    return lambda values, unused: values


def tests_for(name: str, makes_states: bool) -> Tests:
    """Return the tests for one of a user's functions. Their errors begin with its name."""
    return Tests(
        indexing=(index_fits, f"{name}: {OUT_OF_BOUNDS}"),
        storing=(value_fits, f"{name}: {DOES_NOT_FIT}"),
        storing_bits=(bits_fit, f"{name}: {DOES_NOT_FIT}"),
        operation=(result_fits, f"{name}: {OVERFLOWS}"),
        call=(call_fits, f"{name}: {NUMPY_FAILS}"),
        makes_states=makes_states,
    )
