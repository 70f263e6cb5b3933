"""The part of a problem's space that `check` looks at: all of it, or a sample."""

import math
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.errors import InputError
from pbsnumba.kernels import signals, tables
from pbsnumba.kernels.compiling import Array, UserCodeError
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.kernels.tools import survey
from pbsnumba.search import compiled, driver
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

_EDGES_PER_STATE = 12  # at most, on average
_BYTES_PER_EDGE = 100  # with what is worked out from it
_STEPS = 2**14  # between two looks at Ctrl-C
_PROBES = 8  # states from which to look for a solution
_PROBE_LIMITS = Limits(expansions=50_000)


class Subgraph(NamedTuple):
    states: Array
    h: Array
    is_goal: Array
    edges: Array  # of `survey.EDGE`
    is_whole: bool
    claims_consistency: bool = False


def subgraph(problem: Problem, most: int, backward: bool, watch: Callable[[], None]) -> Subgraph:
    """A sample lies around the start, the goal, some solutions and random walks."""
    problem = replace(problem, space=problem.space.for_check)
    space, start, goal = problem.space, problem.packed_start, problem.packed_goal
    rules, seeds, target, claims = space.rules, start[None], goal, space.traits.consistent
    if backward:
        if problem.start_h == math.inf:
            raise InputError("the problem is plainly unsolvable, so there is no backward search to check")
        sides = space.sides(start)
        rules, seeds, target = sides.backward, goal[None] if sides.roots is None else sides.roots, start
        claims = claims and sides.is_backward_consistent
    found = _survey(problem, rules, seeds, target, most, watch)
    if not found.is_whole:
        seeds = np.concatenate([seeds, _along_solutions(problem, found, backward, watch)])
        found = _survey(problem, rules, seeds, target, most, watch)._replace(is_whole=False)
    return found._replace(claims_consistency=claims)


def _along_solutions(problem: Problem, found: Subgraph, backward: bool, watch: Callable[[], None]) -> Array:
    """Return states near a goal, where alone a sample can show that h is too high."""
    space, goal = problem.space, problem.packed_goal
    if backward:
        return problem.packed_start[None]
    known = [goal[None]] if problem.start_h < math.inf and space.rules.is_goal(goal, goal) else []
    starts = found.states[np.linspace(0, len(found.states) - 1, _PROBES, dtype=int)]
    queries = Problems(space, starts, np.tile(goal, (len(starts), 1)))
    steps = driver.progress_of(
        queries, Search(PRESETS["wastar"], 2.0), _PROBE_LIMITS, Keep(paths=True), lambda *_: watch()
    )
    *_, (_, answers) = steps
    assert answers.paths
    return np.concatenate([*known, answers.paths[1]])


def _survey(problem: Problem, rules: Any, seeds: Array, goal: Array, most: int, watch: Callable[[], None]) -> Subgraph:
    traits, words = problem.space.traits, len(goal)
    most = min(most, traits.state_count or most)
    most_edges = max(most * min(traits.max_moves, _EDGES_PER_STATE), min(most * traits.max_moves, 2**22))
    machine.require_memory(f"checking {most:,} states", most * (8 * words + 64) + most_edges * _BYTES_PER_EDGE)
    table = tables.HashTable.new(words, states=most, slots=max(8 << most.bit_length(), 1024))
    states = table.states
    moves, counters = np.zeros(traits.max_moves, np.uint16), np.zeros(1, survey.COUNTERS)
    found = survey.Survey(np.zeros(most, survey.STATE), np.zeros(most_edges, survey.EDGE), moves, counters)
    arguments = for_this_thread(rules), table, found, seeds.copy(), goal.copy(), _STEPS
    kernel = compiled.load((survey.survey, type(rules), problem.space.rules_type), survey.survey, arguments, watch)
    try:
        while (signal := compiled.call(kernel, arguments, problem.space)) == signals.PAUSED:
            watch()
    except UserCodeError as error:
        state = states[counters["node"][0]] if counters["steps"][0] else seeds[0]
        raise _located(error, problem, rules, state, goal) from None
    if signal == survey.TOO_MANY_MOVES:
        raise InputError(f"a state has more moves than the {traits.max_moves} that the domain declares")
    known, edges = found.states[: counters["known"][0]], found.edges[: counters["edges"][0]]
    return Subgraph(states[: len(known)], known["h"], known["is_goal"], edges, signal == signals.OK)


def _located(found: Exception, problem: Problem, rules: Any, state: Array, goal: Array) -> InputError:
    """Machine code cannot say where, so make the same calls in Python."""
    where = f"at or beside the state {problem.space.unpack(state[None])[0].tolist()}"
    try:
        rules.verify(state)
        h, _ = rules.heuristic(state, goal), rules.is_goal(state, goal)
        for move, child in problem.space.children(state, rules):
            rules.cost(state, move), rules.heuristic(child, goal), rules.is_goal(child, goal)
            rules.child_heuristic(state, h, move, child, goal)
    except InputError:
        pass  # not the fault that was met
    except (IndexError, OverflowError, ValueError) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return InputError(f"{frame.name} ({frame.filename}, line {frame.lineno}): {error}, {where}")
    return InputError(f"{found}, {where}")
