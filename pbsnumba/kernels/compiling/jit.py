"""Everything that touches Numba's internals: compiler options, methods on NamedTuples, intrinsics, machine code."""

import contextlib
import gc
import operator
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple, TypeVar, cast

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba import _dynfunc, types
from numba.core import cgutils, config
from numba.core import ir as numba_ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.environment import Environment
from numba.core.errors import NumbaError
from numba.core.ir_utils import build_definitions
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, builtin_registry, infer_getattr
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import intrinsic, lower_builtin, register_jitable, type_callable
from numpy.typing import NDArray

from pbsnumba.errors import InputError

Array = NDArray[Any]
Kernel = Callable[..., int]
Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# In a kernel, `int` keeps an unsigned type, and a variable that is given both uint64 and int64 becomes a float.
# Indices are cast the other way, with np.uint32, which spares Numba the test for a negative one.
signed: Callable[[Any], int] = cast(Any, np.int64)

# Without reference counts (`_nrt`) a kernel cannot allocate, and passing an array costs nothing.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True}
_RECIPE = 5  # raise it when this module or `fits` comes to make other machine code of the same source
_methods: dict[tuple[type, str], FunctionType] = {}
_callable: set[object] = set()

# What a user's method may have to return.
NUMBER, WHOLE, TRUTH, NOTHING = "a number", "a whole number", "true or false", "nothing"
_TYPES = {
    NUMBER: (types.Integer, types.Float, types.Boolean),
    WHOLE: types.Integer,
    TRUTH: (types.Boolean, types.Integer),
    NOTHING: types.NoneType,
}


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A helper only ever runs inside a kernel. Making machine code of each as well would only add to the wait."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _HelperLibrary(target.codegen(), "helper"), *rest)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`. Python can still call it too."""
    if function not in _callable:
        _callable.add(function)
        register_jitable(**HELPER_OPTIONS)(function)
    return function


HELPER_OPTIONS = _INLINED | {"pipeline_class": _HelperCompiler}


class UserCodeError(InputError):
    """A test in a user's function has failed. The message begins with the function's name."""


class Tests(NamedTuple):
    """What to test in a user's function. Each test comes with the message for its failure."""

    indexing: tuple[Callable[..., bool], str]  # of a container and an index
    storing: tuple[Callable[..., bool], str]  # of an array and a value
    storing_bits: tuple[Callable[..., bool], str]  # the same, if the value is the result of a bit operation
    call: tuple[
        Callable[..., Any], str
    ]  # from the name in `owner.name(…)`, to a test of the owner and arguments, or None
    operation: tuple[Callable[..., Any], str]  # from an operator and whether it shapes a state, to a test or None
    makes_states: bool  # what the function stores or returns may end up in a state


def from_user(function: FunctionType, returns: str | None, tests: Tests | None, is_recursive: bool) -> Any:
    """Return what kernels may call for a user's function, which may allocate.

    A typing mistake in it raises a short `InputError`.
    """

    class Explaining(Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            (pipeline,) = super().define_pipelines()
            if tests:
                self.state.tests = tests
                pipeline.add_pass_after(_InsertTests, InlineClosureLikes)
                pipeline.finalize()
            return [pipeline]

        def compile_extra(self, source: FunctionType) -> Any:
            try:
                result = super().compile_extra(source)
            except NumbaError as error:
                raise InputError(_explain(function, error)) from None
            if returns and not isinstance(found := result.signature.return_type, _TYPES[returns]):
                raise InputError(f"{place_of(function)}: it must return {returns}, not {_spelled(str(found))}")
            return result

    if is_recursive:  # and so cannot be inlined
        return numba.njit(**_OPTIONS | {"_nrt": True}, pipeline_class=Explaining)(function)
    _callable.add(function)
    return register_jitable(**_INLINED | {"_nrt": True}, pipeline_class=Explaining)(function)


_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.pow, operator.floordiv, operator.mod}
_ARITHMETIC |= {getattr(operator, f"i{function.__name__}") for function in _ARITHMETIC}
_BIT_OPERATIONS = {
    operator.and_,
    operator.or_,
    operator.xor,
    operator.iand,
    operator.ior,
    operator.ixor,
    operator.invert,
}


@register_pass(mutates_CFG=False, analysis_only=False)
class _InsertTests(FunctionPass):  # type: ignore[misc]
    """Unlike Numba's own check of indices, these name the function, and see overflow too."""

    _name = "pbsnumba_insert_tests"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        tests, blocks = state.tests, state.func_ir.blocks
        shaping = _sources_of_stored_values(blocks) if tests.makes_states else set()
        definitions = build_definitions(blocks)
        for block in blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                value = statement.value if isinstance(statement, numba_ir.Assign) else None
                operation = value.op if isinstance(value, numba_ir.Expr) else None
                if isinstance(statement, numba_ir.SetItem):
                    _require(block, *tests.indexing, statement.target, statement.index)
                    is_bits = any(map(_is_bit_operation, definitions[statement.value.name]))
                    _require(
                        block, *tests.storing_bits if is_bits else tests.storing, statement.target, statement.value
                    )
                elif value and operation == "call":
                    _require_call(block, tests, value, definitions[value.func.name])
                elif value and operation == "getitem":
                    _require(block, *tests.indexing, value.value, value.index)
                elif value and operation in ("binop", "inplace_binop"):
                    _require_result(block, tests, value, statement.target.name in shaping)
                block.append(statement)
        state.typingctx.refresh()  # some tests are new to it
        state.func_ir._definitions = build_definitions(blocks)
        return True


def _is_bit_operation(value: Any) -> bool:
    return getattr(value, "op", "") in ("binop", "inplace_binop", "unary") and value.fn in _BIT_OPERATIONS


def _require_call(block: Any, tests: Tests, call: Any, callees: list[Any]) -> None:
    test_for, message = tests.call
    if len(callees) == 1 and getattr(callees[0], "op", "") == "getattr" and (test := test_for(callees[0].attr)):
        call.args = [_assign(block, each, each.loc) for each in call.args]
        arguments = _assign(block, numba_ir.Expr.build_tuple(call.args, call.loc), call.loc)
        _require(block, test, message, callees[0].value, arguments)


def _require_result(block: Any, tests: Tests, operation: Any, shapes_state: bool) -> None:
    test_for, message = tests.operation
    if test := test_for(operation.fn, shapes_state):
        # Numba would fuse array operations on its temporaries, and take them away from the test.
        operation.lhs, operation.rhs = (_assign(block, each, each.loc) for each in (operation.lhs, operation.rhs))
        _require(block, test, message, operation.lhs, operation.rhs)


def _sources_of_stored_values(blocks: dict[int, Any]) -> set[str]:
    """Return the variables whose values flow into one that is stored or returned, but not as an index or as bits."""
    statements = [statement for block in blocks.values() for statement in block.body]
    waiting = [each.value for each in statements if isinstance(each, numba_ir.SetItem | numba_ir.Return)]
    assignments = [each for each in statements if isinstance(each, numba_ir.Assign)]
    waiting += [each.target for each in assignments if getattr(each.value, "op", "") == "inplace_binop"]
    definitions, found = build_definitions(blocks), set[str]()
    while waiting:
        if (name := waiting.pop().name) not in found:
            found.add(name)
            waiting += [source for value in definitions[name] for source in _sources(value)]
    return found


def _sources(value: Any) -> list[Any]:
    if not isinstance(value, numba_ir.Expr):
        return [value] if isinstance(value, numba_ir.Var) else []
    if value.op in ("binop", "inplace_binop") and value.fn not in _ARITHMETIC:
        return []
    return [value.value] if value.op == "getitem" else value.list_vars()


def _assign(block: Any, value: Any, place: Any) -> Any:
    variable = block.scope.redefine("tested", place)
    block.append(numba_ir.Assign(value, variable, place))
    return variable


def _require(block: Any, test: Callable[..., bool], message: str, *arguments: Any) -> None:
    """Append `if not test(*arguments): raise UserCodeError(message)`."""
    place = arguments[0].loc
    for function in test, _raiser(message):
        callee = _assign(block, numba_ir.Global("test", function, place), place)
        arguments = (_assign(block, numba_ir.Expr.call(callee, arguments, (), place), place),)


@cache
def _raiser(message: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(args[0])):
            context.call_conv.return_user_exc(builder, UserCodeError, (message,))
        return context.get_dummy_value()

    return intrinsic(lambda typing, passes: (types.none(types.boolean), emit))


def _overflow_test(instruction: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_value(getattr(builder, f"{instruction}_with_overflow")(*args), 1)

    return intrinsic(lambda typing, left, right: (types.boolean(types.int64, types.int64), emit))


OVERFLOWS = {
    operator.add: _overflow_test("sadd"),
    operator.sub: _overflow_test("ssub"),
    operator.mul: _overflow_test("smul"),
}


def place_of(function: FunctionType, line: int | None = None) -> str:
    return f"{function.__qualname__} ({function.__code__.co_filename}, line {line or function.__code__.co_firstlineno})"


def _explain(function: FunctionType, error: NumbaError) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = re.findall(rf'File ".*{re.escape(Path(function.__code__.co_filename).name)}", line (\d+)', text)
    cause = next(line for line in text.splitlines() if line.strip() and not line.startswith("Failed in"))
    if call := re.search(r">>> (.*)", text) if cause.startswith("No implementation") else None:
        cause = f"there is no {call[1]}" + "; only `child` may be changed" * call[1].startswith("setitem(readonly")
    if unknown := re.match(r"Unknown attribute '(?:own(?=_))?(\w+)' of type \w+_[0-9a-f]{12}", cause):
        cause = f"self.{unknown[1]} is not there, or is not a number, an array of numbers or a plain method"
    return f"{place_of(function, int(lines[0]) if lines else None)}: Numba cannot compile it: {_spelled(cause)[:300]}"


def _spelled(text: str) -> str:
    return re.sub(r"OptionalType\((\w+)\)", r"\1 or None", text).replace("none", "None")


def public_members(cls: type) -> dict[str, Any]:
    """Return the attributes that a class defines or inherits from classes other than Python's own."""
    bases = [base for base in reversed(cls.__mro__) if base.__module__ != "builtins"]
    return {name: member for base in bases for name, member in vars(base).items() if not name.startswith("_")}


def with_defaults[Class: type](cls: Class, defaults: type) -> Class:
    """Give a class the methods of `defaults` that it lacks. A NamedTuple can have no second base."""
    for name, method in public_members(defaults).items():
        if not hasattr(cls, name):
            setattr(cls, name, method)
    return cls


def inlined_methods[Class: type](cls: Class) -> Class:
    """Let kernels call the methods of a NamedTuple class. The call is resolved by type, and inlined."""
    for name, member in public_members(cls).items():
        if isinstance(member, FunctionType):
            _methods[cls, name] = inlined(member)
            lower_builtin((cls, name), types.VarArg(types.Any))(partial(_emit_method_call, member))
    return cls


def _emit_method_call(method: FunctionType, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function = context.typing_context.resolve_value_type(method)
    call = context.get_function(function, context.typing_context.resolve_function_type(function, signature.args, {}))
    context.add_linking_libs(getattr(call, "libs", ()))
    return call(builder, args)


@infer_getattr
class _MethodTyping(AttributeTemplate):  # type: ignore[misc]
    """`overload_method` would allow each name just one signature, whatever the class."""

    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        key = owner.instance_class, name
        if (method := _methods.get(key)) is None:
            return None

        def generic(template: Any, args: Any, keywords: Any) -> Any:
            function = self.context.resolve_value_type(method)
            return self.context.resolve_function_type(function, (owner, *args), keywords).as_method()

        return types.BoundFunction(type(name, (AbstractTemplate,), {"key": key, "generic": generic}), owner)


def _compiles_to(*, returns: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a Python function a compiled form that is written in LLVM IR. `returns` maps argument types to a type."""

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


@_compiles_to(returns=lambda: types.float64, emit=_emit_clock)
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


@_compiles_to(returns=lambda array, index: types.none, emit=_emit_prefetch)
def prefetch(array: Array, index: Any) -> None:
    """Start fetching `array[index]` into the cache. An index out of range does no harm."""


def _emit_seldom(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function_type = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
    expect = cgutils.get_or_insert_function(builder.module, function_type, "llvm.expect.i1")
    return builder.call(expect, [context.cast(builder, args[0], signature.args[0], types.boolean), cgutils.false_bit])


@_compiles_to(returns=lambda condition: types.boolean, emit=_emit_seldom)
def seldom(condition: Any) -> bool:
    """Return a condition, and tell the compiler to keep its registers for the case that it is false."""
    return bool(condition)


def _emit_lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(context.cast(builder, args[0], signature.args[0], types.int64), cgutils.true_bit)


@_compiles_to(returns=lambda word: types.int64, emit=_emit_lowest_bit)
def lowest_bit(word: Any) -> int:
    """Return the position of the lowest set bit of a word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


def _emit_bit_count(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(context.cast(builder, args[0], signature.args[0], types.int64))


@_compiles_to(returns=lambda word: types.int64, emit=_emit_bit_count)
def bit_count(word: Any) -> int:
    """Return how many bits are set in a word that is not negative."""
    return int(word).bit_count()


def _emit_store_word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
    builder.store(args[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
    return context.get_dummy_value()


@_compiles_to(returns=lambda array, index, word: types.none, emit=_emit_store_word)
def store_word(array: Array, index: int, word: int) -> None:
    """Write a word over as many narrow items as it covers, from `array[index]` on."""
    array[index : index + 8 // array.itemsize].view(np.int64)[0] = word


def _emit_as_bytes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = context.make_array(signature.args[0])(context, builder, args[0])
    return _array_at(context, builder, signature.return_type, words.data, builder.mul(words.nitems, words.itemsize))


@_compiles_to(returns=lambda words: types.uint8[::1], emit=_emit_as_bytes)
def as_bytes(words: Array) -> Array:
    """View a state's words as bytes."""
    return words.view(np.uint8)


def _emit_view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words, template = (context.make_array(signature.args[each])(context, builder, args[each]) for each in (0, 1))
    return _array_at(context, builder, signature.return_type, words.data, template.nitems)


@_compiles_to(returns=lambda words, template: template.copy(readonly=True), emit=_emit_view)
def to_read(words: Array, template: Array) -> Array:
    """View a state's words as an array like `template`. Python gets wide items, so that sums are as in a kernel."""
    return to_write(words, template).astype(np.int64)


@_compiles_to(returns=lambda words, template: template, emit=_emit_view)
def to_write(words: Array, template: Array) -> Array:
    return words.view(template.dtype)[: len(template)]


def _emit_is_integer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant(types.boolean, not isinstance(signature.args[0], types.Float))


@_compiles_to(returns=lambda number: types.boolean, emit=_emit_is_integer)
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


@_compiles_to(returns=_scratch_type, emit=_emit_scratch)
def scratch(length: int = SCRATCH_WORDS) -> Array:
    """Return a constant number of unset integers on the stack. They last until the calling function returns."""
    return np.empty(length, np.int64)


def _emit_bitcast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@_compiles_to(returns=lambda number: types.int64, emit=_emit_bitcast)
def bits_of(number: float) -> int:
    """Return a float's bits. Those of non-negative floats sort as the floats do."""
    return int(np.float64(number).view(np.int64))


@_compiles_to(returns=lambda bits: types.float64, emit=_emit_bitcast)
def float_of(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))


def _emit_call_back(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kinds, values = signature.args[1].types, cgutils.unpack_tuple(builder, args[1])
    function = builder.inttoptr(args[0], context.call_conv.get_function_type(types.float64, kinds).as_pointer())
    status, value = context.call_conv.call_function(builder, function, types.float64, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return value


callbacks: dict[int, Callable[..., float]] = {}  # by address


@_compiles_to(returns=lambda address, arguments: types.float64, emit=_emit_call_back)
def call_back(address: int, arguments: tuple[Any, ...]) -> float:
    """Call the function that `cache.address_of` has placed at an address. The types must be those given there."""
    return callbacks[int(address)](*arguments)


def _array_at(context: Any, builder: Any, array_type: Any, address: Any, length: Any) -> Any:
    array = context.make_array(array_type)(context, builder)
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    data = builder.bitcast(address, array.data.type)
    context.populate_array(array, data=data, shape=[length], strides=[item_size], itemsize=item_size, meminfo=None)
    return array._getvalue()


def type_of(value: object) -> Any:
    return numba.typeof(value)


def toolchain() -> str:
    """Describe all that shapes machine code apart from the source: versions, processor and compiler settings."""
    settings = [config.OPT, config.BOUNDSCHECK, config.LOOP_VECTORIZE, config.SLP_VECTORIZE, config.DEBUGINFO_DEFAULT]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return repr(
        [sys.version, numba.__version__, llvmlite.__version__, np.__version__, processor, settings, _INLINED, _RECIPE]
    )


def compiled_forms(value: object) -> list[Any]:
    """Return the Python functions that Numba compiles in place of `value`."""
    forms = [getattr(value, name) for name in ("py_func", "_defn") if hasattr(value, name)]
    if isinstance(value, FunctionType):
        overloads = [kind for function, kind in builtin_registry.globals if function is value]
        templates = [template for kind in overloads for template in getattr(kind, "templates", ())]
        forms += [template._overload_func for template in templates if hasattr(template, "_overload_func")]
    return forms


def has_overload(value: object) -> bool:
    """Whether Numba compiles other code in place of a function's own."""
    return isinstance(value, FunctionType) and any(form.__name__ != "ov_wrap" for form in compiled_forms(value))


class Loaded(NamedTuple):
    entry: Kernel  # for Python to call
    address: int  # for `call_back`


class MachineCode(NamedTuple):
    entry_symbol: bytes
    native_symbol: bytes
    environment_symbol: bytes
    object_code: bytes
    bitcode: bytes


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Numba makes millions of objects, and looking for cycles among them takes a fifth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def compile_kernel(function: Any, argument_types: tuple[Any, ...], name: str) -> tuple[Loaded, MachineCode | None]:
    """Compile `function` under a symbol name of its own. There is no machine code to keep if it holds addresses."""
    renamed = FunctionType(function.__code__, function.__globals__, name)
    renamed.__qualname__ = name
    with global_compiler_lock, _collector_paused():
        (result,) = numba.njit(argument_types, **_OPTIONS)(renamed).overloads.values()
        loaded = Loaded(result.entry_point, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))
        if result.library.has_dynamic_globals:
            return loaded, None
        symbols = result.fndesc.llvm_cpython_wrapper_name, result.fndesc.llvm_func_name, result.fndesc.env_name
        _, _, (object_code, bitcode) = result.library.serialize_using_object_code()
    if b"PyGILState_Ensure" in object_code:  # as `print` does, it needs objects of this process
        return loaded, None
    return loaded, MachineCode._make([*map(str.encode, symbols), object_code, bitcode])


def link_kernel(code: MachineCode, name: str) -> Loaded:
    """Make machine code callable. The call checks no types: they must be those that it was compiled for."""
    with global_compiler_lock:
        codegen = cpu_target.target_context.codegen()
        if b"NRT_" in code.object_code:  # a user's rules may allocate
            rtsys.initialize(cpu_target.target_context)
        library = codegen.unserialize_library((name, "object", (code.object_code, code.bitcode)))
        environment = Environment(globals())
        address = library.get_pointer_to_function(code.entry_symbol.decode())
        codegen.set_env(code.environment_symbol.decode(), environment)
        entry = _dynfunc.make_function(sys.modules[__name__], name, "", address, environment, (library,))
        return Loaded(entry, library.get_pointer_to_function(code.native_symbol.decode()))
