"""The algorithms, each a few settings of the best-first loop."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.problem import Traits
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels import orders, records
from pbsnumba.kernels.jit import Array
from pbsnumba.search.limits import Limits

MAX_EPSILON = 1e9
MAX_BLOCK = 256

_HASHED_BLOCK = 16  # enough children in flight to hide the wait for memory
_MAX_BUCKET_COST = 1024  # finding the next f scans up to this many empty rows
_MAX_BUCKET_H = 2**16
# Of the heap's calendar. An order that runs far ahead of the least f needs wide bands; one that changes can have none.
_BANDS_PER_MOVE = {orders.BY_F: 32, orders.BY_H: 2, orders.BY_WEIGHTED_F: 2, orders.BY_POTENTIAL: 0}


class Algorithm(NamedTuple):
    order: int
    informed: bool = True
    bounded: bool = True  # its first solution is within its weight
    weighted: bool = False  # its weight is 1 + ε, not 1
    anytime: bool = False
    must_reopen: bool = True  # even under a consistent heuristic


ALGORITHMS = {
    # Hart, Nilsson and Raphael 1968: least g + h, ties to the greater g.
    "astar": Algorithm(orders.BY_F),
    # Dijkstra 1959: least g.
    "dijkstra": Algorithm(orders.BY_F, informed=False),
    # Doran and Michie 1966: least h.
    "greedy": Algorithm(orders.BY_H, bounded=False),
    # Pohl 1970: least g + w·h.
    "wastar": Algorithm(orders.BY_WEIGHTED_F, weighted=True, must_reopen=False),
    # Anytime potential search, or ANA* (Stern et al. 2014): greatest (U − g) / h, until U ≤ w·max-fmin.
    "apts": Algorithm(orders.BY_POTENTIAL, bounded=False, weighted=True, anytime=True),
}


class Threshold(NamedTuple):
    """A learned reason to stop an anytime search: U ≤ (1 + ε) × (cost + ratio × h(start))."""

    condition: str = "threshold"
    cost: float = 0.0
    ratio: float = 0.0


class Search(NamedTuple):
    """An algorithm with its settings."""

    algorithm: str
    epsilon: float = 0.0
    block: int | None = None
    threshold: Threshold = Threshold()

    def order(self) -> int:
        order = ALGORITHMS[self.algorithm].order
        return orders.BY_F if order == orders.BY_WEIGHTED_F and not self.epsilon else order

    def block_for(self, traits: Traits) -> int:
        """Blocks hide the wait for hash slots, so a space that fits an array has none."""
        return 1 if traits.state_count else self.block or _HASHED_BLOCK

    def open_list(self, traits: Traits) -> str:
        """Return the name of the part of a workspace that serves as Open."""
        if not _fits_buckets(traits):
            return "heap"
        return "stacks" if traits.state_count and self.block is None and self.order() == orders.BY_F else "buckets"

    def plan(self, traits: Traits, limits: Limits, keeps_paths: bool) -> Array:
        algorithm = ALGORITHMS[self.algorithm]
        settings = (
            self.order(),
            1 + self.epsilon if algorithm.weighted else 1.0,
            self.threshold.cost,
            self.threshold.ratio,
            limits.seconds,
            limits.expansions,
            self.block_for(traits),
            traits.stride,
            (int(traits.max_h) if algorithm.informed else 0) if _fits_buckets(traits) else -1,
            _BANDS_PER_MOVE[self.order()] / traits.usual_cost,
            algorithm.informed,
            algorithm.anytime,
            algorithm.bounded,
            algorithm.must_reopen or not traits.consistent,
            keeps_paths,
        )
        return np.array([settings], records.PLAN)


def _fits_buckets(traits: Traits) -> bool:
    return traits.max_whole_cost <= _MAX_BUCKET_COST and traits.max_h < _MAX_BUCKET_H


def check_epsilon(epsilon: object) -> float:
    return real_number("epsilon", epsilon, 0, MAX_EPSILON)


def check_block(block: int | None) -> int | None:
    return None if block is None else whole_number("block", block, 1, MAX_BLOCK)


def choose(algorithm: str | None, epsilon: float | None, block: int | None) -> Search:
    """Check a user's settings, and pick the algorithm if none is named."""
    slack = 0.0 if epsilon is None else check_epsilon(epsilon)
    if algorithm is None:
        algorithm = "wastar" if slack else "astar"
    one_of("algorithm", algorithm, ALGORITHMS)
    if epsilon is not None and not (ALGORITHMS[algorithm].bounded or ALGORITHMS[algorithm].anytime):
        raise InputError(f"{algorithm} keeps no bound, so it takes no epsilon")
    return Search(algorithm, slack, check_block(block))
