"""The dockyard: one robot and some cranes bring containers to their goal locations."""

from pbsnumba.domains.dockyard.files import read
from pbsnumba.domains.dockyard.space import dockyard, generate

SUFFIXES = (".in", ".txt")

__all__ = ["SUFFIXES", "dockyard", "generate", "read"]
