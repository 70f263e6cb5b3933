"""`fit`: from training problems to a model."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError, Interrupted, warn, whole_number
from pbsnumba.guarantees.auto import auto
from pbsnumba.guarantees.explanation import distrust
from pbsnumba.guarantees.familiarity import familiar_from, with_costs
from pbsnumba.guarantees.fingerprint import Fingerprint
from pbsnumba.guarantees.labelling import Costs, Labeller, trusted
from pbsnumba.guarantees.methods import ALL_METHODS, LadderLike, check_recipe
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.pilot import LEAST_PILOT
from pbsnumba.guarantees.promise import FittedSearch, Promise, check_promise
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.sample import Sample, unseen_by
from pbsnumba.guarantees.soundness import require_sound_heuristic
from pbsnumba.guarantees.training import Training
from pbsnumba.guarantees.user_code import GuideProbe
from pbsnumba.names import GeneratorName, MethodName, ReferenceName
from pbsnumba.search.algorithms.kinds import OwnAlgorithm
from pbsnumba.search.batch import Executor
from pbsnumba.search.budget import USUAL_MINUTES, Budget, check_budget
from pbsnumba.search.executors import executor_for
from pbsnumba.search.guides import Batched, GuideLike
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.solving import run_many


def fit(
    train: Iterable[Problem] | Sample,
    epsilon: float = 0.1,
    delta: float = 0.1,
    *,
    method: MethodName = "auto",
    generator: GeneratorName | OwnAlgorithm | None = None,
    guide: GuideLike | None = None,
    ladder: LadderLike | None = None,
    confidence: float = 0.95,
    worst: float | None = None,
    costs: Costs | None = None,
    reference: ReferenceName | None = None,
    budget: float | None = None,
    label_limit: int | None = None,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
    client: Any = None,
) -> Model:
    """Find a quick search that is within 1 + `epsilon` of optimal on all but a share `delta` of new problems.

    The training problems and the new ones must be drawn independently from one distribution. A *miss* is a solution
    that costs more than 1 + `epsilon` times optimal. Apart from limits on time and memory, the same call gives the
    same model.

    Parameters
    ----------
    train : iterable of Problem, or Sample
        The training problems, all of one domain. The defaults need at least 29, and more give a quicker model. To fit
        several times, pass a `Sample` from `measure`, so that each is solved optimally only once.
    epsilon : float, default 0.1
        A solution may cost up to 1 + `epsilon` times optimal.
    delta : float, default 0.1
        The share of new problems that may be misses: 0 or more, and below 1.
    method : str, default "auto"
        How the search is chosen. "auto" tries many searches. "calibrated-weight", "calibrated-patience" and
        "calibrated-stop" each tune one setting. "max-fmin", "absolute", "h-ratio", "per-h", "open-based" and "oracle"
        are the stopping conditions of Stern, Dreiman and Valenzano. The manual's table of methods describes each.
    generator : str or algorithm, optional
        The algorithm that finds the solutions: as for `solve`, or "bounded-cost". By default "auto" tries several,
        "calibrated-weight" and "calibrated-patience" use "wastar", and the other methods use "apts".
    guide : optional
        As for `solve`. Do not train a guide of your own on `train`, which could then not test it. Problems that `learn`
        used are left out for that reason, with a warning.
    ladder : list of algorithms, optional
        Your own candidates, from the most careful to the quickest, in place of `method` and `generator`. They are
        tested in order until one misses too often, and the one that passed with the least work is kept. Write the list
        before you look at `train`.
    confidence : float, default 0.95
        The probability, over the draw of the training problems, that the model keeps its promise. Between 0 and 1.
    worst : float, optional
        A certain cap, at least `epsilon`: unless a search hits a limit, no solution costs over 1 + `worst` times
        optimal.
    costs : optional
        As for `measure`. It cannot go with a `Sample`.
    reference : {"optimal", "best-known"}, optional
        The cost that a miss is judged by. The best-known cost is the one that a fixed, slower search finds. The model's
        guarantee is then "relative", which says nothing of the optimal cost, and needs 8 more problems. By default
        "auto" uses it where optimal costs are out of reach, and other methods use optimal costs. The stopping
        conditions and "calibrated-stop" take only optimal costs.
    budget : float, default 20
        The most work for the whole fit, in minutes of one core. Work is counted in expansions, not timed.
    label_limit : int, optional
        It takes the place of `expansion_limit` in the searches that find optimal costs.
    time_limit, memory_limit, expansion_limit, threads
        As for `solve_many`, for each search that the fit runs.
    client : optional
        As for `measure`.

    Returns
    -------
    Model
        Print it to see what it does and what it promises.

    Raises
    ------
    InputError
        If there are no problems, a value is out of range, the method cannot use the generator, or the heuristic is seen
        to overestimate.
    Interrupted
        At Ctrl-C. It holds the `sample` and the `guide` so far.

    Warns
    -----
    UserWarning
        If it could learn nothing, as with too few problems. The model then solves with the certain bound, where that is
        within reach.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> train = pbs.generate("pancake", 50, size=8)
    >>> model = pbs.fit(train, epsilon=0.2, delta=0.1, method="h-ratio")
    >>> model.guarantee
    'probable'
    >>> model.solve(pbs.pancake([3, 6, 0, 7, 5, 1, 2, 4])).status
    'solved'
    """
    promise, limits = check_promise(epsilon, delta, confidence), check_limits(time_limit, memory_limit, expansion_limit)
    recipe, work = check_recipe(method, generator, guide, ladder, worst, reference), check_budget(budget, USUAL_MINUTES)
    for_labels = limits
    if label_limit is not None:
        for_labels = limits._replace(
            expansions=whole_number("label_limit", label_limit, 0, limits._field_defaults["expansions"])
        )
    with executor_for(threads, client) as executor, Budget(work) as spending:
        sample, may_label = trusted(train, costs, executor)
        return fit_within(
            Labeller(sample, for_labels, executor, may_label), promise, recipe, limits, executor, spending
        )


def fit_within(
    labeller: Labeller, promise: Promise, recipe: Recipe, limits: Limits, executor: Executor, budget: Budget
) -> Model:
    sample = labeller.sample
    if not len(sample):
        raise InputError("there are no problems to learn from")
    if recipe.worst < promise.epsilon:
        raise InputError(f"worst must be at least epsilon, {promise.epsilon:g}, not {recipe.worst:g}")
    if recipe.method == "auto" and sample.source is None:  # with costs alone, no search can be tried
        recipe = check_recipe("h-ratio", recipe.generator, recipe.guide)._replace(worst=recipe.worst)
    require_sound_heuristic(sample.problems if sample.has_problems else [])
    sample.judge(np.full(len(sample), math.inf), sample.start_h)
    training = Training(labeller, unseen_by(recipe.guide, sample), promise, limits, executor, budget)
    try:
        model = _model(_learned(training, promise, recipe), training, promise, recipe, executor)
    except KeyboardInterrupt:
        raise Interrupted(sample=labeller.sample, guide=training.learner and training.learner.guide) from None
    if promise.delta and (reason := model.shortfall()):
        warn(distrust(model, reason))
    return model


def _learned(training: Training, promise: Promise, recipe: Recipe) -> FittedSearch:
    method, is_relative = ALL_METHODS[recipe.method], recipe.reference == "best-known"
    if is_relative and not len(training.pilot_rows):
        least = problems_needed(promise.delta or 1e-300, promise.confidence) + LEAST_PILOT
        raise InputError(f"a relative promise needs at least {least:,} training problems, not {len(training.rows):,}")
    if not method.learn:
        return auto(training, promise, recipe)
    if not is_relative:
        trials = training.labelled(training.rows) if method.needs_costs else training.unlabelled(training.rows)
        fitted = method.learn(trials, promise, recipe)
    elif reference := training.contest.winner(recipe.guide):
        trials = training.judged_by(reference, training.other_rows)
        fitted = training.as_relative(method.learn(trials, promise, recipe), reference)
    else:
        raise InputError("no search solves these problems within the limits and the budget, so no cost is known")
    # The paper's conditions, and a certain algorithm that a user named, run to a proof as they are asked to.
    is_open = method.may_be_relative and (fitted.tested_on or fitted.rejected)
    return training.with_fallback(fitted, recipe, recipe.guide) if is_open else fitted


def _model(fitted: FittedSearch, training: Training, promise: Promise, recipe: Recipe, executor: Executor) -> Model:
    sample, search, familiar = training.unlabelled(training.rows).sample, fitted.search, None
    problems = sample.problems if sample.has_problems else []
    if search.guarantee in ("probable", "assumed", "relative"):
        if problems:
            sample = replace(sample, start_h=run_many(problems, search, Limits(expansions=0), executor, False).start_h)
        familiar = familiar_from(sample.start_h, sample.population, problems)
        if ALL_METHODS[recipe.method].needs_costs or not training.labeller.may_label:  # else any are another fit's
            familiar = with_costs(familiar, sample, promise.epsilon)
    fingerprint = Fingerprint.of(search, sample, executor) if fitted.tested_on else None
    uses_costs = ALL_METHODS[recipe.method].needs_costs and fitted.rank > 0 and search.guarantee != "relative"
    uses_costs = uses_costs and (recipe.method != "auto" or fitted.tested_on > 0)  # or it has hardly labelled them
    return Model(
        population=sample.population,
        method=recipe.method,
        **promise._asdict(),
        trained_on=len(sample),
        limited=int((~sample.exact).sum()) if uses_costs else 0,
        fitted=fitted._replace(work=0.0, rungs=0),
        fingerprint=fingerprint,
        familiar=familiar,
        guide_probe=GuideProbe.of(search.guide, problems[0])
        if isinstance(search.guide, Batched) and fingerprint
        else None,
    )
