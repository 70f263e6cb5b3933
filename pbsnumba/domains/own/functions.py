"""A function that a search calls, such as a priority or a heuristic, as it is at one moment."""

import hashlib
import inspect
import io
import pickle
import threading
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from pbsnumba.domains.own.copying import Copier
from pbsnumba.domains.own.digests import versioned
from pbsnumba.domains.own.snapshot import without_layout
from pbsnumba.domains.own.translation import Registrar
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.compiling.fingerprint import fingerprints

_lock = threading.Lock()
_compilable: dict[tuple[str, str, str], Any] = {}


class Function:
    """A copy of a plain function, with the globals that it reads. Two are equal if their code and those values are."""

    def __init__(self, role: str, function: object) -> None:
        plain = getattr(function, "py_func", function)  # one under @njit
        if not isinstance(plain, FunctionType):
            raise InputError(f"a {role} must be a plain function, not a {type(function).__name__}")
        self.role, self.name = role, role if plain.__name__ == "<lambda>" else plain.__name__
        copier = Copier()
        self.copy: FunctionType = copier.copy(plain)
        self.reached = list(copier.copies.values())  # the copy, and those of the functions that it calls
        digests = fingerprints([self.copy], without_layout).values()
        self.digest = versioned(hashlib.sha256(repr([self.parameters, *digests]).encode()).hexdigest()[:12])

    @property
    def arrays(self) -> list[Array]:
        """The tables that it reads, as globals or from an enclosing function."""
        values = [value for function in self.reached for value in function.__globals__.values()]
        values += [cell.cell_contents for function in self.reached for cell in function.__closure__ or ()]
        return [value for value in values if isinstance(value, np.ndarray)]

    @property
    def parameters(self) -> tuple[str, ...]:
        code = self.copy.__code__
        return code.co_varnames[: code.co_argcount]

    def compilable(self, returns: str) -> Callable[..., Any]:
        """Return the function for a kernel to call, with its indices checked. `returns` is as in `jit.from_user`."""
        with _lock:
            if (key := (self.digest, self.copy.__qualname__, returns)) not in _compilable:  # errors hold the name
                _compilable[key] = Registrar({self.copy: returns}, is_checked=True).copy(self.copy)
            return _compilable[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain `pickle` would look the copy up by its name. The tables stay outside, so that they can be shared."""
        import cloudpickle

        arrays, code = self.arrays, io.BytesIO()
        places = {id(array): place for place, array in enumerate(arrays)}
        pickler = cloudpickle.Pickler(code)
        pickler.persistent_id = lambda value: places.get(id(value))
        pickler.dump(vars(self))
        return _unpickled, (code.getvalue(), arrays)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Function) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return self.name


def _unpickled(code: bytes, arrays: list[Array]) -> Function:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Array:
            return arrays[place]

    function = object.__new__(Function)
    vars(function).update(Unpickler(io.BytesIO(code)).load())
    return function


def named_parameters(role: str, function: Callable[..., Any], offered: Sequence[str]) -> tuple[str, ...]:
    """Return those of the offered parameters that a function names. Any other must have a default."""
    parameters = inspect.signature(function).parameters.values()
    for each in parameters:
        if each.kind != each.POSITIONAL_OR_KEYWORD or (each.name not in offered and each.default is each.empty):
            raise InputError(
                f"the {role} {function.__name__} cannot take {each}; it may take any of: {', '.join(offered)}"
            )
    return tuple(each.name for each in parameters if each.name in offered)


def require_state_and_goal(function: Function) -> None:
    required = len(function.parameters) - len(function.copy.__defaults__ or ())
    if not required <= 2 <= len(function.parameters):
        raise InputError(f"the {function.role} {function.name} must take two parameters: (state, goal)")
