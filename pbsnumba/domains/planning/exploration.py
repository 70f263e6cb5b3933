"""The cost of each fact in the relaxation, by Dijkstra's algorithm. `hmax`, `lmcut` and `ff` all begin with it."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import lengths_of
from pbsnumba.domains.planning.queue import Queue
from pbsnumba.domains.planning.relaxation import Relaxation
from pbsnumba.kernels.compiling import Array, inlined

UNREACHED = 2**62
FARTHEST = 2**61  # a greater distance counts as this one, so that no sum overflows

# What an exploration is for. They are constants at each call, so that the compiler drops the other cases.
FOR_HMAX, FOR_LMCUT, FOR_FF = range(3)


class Exploration(NamedTuple):
    queue: Queue
    # By fact.
    distances: Array
    best_achievers: Array
    has_free_achiever: Array
    marks: Array  # all 0 between two uses
    facts: Array  # for a list of them
    # By step.
    missing: Array  # preconditions that are not reached yet
    supporters: Array  # the dearest precondition
    costs: Array  # what is left of them
    steps: Array  # for a list of them

    @staticmethod
    def new(relaxation: Relaxation, purpose: int) -> Exploration:
        facts, steps = relaxation.goal + 1, len(relaxation.costs)
        # `lmcut` lowers a step's effects at most once for each precondition, and once for a cut.
        times = relaxation.precondition_counts + 1 if purpose == FOR_LMCUT else 1
        pushes = facts + int((times * lengths_of(relaxation.effects)).sum())
        return Exploration(
            queue=Queue.new(pushes),
            distances=np.zeros(facts, np.int64),
            best_achievers=np.zeros(facts, np.uint32),
            has_free_achiever=np.zeros(facts, np.uint8),
            marks=np.zeros(facts, np.uint8),
            facts=np.zeros(facts + 1, np.uint32),
            missing=np.zeros(steps, np.int32),
            supporters=np.zeros(steps, np.uint32),
            costs=np.zeros(steps, np.int64),
            steps=np.zeros(steps, np.uint32),
        )


@inlined
def explore(relaxation: Relaxation, found: Exploration, row: Array, purpose: int) -> int:
    """Return the goal's distance from the state with these values. Only for `lmcut` does it go on past the goal.

    A step's distance is its cost, plus that of its dearest precondition; or for `ff`, plus that of all of them.
    """
    distances, queue, consumers = found.distances, found.queue, relaxation.consumers
    for fact in range(len(distances)):
        distances[fact] = UNREACHED
    for each in range(len(found.missing)):
        found.missing[each] = relaxation.precondition_counts[each]
    distances[relaxation.always], used = 0, queue.push(0, 0, relaxation.always)
    for variable in range(len(row)):
        true = np.uint64(relaxation.first_facts[variable] + row[variable])
        distances[true], used = 0, queue.push(used, 0, true)
        if purpose == FOR_FF:
            found.best_achievers[true] = len(found.missing)

    distance, link = queue.take(0)
    while link:
        while link:
            reached, link = queue.links[link]["item"], queue.links[link]["next"]
            if distances[reached] < distance:
                continue
            if purpose == FOR_FF:
                for place in relaxation.shortcuts.places(reached):
                    short = relaxation.shortcuts.items[place]
                    through = min(distance + short["cost"], FARTHEST)
                    used = _lower(found, used, short["effect"], through, short["step"], purpose)
            for place in consumers.places(reached):
                step = consumers.items[place]
                found.missing[step] -= 1
                if found.missing[step] == 0:
                    if purpose == FOR_LMCUT:
                        found.supporters[step] = reached
                    before = _total_distance(relaxation, distances, step) if purpose == FOR_FF else distance
                    used = lower_effects(relaxation, found, used, step, before + relaxation.costs[step], purpose)
        if purpose != FOR_LMCUT and distances[relaxation.goal] < UNREACHED:  # it has only one achiever
            queue.clear()
            break
        distance, link = queue.take(distance)
    return distances[relaxation.goal]


@inlined
def lower_effects(relaxation: Relaxation, found: Exploration, used: int, step: int, distance: int, purpose: int) -> int:
    """Return the number of the queue's links that are used now."""
    distance = min(distance, FARTHEST)
    for place in relaxation.effects.places(step):
        used = _lower(found, used, relaxation.effects.items[place], distance, step, purpose)
    return used


@inlined
def _lower(found: Exploration, used: int, fact: int, distance: int, step: int, purpose: int) -> int:
    if distance < found.distances[fact]:
        found.distances[fact], used = distance, found.queue.push(used, distance, fact)
        if purpose == FOR_FF:
            found.best_achievers[fact] = step
    return used


@inlined
def _total_distance(relaxation: Relaxation, distances: Array, step: int) -> int:
    total = 0
    for place in relaxation.preconditions.places(step):
        total = min(total + distances[relaxation.preconditions.items[place]], FARTHEST)
    return total
