"""What a solution does to a search: the incumbent, the bounds that follow from it, and what has been proved."""

import math
from typing import Any

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import TOLERANCE, lowered, raised, within
from pbsnumba.kernels.compiling import Array, clock, inlined, signed
from pbsnumba.kernels.contract import Rules
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.expansion import close
from pbsnumba.kernels.loops.paths import depth_of, path_cost, write_ancestors
from pbsnumba.kernels.loops.records import SearchState


@inlined
def look_at_clock(plan: np.void, progress: np.void) -> int:
    now = clock()
    if now - progress["began"] > plan["time_limit"]:
        return records.TIME_LIMIT
    return signals.PAUSED if now > progress["pause_at"] else signals.OK


@inlined
def open_query(rules: Rules, plan: np.void, progress: np.void, start: Array, goal: Array, outcome: np.void) -> None:
    progress["began"], progress["cutoff"], progress["discarded"] = clock(), plan["cutoff"], 0
    outcome["cost"], outcome["block"], outcome["path_at"] = math.inf, 1, progress["path_end"]
    outcome["start_h"] = outcome["lower_bound"] = rules.heuristic(start, goal)
    if not plan["least_start_h"] <= outcome["start_h"] <= plan["most_start_h"] and outcome["start_h"] < math.inf:
        progress["verdict"] = records.UNLIKE
    if outcome["is_apart"]:
        progress["verdict"], outcome["lower_bound"] = records.EXHAUSTED, math.inf


@inlined
def close_query(plan: np.void, progress: np.void, outcome: np.void) -> None:
    if plan["keeps_paths"]:
        progress["path_end"] += outcome["path_size"]
    progress["query"] += 1
    progress["phase"], progress["verdict"] = records.FRESH, 0


@inlined
def condition_met(plan: np.void, outcome: np.void) -> int:
    """Return the reason why the incumbent is good enough, or OK."""
    cost, bound, is_whole = outcome["cost"], outcome["lower_bound"], plan["is_whole"]
    if within(cost, plan["weight"], bound, is_whole, 0):
        return records.MAX_FMIN
    is_below_threshold = within(cost, plan["weight"], outcome["threshold"], is_whole, 0)
    if is_below_threshold or within(cost, plan["stop_weight"], bound, is_whole, 0):
        return records.CONDITION
    return signals.OK


@inlined
def order_bound(plan: np.void, outcome: np.void) -> float:
    """Return the greatest f that the order may take."""
    if plan["is_focal"]:
        aim = max(plan["weight"] * outcome["threshold"], plan["first_weight"] * outcome["lower_bound"])
        return raised(aim, plan["is_whole"])
    return min(outcome["cost"], plan["cost_bound"])


@inlined
def refuting_cost(plan: np.void, outcome: np.void) -> float:
    """Return the cost below which a solution would show that the incumbent is out of bounds."""
    return outcome["cost"] / (plan["weight"] * (1 + TOLERANCE))


@inlined
def accept(
    rules: Rules, table: Any, search: SearchState, plan: np.void, goal_node: np.uint32, goal: Array, outcome: np.void
) -> int:
    """Make the path to a goal the incumbent. Return why the search stops, or a signal."""
    progress, first = search.progress[0], outcome["path_at"]
    count = depth_of(table, goal_node) + 1
    end = first + (signed(table.nodes[goal_node]["g"] / plan["least_edge"]) + 2 if rules.jumps() else count)
    if end > len(search.path_moves):
        return signals.full(search.path_moves)
    write_ancestors(table, search, goal_node, end - 1, end - count)
    if rules.jumps():
        cost, count = rules.fill_in(search.path_states[first:end], search.path_moves[first:end], count)
        end = first + count
    else:
        cost = path_cost(rules, search, first, end)
    if plan["informed"]:
        rules.audit_path(search.path_states[first:end], search.path_moves[first:end], goal)
    if not within(cost, 1.0, plan["cost_bound"], plan["is_whole"], end - first):  # only its length could tell
        close(table, search, goal_node)
        progress["skipped_f"] = min(progress["skipped_f"], cost)
        return signals.OK
    outcome["cost"], outcome["path_size"] = cost, end - first
    if not plan["anytime"]:
        return records.GOAL
    close(table, search, goal_node)
    search.order[0]["bound"], progress["cutoff"] = cost, lowered(cost, plan["is_whole"])
    search.open_risk.aim_at(refuting_cost(plan, outcome))
    next_round(search, outcome)
    return condition_met(plan, outcome) or (records.IMPROVED if plan["reports"] else signals.HAS_CHORES)


@inlined
def next_round(search: SearchState, outcome: np.void) -> int:
    search.rounds.lower_weight(search.order[0], outcome["cost"] / outcome["lower_bound"])
    search.progress[0]["phase"] = records.REORDERING
    return signals.HAS_CHORES


@inlined
def label(cost: float, lower_bound: float, weight: float, is_whole: bool, moves: int) -> int:
    """Return what a lower bound proves of a solution. Every search gets `optimal` and `certain` from here."""
    if within(cost, 1.0, lower_bound, is_whole, moves):
        return records.OPTIMAL
    return records.CERTAIN if within(cost, weight, lower_bound, is_whole, moves) else records.UNPROVEN


@inlined
def judge(plan: np.void, progress: np.void, outcome: np.void, stop: int) -> None:
    """Record what the search has proved."""
    cost, bound, is_whole = outcome["cost"], outcome["lower_bound"], plan["is_whole"]
    if stop == records.EXHAUSTED and plan["cost_bound"] < math.inf and bound < cost == math.inf:
        above = np.nextafter(plan["cost_bound"], math.inf)
        stop, bound = records.OVER_BOUND, max(bound, np.ceil(above) if is_whole else above)
    elif stop == records.EXHAUSTED:
        # A path that was not reopened may lead to a cheaper solution, but to no state that is still unknown.
        bound = max(bound, min(cost, progress["skipped_f"])) if cost < math.inf else math.inf
    elif stop == records.GOAL:
        implied = cost / plan["proven_weight"] * (1 - TOLERANCE / 2)  # the priorities were rounded
        bound = max(bound, np.ceil(implied) if is_whole else implied)
    proof = label(cost, bound, plan["weight"], is_whole, outcome["path_size"])
    has_finished = stop >= records.STOP_RULE and cost < math.inf
    if proof == records.UNPROVEN and has_finished:
        proof = plan["claim"]
    outcome["lower_bound"] = cost if proof == records.OPTIMAL else bound
    outcome["proof"], outcome["stop"], outcome["seconds"] = proof, stop, clock() - progress["began"]
