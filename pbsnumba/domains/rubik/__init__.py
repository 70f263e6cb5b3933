"""Rubik's cube: 18 face turns, with Korf's pattern databases."""

from pbsnumba.domains.rubik.files import SUFFIXES, read
from pbsnumba.domains.rubik.space import generate, rubik

__all__ = ["SUFFIXES", "generate", "read", "rubik"]
