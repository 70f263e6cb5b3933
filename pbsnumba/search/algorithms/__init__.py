"""Algorithms as objects: their kinds, the parts that they are made of, and the presets that have names."""

from pbsnumba.search.algorithms import presets
from pbsnumba.search.algorithms.kinds import PRESETS, Algorithm, Beam, BestFirst, Bidirectional, Deepening
from pbsnumba.search.algorithms.presets import AUTOMATIC, BOUNDED_COST, FLOOD

__all__ = [
    "AUTOMATIC",
    "BOUNDED_COST",
    "FLOOD",
    "PRESETS",
    "Algorithm",
    "Beam",
    "BestFirst",
    "Bidirectional",
    "Deepening",
    "presets",
]
