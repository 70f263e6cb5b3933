"""The names that a user's graph gives its nodes."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.errors import FileError, InputError
from pbsnumba.files import read_text
from pbsnumba.kernels.compiling import Array


class Names:
    """A name is anything hashable. A node's number is its place in the list."""

    def __init__(self, names: Sequence[Hashable]) -> None:
        self.are_whole = all(type(name) is int and abs(name) < 2**63 for name in names)
        self.array: Array = np.fromiter(names, np.int64 if self.are_whole else object, len(names))

    @classmethod
    def unless_numbers(cls, names: Sequence[Hashable]) -> Names | None:
        """Return None if each name is its node's number."""
        are_numbers = all(type(name) is int and name == number for number, name in enumerate(names))
        return None if are_numbers else cls(names)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {name: number for number, name in enumerate(self.array.tolist())}

    def find(self, name: Any) -> int:
        """Return a node's number, or −1."""
        try:
            return self._numbers.get(name, -1)
        except TypeError:  # it is not hashable, as a list of names is not
            return -1

    def number_of(self, role: str, name: Any) -> int:
        if (number := self.find(name)) < 0:
            examples = ", ".join(repr(each)[:40] for each in self.array[:3].tolist())
            raise InputError(f"{role} {repr(name)[:80]} is not a node: they have names such as {examples}")
        return number

    def one_or_several(self, role: str, given: Any) -> Array:
        """A tuple is one node if there is a node of that name."""
        is_several = self.find(given) < 0 and isinstance(given, Iterable) and not isinstance(given, str | bytes)
        if is_several and isinstance(given, tuple) and given and self.find(given[0]) < 0:
            is_several = False
        return self.numbers_of(role, given) if is_several else np.array([self.number_of(role, given)])

    def numbers_of(self, role: str, given: Any) -> Array:
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(f"{role}s must be a list of nodes, not {given!r}")
        names = given.tolist() if isinstance(given, np.ndarray) else list(given)
        found = np.array([self.find(tuple(name) if isinstance(name, list) else name) for name in names], np.int64)
        if (found < 0).any():
            self.number_of(f"in row {found.argmin()}, {role}", names[found.argmin()])
        return found

    @cached_property
    def content(self) -> bytes:
        """For a file. A name that is not text, a number or a tuple of those is stored as its text."""
        return json.dumps(self.array.tolist(), default=plain).encode()

    @classmethod
    def read(cls, path: Path, count: int | None = None) -> Names:
        try:
            names = _as_tuples(json.loads(read_text(path)))
            is_whole = isinstance(names, tuple) and len(set(names)) == len(names) and count in (None, len(names))
        except json.JSONDecodeError, TypeError, RecursionError:
            is_whole = False
        if not is_whole:
            raise FileError(f"{path}: expected a JSON list of different names, one for each node")
        return cls(names)


def plain(name: Any) -> Any:
    """Return a name that JSON lacks as one that it has."""
    return int(name) if isinstance(name, Integral) else float(name) if isinstance(name, Real) else str(name)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def in_order(what: str, values: Any, nodes: Array) -> Any:
    """Return a mapping from nodes to values as a list, in the nodes' order. Return anything else as it is."""
    if not isinstance(values, Mapping):
        return values
    try:
        return [values[node] for node in nodes.tolist()]
    except KeyError as error:
        raise InputError(f"{what} has no entry for the node {error}") from None
