"""A learned guide's network, in integers. It estimates how far the cost to go lies above h.

Each place of a state's row switches on one *input*, chosen by its value. The first layer adds up those inputs' weights.
The second layer also sees h. Both are followed by max(·, 0), and the output is a weighted sum of the second.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined_methods, lowest_bit, signed
from pbsnumba.kernels.compiling.vectors import (
    Vector,
    add,
    differences,
    filled,
    greater,
    lesser,
    load,
    multiply,
    narrowed,
    pair_products,
    shift_right,
    store,
    subtract,
    total,
)

PLACES = 8  # are encoded at a time, so a row is padded to a multiple of it
UNITS = 128  # of the first layer are added up at a time, so it has a multiple of it
SECOND_UNITS = 16
SECOND_SHIFT = 16  # the bits that the second layer's sums drop
MOST_H = 4095  # once it is scaled
NO_INPUT = 0  # its weights are 0

_PAIR_WEIGHTS = 2 * SECOND_UNITS
_MASK_PLACES = 56  # whose changes fit one word


@inlined_methods
class Encoding(NamedTuple):
    """By place: its input is `first` + (value − `least`) >> `shift`, but at most `top` above `first`."""

    least: Array
    shift: Array
    top: Array
    first: Array

    def inputs_of(self, row: Array, place: int) -> Vector:
        values = subtract(narrowed(load(row, place, PLACES)), load(self.least, place, PLACES))
        steps = greater(shift_right(values, load(self.shift, place, PLACES)), filled(values, 0))
        return add(lesser(steps, load(self.top, place, PLACES)), load(self.first, place, PLACES))


@inlined_methods
class Network(NamedTuple):
    """It keeps the first layer's sums for the last row. Integers add up exactly, so no result depends on that row."""

    encoding: Encoding
    first: Array  # flat: by input, then unit
    second: Array  # flat: by pair of first units, then second unit, then which of the pair
    biases: Array  # of the second layer
    h_weights: Array
    third: Array
    h_scale: float
    scale: float  # from the output to a cost
    offset: float
    # One search's memory.
    inputs: Array
    earlier_inputs: Array
    sums: Array
    active: Array  # the sums, once those below 0 are 0

    def is_on(self) -> bool:
        return True

    def estimate(self, row: Array, h: float) -> float:
        """Return the cost to go from a row."""
        for first in range(0, len(self.inputs), _MASK_PLACES):
            self.update(first, self.encode(row, first))
        sums = load(self.biases, 0, SECOND_UNITS)
        scaled_h = filled(sums, int(min(h * self.h_scale, MOST_H)))
        sums = add(sums, multiply(scaled_h, load(self.h_weights, 0, SECOND_UNITS)))
        for block in range(0, len(self.sums), UNITS):
            for unit in range(block, block + UNITS, 2):
                weights = load(self.second, unit * SECOND_UNITS, _PAIR_WEIGHTS)
                sums = add(sums, pair_products(self.active, unit, weights))
        active = shift_right(greater(sums, filled(sums, 0)), filled(sums, SECOND_SHIFT))
        output = total(multiply(active, load(self.third, 0, SECOND_UNITS)))
        return h + max(np.float64(output) * self.scale + self.offset, 0.0)

    def encode(self, row: Array, first: int) -> int:
        """Find the inputs of some places, from `first` on. Return a bit for each that has changed."""
        changes = 0
        for place in range(first, min(first + _MASK_PLACES, len(self.inputs)), PLACES):
            earlier, inputs = load(self.inputs, place, PLACES), self.encoding.inputs_of(row, place)
            store(self.earlier_inputs, place, earlier)
            store(self.inputs, place, inputs)
            changes |= differences(inputs, earlier) << (place - first)
        return changes

    def update(self, first: int, changes: int) -> None:
        units = len(self.sums)
        for block in range(0, units, UNITS):
            sums, left = load(self.sums, block, UNITS), changes
            while left:
                place = np.uint64(first + lowest_bit(left))
                sums = add(sums, load(self.first, signed(self.inputs[place]) * units + block, UNITS))
                sums = subtract(sums, load(self.first, signed(self.earlier_inputs[place]) * units + block, UNITS))
                left &= left - 1
            store(self.sums, block, sums)
            store(self.active, block, greater(sums, filled(sums, 0)))
