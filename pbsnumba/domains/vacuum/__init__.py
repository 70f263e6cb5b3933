"""The vacuum world: a robot on a 4-connected grid cleans every dirty cell, and may end anywhere."""

from pbsnumba.domains.vacuum.files import SUFFIXES, read
from pbsnumba.domains.vacuum.generator import generate
from pbsnumba.domains.vacuum.space import PLAIN_HEURISTIC, vacuum

__all__ = ["PLAIN_HEURISTIC", "SUFFIXES", "generate", "read", "vacuum"]
