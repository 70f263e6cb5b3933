"""Sliding tiles: slide them into the blank until they stand as in the goal."""

from pbsnumba.domains.tiles.files import SUFFIXES, read
from pbsnumba.domains.tiles.space import generate, tiles

__all__ = ["SUFFIXES", "generate", "read", "tiles"]
