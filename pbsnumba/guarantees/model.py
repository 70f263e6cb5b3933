"""A fitted model, as a user has it: it solves, validates, saves and explains itself."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pbsnumba import storage
from pbsnumba.domains.problem import Problem, check_problem, check_problems
from pbsnumba.errors import InputError, warn
from pbsnumba.files import PathLike
from pbsnumba.guarantees import explanation, model_file
from pbsnumba.guarantees.labelling import Costs, Labeller, trusted
from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.sample import Sample, unseen_by
from pbsnumba.guarantees.trials import Trials
from pbsnumba.guarantees.validation import Validation
from pbsnumba.search.budget import USUAL_MINUTES, Budget, check_budget, results_within
from pbsnumba.search.guides import Batched
from pbsnumba.search.limits import check_limits
from pbsnumba.search.result import Result, Results
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many, run_one
from pbsnumba.search.thread_executor import ThreadExecutor


@dataclass(frozen=True, repr=False)
class Model(ModelRecord):
    """A search that has been fitted to training problems, with a promise about new ones.

    Make it with `fit` or `load`, and print it to see what it does.

    Attributes
    ----------
    method : str
        As given to `fit`, or "ladder" if that was given one.
    epsilon, delta, confidence : float
        As given to `fit`.
    trained_on : int
        The number of training problems.
    limited : int
        How many of them had only a lower bound in place of the optimal cost that the method needed.
    needs_refit : bool
        True if `load` could not confirm that its search is the one that was fitted. It then solves with the certain
        bound. Where that is out of reach, it keeps its search and drops its promise.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> model = pbs.fit(pbs.generate("pancake", 50, size=8), epsilon=0.2, method="h-ratio")
    >>> model.generator, model.guarantee, model.rank
    ('apts', 'probable', 2)
    >>> new = pbs.generate("pancake", 30, seed=1, size=8)
    >>> model.solve(new[0]).status
    'solved'
    >>> model.solve_many(new)
    <30 results, 30 solved>
    >>> model.validate(new).holds
    True
    >>> model.save("model.json")
    """

    def solve(
        self,
        problem: Problem,
        *,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
    ) -> Result:
        """Solve a problem with the model's search.

        A problem that is clearly unlike the training problems gets the certain bound, and the reason "unlike-training".

        Parameters
        ----------
        problem : Problem
            Of the domain, sizes, heuristic, cost function and map that the model was fitted on.
        time_limit, memory_limit, expansion_limit
            As for `pbsnumba.solve`.

        Returns
        -------
        Result
            Its `guarantee` may be stronger than the model's.

        Raises
        ------
        InputError
            If the problem is of another kind. The message names the difference.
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
        """Solve each of several problems as `Model.solve` would, on several threads.

        Parameters
        ----------
        problems, time_limit, memory_limit, expansion_limit, threads, paths
            As for `pbsnumba.solve_many`.

        Returns
        -------
        Results
            In the order of the problems.

        Raises
        ------
        InputError
            If a problem is of another kind than the model was fitted on.
        """
        problems, limits = check_problems(problems), check_limits(time_limit, memory_limit, expansion_limit)
        return run_many(problems, self.search_for(problems), limits, ThreadExecutor(threads), paths)

    def validate(
        self,
        problems: Iterable[Problem] | Sample,
        *,
        costs: Costs | None = None,
        budget: float | None = None,
        time_limit: float | None = None,
        memory_limit: float | str | None = None,
        expansion_limit: int | None = None,
        threads: int | None = None,
    ) -> Validation:
        """Test the promise on new problems, by solving each both with the model and optimally.

        A "relative" promise is tested against the search that gave its best-known costs, which runs outside the budget.

        Parameters
        ----------
        problems : iterable of Problem, or Sample
            Problems that the model was not fitted on. A sample brings its own optimal costs.
        costs, time_limit, memory_limit, expansion_limit, threads
            As for `measure`.
        budget : float, default 20
            As for `fit`.

        Returns
        -------
        Validation
            Print it to read the verdict.

        Raises
        ------
        InputError
            If there are no problems, one is of another kind, or a known cost contradicts a search.
        """
        limits, executor = check_limits(time_limit, memory_limit, expansion_limit), ThreadExecutor(threads)
        if not len(problems := problems if isinstance(problems, Sample) else check_problems(problems)):
            raise InputError("there are no problems to validate on")
        search = self.search_for(problems.problems if isinstance(problems, Sample) else problems)
        sample, may_label = trusted(problems, costs, executor)
        labeller, references = Labeller(sample[unseen_by(search.guide, sample)], limits, executor, may_label), None
        sample = labeller.sample
        with Budget(check_budget(budget, USUAL_MINUTES)) as spending:
            spending.announce("Validating")
            results = results_within(sample.problems, search, limits, executor, spending.part(spending.total / 2))
            if self.fitted.reference and search.guarantee == "relative":
                references = self.fitted.reference.outcomes(Trials(sample, limits, executor, spending))["cost"]
            else:
                labeller.label(np.arange(len(sample)), spending.left / len(sample), spending)
        return Validation.of(self, sample, results, references)

    def search_for(self, problems: Sequence[Problem]) -> Search:
        """Return the search that keeps the promise on these problems. Refuse problems of another kind."""
        search, is_known = self.search, self.population.check(problems)
        if isinstance(search.guide, Batched) and self.guide_probe and not self.guide_probe.matches(search.guide):
            raise InputError(f"the guide {search.guide.name} gives other values than it did in the fit; fit it again")
        if is_known or self.guarantee == "certain":
            return search
        warn(explanation.distrust(self, explanation.UNSURE_CODE))
        return self.search_without_trust

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `load`. The file holds a learned guide whole, but no code of your own.

        Parameters
        ----------
        path : path
            The file is replaced whole or not at all.
        """
        storage.store(path, "pbsnumba-model", model_file.content_of(self))

    def shortfall(self) -> str | None:
        """Say why a method that learns has learned nothing, if so."""
        return explanation.shortfall(self)

    def __repr__(self) -> str:
        return explanation.explain(self)
