"""The cells where a straight jump stops, a bit each: at a jump point, or before a wall.

Each of the four steps has its bits in the order in which it passes the cells, so that one word shows 64 cells ahead.
"""

import numpy as np

from pbsnumba.domains.grid.jumps import DOWN, LEFT, RIGHT, UP, beside
from pbsnumba.kernels.compiling import Array, always_compiled_if, as_bytes, inlined, scratch
from pbsnumba.kernels.compiling.cache import remembered

_CHUNK = 2048  # cells at a time, a byte each
_MOST_IN_PYTHON = 1000  # cells
# A product with one of these gathers eight bytes of 0 or 1 in its top byte, the first as the lowest or highest bit.
_RISING, _FALLING = 0x0102040810204080, 0x8040201008040201 - 2**64


def stop_bits(exits: Array, width: int) -> tuple[Array, Array]:
    """Return `stops` and `places` for `JumpRules`."""
    column_bytes = -(-len(exits) // width // 8)
    stops = np.empty((4, -(-column_bytes * width // 8) * 8), np.uint8)
    arguments = exits, width, column_bytes, stops
    remembered(fill_stops, arguments)(*arguments)
    bits, column = 8 * stops.shape[1], 8 * column_bytes
    places = [(bits - 1, -column, -1), (bits, column, 1), (3 * bits - 1, -1, -width), (3 * bits, 1, width)]
    return stops.ravel().view("<i8"), np.array(places, np.int64)


@always_compiled_if(lambda exits, *rest: len(exits) > _MOST_IN_PYTHON)
def fill_stops(exits: Array, width: int, column_bytes: int, stops: Array) -> int:
    """Up and left run through their bits from the end. The inner loops are simple enough for vector instructions."""
    words = scratch()
    flags, last = as_bytes(words), stops.shape[1] - 1
    for step in range(4):
        is_reversed = step in (UP, LEFT)
        if step in (LEFT, RIGHT):
            for first in range(0, len(exits), _CHUNK):
                count = min(_CHUNK, len(exits) - first)
                _clear(words)
                _flag(exits, step, 1, first, count, flags, 1)
                for word in range((count + 7) >> 3):
                    place = (first >> 3) + word
                    gathered = words[np.uint64(word)] * (_FALLING if is_reversed else _RISING) >> 56 & 255
                    stops[step, np.uint64(last - place if is_reversed else place)] = gathered
            continue
        for left in range(0, width, _CHUNK):
            count = min(_CHUNK, width - left)
            for band in range(column_bytes):  # of eight rows
                _clear(words[: (count + 7) >> 3])
                for row in range(min(8, len(exits) // width - 8 * band)):
                    bit = 128 >> row if is_reversed else 1 << row
                    _flag(exits, step, width, (8 * band + row) * width + left, count, flags, bit)
                for x in range(count):
                    place = (left + x) * column_bytes + band
                    stops[step, np.uint64(last - place if is_reversed else place)] = flags[np.uint64(x)]
    return 0


@inlined
def _clear(words: Array) -> None:
    for word in range(len(words)):
        words[word] = 0


@inlined
def _flag(exits: Array, step: int, stride: int, first: int, count: int, flags: Array, bit: int) -> None:
    """Set a bit in the flag of each stop among some consecutive cells. Those that no step arrives at are left out."""
    offset = stride if step in (DOWN, RIGHT) else -stride
    begin, end = max(first, offset), min(first + count, len(exits) + offset)
    here, before, out = exits[begin:end], exits[begin - offset : end - offset], flags[begin - first :]
    ahead, watched, mark = np.uint8(1 << step), np.uint8(1 << step | beside(step)), np.uint8(bit)
    for index in range(end - begin):
        place = np.uint64(index)
        opened = np.uint8(here[place] & np.uint8(np.uint8(~before[place]) | ahead))  # the casts keep the lanes narrow
        out[place] |= np.uint8(mark * (np.uint8(opened & watched) != ahead))
