"""The incremental model, trained off line: how large a depth-first search will be."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.domains.values import numbers
from pbsnumba.errors import InputError, real_number
from pbsnumba.guarantees.population import Population
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import census
from pbsnumba.progress import ProgressBar
from pbsnumba.search.algorithms import PRESETS, policies
from pbsnumba.search.deepening import descend
from pbsnumba.search.incremental import Experience
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.passes import Pass
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

_MOST_ROWS = 2**21  # of the census; past that, each problem's are thinned
_QUICK = Search(PRESETS["xdp"], 0.5), Limits(expansions=10**6)


class IncrementalModel:
    """Burns and Ruml's incremental model, which predicts the size of a depth-first search.

    It runs "idastar-im" on each training problem, and learns how f changes from a node to its children. It cannot be
    saved.

    Parameters
    ----------
    problems : iterable of Problem
        The training problems, all of one domain.
    expansion_limit : int, default 1,000,000
        For each of them.

    Raises
    ------
    InputError
        If there is nothing to learn from, as each problem's first pass finds a solution or hits the limit.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> boards = pbs.generate("tiles", 8, size=3)
    >>> model = pbs.IncrementalModel(boards[:5])
    >>> model.predict(boards[5], bound=24) > model.predict(boards[5], bound=20)
    True
    >>> sorted(model.rank(boards[5:], bounds=[22, 22, 22]).tolist())
    [0, 1, 2]
    """

    def __init__(self, problems: Iterable[Problem], *, expansion_limit: int = 1_000_000) -> None:
        training, limits = check_problems(problems), check_limits(None, None, expansion_limit)
        self.population, self.trained_on, self._experience = Population.of(training), len(training), Experience()
        with ProgressBar("Learning", len(training)) as bar:
            for number, problem in enumerate(training):
                own = Experience()
                _descend(problem, partial(policies.idastar_im, experience=own, least_rows=policies.MOST_ROWS), limits)
                if own.rows:
                    self._experience.add(_thinned(np.concatenate(own.rows), _MOST_ROWS // len(training)))
                bar.update(number + 1)
        if not self._experience.rows:
            raise InputError("there is nothing to learn from: no problem's first pass ended within the limit, unsolved")

    def predict(self, problem: Problem, bound: float) -> float:
        """Predict the size of one whole depth-first pass.

        Parameters
        ----------
        problem : Problem
            Of the same kind as the training problems.
        bound : float
            The greatest f that the pass allows.

        Returns
        -------
        float
            The expected number of expansions.

        Raises
        ------
        InputError
            If the problem is of another kind, or `bound` is negative or infinite.
        """
        self.population.check([check_problem(problem)])
        bound, is_whole = real_number("bound", bound, 0, math.inf, "[)"), problem.space.traits.max_whole_cost < math.inf
        root = _root_rows(problem)
        return (
            self._experience.expansions(root, math.floor(bound) if is_whole else bound, is_whole) if len(root) else 0.0
        )

    def rank(self, problems: Iterable[Problem], bounds: ArrayLike | None = None) -> Array:
        """Order problems by the predicted size of their last pass.

        Parameters
        ----------
        problems : iterable of Problem
            Of the same kind as the training problems.
        bounds : array_like, optional
            Their optimal costs, or guesses at them. By default each is the cost that a quick weighted search finds.

        Returns
        -------
        ndarray
            The problems' indices, the easiest first.

        Raises
        ------
        InputError
            If a problem is of another kind, or there is not one bound for each.
        """
        tested = check_problems(problems)
        self.population.check(tested)
        costs = _guess_costs(tested) if bounds is None else numbers("bounds", bounds, 1)
        if len(costs) != len(tested):
            raise InputError(f"there are {len(tested):,} problems but {len(costs):,} bounds")
        sizes = [
            self.predict(problem, cost) if cost != math.inf else 0 for problem, cost in zip(tested, costs, strict=True)
        ]
        return np.argsort(sizes, kind="stable")

    def __repr__(self) -> str:
        return f"<incremental model of {self.trained_on:,} problems: {self.population.describe()}>"


def _descend(
    problem: Problem, policy: Callable[[float, bool], Generator[policies.Request, Pass]], limits: Limits
) -> Pass | None:
    return descend(
        problem.space,
        problem.packed_start,
        problem.packed_goal,
        policy,
        Search(PRESETS["idastar-im"]),
        limits,
        lambda _: None,
    ).last


def _root_rows(problem: Problem) -> Array:
    """Return the census of the start, which is empty if that is a goal or a dead end."""
    last = _descend(problem, _one_pass, Limits(expansions=1))
    return last.samples[0] if last and last.samples else np.zeros(0)


def _one_pass(start_h: float, is_whole: bool) -> Generator[policies.Request, Pass]:
    yield policies.Request(start_h, stride=1)


def _thinned(rows: Array, most: int) -> Array:
    """Keep one expansion in so many, with its children."""
    step = len(rows) // max(most, 1) + 1
    kept = rows[(np.cumsum(rows["child_type"] == census.PARENT) - 1) % step == 0]
    kept["weight"] *= step
    return kept


def _guess_costs(problems: Sequence[Problem]) -> Array:
    results = run_many(problems, *_QUICK, ThreadExecutor(), False, "Guessing costs")
    return np.where(results.status == "solved", results.cost, results.lower_bound)
