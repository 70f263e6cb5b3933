"""A user's rules as a kernel sees them. This shows them a state as their own array, and holds them to the contract."""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels.contract import NO_MOVE
from pbsnumba.kernels.jit import Array, inlined, inlined_methods, is_integer, scratch, signed, to_read, to_write
from pbsnumba.kernels.tables import copy_state, is_same


@inlined
def _shown(last: int) -> int:
    """As an index into a user's table, -1 does no harm."""
    return -1 if last == NO_MOVE else signed(last)


@inlined_methods
class OwnRules(NamedTuple):
    inner: Any
    like: Array  # has the type and length of a state
    max_moves: int
    state_count: int

    def tries_illegal_moves(self) -> bool:
        return self.defers() or self.in_lanes()

    def candidates(self, state: Array, last: int, out: Array) -> int:
        count = signed(self.inner.candidates(to_read(state, self.like), _shown(last), out))
        if not self.in_lanes() and count > self.max_moves:
            raise InputError("a state has more moves than max_moves, which by default is the degree of the start")
        return count

    def candidate(self, state: Array, last: int, out: Array, index: int) -> int:
        return signed(self.inner.candidate(to_read(state, self.like), _shown(last), out, index))

    def allows(self, state: Array, last: int, move: int) -> bool:
        return bool(self.inner.allows(to_read(state, self.like), _shown(last), signed(move)))

    def cost(self, state: Array, move: int) -> float:
        cost = np.float64(self.inner.cost(to_read(state, self.like), signed(move)))
        if not self.tries_illegal_moves() and not 0 <= cost < math.inf:
            raise InputError("the method cost returned a value that is negative, infinite or not a number")
        return cost + 0.0

    def apply(self, state: Array, move: int, child: Array) -> None:
        self.inner.apply(to_read(state, self.like), signed(move), to_write(child, self.like))

    def is_goal(self, state: Array, goal: Array) -> bool:
        return bool(self.inner.is_goal(to_read(state, self.like), to_read(goal, self.like)))

    def heuristic(self, state: Array, goal: Array) -> float:
        h = np.float64(self.inner.heuristic(to_read(state, self.like), to_read(goal, self.like)))
        if not h >= 0:
            raise InputError("the method heuristic returned a value that is negative or not a number")
        return h + 0.0  # −0 would sort below 0

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        child_h = np.float64(
            self.inner.child_heuristic(
                to_read(state, self.like), h, signed(move), to_read(child, self.like), to_read(goal, self.like)
            )
        )
        if not self.tries_illegal_moves() and not child_h >= -1e-9 * h:  # a sum of real changes may just miss 0
            raise InputError(
                "the method heuristic or child_heuristic returned a value that is negative or not a number"
            )
        return child_h if self.tries_illegal_moves() else max(child_h, 0.0) + 0.0

    def foresee(self, state: Array, last: int, goal: Array) -> None:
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
        if not 0 <= number < self.state_count:
            raise InputError("the method rank returned a number that is not from 0 to state_count - 1")
        return number

    def unrank(self, number: int, state: Array) -> None:
        state[len(state) - 1] = 0  # the part of the last word that the user's array does not cover
        self.inner.unrank(signed(number), to_write(state, self.like))

    def verify(self, state: Array) -> None:
        if self.state_count:
            again = scratch()[: len(state)]
            copy_state(state, again, len(state))
            self.unrank(self.rank(state), again)
            if not is_same(state, again):
                raise InputError("the method unrank does not give back the state that rank was given")


@inlined_methods
class OneWordRules(OwnRules):
    """A state that is known to be one word can stay in a register."""

    def words(self, count: int) -> int:
        return 1


def is_whole(rules: OwnRules, state: Array, out: Array, calls: bool) -> int:
    """Return whether `cost` and `heuristic` are of integer types. Compiling this finds any typing mistake.

    Only the types matter, so `calls` is always false.
    """
    view = to_read(state, rules.like)
    if calls:
        rules.apply(state, rules.candidate(state, 0, out, rules.candidates(state, 0, out)), state)
        rules.child_heuristic(state, rules.steps_to_go(state, state), rules.node_type(state, 0), state, state)
        rules.is_goal(state, state)
        rules.verify(state)
    cost, h = rules.inner.cost(view, len(out)) if calls else 0, rules.inner.heuristic(view, view) if calls else 0
    return signed(is_integer(cost) and is_integer(h))
