"""Which patterns to try. A pattern is a few variables; a projection is the task as it looks from those alone."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pbsnumba.domains.planning.lists import Lists, grouped, owners_of, picked
from pbsnumba.domains.planning.task import NOT_DERIVED, Task
from pbsnumba.kernels.compiling import Array

type Pattern = tuple[int, ...]

MOST_VARIABLES = 6
MOST_STATES = 4096  # of a pattern, unless it is a pair

_MOST_PATTERNS = 1024
_STATES_OF_LARGE_PAIRS = 500_000  # in all. Without them, a parcel that has 100 places would know of no roads


def is_projectable(task: Task) -> Array:
    """By variable. A projection cannot tell how a derived variable changes, or one that a conditional effect sets."""
    verdicts = task.layers == NOT_DERIVED
    verdicts[task.variable_of[task.effects.items[task.is_conditional]]] = False
    return verdicts & (task.sizes > 1)


def changers_of(task: Task) -> Lists:
    """Return, for each variable, the operators with an effect on it."""
    return grouped(task.variable_of[task.effects.items], owners_of(task.effects), len(task.layers))


def candidates(task: Task, changers: Lists) -> Iterator[Pattern]:
    """Yield each goal variable; then each pattern with one more variable that its operators read or set; and so on."""
    variable_of, is_allowed, sizes = task.variable_of, is_projectable(task), task.sizes.tolist()

    @cache
    def neighbours(variable: int) -> set[int]:
        operators = picked(changers, np.array([variable])).items
        is_near = np.zeros(len(sizes), bool)
        for facts in task.preconditions, task.effects:
            is_near[variable_of[picked(facts, operators).items]] = True
        return set(np.flatnonzero(is_near & is_allowed).tolist())

    states_of: dict[Pattern, int] = {
        (variable,): sizes[variable] for variable in variable_of[task.goal].tolist() if is_allowed[variable]
    }
    left_for_pairs = _STATES_OF_LARGE_PAIRS
    left, random = _MOST_PATTERNS, np.random.RandomState(0)
    for _ in range(MOST_VARIABLES):
        unshuffled = sorted(states_of)
        level = [unshuffled[place] for place in random.permutation(len(unshuffled))[:left]]
        yield from level
        left, smaller, states_of = left - len(level), states_of, {}
        for pattern in level:
            if len(states_of) >= 4 * left:
                break
            for added in set().union(*map(neighbours, pattern)).difference(pattern):
                larger, states = tuple(sorted((*pattern, added))), smaller[pattern] * sizes[added]
                if states <= MOST_STATES:
                    states_of[larger] = states
                elif len(larger) == 2 and states <= left_for_pairs and larger not in states_of:
                    states_of[larger], left_for_pairs = states, left_for_pairs - states
