"""Copies of a user's functions, with the globals that they read as those are now.

So the user's own are left as they are, and an edit, in a file or in a notebook, changes only later copies.
"""

import builtins
import dis
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pbsnumba.domains.own.arrays import frozen
from pbsnumba.kernels.compiling import jit
from pbsnumba.kernels.compiling.fingerprint import is_versioned


@dataclass
class Reads:
    """The names that a function reads. Its first parameter is taken for `self`."""

    global_names: set[str] = field(default_factory=set)
    of_self: set[str] = field(default_factory=set)  # attributes
    of_others: set[str] = field(default_factory=set)
    passes_self_on: bool = False  # so that any attribute may be one of self


def reads_of(function: FunctionType) -> Reads:
    code, reads = function.__code__, Reads()
    self_name = code.co_varnames[0] if code.co_argcount else None
    for step, following in itertools.pairwise(_instructions(code)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            reads.global_names.add(step.argval)
        *earlier, loaded = _variables_loaded(step) or [""]
        is_attribute = following.opname == "LOAD_ATTR"
        if is_attribute:
            (reads.of_self if loaded == self_name else reads.of_others).add(following.argval)
        reads.passes_self_on |= self_name in earlier or (loaded == self_name and not is_attribute)
    return reads


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _variables_loaded(step: dis.Instruction) -> list[str]:
    """One instruction may load two."""
    if "LOAD_FAST" not in step.opname and step.opname != "LOAD_DEREF":
        return []
    return list(step.argval) if isinstance(step.argval, tuple) else [step.argval]


class Copier:
    """Copies functions, and those that they call."""

    module = "pbsnumba.domains.own"  # of every copy. Numba imports it, so it must not be a name that a user could give

    def __init__(self) -> None:
        self.copies: dict[FunctionType, FunctionType] = {}
        self._stand_ins: dict[FunctionType, Any] = {}

    def reads(self, function: FunctionType) -> Reads:
        return reads_of(function)

    def renamed(self, name: str) -> str:
        return name

    def stand_in(self, copy: FunctionType, original: FunctionType) -> Any:
        """Return what the other copies are to call."""
        return copy

    def is_copied(self, value: Any, function: FunctionType) -> bool:
        """One under @njit is too, so that it is checked. One with a compiled form of its own cannot be."""
        return not jit.has_overload(value)

    def copy(self, function: FunctionType) -> Any:
        if function not in self.copies:
            reads = self.reads(function)
            attributes = sorted(reads.of_others)
            namespace: dict[str, Any] = {"__name__": self.module, "__builtins__": builtins}
            cells = tuple(CellType() for _ in function.__closure__ or ())
            copy = FunctionType(self._code(function.__code__), namespace, function.__name__, None, cells)
            copy.__qualname__ = function.__qualname__.rpartition("<locals>.")[2]
            copy.__defaults__ = function.__defaults__ and self._value(function.__defaults__, attributes, set())
            self.copies[function], self._stand_ins[function] = copy, self.stand_in(copy, function)
            for cell, original in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self._value(original.cell_contents, attributes, set())
            namespace.update(self._look_up(sorted(reads.global_names), function.__globals__, attributes, set()))
        return self._stand_ins[function]

    def _code(self, code: CodeType) -> CodeType:
        constants = (self._code(each) if isinstance(each, CodeType) else each for each in code.co_consts)
        return code.replace(co_names=tuple(map(self.renamed, code.co_names)), co_consts=tuple(constants))

    def _look_up(
        self, names: list[str], namespace: dict[str, Any], attributes: list[str], seen: set[ModuleType]
    ) -> Iterator[tuple[str, Any]]:
        for name in names:
            if name in namespace:
                yield self.renamed(name), self._value(namespace[name], attributes, seen)

    def _value(self, value: Any, attributes: list[str], seen: set[ModuleType]) -> Any:
        if isinstance(value, ModuleType) and not is_versioned(value.__name__) and value not in seen:
            module = ModuleType("own")
            vars(module).update(self._look_up(attributes, vars(value), attributes, seen | {value}))
            return module
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return frozen(value)
        if isinstance(value, tuple):
            items = [self._value(item, attributes, seen) for item in value]
            return value._make(items) if hasattr(value, "_make") else tuple(items)
        function = getattr(value, "py_func", value)
        if isinstance(function, FunctionType) and not is_versioned(function.__module__):
            return self.copy(function) if self.is_copied(value, function) else value
        return value


def with_globals_of_now(function: FunctionType) -> FunctionType:
    """Copy a function that runs in Python. What it calls is left as it is."""
    names = reads_of(function).global_names & function.__globals__.keys()
    arrays = {name: frozen(value) for name in names if isinstance(value := function.__globals__[name], np.ndarray)}
    namespace = function.__globals__ | arrays
    return FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, function.__closure__)
