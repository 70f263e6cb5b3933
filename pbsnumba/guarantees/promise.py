"""What a model promises, and what it learned in order to keep that."""

import math
from typing import NamedTuple

from pbsnumba.errors import real_number
from pbsnumba.guarantees.quantile import safe_rank
from pbsnumba.guarantees.reference import Reference
from pbsnumba.search.choosing import check_epsilon
from pbsnumba.search.settings import Search


class Promise(NamedTuple):
    """With this confidence over the training set, at most δ of new problems cost more than (1 + ε) × optimal."""

    epsilon: float
    delta: float
    confidence: float

    def rank(self, count: int) -> int:
        return safe_rank(count, self.delta, self.confidence)


class Saving(NamedTuple):
    """How many times more work a certain algorithm does than a model's search, on training problems."""

    algorithm: str
    ratio: float
    is_least: bool  # the algorithm did not finish, so it does more still


class FittedSearch(NamedTuple):
    """A search that keeps a promise, and the evidence for that."""

    search: Search
    rank: int = 0  # k: a quantile is the k-th smallest value, and a setting must miss the bound fewer than k times
    tested_on: int = 0  # the problems on which the setting was tested, if it was
    failures: int = 0
    rejected: str = ""  # a user's algorithm or guide that did not pass, so that a certain search stands in
    is_hopeless: bool = False  # no search solved the training problems, not even the certain one that stands in
    work: float = 0.0  # on the problems that tested it
    rungs: int = 0  # of its ladder
    saving: Saving | None = None
    reference: Reference | None = None  # of a relative promise
    epsilon_to_optimal: float = math.inf  # that such a search's lower bounds certify, at the same δ and confidence


def check_promise(epsilon: float, delta: float, confidence: float) -> Promise:
    delta, confidence = real_number("delta", delta, 0, 1, "[)"), real_number("confidence", confidence, 0, 1, "()")
    return Promise(check_epsilon(epsilon), delta, confidence)
