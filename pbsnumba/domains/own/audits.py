"""The audits of `kernels.contract`, for a user's rules: what a search meets must agree with what they declare."""

import math
from typing import Any

from pbsnumba.domains.own.evidence import ContradictionError, HeuristicError, note
from pbsnumba.kernels.bounds import differs, exceeds
from pbsnumba.kernels.compiling import Array, scratch, seldom, signed
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE
from pbsnumba.kernels.loops.paths import cheapest_move
from pbsnumba.kernels.states import copy_state, is_same

_SAMPLE_STEP = 64
_FREE_LOOKS = 4096  # moves that may be tried, in looking for reverses, before that is rationed


class Audits:
    def audit_state(self: Any, state: Array, h: float, goal: Array, number: int) -> None:
        """A search looks for goals only where h is 0, so look for the others here."""
        if not self.has_checks():
            return
        if seldom(self.is_goal(state, goal)) and h > 0:
            self.require_zero(state, self.heuristic(state, goal))
        # An error in an update stays in every h below it, so a sample finds it.
        if seldom(number < _SAMPLE_STEP or number % _SAMPLE_STEP == 0) and self.declared.updates_whole_h:
            self.require_same_h(state, h, self.heuristic(state, goal), 0.0)

    def audit_move(self: Any, state: Array, h: float, move: int, child: Array, child_h: float, goal: Array) -> None:
        if not self.has_checks():
            return
        cost = self.cost(state, move)
        if self.tries_illegal_moves():  # so their values could not be tested as they were found
            self.require_lawful_cost(state, cost)
            self.require_lawful_h(child, child_h + 1e-9 * h)
        if seldom(abs(child_h - h) > cost):
            if child_h == math.inf:
                self.require_same_h(child, child_h, self.heuristic(child, goal), 0.0)
            if self.declared.consistent:
                self.require_gentle(state, h, cost, child, child_h)

    def audit_path(self: Any, states: Array, moves: Array, goal: Array) -> None:
        left, child_h = 0.0, self.heuristic(states[len(states) - 1], goal)
        self.require_zero(states[len(states) - 1], child_h)
        for place in range(len(states) - 1, 0, -1):
            state, move, child = states[place - 1], signed(moves[place]), states[place]
            cost, h = self.cost(state, move), self.heuristic(state, goal)
            self.require_lawful_cost(state, cost)
            left += cost
            if self.declared.is_audited and self.is_above(h, left):
                note(self.evidence, state, state, h, left, 0.0)
                raise HeuristicError(
                    "heuristic is {0} at {state}, but a path from there to a goal costs {1}; it must never be more"
                )
            self.require_same_h(child, self.child_heuristic(state, h, move, child, goal), child_h, left)
            child_h = h

    def audit_reverses(self: Any, other: Any, state: Array, number: int, out: Array) -> None:
        """Each move must have a reverse in the `other` rules. Finding one is slow, so later nodes are only sampled."""
        if number * self.max_moves * self.max_moves > _FREE_LOOKS and number % (4 * self.max_moves):
            return
        child = scratch()[: len(state)]
        for index in range(self.candidates(state, NO_MOVE, out)):
            self.candidates(state, NO_MOVE, out)  # the search for a reverse lists its moves there too
            move = self.candidate(state, NO_MOVE, out, index)
            if move != ILLEGAL:
                copy_state(state, child, len(state))
                self.apply(state, move, child)
                back = cheapest_move(other, child, state, out)
                cost_back = math.inf if back == NO_MOVE else other.cost(child, back)
                self.require_reverse(state, self.cost(state, move), child, cost_back)

    def audit_only_goal(self: Any, state: Array, goal: Array) -> None:
        if self.is_goal(state, goal) != is_same(state, goal):
            note(self.evidence, state, goal, 0.0, 0.0, 0.0)
            raise ContradictionError(
                "to be searched backward, is_goal must be true at the goal {child} alone; it is wrong at {state}"
            )

    def audit_meeting(self: Any, backward: Any, states: Array, moves: Array, out: Array, is_informed: bool) -> None:
        for place in range(1, len(states)):
            state, child, move = states[place - 1], states[place], signed(moves[place])
            back = cheapest_move(backward, child, state, out)
            cost_back = math.inf if back == NO_MOVE else backward.cost(child, back)
            self.require_reverse(child, cost_back, state, math.inf if move == NO_MOVE else self.cost(state, move))
        if is_informed:
            self.audit_backward_h(backward, states, moves)

    def audit_backward_h(self: Any, backward: Any, states: Array, moves: Array) -> None:
        so_far, start = 0.0, states[0]
        for place in range(1, len(states)):
            child = states[place]
            so_far += self.cost(states[place - 1], signed(moves[place]))
            if self.is_above(backward.heuristic(child, start), so_far):
                note(self.evidence, child, start, backward.heuristic(child, start), so_far, 0.0)
                raise HeuristicError(
                    "toward the start {child}, heuristic is {0} at {state}, but a path between them costs {1}"
                )

    def is_above(self: Any, h: float, limit: float) -> bool:
        return exceeds(h * (1 - self.declared.h_rounding), limit, self.declared.is_whole)

    def require_zero(self: Any, goal_state: Array, h: float) -> None:
        if h > 0 and self.declared.is_audited:
            note(self.evidence, goal_state, goal_state, h, 0.0, 0.0)
            raise HeuristicError("heuristic is {0} at the goal {state}, where it must be 0")

    def require_same_h(self: Any, state: Array, updated: float, h: float, scale: float) -> None:
        if updated != h and self.declared.is_audited and differs(updated, h, scale, self.declared.is_whole):
            note(self.evidence, state, state, updated, h, 0.0)
            raise HeuristicError("child_heuristic has led to {0} at {state}, but heuristic gives {1} there")

    def require_gentle(self: Any, state: Array, h: float, cost: float, child: Array, child_h: float) -> None:
        if not self.declared.is_audited:
            return
        if self.is_above(h, cost + child_h):
            note(self.evidence, state, child, h, child_h, cost)
            raise ContradictionError(
                "it says that it is consistent, but heuristic falls from {0} at {state} to {1} at {child}, "
                "along a move that costs {2}"
            )
        if self.declared.reversible and self.is_above(child_h, cost + h):
            note(self.evidence, state, child, h, child_h, cost)
            raise ContradictionError(
                "it says that it is consistent and reversible, but heuristic rises from {0} at {state} to {1} at "
                "{child}, along a move that costs {2}"
            )

    def require_reverse(self: Any, state: Array, cost: float, child: Array, cost_back: float) -> None:
        if exceeds(cost_back, cost, self.declared.is_whole):
            note(self.evidence, state, child, cost, 0.0, 0.0)
            raise ContradictionError(
                "it says that its moves can be undone, but the one from {state} to {child} has no reverse of its "
                "cost, {0}"
            )

    def require_lawful_cost(self: Any, state: Array, cost: float) -> None:
        if seldom(not self.declared.min_cost <= cost < math.inf):
            note(self.evidence, state, state, cost, self.declared.min_cost, 0.0)
            raise ContradictionError("cost returned {0} at {state}; it must be finite, and at least min_cost, {1}")

    def require_lawful_h(self: Any, state: Array, h: float) -> None:
        if seldom(not h >= 0):
            note(self.evidence, state, state, h, 0.0, 0.0)
            raise HeuristicError("heuristic returned {0} at {state}; it must be 0 or more")
