"""From what a user asks for to a `Search`."""

import inspect
import math
from collections.abc import Callable
from typing import Any

from pbsnumba.domains.own.references import resolved
from pbsnumba.domains.values import COST_LIMIT
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.search.algorithms import AUTOMATIC, PRESETS, Algorithm, Beam, BestFirst, Deepening
from pbsnumba.search.algorithms.kinds import MAX_WEIGHT
from pbsnumba.search.guides import MAX_BLOCK, GuideLike, as_guide
from pbsnumba.search.settings import Search

type AlgorithmLike = str | Algorithm | Callable[..., Any]

_ONLY_A_STOP_RULE_TAKES = {"cost", "lower_bound", "expanded"}


def as_algorithm(value: AlgorithmLike) -> Algorithm:
    """Return the algorithm for a name, FILE.py:NAME, or a lone priority, stop rule or policy."""
    if isinstance(value, str) and value in PRESETS:
        return PRESETS[value]
    value = resolved(value)
    if isinstance(value, Algorithm):
        return value
    if inspect.isgeneratorfunction(value):
        return Deepening(policy=value)
    if not inspect.isfunction(getattr(value, "py_func", value)):
        one_of("algorithm", value, [*PRESETS, "FILE.py:NAME"])
    assert callable(value)
    if _ONLY_A_STOP_RULE_TAKES & inspect.signature(value).parameters.keys():
        return BestFirst("apts", stop=value)
    return BestFirst(priority=value)


def check_epsilon(epsilon: object) -> float:
    return real_number("epsilon", epsilon, 0, MAX_WEIGHT - 1)


def choose(
    algorithm: AlgorithmLike | None = None,
    epsilon: float | None = None,
    block: int | None = None,
    *,
    weight: float | None = None,
    bound: float | None = None,
    pathmax: bool | str | None = None,
    reopen: bool | None = None,
    guide: GuideLike | None = None,
    width: int | None = None,
) -> Search:
    """Check a user's settings."""
    usual = AUTOMATIC if guide is None else PRESETS["dps"]  # which keeps its bound under any guide
    usual = usual if width is None else PRESETS["beam"]
    chosen = usual if algorithm is None else as_algorithm(algorithm)
    if pathmax is not None or reopen is not None:
        one_of("pathmax", pathmax or False, (False, True, "forward", "bidirectional"))
        one_of("reopen", reopen, (None, False, True))
    given = {"epsilon": epsilon, "weight": weight, "bound": bound, "pathmax": pathmax or None, "reopen": reopen}
    require_to_take(chosen, given | {"guide": guide, "width": width})
    if isinstance(chosen, Beam) and width is not None:
        chosen = chosen.at_width(width)
    if bound in (None, math.inf) and chosen.needs_bound:
        raise InputError(f"{chosen.name} needs a finite bound: the greatest cost that is wanted")
    if bound is not None and reopen is False:
        raise InputError("without reopening, a search could miss a solution within the bound; drop reopen=False")
    slack = 0.0 if epsilon is None else check_epsilon(epsilon)
    if isinstance(chosen, BestFirst) and (weight is not None or chosen.weight):
        slack, weight = _epsilon_and_weight(chosen, None if epsilon is None else slack, weight, guide is not None)
    return Search(
        chosen,
        epsilon=slack,
        block=None if block is None else whole_number("block", block, 1, MAX_BLOCK),
        weight=weight,
        bound=math.inf if bound in (None, math.inf) else real_number("bound", bound, 0, COST_LIMIT**2),
        pathmax=pathmax if isinstance(pathmax, str) else "forward" if pathmax else "",
        reopen=reopen,
        guide=None if guide is None else as_guide(guide),
    )


def require_to_take(algorithm: Algorithm, given: dict[str, Any]) -> None:
    """Refuse a keyword that means nothing to the algorithm, or the lack of a guide that it reads."""
    for name, value in given.items():
        if value is not None and name not in algorithm.takes:
            takers = ", ".join(other for other, each in PRESETS.items() if name in each.takes)
            subject = "the default algorithm" if algorithm is AUTOMATIC else algorithm.name
            raise InputError(f"{subject} takes no {name}; these do: {takers}")
    if given["guide"] is None and isinstance(algorithm, BestFirst) and "guide" in algorithm.priority.reads:
        raise InputError(f"the priority of {algorithm.name} reads a guide, so one must be given")


def _epsilon_and_weight(
    algorithm: BestFirst, epsilon: float | None, weight: float | None, is_guided: bool
) -> tuple[float, float | None]:
    """A weight implies an epsilon, unless the search goes on after its first solution."""
    if weight is not None:
        may_be_low = is_guided and not algorithm.focal  # a guide may overestimate
        weight = real_number("weight", weight, 1e-9 if may_be_low else 1, MAX_WEIGHT)
    if algorithm.anytime:
        return epsilon or 0.0, weight
    implied = max(round((weight or algorithm.weight or 1) - 1, 15), 0.0)  # 1.1 − 1 is 0.10000000000000009
    if algorithm.is_bounded and not (algorithm.weight or is_guided):
        if epsilon is not None and not math.isclose(1 + epsilon, 1 + implied):
            raise InputError(
                f"the weight of {algorithm.name} is 1 + epsilon, so give one of the two, not {weight:g} and {epsilon:g}"
            )
        weight = None
    return implied if epsilon is None else epsilon, weight
