"""`fit`: from training problems to a model."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import InputError, warn
from pbsnumba.guarantees.familiarity import familiar_from, with_costs
from pbsnumba.guarantees.fingerprint import Fingerprint
from pbsnumba.guarantees.methods import ALL_METHODS, LadderLike, check_recipe
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.sample import Sample, measure_within, unmeasured
from pbsnumba.guarantees.soundness import require_sound_heuristic
from pbsnumba.guarantees.trials import Trials
from pbsnumba.guarantees.user_code import GuideProbe
from pbsnumba.kernels.compiling import Array
from pbsnumba.progress import ProgressBar
from pbsnumba.search.batch import Executor
from pbsnumba.search.choosing import AlgorithmLike
from pbsnumba.search.executors import executor_for
from pbsnumba.search.guides import Batched, GuideLike
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many


def fit(
    train: Iterable[Problem] | Sample,
    epsilon: float = 0.1,
    delta: float = 0.1,
    *,
    method: str = "auto",
    generator: AlgorithmLike | None = None,
    guide: GuideLike | None = None,
    ladder: LadderLike | None = None,
    confidence: float = 0.95,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> Model:
    """Learn to solve problems like `train` within 1 + epsilon of optimal, on all but a share `delta` of them.

    That holds with probability `confidence` over the draw of the training problems. `method` is auto,
    calibrated-weight, calibrated-patience, calibrated-stop, or one of the paper's conditions: max-fmin, absolute,
    h-ratio, per-h, open-based and oracle. `generator` is the algorithm that it runs, and `guide` an estimate that
    orders that. Or `ladder` lists algorithms to test, from the most careful to the quickest.

    The limits are for each search of the training. To fit at several values of epsilon or delta, pass a `Sample` from
    `measure`. Given a Dask `client`, or a scheduler's address, the searches run on its workers.
    """
    promise, limits = check_promise(epsilon, delta, confidence), check_limits(time_limit, memory_limit, expansion_limit)
    known = train if isinstance(train, Sample) else check_problems(train)
    recipe = check_recipe(method, generator, guide, ladder)
    with executor_for(threads, client) as executor:
        return fit_within(known, promise, recipe, limits, executor)


def fit_within(
    known: Iterable[Problem] | Sample,
    promise: Promise,
    recipe: Recipe,
    limits: Limits,
    executor: Executor,
) -> Model:
    sample = known if isinstance(known, Sample) else unmeasured(check_problems(known))
    if not len(sample):
        raise InputError("there are no problems to learn from")
    if recipe.method == "auto" and sample.source is None:  # with costs alone, no search can be tried
        recipe = check_recipe("h-ratio", recipe.generator, recipe.guide)
    method, sample = ALL_METHODS[recipe.method], sample.up_to_date(limits, executor)
    problems = sample.problems if sample.has_problems else []
    require_sound_heuristic(problems)
    sample.judge(np.full(len(sample), math.inf), sample.start_h)
    uses_costs = method.needs_costs and promise.rank(len(sample)) > 0
    if uses_costs and not isinstance(known, Sample):
        sample = measure_within(sample.problems, limits, executor)
    with ProgressBar("Calibrating; searches so far") as bar:
        fitted = method.learn(Trials(sample, limits, executor, bar), promise, recipe)
    fingerprint = Fingerprint.of(fitted.search, sample, executor) if fitted.tested_on else None
    limited = int((~sample.exact).sum()) * uses_costs
    familiar = None
    if fitted.search.guarantee in ("probable", "assumed"):
        start_h = sample.start_h if uses_costs else _start_h(problems, fitted.search, executor)
        familiar = with_costs(familiar_from(start_h, sample.population, problems), sample, promise.epsilon)
    guide = fitted.search.guide
    model = Model(
        population=sample.population,
        method=recipe.method,
        **promise._asdict(),
        trained_on=len(sample),
        limited=limited,
        fitted=fitted,
        fingerprint=fingerprint,
        familiar=familiar,
        guide_probe=GuideProbe.of(guide, problems[0]) if isinstance(guide, Batched) and fingerprint else None,
    )
    if promise.delta and model.shortfall():
        warn(f"the model solves with the certain bound only: {model.shortfall()}")
    return model


def _start_h(problems: Sequence[Problem], search: Search, executor: Executor) -> Array:
    return run_many(problems, search, Limits(expansions=0), executor, False).start_h
