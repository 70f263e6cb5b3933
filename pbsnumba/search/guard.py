"""What a model adds to its search: a guard against problems unlike its training problems, and a cap on any miss."""

import math
from collections.abc import Callable

import numpy as np

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels.bounds import within
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Familiar, Search, in_spans

Runner = Callable[[Problems, Search, Limits, int], Answers]  # the last argument is the number of queries done before

_NOTHING = Familiar(start_h=((-1.0, -1.0),))


def guarded(queries: Problems, search: Search, limits: Limits, run: Runner) -> Answers:
    """The kernel leaves the queries whose h(start) is beyond every span. Other unlike ones are picked out after it."""
    familiar, traits = search.familiar, queries.space.traits
    if familiar and not familiar.covers(queries.space):
        familiar, search = _NOTHING, search._replace(familiar=_NOTHING)
    answers = run(queries, search, limits, 0)
    outcomes, second_searches = answers.outcomes, dict[int, Search]()
    for query in _unlike(outcomes, familiar) if familiar else ():
        outcomes["is_unlike"][query], outcomes["proof"][query] = True, records.UNPROVEN
        if search.can_fall_back:
            second_searches[query] = tuning.fallback(search, traits)
    if search.worst < math.inf:
        for query, outcome in enumerate(outcomes):
            if query not in second_searches and _may_break_cap(outcome, search.worst, traits.has_whole_costs):
                # It finds the optimal solution if the cap is broken, and otherwise proves that it is not.
                second_searches[query] = Search(PRESETS["astar"], bound=outcome["cost"] / (1 + search.worst))
    redone, done = {}, len(queries) - len(second_searches)
    for count, (query, second) in enumerate(second_searches.items()):
        first = outcomes[query]
        left = limits._replace(
            seconds=limits.seconds - first["seconds"], expansions=limits.expansions - int(first["expanded"])
        )
        redone[query] = run(queries[query : query + 1], second, left, done + count)
    return _amended(answers, redone) if redone else answers


def _unlike(outcomes: Array, familiar: Familiar) -> list[int]:
    """Return the numbers of the queries that proved unlike the training problems."""
    found = outcomes[0] if len(outcomes) == 1 else outcomes  # NumPy's scalars are far quicker than its arrays
    is_odd = (found["cost"] > familiar.most_cost) | ~in_spans(found["start_h"], familiar.start_h)
    is_unlike = (found["stop"] == records.UNLIKE) | (is_odd & (found["proof"] >= records.PROBABLE))
    return np.flatnonzero(is_unlike).tolist() if is_unlike.ndim or is_unlike else []


def _may_break_cap(outcome: np.void, worst: float, is_whole: bool) -> bool:
    has_finished = outcome["stop"] >= records.STOP_RULE and outcome["cost"] < math.inf
    return has_finished and not within(outcome["cost"], 1 + worst, outcome["lower_bound"], is_whole, 0)


def _amended(answers: Answers, redone: dict[int, Answers]) -> Answers:
    outcomes, paths = answers.outcomes.copy(), [answers.paths] if answers.paths else []
    iterations: list[tuple[Iteration, ...]] = list(answers.iterations) or [()] * len(outcomes)
    path_end = len(answers.paths[0]) if answers.paths else 0
    for query, second in redone.items():
        outcomes[query] = _joined(outcomes[query], second.outcomes, path_end)[0]
        iterations[query] = second.iterations[0] if second.iterations else iterations[query]
        if second.paths:
            paths.append(second.paths)
            path_end += len(second.paths[0])
    joined = (
        (np.concatenate([each[0] for each in paths]), np.concatenate([each[1] for each in paths])) if paths else None
    )
    return answers._replace(outcomes=outcomes, paths=joined, iterations=tuple(iterations))


def _joined(first: np.void, second: Array, path_at: int) -> Array:
    """Both searches' work counts. The second's label holds for a cheaper solution of the first too."""
    outcome = second.copy()
    outcome["is_unlike"], outcome["path_at"] = first["is_unlike"], path_at
    for name in "expanded", "generated", "reopened", "seconds":
        outcome[name] += first[name]
    if outcome["stop"][0] == records.OVER_BOUND:  # the cap is proven, so the first search's label stands
        outcome["stop"], outcome["proof"], outcome["block"] = first["stop"], first["proof"], first["block"]
    if first["cost"] < outcome["cost"][0] and outcome["proof"][0] != records.OPTIMAL:
        for name in "cost", "path_at", "path_size":
            outcome[name] = first[name]
    if outcome["proof"][0] != records.OPTIMAL:
        outcome["lower_bound"] = max(outcome["lower_bound"][0], first["lower_bound"])
    return outcome
