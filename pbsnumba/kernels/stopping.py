"""What a solution does to a search: the incumbent, the bounds that follow from it, and what has been proved."""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import records, signals
from pbsnumba.kernels.bounds import SLACK, TOLERANCE, within
from pbsnumba.kernels.contract import Rules
from pbsnumba.kernels.expansion import close
from pbsnumba.kernels.jit import clock, inlined
from pbsnumba.kernels.paths import depth_of, path_cost, write_ancestors
from pbsnumba.kernels.records import Bench


@inlined
def look_at_clock(plan: np.void, progress: np.void) -> int:
    now = clock()
    if now - progress["began"] > plan["time_limit"]:
        return records.TIME_LIMIT
    return signals.PAUSED if now > progress["pause_at"] else signals.OK


@inlined
def condition_met(plan: np.void, outcome: np.void) -> int:
    cost, bound = outcome["cost"], outcome["lower_bound"]
    if within(cost, plan["weight"], bound):
        return records.MAX_FMIN
    if within(cost, plan["weight"], outcome["threshold"]) or within(cost, plan["stop_weight"], bound):
        return records.CONDITION
    return 0


@inlined
def order_bound(plan: np.void, outcome: np.void) -> float:
    """Return the greatest f that the order may take."""
    if plan["follows"]:
        return max(plan["weight"] * outcome["threshold"], plan["order_weight"] * outcome["lower_bound"]) * SLACK
    return min(outcome["cost"], plan["cost_bound"])


@inlined
def refuting_cost(plan: np.void, outcome: np.void) -> float:
    """Return the cost below which a solution would show that the incumbent is out of bounds."""
    return outcome["cost"] / (plan["weight"] * (1 + TOLERANCE))


@inlined
def accept(rules: Rules, table: Any, bench: Bench, plan: np.void, goal_node: np.uint32, outcome: np.void) -> int:
    """Make the path to a goal the incumbent. Return why the search stops, a signal, or 0 to go on."""
    progress, first = bench.progress[0], outcome["path_at"]
    end = first + depth_of(table, goal_node) + 1
    if end > len(bench.path_moves):
        return signals.NEEDS_PATH
    write_ancestors(table, bench, goal_node, end - 1, first)
    cost = path_cost(rules, bench, first, end)
    outcome["cost"], outcome["path_size"] = cost, end - first
    if not plan["anytime"]:
        return records.GOAL
    close(table, bench, goal_node)
    bench.order[0]["bound"], progress["cutoff"] = cost, cost * (1 - TOLERANCE / 4)
    bench.refuters.aim_at(refuting_cost(plan, outcome))
    next_round(bench, outcome)
    return condition_met(plan, outcome) or records.IMPROVED * plan["reports"]


@inlined
def next_round(bench: Bench, outcome: np.void) -> None:
    bench.rounds.lower_weight(bench.order[0], outcome["cost"] / outcome["lower_bound"])
    bench.progress[0]["phase"] = records.REORDERING


@inlined
def judge(plan: np.void, progress: np.void, outcome: np.void, stop: int) -> None:
    """Record what the search has proved."""
    cost, bound, is_whole = outcome["cost"], outcome["lower_bound"], plan["max_h"] >= 0
    if stop == records.EXHAUSTED and plan["cost_bound"] < math.inf and bound < math.inf:
        stop, bound = records.OVER_BOUND, max(bound, np.ceil(plan["cost_bound"]) if is_whole else plan["cost_bound"])
    elif stop == records.EXHAUSTED:
        bound = cost
    elif stop == records.GOAL and plan["bounded"]:
        implied = cost / plan["order_weight"] * (1 - TOLERANCE / 2)
        bound = max(bound, np.ceil(implied) if is_whole else implied)
    if within(cost, 1.0, bound):
        bound, outcome["proof"] = cost, records.OPTIMAL
    elif within(cost, plan["weight"], bound):
        outcome["proof"] = records.CERTAIN
    elif stop == records.CONDITION or stop == records.GOAL:
        outcome["proof"] = plan["claim"]
    outcome["lower_bound"], outcome["stop"], outcome["seconds"] = bound, stop, clock() - progress["began"]
