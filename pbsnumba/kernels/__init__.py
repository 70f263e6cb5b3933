"""Compiled search loops and their data structures. Nothing here allocates, and nothing names a domain.

Compiled functions avoid `:=`, which Numba sometimes fails to type.
"""
