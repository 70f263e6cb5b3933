"""Finding training problems' optimal costs, or lower bounds, by the strongest means that their domain has."""

import contextlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains.problem import Problem, check_problems, spaces_of
from pbsnumba.errors import InputError, Interrupted, warn
from pbsnumba.guarantees.given_costs import with_given_costs
from pbsnumba.guarantees.sample import Sample, unmeasured
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.loops import records
from pbsnumba.search.algorithms import AUTOMATIC, PRESETS, Deepening
from pbsnumba.search.batch import Executor
from pbsnumba.search.budget import Budget, check_budget, run_within
from pbsnumba.search.executors import executor_for
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.pricing import MINUTE
from pbsnumba.search.result import Results
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.tuning import settled

type Costs = ArrayLike | str | Sample

_BRIEF = 1e5  # the work of a first try, before any other means is prepared
_PROBES = 6  # problems on which the means are compared
_PREPARED_AT_ONCE = 256


class Means(NamedTuple):
    heuristic: str | None = None  # in place of the problems' own
    search: Search = Search(AUTOMATIC)


class Labeller:
    """The labels of some problems, which rise as more work is spent on them."""

    def __init__(self, sample: Sample, limits: Limits, executor: Executor, may_label: bool = True) -> None:
        """A sample that a user has measured is taken as it is, and may not be labelled."""
        self._limits, self._executor, self._means = limits, executor, list[Means]()
        self.sample = replace(sample, cost=sample.cost.copy(), start_h=sample.start_h.copy(), exact=sample.exact.copy())
        self.is_in_reach = np.zeros(len(sample), bool)  # of the optimal search with the problem's own heuristic
        self.spent, self.may_label = 0.0, may_label
        self._allowed = np.full(len(sample), -1.0)  # the work that each has had
        self._is_final = np.full(len(sample), not may_label)  # no more work would get past a user's limit

    def label(self, rows: Array, allowance: float, budget: Budget) -> None:
        """Spend up to `allowance` on the average row."""
        budget.announce("Measuring")
        rows = self._unfinished(rows[self._allowed[rows] < allowance])
        if not len(rows):
            return
        count, budget, self._allowed[rows] = len(rows), budget.part(allowance * len(rows)), allowance
        if self.sample.problems[int(rows[0])].space.base.stronger_heuristics():
            self._run(rows, Means(), budget.part(min(_BRIEF * count, budget.left)), is_last=False)
        if len(rows := self._unfinished(rows)):
            if not self._means:
                heuristic = self._heuristic(rows, len(self.sample) / count, allowance, budget)
                self._means.append(self._best_search(self._unfinished(rows)[:_PROBES], heuristic, allowance, budget))
            self._run(self._unfinished(rows), self._means[0], budget.part(budget.left))
        self.spent += budget.spent

    def take(self, results: Results) -> None:
        """Take in the optimal costs that a search has found for all the problems."""
        self.sample.judge(results.cost, results.lower_bound)
        is_exact = results.guarantee == "optimal"
        self.sample.cost[is_exact], self.sample.exact[is_exact] = results.cost[is_exact], True

    def _unfinished(self, rows: Array) -> Array:
        return rows[~(self.sample.exact[rows] | self._is_final[rows])]

    def _heuristic(self, rows: Array, scale: float, allowance: float, budget: Budget) -> str | None:
        """Return the strongest heuristic that repays its preparation. All the problems are `scale` times these."""
        offers = [space.base.stronger_heuristics() for space, _ in spaces_of(self.sample.problems_at(rows))]
        chosen = None
        for name in [name for name in offers[0] if all(name in offer for offer in offers)]:
            work = MINUTE * sum(offer[name] for offer in offers) * (scale if len(offers) > 1 else 1)
            probes = self._unfinished(rows)[:_PROBES]
            if work > allowance * len(self.sample) or not len(probes):
                break
            each = min(work / (scale * len(rows)), allowance)
            self._run(probes, Means(chosen), budget.part(each * len(probes)), is_last=False)
            if 3 * len(self._unfinished(probes)) < len(probes):
                break
            chosen = name
            budget.spend(work / scale)
        return chosen

    def _best_search(self, probes: Array, heuristic: str | None, allowance: float, budget: Budget) -> Means:
        """If few searches finish, see whether depth-first or best-first search raises the bounds faster."""
        usual, work = Means(heuristic), allowance * len(probes)
        if allowance == math.inf or not len(probes):
            return usual
        bounds = self._run(probes, usual, budget.part(work))
        if 2 * len(self._unfinished(probes)) <= len(probes):
            return usual
        algorithm = settled(usual.search, self.sample.problems[int(probes[0])].space.traits).algorithm
        other = Means(heuristic, Search(PRESETS["astar" if isinstance(algorithm, Deepening) else "bts"]))
        return other if self._run(probes, other, budget.part(work), is_last=False) > bounds else usual

    def _run(self, rows: Array, means: Means, budget: Budget, is_last: bool = True) -> float:
        """Return the sum of the finite lower bounds that it has proved."""
        if means.heuristic and len(rows) > _PREPARED_AT_ONCE:  # each problem may get tables of its own
            parts = np.array_split(rows, len(rows) // _PREPARED_AT_ONCE + 1)
            return sum(self._run(part, means, budget.part(budget.total / len(parts)), is_last) for part in parts)
        sample, bounds, problems = self.sample, np.zeros(len(rows)), self.sample.problems_at(rows)
        if means.heuristic:
            problems = [each.space.base.under(means.heuristic, each) for each in problems]
        searches = run_within(problems, means.search, self._limits, self._executor, budget, Keep())
        with contextlib.closing(searches):
            for places, answers in searches:
                own, outcomes = rows[places], answers.outcomes
                bounds[places], is_exact = outcomes["lower_bound"], outcomes["proof"] == records.OPTIMAL
                sample.judge(outcomes["cost"], outcomes["lower_bound"], own)
                sample.cost[own] = np.where(is_exact, bounds[places], np.maximum(sample.cost[own], bounds[places]))
                sample.exact[own] |= is_exact
                if not means.heuristic:
                    sample.start_h[own] = outcomes["start_h"]
                    self.is_in_reach[own] |= is_exact
                is_cut_short = outcomes["stop"] == records.EXPANSION_LIMIT
                self._is_final[own] |= is_last & (~is_cut_short | (outcomes["expanded"] >= self._limits.expansions))
        return float(bounds[bounds < math.inf].sum())


def measure(
    problems: Iterable[Problem],
    *,
    costs: Costs | None = None,
    budget: float | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> Sample:
    """Find the optimal costs of some problems, once for any number of fits.

    A problem that hits a limit is kept, with its proven lower bound as its cost.

    Parameters
    ----------
    problems : iterable of Problem
        All of one domain.
    costs : array_like, "published" or Sample, optional
        Optimal costs that you have. Give a number for each problem, with NaN for one that is to be solved. Or give
        "published" for those in the problems' files: a table's column `optimal`, `opt`, `cost` or `length`, or a
        scenario's last column. A published real cost has been rounded, so it serves only as a lower bound. Or give an
        earlier sample of the same problems, of which those that hit a limit are searched again.

        A model's promise rests on these costs. Only eight problems get a brief search to test them, so a cost that is
        too high may pass unseen.
    budget : float, optional
        The most work for all the problems, in minutes of one core. Work is counted in expansions, not timed. By default
        there is no such limit.
    time_limit, memory_limit, expansion_limit, threads
        As for `solve_many`.
    client : dask.distributed.Client or str, optional
        A Dask client, or its scheduler's address, on whose workers the searches run. It needs the `cluster` extra.

    Returns
    -------
    Sample
        In the order of the problems.

    Raises
    ------
    InputError
        If there are no problems, they are of several domains, or a given cost is below h(start) or above that of a
        solution that is found.
    Interrupted
        At Ctrl-C. It holds the `sample` so far.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.measure([pbs.pancake([1, 0, 2]), pbs.pancake([1, 2, 0])]).cost.tolist()
    [1.0, 2.0]
    """
    problems, limits = check_problems(problems), check_limits(time_limit, memory_limit, expansion_limit)
    with executor_for(threads, client) as executor, Budget(check_budget(budget, math.inf)) as spending:
        return measure_within(problems, limits, executor, spending, costs)


def measure_within(
    problems: Sequence[Problem], limits: Limits, executor: Executor, budget: Budget, costs: Costs | None = None
) -> Sample:
    labeller = Labeller(with_given_costs(unmeasured(problems), costs, executor), limits, executor)
    try:
        labeller.label(np.arange(len(problems)), budget.left / len(problems), budget)
    except KeyboardInterrupt:
        raise Interrupted(sample=labeller.sample) from None
    return labeller.sample


def trusted(known: Iterable[Problem] | Sample, costs: Costs | None, executor: Executor) -> tuple[Sample, bool]:
    """Return what is known of some problems, and whether they are still to be labelled."""
    if not isinstance(known, Sample):
        return with_given_costs(unmeasured(check_problems(known)), costs, executor), True
    if costs is not None:
        raise InputError("a sample has its own costs, so pass costs= with the problems themselves")
    if known.is_outdated:
        warn("the sample's problems are measured again, as its file cannot show that your code is unchanged")
        return unmeasured(known.problems), True
    return known, False
