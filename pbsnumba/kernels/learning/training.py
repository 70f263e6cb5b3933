"""Training the network of `network.py`, in floats, by Adam (Kingma and Ba 2015).

All weights lie in one flat array: the first layer by input, the second by unit, and then the `TAIL`.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array, always_compiled_if, inlined, signed
from pbsnumba.kernels.compiling.vectors import (
    add,
    divide,
    filled,
    greater,
    load,
    multiply,
    multiply_add,
    square_root,
    store,
    subtract,
    total,
    where_positive,
)
from pbsnumba.kernels.learning.network import SECOND_UNITS

# Places in the tail.
BIASES, H_WEIGHTS, THIRD, OFFSET = range(0, 4 * SECOND_UNITS, SECOND_UNITS)
TAIL = 4 * SECOND_UNITS

MEAN_DECAY, SQUARE_DECAY = 0.9, 0.995

_LANES = 64
_FEW_LANES = 16
_MOST_ERROR = 6.0  # in moves. A greater one pulls no harder, as in Huber's loss
_FLOOR = 1e-8  # of a squared gradient. It also keeps Adam's means from becoming subnormal, which is slow


class Trainer(NamedTuple):
    weights: Array
    gradient: Array
    means: Array
    squares: Array
    first: Array  # the first layer's values at one example
    second: Array


class Examples(NamedTuple):
    inputs: Array  # a row for each example
    h: Array  # scaled
    excess: Array  # of the cost to go over h, in moves


@always_compiled_if(lambda *arguments: True)
def train(trainer: Trainer, examples: Examples, places: int, picks: Array, rates: Array) -> int:
    """Make a step at each of the rates. The picked examples are shared out evenly among the steps."""
    for step in range(len(rates)):
        for pick in picks[step * len(picks) // len(rates) : (step + 1) * len(picks) // len(rates)]:
            inputs = examples.inputs[pick][:places]
            error = _predict(trainer, inputs, examples.h[pick]) - examples.excess[pick]
            _add_gradient(trainer, inputs, examples.h[pick], min(max(error, -_MOST_ERROR), _MOST_ERROR))
        _step(trainer, rates[step])
    return 0


@inlined
def _predict(trainer: Trainer, inputs: Array, h: float) -> float:
    weights, units = trainer.weights, len(trainer.first)
    tail = len(weights) - TAIL
    for block in range(0, units, _LANES):
        sums = zero = filled(load(weights, 0, _LANES), 0)
        for each in inputs:
            sums = add(sums, load(weights, signed(each) * units + block, _LANES))
        store(trainer.first, block, greater(sums, zero))
    for unit in range(SECOND_UNITS):
        products, row = filled(load(weights, 0, _FEW_LANES), 0), tail - (SECOND_UNITS - unit) * units
        for block in range(0, units, _FEW_LANES):
            values = load(trainer.first, block, _FEW_LANES)
            products = multiply_add(values, load(weights, row + block, _FEW_LANES), products)
        trainer.second[unit] = total(products)
    second = add(load(trainer.second, 0, SECOND_UNITS), load(weights, tail + BIASES, SECOND_UNITS))
    second = multiply_add(filled(second, h), load(weights, tail + H_WEIGHTS, SECOND_UNITS), second)
    second = greater(second, filled(second, 0))
    store(trainer.second, 0, second)
    return total(multiply(second, load(weights, tail + THIRD, SECOND_UNITS))) + weights[tail + OFFSET]


@inlined
def _add_gradient(trainer: Trainer, inputs: Array, h: float, error: float) -> None:
    """A unit's *slope* is the loss's derivative by its sum."""
    weights, gradient, units = trainer.weights, trainer.gradient, len(trainer.first)
    tail, second = len(weights) - TAIL, load(trainer.second, 0, SECOND_UNITS)
    slopes = where_positive(second, multiply(filled(second, error), load(weights, tail + THIRD, SECOND_UNITS)))
    gradient[tail + OFFSET] += error
    for part, values, factor in (THIRD, second, error), (BIASES, slopes, 1.0), (H_WEIGHTS, slopes, np.float64(h)):
        so_far = load(gradient, tail + part, SECOND_UNITS)
        store(gradient, tail + part, multiply_add(values, filled(values, factor), so_far))
    store(trainer.second, 0, slopes)
    for block in range(0, units, _LANES):
        first = load(trainer.first, block, _LANES)
        first_slopes = filled(first, 0)
        for unit in range(SECOND_UNITS):
            if trainer.second[unit] != 0:
                slope, place = filled(first, trainer.second[unit]), tail - (SECOND_UNITS - unit) * units + block
                first_slopes = multiply_add(slope, load(weights, place, _LANES), first_slopes)
                values = load(trainer.first, block, _LANES)
                store(gradient, place, multiply_add(slope, values, load(gradient, place, _LANES)))
        first_slopes = where_positive(first, first_slopes)
        for each in inputs:
            place = signed(each) * units + block
            store(gradient, place, add(load(gradient, place, _LANES), first_slopes))


@inlined
def _step(trainer: Trainer, rate: float) -> None:
    for place in range(0, len(trainer.weights), _FEW_LANES):
        gradient = load(trainer.gradient, place, _FEW_LANES)
        floor = filled(gradient, _FLOOR)
        mean = multiply_add(load(trainer.means, place, _FEW_LANES), filled(floor, MEAN_DECAY), add(gradient, floor))
        square = multiply_add(gradient, gradient, floor)
        square = multiply_add(load(trainer.squares, place, _FEW_LANES), filled(floor, SQUARE_DECAY), square)
        change = divide(multiply(mean, filled(mean, rate)), square_root(square))
        store(trainer.weights, place, subtract(load(trainer.weights, place, _FEW_LANES), change))
        store(trainer.means, place, mean)
        store(trainer.squares, place, square)
        store(trainer.gradient, place, filled(floor, 0))
