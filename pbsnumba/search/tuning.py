"""How a search runs in one space: its open list, its blocks, and the plan that the kernel follows.

All of this is tuning. What a search may claim is decided in `claims`.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Space, Traits, spaces_of
from pbsnumba.domains.routes import Form, Routes
from pbsnumba.errors import InputError
from pbsnumba.kernels.bounds import EXACT_LIMIT, LONGEST_SUM, TOLERANCE, raised
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.layers import Layers
from pbsnumba.kernels.loops.stop_rule import StopRule
from pbsnumba.kernels.open_lists.buckets import Buckets
from pbsnumba.kernels.open_lists.focal import Focal
from pbsnumba.kernels.open_lists.heap import Heap
from pbsnumba.kernels.open_lists.order import ORDER, Order
from pbsnumba.kernels.open_lists.rectangle import Rectangle
from pbsnumba.kernels.open_lists.rounded import Rounded
from pbsnumba.kernels.open_lists.stacks import Stacks
from pbsnumba.search.algorithms import AUTOMATIC, PRESETS, Beam, BestFirst, Bidirectional, presets
from pbsnumba.search.claims import claim_of
from pbsnumba.search.guides import Batched
from pbsnumba.search.limits import Limits
from pbsnumba.search.monotony import is_monotone
from pbsnumba.search.settings import Keep, Search

PROOFS = {
    "none": records.UNPROVEN,
    "optimal": records.OPTIMAL,
    "certain": records.CERTAIN,
    "probable": records.PROBABLE,
    "assumed": records.ASSUMED,
    "relative": records.RELATIVE,
}

_HASHED_BLOCK = 16  # enough children in flight to hide the wait for memory
_COMPACT_BLOCK = 64  # likewise, where nodes have few children and are quick to expand
_BEAM_CHILDREN = 128  # that a guide is given at a time
_SHARED_CHILDREN = 2**14  # of a layer, about; fewer are not worth the threads' wait
_MOST_SHARED_MOVES = 256  # each thread needs room for so many children of each of its nodes
_MAX_BUCKET_COST = 1024  # finding the next f scans up to this many empty rows
_MAX_BUCKET_H = 2**16
_REMEMBERED = 64  # plans: making one takes longer than a trivial search. Kernels only read them


class Layout(NamedTuple):
    """The structures that a search runs on."""

    open_list: Any  # a class
    general_list: Any  # if the costs prove too spread out for that
    sides: int
    is_compact: bool  # its table is
    block: int
    lifts: bool  # with pathmax


class Planned(NamedTuple):
    layout: Layout
    plans: Array  # one `records.Plan`
    orders: Array  # one `Order`
    stop_rule: StopRule | None
    delays_h: bool  # until a child is known to be new
    in_python: bool  # then only plain Python can call the addresses


def settled(search: Search, traits: Traits) -> Search:
    """Name the algorithm, if that was left to the space. Refuse a search that the space cannot support."""
    if search.pathmax == "bidirectional" and not traits.is_symmetric:
        raise InputError(
            "bidirectional pathmax needs every move to have a reverse of the same cost, and here some lack one"
        )
    if type(search.algorithm) is not type(AUTOMATIC):
        return search
    optimal = PRESETS[traits.optimal_algorithm]
    if optimal.jumps or search.epsilon <= 0 or search.epsilon < traits.optimal_below:  # jps takes a weight itself
        return search._replace(algorithm=optimal)
    # Chen and Sturtevant's orders expand the fewest nodes in most domains, and pwxd gains little past a weight of 2.
    return search._replace(algorithm=PRESETS["pwxd" if search.epsilon < 1 else "xdp"])


def optimal_for_all(problems: Sequence[Problem]) -> str:
    """Return the first problem's optimal algorithm; but jps only if it suits every problem of their kind."""
    name = problems[0].space.traits.optimal_algorithm
    if not PRESETS[name].jumps:
        return name
    spaces = [space for space, _ in spaces_of(problems)]
    is_one_map = len(problems) > 1 and len({space.shared for space in spaces}) == 1
    can_jump = (
        space.traits.optimal_algorithm == name and (is_one_map or space.kind["cost"] == "unit") for space in spaces
    )
    return name if all(can_jump) else "astar"


def form_for(search: Search, space: Space) -> Form | Space:
    """Return the rules that a settled search runs on, with their traits."""
    jumps = search.algorithm.jumps
    if not (jumps or (search.prepared and isinstance(search.algorithm, BestFirst))):
        return space
    if jumps and (space.domain != "grid" or not isinstance(space, Routes)):
        lack = "a built-in heuristic" if space.base.domain == "grid" else f"a grid, not {space.domain}"
        raise InputError(f"{search.algorithm.name} needs {lack}; use astar")
    return space.form(jumps, search.prepared) if isinstance(space, Routes) else space


def fallback(search: Search, traits: Traits) -> Search:
    """Return the certain search that stands in for a model's, on a problem unlike its training problems."""
    return settled(Search(AUTOMATIC, search.epsilon, search.block), traits)


def clear_of_rounding(planned: Planned) -> Planned:
    """Lower the weight so little that rounded priorities cannot carry a solution's cost over the bound.

    Only whole costs of many digits need that, as their bound is exact. A lower weight keeps the claim.
    """
    plans, orders = planned.plans.copy(), planned.orders.copy()
    weight = max(orders["weight"][0] * (1 - 4 * TOLERANCE), 1.0)
    plans["first_weight"] = plans["proven_weight"] = orders["weight"] = weight
    return planned._replace(plans=plans, orders=orders)


@lru_cache(_REMEMBERED)
def layout(search: Search, traits: Traits) -> Layout:
    is_two_sided = isinstance(search.algorithm, Bidirectional)
    is_compact = traits.is_compact and is_by_f(search) and not is_two_sided  # no g lies far above the optimal cost
    if isinstance(search.guide, Batched):
        block = search.block or search.guide.block
    elif isinstance(search.algorithm, Beam):
        block = max(_BEAM_CHILDREN // traits.max_moves, 1)
    elif traits.state_count:  # blocks hide the wait for hash slots, and an array has none
        block = 1
    else:
        block = search.block or (_COMPACT_BLOCK if is_compact else _HASHED_BLOCK)
        block = search.block or min(block, traits.most_block)
    lifts = bool(search.pathmax) and not traits.consistent  # pathmax leaves a consistent heuristic as it is
    return Layout(*_open_lists(search, traits), 1 + is_two_sided, is_compact, block, lifts)


def _open_lists(search: Search, traits: Traits) -> tuple[type, type]:
    algorithm = search.algorithm
    if isinstance(algorithm, Beam):
        return Layers, Layers
    if not isinstance(algorithm, BestFirst):
        return Stacks if _fits_buckets(traits) else Heap, Heap
    if algorithm.by_depth:
        return Rectangle, Rectangle
    reads = algorithm.priority.reads
    if search.guide or algorithm.corrects or "depth" in reads or ("d" in reads and traits.max_whole_cost > 1):
        return Focal, Focal
    general = Focal if algorithm.focal else Heap
    if algorithm.jumps:
        return general, general
    if traits.state_count and search.is_overweight:
        return Rounded, general
    if not _fits_buckets(traits):
        return general, general
    if is_by_f(search):
        return Stacks if traits.state_count and search.block is None else Buckets, general
    return Buckets if is_monotone(search, traits) else general, general


@lru_cache(_REMEMBERED)
def plan(search: Search, traits: Traits, can_defer: bool, limits: Limits, keep: Keep, in_python: bool) -> Planned:
    algorithm, parts = search.algorithm, layout(search, traits)
    least_start_h, most_start_h = search.familiar.hull if search.familiar and search.can_fall_back else (0.0, math.inf)
    settings = records.Plan(
        weight=1 + search.epsilon,
        stop_weight=search.stop_weight,
        cost_bound=raised(search.bound, traits.has_whole_costs),
        cutoff=cutoff_for(search.bound, traits),
        proven_weight=math.inf,
        claim=PROOFS[search.guarantee],
        least_start_h=least_start_h,
        most_start_h=most_start_h,
        time_limit=limits.seconds,
        expansion_limit=limits.expansions,
        stride=traits.stride,
        least_cost=traits.least_cost,
        least_edge=traits.least_edge,
        cost_unit=traits.cost_unit,
        is_whole=traits.has_whole_costs,
        reports=keep.incumbents,
        keeps_paths=keep.paths,
        informed=algorithm.informed,
        defers=algorithm.informed and not _needs_every_child(search, traits, keep),
        block=parts.block,
    )
    if isinstance(algorithm, BestFirst):
        claim, is_unbounded = claim_of(search, traits), search.is_overweight and not can_defer
        settings = settings._replace(
            proven_weight=claim.weight,
            reopens=claim.reopens,
            first_block=parts.block if isinstance(search.guide, Batched) else 1,
            first_weight=search.order_weight,
            patience=search.patience,
            last_weight=1 + search.worst,
            anytime=algorithm.anytime,
            is_focal=algorithm.focal,
            relinks=algorithm.rounds or is_unbounded or bool(search.guide),
            lifts_parents=search.pathmax == "bidirectional",
        )
    elif isinstance(algorithm, Beam):
        can_share = (
            (limits.threads or machine.processors()) > 1 and traits.max_moves <= _MOST_SHARED_MOVES and not in_python
        )
        if can_share and not isinstance(search.guide, Batched):
            settings = settings._replace(shared_from=_SHARED_CHILDREN // traits.max_moves)
        settings = settings._replace(
            anytime=True,
            width=algorithm.width,
            narrows=algorithm.narrows and bool(search.guide),
            keys_by_f=algorithm.by == "f",
            has_whole_h=traits.max_whole_cost < math.inf,
            max_moves=traits.max_moves,
            learning_depth=keep.labelled_depth,
        )
    elif isinstance(algorithm, Bidirectional):
        settings = settings._replace(
            is_mm=algorithm.meeting in ("mm", "mme"),
            mm_step=traits.least_edge if algorithm.meeting == "mme" else 0.0,
            is_nbs=algorithm.meeting == "nbs",
            is_bae=algorithm.meeting == "bae",
        )
    return Planned(
        parts,
        plans=np.array([settings], records.PLAN),
        orders=np.array([_order(search, traits)], ORDER),
        stop_rule=StopRule(algorithm.stop.address()) if algorithm.stop else None,
        delays_h=traits.has_slow_h and _can_delay_h(search, parts, keep),
        in_python=in_python,
    )


def _can_delay_h(search: Search, parts: Layout, keep: Keep) -> bool:
    """Some searches learn from the h of every child, or want no node in their table that was never in Open."""
    algorithm = search.algorithm
    return (
        isinstance(algorithm, BestFirst)
        and algorithm.informed
        and not (algorithm.corrects or parts.lifts or keep.nodes)
    )


def _needs_every_child(search: Search, traits: Traits, keep: Keep) -> bool:
    """Whether a child must be built at once, even where the domain could defer it."""
    algorithm, parts, is_textbook = search.algorithm, layout(search, traits), search.block == 1
    if isinstance(algorithm, Bidirectional):
        return is_textbook or algorithm.meeting in ("bae", "flood")
    if not isinstance(algorithm, BestFirst) or algorithm.by_depth:
        return True
    if algorithm.corrects and (is_textbook or traits.max_whole_cost > 1):  # a child's d is known once it is built
        return True
    reads_all_of_open = algorithm.rounds or search.open_based or keep.nodes
    return bool(reads_all_of_open or parts.lifts or parts.open_list is Rounded)


def _order(search: Search, traits: Traits) -> Order:
    algorithm, is_whole = search.algorithm, _fits_buckets(traits)
    # An order that runs far ahead of the least f needs wide bands in the heap's calendar; one that changes has none.
    changes = algorithm.anytime or search.patience < math.inf
    bands_per_move = 0 if changes else 32 if is_by_f(search) else 2
    order = Order(
        is_whole=is_whole,
        max_h=int(traits.max_h) if is_whole and algorithm.informed else 0,
        bands_per_cost=bands_per_move / traits.usual_cost,
        usual_cost=traits.usual_cost,
    )
    if not isinstance(algorithm, BestFirst) or is_by_f(search):
        return order
    reads = algorithm.priority.reads
    return order._replace(
        priority=algorithm.priority.address(is_guided=bool(search.guide)),
        weight=search.order_weight,
        reads_bound="bound" in reads,
        is_weighted_f=algorithm.priority == presets.weighted_f,
        ties_by_f=reads == ("d",),
        corrects=algorithm.corrects,
        is_ees=algorithm.corrects and algorithm.focal and not algorithm.takes_turns,
        takes_turns=algorithm.takes_turns,
    )


def cutoff_for(bound: float, traits: Traits) -> float:
    """Return the least f that is surely over a bound. A real f may be a long sum, with much rounding."""
    is_exact = traits.max_whole_cost < math.inf and bound <= EXACT_LIMIT
    return math.nextafter(raised(bound, True) if is_exact else bound * (1 + LONGEST_SUM), math.inf)


def is_by_f(search: Search) -> bool:
    """Every priority that keeps a bound is f at a weight of 1."""
    algorithm = search.algorithm
    if not isinstance(algorithm, BestFirst):
        return not isinstance(algorithm, Beam)
    is_plain = algorithm.is_bounded and not (algorithm.focal or search.guide or search.is_overweight)
    return is_plain and search.order_weight == 1 and search.patience == math.inf


def _fits_buckets(traits: Traits) -> bool:
    return traits.max_whole_cost <= _MAX_BUCKET_COST and traits.max_h < _MAX_BUCKET_H
