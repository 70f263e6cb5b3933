"""The incremental model of Burns and Ruml: what a node's children are like, given its type, d and depth."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.bounds import TOLERANCE
from pbsnumba.kernels.compiling import Array, Kernel
from pbsnumba.kernels.loops import census
from pbsnumba.kernels.tools.simulation import ANY_DEPTH, Transitions, simulate
from pbsnumba.search import compiled

_RISE_BINS = 100  # of Δf, for each key; a bin keeps its mean, so a few distinct values stay exact
_WHOLE_BINS, _REAL_BINS = 256, 128  # of f; whole costs are exact up to that span
_MOST_STEPS = 256  # values of d; more are merged
_SPARE_STEPS = 8  # above the greatest d that was seen
_MOST_WIDENINGS = 40
_LEAST_WIDTH = 1e-150  # of a bin; any cost can be divided by it


class _Table(NamedTuple):
    transitions: Transitions
    types: Array  # those seen, sorted
    d_unit: float
    most_depth: int


class Experience:
    """Rows of the census, and the predictions that follow from them."""

    def __init__(self) -> None:
        self.rows: list[Array] = []
        self._table: _Table | None = None

    def add(self, rows: Array) -> None:
        self.rows.append(rows[rows["child_f"] < math.inf])
        self._table = None

    def expansions(self, root: Array, bound: float, is_whole: bool) -> float:
        """Predict the expansions under a bound. `root` is the start's rows of the census."""
        span = bound - root["f"][0]
        width = _width(root, span, is_whole)
        return float(self._simulate(root, width, _bins(span, width)).sum()) if span >= 0 else 0.0

    def doubling_bound(self, root: Array, bound: float, step: float, is_whole: bool) -> float:
        """Return the bound that is predicted to take twice the expansions that `bound` is.

        Both are predictions, so that an error which they share cancels out. `step` is a guess at the bound's rise.
        """
        span, total = bound - root["f"][0], 0.0
        for _ in range(_MOST_WIDENINGS):
            width = _width(root, span + 2 * step, is_whole)
            totals = self._simulate(root, width, _bins(span + 2 * step, width)).cumsum()
            place = int(np.searchsorted(totals / 2, totals[_bins(span, width) - 1]))
            if place < len(totals) or totals[-1] <= total:  # a finite tree may never double
                break
            step, total = max(3 * step, span / 4), totals[-1]
        return float(root["f"][0] + width * min(place, len(totals) - 1) + (width // 2 if is_whole else width / 2))

    def _simulate(self, root: Array, width: float, bins: int) -> Array:
        """Return the expansions in each bin of f."""
        table = self._table = self._table or _tabulate(np.concatenate(self.rows))
        cell_count = len(table.transitions.nearest)
        layers, spans, totals = np.zeros((2, cell_count, bins)), np.zeros((2, cell_count, 2), np.int64), np.zeros(bins)
        totals[0], children = 1.0, root[root["child_type"] != census.PARENT]
        places = np.minimum(np.maximum(children["child_f"] - children["f"], 0) / width + 0.5, bins).astype(np.int64)
        cells = _cells(table.types, table.d_unit, table.transitions.steps, children["child_type"], children["child_d"])
        np.add.at(layers[1], (cells[places < bins], places[places < bins]), 1)
        spans[1, cells, 1] = bins
        simulator()(table.transitions, float(width), table.most_depth, layers, spans, totals)
        return totals


@cache
def simulator() -> Kernel:
    whole, real = np.zeros(0, np.int64), np.zeros(0)
    model, layers = Transitions(whole, whole, whole, real, real, whole, 0), real.reshape(0, 0, 0)
    return compiled.load(simulate, simulate, (model, 0.0, 0, layers, whole.reshape(0, 0, 0), real), lambda: None)


def _width(root: Array, span: float, is_whole: bool) -> float:
    width = span / ((_WHOLE_BINS if is_whole else _REAL_BINS) - 1)
    return max(math.ceil(width), 1) if is_whole else max(width, TOLERANCE * root["f"][0], _LEAST_WIDTH)


def _bins(span: float, width: float) -> int:
    return int(max(span, 0) / width + 0.5) + 1


def _cells(types: Array, d_unit: float, steps: int, node_types: Array, d: Array) -> Array:
    kinds = np.searchsorted(types, node_types).clip(0, len(types) - 1)
    return kinds * steps + np.minimum(d / d_unit + 0.5, steps - 1).astype(np.int64)


def _tabulate(rows: Array) -> _Table:
    types, most_d = _distinct(np.r_[rows["type"], rows["child_type"]]), max(rows["d"].max(), rows["child_d"].max())
    types, d_unit = types[types != census.PARENT], max(1.0, most_d / _MOST_STEPS)
    steps = int(most_d / d_unit) + _SPARE_STEPS
    cells, children = (_cells(types, d_unit, steps, rows[f"{of}type"], rows[f"{of}d"]) for of in ("", "child_"))
    rises = np.maximum(rows["child_f"] - rows["f"], 0)  # a node is reached only if its parent is within the bound too
    bins = (rises * (_RISE_BINS / (rises.max() or 1))).astype(np.int64)

    # An expansion's row comes before its children's, which share its key. Each counts at its depth, and at any.
    is_child, cell_count = rows["child_type"] != census.PARENT, len(types) * steps
    parents, owner = np.flatnonzero(~is_child), np.cumsum(~is_child)[is_child] - 1
    depths = np.stack([rows["depth"][parents].clip(0, ANY_DEPTH - 1), np.full(len(parents), ANY_DEPTH)])
    keys, key_of = np.unique((cells[parents] << 24 | depths).ravel(), return_inverse=True)
    parent_counts = np.bincount(key_of, np.tile(rows["weight"][parents], 2))
    outcomes, outcome_count = (children * (_RISE_BINS + 1) + bins)[is_child], cell_count * (_RISE_BINS + 1)
    kinds, kind_of = np.unique(
        (key_of.reshape(2, -1)[:, owner] * outcome_count + outcomes).ravel(), return_inverse=True
    )
    weights, (owners, outcomes) = rows["weight"][is_child], np.divmod(kinds, outcome_count)
    counts = np.bincount(kind_of, np.tile(weights, 2))
    transitions = Transitions(
        keys=keys,
        firsts=np.searchsorted(owners, np.arange(len(keys) + 1)),
        children=outcomes // (_RISE_BINS + 1),
        rises=np.bincount(kind_of, np.tile(weights * rises[is_child], 2)) / counts,
        shares=counts / parent_counts[owners],
        nearest=_nearest(_distinct(keys >> 24), cell_count, steps),
        steps=steps,
    )
    return _Table(transitions, types, d_unit, most_depth=4 * int(rows["depth"].max()) + 200)


def _distinct(values: Array) -> Array:
    """For few distinct values, this is several times as quick as `np.unique`."""
    ordered = np.sort(values)
    return ordered[np.r_[True, ordered[1:] != ordered[:-1]]]


def _nearest(seen: Array, cell_count: int, steps: int) -> Array:
    """For each cell, the seen one of its type with the nearest d; or if there is none, one of another type."""
    cells = np.arange(cell_count)
    above = np.searchsorted(seen, cells)
    options = seen[np.stack([above - 1, above]).clip(0, len(seen) - 1)]
    distances = abs(options - cells) + cell_count * (options // steps != cells // steps)
    return options[distances.argmin(axis=0), cells]
