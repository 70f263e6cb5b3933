"""A fitted model: a search, what it learned, and what it promises."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import real_number
from pbsnumba.files import PathLike
from pbsnumba.guarantees import storage
from pbsnumba.guarantees.conditions import CONDITIONS, check_method, check_promise
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.search.algorithms import Search, Threshold
from pbsnumba.search.limits import check_limits
from pbsnumba.search.result import Result, Results
from pbsnumba.search.solving import run_many, run_one


@dataclass(frozen=True, repr=False)
class Model:
    """Make it with `fit` or `load`, and print it to see what it does."""

    population: Population
    method: str
    generator: str
    epsilon: float
    delta: float
    confidence: float
    trained_on: int
    limited: int  # training problems that hit a limit
    rank: int  # k: the quantile is the k-th smallest training value
    quantile: float | None  # None if the model has only the certain bound

    @cached_property
    def search(self) -> Search:
        learned = self.quantile or 0.0
        cost, ratio = (0.0, learned) if CONDITIONS[self.method].scales_with_h else (learned, 0.0)
        return Search(self.generator, self.epsilon, threshold=Threshold(self.method, cost, ratio))

    def solve(
        self,
        problem: Problem,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
    ) -> Result:
        """Solve a problem like the training ones. The limits are those of `pbsnumba.solve`."""
        self.population.check([check_problem(problem)])
        return run_one(problem, self.search, check_limits(time_limit, memory_limit, expansion_limit))

    def solve_many(
        self,
        problems: Iterable[Problem],
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
        threads: int | None = None,
        paths: bool = True,
    ) -> Results:
        """Solve each problem, as `pbsnumba.solve_many` does."""
        problems, limits = check_problems(problems), check_limits(time_limit, memory_limit, expansion_limit)
        self.population.check(problems)
        return run_many(problems, self.search, limits, threads, paths)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, all or nothing."""
        settings = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "population"}
        storage.store(path, "pbsnumba-model", {**self.population._asdict(), **settings})

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "Model":
        settings = dict(content)
        model = cls(Population(settings.pop("domain"), settings.pop("options")), **settings)
        check_method(model.method, model.generator)
        check_promise(model.epsilon, model.delta, model.confidence)
        real_number("the quantile", model.quantile or 0, 0, math.inf, "[)")
        return model

    def shortfall(self) -> str | None:
        """Say why a method that learns has learned nothing, if so."""
        if self.quantile is not None or not CONDITIONS[self.method].statistic:
            return None
        if self.delta == 0:
            return "no number of training problems is enough for delta = 0"
        if self.rank:
            return "its quantile is infinite, as most training problems are unsolvable or have h(start) = 0"
        return (
            f"delta = {self.delta:g} at confidence {self.confidence:g} needs at least "
            f"{problems_needed(self.delta, self.confidence):,} training problems, and there were {self.trained_on:,}"
        )

    def __repr__(self) -> str:
        weight, bound = f"{1 + self.epsilon:.12g}", f"within {100 * self.epsilon:.10g}% of optimal"
        lines = [f"Model: {self.generator} + {self.method}, for {self.population.describe()}"]
        if self.quantile is None:
            learned = (
                f"nothing, because {self.shortfall()}" if self.shortfall() else "nothing; max-fmin needs no training"
            )
            return "\n".join([*lines, f"Learned: {learned}.", f"Promise: every solution is certainly {bound}."])
        value = f"{self.quantile:.6g}{' * h(start)' if CONDITIONS[self.method].scales_with_h else ''}"
        stand_ins = f"; {self.limited:,} hit a limit and count by their lower bounds" if self.limited else ""
        lines += [
            f"Learned: the optimal cost is seldom below {value} "
            f"(rank {self.rank:,} of {self.trained_on:,} problems{stand_ins}).",
            f"Stops:   at a cost of at most {weight} * {value}, or {weight} * the proven lower bound.",
            f"Promise: {bound} on at least {100 * (1 - self.delta):.10g}% of problems drawn like the training ones, "
            f"with {100 * self.confidence:.10g}% confidence.",
        ]
        return "\n".join(lines)
