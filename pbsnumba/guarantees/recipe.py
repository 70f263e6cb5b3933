"""What a fit is to try: a method, and the algorithms and guide that it is given."""

from typing import NamedTuple

from pbsnumba.search.algorithms import Algorithm
from pbsnumba.search.guides import Guide
from pbsnumba.search.settings import Search


class Recipe(NamedTuple):
    method: str
    generator: Algorithm | None = None  # `auto` and `ladder` need none
    guide: Guide | None = None
    ladder: tuple[Algorithm, ...] = ()

    def search(self, epsilon: float) -> Search:
        """Return the generator as it is before anything has been learned."""
        assert self.generator
        return Search(self.generator, epsilon, guide=self.guide)

    @property
    def algorithms(self) -> tuple[Algorithm, ...]:
        return (self.generator,) if self.generator else self.ladder
