"""Reading a file, and writing a file so that a crash or a full disk never leaves half of it."""

import contextlib
import os
import shutil
import stat
import uuid
from pathlib import Path
from typing import Any

from pbsnumba.errors import FileError

PathLike = str | os.PathLike[str]

FILE_LIMIT = 2**28
PARTIAL_FILES = f".{'[0-9a-f]' * 32}.partial"  # a pattern for those that a killed writer leaves


def read_text(path: Path, limit: int = FILE_LIMIT, errors: str = "strict") -> str:
    try:
        if (size := path.stat().st_size) > limit:
            raise FileError(f"{path}: the file has {size:,} bytes, and the limit is {limit:,}")
        return path.read_bytes().decode("utf-8-sig", errors)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None


def read_array(path: Path) -> Any:
    """Map a `.npy` file, which is never a pickle, into memory."""
    from numpy.lib.format import open_memmap

    try:
        return open_memmap(path, mode="r")
    except Exception as error:  # a damaged header fails in many ways
        raise FileError(f"{path}: not a readable array: {error}") from None


def write_atomically(
    path: PathLike, content: str | bytes | memoryview, *, like: Path | None = None, mode: int = 0o666
) -> None:
    """A file that is replaced keeps its permissions. A new one takes those of `like`, or else `mode` less the umask."""
    target = Path(path).resolve()  # through a link, which must stay a link
    if target.exists() and not target.is_file():  # renaming over a device would replace the device
        raise FileError(f"{path} is not a regular file, so it cannot be replaced")
    model = next((file for file in (target, like) if file and file.exists()), None)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        # Whoever opens a file may read on after its mode has changed, so it must be closed to others from the start.
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if model else mode)) as file:
            if model:
                _copy_permissions(model, partial)
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if partial.exists():
            partial.unlink()


def _copy_permissions(model: Path, path: Path) -> None:
    """Copy the owner, group, mode and access list, as far as the system allows, and let no one new in."""
    wanted = model.stat()
    for owner, group in [(-1, wanted.st_gid), (wanted.st_uid, -1)] if os.name == "posix" else []:
        with contextlib.suppress(OSError):  # only a member may give a file to a group, and only root to a user
            os.chown(path, owner, group)
    with contextlib.suppress(OSError):  # some file systems have no modes
        if path.stat().st_gid == wanted.st_gid:
            shutil.copystat(model, path)
        else:  # this group may do only what everybody may
            path.chmod(wanted.st_mode & ~stat.S_IRWXG | (wanted.st_mode & stat.S_IRWXO) << 3)


def write_into(folder: PathLike, files: dict[str, str | bytes]) -> list[Path]:
    """Write files by name, making the folder if need be. Return their paths."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(Path(folder, name), content)
    return [Path(folder, name) for name in files]
