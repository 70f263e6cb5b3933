"""Building a pattern database: a breadth-first search of an abstract space, as sweeps over arrays.

An abstraction is a NamedTuple under `@inlined_methods`. Its patterns are numbered from 0. A pattern may have several
variants, a bit each, that share its entry, such as the places of the blank; with none, the one variant is bit 0.

    spread(pattern, variants, reached)   OR into `reached`, by pattern, the variants that one move leads to; and
                                         return `variants` with all those that they lead to at no cost
"""

from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, always_compiled_if, bit_count, inlined, signed

_MOST_IN_PYTHON = 10_000  # patterns


@inlined
def place_next(number: int, taken: int, cell: int, choices: int) -> tuple[int, int]:
    """Extend the lexicographic number of a placing by one piece. `taken` has a bit for each cell that is in use."""
    return number * choices + cell - bit_count(taken & ((1 << cell) - 1)), taken | 1 << cell


@always_compiled_if(lambda abstraction, distances, *rest: len(distances) > _MOST_IN_PYTHON)
def sweep(
    abstraction: Any, distances: Array, seen: Array, frontier: Array, reached: Array, depth: int, first: int, end: int
) -> int:
    """Expand, and clear, the frontier's patterns from `first` to `end`. Return how many are new."""
    count = 0
    for number in range(first, end):
        pattern = np.uint64(number)
        if frontier[pattern]:
            fresh, frontier[pattern] = signed(frontier[pattern]) & ~signed(seen[pattern]), 0
            if fresh:
                if not seen[pattern]:
                    distances[pattern], count = depth, count + 1
                seen[pattern] |= abstraction.spread(number, fresh, reached)
    return count
