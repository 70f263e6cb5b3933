"""The counted distribution of some values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


class Distribution:
    """An empirical distribution with the methods of a frozen SciPy one. Calling it is `cdf`. Values may be infinite."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = np.sort(np.asarray(values, float))

    def cdf(self, value: ArrayLike) -> Any:
        """Pr(X ≤ value)."""
        return np.searchsorted(self.values, np.asarray(value), side="right") / len(self.values)

    __call__ = cdf

    def sf(self, value: ArrayLike) -> Any:
        """Pr(X > value)."""
        return 1 - self.cdf(value)

    def at_least(self, value: ArrayLike) -> Any:
        """Pr(X ≥ value): the F(v) of the pBS paper's Figure 1."""
        return 1 - np.searchsorted(self.values, np.asarray(value), side="left") / len(self.values)

    def ppf(self, probability: ArrayLike) -> Any:
        """The least value whose `cdf` reaches the probability."""
        return np.quantile(self.values, np.asarray(probability, float), method="inverted_cdf")

    def __repr__(self) -> str:
        return f"<distribution of {len(self.values):,} values from {self.values[0]:g} to {self.values[-1]:g}>"
