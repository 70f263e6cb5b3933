"""Rubik's cube: 18 face turns, with Korf's pattern databases."""

from pbsnumba.domains.rubik.space import SUFFIXES, generate, read, rubik

__all__ = ["SUFFIXES", "generate", "read", "rubik"]
