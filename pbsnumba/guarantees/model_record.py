"""What a model knows: a search, what it learned, and what it promises."""

from dataclasses import dataclass
from functools import cached_property

from pbsnumba.guarantees.fingerprint import Fingerprint
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import FittedSearch
from pbsnumba.guarantees.user_code import GuideProbe
from pbsnumba.search.choosing import choose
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
    limited: int  # training problems whose optimal search hit a limit
    fitted: FittedSearch
    fingerprint: Fingerprint | None = None  # of a calibrated search
    needs_refit: bool = False  # its search is not known to be the one that was calibrated
    familiar: Familiar | None = None  # a certain model needs none, and files before version 3 hold none
    guide_probe: GuideProbe | None = None  # of a calibrated search with a batched guide

    @cached_property
    def search(self) -> Search:
        return choose(epsilon=self.epsilon) if self.needs_refit else self.fitted.search._replace(familiar=self.familiar)

    @property
    def generator(self) -> str:
        return self.fitted.search.algorithm.name

    @property
    def guarantee(self) -> str:
        """The weakest that a finished search can have: certain, probable or assumed."""
        return "certain" if self.search.guarantee == "none" else self.search.guarantee

    @property
    def rank(self) -> int:
        return self.fitted.rank

    @property
    def quantile(self) -> float | None:
        """The q of `absolute` or `h-ratio`."""
        threshold = self.fitted.search.threshold
        return (threshold.cost or sum(threshold.ratios) or None) if threshold and not threshold.tops else None
