"""How a search runs in one space: its open list, its blocks, and the plan that the kernel follows."""

import math
from functools import lru_cache

import numpy as np

from pbsnumba.domains.problem import Space, Traits
from pbsnumba.errors import InputError
from pbsnumba.kernels.bounds import EXACT_LIMIT, LONGEST_SUM, TOLERANCE, raised
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.open_lists import orders
from pbsnumba.search.algorithms import ALL_SEARCHES, AUTOMATIC, DEEPENING, WEIGHTED_ASTARS, is_overweight, order_weight
from pbsnumba.search.claims import claim_of
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

PROOFS = {
    "none": records.UNPROVEN,
    "optimal": records.OPTIMAL,
    "certain": records.CERTAIN,
    "probable": records.PROBABLE,
    "assumed": records.ASSUMED,
}

_HASHED_BLOCK = 16  # enough children in flight to hide the wait for memory
_COMPACT_BLOCK = 64  # likewise, where nodes have few children and are quick to expand
_MAX_BUCKET_COST = 1024  # finding the next f scans up to this many empty rows
_MAX_BUCKET_H = 2**16
_REMEMBERED = 64  # plans: making one is a fifth of a trivial solve. Kernels only read them


def settled(search: Search, traits: Traits) -> Search:
    """Name the algorithm, if that was left to the space. Refuse a search that the space cannot support."""
    if search.pathmax == "bidirectional" and not traits.is_symmetric:
        raise InputError(
            "bidirectional pathmax needs every move to have a reverse of the same cost, and here some lack one"
        )
    if search.algorithm != AUTOMATIC:
        return search
    if search.epsilon <= 0 or search.epsilon < traits.optimal_below:
        return search._replace(algorithm=traits.optimal_algorithm)
    # Chen and Sturtevant's orders expand the fewest nodes in most domains, and pwxd gains little past a weight of 2.
    return search._replace(algorithm="pwxd" if search.epsilon < 1 else "xdp")


def fallback(search: Search, traits: Traits) -> Search:
    """Return the certain search that stands in for a model's, on a problem unlike its training problems."""
    return settled(Search(AUTOMATIC, search.epsilon, search.block), traits)


def clear_of_rounding(search: Search) -> Search:
    """Return the search at a weight so little lower that rounded priorities cannot carry its cost over the bound.

    Only whole costs of many digits need that, as their bound is exact.
    """
    return search._replace(weight=max(order_weight(search) * (1 - 4 * TOLERANCE), 1.0))


def block_size(search: Search, traits: Traits) -> int:
    """Blocks hide the wait for hash slots, so a space that fits an array has none."""
    return (
        1 if traits.state_count else search.block or (_COMPACT_BLOCK if is_compact(search, traits) else _HASHED_BLOCK)
    )


def is_two_sided(search: Search) -> bool:
    return ALL_SEARCHES[search.algorithm].meets != records.ONE_SIDED


def lifts(search: Search, traits: Traits) -> bool:
    """Pathmax leaves a consistent heuristic as it is."""
    return bool(search.pathmax) and not traits.consistent


def is_compact(search: Search, traits: Traits) -> bool:
    """In the order of f, no g lies far above the optimal cost."""
    return traits.is_compact and _order(search) == orders.BY_F and not is_two_sided(search)


@lru_cache(_REMEMBERED)
def open_lists(search: Search, traits: Traits) -> tuple[str, str]:
    """Return the parts of a workspace that serve as Open: at first, and if the costs prove too spread out for that."""
    order = _order(search)
    general = "focal" if ALL_SEARCHES[search.algorithm].follows or order == orders.BY_BEES else "heap"
    needs_d = order >= orders.BY_EES or (order == orders.BY_DISTANCE and traits.max_whole_cost > 1)
    if traits.state_count and is_overweight(search):
        return "rounded", general
    if needs_d or not _fits_buckets(traits):
        return general, general
    if is_two_sided(search):
        return "stacks", general
    return "stacks" if traits.state_count and search.block is None and order == orders.BY_F else "buckets", general


def expansion_cost(search: Search, space: Space) -> float:
    """Return about how long an expansion takes beside one on buckets, so that work can be compared without a clock."""
    if search.algorithm in DEEPENING:
        return 0.1 if space.rules.in_lanes() else 0.4
    traits, open_list = space.traits, open_lists(search, space.traits)[0]
    if traits.state_count and _order(search) == orders.BY_F:
        return 0.6
    return {"rounded": 0.7, "focal": 2.0}.get(open_list, 1.0)


@lru_cache(_REMEMBERED)
def plan(search: Search, traits: Traits, can_defer: bool, limits: Limits, keep: Keep) -> Array:
    algorithm, order, claim = ALL_SEARCHES[search.algorithm], _order(search), claim_of(search, traits)
    hurries = search.patience < math.inf
    least_start_h, most_start_h = search.familiar.hull if search.familiar else (0.0, math.inf)
    is_rounded = open_lists(search, traits)[0] == "rounded"
    # An order that runs far ahead of the least f needs wide bands in the heap's calendar; one that changes has none.
    bands_per_move = 0 if algorithm.anytime or hurries else 32 if order == orders.BY_F else 2
    # Waiting lists, sums over Open and samples of it need every child; so do pathmax, and MM's rule as published.
    needs_every_child = algorithm.rounds or search.open_based or keep.nodes or is_rounded or lifts(search, traits)
    # Unless costs are 1, a child's d is known only once it is built. The published EES estimates every child at once,
    # and so do the calibrated ones that models hold.
    if order >= orders.BY_EES and (traits.max_whole_cost > 1 or search.block == 1 or search.weight):
        needs_every_child = True
    if algorithm.meets:
        needs_every_child = search.block == 1 or algorithm.meets >= records.BAE
    settings = records.Plan(
        order=order,
        meets=algorithm.meets,
        order_weight=order_weight(search),
        weight=1 + search.epsilon if algorithm.weighted else 1.0,
        stop_weight=search.stop_weight,
        cost_bound=raised(search.bound, traits.has_whole_costs),
        cutoff=_cutoff(search.bound, traits),
        proven_weight=claim.weight,
        least_start_h=least_start_h,
        most_start_h=most_start_h,
        claim=PROOFS[search.guarantee],
        patience=search.patience,
        time_limit=limits.seconds,
        expansion_limit=limits.expansions,
        block=block_size(search, traits),
        stride=traits.stride,
        max_h=(int(traits.max_h) if algorithm.informed else 0) if _fits_buckets(traits) else -1,
        usual_cost=traits.usual_cost,
        least_cost=traits.least_cost,
        least_edge=traits.least_edge,
        cost_unit=traits.cost_unit,
        bands_per_cost=bands_per_move / traits.usual_cost,
        informed=algorithm.informed,
        anytime=algorithm.anytime,
        is_whole=traits.has_whole_costs,
        follows=algorithm.follows,
        reopens=claim.reopens,
        relinks=algorithm.rounds or (is_overweight(search) and not can_defer),
        defers=algorithm.informed and not needs_every_child,
        lifts_parents=search.pathmax == "bidirectional",
        reports=keep.incumbents,
        keeps_paths=keep.paths,
    )
    return np.array([settings], records.PLAN)


def _cutoff(bound: float, traits: Traits) -> float:
    """Return the least f that is surely over a bound. A real f may be a long sum, with much rounding."""
    is_exact = traits.max_whole_cost < math.inf and bound <= EXACT_LIMIT
    return math.nextafter(raised(bound, True) if is_exact else bound * (1 + LONGEST_SUM), math.inf)


def _order(search: Search) -> int:
    is_astar = search.algorithm in WEIGHTED_ASTARS and order_weight(search) == 1 and not is_overweight(search)
    return orders.BY_F if is_astar else ALL_SEARCHES[search.algorithm].order


def _fits_buckets(traits: Traits) -> bool:
    return traits.max_whole_cost <= _MAX_BUCKET_COST and traits.max_h < _MAX_BUCKET_H
