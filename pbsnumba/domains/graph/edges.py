"""A graph's edges, for exact distances."""

from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.distances import Edges
from pbsnumba.kernels.compiling import Array, inlined_methods, prefetch


@inlined_methods
class GraphEdges(NamedTuple):
    """A cursor is an edge's number."""

    firsts: Array
    targets: Array
    weights: Array

    @classmethod
    def of(cls, matrix: Any) -> GraphEdges:
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)

    def span(self, node: int) -> tuple[int, int]:
        return self.firsts[node], self.firsts[np.uint32(node + 1)]

    def fetch(self, node: int, distances: Array) -> None:
        prefetch(distances, node)
        prefetch(self.targets, self.firsts[np.uint32(node)])
        prefetch(self.weights, self.firsts[np.uint32(node)])

    def follow(self, node: int, edge: int) -> tuple[np.uint32, float, int]:
        return self.targets[np.uint64(edge)], self.weights[np.uint64(edge)], edge + 1


def measured(edges: GraphEdges) -> Edges:
    degrees, weights = np.diff(edges.firsts), edges.weights
    lightest, heaviest = (float(weights.min()), float(weights.max())) if len(weights) else (0.0, 0.0)
    return Edges(edges, len(degrees), len(weights), int(degrees.max()), lightest, heaviest)


def side_by_side(one: GraphEdges, other: GraphEdges) -> GraphEdges:
    """Return the edges of both. At each node, those of `one` come first."""
    is_others = np.repeat([False, True] * (len(one.firsts) - 1), np.diff([one.firsts, other.firsts]).T.ravel())
    targets, weights = np.empty(len(is_others), np.uint32), np.empty(len(is_others))
    for edges, places in (one, ~is_others), (other, is_others):
        targets[places], weights[places] = edges.targets, edges.weights
    return GraphEdges(one.firsts + other.firsts, targets, weights)
