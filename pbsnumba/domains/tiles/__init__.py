"""Sliding tiles: slide them into the blank until they stand as in the goal."""

from pbsnumba.domains.tiles.files import SUFFIXES, read
from pbsnumba.domains.tiles.space import PLAIN_HEURISTIC, generate, tiles

__all__ = ["PLAIN_HEURISTIC", "SUFFIXES", "generate", "read", "tiles"]
