"""A fitted model, as a user has it: it solves, validates, saves and explains itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import InputError
from pbsnumba.files import PathLike
from pbsnumba.guarantees import explanation, model_file, storage
from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.sample import Sample, measure_within
from pbsnumba.guarantees.validation import Validation
from pbsnumba.search.limits import check_limits
from pbsnumba.search.result import Result, Results
from pbsnumba.search.solving import run_many, run_one
from pbsnumba.search.thread_executor import ThreadExecutor


@dataclass(frozen=True, repr=False)
class Model(ModelRecord):
    """Make it with `fit` or `load`, and print it to see what it does."""

    def solve(
        self,
        problem: Problem,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
    ) -> Result:
        """Solve a problem. One that is clearly unlike the training ones gets the certain bound.

        The limits are those of `pbsnumba.solve`.
        """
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
        return run_many(problems, self.search, limits, ThreadExecutor(threads), paths)

    def validate(
        self,
        problems: Iterable[Problem] | Sample,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
        threads: int | None = None,
    ) -> Validation:
        """Test the promise on new problems. Each is solved optimally too, unless they come as a `Sample`."""
        limits = check_limits(time_limit, memory_limit, expansion_limit)
        tests = problems.problems if isinstance(problems, Sample) else check_problems(problems)
        if not tests:
            raise InputError("there are no problems to validate on")
        self.population.check(tests)
        executor = ThreadExecutor(threads)
        sample = problems if isinstance(problems, Sample) else measure_within(tests, limits, executor)
        return Validation.of(self, sample, run_many(tests, self.search, limits, executor, False, "Validating"))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, all or nothing."""
        storage.store(path, "pbsnumba-model", model_file.content_of(self))

    def shortfall(self) -> str | None:
        """Say why a method that learns has learned nothing, if so."""
        return explanation.shortfall(self)

    def __repr__(self) -> str:
        return explanation.explain(self)
