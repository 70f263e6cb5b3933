"""The finite-sample rule: which of n training values is, with the given confidence, at most the true δ-quantile.

The k-th smallest of n values exceeds that quantile only if fewer than k of them lie at or below it, and the chance of
that is at most BinomialCDF(k − 1; n, δ).
"""

import bisect
import math

from pbsnumba.kernels.bounds import TOLERANCE


def safe_rank(count: int, delta: float, confidence: float) -> int:
    """Return the greatest k with BinomialCDF(k − 1; count, delta) ≤ 1 − confidence. 0 means that no value is safe."""
    from scipy.special import bdtr  # a saved model solves without this slow import

    if delta == 0:
        return 0
    risk = (1 - confidence) * (1 + TOLERANCE)
    return bisect.bisect_left(range(count), True, key=lambda k: bdtr(k, count, delta) > risk)


def problems_needed(delta: float, confidence: float) -> int:
    """Return the least count whose safe rank is 1, for a delta above 0."""
    return max(1, math.ceil(min(math.log1p(-confidence) / math.log1p(-delta) - 1e-12, 1e300)))
