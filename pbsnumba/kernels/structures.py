"""What tables, open lists and the other parts of a search have in common.

Each is a NamedTuple of arrays, with two methods that only Python calls:

    new(…)                a static method, which returns it with short arrays
    growing_together()    groups of arrays. If the first of a group is `signals.full`, all grow by the same share; any
                          other array grows alone
"""

from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array

FIRST_LENGTH = 256

type Groups = list[tuple[Array, ...]]

_CACHE_LINE_BYTES = 128


def zeros(dtype: Any, length: int = FIRST_LENGTH) -> Array:
    """Return an array with margins: two threads that write to one cache line slow each other down."""
    margin = _CACHE_LINE_BYTES // np.dtype(dtype).itemsize + 1
    return np.zeros(length + 2 * margin, dtype)[margin:-margin]


def aligned(dtype: Any, length: int) -> Array:
    """Return zeros that begin at a cache line, so that no vector lies in two."""
    memory = np.zeros(length * np.dtype(dtype).itemsize + 2 * _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(length, dtype, memory, -memory.ctypes.data % _CACHE_LINE_BYTES)


def state_type(words: int) -> np.dtype[Any]:
    return np.dtype((np.int64, (words,)))


def record_type(fields: Any) -> np.dtype[Any]:
    """Return the NumPy record that has the fields of a NamedTuple class."""
    return np.dtype(list(fields.__annotations__.items()), align=True)
