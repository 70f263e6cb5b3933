"""Sending spaces to workers. A worker keeps them, so a large one is sent again only if a worker says that it lacks it.

A space may be a light copy of another, its `shared` one. Only that makes a parcel, to which the copy's pickle refers.
A table that several spaces may hold is a parcel of its own too.
"""

import contextlib
import hashlib
import io
import pickle
import sys
import sysconfig
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pbsnumba.domains.problem import Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling.fingerprint import is_versioned

_SMALL_BYTES = 2**12  # such a space goes with every task
_KEPT_BYTES = 2**30

_kept: OrderedDict[str, tuple[object, int]] = OrderedDict()
_kept_lock = threading.Lock()


class WorkersError(InputError):
    """The workers cannot be used, whatever the task."""


class Parcel(NamedTuple):
    name: str  # a digest of the content
    content: bytes | None  # left out if the worker is likely to have it


class Bundle(NamedTuple):
    """The spaces of one task."""

    parcels: list[Parcel]  # each may refer to earlier ones
    spaces: bytes  # a pickled list


class Packer:
    """The client's side. It pickles each space and table once."""

    def __init__(self) -> None:
        self._packed: dict[int, tuple[object, str, bytes]] = {}  # by id; holding the object keeps that its own
        self._bytes = 0

    def pack(self, spaces: Sequence[Space], in_full: bool) -> Bundle:
        if self._bytes > _KEPT_BYTES:
            self._packed, self._bytes = {}, 0
        parcels: dict[int, Parcel] = {}
        for space in dict.fromkeys(space.shared for space in spaces):
            tables = space.tables()
            for part in *tables, space:
                if id(part) not in parcels:
                    names = {id(table): parcels[id(table)].name for table in tables} if part is space else {}
                    parcels[id(part)] = self._parcel(part, names, in_full, space.domain)
        names = {key: parcel.name for key, parcel in parcels.items()}
        return Bundle(list(parcels.values()), _pickled(list(spaces), names, "the problems"))

    def _parcel(self, part: object, names: dict[int, str], in_full: bool, domain: str) -> Parcel:
        if is_new := id(part) not in self._packed:
            content = _pickled(part, names, domain)
            self._packed[id(part)] = part, hashlib.sha256(content).hexdigest(), content
            self._bytes += len(content)
        _, name, content = self._packed[id(part)]
        return Parcel(name, content if in_full or is_new or len(content) <= _SMALL_BYTES else None)


def pack_call(function: object, bundle: Bundle, arguments: tuple[Any, ...]) -> bytes:
    """Pickle a task's function and arguments. A user's function among them travels as code."""
    return _pickled((function, bundle, arguments), {}, "the search")


def unpack_call(content: bytes) -> tuple[Any, Bundle, tuple[Any, ...]]:
    return _opened(content, "the search")


def _pickled(value: object, names: dict[int, str], subject: str) -> bytes:
    """An object whose id is among `names` is left out, and its parcel's name stands for it."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> str | None:
            return names.get(id(value))

    content = io.BytesIO()
    pickler = Pickler if names else cloudpickle.Pickler  # a look-up for each object is slow
    try:
        pickler(content).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise WorkersError(f"{subject} cannot be sent to another process: {error}") from None
    return content.getvalue()


def unpack(bundle: Bundle, most_bytes: float) -> list[Space] | None:
    """The worker's side. Return None if it lacks a parcel. It keeps earlier tasks' parcels up to `most_bytes`."""
    with _kept_lock:
        for name, content in bundle.parcels:
            if name not in _kept:
                if content is None:
                    return None
                _kept[name] = _opened(content, "the domain"), len(content)
            _kept.move_to_end(name)
        spaces = _opened(bundle.spaces, "the domain")
        excess = sum(size for _, size in _kept.values()) - min(most_bytes, _KEPT_BYTES)
        while excess > 0 and len(_kept) > len(bundle.parcels):
            excess -= _kept.popitem(last=False)[1][1]
    return spaces


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> object:
        return _kept[name][0]


def _opened(content: bytes, subject: str) -> Any:
    try:
        return _Unpickler(io.BytesIO(content)).load()  # from the client, not from a file
    except Exception as error:
        raise WorkersError(f"a worker cannot set up {subject}: {type(error).__name__}: {error}") from None


@contextlib.contextmanager
def own_modules_by_value() -> Iterator[None]:
    """Workers are taken to have what is installed. The code of any other module must travel with its classes."""
    import cloudpickle

    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            is_shared = name.partition(".")[0] == "pbsnumba" or is_versioned(name) or "-packages" in file
            is_own = file.endswith(".py") and module.__name__ == name and not (is_shared or file.startswith(installed))
            if is_own and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
