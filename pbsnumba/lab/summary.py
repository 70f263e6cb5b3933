"""An evaluation's summary: a row for each method."""

from typing import NamedTuple


class Summary(NamedTuple):
    """One method on all the test problems."""

    method: str
    problems: int
    finished: int  # those that hit no limit
    seconds: float
    expanded: int
    speed_up: float  # the baseline's seconds over this method's
    worst_ratio: float  # of cost to optimal cost
    within_bound: float  # the share of the problems
    within_low: float  # its Clopper–Pearson interval
    within_high: float
