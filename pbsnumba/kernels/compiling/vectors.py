"""Short vectors of numbers, which kernels keep in vector registers. In plain Python they are NumPy arrays.

A vector may be longer than a register, and the compiler then splits it. Each operation is defined to the last bit, so
its result is the same on every processor. Integers wrap around. Nothing here checks an index.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from pbsnumba.kernels.compiling.intrinsics import Array, compiles_to

type Vector = Any
type _Decorator = Callable[[Callable[..., Vector]], Callable[..., Vector]]

_INT32 = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, count: int) -> None:
        self.item, self.count = item, count
        super().__init__(f"{item}x{count}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.item).get_value_type(), kind.count))


def _vector_of(item: Any, count: Any) -> _VectorType | None:
    """The count must be a constant."""
    return _VectorType(item, count.literal_value) if isinstance(count, types.IntegerLiteral) else None


def _pointer(context: Any, builder: Any, signature: Any, args: Any, to: Any) -> Any:
    """The first two arguments are an array and a place in it."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    place = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [place]), to.as_pointer())


def _picked(builder: Any, vector: Any, places: Any) -> Any:
    places = list(places)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(places))(places))


def _spread(builder: Any, value: Any, count: int) -> Any:
    return _picked(builder, builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT32(0)), [0] * count)


def _emit_load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = context.get_value_type(signature.return_type)
    return builder.load(_pointer(context, builder, signature, args, kind), align=1, typ=kind)


@compiles_to(returns=lambda array, place, count: _vector_of(array.dtype, count), emit=_emit_load)
def load(array: Array, place: int, count: int) -> Vector:
    """Return `count` items of a flat array, from `place` on."""
    return array[place : place + count].copy()


def _emit_store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _pointer(context, builder, signature, args, args[2].type), align=1)
    return context.get_dummy_value()


@compiles_to(returns=lambda array, place, vector: types.none if array.dtype == vector.item else None, emit=_emit_store)
def store(array: Array, place: int, vector: Vector) -> None:
    array[place : place + len(vector)] = vector


def _emit_filled(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.return_type
    return _spread(builder, context.cast(builder, args[1], signature.args[1], kind.item), kind.count)


@compiles_to(returns=lambda like, value: like, emit=_emit_filled)
def filled(like: Vector, value: Any) -> Vector:
    """Return a vector of the same type and length, with `value` in each place."""
    return np.full_like(like, value)


def _itemwise(of_integers: Callable[..., Any], of_floats: Callable[..., Any]) -> _Decorator:
    """Compile a function of vectors of one type. Each emitter is given the builder and the vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return (of_floats if isinstance(signature.return_type.item, types.Float) else of_integers)(builder, *args)

    def returns(first: Any, second: Any = None, third: Any = None) -> Any:
        return first if {second, third} <= {first, None} else None

    return compiles_to(returns=returns, emit=emit)


def _choosing(comparison: str) -> _Decorator:
    return _itemwise(
        lambda builder, one, other: builder.select(builder.icmp_signed(comparison, one, other), one, other),
        lambda builder, one, other: builder.select(builder.fcmp_ordered(comparison, one, other), one, other),
    )


def _of_floats(emit: Callable[..., Any]) -> _Decorator:
    return _itemwise(lambda *_: NotImplemented, emit)


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        signature = ir.FunctionType(kind, [kind] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{kind.count}f32")
        return builder.call(function, vectors)

    return emit


@_itemwise(ir.IRBuilder.add, ir.IRBuilder.fadd)
def add(one: Vector, other: Vector) -> Vector:
    return one + other


@_itemwise(ir.IRBuilder.sub, ir.IRBuilder.fsub)
def subtract(one: Vector, other: Vector) -> Vector:
    return one - other


@_itemwise(ir.IRBuilder.mul, ir.IRBuilder.fmul)
def multiply(one: Vector, other: Vector) -> Vector:
    return one * other


@_choosing(">")
def greater(one: Vector, other: Vector) -> Vector:
    return np.maximum(one, other)


@_choosing("<")
def lesser(one: Vector, other: Vector) -> Vector:
    return np.minimum(one, other)


@_itemwise(ir.IRBuilder.ashr, lambda *_: NotImplemented)
def shift_right(vector: Vector, bits: Vector) -> Vector:
    return vector >> bits


@_of_floats(ir.IRBuilder.fdiv)
def divide(one: Vector, other: Vector) -> Vector:
    return one / other


@_of_floats(_llvm_function("sqrt"))
def square_root(vector: Vector) -> Vector:
    return np.sqrt(vector)


@_of_floats(_llvm_function("fma"))
def multiply_add(one: Vector, other: Vector, addend: Vector) -> Vector:
    return (one.astype(np.float64) * other + addend).astype(np.float32)


def _emit_where_positive(builder: Any, test: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, test.type(None)), vector, test.type(None))


@_of_floats(_emit_where_positive)
def where_positive(test: Vector, vector: Vector) -> Vector:
    """Return `vector`, with 0 wherever `test` is not above 0."""
    return np.where(test > 0, vector, np.float32(0))


def _emit_total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector, plus = args[0], builder.fadd if isinstance(signature.return_type, types.Float) else builder.add
    while half := vector.type.count // 2:
        vector = plus(_picked(builder, vector, range(half)), _picked(builder, vector, range(half, 2 * half)))
    return builder.extract_element(vector, _INT32(0))


@compiles_to(returns=lambda vector: vector.item, emit=_emit_total)
def total(vector: Vector) -> Any:
    """Add the two halves, again and again. The length must be a power of 2."""
    while half := len(vector) // 2:
        vector = vector[:half] + vector[half:]
    return vector[0]


def _emit_narrowed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.trunc(args[0], context.get_value_type(signature.return_type))


@compiles_to(returns=lambda words: _VectorType(types.int32, words.count), emit=_emit_narrowed)
def narrowed(words: Vector) -> Vector:
    """Return the low 32 bits of each word."""
    return words.astype(np.int32)


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), ir.IntType(64))


def _emit_differences(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _as_bits(builder, builder.icmp_signed("!=", *args))


@compiles_to(returns=lambda one, other: types.int64, emit=_emit_differences)
def differences(one: Vector, other: Vector) -> int:
    """Return a bit for each place at which two vectors of integers differ. They must have under 64 places."""
    return sum(1 << place for place in np.flatnonzero(one != other).tolist())


def _emit_at_most(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _as_bits(builder, builder.fcmp_ordered("<=", *args))


@compiles_to(returns=lambda one, other: types.int64, emit=_emit_at_most)
def at_most(one: Vector, other: Vector) -> int:
    """As `differences`, for the places at which one vector of floats is at most the other."""
    return sum(1 << place for place in np.flatnonzero(one <= other).tolist())


def _emit_pair_products(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    weights, count = args[2], args[2].type.count
    pair = builder.load(_pointer(context, builder, signature, args, _INT32), align=1, typ=_INT32)
    pairs, wide = builder.bitcast(_spread(builder, pair, count // 2), weights.type), ir.VectorType(_INT32, count)
    products = builder.mul(builder.sext(pairs, wide), builder.sext(weights, wide))
    return builder.add(_picked(builder, products, range(0, count, 2)), _picked(builder, products, range(1, count, 2)))


@compiles_to(
    returns=lambda array, place, weights: _VectorType(types.int32, weights.count // 2), emit=_emit_pair_products
)
def pair_products(array: Array, place: int, weights: Vector) -> Vector:
    """Return the dot product of `array[place : place + 2]` with each pair of weights, from 16 bits to 32."""
    return weights.reshape(-1, 2).astype(np.int32) @ array[place : place + 2].astype(np.int32)
