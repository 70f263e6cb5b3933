"""The rules of every planning task. The task is data, so they are compiled once."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.actions import Actions, ActionScratch
from pbsnumba.domains.planning.heuristics import HeuristicScratch, Tables, unpack_into
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array, call_back, clock, seldom, signed
from pbsnumba.kernels.contract import NO_MOVE, rules
from pbsnumba.kernels.states import copy_state, is_same

MOST_MOVES = NO_MOVE
NONE = 0  # in place of a heuristic's address

_TOO_MANY = f"over {MOST_MOVES:,} actions apply in one state of the task, and that is the limit"


class Scratch(NamedTuple):
    actions: ActionScratch
    heuristics: HeuristicScratch
    lone_state: Array  # a block of one, for a heuristic
    listed_state: Array  # whose operators are in `actions.applicable`; and last, how many they are


@rules
class PlanningRules(NamedTuple):
    """A move is an operator's number. But if those do not fit a move, it is a place among the state's own operators."""

    actions: Actions
    moves_are_places: bool
    tables: Tables
    first_heuristic: int  # an address; with none, h is `blind`
    second_heuristic: int  # h is the greater of the two
    least_cost: float
    scratch: Scratch
    deadline: float = math.inf

    def list_moves(self, state: Array, last: int, out: Array) -> int:
        count = self.list_operators(state)
        if seldom(count > MOST_MOVES):
            raise InputError(_TOO_MANY)
        for place in range(count):
            out[place] = place if self.moves_are_places else self.scratch.actions.applicable[place]
        return count

    def list_operators(self, state: Array) -> int:
        listed = self.scratch.listed_state
        if seldom(self.moves_are_places) and listed[-1] and is_same(state, listed):
            return listed[-1]
        listed[-1] = self.actions.list_applicable(state, self.scratch.actions)
        copy_state(state, listed, len(state))
        return listed[-1]

    def operator(self, state: Array, move: int) -> np.uint32:
        if seldom(self.moves_are_places):
            self.list_operators(state)
            return self.scratch.actions.applicable[move]
        return np.uint32(move)

    def cost(self, state: Array, move: int) -> float:
        return self.actions.costs[self.operator(state, move)]

    def apply(self, state: Array, move: int, child: Array) -> None:
        self.actions.apply(state, self.operator(state, move), child, self.scratch.actions)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return self.actions.is_goal(state)

    def unpack(self, state: Array, row: Array) -> None:
        unpack_into(self.tables.variables, state, row)

    def heuristic(self, state: Array, goal: Array) -> float:
        copy_state(state, self.scratch.lone_state[0], len(state))
        return self.heuristics(self.scratch.lone_state, goal)[0]

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return 0.0 if self.deadline < math.inf and clock() > self.deadline else self.heuristic(child, goal)

    def has_slow_h(self) -> bool:
        return True

    def heuristics(self, states: Array, goal: Array) -> Array:
        scratch = self.scratch.heuristics
        if self.first_heuristic == NONE:
            count = min(len(states), len(scratch.h))
            for place in range(count):
                scratch.h[place] = 0.0 if self.actions.is_goal(states[place]) else self.least_cost
            return scratch.h[:count]
        for place in range(len(scratch.h)):
            scratch.h[place] = 0.0
        count = signed(call_back(self.first_heuristic, (self.tables, scratch, states)))
        if self.second_heuristic != NONE:
            call_back(self.second_heuristic, (self.tables, scratch, states[:count]))
        return scratch.h[:count]
