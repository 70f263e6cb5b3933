"""Many short lists in two arrays."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined_methods

type Index = int | np.unsignedinteger  # an unsigned one spares Numba the test for a negative one


@inlined_methods
class Lists(NamedTuple):
    """List n is `items[firsts[n] : firsts[n + 1]]`, and n is the owner of those items."""

    firsts: Array
    items: Array

    def places(self, owner: Index) -> range:
        return range(np.uint64(self.firsts[owner]), np.uint64(self.firsts[owner + 1]))


def lists_of(rows: Sequence[Sequence[int]]) -> Lists:
    firsts = np.cumsum([0, *map(len, rows)], dtype=np.uint32)
    return Lists(firsts, np.fromiter(itertools.chain.from_iterable(rows), np.uint32, int(firsts[-1])))


def grouped(owners: Array, items: Array, count: int) -> Lists:
    """Return `count` lists, in which each item goes to its owner and keeps its order."""
    firsts = np.zeros(count + 1, np.uint32)
    firsts[1:] = np.bincount(owners, minlength=count).cumsum()
    ordered = items[np.argsort(owners, kind="stable")]
    return Lists(firsts, ordered if items.dtype.names else ordered.astype(np.uint32))


def lengths_of(lists: Lists) -> Array:
    return np.diff(lists.firsts).astype(np.int64)


def owners_of(lists: Lists) -> Array:
    return np.repeat(np.arange(len(lists.firsts) - 1), lengths_of(lists))


def inverted(lists: Lists, count: int) -> Lists:
    """Return, for each of `count` items, the lists that hold it."""
    return grouped(lists.items, owners_of(lists), count)


def picked(lists: Lists, owners: Array) -> Lists:
    """Return these owners' lists, in this order."""
    starts = lists.firsts[owners].astype(np.int64)
    lengths = lists.firsts[owners + 1] - starts
    firsts = np.concatenate([[0], lengths.cumsum()])
    places = np.arange(firsts[-1]) + np.repeat(starts - firsts[:-1], lengths)
    return Lists(firsts.astype(np.uint32), lists.items[places])


def joined(*parts: Lists) -> Lists:
    """Return all the lists of each part in turn."""
    firsts = np.concatenate([[0], *map(lengths_of, parts)]).cumsum().astype(np.uint32)
    return Lists(firsts, np.concatenate([part.items for part in parts]))


def singles(items: Array) -> Lists:
    return Lists(np.arange(len(items) + 1, dtype=np.uint32), items.astype(np.uint32))
