"""Any domain's rules, with a user's function in place of their heuristic."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.own.audits import Audits
from pbsnumba.domains.own.evidence import HeuristicError, note
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.rules import Declared
from pbsnumba.kernels.compiling import (
    Array,
    inlined,
    inlined_methods,
    is_integer,
    jit,
    scratch,
    seldom,
    to_read,
    with_defaults,
)
from pbsnumba.kernels.contract import Stepping

ROW_LIMIT = 2048  # a row lies on the stack, where the compiler can keep a short one in registers


def caller_of(function: Function) -> Any:
    """Return an object whose `call` is the function. Its type is the function's alone, so kernels inline the call."""
    return _caller(function, function.copy.__qualname__)


@cache
def _caller(function: Function, name: str) -> Any:
    """The name is no part of a digest, but the messages in the machine code hold it."""
    compilable = function.compilable(jit.NUMBER)

    class Caller(NamedTuple):
        has_fields: bool = True  # Numba needs one

        def call(self, state: Array, goal: Array) -> float:
            return compilable(state, goal)

    Caller.__name__ = Caller.__qualname__ = f"{function.name}_{function.digest}"
    return inlined_methods(Caller)()


def returns_integers(caller: Any, row: Array, calls: bool) -> int:
    """Compiling this finds any typing mistake. Only the type matters, so `calls` is always false."""
    return is_integer(_value_if(calls, caller, to_read(row, row)))


@inlined
def _value_if(calls: bool, caller: Any, view: Array) -> float:
    """A function has one return type. In line, Python may copy the caller into each branch, with its own type."""
    return caller.call(view, view) if calls else 0


@inlined_methods
class FixedGoal(NamedTuple):
    """Every problem has this goal, so it is unpacked once."""

    row: Array

    def estimate(self, rules: Any, state: Array, goal: Array) -> float:
        return rules.toward(state, to_read(self.row, self.row))


@inlined_methods
class PackedGoal(NamedTuple):
    """Each problem has a goal state of its own."""

    has_fields: bool = True

    def estimate(self, rules: Any, state: Array, goal: Array) -> float:
        return rules.between(state, goal)


class HeuristicRules(NamedTuple):
    """The shortcuts that rest on the inner heuristic are left out: updates, deferring, lanes and staged look-ups."""

    inner: Any
    caller: Any
    goal_form: FixedGoal | PackedGoal
    like: Array  # has the type and length of a row
    declared: Declared
    evidence: Array  # it is written only just before an error
    is_backward: bool = False

    def toward(self, state: Array, goal_row: Array) -> float:
        row = scratch(ROW_LIMIT)
        self.inner.unpack(state, row)
        return np.float64(self.caller.call(to_read(row, self.like), goal_row))

    def between(self, state: Array, goal_state: Array) -> float:
        goal_row = scratch(ROW_LIMIT)
        self.inner.unpack(goal_state, goal_row)
        return self.toward(state, to_read(goal_row, self.like))

    def estimate(self, state: Array, goal: Array) -> float:
        return self.goal_form.estimate(self, state, goal)

    def checked_estimate(self: Any, state: Array, goal: Array) -> float:
        h = self.estimate(state, goal)
        if seldom(not 0 <= h < math.inf):
            self.require_lawful_h(state, h)
            if self.is_goal(state, goal):  # no search would look at it again
                self.require_zero(state, h)
        return h + 0.0  # −0 would sort below 0

    def heuristic(self, state: Array, goal: Array) -> float:
        return math.inf if self.is_unsolvable(state, goal) else self.checked_estimate(state, goal)

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return self.checked_estimate(child, goal)

    def defers(self) -> bool:
        return False

    def in_lanes(self) -> bool:
        return False

    def prefetch_h(self, state: Array, last: int, goal: Array) -> None:
        pass

    # The audits of the heuristic are those of `Audits`. The inner rules audit their own moves.

    def has_checks(self) -> bool:
        return True

    def require_lawful_cost(self, state: Array, cost: float) -> None:
        pass

    def audit_move(self, state: Array, h: float, move: int, child: Array, child_h: float, goal: Array) -> None:
        self.audit_cost(state, move, child, goal)

    def audit_cost(self, state: Array, move: int, child: Array, goal: Array) -> None:
        self.inner.audit_move(state, 0.0, move, child, 0.0, goal)  # an h of 0 contradicts nothing

    def audit_reverses(self, other: Any, state: Array, number: int, out: Array) -> None:
        self.inner.audit_reverses(other.inner, state, number, out)

    def audit_only_goal(self, state: Array, goal: Array) -> None:
        self.inner.audit_only_goal(state, goal)

    def audit_meeting(self: Any, backward: Any, states: Array, moves: Array, out: Array, is_informed: bool) -> None:
        self.inner.audit_meeting(backward.inner, states, moves, out, False)
        if is_informed:
            self.audit_backward_h(backward, states, moves)

    # The rest is the inner rules'.

    def candidates(self, state: Array, last: int, out: Array) -> int:
        return self.inner.candidates(state, last, out)

    def candidate(self, state: Array, last: int, out: Array, index: int) -> int:
        return self.inner.candidate(state, last, out, index)

    def allows(self, state: Array, last: int, move: int) -> bool:
        return self.inner.allows(state, last, move)

    def cost(self, state: Array, move: int) -> float:
        return self.inner.cost(state, move)

    def apply(self, state: Array, move: int, child: Array) -> None:
        self.inner.apply(state, move, child)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return self.inner.is_goal(state, goal)

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        return self.inner.is_unsolvable(state, goal)

    def unpack(self, state: Array, row: Array) -> None:
        self.inner.unpack(state, row)

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return self.inner.steps_to_go(state, goal)

    def node_type(self, state: Array, last: int) -> int:
        return self.inner.node_type(state, last)

    def words(self, count: int) -> int:
        return self.inner.words(count)

    def rank(self, state: Array) -> int:
        return self.inner.rank(state)

    def unrank(self, number: int, state: Array) -> None:
        self.inner.unrank(number, state)

    def verify(self, state: Array) -> None:
        self.inner.verify(state)


inlined_methods(with_defaults(with_defaults(HeuristicRules, Audits), Stepping))


@inlined_methods
class TwoWayRules(HeuristicRules):
    """For a bidirectional search. Its backward side needs the cost from the start to a state, and not the reverse.

    So the function gets the start as its state, and the state as its goal. One that ignores its goal then gives
    h(start) everywhere, which is either refused at once or 0.
    """

    def estimate(self, state: Array, goal: Array) -> float:
        return self.between(goal, state) if self.is_backward else self.goal_form.estimate(self, state, goal)

    def audit_move(self: Any, state: Array, h: float, move: int, child: Array, child_h: float, goal: Array) -> None:
        """A backward move shows the cost between two states, so it tests the function on a goal that is new to it."""
        self.audit_cost(state, move, child, goal)
        if self.is_backward and self.declared.is_audited:
            estimate, cost = self.between(child, state), self.cost(state, move)
            if seldom(estimate > cost) and self.is_above(estimate, cost):
                note(self.evidence, child, state, estimate, cost, 0.0)
                raise HeuristicError(
                    "to search backward, it must aim at whichever goal it is given; but it is {0} at {state} for the "
                    "goal {child}, which a move reaches at a cost of {1}"
                )
