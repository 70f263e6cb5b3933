"""How a number for each cell, or for each tile, is packed into words.

A field is named by its shift, which is its place times the bits of a field. Fields that are not used hold 0, and lie
above the others. Nothing here branches, so that it can run in vector instructions.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, bit_field, inlined, lowest_bit

Words = Any  # a state, or a tuple like one

_NIBBLES = 0x1111_1111_1111_1111
_TWELVE_FIELDS = sum(1 << shift for shift in range(0, 60, 5))
_SPLIT = 63  # the first word's sign bit is not used, so a shift to the right brings in zeros
_FIRST_WORD = 2**_SPLIT - 1
_LAST_SHIFT = 120


class OneWord:
    """Up to 16 fields of four bits."""

    def board_words(self) -> int:
        return 1

    def bits(self) -> int:
        return 4

    def field(self, words: Words, shift: int) -> int:
        return bit_field(words[0], shift, 15)

    def flip(self, state: Array, shift: int, bits: int) -> None:
        state[0] ^= bits << shift

    def blank(self, state: Array) -> int:
        pairs = state[0] | bit_field(state[0], 2, 2**62 - 1)
        return lowest_bit(~(pairs | pairs >> 1) & _NIBBLES)

    def some_field(self, shift: int) -> int:
        """Return `shift` if it names a field, and else any that does."""
        return shift & 63


@inlined
def _lowest_zero_field(word: int) -> int:
    """Return a word whose lowest bit is that field's, or 0 if none of the twelve is 0."""
    return ((word - _TWELVE_FIELDS) & ~word) >> 4 & _TWELVE_FIELDS


class TwoWords:
    """Up to 25 fields of five bits. The thirteenth lies in both words."""

    def board_words(self) -> int:
        return 2

    def bits(self) -> int:
        return 5

    def field(self, words: Words, shift: int) -> int:
        low = np.minimum(shift, _SPLIT)  # `unpack` gives arrays
        return bit_field(words[0], low, 31) | bit_field(words[1] << _SPLIT - low, shift - low, 31)

    def flip(self, state: Array, shift: int, bits: int) -> None:
        low = min(shift, _SPLIT)
        state[0] ^= bits << low & _FIRST_WORD
        state[1] ^= bits >> _SPLIT - low << shift - low

    def blank(self, state: Array) -> int:
        low = _lowest_zero_field(state[0]) | (self.field(state, 60) == 0) << 60
        return lowest_bit(low if low else _lowest_zero_field(state[1] >> 2)) + (0 if low else 65)

    def some_field(self, shift: int) -> int:
        return min(max(shift, 0), _LAST_SHIFT)


def layout_for(count: int) -> Any:
    return OneWord if count <= 16 else TwoWords


def pack(numbers: Iterable[int], layout: Any) -> tuple[int, ...]:
    bits = layout().bits()
    whole = sum(number << bits * place for place, number in enumerate(numbers))
    return (whole - (whole >> 63 << 64),) if layout is OneWord else (whole & _FIRST_WORD, whole >> _SPLIT)


def pack_rows(rows: Array, layout: Any) -> Array:
    """Pack many boards at once: `pack` works as well on columns of Python's integers."""
    return np.array(pack(rows.T.astype(object), layout), np.int64).T.copy()


def unpack(states: Array, count: int) -> Array:
    layout = layout_for(count)()
    return layout.field(states.T[:, :, None], np.arange(0, layout.bits() * count, layout.bits()))
