"""The FF heuristic (Hoffmann and Nebel, JAIR 2001): the cost of a relaxed plan. It is only a guide."""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.exploration import FOR_FF, UNREACHED, Exploration, explore
from pbsnumba.domains.planning.relaxation import Relaxation
from pbsnumba.kernels.compiling import Array, inlined_methods


@inlined_methods
class RelaxedPlan(NamedTuple):
    relaxation: Relaxation
    found: Exploration
    is_paid: Array  # by operator, as several steps may be effects of one. All false between two uses

    @staticmethod
    def new(relaxation: Relaxation) -> RelaxedPlan:
        is_paid = np.zeros(relaxation.operators.max() + 1, np.uint8)
        return RelaxedPlan(relaxation, Exploration.new(relaxation, FOR_FF), is_paid)

    def is_on(self) -> bool:
        return True

    def estimate(self, row: Array, h: float) -> float:
        relaxation, found = self.relaxation, self.found
        if explore(relaxation, found, row, FOR_FF) == UNREACHED:
            return math.inf
        no_step = found.best_achievers[relaxation.always] = len(found.missing)
        found.facts[0], count, done, cost = relaxation.goal, 1, 0, 0.0
        while done < count:
            step = found.best_achievers[found.facts[np.uint64(done)]]
            done += 1
            cost += relaxation.costs[step] * (1 - self.is_paid[relaxation.operators[step]])
            self.is_paid[relaxation.operators[step]] = True
            for place in relaxation.preconditions.places(step):
                fact = relaxation.preconditions.items[place]
                is_new = (found.marks[fact] == 0) & (found.best_achievers[fact] != no_step)
                found.facts[np.uint64(count)], count = fact, count + is_new
                found.marks[fact] |= is_new
        for index in range(count):
            found.marks[found.facts[index]] = False
            self.is_paid[relaxation.operators[found.best_achievers[found.facts[index]]]] = False
        return cost


def cost_at(plan: RelaxedPlan, row: Array) -> float:
    return plan.estimate(row, 0.0)
