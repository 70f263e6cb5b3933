"""Every node's distance from some sources, by Dijkstra's algorithm.

The edges are a NamedTuple under `@inlined_methods`, on nodes that are numbered from 0:

    span(node)             a cursor at the node's first edge, and its value after the last
    follow(node, cursor)   the edge's target and weight, and the next cursor
    fetch(node, distances) `prefetch` what following the node's edges will read

Nodes wait in a ring of lists, each for a band of distances (Dial 1969). No node can improve another of its band if the
bands are no wider than the lightest edge. Where they are wider, a node that improves is expanded again, so the
distances are exact in any case. If that wastes too much work, the caller starts again with a binary heap.
"""

from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, always_compiled_if, bits_of, inlined, seldom, signed
from pbsnumba.kernels.open_lists import binary_heap

BANDS = 4096
PROGRESS = np.dtype(
    [(name, "f8") for name in ("bands_per_cost", "grain")]  # no bands means a heap, and no grain exact weights
    + [(name, "i8") for name in ("max_degree", "work_left", "seeded", "band", "taken", "waiting", "used", "free")]
)

_EXPANSIONS_PER_CALL = 2**18
_MOST_IN_PYTHON = 10_000  # nodes


@always_compiled_if(lambda edges, sources, distances, *rest: len(distances) > _MOST_IN_PYTHON)
def flood(
    edges: Any, sources: Array, distances: Array, is_due: Array, ring: Array, entries: Array, progresses: Array
) -> int:
    """Lower `distances`, which start as infinity. A node `is_due` if it has improved since it was last expanded.

    `entries` is the heap, or holds the ring's links: `key` is the next link, and `tie` the node. Link 0 ends a list.
    """
    progress = progresses[0]
    grain, has_ring = progress["grain"], progress["bands_per_cost"] > 0
    per_grain = 1 / grain if grain else 0.0  # exact, as a grain is a power of two
    for _ in range(_EXPANSIONS_PER_CALL):
        if progress["waiting"] + progress["max_degree"] + 2 >= len(entries):
            return signals.full(entries)
        if seldom(progress["seeded"] < len(sources)):
            _reach(np.uint32(sources[progress["seeded"]]), 0.0, distances, is_due, ring, entries, progress)
            progress["seeded"] += 1
            continue
        if not progress["waiting"]:
            return signals.OK
        if has_ring and progress["work_left"] < 0:
            return signals.TOO_SPREAD
        node = _take_from_ring(ring, entries, progress) if has_ring else _take_from_heap(entries)
        progress["waiting"] -= 1
        edges.fetch(signed(entries[progress["taken"] if has_ring else 0]["tie"]), distances)  # the next of its band
        if not is_due[node]:
            continue
        is_due[node], distance, followed = False, distances[node], 0
        cursor, end = edges.span(node)
        while cursor != end:
            target, weight, cursor = edges.follow(node, cursor)
            if grain:
                weight = np.floor(weight * per_grain) * grain
            if distance + weight < distances[target]:
                _reach(target, distance + weight, distances, is_due, ring, entries, progress)
            followed += 1
        progress["work_left"] -= followed
    return signals.PAUSED


@inlined
def _reach(
    node: np.uint32, distance: float, distances: Array, is_due: Array, ring: Array, entries: Array, progress: np.void
) -> None:
    distances[node], is_due[node] = distance, True
    progress["waiting"] += 1
    if not progress["bands_per_cost"]:
        binary_heap.insert(entries, bits_of(distance), signed(node))
        return
    link = np.uint32(progress["free"])
    if link:
        progress["free"] = entries[link]["key"]
    else:
        progress["used"] += 1
        link = np.uint32(progress["used"])
    place = np.uint32(signed(distance * progress["bands_per_cost"]) & (BANDS - 1))
    entries[link]["key"], entries[link]["tie"] = ring[place], node
    ring[place] = link


@inlined
def _take_from_ring(ring: Array, entries: Array, progress: np.void) -> np.uint32:
    """A band's list is taken whole, so that the nodes which join the band meanwhile come after it."""
    link = np.uint32(progress["taken"])
    if not link:
        band = progress["band"]
        while not ring[np.uint32(band & (BANDS - 1))]:
            band += 1
        progress["work_left"] -= (band - progress["band"]) >> 3
        progress["band"], link = band, ring[np.uint32(band & (BANDS - 1))]
        ring[np.uint32(band & (BANDS - 1))] = 0
    progress["taken"] = entries[link]["key"]
    entries[link]["key"], progress["free"] = progress["free"], link
    return np.uint32(entries[link]["tie"])


@inlined
def _take_from_heap(heap: Array) -> np.uint32:
    binary_heap.settle(heap)
    binary_heap.remove_root(heap)
    return np.uint32(heap[1]["tie"])
