"""The optimal costs of some problems, found once for any number of fits."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba import storage
from pbsnumba.domains import NAMES, archive
from pbsnumba.domains.problem import Problem, Problems, check_problems
from pbsnumba.errors import InputError, one_of, warn
from pbsnumba.files import PathLike
from pbsnumba.guarantees.distribution import Distribution
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.soundness import require_bounds_below
from pbsnumba.guarantees.state_ratios import RatioBin, bin_by_h, sample_states
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.algorithms import AUTOMATIC
from pbsnumba.search.batch import Executor
from pbsnumba.search.executors import executor_for
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """A row for each problem, in their order. Make it with `measure` or `load`."""

    population: Population
    cost: Array  # optimal; inf if there is no solution; a proven lower bound where `exact` is false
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
        source: Sequence[Problem] | None = None
        if isinstance(self.source, Problems):
            source = Problems(self.source.space, self.source.packed_starts[picked], self.source.packed_goals[picked])
        elif self.source is not None:
            source = [self.problems[row] for row in picked]
        population = Population.of(source) if source and not self.is_outdated else self.population
        return Sample(population, self.cost[picked], self.start_h[picked], self.exact[picked], source, self.is_outdated)

    @cached_property
    def problems(self) -> Sequence[Problem]:
        if self.source is None:
            raise InputError("this sample was saved without its problems, and they are needed: measure them again")
        problems = archive.unpack(self.population.domain, self.source) if isinstance(self.source, str) else self.source
        if len(problems) != len(self):
            raise InputError(f"the sample has {len(self):,} costs, but {len(problems):,} problems")
        return problems

    def up_to_date(self, limits: Limits, executor: Executor) -> Sample:
        """Return the sample, measured again if its costs cannot be trusted."""
        if not self.is_outdated:
            return self
        warn("the sample's problems are measured again, as its file cannot show that your code is unchanged")
        return measure_within(self.problems, limits, executor)

    def judge(self, cost: Array, lower_bound: Array, first: int = 0) -> None:
        """Raise an error if what some searches say of the rows from `first` on contradicts their known costs."""
        rows = slice(first, first + len(cost))
        solutions = np.minimum(cost, np.where(self.exact[rows], self.cost[rows], math.inf))
        bounds = np.maximum(lower_bound, self.cost[rows])
        if (bounds > solutions).any():
            require_bounds_below(bounds, solutions, self.problems[rows] if self.has_problems else [])

    @property
    def has_problems(self) -> bool:
        """Whether `problems` can be had. Those of a user's domain need its class."""
        return self.source is not None and (not isinstance(self.source, str) or self.population.domain in NAMES)

    def cdf(self, statistic: str = "cost") -> Distribution:
        """Return the distribution of "cost", or of "h-ratio": cost / h(start), which is inf where h(start) is 0."""
        one_of("statistic", statistic, ("cost", "h-ratio"))
        if statistic == "cost":
            return Distribution(self.cost)
        is_defined = (self.start_h > 0) & np.isfinite(self.cost)
        return Distribution(np.divide(self.cost, self.start_h, out=np.full(len(self), math.inf), where=is_defined))

    def ratio_bins(
        self,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
        threads: int | None = None,
    ) -> list[RatioBin]:
        """Return the distribution of h*/h, for each bin of h, among the states that apts meets. It is found once."""
        return self.bins_within(check_limits(time_limit, memory_limit, expansion_limit), ThreadExecutor(threads))

    def bins_within(self, limits: Limits, executor: Executor) -> list[RatioBin]:
        if limits not in self._bins:
            self._bins[limits] = bin_by_h(*sample_states(self.problems, limits, executor))
        return list(self._bins[limits])

    def save(self, path: PathLike) -> None:
        """Write the sample as JSON, all or nothing."""
        packed = self.source if self.source is None or isinstance(self.source, str) else archive.pack(self.source)
        if packed is None and self.source is not None:
            warnings.warn("the problems are too large to save with their costs, which alone are saved", stacklevel=2)
        columns = {name: storage.nulled(getattr(self, name).tolist()) for name in ("cost", "start_h", "exact")}
        storage.store(path, "pbsnumba-sample", {**self.population._asdict(), **columns, "problems": packed})

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Sample:
        cost, start_h = (np.array(storage.restored(content[name]), float) for name in ("cost", "start_h"))
        population = Population(content["domain"], content["options"])
        return cls(population, cost, start_h, np.array(content["exact"], bool), content["problems"])

    def __repr__(self) -> str:
        return f"<sample of {len(self):,} problems, {self.exact.sum():,} of them exact: {self.population.describe()}>"


def measure(
    problems: Iterable[Problem],
    *,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> Sample:
    """Solve the problems optimally. One that hits a limit is kept, with its proven lower bound as its cost."""
    problems, limits = check_problems(problems), check_limits(time_limit, memory_limit, expansion_limit)
    with executor_for(threads, client) as executor:
        return measure_within(problems, limits, executor)


def measure_within(problems: Sequence[Problem], limits: Limits, executor: Executor) -> Sample:
    population = Population.of(problems)
    results = run_many(problems, Search(AUTOMATIC), limits, executor, False, "Measuring")
    return Sample(population, results.lower_bound, results.start_h, results.guarantee == "optimal", problems)


def unmeasured(problems: Sequence[Problem]) -> Sample:
    """Return a sample that knows only that no cost is negative, for a method that needs no more."""
    zeros = np.zeros(len(problems))
    return Sample(Population.of(problems), zeros, zeros, zeros.astype(bool), problems)


def shuffled(sample: Sample) -> Sample:
    """Put the rows in a random order, as files are often sorted. The same sample gets the same order."""
    seed = np.frombuffer(sample.cost.tobytes() + sample.start_h.tobytes(), np.uint32)
    return sample[np.random.default_rng(seed).permutation(len(sample))]
