"""`solve`, `solve_many` and `improve`."""

from collections.abc import Generator, Iterable, Iterator, Sequence

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import InputError
from pbsnumba.progress import ProgressBar
from pbsnumba.search import driver
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.choosing import AlgorithmLike, as_algorithm, choose
from pbsnumba.search.guides import GuideLike
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.preparing import prepared_runs
from pbsnumba.search.result import Result, Results, result_of
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.thread_executor import ThreadExecutor, check_threads

_STREAM_STEPS = 256
_PATHS = Keep(paths=True)


def solve(
    problem: Problem,
    algorithm: AlgorithmLike | None = None,
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    width: int | None = None,
    bound: float | None = None,
    pathmax: bool | str | None = None,
    reopen: bool | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
    threads: int | None = None,
) -> Result:
    """Solve a problem optimally or, given `epsilon`, certainly within 1 + epsilon of optimal.

    `algorithm` is a name, or a `BestFirst`, `Beam`, `Bidirectional` or `Deepening`; with none, one that suits the
    domain is used. `weight` is 1 + epsilon for wastar and its like, and the order's own for awastar and arastar.
    `guide` is any estimate of the cost to go, `guide(state, goal)` or from `batched` or `learn`, which orders the
    search in place of h. `width` is a beam's. `bound` is the greatest cost that is wanted. `pathmax` (True,
    or "bidirectional") and `reopen` matter under an inconsistent heuristic. `time_limit` is in seconds, and
    `memory_limit` in bytes or a size such as "2GB". `block=1` expands nodes in the textbook order. A large depth-first
    search or beam runs on `threads` threads, by default one for each processor.
    """
    search = choose(
        algorithm, epsilon, block, weight=weight, bound=bound, pathmax=pathmax, reopen=reopen, guide=guide, width=width
    )
    threads = None if threads is None else check_threads(threads)  # counting processors is slow, and seldom needed
    limits = check_limits(time_limit, memory_limit, expansion_limit, threads)
    return run_one(check_problem(problem), search, limits)


def solve_many(
    problems: Iterable[Problem],
    algorithm: AlgorithmLike | None = None,
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    width: int | None = None,
    bound: float | None = None,
    pathmax: bool | str | None = None,
    reopen: bool | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
    threads: int | None = None,
    paths: bool = True,
) -> Results:
    """Solve each problem as `solve` would, on `threads` threads (by default, one for each processor).

    The limits on time and expansions are for each problem; that on memory is for all the threads together.
    `paths=False` keeps no moves or paths. On a map or graph, a batch that repays them gets jump tables; and landmarks,
    unless an algorithm or a heuristic was named. Each result's `prepared` lists them.
    """
    search = choose(
        algorithm, epsilon, block, weight=weight, bound=bound, pathmax=pathmax, reopen=reopen, guide=guide, width=width
    )
    limits = check_limits(time_limit, memory_limit, expansion_limit)
    executor, runs = ThreadExecutor(threads), prepared_runs(check_problems(problems), search, limits)
    return Results([part for some, each in runs for part in run_batch(some, each, limits, executor, Keep(paths))])


def improve(
    problem: Problem,
    algorithm: AlgorithmLike = "apts",
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
) -> Iterator[Result]:
    """Yield each better solution of an anytime algorithm as it is found. The last result is that of `solve`.

    The search rests while the caller works, and that time does not count.
    """
    algorithm = as_algorithm(algorithm)
    if not algorithm.anytime:
        names = ", ".join(name for name, each in PRESETS.items() if each.anytime)
        raise InputError(f"{algorithm.name} is no anytime algorithm; these are: {names}, and BestFirst(anytime=True)")
    search = choose(algorithm, epsilon, block, weight=weight, guide=guide)
    limits, keep = check_limits(time_limit, memory_limit, expansion_limit), Keep(paths=True, incumbents=True)
    check_problem(problem).space.require_sound(problem.packed_goal[None])
    steps = driver.progress_of(problem.alone(), search, limits, keep, lambda *_: None)
    return (result_of(answers, 0) for _, answers in steps)


def answer_one(problem: Problem, search: Search, limits: Limits, keep: Keep) -> Answers:
    with ProgressBar("Expanding") as bar:
        return driver.run(problem.alone(), search, limits, keep, lambda _, expanded: bar.update(expanded))


def run_one(problem: Problem, search: Search, limits: Limits) -> Result:
    return result_of(answer_one(problem, search, limits, _PATHS), 0)


def run_many(
    problems: Sequence[Problem],
    search: Search,
    limits: Limits,
    executor: Executor,
    paths: bool,
    activity: str = "Solving",
) -> Results:
    return Results(list(run_batch(problems, search, limits, executor, Keep(paths), activity)))


def stream(
    problems: Sequence[Problem], search: Search, limits: Limits, executor: Executor, paths: bool, may_prepare: bool
) -> Generator[Result]:
    """Yield the results in order, soon after each is known, so that an interruption loses little."""
    max_chunk = len(problems) // _STREAM_STEPS + 1
    runs = prepared_runs(problems, search, limits) if may_prepare else [(problems, search)]
    for some, prepared in runs:
        for answers in run_batch(some, prepared, limits, executor, Keep(paths), max_chunk=max_chunk):
            yield from (result_of(answers, index) for index in range(len(answers.outcomes)))
