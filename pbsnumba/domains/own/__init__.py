"""Users' own domains: a plain class with the methods of the contract, over a small array."""

from pbsnumba.domains.own.source import Source
from pbsnumba.domains.own.space import Domain, domain

__all__ = ["Domain", "Source", "domain"]
