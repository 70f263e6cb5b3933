"""Sending spaces to workers. A worker keeps them, so a large one is sent again only if a worker says that it lacks it.

A space may be a light copy of another, its `shared` one. Only that makes a parcel, to which the copy's pickle refers.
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
from typing import NamedTuple

from pbsnumba.domains.problem import Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.fingerprint import is_versioned

_SMALL_BYTES = 2**12  # such a space goes with every task
_KEPT_BYTES = 2**30

_kept: OrderedDict[str, tuple[Space, int]] = OrderedDict()
_kept_lock = threading.Lock()


class WorkersError(InputError):
    """The workers cannot be used, whatever the task."""


class Parcel(NamedTuple):
    name: str  # a digest of the content
    content: bytes | None  # left out if the worker is likely to have it


class Bundle(NamedTuple):
    """The spaces of one task."""

    parcels: list[Parcel]
    spaces: bytes  # a pickled list, in which a parcel's place stands for its space


class Packer:
    """The client's side. It pickles each space once."""

    def __init__(self) -> None:
        self._contents: dict[Space, tuple[str, bytes]] = {}
        self._bytes = 0

    def pack(self, spaces: Sequence[Space], in_full: bool) -> Bundle:
        shared = list(dict.fromkeys(space.shared for space in spaces))
        places = {id(space): place for place, space in enumerate(shared)}

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> int | None:
                return places.get(id(value))

        Pickler(content := io.BytesIO()).dump(list(spaces))
        return Bundle([self._parcel(space, in_full) for space in shared], content.getvalue())

    def _parcel(self, space: Space, in_full: bool) -> Parcel:
        import cloudpickle

        if is_new := space not in self._contents:
            if self._bytes > _KEPT_BYTES:
                self._contents, self._bytes = {}, 0
            try:
                content = cloudpickle.dumps(space)
            except (pickle.PicklingError, TypeError) as error:
                raise WorkersError(f"{space.domain} cannot be sent to another process: {error}") from None
            self._contents[space] = hashlib.sha256(content).hexdigest(), content
            self._bytes += len(content)
        name, content = self._contents[space]
        return Parcel(name, content if in_full or is_new or len(content) <= _SMALL_BYTES else None)


def unpack(bundle: Bundle, most_bytes: float) -> list[Space] | None:
    """The worker's side. Return None if it lacks a space. It keeps earlier tasks' spaces up to `most_bytes`."""
    shared = []
    with _kept_lock:
        for name, content in bundle.parcels:
            if name not in _kept:
                if content is None:
                    return None
                _kept[name] = _opened(content), len(content)
            _kept.move_to_end(name)
            shared.append(_kept[name][0])
        excess = sum(size for _, size in _kept.values()) - min(most_bytes, _KEPT_BYTES)
        while excess > 0 and len(_kept) > len(shared):
            excess -= _kept.popitem(last=False)[1][1]

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Space:
            return shared[place]

    return Unpickler(io.BytesIO(bundle.spaces)).load()


def _opened(content: bytes) -> Space:
    try:
        return pickle.loads(content)  # from the client, not from a file
    except Exception as error:
        raise WorkersError(f"a worker cannot set up the domain: {type(error).__name__}: {error}") from None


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
