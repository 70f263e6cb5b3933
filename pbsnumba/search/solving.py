"""`solve` and `solve_many`."""

from collections.abc import Generator, Iterable, Sequence

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.progress import ProgressBar
from pbsnumba.search import driver
from pbsnumba.search.algorithms import Search, choose
from pbsnumba.search.batch import run_batch
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.result import Result, Results, result_of

_STREAM_STEPS = 256


def solve(
    problem: Problem,
    algorithm: str | None = None,
    *,
    epsilon: float | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
) -> Result:
    """Solve a problem optimally or, given `epsilon`, certainly within 1 + epsilon of optimal.

    `algorithm` is astar, dijkstra, greedy, wastar or apts. `time_limit` is in seconds, and `memory_limit` in bytes or
    a size such as "2GB". `block=1` expands nodes in the textbook order.
    """
    search, limits = choose(algorithm, epsilon, block), check_limits(time_limit, memory_limit, expansion_limit)
    return run_one(check_problem(problem), search, limits)


def solve_many(
    problems: Iterable[Problem],
    algorithm: str | None = None,
    *,
    epsilon: float | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
    threads: int | None = None,
    paths: bool = True,
) -> Results:
    """Solve each problem as `solve` would, on `threads` threads (by default, one for each processor).

    The limits on time and expansions are for each problem; that on memory is for all the threads together.
    `paths=False` keeps no moves or paths.
    """
    search, limits = choose(algorithm, epsilon, block), check_limits(time_limit, memory_limit, expansion_limit)
    return run_many(check_problems(problems), search, limits, threads, paths)


def run_one(problem: Problem, search: Search, limits: Limits) -> Result:
    with ProgressBar("Expanding") as bar:
        starts, goals = problem.packed_start[None], problem.packed_goal[None]
        answers = driver.run(
            problem.space, starts, goals, search, limits, True, lambda _, expanded: bar.update(expanded)
        )
    return result_of(answers, 0, search)


def run_many(
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    threads: int | None,
    paths: bool,
    activity: str = "Solving",
) -> Results:
    return Results(list(run_batch(problems, search, limits, threads, paths, activity)), search)


def stream(
    problems: Sequence[Problem], search: Search, limits: Limits, threads: int | None, paths: bool
) -> Generator[Result, None, None]:
    """Yield the results in order, soon after each is known, so that an interruption loses little."""
    for answers in run_batch(problems, search, limits, threads, paths, max_chunk=len(problems) // _STREAM_STEPS + 1):
        yield from (result_of(answers, index, search) for index in range(len(answers.outcomes)))
