"""Giving a batch or a fit the tables that it repays: jump tables, and landmarks.

A few of the problems are searched first, and their work is counted. Neither the clock nor the tables that earlier calls
left play any part, so the same call always gets the same search.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pbsnumba import machine
from pbsnumba.domains.nearest import MOST_AIMED_AT
from pbsnumba.domains.problem import Problem, Problems, Space, spaces_of
from pbsnumba.domains.routes import JUMP_TABLES, LANDMARKS, Prepared, Routes
from pbsnumba.search import driver, tuning
from pbsnumba.search.algorithms import AUTOMATIC, Algorithm
from pbsnumba.search.batch import chunks_of
from pbsnumba.search.limits import Limits
from pbsnumba.search.pricing import MINUTE, price_of
from pbsnumba.search.settings import Keep, Search

_SAVED_SHARE = {JUMP_TABLES: 0.55, LANDMARKS: 0.5}  # of the work that is left
_TO_LOAD = 1e5  # the work of reading a table's kernel from the cache
_MOST_TRIED, _ONE_TRIED_IN = 12, 8  # problems
_PASSES_OF_A_FIT = 20  # over its problems, about
_HARDEST = 4  # a tried problem is given up at so many times the average work that would repay every table


def prepared_runs(
    problems: Sequence[Problem], search: Search, limits: Limits
) -> Iterator[tuple[Sequence[Problem], Search]]:
    """Cut a batch into runs of problems, each with the search that has the tables which its map or graph repays."""
    if len(problems) < _ONE_TRIED_IN:
        yield problems, search
        return
    prepared = {space: repaid_by(some, search, limits) for space, some in _by_shared_space(problems).items()}
    if len(choices := set(prepared.values())) == 1:
        yield problems, search._replace(prepared=choices.pop())
        return
    for choice, run in itertools.groupby(problems, lambda problem: prepared[problem.space.shared]):
        yield list(run), search._replace(prepared=choice)


def _by_shared_space(problems: Sequence[Problem]) -> dict[Space, Sequence[Problem]]:
    if len(shared := {space.shared for space, _ in spaces_of(problems)}) == 1:
        return {shared.pop(): problems}
    groups = defaultdict[Space, list[Problem]](list)
    for problem in problems:
        groups[problem.space.shared].append(problem)
    return dict(groups)


def repaid_by_a_fit(problems: Sequence[Problem], generator: Algorithm | None, limits: Limits) -> Prepared:
    """A model keeps its tables, so it gets them only if all its problems lie on one map or graph."""
    if not isinstance(problems[0].space, Routes) or len(_by_shared_space(problems)) > 1:
        return ()
    return repaid_by(problems, Search(generator or AUTOMATIC), limits, _PASSES_OF_A_FIT)


def repaid_by(problems: Sequence[Problem], search: Search, limits: Limits, passes: int = 1) -> Prepared:
    """Return the tables that save more than they take, if each problem of one map or graph is searched so often."""
    space, tried_count = problems[0].space, min(passes * len(problems) // _ONE_TRIED_IN, len(problems), _MOST_TRIED)
    if not (tried_count and isinstance(space, Routes) and (prices := _on_offer(space, search, limits))):
        return ()
    price, searches = price_of(search, space), passes * len(problems)
    enough = _HARDEST * sum(prices.values()) / min(_SAVED_SHARE.values()) ** 2 / searches
    allowed = min(enough, limits.seconds * MINUTE / 60) / price
    brief = Limits(memory=limits.memory, expansions=int(min(allowed + 1, limits.expansions)))
    tried = [problems[(2 * place + 1) * len(problems) // (2 * tried_count)] for place in range(tried_count)]
    work = (
        price
        * searches
        / tried_count
        * sum(_expansions(chunk, search, brief) for chunk in chunks_of(tried, len(tried)))
    )

    prepared = []
    for name, needed in prices.items():
        if _SAVED_SHARE[name] * work > needed:
            prepared.append(name)
            work *= 1 - _SAVED_SHARE[name]
    return tuple(prepared)


def _expansions(queries: Problems, search: Search, limits: Limits) -> int:
    return int(driver.run(queries, search, limits, Keep(), lambda *_: None).outcomes["expanded"].sum())


def _on_offer(space: Routes, search: Search, limits: Limits) -> dict[str, float]:
    """Return the work of each table that may be added, and for which there is memory.

    Jump tables change no result. Landmarks do, so they go only where neither algorithm nor heuristic was named.
    """
    if space.heuristic == LANDMARKS:  # it has all of them
        return {}
    may_add = {
        JUMP_TABLES: tuning.settled(search, space.traits).algorithm.jumps,
        LANDMARKS: search.algorithm == AUTOMATIC
        and not space.is_heuristic_named
        and len(space.rules.goals) <= MOST_AIMED_AT,
    }
    return {
        name: work + _TO_LOAD
        for name, (work, size) in space.preparation_prices().items()
        if may_add[name] and size <= limits.memory and (name in space.memo or machine.has_memory(2 * size))
    }
