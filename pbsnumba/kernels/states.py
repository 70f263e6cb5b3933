"""Copying, comparing and hashing states, which are arrays of words."""

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def copy_state(source: Array, target: Array, words: int) -> None:
    for word in range(words):
        target[word] = source[word]


@inlined
def is_same(state: Array, other: Array) -> bool:
    difference = 0
    for word in range(len(state)):
        difference |= state[word] ^ other[word]
    return difference == 0


@inlined
def hash_of(state: Array, words: int) -> np.uint64:
    """Each word is mixed alone, so that its multiplications need not wait for the last word's."""
    total = np.uint64(0)
    for word in range(words):
        mixed = np.uint64(state[word]) * _MIXER
        total = (total << np.uint64(23) | total >> np.uint64(41)) + (mixed ^ mixed >> np.uint64(32)) * _MIXER
    return total >> np.uint64(1)
