"""The stopping conditions of Stern, Dreiman and Valenzano (AIJ 267, 2019), and the generators that they stop."""

from typing import NamedTuple

from pbsnumba.errors import one_of, real_number
from pbsnumba.search.algorithms import ALGORITHMS, check_epsilon


class Condition(NamedTuple):
    """Stop at U ≤ (1 + ε) × q × scale, where q is a low quantile of the statistic. Max-fmin is always on as well."""

    statistic: str | None
    scales_with_h: bool = False


CONDITIONS = {
    "max-fmin": Condition(None),
    "absolute": Condition("cost"),
    "h-ratio": Condition("h-ratio", scales_with_h=True),
}
GENERATORS = [name for name, algorithm in ALGORITHMS.items() if algorithm.anytime]


class Promise(NamedTuple):
    """With this confidence over the training set, at most δ of new problems cost more than (1 + ε) × optimal."""

    epsilon: float
    delta: float
    confidence: float


def check_promise(epsilon: float, delta: float, confidence: float) -> Promise:
    delta, confidence = real_number("delta", delta, 0, 1, "[)"), real_number("confidence", confidence, 0, 1, "()")
    return Promise(check_epsilon(epsilon), delta, confidence)


def check_method(method: str, generator: str) -> Condition:
    one_of("method", method, CONDITIONS)
    one_of("generator", generator, GENERATORS)
    return CONDITIONS[method]
