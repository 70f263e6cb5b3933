"""Arrays that start small, and grow when a kernel asks."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from pbsnumba import machine
from pbsnumba.kernels import signals, tables
from pbsnumba.kernels.compiling import Array

FIRST_LENGTH = 256

_CACHE_LINE_BYTES = 128
_SMALL_BYTES = 2**20  # taken without asking the machine, and by doubling
_RESERVE_BYTES = 2**27  # of addresses, for an array that is not small: it spares copies, and the holes that they leave
_STEP_BYTES = 2**24  # written between two looks at the clock and at Ctrl-C
_STEPS_TO_DOUBLE = 16

_growth_lock = threading.Lock()


def unshared_zeros(dtype: Any, length: int = FIRST_LENGTH) -> Array:
    """Return an array with margins: two threads that write to one cache line slow each other down."""
    margin = _CACHE_LINE_BYTES // np.dtype(dtype).itemsize + 1
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]


class Buffers:
    """Its parts are NamedTuples of arrays. A large array is the start of one whose pages are not yet in memory."""

    growth: ClassVar[dict[int, tuple[str, tuple[str, ...]]]]  # by signal, a part and its arrays that grow together

    def count_bytes(self) -> None:
        self.nbytes = _bytes_in(tuple(vars(self).values()))
        self._reserves: dict[tuple[str, str], Array] = {}

    def machine_has(self, extra: int) -> bool:
        return machine_has(extra)

    def grow(self, signal: int, limit: float, goes_on: Callable[[], bool]) -> bool:
        """Lengthen the arrays that `signal` names. Return False if memory is short, or `goes_on` says to give up."""
        part_name, names = self.growth[signal]
        sizes = {name: getattr(getattr(self, part_name), name).nbytes for name in names}
        length = len(getattr(getattr(self, part_name), names[0]))
        # Small steps waste little, and still pass through every power of two.
        step = length if sizes[names[0]] < _SMALL_BYTES else (1 << length.bit_length() - 1) // _STEPS_TO_DOUBLE
        extra = sum(sizes.values()) * step // length
        copied = max((size for name, size in sizes.items() if self._is_full(part_name, name)), default=0)
        # Paths are results, not working memory: a solution that has been found is not given up for the limit.
        if length >= tables.NODE_LIMIT or (signal != signals.NEEDS_PATH and self.nbytes + max(extra, copied) > limit):
            return False
        # One thread at a time takes memory and touches it, so that the machine's count is true for the next.
        with _growth_lock if extra + copied > _SMALL_BYTES else contextlib.nullcontext():
            if not self.machine_has(extra + copied):
                return False
            # A kernel checks the first array's length, so that one grows last.
            return all(self._lengthen(part_name, name, step / length, limit, goes_on) for name in reversed(names))

    def _is_full(self, part_name: str, name: str) -> bool:
        return len(self._reserves.get((part_name, name), ())) <= len(getattr(getattr(self, part_name), name))

    def _lengthen(self, part_name: str, name: str, share: float, limit: float, goes_on: Callable[[], bool]) -> bool:
        array = getattr(getattr(self, part_name), name)
        length, reserve = len(array) + round(share * len(array)), self._reserves.get((part_name, name), array[:0])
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
        self._reserves[part_name, name], self.nbytes = reserve, self.nbytes + reserve[len(array) : length].nbytes
        setattr(self, part_name, getattr(self, part_name)._replace(**{name: reserve[:length]}))
        return True


def machine_has(extra: int) -> bool:
    return extra <= _SMALL_BYTES or extra <= machine.spare_memory()


def _bytes_in(part: object) -> int:
    return sum(map(_bytes_in, part)) if isinstance(part, tuple) else getattr(part, "nbytes", 0)


def _fill(target: Array, source: Array | None, goes_on: Callable[[], bool]) -> bool:
    """Copy `source`, or else zeros, in steps."""
    raw = target.reshape(-1).view(np.uint8)
    for start in range(0, len(raw), _STEP_BYTES):
        if start and not goes_on():
            return False
        step = slice(start, start + _STEP_BYTES)
        raw[step] = 0 if source is None else source.reshape(-1).view(np.uint8)[step]
    return True
