"""The memory of one search: structures whose arrays start small, and grow when a kernel asks."""

import contextlib
import threading
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from pbsnumba import machine
from pbsnumba.kernels import signals, tables
from pbsnumba.kernels.compiling import Array

_SMALL_BYTES = 2**20  # taken without asking the machine, and by doubling
_RESERVE_BYTES = 2**27  # of addresses, for an array that is not small: it spares copies, and the holes that they leave
_STEP_BYTES = 2**24  # written between two looks at the clock and at Ctrl-C
_STEPS_TO_DOUBLE = 16

_growth_lock = threading.Lock()

type Place = tuple[Hashable, int]  # of an array: its structure's key, and its field's number


class Buffers:
    """Holds `kernels.structures`. A large array is the start of a longer one, whose pages are not yet in memory."""

    def __init__(self) -> None:
        self.structures: dict[Hashable, Any] = {}
        self.nbytes = 0
        self._reserves: dict[Place, Array] = {}

    def hold(self, key: Hashable, structure: Any) -> Any:
        self.structures[key] = structure
        self.nbytes += sum(field.nbytes for field in structure if isinstance(field, np.ndarray))
        return structure

    def machine_has(self, extra: int) -> bool:
        return machine_has(extra)

    def grow(self, signal: int, limit: float, goes_on: Callable[[], bool]) -> bool:
        """Lengthen the array that is `signals.full`. Return False if memory is short, or `goes_on` says to give up."""
        places = self._growing(signal)
        sizes, length = [self._at(place).nbytes for place in places], len(self._at(places[0]))
        # Small steps waste little, and still pass through every power of two.
        step = length if sizes[0] < _SMALL_BYTES else (1 << length.bit_length() - 1) // _STEPS_TO_DOUBLE
        extra = sum(sizes) * step // length
        copied = max((size for place, size in zip(places, sizes, strict=True) if self._must_move(place)), default=0)
        is_result = self._at(places[0]) is getattr(self.structures[places[0][0]], "path_moves", None)
        # A solution that has been found is not given up for the limit.
        if length >= tables.NODE_LIMIT or (not is_result and self.nbytes + max(extra, copied) > limit):
            return False
        # One thread at a time takes memory and touches it, so that the machine's count is true for the next.
        with _growth_lock if extra + copied > _SMALL_BYTES else contextlib.nullcontext():
            if not self.machine_has(extra + copied):
                return False
            # A kernel checks the first array's length, so that one grows last.
            return all(self._lengthen(place, step / length, limit, goes_on) for place in reversed(places))

    def _growing(self, signal: int) -> list[Place]:
        """Return the place of the full array, and of those that grow with it."""
        for key, structure in self.structures.items():
            numbers = {id(field): number for number, field in enumerate(structure)}
            for field in structure:
                if isinstance(field, np.ndarray) and signals.full(field) == signal:
                    groups = structure.growing_together() if hasattr(structure, "growing_together") else []
                    group = next((group for group in groups if group[0] is field), (field,))
                    return [(key, numbers[id(array)]) for array in group]
        raise AssertionError(f"the signal {signal} names no array")

    def _at(self, place: Place) -> Array:
        key, number = place
        return self.structures[key][number]

    def _must_move(self, place: Place) -> bool:
        return len(self._reserves.get(place, ())) <= len(self._at(place))

    def _lengthen(self, place: Place, share: float, limit: float, goes_on: Callable[[], bool]) -> bool:
        array = self._at(place)
        length, reserve = len(array) + round(share * len(array)), self._reserves.get(place, array[:0])
        if length > len(reserve):
            room = min(_RESERVE_BYTES, limit / 8) / array.nbytes if array.nbytes >= _SMALL_BYTES else 0
            try:
                reserve = np.zeros((len(array) << max(int(room).bit_length() - 1, 1), *array.shape[1:]), array.dtype)
            except MemoryError:
                return False
            if not _fill(reserve[: len(array)], array, goes_on):
                return False
        if not _fill(reserve[len(array) : length], None, goes_on):
            return False
        self._reserves[place], self.nbytes = reserve, self.nbytes + reserve[len(array) : length].nbytes
        key, number = place
        structure = self.structures[key]
        self.structures[key] = structure._replace(**{structure._fields[number]: reserve[:length]})
        return True


def machine_has(extra: int) -> bool:
    return extra <= _SMALL_BYTES or extra <= machine.spare_memory()


def _fill(target: Array, source: Array | None, goes_on: Callable[[], bool]) -> bool:
    """Copy `source`, or else zeros, in steps."""
    raw = target.reshape(-1).view(np.uint8)
    for start in range(0, len(raw), _STEP_BYTES):
        if start and not goes_on():
            return False
        step = slice(start, start + _STEP_BYTES)
        raw[step] = 0 if source is None else source.reshape(-1).view(np.uint8)[step]
    return True
