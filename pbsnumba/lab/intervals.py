"""Means over problems, with bootstrap intervals."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array

_RESAMPLES = 2000
_TAILS = (0.025, 0.975)
_MOST_DRAWS = 2**22  # at a time
_MOST_KEPT = 50_000  # problems, whose resamples then take 100 MB

IN_WORDS = "95% percentile bootstrap intervals over the problems"


class Mean(NamedTuple):
    value: Array
    low: Array
    high: Array


def mean_with_interval(values: Array) -> Mean:
    """Average over the first axis, which has the problems. One problem gives no interval, and none gives no mean."""
    count, unknown = len(values), np.full(values.shape[1:], math.nan)
    if count < 2:
        return Mean(values[0] if count else unknown, unknown, unknown)
    batches = _kept_resamples(count) if count <= _MOST_KEPT else _resamples(count)
    with np.errstate(invalid="ignore"):  # an infinite value leaves no interval
        # As weights, one resample serves every column. SciPy's bootstrap would copy a whole curve for each draw.
        means = np.concatenate([weights.astype(float) @ values / count for weights in batches])
        return Mean(values.mean(axis=0), *np.quantile(means, _TAILS, axis=0))


def _resamples(count: int) -> Iterator[Array]:
    random, batch = np.random.default_rng(0), _MOST_DRAWS // count + 1
    for done in range(0, _RESAMPLES, batch):
        yield _times_drawn(random, min(batch, _RESAMPLES - done), count)


@lru_cache(maxsize=1)
def _kept_resamples(count: int) -> list[Array]:
    """A report takes many means over the same problems, and drawing is far slower than averaging."""
    return [weights.astype(np.min_scalar_type(weights.max())) for weights in _resamples(count)]


def _times_drawn(random: np.random.Generator, resamples: int, count: int) -> Array:
    """Return, for each resample, how often it draws each problem."""
    draws = random.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
