"""The optimal costs of some problems, found once for any number of fits."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba import storage
from pbsnumba.domains import NAMES, archive
from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.errors import InputError, one_of, warn
from pbsnumba.files import PathLike
from pbsnumba.guarantees.distribution import Distribution
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.soundness import require_bounds_below
from pbsnumba.guarantees.state_ratios import RatioBin, bin_by_h, sample_states
from pbsnumba.kernels.compiling import Array
from pbsnumba.names import StatisticName
from pbsnumba.search.batch import Executor
from pbsnumba.search.guides import Guide
from pbsnumba.search.learned_guide import LearnedGuide, digest_of
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.thread_executor import ThreadExecutor


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The optimal costs of some problems, with a row for each. Make it with `measure` or `load`.

    Indexing it by a slice, a mask or a list of rows gives a smaller sample.

    Attributes
    ----------
    cost : ndarray
        The optimal cost, which is inf if there is no solution. Where `exact` is false, it is a proven lower bound.
    start_h : ndarray
        The heuristic's value at the start.
    exact : ndarray of bool
        False where a limit was hit.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sample = pbs.measure(pbs.generate("pancake", 20, size=8))
    >>> len(sample[:5].problems), bool(sample.exact.all())
    (5, True)
    >>> float(sample.cdf("h-ratio").ppf(0))
    1.0
    >>> sample.ratio_bins()[0].least_h
    1.0
    >>> sample.save("sample.json")
    """

    population: Population
    cost: Array
    start_h: Array
    exact: Array
    source: Sequence[Problem] | str | None = None  # the problems, or their archive
    is_outdated: bool = False  # its costs may be of other rules: their digest was made under another Python
    _bins: dict[Limits, list[RatioBin]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, rows: slice | ArrayLike) -> Sample:
        """Return the sample of the rows that a slice, a mask or a list of numbers picks."""
        picked = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        source = None if self.source is None else self.problems_at(picked)
        population = Population.of(source) if source and not self.is_outdated else self.population
        return Sample(population, self.cost[picked], self.start_h[picked], self.exact[picked], source, self.is_outdated)

    @cached_property
    def problems(self) -> Sequence[Problem]:
        """The problems, in order. It raises `InputError` if the sample was saved without them."""
        if self.source is None:
            raise InputError("this sample was saved without its problems, and they are needed: measure them again")
        problems = archive.unpack(self.population.domain, self.source) if isinstance(self.source, str) else self.source
        if len(problems) != len(self):
            raise InputError(f"the sample has {len(self):,} costs, but {len(problems):,} problems")
        return problems

    def problems_at(self, rows: Array) -> Sequence[Problem]:
        if isinstance(self.source, Problems):
            return Problems(self.source.space, self.source.packed_starts[rows], self.source.packed_goals[rows])
        return [self.problems[row] for row in rows.tolist()]

    def judge(self, cost: Array, lower_bound: Array, rows: slice | Array = slice(None)) -> None:
        """Raise an error if what some searches say of these rows contradicts their known costs."""
        solutions = np.minimum(cost, np.where(self.exact[rows], self.cost[rows], math.inf))
        bounds = np.maximum(lower_bound, self.cost[rows])
        if (bounds > solutions).any():
            problems = self.problems_at(np.arange(len(self))[rows]) if self.has_problems else []
            require_bounds_below(bounds, solutions, problems)

    @property
    def has_problems(self) -> bool:
        """Whether `problems` can be had. Those of a user's domain need its class."""
        return self.source is not None and (not isinstance(self.source, str) or self.population.domain in NAMES)

    def cdf(self, statistic: StatisticName = "cost") -> Distribution:
        """Return the distribution of a statistic over the problems.

        Parameters
        ----------
        statistic : {"cost", "h-ratio"}, default "cost"
            The optimal cost, or that over h(start). The ratio is inf where h(start) is 0.

        Returns
        -------
        Distribution
            With a value for each problem.

        Raises
        ------
        InputError
            If the statistic is unknown.
        """
        one_of("statistic", statistic, ("cost", "h-ratio"))
        if statistic == "cost":
            return Distribution(self.cost)
        is_defined = (self.start_h > 0) & np.isfinite(self.cost)
        # A row that was never measured has an h of 0 too, and its ratio may be anything.
        otherwise = np.where(self.exact, math.inf, 0.0)
        return Distribution(np.divide(self.cost, self.start_h, out=otherwise, where=is_defined))

    def ratio_bins(
        self,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
        threads: int | None = None,
    ) -> list[RatioBin]:
        """Return the distribution of h*/h, the true cost to go over the heuristic, for each bin of h.

        It runs "apts" to the end on each problem, picks up to about 2,000 of the generated states evenly over the
        range of h, and solves each optimally. A bin holds 50 states or more, and neighbours merge while their mean
        ratios are within 0.1. The sample keeps the bins for later calls and fits, but does not save them.

        Parameters
        ----------
        time_limit, memory_limit, expansion_limit, threads
            As for `solve_many`. At a limit, the lower bound stands in for h*.

        Returns
        -------
        list of RatioBin
            In order of h. It is empty if there are fewer than 50 states.

        Raises
        ------
        InputError
            If the sample was saved without its problems.
        """
        return self.bins_within(check_limits(time_limit, memory_limit, expansion_limit), ThreadExecutor(threads))

    def bins_within(self, limits: Limits, executor: Executor) -> list[RatioBin]:
        if limits not in self._bins:
            self._bins[limits] = bin_by_h(*sample_states(self.problems, limits, executor))
        return list(self._bins[limits])

    def save(self, path: PathLike) -> None:
        """Write the sample as JSON, for `load`.

        The file holds the problems too, unless they pass 1 GiB, or 128 MiB once compressed, which gives a warning.
        A sample without them serves the methods "absolute", "h-ratio" and "per-h", and "auto" then fits "h-ratio".

        Parameters
        ----------
        path : path
            The file is replaced whole or not at all.
        """
        packed = self.source if self.source is None or isinstance(self.source, str) else archive.pack(self.source)
        if packed is None and self.source is not None:
            warnings.warn("the problems are too large to save with their costs, which alone are saved", stacklevel=2)
        columns = {name: storage.nulled(getattr(self, name).tolist()) for name in ("cost", "start_h", "exact")}
        storage.store(path, "pbsnumba-sample", {**self.population._asdict(), **columns, "problems": packed})

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Sample:
        cost, start_h = (np.array(storage.restored(content[name]), float) for name in ("cost", "start_h"))
        exact, problems = np.array(content["exact"], bool), content["problems"]
        if not cost.shape == start_h.shape == exact.shape == (cost.size,) or not isinstance(problems, str | None):
            raise InputError("the sample's costs, h values and problems do not match")
        return cls(Population.from_content(content), cost, start_h, exact, problems)

    def __repr__(self) -> str:
        return f"<sample of {len(self):,} problems, {self.exact.sum():,} of them exact: {self.population.describe()}>"


def unmeasured(problems: Sequence[Problem]) -> Sample:
    """Return a sample that knows only that no cost is negative, for a method that needs no more."""
    zeros = np.zeros(len(problems))
    return Sample(Population.of(problems), zeros, zeros, zeros.astype(bool), problems)


def random_order(count: int) -> Array:
    """Return rows in an order that is fixed, but unlike that of files, which are often sorted."""
    return np.random.default_rng(count).permutation(count)


def has_shaped(guide: Guide | None, sample: Sample) -> Array:
    """Return, by row, whether the guide learned from that problem."""
    verdicts = np.zeros(len(sample), bool)
    if isinstance(guide, LearnedGuide):
        shaped = Counter(guide.shaped_by)
        for row, digest in enumerate(map(digest_of, sample.problems)):
            shaped[digest] -= 1
            verdicts[row] = shaped[digest] >= 0  # a problem that is drawn again is as new as any
    return verdicts


def unseen_by(guide: Guide | None, sample: Sample) -> Array:
    """Return the rows that may test a guide."""
    rows = np.flatnonzero(~has_shaped(guide, sample))
    if not len(rows):
        raise InputError("the guide learned from all of these problems, so others are needed to test it")
    if len(rows) < len(sample):
        warn(f"{len(sample) - len(rows):,} problems are left out: the guide learned from them, so they cannot test it")
    return rows
