"""How a search runs in one space: its open list, its blocks, and the plan that the kernel follows."""

import math
from functools import lru_cache

import numpy as np

from pbsnumba.domains.problem import Space, Traits
from pbsnumba.errors import InputError
from pbsnumba.kernels import orders, records
from pbsnumba.kernels.bounds import SLACK
from pbsnumba.kernels.jit import Array
from pbsnumba.search.algorithms import ALL_SEARCHES, AUTOMATIC, DEEPENING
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
    if traits.state_count and _is_bold(search):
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
    algorithm, order, weight = ALL_SEARCHES[search.algorithm], _order(search), _weight(search)
    is_bold, hurries = _is_bold(search), search.patience < math.inf
    is_rounded = open_lists(search, traits)[0] == "rounded"
    reopens = algorithm.must_reopen or not (traits.consistent or is_bold) if search.reopen is None else search.reopen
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
        order_weight=weight,
        weight=1 + search.epsilon if algorithm.weighted else 1.0,
        stop_weight=search.stop_weight,
        cost_bound=math.nextafter(search.bound * SLACK, math.inf),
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
        bounded=algorithm.bounded and (reopens or traits.consistent) and not hurries and not is_rounded,
        follows=algorithm.follows,
        reopens=reopens,
        relinks=algorithm.rounds or (is_bold and not can_defer),
        defers=algorithm.informed and not needs_every_child,
        lifts_parents=search.pathmax == "bidirectional",
        reports=keep.incumbents,
        keeps_paths=keep.paths,
    )
    return np.array([settings], records.PLAN)


def _is_bold(search: Search) -> bool:
    """Whether it is wastar or one of its kin at more than the weight that is certain, and so has no bound to keep."""
    is_kin = not ALL_SEARCHES[search.algorithm].must_reopen
    return is_kin and (_weight(search) > 1 + search.epsilon or search.patience < math.inf)


def _weight(search: Search) -> float:
    algorithm = ALL_SEARCHES[search.algorithm]
    return search.weight or algorithm.weight or (1 + search.epsilon if algorithm.weighted else 1.0)


def _order(search: Search) -> int:
    algorithm = ALL_SEARCHES[search.algorithm]
    return (
        orders.BY_F if not algorithm.must_reopen and _weight(search) == 1 and not _is_bold(search) else algorithm.order
    )


def _fits_buckets(traits: Traits) -> bool:
    return traits.max_whole_cost <= _MAX_BUCKET_COST and traits.max_h < _MAX_BUCKET_H
