"""Comparing costs so that rounding cannot flip the answer: 1.15 × 100 is 114.99999999999999."""

from typing import Any

from pbsnumba.kernels.jit import Array, inlined

TOLERANCE = 1e-12
SLACK = 1 + TOLERANCE / 4  # times a bound: enough to cover its rounding, and well `within` it
# A path counts as cheaper only below this share of the other. Sums of the same real costs in another order differ in
# their last bits, and would reopen nodes without end.
CHEAPER = 1 - 2.0**-46


@inlined
def within(cost: Any, weight: Any, optimum: Any) -> Any:
    """Return cost ≤ weight × optimum, for numbers or arrays."""
    return cost <= weight * optimum * (1 + TOLERANCE)


@inlined
def count_below(values: Array, first: int, end: int, value: float) -> int:
    """Return the place of the first of the sorted values[first:end] that is not below `value`."""
    while first < end:
        middle = (first + end) >> 1
        first, end = (middle + 1, end) if values[middle] < value else (first, middle)
    return first
