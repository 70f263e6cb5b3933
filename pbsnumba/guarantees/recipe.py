"""What a fit is to try: a method, and the algorithms and guide that it is given."""

import math
from typing import NamedTuple

from pbsnumba.search.algorithms import Algorithm
from pbsnumba.search.guides import Guide
from pbsnumba.search.settings import Search


class Recipe(NamedTuple):
    method: str
    generator: Algorithm | None = None  # `auto` and `ladder` need none
    guide: Guide | None = None
    ladder: tuple[Algorithm, ...] = ()
    worst: float = math.inf
    reference: str | None = None  # optimal or best-known; by default, whichever the problems allow

    def search(self, epsilon: float, algorithm: Algorithm | None = None) -> Search:
        """Return an algorithm, by default the generator, as it is before anything has been learned."""
        algorithm = algorithm or self.generator
        assert algorithm
        return Search(algorithm, epsilon, guide=self.guide, worst=self.worst)

    @property
    def algorithms(self) -> tuple[Algorithm, ...]:
        return (self.generator,) if self.generator else self.ladder
