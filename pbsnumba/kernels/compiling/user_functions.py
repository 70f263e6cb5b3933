"""Compiling a user's function, and saying in one line why Numba cannot."""

import re
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core.compiler import Compiler
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.typing.templates import infer_global
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import register_jitable

from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import helpers
from pbsnumba.kernels.compiling.checks import InsertTests, Tests
from pbsnumba.kernels.compiling.libraries import HelperLibrary
from pbsnumba.kernels.compiling.lowering import OPTIONS

# What a user's method may have to return.
NUMBER, WHOLE, TRUTH, NOTHING = "a number", "a whole number", "true or false", "nothing"
_TYPES = {
    NUMBER: (types.Integer, types.Float, types.Boolean),
    WHOLE: types.Integer,
    TRUTH: (types.Boolean, types.Integer),
    NOTHING: types.NoneType,
}


class _HelperCompiler(Compiler):  # type: ignore[misc]
    """All of Numba's passes, but no machine code."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, HelperLibrary(target.codegen(), "helper"), *rest)


_recursive: list[Any] = []  # Numba holds their compiled forms only weakly
_ALLOCATING = OPTIONS | {"_nrt": True}
HELPER_OPTIONS = _ALLOCATING | {"forceinline": True, "pipeline_class": _HelperCompiler}


def from_user(function: FunctionType, returns: str | None, tests: Tests | None, is_recursive: bool) -> Any:
    """Let kernels call a user's function, which may allocate, and return it. Python still runs it as it is.

    A typing mistake in it raises a short `InputError`.
    """

    class Explaining(Compiler if is_recursive else _HelperCompiler):  # type: ignore[misc]
        def define_pipelines(self) -> Any:
            (pipeline,) = super().define_pipelines()
            if tests:
                self.state.tests = tests
                pipeline.add_pass_after(InsertTests, InlineClosureLikes)
                pipeline.finalize()
            return [pipeline]

        def compile_extra(self, source: FunctionType) -> Any:
            try:
                result = super().compile_extra(source)
            except (NumbaError, UnsupportedBytecodeError, AttributeError) as error:  # the last for `math.sqr`
                raise InputError(_explain(function, error)) from None
            if returns and not isinstance(found := result.signature.return_type, _TYPES[returns]):
                raise InputError(f"{place_of(function)}: it must return {returns}, not {_spelled(str(found))}")
            return result

    helpers.known_to_numba.add(function)
    if is_recursive:  # and so cannot be inlined
        _recursive.append(compiled := numba.njit(**_ALLOCATING, pipeline_class=Explaining)(function))
        infer_global(function, types.Dispatcher(compiled))
        return function
    return register_jitable(**HELPER_OPTIONS | {"pipeline_class": Explaining})(function)


def place_of(function: FunctionType, line: int | None = None) -> str:
    return f"{function.__qualname__} ({function.__code__.co_filename}, line {line or function.__code__.co_firstlineno})"


def _explain(function: FunctionType, error: Exception) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = re.findall(rf'File ".*{re.escape(Path(function.__code__.co_filename).name)}", line (\d+)', text)
    cause = next(line for line in text.splitlines() if line.strip() and not line.startswith("Failed in"))
    if refused := re.fullmatch(r"(.*)\. Raised from .* \((\d+)\)", cause):  # of syntax that Numba lacks
        cause, lines = refused[1], [refused[2]]
    if call := re.search(r">>> (.*)", text) if cause.startswith("No implementation") else None:
        cause = f"there is no {call[1]}" + "; only `child` may be changed" * call[1].startswith("setitem(readonly")
    if unknown := re.match(r"Unknown attribute '(?:own(?=_))?(\w+)' of type \w+_[0-9a-f]{12}", cause):
        cause = f"self.{unknown[1]} is not there, or is not a number, an array of numbers or a plain method"
    return f"{place_of(function, int(lines[0]) if lines else None)}: Numba cannot compile it: {_spelled(cause)[:300]}"


def _spelled(text: str) -> str:
    return re.sub(r"OptionalType\((\w+)\)", r"\1 or None", text).replace("none", "None")
