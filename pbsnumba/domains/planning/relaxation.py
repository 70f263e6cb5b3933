"""The delete relaxation: the task with facts that, once true, stay true.

Its steps are the operators, their conditional effects, the axioms, and one that reaches a fact for the whole goal.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import (
    Lists,
    grouped,
    inverted,
    joined,
    lengths_of,
    lists_of,
    owners_of,
    picked,
    singles,
)
from pbsnumba.domains.planning.task import NOT_DERIVED, Task
from pbsnumba.kernels.compiling import Array

SHORTCUT = np.dtype([("cost", "i8"), ("effect", "u4"), ("step", "u4")])

_NONE = lists_of([])
_NO_SHORTCUTS = Lists(_NONE.firsts, np.zeros(0, SHORTCUT))


class Relaxation(NamedTuple):
    first_facts: Array  # of each variable
    preconditions: Lists  # facts, by step. No list is empty
    effects: Lists
    consumers: Lists  # steps, by precondition
    achievers: Lists  # steps, by effect
    precondition_counts: Array
    costs: Array
    operators: Array  # by step; one more than the last operator, for a step that is none
    has_free_achiever: Array  # by fact
    always: int  # a fact that is true in every state
    goal: int  # the last fact
    shortcuts: Lists = _NO_SHORTCUTS  # by fact: the effects of steps that need it alone, if `consumers` omits those


NO_RELAXATION = Relaxation(
    first_facts=np.zeros(0, np.int64),
    preconditions=_NONE,
    effects=_NONE,
    consumers=_NONE,
    achievers=_NONE,
    precondition_counts=np.zeros(0, np.int32),
    costs=np.zeros(0, np.int64),
    operators=np.zeros(0, np.uint32),
    has_free_achiever=np.zeros(0, np.uint8),
    always=0,
    goal=0,
)


def relax(task: Task) -> Relaxation:
    owners, is_conditional = owners_of(task.effects), task.is_conditional
    count, conditional = len(task.costs), np.flatnonzero(is_conditional)
    inherited, own = picked(task.preconditions, owners[conditional]), picked(task.conditions, conditional)
    both = np.concatenate([owners_of(inherited), owners_of(own)]), np.concatenate([inherited.items, own.items])
    negations, negated = _negations(task)
    always = task.fact_count + len(task.axiom_heads)
    steps = [
        (task.preconditions, grouped(owners[~is_conditional], task.effects.items[~is_conditional], count)),
        (grouped(*both, len(conditional)), singles(task.effects.items[conditional])),
        (task.axiom_bodies, singles(task.axiom_heads)),
        (negations, negated),
        (lists_of([task.goal.tolist()]), lists_of([[always + 1]])),
    ]
    preconditions, effects = (joined(*side) for side in zip(*steps, strict=True))
    operators = np.full(len(effects.firsts) - 1, count, np.uint32)
    operators[: count + len(conditional)] = np.concatenate([np.arange(count), owners[conditional]])

    # An effect that nothing needs is left out, and so is a step that has no other.
    is_needed = np.zeros(always + 2, bool)
    is_needed[preconditions.items] = is_needed[-1] = True
    is_kept = is_needed[effects.items]
    effects = grouped(owners_of(effects)[is_kept], effects.items[is_kept], len(operators))
    preconditions = _never_empty(preconditions, always)
    costs, has_free_achiever = np.append(task.costs, 0)[operators], np.zeros(always + 2, np.uint8)
    has_free_achiever[effects.items[costs[owners_of(effects)] == 0]] = True
    whole = Relaxation(
        first_facts=task.first_facts[:-1].copy(),
        preconditions=preconditions,
        effects=effects,
        consumers=_NONE,
        achievers=_NONE,
        precondition_counts=lengths_of(preconditions).astype(np.int32),
        costs=costs,
        operators=operators,
        has_free_achiever=has_free_achiever,
        always=always,
        goal=always + 1,
    )
    return with_steps(whole, np.flatnonzero(lengths_of(effects)))


def with_steps(relaxation: Relaxation, steps: Array) -> Relaxation:
    """Return it with these steps alone, in this order."""
    preconditions, effects = picked(relaxation.preconditions, steps), picked(relaxation.effects, steps)
    return relaxation._replace(
        preconditions=preconditions,
        effects=effects,
        consumers=inverted(preconditions, relaxation.goal + 1),
        achievers=inverted(effects, relaxation.goal + 1),
        precondition_counts=relaxation.precondition_counts[steps],
        costs=relaxation.costs[steps],
        operators=relaxation.operators[steps],
    )


def with_shortcuts(relaxation: Relaxation) -> Relaxation:
    """A step with one precondition needs no count of those that are missing. Only `ff` reads shortcuts."""
    preconditions, effects, facts = relaxation.preconditions, relaxation.effects, relaxation.goal + 1
    is_short = relaxation.precondition_counts == 1
    steps = owners_of(effects)
    shortcuts = np.zeros(len(steps), SHORTCUT)
    shortcuts["cost"], shortcuts["effect"], shortcuts["step"] = relaxation.costs[steps], effects.items, steps
    shortcuts = shortcuts[is_short[steps]]
    needers = owners_of(preconditions)
    is_counted = ~is_short[needers]
    return relaxation._replace(
        consumers=grouped(preconditions.items[is_counted], needers[is_counted], facts),
        shortcuts=grouped(preconditions.items[preconditions.firsts[shortcuts["step"]]], shortcuts, facts),
    )


def _never_empty(preconditions: Lists, always: int) -> Lists:
    free = np.flatnonzero(lengths_of(preconditions) == 0)
    owners = np.concatenate([owners_of(preconditions), free])
    facts = np.concatenate([preconditions.items, np.full(len(free), always)])
    return grouped(owners, facts, len(preconditions.firsts) - 1)


def _negations(task: Task) -> tuple[Lists, Lists]:
    """Return the preconditions and effects of steps that give derived variables their defaults back.

    Without them such a fact would seem out of reach. A variable has its default when each of its axioms is blocked, and
    an axiom is blocked when one of its conditions has another value. Each axiom gets a new fact for that. Variables
    that derive one another can all be false with nothing else blocking them, so their defaults come free.
    """
    if not len(task.axiom_heads):
        return _NONE, _NONE
    variable_of, blocked = task.variable_of, task.fact_count + np.arange(len(task.axiom_heads))
    axioms, conditions = owners_of(task.axiom_bodies), task.axiom_bodies.items
    facts_by_variable = Lists(task.first_facts, np.arange(task.fact_count))
    rivals = picked(facts_by_variable, variable_of[conditions])
    is_other = rivals.items != conditions[owners_of(rivals)]
    blockers, victims = rivals.items[is_other], blocked[axioms[owners_of(rivals)[is_other]]]

    derived, heads = np.flatnonzero(task.layers != NOT_DERIVED), variable_of[task.axiom_heads]
    is_plain = ~_is_in_cycle(variable_of[conditions], heads[axioms], len(task.layers))[heads]
    all_blocked = picked(grouped(heads[is_plain], blocked[is_plain], len(task.layers)), derived)
    defaults = task.first_facts[derived] + task.start[derived]
    return joined(singles(blockers), all_blocked), joined(singles(victims), singles(defaults))


def _is_in_cycle(sources: Array, targets: Array, count: int) -> Array:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    graph = csr_array((np.ones(len(sources)), (sources, targets)), (count, count))
    component = connected_components(graph, connection="strong")[1]
    return np.isin(np.arange(count), targets[component[sources] == component[targets]])
