"""A digest of the code that a kernel would be compiled from.

It reads the functions in memory, not their files: a file may have changed since it was imported, and a notebook has
none. It follows every global, closure and module attribute that a function names, because Numba freezes their values.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.typing.templates import builtin_registry

from pbsnumba.kernels.compiling.helpers import public_members

_COVERED_BY_VERSION = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}


Speller = Callable[[CodeType], list[Any]]


def _bytecode(code: CodeType) -> list[Any]:
    return [code.co_code, code.co_argcount, code.co_names, code.co_consts]


def fingerprints(roots: Iterable[object], spell: Speller = _bytecode) -> dict[object, str]:
    """Return a digest for each function and class that `roots` reach, in a repeatable order."""
    digests: dict[object, str] = {}
    waiting = list(roots)
    while waiting:
        source = waiting.pop()
        if source not in digests:
            digests[source] = hashlib.sha256(_describe(_parts(source), waiting, spell).encode()).hexdigest()
    return digests


def _parts(source: Any) -> list[Any]:
    if isinstance(source, type):
        return list(public_members(source).items())
    parts = compiled_forms(source)
    if isinstance(source, FunctionType):
        names = sorted(set(names_in(source.__code__)))
        cells = {str(place): cell.cell_contents for place, cell in enumerate(source.__closure__ or ())}
        named = [*_look_up(names, source.__globals__, set()), *_look_up([*cells, *names], cells, set())]
        parts += [source.__code__, source.__defaults__, named]
    return parts


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _look_up(names: list[str], namespace: dict[str, Any], visited: set[ModuleType]) -> Iterator[tuple[str, Any]]:
    for name in names:
        if name in namespace:
            yield name, (value := namespace[name])
            if isinstance(value, ModuleType) and value not in visited and not is_versioned(value.__name__):
                visited.add(value)
                yield from _look_up(names, vars(value), visited)


def is_versioned(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _COVERED_BY_VERSION


def _describe(value: Any, reached: list[object], spell: Speller) -> str:
    """Spell out `value`, and add the functions and classes that it mentions to `reached`."""
    if isinstance(value, CodeType):
        value = spell(value)
    if isinstance(value, tuple | list):
        if hasattr(value, "_fields"):
            reached.append(type(value))
        return f"({','.join(_describe(item, reached, spell) for item in value)})"
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, np.ndarray | np.generic):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, ModuleType):
        return value.__name__
    if callable(value) and hasattr(value, "__name__"):
        module = getattr(value, "__module__", "numpy")  # NumPy's ufuncs may name none
        if not is_versioned(module) or compiled_forms(value):
            reached.append(value)
        return f"{module}.{value.__name__}"
    return repr(value)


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
