"""A graph's edges and coordinates, and all that is worked out from them alone."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.graph import dimacs
from pbsnumba.domains.graph.edges import GraphEdges
from pbsnumba.domains.graph.names import Names, in_order
from pbsnumba.domains.problem import Traits
from pbsnumba.domains.routes import Memo
from pbsnumba.domains.values import COST_LIMIT, cost_unit, max_whole_cost, numbers
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.bounds import exceeds
from pbsnumba.kernels.compiling import Array
from pbsnumba.machine import require_memory

NODE_LIMIT = 2**26
DEGREE_LIMIT = 65_000  # a move's number has 16 bits

_BYTES_PER_NODE = 64  # apart from its edges
_BYTES_TO_MOVE = 80  # an edge, while the points are drawn together
_NOISE = 2.0**-48  # of a heuristic that was worked out in floating point
_MARGIN = 1e-9  # off a distance between coordinates, so that its rounding cannot make it inconsistent


def check_node_count(count: object) -> int:
    nodes = whole_number("the number of nodes", count, 1, NODE_LIMIT)
    require_memory(f"a graph of {nodes:,} nodes", nodes * _BYTES_PER_NODE)
    return nodes


def is_weight(weights: Array) -> Array:
    return (weights == 0) | ((weights >= 1 / COST_LIMIT) & (weights <= COST_LIMIT))


def describe_weight(source: object, target: object, weight: float) -> str:
    return (
        f"the edge from {source} to {target} has the weight {weight:g}; a weight must be 0, or from "
        f"{1 / COST_LIMIT:g} to {COST_LIMIT:g}"
    )


def least_of_parallel(count: int, sources: Array, targets: Array, weights: Array) -> Any:
    """Return a matrix with the least weight between each two nodes, where SciPy would add them up, and no loops."""
    from scipy.sparse import csr_array

    keys = sources.astype(np.int64) * count + targets
    order = np.argsort(keys, kind="stable")
    order = order[(sources != targets)[order]]
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    least, kept = np.minimum.reduceat(weights[order], firsts) + 0.0, order[firsts]  # −0 would sort below 0
    return csr_array((least, targets[kept], np.searchsorted(sources[kept], np.arange(count + 1))), (count, count))


def both_ways(matrix: Any) -> Any:
    """Return a matrix in which each edge has a reverse."""
    edges = matrix.tocoo()
    sources, targets = np.r_[edges.row, edges.col], np.r_[edges.col, edges.row]
    return least_of_parallel(matrix.shape[0], sources, targets, np.r_[edges.data, edges.data])


def checked_matrix(matrix: Any) -> Any:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise InputError(f"the matrix must be square and real, not {matrix.dtype} of shape {matrix.shape}")
    count, edges = check_node_count(matrix.shape[0]), _as_csgraph_reads(matrix)
    if not (good := is_weight(edges.data)).all():
        raise InputError(describe_weight(edges.row[good.argmin()], edges.col[good.argmin()], edges.data[good.argmin()]))
    return least_of_parallel(count, edges.row, edges.col, edges.data)


def _as_csgraph_reads(matrix: Any) -> Any:
    """Convert as `scipy.sparse.csgraph` does. Some repeated entries are added up, and the rest are parallel edges."""
    edges = matrix.copy()
    if edges.format == "coo":
        edges = (edges if edges.dtype == bool else edges.astype(float)).tocsr()  # a sum of integers could overflow
    if edges.format == "bsr":  # zeros fill its blocks
        edges = edges.tocsr()
        edges.eliminate_zeros()
    return edges.astype(float, copy=False).tocoo()


class Network:
    def __init__(self, matrix: Any, coordinates: object, first: int, names: Names | None = None) -> None:
        """`first` is the number that users give the first node, unless they have `names` for them."""
        self.names, self.memo = names, Memo()
        self.matrix, self.first, self.size = matrix, first, matrix.shape[0]
        self.forward = self._edges(matrix, "leave")
        self.coordinates = None if coordinates is None else self._checked_coordinates(coordinates)

    @property
    def nodes(self) -> Array:
        """The nodes as users know them."""
        return self.names.array if self.names else np.arange(self.size) + self.first

    def name_of(self, node: Any) -> str:
        return repr(self.nodes[node : node + 1].item())

    def _checked_coordinates(self, values: object) -> Array:
        points = numbers("the coordinates", in_order("the coordinates", values, self.nodes), 2).astype(float, order="C")
        if len(points) != self.size or not 0 < points.shape[1] <= 3:
            raise InputError(f"the coordinates must be {self.size:,} rows of 1 to 3 numbers, not {points.shape}")
        if not (good := (abs(points) <= COST_LIMIT).all(axis=1)).all():
            node = self.name_of(good.argmin())
            raise InputError(f"the coordinates of node {node} are not finite, or past {COST_LIMIT:g}")
        return points

    def _edges(self, matrix: Any, verb: str) -> GraphEdges:
        degrees = np.diff(matrix.indptr)
        if degrees.max() > DEGREE_LIMIT:
            node = self.name_of(degrees.argmax())
            raise InputError(f"{degrees.max():,} edges {verb} node {node}, and the limit is {DEGREE_LIMIT:,}")
        return GraphEdges.of(matrix)

    @cached_property
    def transposed(self) -> Any:
        return self.matrix.T.tocsr()

    @cached_property
    def backward(self) -> GraphEdges:
        return self._edges(self.transposed, "enter")

    @cached_property
    def traits(self) -> Traits:
        """Those that hold under any heuristic."""
        (firsts, targets, weights), parts = self.forward, ("indptr", "indices", "data")
        paid = weights[weights > 0] if weights.any() else np.ones(1)
        return Traits(
            max_moves=max(int(np.diff(firsts).max()), min(int(np.bincount(targets).max(initial=1)), 2**16)),
            max_whole_cost=max_whole_cost(weights),
            usual_cost=float(np.median(paid[:: len(paid) // 1000 + 1])),
            least_cost=float(paid.min()),
            state_count=self.size,
            least_edge=float(weights.min()) if len(weights) else 0.0,
            cost_unit=cost_unit(weights),
            is_symmetric=all(
                np.array_equal(getattr(self.matrix, part), getattr(self.transposed, part)) for part in parts
            ),
        )

    @cached_property
    def digest(self) -> str:
        return maps.digest(*self.forward, *[] if self.coordinates is None else [self.coordinates])

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The content of its files, by suffix."""
        coordinates = {} if self.coordinates is None else {"co": dimacs.coordinates_text(self.coordinates)}
        return {"gr": dimacs.edges_text(self.matrix), **coordinates}

    @cached_property
    def points(self) -> Array | None:
        """The coordinates that the heuristic measures between. The two ends of a free edge lie on one point."""
        if self.coordinates is None or self.matrix.data.all():
            return self.coordinates
        ratios = _weights_per_length(self.matrix, self.coordinates)
        if ratios.all() or not ratios.any():  # no free edge has a length, or no other edge has
            return self.coordinates
        return _drawn_together(self.coordinates, self.matrix / ratios[ratios > 0].min())

    @cached_property
    def cost_per_length(self) -> float:
        """The heuristic is this times the distance from a node's point to the goal's.

        That is consistent wherever the points lie. By the triangle inequality, the distance falls along an edge by at
        most the edge's length; and this times that length is at most the edge's weight.
        """
        assert self.points is not None
        ratios = _weights_per_length(self.matrix, self.points)
        return float(ratios.min()) * (1 - _MARGIN) if len(ratios) else 0.0


def _weights_per_length(matrix: Any, points: Array) -> Array:
    """Return a ratio for each edge whose ends lie apart."""
    edges = matrix.tocoo()
    lengths = np.linalg.norm(points[edges.row] - points[edges.col], axis=1)
    return edges.data[lengths > 0] / lengths[lengths > 0]


def _drawn_together(points: Array, spans: Any) -> Array:
    """Move points so that, on each axis, the ends of an edge lie no further apart than its entry in `spans`.

    Only points near an edge that breaks this are moved. No edge is then longer than √(axes) times its span.
    """
    require_memory("fitting the coordinates to edges of weight 0", spans.nnz * _BYTES_TO_MOVE)
    return np.column_stack([(_lowered(axis, spans) - _lowered(-axis, spans)) / 2 for axis in points.T])


def _lowered(values: Array, spans: Any) -> Array:
    """Return for each node the least of any node's value plus the distance between them, along edges either way."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    # One search finds them all, from an added node whose edge to each other node weighs that node's value.
    added, least = len(values), values.min()
    weights, targets = np.r_[spans.data, values - least], np.r_[spans.indices, np.arange(added)]
    extended = csr_array((weights, targets, np.r_[spans.indptr, len(weights)]), (added + 1, added + 1))
    return dijkstra(extended, directed=False, indices=added)[:added] + least


def inconsistency(matrix: Any, h: Array) -> tuple[int, int, float] | None:
    """Return an edge along which h falls by more than its weight."""
    edges = matrix.tocoo()
    before, allowed = h[edges.row], edges.data + h[edges.col]
    falls = (before > allowed * (1 + _NOISE)) | exceeds(before, allowed, True)
    if not falls.any():
        return None
    return int(edges.row[falls.argmax()]), int(edges.col[falls.argmax()]), float(edges.data[falls.argmax()])


def checked_estimates(name: str, values: object, network: Network) -> Array:
    h = numbers(name, in_order(name, values, network.nodes), 1).astype(float) + 0.0
    if len(h) != network.size:
        raise InputError(f"{name} has {len(h):,} values, but the graph has {network.size:,} nodes")
    if not (good := (h >= 0) & ((h <= COST_LIMIT * NODE_LIMIT) | (h == math.inf))).all():
        raise InputError(
            f"{name} is {h[good.argmin()]:g} at node {network.name_of(good.argmin())}; it must be 0 or more"
        )
    return h
