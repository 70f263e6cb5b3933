"""Comparing costs so that rounding cannot flip the answer: 1.15 × 100 is 114.99999999999999.

Sums of whole costs are exact up to 2⁵³, so two that differ by 1 never count as equal. Sums of real costs are rounded at
every move. Each function here that takes `is_whole` is told which of the two it has.
"""

from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined

EXACT_LIMIT = 2.0**53
TOLERANCE = 1e-12  # of a real cost
LONGEST_SUM = 2.0**-21  # the tolerance of a sum of 2³¹ real costs, which is more than any path holds

_PER_MOVE = 2.0**-52  # twice what one addition rounds off, as two sums are compared
_OF_A_PRODUCT = 2.0**-49  # whole costs are rounded only when a weight multiplies them
_LARGE = 2.0**36  # past it, that rounding can matter, so a near tie is not taken for proven
_OF_EVIDENCE = 1e-9
# Sums of the same real costs in another order differ in their last bits, and would reopen nodes without end.
_CHEAPER = 1 - 2.0**-46


@inlined
def tolerance(cost: float, is_whole: bool, moves: int) -> float:
    """Return the share of a cost that is put down to rounding, if it is a sum of so many moves."""
    if is_whole and cost <= EXACT_LIMIT:
        return _OF_A_PRODUCT if cost <= _LARGE else 0.0
    return max(TOLERANCE, moves * _PER_MOVE)


@inlined
def within(cost: float, weight: float, optimum: float, is_whole: bool, moves: int) -> bool:
    """Return whether cost ≤ weight × optimum is proven."""
    limit = weight * optimum
    if is_whole and _LARGE < limit <= EXACT_LIMIT:
        return cost <= max(limit * (1 - _OF_A_PRODUCT), optimum)
    return cost <= limit * (1 + tolerance(limit, is_whole, moves))


def all_within(costs: Any, weight: Any, optima: Any) -> Any:
    """Return costs ≤ weight × optima, for arrays. Where both are whole numbers, they are taken for exact."""
    limits = np.multiply(weight, optima)
    is_exact = (costs == np.floor(costs)) & (optima == np.floor(optima)) & (limits <= EXACT_LIMIT)
    return costs <= limits * (1 + np.where(is_exact, _OF_A_PRODUCT * (limits <= _LARGE), TOLERANCE))


@inlined
def raised(bound: float, is_whole: bool) -> float:
    """Return a bound with room for its rounding. That is well inside the room that `within` gives."""
    return bound * (1 + tolerance(bound, is_whole, 0) / 4)


@inlined
def lowered(cost: float, is_whole: bool) -> float:
    """Return the cost below which a solution is truly better."""
    return cost * (1 - tolerance(cost, is_whole, 0) / 4)


@inlined
def exceeds(value: Any, limit: Any, is_whole: bool) -> Any:
    """Return whether a value is above a limit by more than any rounding explains, for numbers or arrays."""
    return (value > limit * (1 + _OF_EVIDENCE)) | (is_whole & (limit <= EXACT_LIMIT) & (value - 0.5 > limit))


@inlined
def differs(one: Any, other: Any, scale: float, is_whole: bool) -> Any:
    """As `exceeds`, either way. One of the two is a sum of changes of about `scale`, which may just miss 0."""
    return exceeds(one + scale, other + scale, is_whole) | exceeds(other + scale, one + scale, is_whole) | (one != one)


@inlined
def is_no_cheaper(g: float, known: float) -> bool:
    """Return whether a new path saves nothing but rounding on the known one. A saving of 1 is never rounding."""
    return g >= known * (1.0 if 2.0**45 < known <= EXACT_LIMIT else _CHEAPER)


@inlined
def count_below(values: Array, first: int, end: int, value: float) -> int:
    """Return the place of the first of the sorted values[first:end] that is not below `value`."""
    while first < end:
        middle = (first + end) >> 1
        first, end = (middle + 1, end) if values[middle] < value else (first, middle)
    return first
