"""The counted distribution of some values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.errors import InputError


class Distribution:
    """The empirical distribution of some values, with methods named as in SciPy. Calling it is `cdf`.

    X stands for one of the values, drawn at random. Given an array, each method returns an array.

    Parameters
    ----------
    values : array_like
        At least one number. They may be infinite.

    Attributes
    ----------
    values : ndarray
        The same, sorted.

    Raises
    ------
    InputError
        If `values` is empty, holds NaN, or is not a list of numbers.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> costs = pbs.Distribution([3, 1, 2, 2])
    >>> print(costs.cdf(2), costs.sf(2), costs.at_least(2), costs.ppf(0.5))
    0.75 0.25 0.75 2.0
    """

    def __init__(self, values: ArrayLike) -> None:
        try:
            array = np.asarray(values, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"values must be a list of numbers: {error}") from None
        if array.ndim != 1 or not len(array):
            raise InputError(f"values must be a list of at least one number, not of shape {array.shape}")
        if np.isnan(array).any():
            raise InputError(f"values must not hold NaN, as it does at index {np.isnan(array).argmax()}")
        self.values = np.sort(array)

    def cdf(self, value: ArrayLike) -> Any:
        """Return Pr(X ≤ `value`).

        Parameters
        ----------
        value : float or array_like
        """
        return np.searchsorted(self.values, np.asarray(value), side="right") / len(self.values)

    __call__ = cdf

    def sf(self, value: ArrayLike) -> Any:
        """Return Pr(X > `value`).

        Parameters
        ----------
        value : float or array_like
        """
        return 1 - self.cdf(value)

    def at_least(self, value: ArrayLike) -> Any:
        """Return Pr(X ≥ `value`), the F(v) of Stern, Dreiman and Valenzano's Figure 1.

        Parameters
        ----------
        value : float or array_like
        """
        return 1 - np.searchsorted(self.values, np.asarray(value), side="left") / len(self.values)

    def ppf(self, probability: ArrayLike) -> Any:
        """Return the least value whose `cdf` reaches a probability.

        Parameters
        ----------
        probability : float or array_like
            From 0 to 1.

        Raises
        ------
        ValueError
            If it is outside that range.
        """
        return np.quantile(self.values, np.asarray(probability, float), method="inverted_cdf")

    def __repr__(self) -> str:
        return f"<distribution of {len(self.values):,} values from {self.values[0]:g} to {self.values[-1]:g}>"
