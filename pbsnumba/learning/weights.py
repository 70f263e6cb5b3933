"""A network while it is trained: its weights as floats, and how they become a guide's integers."""

import math

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.learning import training
from pbsnumba.kernels.learning.network import MOST_H, NO_INPUT, SECOND_SHIFT, SECOND_UNITS
from pbsnumba.kernels.learning.training import MEAN_DECAY, SQUARE_DECAY, TAIL, Examples, Trainer
from pbsnumba.kernels.structures import aligned
from pbsnumba.search import compiled
from pbsnumba.search.learned_guide import Inputs, LearnedGuide, as_weights

_USUAL_H = 1024  # as an integer; the floats see it as 2
_H_AS_FLOAT = 2 / _USUAL_H
_LEAST_BATCH = 256
_WEIGHTS_PER_EXAMPLE = 160  # a step updates every weight, so a large network needs large batches
_MOST_16, _MOST_32 = 32_000, 2e9  # with room for rounding


class Weights:
    def __init__(
        self, inputs: Inputs, units: int, usual_h: float, move_cost: float, random: np.random.Generator
    ) -> None:
        self._inputs, self._units, self._move_cost, self._steps = inputs, units, move_cost, 0
        self._h_scale = _USUAL_H / max(usual_h, move_cost)
        size = (inputs.count + 1 + SECOND_UNITS) * units + TAIL
        self._trainer = Trainer(*(aligned(np.float32, length) for length in (size,) * 4 + (units, SECOND_UNITS)))
        self._first, self._second, self._tail = self._layers(self._trainer.weights)
        self._first[:] = random.uniform(-1, 1, self._first.shape) / math.sqrt(inputs.places)
        self._second[:] = random.uniform(-1.7, 1.7, self._second.shape) / math.sqrt(units)
        self._tail[training.BIASES : training.H_WEIGHTS] = 0.5
        self._tail[training.THIRD : training.OFFSET] = random.uniform(-0.1, 0.3, SECOND_UNITS)
        self._batch = max(_LEAST_BATCH, size // _WEIGHTS_PER_EXAMPLE)

    def _layers(self, flat: Array) -> tuple[Array, Array, Array]:
        layers = flat[:-TAIL].reshape(-1, self._units)
        return layers[:-SECOND_UNITS], layers[-SECOND_UNITS:], flat[-TAIL:]

    def examples(self, inputs: Array, h: Array, cost_to_go: Array) -> Examples:
        scaled_h = np.minimum(h * self._h_scale, MOST_H) * _H_AS_FLOAT
        return Examples(inputs, scaled_h.astype(np.float32), ((cost_to_go - h) / self._move_cost).astype(np.float32))

    def train(self, examples: Examples, rate: float, random: np.random.Generator) -> None:
        """Go through the examples once, in a random order."""
        steps = self._steps + np.arange(1, len(examples.h) // self._batch + 2)
        # The kernel keeps sums, not means. Rounded, these are the same whichever processor finds the powers.
        correction = (
            np.sqrt((1 - SQUARE_DECAY**steps) / (1 - SQUARE_DECAY)) * (1 - MEAN_DECAY) / (1 - MEAN_DECAY**steps)
        )
        self._steps, order = int(steps[-1]), random.permutation(len(examples.h))
        arguments = self._trainer, examples, self._inputs.places, order, rate * correction.round(4)
        compiled.load_compiled(training.train, training.train, arguments, lambda: None)(*arguments)

    def guide(self, expansions: int, shaped_by: tuple[str, ...]) -> LearnedGuide:
        """Scale each layer as far up as lets no sum overflow."""
        biases, h_weights, third, (offset, *_) = self._tail.reshape(-1, SECOND_UNITS).astype(float)
        second, h_weights = self._second.astype(float), h_weights * _H_AS_FLOAT
        self._first[NO_INPUT] = 0
        firsts = self._inputs.encoding.first[: self._inputs.places]
        most_first = np.maximum.reduceat(abs(self._first), firsts).sum(axis=0, dtype=float)
        first_scale = (_MOST_16 - self._inputs.places) / most_first.max()
        most_second = (abs(second) * most_first).sum(axis=1) + abs(biases) + abs(h_weights) * MOST_H
        second_scale = min(_MOST_32 / most_second.max(), first_scale * _MOST_16 / abs(second).max())
        third_scale = _MOST_32 / (abs(third) * (most_second * second_scale / 2**SECOND_SHIFT + 1)).sum()
        in_pairs = second.reshape(SECOND_UNITS, -1, 2).swapaxes(0, 1)
        return LearnedGuide(
            self._inputs,
            first=as_weights(np.rint(self._first * np.float32(first_scale)), np.int16),
            second=as_weights(np.rint(in_pairs * (second_scale / first_scale)), np.int16),
            biases=as_weights(np.rint(biases * second_scale), np.int32),
            h_weights=as_weights(np.rint(h_weights * second_scale), np.int32),
            third=as_weights(np.rint(third * third_scale), np.int32),
            h_scale=self._h_scale,
            scale=float(self._move_cost * 2**SECOND_SHIFT / (second_scale * third_scale)),
            offset=float(self._move_cost * offset),
            expansions=expansions,
            shaped_by=shaped_by,
        )
