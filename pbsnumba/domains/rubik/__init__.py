"""Rubik's cube: 18 face turns, with Korf's pattern databases."""

from pbsnumba.domains.rubik.files import SUFFIXES, read
from pbsnumba.domains.rubik.space import PLAIN_HEURISTIC, generate, rubik

__all__ = ["PLAIN_HEURISTIC", "SUFFIXES", "generate", "read", "rubik"]
