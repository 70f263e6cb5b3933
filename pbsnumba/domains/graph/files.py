"""Graphs from matrices and files, and the files of problems on them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.graph.dimacs import Table, companion, kind_of
from pbsnumba.domains.graph.network import (
    Network,
    check_node_count,
    checked_matrix,
    describe_weight,
    is_weight,
    least_of_parallel,
)
from pbsnumba.domains.graph.space import HEURISTICS, PLAIN_HEURISTIC, Graph
from pbsnumba.domains.own.heuristic import split_heuristic, with_heuristic
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import filled_lines, keyed_lines, locate
from pbsnumba.errors import FileError, whole_number
from pbsnumba.files import read_array
from pbsnumba.kernels.compiling import Array

SUFFIXES = (".in", ".p2p")

_Load = Callable[[Path | None, int, Path | str | None, Path | None], Graph]


def graph(edges: Any, heuristic: Any = None, *, coordinates: Any = None, backward_heuristic: Any = None) -> Graph:
    """Return a directed graph on which to pose problems.

    `edges` is a scipy.sparse matrix of weights, indexed [source, target]; a DIMACS `.gr` or `.gr.gz` file, whose nodes
    count from 1; or another `Graph`. `coordinates` is an array with a row for each node, or a `.co` file.
    `heuristic` is "coordinates" (the default, if there are any), "landmarks", "none", your own function of
    (state, goal), or an array with a value for each node. With an array, `backward_heuristic` may give the estimates
    from the start.
    """
    if isinstance(edges, Graph) and heuristic is None and coordinates is None and backward_heuristic is None:
        return edges
    built_in, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    return Graph(_network(edges, coordinates), built_in, backward_heuristic, function)


def _network(edges: Any, coordinates: Any, first: int | None = None) -> Network:
    if isinstance(edges, Graph) and coordinates is None:
        return edges.network
    if isinstance(edges, Graph):
        matrix, first = edges.network.matrix, edges.network.first
    elif isinstance(edges, str | os.PathLike):
        matrix, first = _read_edges(Path(edges)), 1 if first is None else first
        coordinates = companion(Path(edges), ".co") if coordinates is None else coordinates
    else:
        matrix = checked_matrix(edges)
    if isinstance(coordinates, str | os.PathLike):
        coordinates = _read_coordinates(Path(coordinates), matrix.shape[0])
    return Network(matrix, coordinates, first or 0)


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


def read(paths: list[Path], *, graph: Any = None, coordinates: Any = None, heuristic: Any = None) -> Iterator[Problem]:
    @cache  # each graph is held once
    def network_of(path: Path | None, first: int) -> Network:
        return _network(path or graph, coordinates, first if path or isinstance(graph, str | os.PathLike) else None)

    @cache
    def load(path: Path | None, first: int, forward: Path | str | None, backward: Path | None) -> Graph:
        network = network_of(path, first)
        wants_array = isinstance(heuristic, str) and heuristic == "array"
        if heuristic is not None and not (wants_array and isinstance(forward, Path)):
            return Graph(network, heuristic, None)
        if isinstance(graph, Graph) and graph.user_heuristic:
            return Graph(network, PLAIN_HEURISTIC, None, graph.user_heuristic)
        return Graph(
            network, read_array(forward) if isinstance(forward, Path) else forward, backward and read_array(backward)
        )

    for path in paths:
        if kind_of(path) in (".gr", ".co"):
            raise FileError(f"{path}: a graph holds no problems: read its .p2p file, or generate some with graph=FILE")
        if kind_of(path) != ".p2p":
            yield _read_query(path, load, graph is None)
            continue
        table, beside = Table(path, "p aux sp p2p QUERIES", "q FROM TO"), companion(path, ".gr")
        if graph is None and not beside:
            raise FileError(f"{path}: cannot find a .gr file of the same name beside it; name one with graph=")
        space = load(beside.resolve() if beside and graph is None else None, 1, None, None)
        if not len(ends := table.nodes(table.rows(), space.network.size)):
            raise table.header.error("the file holds no queries")
        for number, pair in enumerate(ends, 1):
            yield with_heuristic(Problem(space, pair[:1], pair[1:], f"{path.name}:{number}"), space.user_heuristic)


def _read_query(path: Path, load: _Load, uses_own_graph: bool) -> Problem:
    entries = keyed_lines(filled_lines(path), ("graph", "start", "goal"), ("first", "heuristic", "backward-heuristic"))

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
        space = load(file_of("graph") if uses_own_graph else None, first, forward, file_of("backward-heuristic"))
    with entries["start"] as line:
        start = line.integers(line.fields(), "node")[0] - first + space.network.first
        space.problem(start, start)
    with entries["goal"] as line:
        goals = np.array(line.integers(line.text.translate(str.maketrans(',;"', "   ")).split()), np.int64)
        return replace(space.problem(start, goals - first + space.network.first), name=path.name)
