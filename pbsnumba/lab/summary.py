"""An evaluation's summary: a row for each method."""

import math
from typing import NamedTuple

from pbsnumba.kernels.bounds import all_within
from pbsnumba.lab.run_table import RunTable

INTERVAL_LEVEL = 0.95


class Summary(NamedTuple):
    """One method on all the test problems."""

    method: str
    problems: int
    finished: int  # those that hit no limit
    seconds: float
    expanded: int
    speed_up: float  # the baseline's seconds over this method's; NaN unless both finished every problem
    worst_ratio: float  # of cost to optimal cost
    within_bound: float  # the share of the problems
    within_low: float  # its Clopper–Pearson interval
    within_high: float
    solved: int  # those with a solution, even at a limit, or a proof that there is none
    guarantee: str  # that its model promises, if it has one
    within_best_known: float  # the share within 1 + ε of the cheapest solution that any method found


def summarise(runs: RunTable, setting: int, epsilon: float, guarantee: str) -> Summary:
    """The baseline is the table's first setting."""
    from scipy.stats import binomtest

    seconds = runs.values["seconds"].sum(axis=1).tolist()
    share = binomtest(int(runs.successes(setting, epsilon).sum()), len(runs.problems))
    interval = share.proportion_ci(INTERVAL_LEVEL)
    costs = runs.values["cost"][setting]
    is_solved = (costs < math.inf) | (runs.status[setting] == "unsolvable")
    return Summary(
        method=runs.settings[setting],
        problems=len(runs.problems),
        finished=int(runs.finished[setting].sum()),
        seconds=seconds[setting],
        expanded=int(runs.values["expanded"][setting].sum()),
        speed_up=seconds[0] / seconds[setting] if seconds[setting] and runs.finished[[0, setting]].all() else math.nan,
        worst_ratio=float(runs.ratios(setting).max()),
        within_bound=share.statistic,
        within_low=interval.low,
        within_high=interval.high,
        solved=int(is_solved.sum()),
        guarantee=guarantee,
        within_best_known=float((is_solved & all_within(costs, 1 + epsilon, runs.values["cost"].min(axis=0))).mean()),
    )
