"""Compiled kernels on disk.

Each entry is one file, named by a digest of everything that shaped its machine code, so it cannot be stale. It holds
no pickle and names no class, so one program's domain cannot break another program. A damaged entry is compiled again.
Nothing is read that another user could have written, as it would be run.
"""

import contextlib
import hashlib
import io
import os
import threading
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from pbsnumba import trust
from pbsnumba.files import write_atomically
from pbsnumba.kernels.compiling import intrinsics, machine_code, python_mode
from pbsnumba.kernels.compiling.fingerprint import fingerprints

_NOWHERE = Path(os.devnull)  # nothing can be read or written below it

_lock = threading.Lock()
_loaded: dict[str, machine_code.Loaded] = {}
_called_back: list[machine_code.Loaded] = []  # so that their machine code stays
_remembered: dict[object, Any] = {}
_first_digests: dict[object, str] = {}
_warned_of: set[Path] = set()


class ExposedWarning(UserWarning):
    """The cache is not used, as other users could change it."""


def folder(kind: str = "kernels") -> Path:
    """Make the folder for one kind of entry. If it is not safe, return one that cannot be read or written."""
    root = Path(os.environ.get("PBSNUMBA_CACHE") or platformdirs.user_cache_dir("pbsnumba"))
    path = Path(os.path.realpath(root / kind))
    try:
        if not trust.exposure(path):
            for part in (*reversed(path.parents), path):  # `parents=True` would leave their modes to the umask
                if not part.exists():
                    part.mkdir(0o700, exist_ok=True)
    except OSError:  # with no writable folder, run uncached
        return _NOWHERE / kind
    if cause := trust.exposure(path):  # asked again, as another user may have made it meanwhile
        _warn_once(root, cause)
        return _NOWHERE / kind
    return path


def entry(kind: str, name: str) -> Path:
    """Return the path of an entry, at which there is a safe file or none. An unsafe one is deleted, to be made anew."""
    path = folder(kind) / name
    if not (cause := trust.exposure(Path(os.path.realpath(path)))) or path.is_relative_to(_NOWHERE):
        return path
    try:
        path.unlink(missing_ok=True)
    except OSError:
        _warn_once(path.parent, cause)
        return _NOWHERE / kind / name
    return path


def _warn_once(place: Path, cause: str) -> None:
    if place not in _warned_of:
        _warned_of.add(place)
        warnings.warn(
            f"the cache in {place} is not used, as {cause}. Every start compiles anew until that is changed, or "
            "PBSNUMBA_CACHE names a folder that only you can write to",
            ExposedWarning,
            stacklevel=1,
        )


def store(path: Path, content: bytes | memoryview) -> None:
    """With no writable folder, or a full one, an entry lasts as long as the process."""
    with contextlib.suppress(OSError):
        write_atomically(path, content, mode=0o644)


def load(function: Callable[..., int], arguments: tuple[Any, ...]) -> machine_code.Kernel:
    """Return `function` compiled for the types of `arguments`, from disk if it is there.

    Under `python_kernels`, return it as Python.
    """
    if python_mode.runs_as_python(function, arguments):
        return python_mode.as_kernel(function)
    return load_compiled(function, arguments)


def remembered(function: Callable[..., Any], arguments: tuple[Any, ...], find: Callable[..., Any] = load) -> Any:
    """As `load`, or as `address_of` if that is to `find` it; but in microseconds from the second time."""
    if find is load and python_mode.runs_as_python(function, arguments):
        return python_mode.as_kernel(function)
    if (key := (function, find, python_mode.is_python(), form_of(arguments))) not in _remembered:
        _remembered[key] = find(function, arguments)
    return _remembered[key]


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    return remembered(function, arguments)(*arguments)


def form_of(value: Any) -> object:
    """Return all that Numba's type of a value depends on. Numba may take a millisecond to find the type itself."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.f_contiguous, value.flags.writeable
    return (type(value), *map(form_of, value)) if isinstance(value, tuple) else type(value)


def load_compiled(function: Callable[..., int], arguments: tuple[Any, ...]) -> machine_code.Kernel:
    return _load(function, arguments).entry


def probe(function: Callable[..., int], arguments: tuple[Any, ...]) -> int:
    """Call a kernel that asks what types a user's code returns. Only the compiler can tell, so it is always compiled.

    Under `python_kernels` the code need not compile, and the answer is then 0. So key the answer by `is_python`.
    """
    try:
        return load_compiled(function, arguments)(*arguments)
    except Exception:  # Numba has many ways to refuse
        if python_mode.is_python():
            return 0
        raise


def address_of(function: Callable[..., float], arguments: tuple[Any, ...]) -> int:
    """As `load`, for a function that kernels reach through `call_back`. No kernel is compiled again for it."""
    if python_mode.is_python():
        address = id(function)  # only Python can call this one
    else:
        _called_back.append(loaded := _load(function, arguments))
        address = loaded.address
    intrinsics.callbacks[address] = function
    return address


def _load(function: Callable[..., Any], arguments: tuple[Any, ...]) -> machine_code.Loaded:
    argument_types = tuple(map(numba.typeof, arguments))
    with _lock:
        digests = fingerprints([function, *_classes_in(arguments)])
        key = hashlib.sha256(repr([machine_code.toolchain(), argument_types, *digests.values()]).encode()).hexdigest()
        name = f"{function.__name__}_{key[:32]}"
        # Numba compiles a helper once a process. If a global that it reads has changed since, the key would lie.
        changed = [source for source, digest in digests.items() if _first_digests.setdefault(source, digest) != digest]
        if changed:
            return machine_code.compile_kernel(function, argument_types, name)[0]
        if name not in _loaded:
            path = entry("kernels", f"{name}.zip")
            _loaded[name] = _read(path) or _build(path, function, argument_types)
        return _loaded[name]


def _classes_in(values: tuple[Any, ...]) -> list[type]:
    return [cls for value in values if isinstance(value, tuple) for cls in (type(value), *_classes_in(value))]


def _read(path: Path) -> machine_code.Loaded | None:
    try:
        with zipfile.ZipFile(path) as archive:  # for its checksums
            code = machine_code.MachineCode(
                *(archive.read(f"{path.stem}/{part}") for part in machine_code.MachineCode._fields)
            )
    except Exception:  # damage shows as any of half a dozen errors, and the cure is the same
        return None
    return machine_code.link_kernel(code, path.stem)


@contextlib.contextmanager
def turn_to_write(path: Path, wait_seconds: float) -> Iterator[None]:
    """Wait until no other process is making an entry. Past the wait it is taken to be stuck, and this one goes on."""
    import filelock  # only a cold cache pays for the import

    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # with no writable folder, run uncached
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            held.enter_context(filelock.SoftFileLease(path.with_suffix(".lease"), timeout=wait_seconds))
        yield


def _build(path: Path, function: Callable[..., int], argument_types: tuple[Any, ...]) -> machine_code.Loaded:
    with turn_to_write(path, wait_seconds=120):
        if kernel := _read(path):  # another process built it while this one waited
            return kernel
        kernel, code = machine_code.compile_kernel(function, argument_types, path.stem)
        if code:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w") as archive:
                for part, data in code._asdict().items():
                    archive.writestr(f"{path.stem}/{part}", data)
            store(path, content.getvalue())
        return kernel
