"""Models, samples and guides on disk: JSON with a format name, a version and a checksum."""

import contextlib
import hashlib
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pbsnumba.errors import FileError
from pbsnumba.files import PathLike, read_text, write_atomically

VERSIONS = {"pbsnumba-model": 4, "pbsnumba-sample": 3, "pbsnumba-guide": 1}


def store(path: PathLike, format_name: str, content: dict[str, Any]) -> None:
    document = {
        "format": format_name,
        "version": VERSIONS[format_name],
        "checksum": _checksum(content),
        "content": content,
    }
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def retrieve(path: Path) -> tuple[str, int, dict[str, Any]]:
    """Return a stored file's format name, version and content, once it has proved whole."""
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: the file is damaged, or not a model, sample or guide: {error}") from None
    if not isinstance(document, dict) or document.get("format") not in list(VERSIONS):
        raise FileError(f"{path}: the file is not a pbsnumba model, sample or guide, or is damaged")
    format_name, version, content = document["format"], document.get("version"), document.get("content")
    if isinstance(version, int) and version > VERSIONS[format_name]:
        raise FileError(f"{path}: the file has format version {version}, which needs a newer pbsnumba")
    if (
        version not in range(1, VERSIONS[format_name] + 1)
        or not isinstance(content, dict)
        or document.get("checksum") != _checksum(content)
    ):
        raise FileError(f"{path}: the file is damaged or was edited: it does not match its checksum")
    return format_name, int(document["version"]), content


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """For turning a file's content into objects."""
    try:
        yield
    except FileError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise FileError(f"{path}: this release cannot use the file's content: {error}") from None


def nulled(value: Any) -> Any:
    """JSON has no infinity, so null stands for it, in lists too."""
    return list(map(nulled, value)) if isinstance(value, list | tuple) else None if value == math.inf else value


def restored(value: Any) -> Any:
    return tuple(map(restored, value)) if isinstance(value, list) else math.inf if value is None else value


def _checksum(content: dict[str, Any]) -> str:
    """Depend on the values alone: other JSON tools reorder keys, and write 1.0 as 1."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
