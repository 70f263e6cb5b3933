"""The incremental model of Burns and Ruml: what a node's children are like, given its type, d and depth."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import census
from pbsnumba.kernels.bounds import TOLERANCE
from pbsnumba.kernels.jit import Array, Kernel
from pbsnumba.kernels.simulation import ANY_DEPTH, Transitions, simulate
from pbsnumba.search import compiled

_RISE_BINS = 100  # of Δf, for each key; a bin keeps its mean, so a few distinct values stay exact
_F_BINS = 256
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
        return float(self._simulate(root, width, _bins(span, width), math.inf).sum()) if span >= 0 else 0.0

    def doubling_bound(self, root: Array, bound: float, least: float, is_whole: bool) -> float:
        """Return the bound that is predicted to take twice the expansions that `bound` is.

        Both are predictions, so that an error which they share cancels out.
        """
        start_h, total = root["f"][0], 0.0
        span = max(1.5 * (bound - start_h), 2 * (least - start_h))
        for _ in range(_MOST_WIDENINGS):
            width = _width(root, span, is_whole)
            target = 2 * self._simulate(root, width, _bins(bound - start_h, width), math.inf).sum()
            totals = self._simulate(root, width, _bins(span, width), target)
            if totals.sum() >= target or totals.sum() <= total:  # a finite tree may never double
                break
            span, total = 2 * span, totals.sum()
        return float(start_h + width * (len(totals) - 1) + (width // 2 if is_whole else width / 2))

    def _simulate(self, root: Array, width: float, bins: int, target: float) -> Array:
        """Return the expansions in each bin of f, up to the one that reaches the target."""
        table = self._table = self._table or _tabulate(np.concatenate(self.rows))
        cell_count = len(table.transitions.nearest)
        layers, spans, totals = np.zeros((2, cell_count, bins)), np.zeros((2, cell_count, 2), np.int64), np.zeros(bins)
        totals[0], children = 1.0, root[root["child_type"] != census.PARENT]
        places = np.minimum(np.maximum(children["child_f"] - children["f"], 0) / width + 0.5, bins).astype(np.int64)
        cells = _cells(table.types, table.d_unit, table.transitions.steps, children["child_type"], children["child_d"])
        np.add.at(layers[1], (cells[places < bins], places[places < bins]), 1)
        spans[1, cells, 1] = bins
        arguments = table.transitions, float(width), float(target), table.most_depth, layers, spans, totals
        return totals[: simulator()(*arguments)]


@cache
def simulator() -> Kernel:
    whole, real = np.zeros(0, np.int64), np.zeros(0)
    model, layers = Transitions(whole, whole, whole, real, real, whole, 0), real.reshape(0, 0, 0)
    return compiled.load(simulate, simulate, (model, 0.0, 0.0, 0, layers, whole.reshape(0, 0, 0), real), lambda: None)


def _width(root: Array, span: float, is_whole: bool) -> float:
    width = span / (_F_BINS - 1)
    return max(math.ceil(width), 1) if is_whole else max(width, TOLERANCE * root["f"][0], _LEAST_WIDTH)


def _bins(span: float, width: float) -> int:
    return int(max(span, 0) / width + 0.5) + 1


def _cells(types: Array, d_unit: float, steps: int, node_types: Array, d: Array) -> Array:
    kinds = np.searchsorted(types, node_types).clip(0, len(types) - 1)
    return kinds * steps + np.minimum(d / d_unit + 0.5, steps - 1).astype(np.int64)


def _tabulate(rows: Array) -> _Table:
    is_child = rows["child_type"] != census.PARENT
    types, most_d = np.union1d(rows["type"], rows["child_type"][is_child]), max(rows["d"].max(), rows["child_d"].max())
    d_unit = max(1.0, most_d / _MOST_STEPS)
    steps = int(most_d / d_unit) + _SPARE_STEPS
    cells, children = (_cells(types, d_unit, steps, rows[f"{of}type"], rows[f"{of}d"]) for of in ("", "child_"))
    rises = np.maximum(rows["child_f"] - rows["f"], 0)  # a node is reached only if its parent is within the bound too
    bins = (rises * (_RISE_BINS / (rises.max() or 1))).astype(np.int64)

    # Every row counts twice: at its depth, and at any.
    keys, key_of = np.unique(
        np.r_[cells << 24 | rows["depth"].clip(0, ANY_DEPTH - 1), cells << 24 | ANY_DEPTH], return_inverse=True
    )
    is_child, children, bins, rises, weights = (
        np.tile(each, 2) for each in (is_child, children, bins, rises, rows["weight"])
    )
    parents, cell_count = np.bincount(key_of, weights * ~is_child), len(types) * steps
    kinds, kind_of = np.unique(
        ((key_of * cell_count + children) * (_RISE_BINS + 1) + bins)[is_child], return_inverse=True
    )
    counts, owners = np.bincount(kind_of, weights[is_child]), kinds // (_RISE_BINS + 1) // cell_count
    transitions = Transitions(
        keys=keys,
        firsts=np.searchsorted(owners, np.arange(len(keys) + 1)),
        children=kinds // (_RISE_BINS + 1) % cell_count,
        rises=np.bincount(kind_of, (weights * rises)[is_child]) / counts,
        shares=counts / parents[owners],
        nearest=_nearest(np.unique(cells), cell_count, steps),
        steps=steps,
    )
    return _Table(transitions, types, d_unit, most_depth=4 * int(rows["depth"].max()) + 200)


def _nearest(seen: Array, cell_count: int, steps: int) -> Array:
    """For each cell, the seen one of its type with the nearest d; or if there is none, one of another type."""
    cells = np.arange(cell_count)
    above = np.searchsorted(seen, cells)
    options = seen[np.stack([above - 1, above]).clip(0, len(seen) - 1)]
    distances = abs(options - cells) + cell_count * (options // steps != cells // steps)
    return options[distances.argmin(axis=0), cells]
