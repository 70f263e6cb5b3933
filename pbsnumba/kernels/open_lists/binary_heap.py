"""A binary min-heap in an array of entries.

`tie` holds 32 bits that break ties, above a 32-bit payload. The payload plays no part in the order, because a node's
number depends on the kind of table, and that on the memory at hand.

Entry 0 holds the heap's size as `key`, and as `tie` whether the root has been removed: a child that would be the next
root then takes its parent's place, and nothing moves.
"""

import numpy as np

from pbsnumba.kernels.compiling import Array, bits_of, inlined

ENTRY = np.dtype([("key", "i8"), ("tie", "i8")])
PAYLOAD = 0xFFFFFFFF

_NOISE = 0xFF  # the bits in which two sums of the same costs differ; without them, equal f values tie
_NOISY_BELOW = bits_of(2.0**44)  # in a greater number, those bits may tell whole costs apart


@inlined
def key_of(number: float) -> int:
    """Return the key of a number that is not negative, rounded down."""
    bits = bits_of(number)
    return bits & ~_NOISE if bits < _NOISY_BELOW else bits


@inlined
def signed_key_of(number: float) -> int:
    """A user's priority may be negative."""
    key = key_of(abs(number))
    return -key if number < 0 else key


@inlined
def tie_of(number: float, payload: int) -> int:
    return (bits_of(number) & ~PAYLOAD) | payload


@inlined
def _precedes(key: int, tie: int, entry: np.void) -> bool:
    return key < entry["key"] + (tie | PAYLOAD < entry["tie"])


@inlined
def _rise(heap: Array, place: np.uint32, key: int, tie: int) -> None:
    while place > 1:
        above = heap[np.uint32(place >> 1)]
        if not _precedes(key, tie, above):
            break
        heap[place]["key"], heap[place]["tie"] = above["key"], above["tie"]
        place = np.uint32(place >> 1)
    heap[place]["key"], heap[place]["tie"] = key, tie


@inlined
def insert(heap: Array, key: int, tie: int) -> None:
    if heap[0]["tie"] and _precedes(key, tie, heap[1]):
        heap[0]["tie"], heap[1]["key"], heap[1]["tie"] = 0, key, tie
    else:
        heap[0]["key"] += 1
        _rise(heap, np.uint32(heap[0]["key"]), key, tie)


@inlined
def settle(heap: Array) -> None:
    """Fill a removed root: walk the hole down to a leaf without a branch, and let the last entry rise from there."""
    if heap[0]["tie"]:
        last, hole = np.uint32(heap[0]["key"]), np.uint32(1)
        heap[0]["key"], heap[0]["tie"] = last - 1, 0
        while 2 * hole < last:
            right = heap[np.uint32(2 * hole + 1)]
            below = np.uint32(2 * hole + _precedes(right["key"], right["tie"], heap[np.uint32(2 * hole)]))
            heap[hole]["key"], heap[hole]["tie"] = heap[below]["key"], heap[below]["tie"]
            hole = below
        _rise(heap, hole, heap[last]["key"], heap[last]["tie"])


@inlined
def remove_root(heap: Array) -> None:
    """Its place is filled at the next `settle`."""
    heap[0]["tie"] = 1


@inlined
def size(heap: Array) -> int:
    return heap[0]["key"]


@inlined
def empty(heap: Array) -> None:
    heap[0]["key"], heap[0]["tie"] = 0, 0
