"""Paths in an explicit directed graph."""

from pbsnumba.domains.graph.files import SUFFIXES, graph, read
from pbsnumba.domains.graph.generator import generate
from pbsnumba.domains.graph.space import PLAIN_HEURISTIC, Graph, reweight

__all__ = ["PLAIN_HEURISTIC", "SUFFIXES", "Graph", "generate", "graph", "read", "reweight"]
