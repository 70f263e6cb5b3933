"""A fitted model, as a user has it: it solves, validates, saves and explains itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pbsnumba import storage
from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import InputError, warn
from pbsnumba.files import PathLike
from pbsnumba.guarantees import explanation, model_file
from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.sample import Sample, measure_within
from pbsnumba.guarantees.validation import Validation
from pbsnumba.search.choosing import choose
from pbsnumba.search.limits import check_limits
from pbsnumba.search.result import Result, Results
from pbsnumba.search.settings import Search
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
        search = self.search_for([check_problem(problem)])
        return run_one(problem, search, check_limits(time_limit, memory_limit, expansion_limit))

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
        return run_many(problems, self.search_for(problems), limits, ThreadExecutor(threads), paths)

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
        search, executor = self.search_for(tests), ThreadExecutor(threads)
        if isinstance(problems, Sample):
            sample = problems.up_to_date(limits, executor)
        else:
            sample = measure_within(tests, limits, executor)
        return Validation.of(self, sample, run_many(tests, search, limits, executor, False, "Validating"))

    def search_for(self, problems: Sequence[Problem]) -> Search:
        """Return the search that keeps the promise on these problems. Refuse problems of another kind."""
        search, is_known = self.search, self.population.check(problems)
        if search.guide and self.guide_probe and not self.guide_probe.matches(search.guide):
            raise InputError(f"the guide {search.guide.name} gives other values than it did in the fit; fit it again")
        if is_known or self.guarantee == "certain":
            return search
        warn(f"the model solves with the certain bound only: {explanation.UNSURE_CODE}")
        return choose(epsilon=self.epsilon)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, all or nothing."""
        storage.store(path, "pbsnumba-model", model_file.content_of(self))

    def shortfall(self) -> str | None:
        """Say why a method that learns has learned nothing, if so."""
        return explanation.shortfall(self)

    def __repr__(self) -> str:
        return explanation.explain(self)
