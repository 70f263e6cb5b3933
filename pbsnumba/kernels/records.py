"""The records through which Python and the best-first loop talk."""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.jit import Array

# Why a search stopped. They are negative to tell them from signals.
GOAL = -1
EXHAUSTED = -2
MAX_FMIN = -3
THRESHOLD = -4
TIME_LIMIT = -5
MEMORY_LIMIT = -6
EXPANSION_LIMIT = -7
STOP_COUNT = 7

# What is known of its solution.
UNPROVEN, OPTIMAL, CERTAIN, PROBABLE = range(4)

PLAN = np.dtype(
    [
        ("order", "i8"),
        ("weight", "f8"),  # 1 + ε
        ("stop_cost", "f8"),  # an anytime search stops at U ≤ weight × (stop_cost + stop_ratio × h(start))
        ("stop_ratio", "f8"),
        ("time_limit", "f8"),
        ("expansion_limit", "i8"),
        ("block", "i8"),
        ("stride", "i8"),
        ("max_h", "i8"),  # -1 unless the costs are small whole numbers
        ("bands_per_cost", "f8"),
        ("informed", "?"),  # otherwise h is 0
        ("anytime", "?"),
        ("bounded", "?"),  # the order alone keeps the first solution within the weight
        ("reopens", "?"),
        ("keeps_paths", "?"),
    ],
    align=True,
)

OUTCOME = np.dtype(
    [(name, "f8") for name in ("cost", "lower_bound", "start_h", "seconds")]
    + [(name, "i8") for name in ("expanded", "generated", "reopened", "block", "stop", "proof", "path_at", "path_size")]
)

PROGRESS = np.dtype(
    [(name, "f8") for name in ("began", "pause_at", "cutoff", "skipped_f")]
    + [(name, "i8") for name in ("query", "phase", "verdict", "path_end")]
    + [(name, "u4") for name in ("staged", "admitted")]
)
# The phases of a query.
FRESH, RESTARTING, SEARCHING, REORDERING = range(4)

CHILD = np.dtype([("g", "f8"), ("h", "f8"), ("key", "i8"), ("parent", "u4"), ("move", "u4")])


class Bench(NamedTuple):
    """All that the loop keeps between calls, apart from the node table and Open."""

    progress: Array
    order: Array
    moves: Array
    children: Array  # generated, and waiting to enter the table
    child_states: Array
    path_moves: Array  # the move into each state of `path_states`
    path_states: Array
