"""The dockyard's moves, costs and heuristic, as in the pBS paper's code."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined, scratch
from pbsnumba.kernels.contract import rules

MAX_CONTAINERS = MAX_LOCATIONS = 64
MAX_PILES = 128
PILE_COST = 5.0  # for each level
ON_CRANE, ON_ROBOT = -1, -2  # in a row, as a container's pile

LIFT, PUT, LOAD, UNLOAD, DRIVE = range(5)
ACTIONS = ("lift", "put", "load", "unload", "drive")


@inlined
def _move(action: int, subject: int, target: int) -> int:
    """The subject is a container, or where a drive begins. The target is a pile, or where a drive ends."""
    return action << 13 | subject << 7 | target


@inlined
def parts(move: int) -> tuple[int, int, int]:
    return move >> 13, (move >> 7) & 63, move & 127


@rules
class DockyardRules(NamedTuple):
    """A state has a bit field for each container, holding its place above its level, and one for the robot's location.

    The places are the piles, then the cranes of each location, then the robot. Cranes are alike, so a state does not
    say which of a location's cranes holds what.
    """

    fields: Array  # a row of word and shift for each
    distances: Array
    cranes: Array  # how many at each location
    piles_at: Array  # a row for each location: the number of its piles, then the piles
    estimates: Array  # by container and place, the robot being a place for each location; 0 if not misplaced
    pile_count: int
    level_bits: int
    field_mask: int
    pile_locations: Array

    def field(self, state: Array, index: int) -> int:
        return (state[np.uint32(self.fields[index, 0])] >> self.fields[index, 1]) & self.field_mask

    def set_field(self, state: Array, index: int, value: int) -> None:
        state[np.uint32(self.fields[index, 0])] ^= (self.field(state, index) ^ value) << self.fields[index, 1]

    def place_and_level(self, state: Array, container: int) -> tuple[int, int]:
        value = self.field(state, container)
        return value >> self.level_bits, value & ((1 << self.level_bits) - 1)

    def location(self, state: Array) -> int:
        return self.field(state, len(self.estimates))

    def height(self, state: Array, pile: int) -> int:
        height = 0
        for container in range(len(self.estimates)):
            height += self.field(state, container) >> self.level_bits == pile
        return height

    def list_moves(self, state: Array, last: int, out: Array) -> int:
        here, count = self.location(state), 0
        last_action, last_subject, last_target = parts(last)
        for there in range(len(self.cranes)):
            out[count] = _move(DRIVE, here, there)
            needless = last_action == DRIVE and (
                self.distances[last_subject, there] <= self.distances[last_subject, here] + self.distances[here, there]
            )
            count += there != here and not needless

        tops, carried, held = scratch(), -1, 0  # `tops` has, by place, the highest level above its container, or -1
        for index in range(1, self.piles_at[here, 0] + 1):
            tops[self.piles_at[here, index]] = -1
        for container in range(len(self.estimates)):
            place, level = self.place_and_level(state, container)
            tops[place] = max(tops[place], level << 6 | container)
            carried = container if place == self.pile_count + len(self.cranes) else carried
            if place == self.pile_count + here:
                tops[-1 - held] = container
                held += 1

        for crane in range(held):
            container = tops[-1 - crane]
            if carried < 0 and last != _move(UNLOAD, container, 0):
                out[count] = _move(LOAD, container, 0)
                count += 1
            for index in range(1, self.piles_at[here, 0] + 1):
                out[count] = _move(PUT, container, self.piles_at[here, index])
                count += last != _move(LIFT, container, self.piles_at[here, index])
        if held < self.cranes[here]:
            if carried >= 0 and last != _move(LOAD, carried, 0):
                out[count] = _move(UNLOAD, carried, 0)
                count += 1
            for index in range(1, self.piles_at[here, 0] + 1):
                pile = self.piles_at[here, index]
                out[count] = _move(LIFT, tops[pile] & 63, pile)
                count += tops[pile] >= 0 and not (last_action == PUT and last_target == pile)
        return count

    def cost(self, state: Array, move: int) -> float:
        action, subject, target = parts(move)
        if action == DRIVE:
            return self.distances[subject, target]
        return PILE_COST * (self.height(state, target) + 1) if action <= PUT else 1.0

    def apply(self, state: Array, move: int, child: Array) -> None:
        action, subject, target = parts(move)
        if action == DRIVE:
            self.set_field(child, len(self.estimates), target)
        elif action == PUT:
            self.set_field(child, subject, target << self.level_bits | self.height(state, target))
        else:
            place = self.pile_count + (len(self.cranes) if action == LOAD else self.location(state))
            self.set_field(child, subject, place << self.level_bits)

    def is_goal(self, state: Array, goal: Array) -> bool:
        return self.estimate_sum(state) == 0  # h can be 0 elsewhere, if a drive is free

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        """A misplaced container lies in a pile that no crane serves."""
        return self.estimate_sum(state) == math.inf

    def unpack(self, state: Array, row: Array) -> None:
        containers = len(self.estimates)
        row[0] = self.location(state)
        for container in range(containers):
            place, level = self.place_and_level(state, container)
            if place < self.pile_count:
                location, pile = self.pile_locations[place], place
            elif place < self.pile_count + len(self.cranes):
                location, pile = place - self.pile_count, ON_CRANE
            else:
                location, pile = row[0], ON_ROBOT
            row[1 + container] = location
            row[1 + containers + container] = pile
            row[1 + 2 * containers + container] = level

    def heuristic(self, state: Array, goal: Array) -> float:
        """Admissible, but not consistent: the drive that delivers a container lowers it by 1 more than its cost."""
        return max(self.estimate_sum(state) - 1, 0.0)

    def estimate(self, state: Array, container: int, place: int) -> float:
        is_on_robot = place == self.pile_count + len(self.cranes)
        return self.estimates[container, np.uint32(place + self.location(state) * is_on_robot)]

    def estimate_sum(self, state: Array) -> float:
        total = 0.0
        for container in range(len(self.estimates)):
            place, level = self.place_and_level(state, container)
            estimate = self.estimate(state, container, place)
            total += estimate + PILE_COST * level if estimate else 0.0
        return total

    def steps_to_go(self, state: Array, goal: Array) -> float:
        """For each misplaced container: a lift from a pile, a load, a drive, and but for the last an unload."""
        steps = 0
        for container in range(len(self.estimates)):
            place, _ = self.place_and_level(state, container)
            if self.estimate(state, container, place):
                steps += 4 if place < self.pile_count else 3 if place < self.pile_count + len(self.cranes) else 2
        return float(max(steps - 1, 0))
