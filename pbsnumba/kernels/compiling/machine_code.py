"""Making a kernel's machine code, and making stored machine code callable."""

import contextlib
import gc
import itertools
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba import _dynfunc
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from pbsnumba.kernels.compiling import lowering
from pbsnumba.kernels.compiling.libraries import KernelLibrary

Kernel = Callable[..., int]

_RECIPE = 6  # raise it when this folder comes to make other machine code of the same source
_pauses = itertools.count()


def toolchain() -> str:
    """Describe all that shapes machine code apart from the source: versions, processor and compiler settings."""
    settings = [config.OPT, config.BOUNDSCHECK, config.LOOP_VECTORIZE, config.SLP_VECTORIZE, config.DEBUGINFO_DEFAULT]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return repr([sys.version, numba.__version__, llvmlite.__version__, np.__version__, processor, settings, _RECIPE])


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
    was_on, is_first = gc.isenabled(), next(_pauses) == 0
    gc.disable()
    try:
        yield
    finally:
        if is_first and not gc.get_freeze_count():
            # Much of what the first kernel leaves is Numba's own, and lasts. This files it as old without a look.
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


def compile_kernel(function: Any, argument_types: tuple[Any, ...], name: str) -> tuple[Loaded, MachineCode | None]:
    """Compile `function` under a symbol name of its own. There is no machine code to keep if it holds addresses."""
    renamed = FunctionType(function.__code__, function.__globals__, name, closure=function.__closure__)
    renamed.__qualname__ = name
    with global_compiler_lock, _collector_paused():
        target = cpu_target.target_context
        library = KernelLibrary(target.codegen(), name)
        description, environment = lowering.lower_kernel(renamed, argument_types, library)
        entry = target.get_executable(library, description, environment)
        loaded = Loaded(entry, library.get_pointer_to_function(description.llvm_func_name))
        if library.has_dynamic_globals:
            return loaded, None
        symbols = description.llvm_cpython_wrapper_name, description.llvm_func_name, description.env_name
        _, _, (object_code, bitcode) = library.serialize_using_object_code()
    if b"numba_gil_ensure" in object_code:  # it calls Python, as `print` does, and needs objects of this process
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
