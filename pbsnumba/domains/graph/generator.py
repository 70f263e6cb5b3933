"""Random pairs of nodes with a path between them, on a given graph or on a made one."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from pbsnumba.domains.graph import files
from pbsnumba.domains.graph.triangulation import neighbours
from pbsnumba.domains.own.heuristic import with_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.compiling import Array
from pbsnumba.machine import require_memory

MAX_MADE = 2_000_000

_BYTES_TO_MAKE = 1000  # a node
_SPACING = 100  # between neighbouring nodes, on average


def generate(
    random: np.random.Generator,
    *,
    graph: Any = None,
    coordinates: Any = None,
    heuristic: str | None = None,
    edge_weight: Hashable | None = None,
    directed: bool | None = None,
    size: int | None = None,
    graph_seed: int | None = None,
) -> Iterator[Problem]:
    from scipy.sparse.csgraph import connected_components

    if graph is None:
        if coordinates is not None:
            raise InputError("a made graph has its own coordinates, so they can only go with graph")
        # The graph has a seed of its own, so that a model fitted on one seed's problems accepts another's.
        layout = np.random.default_rng(whole_number("graph_seed", graph_seed or 0, 0))
        graph, coordinates = _roads(layout, whole_number("size", 10_000 if size is None else size, 4, MAX_MADE))
    elif size is not None or graph_seed is not None:
        raise InputError("size and graph_seed shape a made graph, so they cannot go with graph")
    space = files.graph(graph, heuristic, coordinates=coordinates, weight=edge_weight, directed=directed)
    if space.heuristic == "array":
        raise InputError("an array of estimates is for one goal, so it cannot serve random problems")
    _, parts = connected_components(space.network.matrix, connection="strong")
    nodes = np.flatnonzero(parts == np.bincount(parts).argmax())
    if len(nodes) < 2:
        raise InputError("the graph has no two nodes with paths both ways between them")
    while True:
        ends = nodes[random.choice(len(nodes), 2, replace=False)]
        yield with_heuristic(Problem(space, ends[:1], ends[1:]), space.user_heuristic)


def _roads(random: np.random.Generator, size: int) -> tuple[Any, Array]:
    """Triangulate random points. An edge costs up to half as much again as its length, and not the same both ways."""
    from scipy.sparse import csr_array

    require_memory(f"making a graph of {size:,} nodes", size * _BYTES_TO_MAKE)
    points = random.random((size, 2)) * _SPACING * size**0.5
    sources, targets = neighbours(points, _SPACING)
    weights = np.ceil(np.linalg.norm(points[sources] - points[targets], axis=1) * random.uniform(1, 1.5, len(sources)))
    return csr_array((weights, (sources, targets)), (size, size)), points
