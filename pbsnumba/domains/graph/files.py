"""Graphs from matrices and files, and the files of problems on them."""

import os
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.graph import edge_lists
from pbsnumba.domains.graph.dimacs import Table, companion, kind_of
from pbsnumba.domains.graph.edge_lists import edge_list_of, matrix_and_names, read_edge_list
from pbsnumba.domains.graph.names import Names
from pbsnumba.domains.graph.network import (
    Network,
    both_ways,
    check_node_count,
    checked_matrix,
    describe_weight,
    is_weight,
    least_of_parallel,
)
from pbsnumba.domains.graph.space import HEURISTICS, PLAIN_HEURISTIC, Graph
from pbsnumba.domains.own.heuristic import split_heuristic, with_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, keyed_lines, locate
from pbsnumba.errors import FileError, InputError, one_of, whole_number
from pbsnumba.files import read_array
from pbsnumba.kernels.compiling import Array

SUFFIXES = (".in", ".p2p")

_Load = Callable[[Path | None, int, Path | None, Path | str | None, Path | None], Graph]


def graph(
    edges: Any,
    heuristic: Any = None,
    *,
    coordinates: Any = None,
    backward_heuristic: Any = None,
    weight: Hashable | None = None,
    directed: bool | None = None,
) -> Graph:
    """Return a weighted graph on which to pose problems. A move is named by the node that it enters.

    Parameters
    ----------
    edges : matrix, NetworkX graph, list, DataFrame, path or Graph
        A `scipy.sparse` matrix of weights, indexed [source, target], whose nodes count from 0; a NetworkX graph;
        (source, target, weight) tuples, or pairs for weights of 1; a DataFrame, or a `.csv` or `.tsv` file, with such
        columns; a DIMACS `.gr` or `.gr.gz` file, whose nodes count from 1; or a `Graph`, to give it another heuristic.
        Nodes keep their names. A weight is 0, or from 1e-100 to 1e100. Of parallel edges the lightest counts, but
        repeated entries of a matrix mean what they do to `scipy.sparse.csgraph.dijkstra`.
    heuristic : str, array_like, dict or function, optional
        "coordinates", the default if there are any: the straight distance, times the least weight per unit length.
        "landmarks": a bound from exact distances to eight nodes, which are found once. "none". A value for each node,
        in the order of `Graph.nodes` or by name; a search refuses one that overestimates. Or a function, as for
        `domain`. With none named, a large batch may get landmarks.
    coordinates : array_like, dict or path, optional
        A row of 1 to 3 numbers for each node, or a DIMACS `.co` file.
    backward_heuristic : array_like or dict, optional
        For a bidirectional search, if `heuristic` has a value for each node: the estimates from the start. By default
        they are h(start) − h if h is consistent, and 0 if not.
    weight : str, optional
        The attribute or column that holds the weights. By default it is "weight", or a table's only other column if
        that is "cost", "length", "distance" or "time". Where there are no weights, each is 1.
    directed : bool, optional
        False if each edge may be followed both ways. By default only those of an undirected NetworkX graph may.

    Returns
    -------
    Graph

    Raises
    ------
    InputError
        If a weight is missing, negative or NaN, `edges` is none of these, or the heuristic does not fit the graph.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> roads = pbs.graph([("a", "b", 1), ("b", "c", 2), ("a", "c", 5)])
    >>> pbs.solve(roads.problem("a", "c")).moves
    ('b', 'c')
    """
    options = heuristic, coordinates, backward_heuristic, weight, directed
    if isinstance(edges, Graph) and all(option is None for option in options):
        return edges
    built_in, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    return Graph(_network(edges, coordinates, weight, directed), built_in, backward_heuristic, function)


def _network(
    edges: Any, coordinates: Any, weight: Hashable | None, directed: bool | None, first: int | None = None
) -> Network:
    """`first` is for a DIMACS file."""
    from scipy.sparse import issparse

    one_of("value of directed", directed, (None, False, True))
    is_path, names = isinstance(edges, str | os.PathLike), None
    if _is_edge_list_file(edges) or not (is_path or isinstance(edges, Graph) or issparse(edges)):
        listed = read_edge_list(Path(edges), weight) if is_path else edge_list_of(edges, weight)
        (matrix, names), first = matrix_and_names(listed), 0
    elif weight is not None:
        raise InputError("weight= names a column or an attribute, and this graph has only its weights, so drop it")
    elif isinstance(edges, Graph):
        if coordinates is None and directed is not False:
            return edges.network
        matrix, first, names = edges.network.matrix, edges.network.first, edges.network.names
        coordinates = edges.network.coordinates if coordinates is None else coordinates
    elif is_path:
        matrix, first = _read_edges(Path(edges)), 1 if first is None else first
        coordinates = companion(Path(edges), ".co") if coordinates is None else coordinates
    else:
        matrix, first = checked_matrix(edges), 0
    if isinstance(coordinates, str | os.PathLike):
        coordinates = _read_coordinates(Path(coordinates), matrix.shape[0])
    return Network(both_ways(matrix) if directed is False else matrix, coordinates, first, names)


def _is_edge_list_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in edge_lists.SUFFIXES


def _read_edges(path: Path) -> Any:
    table = Table(path, "p sp NODES EDGES", "a FROM TO WEIGHT")
    with table.header:
        count = check_node_count(table.counts[0])
    rows = table.rows()
    sources, targets = table.nodes(rows[:, :2], count).T
    if not (good := is_weight(rows[:, 2])).all():
        raise table.error(row := int(good.argmin()), describe_weight(sources[row] + 1, targets[row] + 1, rows[row, 2]))
    return least_of_parallel(count, sources, targets, rows[:, 2])


def _read_coordinates(path: Path, count: int) -> Array:
    table = Table(path, "p aux sp co NODES", "v NODE X Y")
    if table.counts != [count]:
        raise table.header.error(f"the file is for {table.counts[0]:,} nodes, but the graph has {count:,}")
    rows = table.rows(min(max(table.first_width(), 2), 4))
    nodes = table.nodes(rows[:, :1], count)[:, 0]
    order = np.argsort(nodes, kind="stable")
    if (repeats := np.diff(nodes[order]) == 0).any():
        raise table.error(row := order[repeats.argmax() + 1], f"node {nodes[row] + 1} is given twice")
    return rows[order, 1:]


def read(
    paths: list[Path],
    *,
    graph: Any = None,
    coordinates: Any = None,
    heuristic: Any = None,
    edge_weight: Hashable | None = None,
    directed: bool | None = None,
) -> Iterator[Problem]:
    @cache  # each graph is held once
    def network_of(path: Path | None, first: int, names: Path | None) -> Network:
        network = _network(path or graph, coordinates, edge_weight, directed, first)
        if names:
            return Network(network.matrix, network.coordinates, network.first, Names.read(names, network.size))
        return network

    @cache
    def load(
        path: Path | None, first: int, names: Path | None, forward: Path | str | None, backward: Path | None
    ) -> Graph:
        network = network_of(path, first, names)
        wants_array = isinstance(heuristic, str) and heuristic == "array"
        if heuristic is not None and not (wants_array and isinstance(forward, Path)):
            return Graph(network, heuristic, None)
        if isinstance(graph, Graph) and graph.user_heuristic:
            return Graph(network, PLAIN_HEURISTIC, None, graph.user_heuristic)
        return Graph(
            network, read_array(forward) if isinstance(forward, Path) else forward, backward and read_array(backward)
        )

    names_in = cache(Names.read)
    for path in paths:
        if kind_of(path) in (".gr", ".co") or _is_edge_list_file(path):
            raise FileError(f"{path}: a graph holds no problems: read its .p2p file, or generate some with graph=FILE")
        if kind_of(path) != ".p2p":
            yield _read_query(path, load, names_in, graph is None)
            continue
        table, beside = Table(path, "p aux sp p2p QUERIES", "q FROM TO"), companion(path, ".gr")
        if graph is None and not beside:
            raise FileError(f"{path}: cannot find a .gr file of the same name beside it; name one with graph=")
        space = load(beside.resolve() if beside and graph is None else None, 1, None, None, None)
        if space.network.names:
            raise FileError(f"{path}: it counts nodes from 1, but this graph's have names; pose problems in .in files")
        if not len(ends := table.nodes(table.rows(), space.network.size)):
            raise table.header.error("the file holds no queries")
        for number, pair in enumerate(ends, 1):
            yield with_heuristic(Problem(space, pair[:1], pair[1:], f"{path.name}:{number}"), space.user_heuristic)


def _read_query(path: Path, load: _Load, names_in: Callable[[Path], Names], uses_own_graph: bool) -> Problem:
    optional = "first", "name", "heuristic", "backward-heuristic"
    entries = keyed_lines(filled_lines(path), ("graph", "start", "goal"), optional)

    def file_of(key: str) -> Path | None:
        if key not in entries:
            return None
        with entries[key] as line:
            return locate(path.parent, line.text, key)

    first = 1
    if stated := entries.get("first"):
        with stated:
            first = whole_number("first", stated.integers(stated.fields(), "number")[0], 0, 1)
    is_named = "heuristic" in entries and entries["heuristic"].text in HEURISTICS
    forward = entries["heuristic"].text if is_named else file_of("heuristic")
    with entries["graph"]:
        own_graph, own_names = (file_of(key) if uses_own_graph else None for key in ("graph", "name"))
        space = load(own_graph, first, own_names, forward, file_of("backward-heuristic"))
    if _is_edge_list_file(entries["graph"].text) or (space.network.names and "first" not in entries):
        return replace(_posed_by_name(space, entries["start"], entries["goal"]), name=path.name)
    stored_names = None if uses_own_graph else file_of("name")

    def nodes(role: str, numbers: list[int]) -> Array:
        """Another graph may list the same nodes in another order, so there they are found by their names."""
        if uses_own_graph or not (stored_names or space.network.names):
            return space.checked_numbers(role, np.array(numbers, np.int64) + space.network.first - first, 1)
        names = numbers
        if stored_names:
            known = names_in(stored_names).array
            names = known[
                [whole_number(role, each, first, len(known) + first - 1) - first for each in numbers]
            ].tolist()
        if space.network.names:
            return np.array([space.network.names.number_of(role, name) for name in names], np.int64)
        return space.checked_numbers(role, names, 1)

    with entries["start"] as line:
        starts = nodes("the start", line.integers(line.fields(), "node"))
    with entries["goal"] as line:
        goals = nodes("the goal", line.integers(line.text.translate(str.maketrans(',;"', "   ")).split()))
        return replace(space.numbered_problem(starts, goals), name=path.name)


def _posed_by_name(space: Graph, start: Line, goals: Line) -> Problem:
    """A name may hold spaces, so several goals are separated by commas."""
    has_numbers = space.network.names is None or space.nodes.dtype != object
    with start:
        source = start.integers(start.fields(), "node")[0] if has_numbers else start.text
        space.problem(source, source)
    with goals:
        if has_numbers:
            return space.problem(source, goals.integers(goals.fields()))
        is_one = space.network.names and space.network.names.find(goals.text) >= 0
        return space.problem(source, goals.text if is_one else [name.strip(' "') for name in goals.text.split(",")])
