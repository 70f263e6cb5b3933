"""The records through which Python talks with the best-first and bidirectional loops."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.compiling.absent import Absent
from pbsnumba.kernels.open_lists.order import ORDER
from pbsnumba.kernels.structures import Groups, record_type, state_type, zeros

# Why a search stopped. They are negative to tell them from signals. In the first five, it has run its course.
GOAL = -1
EXHAUSTED = -2
MAX_FMIN = -3
CONDITION = -4  # one that was learned
STOP_RULE = -5  # a user's, or the end of a user's bounds
TIME_LIMIT = -6
MEMORY_LIMIT = -7
EXPANSION_LIMIT = -8
OVER_BOUND = -9  # no solution is as cheap as the plan's `cost_bound`
IMPROVED = -10  # only to report a solution
UNLIKE = -11  # h(start) is outside the plan's range, so the search did not begin
STOP_COUNT = 11

# What is known of its solution.
UNPROVEN, OPTIMAL, CERTAIN, PROBABLE, ASSUMED, RELATIVE = range(6)


class Plan(NamedTuple):
    """What a loop is to do. It only reads this."""

    # When to stop, and what to claim.
    weight: float  # 1 + ε
    stop_weight: float  # an anytime search stops at U ≤ stop_weight × max-fmin, or U ≤ weight × the query's threshold
    cost_bound: float  # no dearer solution is wanted
    cutoff: float  # a node with this f leads to no such solution, however its sums were rounded
    proven_weight: float  # the order alone keeps the first solution within this × optimal; inf if it does not
    claim: int  # what is known of a solution that ends the search, where the lower bound says nothing
    least_start_h: float  # a query outside this range is left to another search
    most_start_h: float
    time_limit: float
    expansion_limit: int
    # What the space is like.
    stride: int
    least_cost: float
    least_edge: float
    cost_unit: float
    is_whole: bool  # every cost is a whole number
    # What to bring back.
    reports: bool  # each better solution
    keeps_paths: bool
    # How to expand.
    informed: bool  # otherwise h is 0
    defers: bool
    block: int
    first_block: int = 1
    # Best-first search alone reads these.
    first_weight: float = 1.0  # of the order
    patience: float = math.inf  # after t expansions, that weight is greater by the fourth root of 1 + t / patience
    last_weight: float = math.inf  # past which it does not rise
    anytime: bool = False
    is_focal: bool = False  # the order's bound follows the lower bound up, not U down
    reopens: bool = True
    relinks: bool = False  # a closed node that is not reopened takes the cheaper path all the same
    lifts_parents: bool = False
    # Bidirectional search alone reads these. With none set it floods both sides, to find every state's distances.
    is_mm: bool = False
    mm_step: float = 0.0  # the e of MMe
    is_nbs: bool = False
    is_bae: bool = False
    # A beam alone reads these.
    width: int = 0
    narrows: bool = False
    keys_by_f: bool = False  # and not by d, where there is no guide
    has_whole_h: bool = False  # so that a child's h may be found from its parent's, over any number of moves
    max_moves: int = 0
    shared_from: int = 2**62  # so many nodes of a layer are worth sharing among threads
    learning_depth: int = 0  # if it is not 0, the beam gives up there, ends at its first solution, and labels its nodes


class Outcome(NamedTuple):
    """What came of a query. The caller sets the last three fields; the loop, the rest."""

    cost: float = 0.0
    lower_bound: float = 0.0
    start_h: float = 0.0
    seconds: float = 0.0
    expanded: int = 0
    generated: int = 0
    reopened: int = 0
    block: int = 0
    stop: int = 0
    proof: int = UNPROVEN
    path_at: int = 0
    path_size: int = 0
    is_unlike: int = 0
    threshold: float = 0.0
    is_apart: int = 0  # no path joins its start and its goal


PLAN = record_type(Plan)
OUTCOME = record_type(Outcome)
PROGRESS = np.dtype(
    [(name, "f8") for name in ("began", "pause_at", "cutoff", "skipped_f", "level", "ready_f")]
    + [(name, "i8") for name in ("query", "phase", "verdict", "path_end", "hurry_at", "discarded")]
    + [(name, "i8") for name in ("seeded", "turn", "meeting", "path_room", "is_guided")]
    + [(name, "u4") for name in ("staged", "evaluated", "admitted")]
)
# The phases of a query. After a new solution it passes through all of the last three.
FRESH, RESTARTING, SEARCHING, RELEASING, RECOUNTING, REORDERING = range(6)

# Only `Focal` needs d, guide and depth, and only BAE* its b.
CHILD = np.dtype(
    [("g", "f8"), ("h", "f8"), ("key", "i8"), ("parent", "u4"), ("move", "u4")]
    + [(name, "f8") for name in ("d", "guide", "depth", "b")]
)


class SearchState(NamedTuple):
    """All that a loop keeps between calls, apart from the node table and Open."""

    progress: Array
    order: Array
    moves: Array
    children: Array  # staged: generated, and waiting to enter the table
    child_states: Array
    path_moves: Array  # the move into each state of `path_states`
    path_states: Array
    trace: Array  # for as many of the first expansions as fit: the side, the bits of g, and the state
    # Each of these has a module of its name. A kernel is compiled for each combination that is present.
    rounds: Any = Absent()
    open_risk: Any = Absent()
    pathmax: Any = Absent()
    guidance: Any = Absent()
    stop_rule: Any = Absent()
    late_h: Any = Absent()

    @staticmethod
    def new(words: int, moves: int, children: int) -> SearchState:
        return SearchState(
            progress=zeros(PROGRESS, 1),
            order=zeros(ORDER, 1),
            moves=zeros("u2", moves),
            children=zeros(CHILD, children),
            child_states=zeros(state_type(words), children),
            path_moves=zeros("u2"),
            path_states=zeros(state_type(words)),
            trace=np.zeros((0, 0), np.int64),
        )

    def growing_together(self) -> Groups:
        return [(self.path_moves, self.path_states)]
