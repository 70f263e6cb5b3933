"""What a model knows: a search, what it learned, and what it promises."""

from dataclasses import dataclass
from functools import cached_property

from pbsnumba.guarantees.fingerprint import Fingerprint
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import FittedSearch
from pbsnumba.guarantees.user_code import GuideProbe
from pbsnumba.search.choosing import choose
from pbsnumba.search.guides import Guide
from pbsnumba.search.settings import Familiar, Search


@dataclass(frozen=True, repr=False)
class ModelRecord:
    """The data of a `Model`, which is all that its file, its explanation and a validation read."""

    population: Population
    method: str
    epsilon: float
    delta: float
    confidence: float
    trained_on: int
    limited: int
    fitted: FittedSearch
    fingerprint: Fingerprint | None = None  # of a calibrated search
    needs_refit: bool = False
    familiar: Familiar | None = None  # a certain model needs none, and files before version 3 hold none
    guide_probe: GuideProbe | None = None  # of a calibrated search with a batched guide

    @cached_property
    def search(self) -> Search:
        return self.search_without_trust if self.needs_refit else self.fitted.search._replace(familiar=self.familiar)

    @property
    def search_without_trust(self) -> Search:
        """A certain search; or, where that is out of reach, its own with only the label that it proves."""
        search = self.fitted.search
        return choose(epsilon=self.epsilon) if search.can_fall_back else search._replace(guarantee="none")

    @property
    def guide(self) -> Guide | None:
        """The guide that orders its search, or None."""
        return self.fitted.search.guide

    @property
    def generator(self) -> str:
        """The name of the algorithm that it runs."""
        return self.fitted.search.algorithm.name

    @property
    def guarantee(self) -> str:
        """The weakest `Result.guarantee` that a search can have if it hits no limit."""
        is_certain = self.search.guarantee == "none" and self.search.can_fall_back
        return "certain" if is_certain else self.search.guarantee

    @property
    def rank(self) -> int:
        """The k of its test. A search passes with fewer than k misses, and a quantile is the k-th smallest value."""
        return self.fitted.rank

    @property
    def quantile(self) -> float | None:
        """The low quantile that it learned of the optimal cost ("absolute") or of that over h(start) ("h-ratio").

        It is None for a model that has no such quantile, or one for each of several bins of h.
        """
        threshold = self.fitted.search.threshold
        return (threshold.cost or sum(threshold.ratios) or None) if threshold and not threshold.tops else None
