"""`solve`, `solve_many` and `improve`."""

from collections.abc import Generator, Iterable, Iterator, Sequence

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import InputError
from pbsnumba.names import AlgorithmName, AnytimeName, PathmaxName
from pbsnumba.progress import ProgressBar
from pbsnumba.search import driver
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.algorithms.kinds import OwnAlgorithm
from pbsnumba.search.answers import Answers
from pbsnumba.search.batch import Executor, run_batch
from pbsnumba.search.choosing import as_algorithm, choose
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
    algorithm: AlgorithmName | OwnAlgorithm | None = None,
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    width: int | None = None,
    bound: float | None = None,
    pathmax: bool | PathmaxName | None = None,
    reopen: bool | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
    threads: int | None = None,
) -> Result:
    """Solve a problem optimally, or certainly within a factor 1 + `epsilon` of optimal.

    Every bound assumes that the problem's heuristic is admissible: it never exceeds the cost to go.

    Parameters
    ----------
    problem : Problem
        From `generate`, `read` or a constructor such as `pancake`.
    algorithm : str, BestFirst, Beam, Bidirectional, Deepening or function, optional
        A name from the manual's table of algorithms, such as "astar" or "wastar", or an algorithm of your own. A lone
        function is taken for a priority, a stop rule of "apts" or a policy, by its parameters. The default suits the
        domain and `epsilon`. It is "dps" if there is a `guide`, and "beam" if there is a `width`.
    epsilon : float, optional
        The cost may be up to 1 + `epsilon` times optimal. By default 0, or what `weight` implies.
    weight : float, optional
        The factor on h, at least 1. For "wastar" and the other weighted algorithms that end at their first solution,
        `weight=2` is another way to write `epsilon=1`. For "awastar" (default 2) and "arastar" (default 3) it sets
        only the order. Under a `guide` it may differ from 1 + `epsilon` and, except in a focal search, be below 1.
    guide : function, LearnedGuide, str or path, optional
        Any estimate of the cost to go. It orders the search, while h goes on pruning and proving bounds, so it may
        overestimate. Give a function of (state, goal), which Numba compiles; the result of `batched` or `learn`; the
        path of a saved guide; or "ff" for a planning task. A value below 0 counts as 0, as does any value at a goal.
    width : int, optional
        How many nodes a beam keeps in each layer, by default 100.
    bound : float, optional
        The greatest cost that is wanted. "pts" and "bees" need it. The default algorithm, the optimal ones, "wastar",
        "jps", "xdp", "xup" and "pwxd" take it too. If no solution is within it, the status is "unsolvable", the reason
        is "bound", and `lower_bound` is above it.
    pathmax : bool or {"forward", "bidirectional"}, optional
        For an inconsistent heuristic. True or "forward" raises a child's h to its parent's, less the move's cost.
        "bidirectional" first raises the parent's h from its children's, and needs each move to have a reverse of the
        same cost. It is for the default algorithm, iterative deepening and those that take `reopen`.
    reopen : bool, optional
        Whether to expand a closed node again when it is reached more cheaply. By default that is done unless the
        guarantee holds without it. With False, the result claims only what its lower bound proves. It is for "astar",
        "wastar", "xdp", "xup", "pwxd" and a priority of your own.
    time_limit : float, optional
        In seconds of search. At any limit, the result has the best solution and lower bound so far.
    memory_limit : float or str, optional
        For the search's buffers, in bytes or as a size such as "500MB" or "2GiB". The memory that the machine can give
        is a limit in any case.
    expansion_limit : int, optional
        The most nodes to expand.
    block : int, optional
        The most nodes to expand at a time, from 1 to 256. `block=1` gives the textbook's order: use it for expansion
        counts that you publish. The default order is quicker, and has the same guarantee.
    threads : int, optional
        For a large depth-first search or beam; by default one for each processor. The result does not depend on it.

    Returns
    -------
    Result
        A problem with no solution, or a search that hits a limit, is no error: see `status`.

    Raises
    ------
    InputError
        If a name is unknown, a value is out of range, the algorithm does not take an option or cannot search this
        domain, or the search finds a mistake in your own code.

    See Also
    --------
    solve_many, improve, fit

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> problem = pbs.pancake([2, 0, 3, 1])
    >>> result = pbs.solve(problem)
    >>> result.cost, result.guarantee
    (4.0, 'optimal')
    >>> pbs.solve(problem, "wastar", epsilon=0.5, time_limit=5).cost <= 1.5 * result.cost
    True
    """
    search = choose(
        algorithm, epsilon, block, weight=weight, bound=bound, pathmax=pathmax, reopen=reopen, guide=guide, width=width
    )
    threads = None if threads is None else check_threads(threads)  # counting processors is slow, and seldom needed
    limits = check_limits(time_limit, memory_limit, expansion_limit, threads)
    return run_one(check_problem(problem), search, limits)


def solve_many(
    problems: Iterable[Problem],
    algorithm: AlgorithmName | OwnAlgorithm | None = None,
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    width: int | None = None,
    bound: float | None = None,
    pathmax: bool | PathmaxName | None = None,
    reopen: bool | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
    threads: int | None = None,
    paths: bool = True,
) -> Results:
    """Solve each of several problems as `solve` would, on several threads.

    On a map or graph, a batch gets jump tables where they save more work than they cost. It gets landmarks on the same
    terms, unless an algorithm or a heuristic was named. Each result's `prepared` lists them.

    Parameters
    ----------
    problems : iterable of Problem
        For many queries on one map or graph, `Grid.problems` or `Graph.problems` is quicker than a list.
    algorithm, epsilon, weight, guide, width, bound, pathmax, reopen, block
        As for `solve`.
    time_limit, expansion_limit
        As for `solve`, for each problem.
    memory_limit : float or str, optional
        As for `solve`, for all threads together. A search that runs out of memory runs again alone, after the others.
    threads : int, optional
        By default one for each processor that the process may use.
    paths : bool, default True
        False keeps no `moves` or `path`.

    Returns
    -------
    Results
        In the order of the problems.

    Raises
    ------
    InputError
        As for `solve`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.solve_many(pbs.generate("pancake", 20, size=8), paths=False)
    <20 results, 20 solved>
    """
    search = choose(
        algorithm, epsilon, block, weight=weight, bound=bound, pathmax=pathmax, reopen=reopen, guide=guide, width=width
    )
    limits = check_limits(time_limit, memory_limit, expansion_limit)
    executor, runs = ThreadExecutor(threads), prepared_runs(check_problems(problems), search, limits)
    return Results([part for some, each in runs for part in run_batch(some, each, limits, executor, Keep(paths))])


def improve(
    problem: Problem,
    algorithm: AnytimeName | OwnAlgorithm = "apts",
    *,
    epsilon: float | None = None,
    weight: float | None = None,
    guide: GuideLike | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    block: int | None = None,
) -> Iterator[Result]:
    """Yield each better solution of an anytime algorithm, which is one that goes on after its first solution.

    The search rests while the caller works, and that time does not count.

    Parameters
    ----------
    problem : Problem
        The problem to solve.
    algorithm : {"apts", "awastar", "arastar", "rectangle"} or BestFirst, default "apts"
        One of your own must have `anytime` set.
    epsilon : float, optional
        Stop once the solution is proven within 1 + `epsilon` of optimal. By default 0.
    weight, guide, time_limit, memory_limit, expansion_limit, block
        As for `solve`.

    Yields
    ------
    Result
        Each has the reason "improved", except the last. That is the one that `solve` returns, and may repeat the best
        solution with a higher lower bound.

    Raises
    ------
    InputError
        If the algorithm is not anytime, and as for `solve`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> *earlier, last = pbs.improve(pbs.pancake([3, 6, 0, 7, 5, 1, 2, 4]))
    >>> last.guarantee, all(result.cost >= last.cost for result in earlier)
    ('optimal', True)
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
