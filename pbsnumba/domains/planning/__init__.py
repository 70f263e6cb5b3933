"""Classical planning, from PDDL or from the files of Fast Downward's translator."""

from pbsnumba.domains.planning.files import PLAIN_HEURISTIC, generate, planning, read
from pbsnumba.domains.planning.pddl import is_domain_file as is_shared_file

SUFFIXES = (".pddl", ".sas", ".in")

__all__ = ["PLAIN_HEURISTIC", "SUFFIXES", "generate", "is_shared_file", "planning", "read"]
