"""A user's rules as a kernel sees them. This shows them a state as their own array, and holds them to the contract."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.own.audits import Audits
from pbsnumba.domains.own.evidence import ContradictionError, note
from pbsnumba.kernels.compiling import (
    Array,
    inlined,
    inlined_methods,
    is_integer,
    scratch,
    seldom,
    signed,
    to_read,
    to_write,
    with_defaults,
)
from pbsnumba.kernels.contract import NO_MOVE, Stepping
from pbsnumba.kernels.states import is_same

MOVE_LIMIT = 65_000
USUAL_MAX_H = 1023
WHOLE_COSTS, WHOLE_H = 1, 2  # bits


@inlined
def _shown(last: int) -> int:
    """As an index into a user's table, -1 does no harm."""
    return -1 if last == NO_MOVE else signed(last)


class Declared(NamedTuple):
    """What the user's class says of itself, and what its types show."""

    consistent: bool
    reversible: bool
    min_cost: float
    h_rounding: float  # as in `Traits`
    is_whole: bool = False  # its costs are
    updates_whole_h: bool = False  # it has a `child_heuristic`, which must then be exact
    is_audited: bool = True  # evidence against the heuristic ends a search


class OwnRules(NamedTuple):
    inner: Any
    like: Array  # has the type and length of a state
    max_moves: int
    state_count: int
    declared: Declared
    evidence: Array  # it is written only just before an error

    def has_checks(self) -> bool:
        return self.inner.has_checks()

    def tries_illegal_moves(self) -> bool:
        return self.defers() or self.in_lanes()

    def candidates(self, state: Array, last: int, out: Array) -> int:
        count = signed(self.inner.candidates(to_read(state, self.like), _shown(last), out))
        if seldom(count > self.max_moves):
            note(self.evidence, state, state, 0.0, 0.0, 0.0)
            raise ContradictionError(
                "{state} has more moves than max_moves, which by default is the degree of the start"
            )
        return count

    def candidate(self, state: Array, last: int, out: Array, index: int) -> int:
        move = signed(self.inner.candidate(to_read(state, self.like), _shown(last), out, index))
        if move != index and move >= MOVE_LIMIT:
            note(self.evidence, state, state, float(move), 0.0, 0.0)
            raise ContradictionError("list_moves gave the move {0} at {state}; it must be below 65,000")
        return move

    def allows(self, state: Array, last: int, move: int) -> bool:
        return bool(self.inner.allows(to_read(state, self.like), _shown(last), signed(move)))

    def cost(self: Any, state: Array, move: int) -> float:
        cost = np.float64(self.inner.cost(to_read(state, self.like), signed(move)))
        if not self.tries_illegal_moves():
            self.require_lawful_cost(state, cost)
        return cost + 0.0

    def apply(self, state: Array, move: int, child: Array) -> None:
        self.inner.apply(to_read(state, self.like), signed(move), to_write(child, self.like))

    def is_goal(self, state: Array, goal: Array) -> bool:
        return bool(self.inner.is_goal(to_read(state, self.like), to_read(goal, self.like)))

    def heuristic(self: Any, state: Array, goal: Array) -> float:
        h = np.float64(self.inner.heuristic(to_read(state, self.like), to_read(goal, self.like)))
        self.require_lawful_h(state, h)
        if h == math.inf and self.is_goal(state, goal):  # no search would look at it again
            self.require_zero(state, h)
        return h + 0.0  # −0 would sort below 0

    def child_heuristic(self: Any, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        child_h = np.float64(
            self.inner.child_heuristic(
                to_read(state, self.like), h, signed(move), to_read(child, self.like), to_read(goal, self.like)
            )
        )
        if not self.tries_illegal_moves() and seldom(not child_h >= -1e-9 * h):  # real changes may just miss 0
            self.require_lawful_h(child, child_h)
        return child_h if self.tries_illegal_moves() else max(child_h, 0.0) + 0.0

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        return False

    def unpack(self, state: Array, row: Array) -> None:
        values = to_read(state, self.like)
        for place in range(len(values)):
            row[place] = values[place]

    def prefetch_h(self, state: Array, last: int, goal: Array) -> None:
        pass

    def defers(self) -> bool:
        return bool(self.inner.defers())

    def in_lanes(self) -> bool:
        return bool(self.inner.in_lanes())

    def words(self, count: int) -> int:
        return count

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return np.float64(self.inner.steps_to_go(to_read(state, self.like), to_read(goal, self.like)))

    def node_type(self, state: Array, last: int) -> int:
        return signed(self.inner.node_type(to_read(state, self.like), _shown(last)))

    def rank(self, state: Array) -> int:
        number = signed(self.inner.rank(to_read(state, self.like)))
        if seldom(not 0 <= number < self.state_count):
            note(self.evidence, state, state, float(number), 0.0, 0.0)
            raise ContradictionError("rank returned {0} at {state}; it must be from 0 to state_count - 1")
        if self.has_checks():
            again = scratch()[: self.words(len(state))]
            self.unrank(number, again)
            if seldom(not is_same(again, state)):  # two states would share a node
                note(self.evidence, state, again, float(number), 0.0, 0.0)
                raise ContradictionError("rank returned {0} at {state}, but unrank turns that into {child}")
        return number

    def unrank(self, number: int, state: Array) -> None:
        for word in range(self.words(len(state))):  # the user's array may not cover all of the last
            state[word] = 0
        self.inner.unrank(signed(number), to_write(state, self.like))

    def verify(self, state: Array) -> None:
        if self.state_count:
            self.rank(state)


inlined_methods(with_defaults(with_defaults(OwnRules, Audits), Stepping))


@inlined_methods
class OneWordRules(OwnRules):
    """A state that is known to be one word can stay in a register."""

    def words(self, count: int) -> int:
        return 1


def wholeness(rules: OwnRules, state: Array, out: Array, calls: bool) -> int:
    """Return which of `cost` and `heuristic` are of integer types. Compiling this finds any typing mistake.

    Only the types matter, so `calls` is always false.
    """
    view = to_read(state, rules.like)
    if calls:
        rules.apply(state, rules.candidate(state, 0, out, rules.candidates(state, 0, out)), state)
        rules.child_heuristic(state, rules.steps_to_go(state, state), rules.node_type(state, 0), state, state)
        rules.is_goal(state, state)
        rules.verify(state)
    cost, h = rules.inner.cost(view, len(out)) if calls else 0, rules.inner.heuristic(view, view) if calls else 0
    return WHOLE_COSTS * is_integer(cost) + WHOLE_H * is_integer(h)
