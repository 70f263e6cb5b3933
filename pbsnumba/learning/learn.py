"""`learn`: a guide from problems alone."""

from collections.abc import Iterable

import numpy as np

from pbsnumba.domains.problem import Problem, check_problems, spaces_of
from pbsnumba.errors import InputError, Interrupted, whole_number
from pbsnumba.learning.learner import Learner
from pbsnumba.search.budget import Budget, check_budget
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.thread_executor import check_threads

_USUAL_MINUTES = 1
_FEWEST, _MOST_FOR_ONE_GOAL = 8, 24  # problems to learn from


def learn(
    problems: Iterable[Problem], *, budget: float | None = None, seed: int = 0, threads: int | None = None
) -> LearnedGuide:
    """Learn a guide, an estimate of the cost to go, for problems like these. It needs no solutions or costs.

    Parameters
    ----------
    problems : iterable of Problem
        Of one domain, with states of one length. It learns from a random fifth of them, from 8 to 24; or from half, if
        their goals or maps differ. The guide remembers those, and `fit` and `Model.validate` leave them out.
    budget : float, default 1
        The work to spend, in minutes of one core. Work is counted, not timed.
    seed : int, default 0
        The same seed gives the same guide, on any number of threads.
    threads : int, optional
        By default one for each processor. More than three gain little.

    Returns
    -------
    LearnedGuide
        To pass as `guide=`, or to save.

    Raises
    ------
    InputError
        If there are no problems, or they differ in domain or in the length of their states.
    Interrupted
        At Ctrl-C. It holds the `guide` so far.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> boards = pbs.generate("tiles", 10, size=3)
    >>> pbs.solve(boards[0], "beam", guide=pbs.learn(boards, budget=0.001)).status
    'solved'
    """
    problems, work, threads = check_problems(problems), check_budget(budget, _USUAL_MINUTES), check_threads(threads)
    if not problems:
        raise InputError("there are no problems to learn from")
    if len(domains := sorted({space.domain for space, _ in spaces_of(problems)})) > 1:
        raise InputError(f"the problems must be of one domain, not {domains[0]} and {domains[1]}")
    # Walks from one goal reach all that there is to learn. Otherwise each problem brings something new.
    has_one_goal = len({(problem.space, problem.packed_goal.tobytes()) for problem in problems}) == 1
    count = max(min(len(problems) // 5, _MOST_FOR_ONE_GOAL) if has_one_goal else len(problems) // 2, _FEWEST)
    rows = np.random.default_rng(whole_number("seed", seed, 0)).permutation(len(problems))[:count]
    with Budget(work) as spending:
        learner = Learner([problems[row] for row in rows.tolist()], seed, threads)
        try:
            return learner.learn(work, spending)
        except KeyboardInterrupt:
            raise Interrupted(guide=learner.guide) from None
