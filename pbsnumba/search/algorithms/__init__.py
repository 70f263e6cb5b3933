"""Algorithms as objects: their three kinds, the parts that they are made of, and the presets that have names."""

from pbsnumba.search.algorithms import presets
from pbsnumba.search.algorithms.kinds import PRESETS, Algorithm, BestFirst, Bidirectional, Deepening
from pbsnumba.search.algorithms.presets import AUTOMATIC, BOUNDED_COST, FLOOD

__all__ = [
    "AUTOMATIC",
    "BOUNDED_COST",
    "FLOOD",
    "PRESETS",
    "Algorithm",
    "BestFirst",
    "Bidirectional",
    "Deepening",
    "presets",
]
