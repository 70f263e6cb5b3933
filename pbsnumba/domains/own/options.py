"""The arguments of a user's class, as a problem's file holds them. A large one has a file that many can share."""

import hashlib
import inspect
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.own.arrays import digest_of, frozen
from pbsnumba.errors import InputError
from pbsnumba.files import read_array, read_text

_LARGE = 1000  # items of an array, or characters of JSON
_FILE_NAME = re.compile(r"\w+\.(npy|json)")


def parameters_of(cls: type) -> list[str]:
    found = inspect.signature(cls).parameters.values()
    return [each.name for each in found if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


class Options:
    """The arguments, found again as attributes. One that is not kept, or is not plain, is lost."""

    def __init__(self, rules: object) -> None:
        self._large: dict[str, Any] = {}
        names = parameters_of(type(rules))
        found = {name: self._stored(getattr(rules, name)) for name in names if hasattr(rules, name)}
        self.stored = {name: value for name, value in found.items() if value is not NotImplemented}
        self.lost = [name for name in names if name not in self.stored]

    def _stored(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > _LARGE:
            name, content = f"{digest_of(value := frozen(value))}_{value.dtype.name}.npy", value
        elif isinstance(plain := _plain(value), list) and len(content := json.dumps(plain).encode()) > _LARGE:
            name = f"{hashlib.sha256(content).hexdigest()[:12]}.json"
        else:
            return plain
        self._large[name] = content
        return {"file": name}

    def files(self) -> dict[str, bytes]:
        return {name: content if isinstance(content, bytes) else _npy(content) for name, content in self._large.items()}


def _npy(array: Any) -> bytes:
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def _plain(value: Any) -> Any:
    """Return a value as JSON can hold it."""
    if isinstance(value, np.ndarray):
        return {"array": value.tolist(), "dtype": value.dtype.name} if value.dtype.kind in "biuf" else NotImplemented
    if isinstance(value, list | tuple):
        items = list(map(_plain, value))
        return NotImplemented if any(item is NotImplemented for item in items) else items
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, str | int | float) else NotImplemented


def restored(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [restored(item, folder) for item in value]
    if not isinstance(value, dict):
        return value
    if "file" not in value:
        return np.array(value["array"], value["dtype"])
    if not _FILE_NAME.fullmatch(value["file"]):
        raise InputError(f"{value['file']!r} is not the name of a table's file")
    path = folder / value["file"]
    return np.array(read_array(path)) if path.suffix == ".npy" else restored(json.loads(read_text(path)), folder)
