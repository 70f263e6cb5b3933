"""The optimal costs of some problems, found once for any number of fits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import one_of
from pbsnumba.files import PathLike
from pbsnumba.guarantees import storage
from pbsnumba.guarantees.distribution import Distribution
from pbsnumba.guarantees.population import Population
from pbsnumba.kernels.jit import Array
from pbsnumba.search.algorithms import choose
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.solving import run_many


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """A row for each problem, in their order. Make it with `measure` or `load`."""

    population: Population
    cost: Array  # optimal; inf if there is no solution; a proven lower bound where `exact` is false
    start_h: Array
    exact: Array

    def __len__(self) -> int:
        return len(self.cost)

    def cdf(self, statistic: str = "cost") -> Distribution:
        """Return the distribution of "cost", or of "h-ratio": cost / h(start), which is inf where h(start) is 0."""
        one_of("statistic", statistic, ("cost", "h-ratio"))
        if statistic == "cost":
            return Distribution(self.cost)
        is_defined = (self.start_h > 0) & np.isfinite(self.cost)
        return Distribution(np.divide(self.cost, self.start_h, out=np.full(len(self), math.inf), where=is_defined))

    def save(self, path: PathLike) -> None:
        """Write the sample as JSON, all or nothing."""
        columns = {
            name: [value if value < math.inf else None for value in column.tolist()]
            for name, column in (("cost", self.cost), ("start_h", self.start_h))
        }
        storage.store(path, "pbsnumba-sample", {**self.population._asdict(), **columns, "exact": self.exact.tolist()})

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Sample":
        cost, start_h = (
            np.array([math.inf if value is None else value for value in content[name]], float)
            for name in ("cost", "start_h")
        )
        return cls(Population(content["domain"], content["options"]), cost, start_h, np.array(content["exact"], bool))

    def __repr__(self) -> str:
        return f"<sample of {len(self):,} problems, {self.exact.sum():,} of them exact: {self.population.describe()}>"


def measure(
    problems: Iterable[Problem],
    *,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
) -> Sample:
    """Solve the problems optimally. One that hits a limit is kept, with its proven lower bound as its cost."""
    return measure_within(check_problems(problems), check_limits(time_limit, memory_limit, expansion_limit), threads)


def measure_within(problems: Sequence[Problem], limits: Limits, threads: int | None) -> Sample:
    population = Population.of(problems)
    results = run_many(problems, choose(None, None, None), limits, threads, False, "Measuring")
    return Sample(population, results.lower_bound, results.start_h, results.guarantee == "optimal")
