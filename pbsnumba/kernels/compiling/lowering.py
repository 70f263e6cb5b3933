"""From a kernel or a helper to LLVM IR, by as few of Numba's steps as it needs.

Most of Numba's compiler serves code that allocates: it finds where each variable dies, many times over, and fuses
array expressions. Kernels count no references, and each has a hundred small helpers, so that work is left out.
"""

import dis
import inspect
from collections import Counter
from functools import cache
from itertools import compress
from types import CodeType
from typing import Any, NamedTuple

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import analysis, bytecode, callconv, cgutils, imputils, ir, rewrites, ssa, transforms, typed_passes
from numba.core.compiler import Compiler, DefaultPassBuilder, Flags
from numba.core.funcdesc import PythonFunctionDescriptor
from numba.core.interpreter import Interpreter
from numba.core.ir_utils import build_definitions
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing import fold_arguments, signature

from pbsnumba.kernels.compiling.libraries import HelperLibrary
from pbsnumba.kernels.compiling.signatures import typing_context

# Without reference counts (`_nrt`) a kernel cannot allocate, and passing an array costs nothing.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_UNUSUAL_NAMES = {"isinstance", "hasattr", "literally", "literal_unroll", "print"}
_UNUSUAL_OPCODES = {dis.opmap[name] for name in ("BUILD_LIST", "RAISE_VARARGS", "YIELD_VALUE")}


class _Helper(NamedTuple):
    description: Any
    library: Any
    can_raise: bool


def lower_kernel(function: Any, argument_types: tuple[Any, ...], library: Any) -> tuple[Any, Any]:
    """Add a kernel to `library`, with its wrapper for Python. Return Numba's description of it, and its environment."""
    lowered = _lower(function, argument_types, library, _KernelLower)
    lowered.create_cpython_wrapper(release_gil=True)
    return lowered.fndesc, lowered.env


def helper_signature(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Return the signature of a call with arguments of these types."""
    parameters = _parameters(function)
    argument_types = fold_arguments(
        parameters,
        args,
        keywords,
        normal_handler=lambda index, parameter, kind: kind,
        default_handler=lambda index, parameter, default: types.Omitted(default),
        stararg_handler=lambda index, parameter, kinds: types.StarArgTuple(kinds),
    )
    returned = _helper(function, argument_types).description.restype
    return signature(returned, *argument_types).replace(pysig=parameters)


_parameters = cache(inspect.signature)


def emit_helper_call(function: Any, context: Any, builder: Any, call: Any, args: Any) -> Any:
    description, library, can_raise = _helper(function, call.args)
    context.add_linking_libs([library])
    if can_raise:
        return imputils.user_function(description, ())(_passing_whole(context), builder, call, args)
    callee = _passing_whole(context).declare_function(builder.module, description)
    result, exception = (cgutils.alloca_once(builder, each.type.pointee) for each in callee.args[:2])
    builder.call(callee, [result, exception, *_WholeArguments(context, call.args).as_arguments(builder, args)])
    value = context.get_returned_value(builder, call.return_type, builder.load(result))
    return imputils.impl_ret_new_ref(context, builder, call.return_type, value)


@cache
def _helper(function: Any, argument_types: tuple[Any, ...]) -> _Helper:
    library = HelperLibrary(cpu_target.target_context.codegen(), function.__name__)
    lowered = _lower(function, argument_types, library, _HelperLower)
    library.set_env(lowered.fndesc.env_name, lowered.env)
    exits = [block.terminator for block in lowered.function.blocks if isinstance(block.terminator, llvm_ir.Ret)]
    return _Helper(lowered.fndesc, library, any(each.return_value != callconv.RETCODE_OK for each in exits))


def _lower(function: Any, argument_types: tuple[Any, ...], library: Any, lower_class: type) -> Any:
    flags = Flags()
    cpu_target.options.parse_as_flags(flags, OPTIONS | {"nopython": True, "forceinline": True})
    state = Compiler(typing_context(), cpu_target.target_context, library, argument_types, None, flags, {}).state
    state.targetctx.typing_context = state.typingctx
    with ConfigStack().enter(flags), state.targetctx.push_code_library(library):
        _read_bytecode(function, state)
        _infer_types(state)
        description = PythonFunctionDescriptor.from_specialized_function(
            state.func_ir,
            state.typemap,
            state.return_type,
            state.calltypes,
            mangler=lambda name, kinds, **tags: state.targetctx.mangler(name, (), **tags),  # it has a unique number
            inline=lower_class is _HelperLower,
            noalias=False,
            abi_tags=(),
        )
        lowered = lower_class(state.targetctx, library, description, state.func_ir, metadata={})
        lowered.lower()
    return lowered


def _read_bytecode(function: Any, state: Any) -> None:
    """Make Numba's IR, in which each variable is assigned once."""
    state.func_id = bytecode.FunctionIdentity.from_function(function)
    state.bc = bytecode.ByteCode(state.func_id)
    if _is_unusual(function.__code__):
        DefaultPassBuilder.define_untyped_pipeline(state).run(state)
        return
    code = state.func_ir = Interpreter(state.func_id).interpret(state.bc)
    code.blocks = transforms.canonicalize_cfg(code.blocks)
    analysis.rewrite_semantic_constants(code, state.args)
    analysis.dead_branch_prune(code, state.args)
    _rewrite(state, "before-inference")
    ssa.reconstruct_ssa(code)
    code._definitions = build_definitions(code.blocks)


def _is_unusual(code: CodeType) -> bool:
    """Whether a function has closures, lists, exceptions or tests of types, which need Numba's other passes."""
    return (
        any(isinstance(constant, CodeType) for constant in code.co_consts)
        or bool(code.co_exceptiontable)
        or not _UNUSUAL_NAMES.isdisjoint(code.co_names)
        or not _UNUSUAL_OPCODES.isdisjoint(code.co_code[::2])
    )


def _rewrite(state: Any, stage: str) -> None:
    """Apply Numba's rewrites, which among other things turn `record["name"]` into a field."""
    blocks = state.func_ir.blocks
    for rewrite in (kind(state) for kind in rewrites.rewrite_registry.rewrites[stage]):
        for label in blocks:
            while rewrite.match(state.func_ir, blocks[label], state.typemap, state.calltypes):
                blocks[label] = rewrite.apply()


def _infer_types(state: Any) -> None:
    state.typemap, state.return_type, state.calltypes, _ = typed_passes.type_inference_stage(
        state.typingctx, state.targetctx, state.func_ir, state.args, None
    )
    code = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
    code._definitions = build_definitions(code.blocks)
    typed_passes.InlineOverloads().run_pass(state)
    _rewrite(state, "after-inference")


class _KernelLower(Lower):  # type: ignore[misc]
    def init(self) -> None:
        """Keep off the stack what the first block sets for good, such as the arguments, some of which are huge."""
        super().init()
        assignments = {label: list(block.find_insts(ir.Assign)) for label, block in self.blocks.items()}
        counts = Counter(each.target.name for block in assignments.values() for each in block)
        self._singly_assigned_vars |= {
            each.target.name for each in assignments[self.firstblk] if counts[each.target.name] == 1
        }


class _HelperLower(_KernelLower):
    context: Any

    def setup_function(self, description: Any) -> None:
        usual, self.context = self.context, _passing_whole(self.context)
        super().setup_function(description)
        self.fnargs = self.call_conv.decode_arguments(self.builder, description.argtypes, self.function)
        self.context = usual  # for its calls of functions that are not helpers

    def extract_function_arguments(self) -> Any:
        return self.fnargs


def _passing_whole(context: Any) -> Any:
    return context.subtarget(get_arg_packer=lambda argument_types: _WholeArguments(context, argument_types))


class _WholeArguments:
    """Passes a tuple of arrays as one value. Numba would take it apart into hundreds, and put it together again."""

    def __init__(self, context: Any, argument_types: tuple[Any, ...]) -> None:
        self._is_given = [not isinstance(kind, types.Omitted) for kind in argument_types]
        self._models = [context.data_model_manager[kind] for kind in compress(argument_types, self._is_given)]
        self.argument_types = [model.get_value_type() for model in self._models]

    def as_arguments(self, builder: Any, values: Any) -> list[Any]:
        """Only `*args` can come in another layout than its type's, and is then built anew."""
        return [
            value
            if value.type == model.get_value_type()
            else model.from_argument(builder, model.as_argument(builder, value))
            for value, model in zip(compress(values, self._is_given), self._models, strict=True)
        ]

    def from_arguments(self, builder: Any, arguments: Any) -> list[Any]:
        given = iter(arguments)
        return [next(given) if is_given else None for is_given in self._is_given]

    def assign_names(self, arguments: Any, names: Any) -> None:
        pass
