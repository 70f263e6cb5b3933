"""From a snapshot of a user's rules to a class that kernels can call: a NamedTuple of what its methods read."""

import contextlib
import os
import threading
import traceback
from collections import namedtuple
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from pbsnumba.domains.own.copying import Copier, reads_of
from pbsnumba.domains.own.snapshot import METHODS, Snapshot
from pbsnumba.errors import InputError
from pbsnumba.kernels import contract
from pbsnumba.kernels.compiling import jit

_HERE = str(Path(__file__).parents[2]) + os.sep  # the package
_MAKE_STATES = ("apply", "unrank")

_lock = threading.Lock()
_classes: dict[tuple[str, bool], Any] = {}


def rules_class(snapshot: Snapshot, is_checked: bool) -> Any:
    with _lock:
        if (snapshot.digest, is_checked) not in _classes:
            returns = {
                method: METHODS[name][1] if name in METHODS else None for name, method in snapshot.methods.items()
            }
            copier = Registrar(returns, is_checked, functions_reached(snapshot, _MAKE_STATES))
            methods = {name: copier.copy(method) for name, method in snapshot.methods.items()}
            methods["has_checks"] = _yes if is_checked else _no
            base = namedtuple(snapshot.name, ["has_fields", *snapshot.fields])  # type: ignore[misc]  # Numba needs one
            name = f"{snapshot.name}_{snapshot.digest}{'_checked' * is_checked}"
            _classes[snapshot.digest, is_checked] = contract.rules(type(name, (base,), {"__slots__": (), **methods}))
        return _classes[snapshot.digest, is_checked]


def _yes(self: Any) -> bool:
    return True


def _no(self: Any) -> bool:
    return False


class Registrar(Copier):
    """Makes copies that Numba will compile. `returns` has the functions that kernels call, and what each returns."""

    def __init__(
        self, returns: Mapping[FunctionType, str | None], is_checked: bool, state_makers: Collection[FunctionType] = ()
    ) -> None:
        super().__init__()
        self._returns, self._is_checked, self._state_makers = returns, is_checked, state_makers

    def stand_in(self, copy: FunctionType, original: FunctionType) -> Any:
        from pbsnumba.kernels.compiling.fits import tests_for

        tests = tests_for(copy.__qualname__, original in self._state_makers) if self._is_checked else None
        is_recursive = original not in self._returns and original.__name__ in reads_of(original).global_names
        return jit.from_user(copy, self._returns.get(original), tests, is_recursive)


def functions_reached(snapshot: Snapshot, names: Iterable[str]) -> set[FunctionType]:
    """Return some methods, and all the methods and functions that they may call."""
    copier, wanted, taken = Copier(), set(names), set[str]()
    while new := wanted & snapshot.methods.keys() - taken:
        for name in new:
            copier.copy(snapshot.methods[name])
        taken |= new
        wanted = {name for reads in map(reads_of, copier.copies) for name in reads.of_self | reads.of_others}
    return set(copier.copies)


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
