"""Paths in an explicit directed graph."""

from pbsnumba.domains.graph.files import SUFFIXES, graph, read
from pbsnumba.domains.graph.generator import generate
from pbsnumba.domains.graph.space import Graph, reweight

__all__ = ["SUFFIXES", "Graph", "generate", "graph", "read", "reweight"]
