"""Every promise assumes an admissible heuristic and true bounds. These tests refuse to go on where that is refuted."""

from collections.abc import Sequence

import numpy as np

from pbsnumba.domains.problem import Problem, spaces_of
from pbsnumba.errors import InputError
from pbsnumba.kernels.bounds import exceeds
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.checking import check

_CHECKED_PROBLEMS = 8
_CHECKED_STATES = 5000  # of each


def require_sound_heuristic(problems: Sequence[Problem]) -> None:
    """Check a heuristic that a user gave, on some problems from all over the list."""
    if all(space.is_trusted for space, _ in spaces_of(problems)):
        return
    for problem in problems:
        problem.space.require_sound(problem.packed_goal[None])
    rows = np.unique(np.linspace(0, len(problems) - 1, _CHECKED_PROBLEMS, dtype=int))
    verdict = check([problems[row] for row in rows.tolist()], max_states=_CHECKED_STATES)
    if not verdict.is_sound:
        claim = "consistent, as it is said to be" if verdict.admissible else "admissible"
        fault = " ".join(str(verdict.overestimate or verdict.edge or verdict.goal).split())
        raise InputError(f"the heuristic is not {claim}, so no promise would hold: {fault}")


def require_bounds_below(bounds: Array, costs: Array, problems: Sequence[Problem]) -> None:
    """A solution that is known overrules any bound that a search has claimed. `problems` may be empty."""
    is_whole = bool(len(problems)) and all(space.traits.has_whole_costs for space, _ in spaces_of(problems))
    if (is_false := exceeds(bounds, costs, is_whole)).any():
        row = int(is_false.argmax())
        name = (problems[row].name if len(problems) else "") or row + 1
        raise InputError(
            f"problem {name} has a solution of cost {costs[row]:.16g}, but was said to have none below "
            f"{bounds[row]:.16g}: the heuristic is not admissible, or stored costs are wrong and must be measured again"
        )
