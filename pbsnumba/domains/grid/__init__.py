"""Paths on a 4- or 8-connected grid."""

from pbsnumba.domains.grid.files import grid, read
from pbsnumba.domains.grid.generator import generate
from pbsnumba.domains.grid.space import Grid

SUFFIXES = (".in", ".scen")

__all__ = ["SUFFIXES", "Grid", "generate", "grid", "read"]
