"""A model's search, on problems that may be unlike its training problems. Those get a certain search instead."""

from collections.abc import Callable

import numpy as np

from pbsnumba.domains.problem import Problems
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search import planning
from pbsnumba.search.answers import Answers, Iteration
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Familiar, Search, in_spans

Runner = Callable[[Problems, Search, Limits, int], Answers]  # the last argument is the number of queries done before

_NOTHING = Familiar(start_h=((-1.0, -1.0),))


def guarded(queries: Problems, search: Search, limits: Limits, run: Runner) -> Answers:
    """The kernel leaves the queries whose h(start) is beyond every span. Other unlike ones are picked out after it."""
    familiar = search.familiar
    assert familiar
    answers = run(queries, search if familiar.covers(queries.space) else search._replace(familiar=_NOTHING), limits, 0)
    outcomes = answers.outcomes
    is_odd = outcomes["cost"] > familiar.most_cost
    if len(familiar.start_h) > 1:
        is_odd |= ~in_spans(outcomes["start_h"], familiar.start_h)
    unlike = np.flatnonzero((outcomes["stop"] == records.UNLIKE) | (is_odd & (outcomes["proof"] >= records.PROBABLE)))
    if not len(unlike):
        return answers
    certain, done = planning.fallback(search, queries.space.traits), len(queries) - len(unlike)
    redone = {}
    for count, query in enumerate(unlike.tolist()):
        first = outcomes[query]
        left = limits._replace(
            seconds=limits.seconds - first["seconds"], expansions=limits.expansions - int(first["expanded"])
        )
        redone[query] = run(queries[query : query + 1], certain, left, done + count)
    return _amended(answers, redone)


def _amended(answers: Answers, redone: dict[int, Answers]) -> Answers:
    outcomes, paths = answers.outcomes.copy(), [answers.paths] if answers.paths else []
    iterations: list[tuple[Iteration, ...]] = [()] * len(outcomes)
    path_end = len(answers.paths[0]) if answers.paths else 0
    for query, second in redone.items():
        outcomes[query] = _joined(outcomes[query], second.outcomes, path_end)[0]
        iterations[query] = second.iterations[0] if second.iterations else ()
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
    outcome["is_unlike"], outcome["path_at"] = True, path_at
    for name in "expanded", "generated", "reopened", "seconds":
        outcome[name] += first[name]
    if first["cost"] < outcome["cost"][0] and outcome["proof"][0] != records.OPTIMAL:
        for name in "cost", "path_at", "path_size":
            outcome[name] = first[name]
    return outcome
