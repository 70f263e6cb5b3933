"""The vacuum world: a robot on a 4-connected grid cleans every dirty cell, and may end anywhere."""

from pbsnumba.domains.vacuum.files import SUFFIXES, read
from pbsnumba.domains.vacuum.generator import generate
from pbsnumba.domains.vacuum.space import vacuum

__all__ = ["SUFFIXES", "generate", "read", "vacuum"]
