"""The records through which Python talks with the best-first and bidirectional loops."""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops.open_risk import NoOpenRisk, OpenRisk
from pbsnumba.kernels.loops.pathmax import NoPathmax, Pathmax
from pbsnumba.kernels.loops.rounds import NoRounds, Rounds

# Why a search stopped. They are negative to tell them from signals.
GOAL = -1
EXHAUSTED = -2
MAX_FMIN = -3
CONDITION = -4  # one that was learned
TIME_LIMIT = -5
MEMORY_LIMIT = -6
EXPANSION_LIMIT = -7
OVER_BOUND = -8  # no solution is as cheap as the plan's `cost_bound`
IMPROVED = -9  # only to report a solution
UNLIKE = -10  # h(start) is outside the plan's range, so the search did not begin
STOP_COUNT = 10

# What is known of its solution.
UNPROVEN, OPTIMAL, CERTAIN, PROBABLE, ASSUMED = range(5)

# How a search's two sides meet, if it has two. A flood exhausts both, to find every state's distances.
ONE_SIDED, MM, MME, NBS, BAE, FLOOD = range(6)


class Plan(NamedTuple):
    order: int
    meets: int
    order_weight: float
    weight: float  # 1 + ε
    stop_weight: float  # an anytime search stops at U ≤ stop_weight × max-fmin, or U ≤ weight × the query's threshold
    cost_bound: float  # no dearer solution is wanted
    cutoff: float  # a node with this f leads to no such solution, however its sums were rounded
    proven_weight: float  # the order alone keeps the first solution within this × optimal; inf if it does not
    least_start_h: float  # a query outside this range is left to another search
    most_start_h: float
    claim: int  # what is known of a solution that ends the search, where the lower bound says nothing
    patience: float  # after t expansions, the order's weight is greater by the fourth root of 1 + t / patience
    time_limit: float
    expansion_limit: int
    block: int
    stride: int
    max_h: int  # -1 unless the costs are small whole numbers
    usual_cost: float
    least_cost: float
    least_edge: float
    cost_unit: float
    bands_per_cost: float
    informed: bool  # otherwise h is 0
    anytime: bool
    is_whole: bool  # every cost is a whole number
    follows: bool  # the order's bound follows the lower bound up, not U down
    reopens: bool
    relinks: bool  # a closed node that is not reopened takes the cheaper path all the same
    defers: bool
    lifts_parents: bool
    reports: bool  # each better solution
    keeps_paths: bool


PLAN = np.dtype(list(Plan.__annotations__.items()), align=True)

# The caller sets the last two fields; the loop, the rest.
OUTCOME = np.dtype(
    [(name, "f8") for name in ("cost", "lower_bound", "start_h", "seconds")]
    + [(name, "i8") for name in ("expanded", "generated", "reopened", "block", "stop", "proof", "path_at", "path_size")]
    + [("is_unlike", "i8"), ("threshold", "f8")]
)

PROGRESS = np.dtype(
    [(name, "f8") for name in ("began", "pause_at", "cutoff", "skipped_f", "level", "ready_f")]
    + [(name, "i8") for name in ("query", "phase", "verdict", "path_end", "hurry_at", "discarded")]
    + [(name, "i8") for name in ("seeded", "turn", "meeting", "path_room")]
    + [(name, "u4") for name in ("staged", "admitted")]
)
# The phases of a query. After a new solution it passes through all of the last three.
FRESH, RESTARTING, SEARCHING, RELEASING, RECOUNTING, REORDERING = range(6)

CHILD = np.dtype([("g", "f8"), ("h", "f8"), ("d", "f8"), ("key", "i8"), ("parent", "u4"), ("move", "u4")])


class SearchState(NamedTuple):
    """All that the loop keeps between calls, apart from the node table and Open."""

    progress: Array
    order: Array
    moves: Array
    children: Array  # generated, and waiting to enter the table
    child_states: Array
    path_moves: Array  # the move into each state of `path_states`
    path_states: Array
    trace: Array  # for as many of the first expansions as fit: the side, the bits of g, and the state
    rounds: Rounds | NoRounds = NoRounds()
    open_risk: OpenRisk | NoOpenRisk = NoOpenRisk()
    pathmax: Pathmax | NoPathmax = NoPathmax()
