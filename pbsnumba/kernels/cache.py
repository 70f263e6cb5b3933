"""Compiled kernels on disk.

Each entry is one file, named by a digest of everything that shaped its machine code, so it cannot be stale. It holds
no pickle and names no class, so one program's domain cannot break another program. A damaged entry is compiled again.
"""

import contextlib
import hashlib
import io
import os
import threading
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import platformdirs

from pbsnumba.files import write_atomically
from pbsnumba.kernels import jit
from pbsnumba.kernels.fingerprint import fingerprints

_lock = threading.Lock()
_loaded: dict[str, jit.Kernel] = {}
_first_digests: dict[object, str] = {}


def folder() -> Path:
    return Path(os.environ.get("PBSNUMBA_CACHE") or platformdirs.user_cache_dir("pbsnumba")) / "kernels"


def load(function: Callable[..., int], arguments: tuple[Any, ...]) -> jit.Kernel:
    """Return `function` compiled for the types of `arguments`, from disk if it is there."""
    argument_types = tuple(map(jit.type_of, arguments))
    with _lock:
        digests = fingerprints([function, *_classes_in(arguments)])
        key = hashlib.sha256(repr([jit.toolchain(), argument_types, *digests.values()]).encode()).hexdigest()
        name = f"{function.__name__}_{key[:32]}"
        # Numba compiles a helper once a process. If a global that it reads has changed since, the key would lie.
        changed = [source for source, digest in digests.items() if _first_digests.setdefault(source, digest) != digest]
        if changed:
            return jit.compile_kernel(function, argument_types, name)[0]
        if name not in _loaded:
            path = folder() / f"{name}.zip"
            _loaded[name] = _read(path) or _build(path, function, argument_types)
        return _loaded[name]


def _classes_in(values: tuple[Any, ...]) -> list[type]:
    return [cls for value in values if isinstance(value, tuple) for cls in (type(value), *_classes_in(value))]


def _read(path: Path) -> jit.Kernel | None:
    try:
        with zipfile.ZipFile(path) as entry:  # for its checksums
            code = jit.MachineCode(*(entry.read(f"{path.stem}/{part}") for part in jit.MachineCode._fields))
    except Exception:  # damage shows as any of half a dozen errors, and the cure is the same
        return None
    return jit.link_kernel(code, path.stem)


@contextlib.contextmanager
def turn_to_write(path: Path, wait_seconds: float) -> Iterator[None]:
    """Wait until no other process is making an entry. Past the wait it is taken to be stuck, and this one goes on."""
    import filelock  # only a cold cache pays for the import

    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # with no writable folder, run uncached
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            held.enter_context(filelock.FileLock(path.with_suffix(".lock"), timeout=wait_seconds))
        yield


def _build(path: Path, function: Callable[..., int], argument_types: tuple[Any, ...]) -> jit.Kernel:
    with turn_to_write(path, wait_seconds=120):
        if kernel := _read(path):  # another process built it while this one waited
            return kernel
        kernel, code = jit.compile_kernel(function, argument_types, path.stem)
        if code:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w") as entry:
                for part, data in code._asdict().items():
                    entry.writestr(f"{path.stem}/{part}", data)
            with contextlib.suppress(OSError):
                write_atomically(path, content.getvalue())
        return kernel
