"""From a user's object to rules that kernels can call: a NamedTuple of the numbers and arrays that its methods read.

The methods, and the plain functions that they call, are copied with the globals of the moment. So the user's own are
left as they are, and an edit, in a file or in a notebook, gives other rules.
"""

import builtins
import contextlib
import hashlib
import inspect
import threading
import traceback
from collections import namedtuple
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels import contract, jit
from pbsnumba.kernels.fingerprint import fingerprints, is_versioned, names_in

# Each method's parameters, and what it returns.
METHODS = {
    "degree": ("state", jit.WHOLE),
    "allows": ("state, last, move", jit.TRUTH),
    "list_moves": ("state, last, out", jit.WHOLE),
    "cost": ("state, move", jit.NUMBER),
    "apply": ("state, move, child", jit.NOTHING),
    "is_goal": ("state, goal", jit.TRUTH),
    "heuristic": ("state, goal", jit.NUMBER),
    "child_heuristic": ("state, h, move, child, goal", jit.NUMBER),
    "steps_to_go": ("state, goal", jit.NUMBER),
    "node_type": ("state, last", jit.WHOLE),
    "rank": ("state", jit.WHOLE),
    "unrank": ("number, state", jit.NOTHING),
    "defers": ("", jit.TRUTH),
    "in_lanes": ("", jit.TRUTH),
}
_NEEDED = ("cost", "apply", "is_goal", "heuristic")
_RESERVED = ("candidates", "candidate", "words", "verify")
_HERE = str(Path(__file__).parent)
_MODULE = "own"  # of every copy, so that a digest does not depend on how the class was loaded

_lock = threading.Lock()
_classes: dict[tuple[str, bool], Any] = {}


def translate(rules: object, checks_bounds: bool) -> tuple[Any, str]:
    """Return the NamedTuple, and a digest of its code."""
    _check_methods(rules)
    copier = _Copier(rules)
    for name in METHODS:
        copier.take(name)
    name, fields = type(rules).__name__, ["has_fields", *sorted(copier.fields)]  # Numba needs at least one
    digests = fingerprints(function for _, function in sorted(copier.methods.items()))
    digest = hashlib.sha256(repr([name, fields, sorted(copier.methods), *digests.values()]).encode()).hexdigest()[:12]
    with _lock:
        if (digest, checks_bounds) not in _classes:
            for copy in copier.copies.values():
                is_method = copier.methods.get(copy.__name__) is copy
                returns = METHODS[copy.__name__][1] if is_method and copy.__name__ in METHODS else None
                jit.from_user(copy, returns, checks_bounds)
            base = namedtuple(name, fields)  # type: ignore[misc]
            cls = type(f"{name}_{digest}{'_checked' * checks_bounds}", (base,), {"__slots__": (), **copier.methods})
            _classes[digest, checks_bounds] = contract.rules(cls)
    return _classes[digest, checks_bounds](True, *(copier.fields[field] for field in fields[1:])), digest


@contextlib.contextmanager
def blaming(work: str) -> Iterator[None]:
    """Turn an error in the user's Python into one line, which says where it arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{work}: {error}") from error
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_HERE)]
        place = f" ({frames[0].filename}, line {frames[0].lineno})" if frames and "<" not in frames[0].filename else ""
        raise InputError(f"{work}{place}: {type(error).__name__}: {error}") from error


def _check_methods(rules: object) -> None:
    cls = type(rules)
    moves = ("list_moves",) if hasattr(cls, "list_moves") else ("degree", "allows")
    ranks = ("rank", "unrank") if hasattr(cls, "rank") or hasattr(cls, "unrank") else ()
    for name, (parameters, _) in METHODS.items():
        wanted = f"{name}({', '.join(['self', *parameters.split()]).replace(',,', ',')})"
        method = inspect.getattr_static(rules, name, None)
        if method is None and name in (*moves, *_NEEDED, *ranks):
            raise InputError(f"{cls.__name__} lacks the method {wanted}")
        is_plain = isinstance(method, FunctionType)
        if method is not None and not (is_plain and method.__code__.co_argcount == len(parameters.split()) + 1):
            raise InputError(f"{cls.__name__}.{name} must be a plain method, {wanted}")
    for name in _RESERVED:
        if hasattr(cls, name):
            raise InputError(f"{cls.__name__}.{name} has a name that the search uses itself; rename it")


class _Copier:
    def __init__(self, rules: object) -> None:
        self._rules = rules
        self.fields: dict[str, Any] = {}
        self.methods: dict[str, FunctionType] = {}
        self.copies: dict[FunctionType, FunctionType] = {}

    def take(self, name: str) -> None:
        """Take the attribute of this name, if there is one that a kernel can use."""
        member, public = inspect.getattr_static(self._rules, name, None), self._public(name)
        if member is None or public in self.fields or public in self.methods or name.startswith("__"):
            return
        if isinstance(member, FunctionType):
            self.methods[public] = self._copy(member)
        elif (value := as_field(getattr(self._rules, name))) is not None:
            self.fields[public] = value

    def _public(self, name: str) -> str:
        """A NamedTuple's fields cannot begin with an underscore."""
        return f"own{name}" if name.startswith("_") and name[:2] != "__" and hasattr(self._rules, name) else name

    def _copy(self, function: FunctionType) -> FunctionType:
        if function not in self.copies:
            names = sorted(set(names_in(function.__code__)))
            namespace: dict[str, Any] = {"__name__": _MODULE, "__builtins__": builtins}
            cells = tuple(CellType() for _ in function.__closure__ or ())
            copy = FunctionType(
                self._renamed(function.__code__), namespace, function.__name__, function.__defaults__, cells
            )
            self.copies[function], copy.__qualname__ = copy, function.__qualname__.rpartition("<locals>.")[2]
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._value(original.cell_contents, names, set())
            namespace.update(self._look_up(names, function.__globals__, set()))
            for name in names:
                self.take(name)
        return self.copies[function]

    def _renamed(self, code: CodeType) -> CodeType:
        constants = (self._renamed(each) if isinstance(each, CodeType) else each for each in code.co_consts)
        return code.replace(co_names=tuple(map(self._public, code.co_names)), co_consts=tuple(constants))

    def _look_up(self, names: list[str], namespace: dict[str, Any], seen: set[ModuleType]) -> Iterator[tuple[str, Any]]:
        for name in names:
            if name in namespace:
                yield self._public(name), self._value(namespace[name], names, seen)

    def _value(self, value: Any, names: list[str], seen: set[ModuleType]) -> Any:
        if isinstance(value, ModuleType) and not is_versioned(value.__name__) and value not in seen:
            module = ModuleType(_MODULE)
            vars(module).update(self._look_up(names, vars(value), seen | {value}))
            return module
        function = getattr(value, "py_func", value)  # one under @njit is copied too, so that its bounds are checked
        if not isinstance(function, FunctionType) or is_versioned(function.__module__):
            return value
        is_recursive = function.__name__ in function.__code__.co_names  # and so cannot be inlined
        is_compiled = function is value and jit.compiled_forms(value)
        return value if is_compiled or (is_recursive and function is not value) else self._copy(function)


def as_field(value: object) -> Any:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, int | np.integer) else float(value)
    if not isinstance(value, np.ndarray | list | tuple | range):
        return None
    try:
        array = np.ascontiguousarray(value)
    except ValueError:  # its rows differ in length
        return None
    return array if array.dtype.kind in "biuf" else None
