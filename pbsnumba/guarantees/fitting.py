"""`fit`: from training problems to a model."""

import math
import warnings
from collections.abc import Iterable

from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.guarantees.conditions import check_method, check_promise
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.quantile import safe_rank
from pbsnumba.guarantees.sample import Sample, measure_within
from pbsnumba.search.limits import check_limits


def fit(
    train: Iterable[Problem] | Sample,
    epsilon: float = 0.1,
    delta: float = 0.1,
    *,
    method: str = "h-ratio",
    generator: str = "apts",
    confidence: float = 0.95,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
) -> Model:
    """Learn to solve problems like `train` within 1 + epsilon of optimal, on all but a share `delta` of them.

    That holds with probability `confidence` over the draw of the training problems. `method` is h-ratio, absolute or
    max-fmin. The limits and threads are for `measure`, which a `Sample` has been through already.
    """
    promise, condition = check_promise(epsilon, delta, confidence), check_method(method, generator)
    limits = check_limits(time_limit, memory_limit, expansion_limit)
    known = train if isinstance(train, Sample) else check_problems(train)
    population = known.population if isinstance(known, Sample) else Population.of(known)
    rank = safe_rank(len(known), promise.delta, promise.confidence) if condition.statistic else 0
    quantile, limited = math.inf, 0
    if rank and condition.statistic:
        if not isinstance(known, Sample):
            known = measure_within(known, limits, threads)
        quantile, limited = float(known.cdf(condition.statistic).values[rank - 1]), int((~known.exact).sum())
    model = Model(
        population, method, generator, *promise, len(known), limited, rank, quantile if quantile < math.inf else None
    )
    if promise.delta and model.shortfall():
        warnings.warn(f"the model solves with the certain bound only: {model.shortfall()}", stacklevel=2)
    return model
