"""Queries on a map or graph whose start and goal lie in parts that no edge joins.

The parts are labelled once a search has ended with no solution, so other queries never wait for that. From then on such
a query ends at once. Those that were searched before are given the same outcome, so no result depends on earlier calls.
"""

import math
from typing import cast

from pbsnumba.domains.problem import Problems, Space
from pbsnumba.domains.routes import Routes
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

_NO_LIMITS = Limits()
_UNSOLVABLE = {
    "lower_bound": math.inf,
    "stop": records.EXHAUSTED,
    "proof": records.OPTIMAL,
    "expanded": 0,
    "generated": 0,
    "reopened": 0,
    "block": 1,
}


def may_skip_apart(space: Space, search: Search, limits: Limits, keep: Keep) -> bool:
    """A search that a count or a cost cuts short must stay as quick as that allows, so it never asks for labels."""
    is_cut_short = search.bound < math.inf or limits.expansions < _NO_LIMITS.expansions
    wants_every_node = search.block == 1 or keep.nodes or keep.trace or keep.labelled_depth
    return isinstance(space.base, Routes) and not (is_cut_short or wants_every_node)


def mark_apart(queries: Problems, outcomes: Array, done: int) -> None:
    """Tell the loop which queries to skip, and correct the first `done` outcomes."""
    space = cast(Routes, queries.space.base)
    if not (_has_failure(outcomes, done) if done else space.knows_parts):
        return
    is_apart = outcomes["is_apart"] = space.are_apart(queries.packed_starts, queries.packed_goals)
    if done and is_apart[:done].any():
        for name, value in _UNSOLVABLE.items():
            outcomes[name][:done][is_apart[:done]] = value


def _has_failure(outcomes: Array, done: int) -> bool:
    """A caller who has run out of time or memory must not wait for the labels."""
    costs = outcomes["cost"]
    if (costs.item(0) if done == 1 else costs[:done].max()) < math.inf:
        return False
    stops = outcomes["stop"][:done][costs[:done] == math.inf]
    return bool(((stops != records.TIME_LIMIT) & (stops != records.MEMORY_LIMIT)).any())
