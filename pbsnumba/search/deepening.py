"""Iterative deepening: passes under ever higher bounds, until one proves a solution optimal."""

import copy
import math
import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.own.translation import blaming
from pbsnumba.domains.problem import Problems, Space
from pbsnumba.errors import real_number
from pbsnumba.kernels.bounds import raised, within
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.depth_first import Task
from pbsnumba.kernels.loops.frames import BLOCK_CHILDREN
from pbsnumba.kernels.loops.lanes import LANE_BLOCK
from pbsnumba.kernels.loops.stopping import label
from pbsnumba.search.algorithms import Deepening, policies
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.incremental import simulator
from pbsnumba.search.limits import Limits
from pbsnumba.search.passes import Pass, Passes
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.tuning import PROOFS, cutoff_for


class Descent(NamedTuple):
    outcome: records.Outcome
    path: tuple[Array, Array] | None
    iterations: tuple[Iteration, ...]
    last: Pass | None


def answer(queries: Problems, search: Search, limits: Limits, keep: Keep, watch: Watcher) -> Answers:
    starts, outcomes = queries.packed_starts, np.zeros(len(queries), records.OUTCOME)
    assert isinstance(search.algorithm, Deepening)
    policy = search.algorithm.policy
    if policy.generator is policies.idastar_im:
        simulator()  # compiling is not searching
    paths: list[tuple[Array, Array]] = []
    iterations, end = [], 0
    for query in range(len(starts)):  # iterating over an array ends in an exception, which is slow
        ends = starts[query], queries.packed_goals[query]
        found = descend(queries.space, *ends, policy, search, limits, partial(watch, query))
        size = len(found.path[0]) if found.path and keep.paths else 0
        outcomes[query] = found.outcome._replace(path_at=end, path_size=size)
        iterations.append(found.iterations)
        paths += [found.path] if found.path and keep.paths else []
        end += size
    joined = _joined(paths or [(np.zeros(0, np.uint16), starts[:0])]) if keep.paths else None
    return Answers(queries.space, search, outcomes, joined, iterations=tuple(iterations))


def _joined(paths: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(paths) == 1:
        return paths[0]
    moves, states = map(np.concatenate, zip(*paths, strict=True))
    return moves, states


def descend(
    space: Space,
    start: Array,
    goal: Array,
    policy: Callable[[float, bool], Generator[Any, Pass]],
    search: Search,
    limits: Limits,
    watch: Callable[[int], None],
) -> Descent:
    iterations: list[Iteration] = []
    traits, found, path = space.traits, None, None
    cost, expanded, generated, most_block, is_whole = math.inf, 0, 0, 1, traits.max_whole_cost < math.inf
    passes = Passes(space, start, goal, limits.memory, limits.threads, lambda more: watch(expanded + more))
    task = Task(
        bound=-1.0,
        cost=cost,
        enough=0.0,
        expansion_limit=0,
        block=min(search.block or LANE_BLOCK, max(BLOCK_CHILDREN // traits.max_moves, 1)),
        earlier=0,
        words=len(start),
        max_moves=traits.max_moves,
        least_cost=traits.least_cost,
        is_whole=traits.has_whole_costs,
        checks_cycles=space.has_cycles,
        lifts=search.pathmax == "bidirectional" and not traits.consistent,
        measures=False,
        stride=0,
        most_rows=0,
    )
    began = time.perf_counter()
    start_h = lower_bound = passes.start_h(task)
    passes.deadline = began + limits.seconds
    requests, stop = policy(start_h, is_whole), records.EXHAUSTED

    def proof() -> int:
        return label(cost, lower_bound, 1.0, task.is_whole, len(path[0]) if path else 0)

    cutoff = cutoff_for(search.bound, traits)
    while proof() != records.OPTIMAL and lower_bound < cutoff:
        if not (request := _next_request(requests, found)):
            stop = records.STOP_RULE
            break
        bound, left = max(min(request.bound, search.bound), lower_bound), limits.expansions - expanded
        bound = float(np.floor(raised(bound, True))) if is_whole else bound
        task = task._replace(
            bound=bound,
            cost=cost,
            enough=lower_bound,
            expansion_limit=int(min(request.budget, left)),
            earlier=expanded,
            measures=request.budget < math.inf,
            stride=request.stride,
            most_rows=2 * request.rows,
        )
        found = passes.run(task, found)
        iterations.append(Iteration(bound, found.expanded))
        cost, path, most_block, stop = found.cost, found.path or path, max(most_block, found.block), found.stop
        expanded, generated = expanded + found.expanded, generated + found.generated
        if stop == records.EXHAUSTED:
            lower_bound = max(lower_bound, min(found.least_pruned, cost))
        elif stop != records.EXPANSION_LIMIT or request.budget >= left:
            break
    if path and not within(cost, 1.0, raised(search.bound, task.is_whole), task.is_whole, len(path[0])):
        cost, path = math.inf, None
    if cost == math.inf and stop == records.EXHAUSTED and search.bound < lower_bound < math.inf:
        stop = records.OVER_BOUND
    is_proven = proof() == records.OPTIMAL
    has_finished = cost < math.inf and stop == records.STOP_RULE
    outcome = records.Outcome(
        cost=cost,
        lower_bound=cost if is_proven else lower_bound,
        start_h=start_h,
        seconds=time.perf_counter() - began,
        expanded=expanded,
        generated=generated,
        block=most_block,
        stop=stop,
        proof=records.OPTIMAL if is_proven else PROOFS[search.guarantee] if has_finished else records.UNPROVEN,
    )
    return Descent(outcome, path, tuple(iterations), found)


def _next_request(requests: Generator[Any, Pass], found: Pass | None) -> policies.Request | None:
    """Return None if the policy has ended. It gets a copy of the pass, as it may be a user's."""
    try:
        request = requests.send(copy.copy(found)) if found else next(requests)
        if isinstance(request, policies.Request):
            return request
        return policies.Request(real_number("a bound", request, -math.inf, math.inf))
    except StopIteration:
        return None
    except Exception:
        with blaming("the policy"):  # only now, as it is slow to enter
            raise
