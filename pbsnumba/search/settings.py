"""One exact search: an algorithm with its settings, and what stops it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.problem import Space
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import open_risk
from pbsnumba.search.algorithms import Algorithm, BestFirst
from pbsnumba.search.guides import Guide
from pbsnumba.search.learned_guide import LearnedGuide


class Threshold(NamedTuple):
    """A guess at the optimal cost: `cost`, or h(start) times the ratio of its bin."""

    cost: float = 0.0
    ratios: tuple[float, ...] = ()
    tops: tuple[float, ...] = ()  # the greatest h of each bin but the last
    is_told: bool = False  # the oracle: the problem is first solved optimally

    def at(self, start_h: Array) -> Array:
        ratios = np.array(self.ratios)[np.searchsorted(self.tops, start_h)]
        return ratios * np.where(start_h < math.inf, start_h, 0)


@dataclass(frozen=True)
class OpenBased:
    """Stop once the chance that any open node refutes the incumbent is at most `delta`."""

    delta: float
    ratios: tuple[tuple[float, ...], ...]  # the sampled h*/h of each bin of h, sorted
    tops: tuple[float, ...]

    @cached_property
    def risks(self) -> open_risk.Risks:
        sizes = [len(ratios) for ratios in self.ratios]
        chances = np.concatenate([np.arange(1, size + 1) / size for size in sizes])
        with np.errstate(divide="ignore"):
            risks = np.minimum(np.ceil(-np.log1p(-chances) * open_risk.UNITS), open_risk.SURE_RISK).astype(np.int64)
        budget = int(-math.log1p(-self.delta) * open_risk.UNITS)
        firsts, ratios = np.cumsum([0, *sizes], dtype=np.int64), np.concatenate(self.ratios, dtype=float)
        return open_risk.Risks(np.array(self.tops, float), firsts, ratios, risks, budget)


Spans = tuple[tuple[float, float], ...]  # each has its least and its greatest value


def in_spans(values: Any, spans: Spans) -> Any:
    is_inside = np.False_
    for least, most in spans:
        is_inside = is_inside | ((least <= values) & (values <= most))
    return is_inside


class Familiar(NamedTuple):
    """The problems that are like a model's training problems."""

    start_h: Spans
    values: tuple[tuple[str, tuple[str | int, ...]], ...] = ()  # by option of a problem's kind, all that it may have
    sizes: tuple[tuple[str, Spans], ...] = ()  # or where the `size_of` its value may lie
    most_cost: float = math.inf  # of a solution that is not certain

    def covers(self, space: Space) -> bool:
        if any(space.kind.get(option) not in values for option, values in self.values):
            return False
        return all(in_spans(size_of(space.kind.get(option)), spans) for option, spans in self.sizes)

    @property
    def hull(self) -> tuple[float, float]:
        return min(least for least, _ in self.start_h), max(most for _, most in self.start_h)


def size_of(value: object) -> float:
    """Return an option's number, or the product of a size such as 30x20; or else NaN."""
    try:
        return math.prod(map(float, str(value).split("x")))
    except ValueError:
        return math.nan


class Search(NamedTuple):
    algorithm: Algorithm
    epsilon: float = 0.0
    block: int | None = None
    weight: float | None = None  # of the order; by default 1 + ε, or the algorithm's own
    bound: float = math.inf  # on the cost
    pathmax: str = ""  # or "forward", or "bidirectional"
    reopen: bool | None = None  # by default, only where the bound needs it
    guide: Guide | None = None
    prepared: tuple[str, ...] = ()  # the tables that a batch or a fit has added: jump tables, landmarks
    # The rest is a model's. Max-fmin is always on as well.
    patience: float = math.inf  # in expansions; the weight rises as the search outlasts it
    guarantee: str = "none"  # of a solution that ends the search, where the lower bound proves nothing
    condition: str = ""  # the reason to give, when one of these stops it:
    stop_weight: float = 1.0  # U ≤ stop_weight × max-fmin
    threshold: Threshold | None = None  # U ≤ (1 + ε) × threshold
    open_based: OpenBased | None = None
    familiar: Familiar | None = None  # any other problem gets a certain search instead
    can_fall_back: bool = True  # or else, as that is out of reach, this search with only the label that it proves
    worst: float = math.inf  # every solution is proven within 1 + worst of optimal

    @property
    def label(self) -> str:
        """Its algorithm, weight and guide, in words."""
        title = f"{self.algorithm.name} at weight {self.weight:.12g}" if self.weight else self.algorithm.label
        if isinstance(self.guide, LearnedGuide):
            return f"{title} with a learned guide"
        return f"{title} with the guide {self.guide.name}" if self.guide else title

    @property
    def order_weight(self) -> float:
        algorithm = self.algorithm
        if not isinstance(algorithm, BestFirst) or not algorithm.is_weighted:
            return 1.0
        return self.weight or algorithm.weight or 1 + self.epsilon

    @property
    def is_overweight(self) -> bool:
        """Whether it is wastar or one of its like at more than the weight that is certain, with no bound to keep."""
        if self.order_weight <= 1 + self.worst < math.inf:
            return False
        is_past_certain = self.order_weight > 1 + self.epsilon or self.patience < math.inf
        return is_past_certain and isinstance(self.algorithm, BestFirst) and self.algorithm.is_weighted_astar


class Keep(NamedTuple):
    """What to bring back from a search, besides its outcome."""

    paths: bool = False
    incumbents: bool = False  # the outcome at each solution that did not end it
    nodes: int = 0  # at most so many of the states that the last query reached
    trace: int = 0  # at most so many of a lone query's first expansions
    labelled_depth: int = 0  # if it is not 0, beams go no deeper, and bring back their nodes for a guide to learn from
