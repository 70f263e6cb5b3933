"""What kernels need and Numba lacks. Each is a Python function with a compiled form that is written in LLVM IR."""

import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

Array = NDArray[Any]

# In a kernel, `int` keeps an unsigned type, and a variable that is given both uint64 and int64 becomes a float.
# Indices are cast the other way, with np.uint32, which spares Numba the test for a negative one.
signed: Callable[[Any], int] = cast(Any, np.int64)


def compiles_to[Function: Callable[..., Any]](
    *, returns: Any, emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    """Give a Python function a compiled form. `returns` maps argument types to a type.

    Python cannot call Numba's own `intrinsic`, and an `overload` around one is one more function to compile.
    """

    def register(function: Function) -> Function:
        @type_callable(function)  # type: ignore[untyped-decorator]
        def typer(context: Any) -> Any:
            return returns

        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def _emit_clock(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # CPython's own performance counter needs no GIL, and exists wherever Python does.
    now = cgutils.alloca_once(builder, ir.IntType(64))
    function_type = ir.FunctionType(ir.IntType(32), [now.type])
    builder.call(cgutils.get_or_insert_function(builder.module, function_type, "PyTime_PerfCounterRaw"), [now])
    return builder.fmul(builder.sitofp(builder.load(now), ir.DoubleType()), ir.DoubleType()(1e-9))


@compiles_to(returns=lambda: types.float64, emit=_emit_clock)
def clock() -> float:
    return time.perf_counter()


def _emit_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    offset = builder.mul(index, builder.extract_value(array.strides, 0))
    address = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    i32 = ir.IntType(32)
    function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    builder.call(function, [address, i32(0), i32(3), i32(1)])  # for reading, into every level, as data
    return context.get_dummy_value()


@compiles_to(returns=lambda array, index: types.none, emit=_emit_prefetch)
def prefetch(array: Array, index: Any) -> None:
    """Start fetching `array[index]` into the cache. An index out of range does no harm."""


def _emit_seldom(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function_type = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
    expect = cgutils.get_or_insert_function(builder.module, function_type, "llvm.expect.i1")
    return builder.call(expect, [context.cast(builder, args[0], signature.args[0], types.boolean), cgutils.false_bit])


@compiles_to(returns=lambda condition: types.boolean, emit=_emit_seldom)
def seldom(condition: Any) -> bool:
    """Return a condition, and tell the compiler to keep its registers for the case that it is false."""
    return bool(condition)


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(context.cast(builder, args[0], signature.args[0], types.int64), cgutils.true_bit)


@compiles_to(returns=lambda word: types.int64, emit=_emit_lowest_bit)
def lowest_bit(word: Any) -> int:
    """Return the position of the lowest set bit of a word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


def _emit_bit_count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(context.cast(builder, args[0], signature.args[0], types.int64))


@compiles_to(returns=lambda word: types.int64, emit=_emit_bit_count)
def bit_count(word: Any) -> int:
    """Return how many bits are set in a word that is not negative."""
    return int(word).bit_count()


def _emit_bit_field(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    word, shift, mask = (context.cast(builder, *each, types.int64) for each in zip(args, signature.args, strict=True))
    return builder.and_(builder.lshr(word, shift), mask)


@compiles_to(returns=lambda word, shift, mask: types.int64, emit=_emit_bit_field)
def bit_field(word: Any, shift: Any, mask: int) -> int:
    """Return `word >> shift & mask`, for a field that lies within the word. AVX2 has no signed shift of words."""
    return word >> shift & mask


def _emit_as_bytes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, args[0])
    return _array_at(context, builder, signature.return_type, words.data, builder.mul(words.nitems, words.itemsize))


@compiles_to(returns=lambda words: types.uint8[::1], emit=_emit_as_bytes)
def as_bytes(words: Array) -> Array:
    """View a state's words as bytes."""
    return words.view(np.uint8)


def _emit_view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words, template = (context.make_array(signature.args[each])(context, builder, args[each]) for each in (0, 1))
    return _array_at(context, builder, signature.return_type, words.data, template.nitems)


@compiles_to(returns=lambda words, template: template.copy(readonly=True), emit=_emit_view)
def to_read(words: Array, template: Array) -> Array:
    """View a state's words as an array like `template`. Python gets wide items, so that sums are as in a kernel."""
    return to_write(words, template).astype(np.int64)


@compiles_to(returns=lambda words, template: template, emit=_emit_view)
def to_write(words: Array, template: Array) -> Array:
    return words.view(template.dtype)[: len(template)]


def _emit_is_integer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant(types.boolean, not isinstance(signature.args[0], types.Float))


@compiles_to(returns=lambda number: types.boolean, emit=_emit_is_integer)
def is_integer(number: float) -> bool:
    """Tell by the type, not the value."""
    return not isinstance(number, float)


SCRATCH_WORDS = 256


def _emit_scratch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    length = signature.args[0].literal_value if args else SCRATCH_WORDS
    words = cgutils.alloca_once(builder, ir.IntType(64), size=length)
    return _array_at(context, builder, signature.return_type, words, context.get_constant(types.intp, length))


def _scratch_type(length: Any = None) -> Any:
    return types.int64[::1] if length is None or isinstance(length, types.IntegerLiteral) else None


@compiles_to(returns=_scratch_type, emit=_emit_scratch)
def scratch(length: int = SCRATCH_WORDS) -> Array:
    """Return a constant number of unset integers on the stack. They last until the calling function returns."""
    return np.empty(length, np.int64)


def _emit_bitcast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@compiles_to(returns=lambda number: types.int64, emit=_emit_bitcast)
def bits_of(number: float) -> int:
    """Return a float's bits. Those of non-negative floats sort as the floats do."""
    return signed(np.float64(number).view(np.int64))  # unlike Python's own integers, it wraps around


@compiles_to(returns=lambda bits: types.float64, emit=_emit_bitcast)
def float_of(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))


def _emit_call_back(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kinds, values = signature.args[1].types, cgutils.unpack_tuple(builder, args[1])
    function = builder.inttoptr(args[0], context.call_conv.get_function_type(types.float64, kinds).as_pointer())
    status, value = context.call_conv.call_function(builder, function, types.float64, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return value


class _Callbacks(dict[int, Callable[..., float]]):
    def __repr__(self) -> str:
        """A kernel's key in the cache spells out every global that it names, and no machine code depends on these."""
        return "callbacks"


callbacks = _Callbacks()  # by address


@compiles_to(returns=lambda address, arguments: types.float64, emit=_emit_call_back)
def call_back(address: int, arguments: tuple[Any, ...]) -> float:
    """Call the function that `cache.address_of` has placed at an address. The types must be those given there."""
    return float(callbacks[int(address)](*arguments))


def _array_at(context: Any, builder: Any, array_type: Any, address: Any, length: Any) -> Any:
    array = context.make_array(array_type)(context, builder)
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    data = builder.bitcast(address, array.data.type)
    context.populate_array(array, data=data, shape=[length], strides=[item_size], itemsize=item_size, meminfo=None)
    return array._getvalue()
