"""The landmark-cut heuristic (Helmert and Domshlak, ICAPS 2009).

A step's supporter is its dearest precondition. The goal zone holds the facts that lead to the goal by free steps, each
from its supporter. No fact of the state is in it while the goal's distance is above 0. So every relaxed plan has a
first step that enters the zone. Its supporter lies outside, so it is not free; and a chain of steps that do not enter
the zone leads from the state to that supporter. The cut holds all the steps that may be like that. Its least cost is
added to h and taken off each of them, so no cost counts twice.

A step must be a whole operator for that: with conditional effects, one operator would pay for several steps.
"""

import math

import numpy as np

from pbsnumba.domains.planning.exploration import FOR_LMCUT, UNREACHED, Exploration, explore, lower_effects
from pbsnumba.domains.planning.relaxation import Relaxation
from pbsnumba.kernels.compiling import Array, inlined

_IN_ZONE, _BEFORE_ZONE, _BEYOND_ZONE = 1, 2, 3  # the marks of facts
_ENTERS = -1  # in place of the `missing` of a step


@inlined
def landmark_cut(relaxation: Relaxation, found: Exploration, row: Array) -> float:
    if explore(relaxation, found, row, FOR_LMCUT) == UNREACHED:
        return math.inf
    for step in range(len(found.costs)):
        found.costs[step] = relaxation.costs[step]
    for fact in range(len(found.has_free_achiever)):
        found.has_free_achiever[fact] = relaxation.has_free_achiever[fact]
    h = 0.0
    while found.distances[relaxation.goal] > 0:
        size, least = _find_cut(relaxation, found)
        h += least
        _make_cheaper(relaxation, found, size, least)
    return h


@inlined
def _find_cut(relaxation: Relaxation, found: Exploration) -> tuple[int, int]:
    """Write the cut into `steps`, and return its size and least cost."""
    marked, entering = _mark_goal_zone(relaxation, found)
    size, least, goal_distance = 0, UNREACHED, found.distances[relaxation.goal]
    for index in range(entering):
        step = found.steps[index]
        supporter = found.supporters[step]
        is_near = found.distances[supporter] < goal_distance  # and so it cannot lie beyond the zone
        if not (is_near or found.marks[supporter]):
            marked = _mark_side(relaxation, found, supporter, marked)
        if is_near or found.marks[supporter] == _BEFORE_ZONE:
            found.steps[index], found.steps[np.uint64(size)] = found.steps[np.uint64(size)], step
            size, least = size + 1, min(least, found.costs[step])
    for index in range(entering):
        found.missing[found.steps[index]] = 0
    for index in range(marked):
        found.marks[found.facts[index]] = 0
    return size, least


@inlined
def _mark_goal_zone(relaxation: Relaxation, found: Exploration) -> tuple[int, int]:
    """List the zone in `facts`, and in `steps` those that add to it at a cost. Return the lengths of the two lists."""
    zone, achievers = found.facts, relaxation.achievers
    zone[0], found.marks[relaxation.goal] = relaxation.goal, _IN_ZONE
    size, done, entering = 1, 0, 0
    while done < size:
        for place in achievers.places(zone[np.uint64(done)]):
            step = achievers.items[place]
            if found.missing[step] == 0:
                if found.costs[step]:
                    found.missing[step] = _ENTERS
                    found.steps[np.uint64(entering)], entering = step, entering + 1
                elif not (found.marks[found.supporters[step]] or found.marks[_break_tie(relaxation, found, step)]):
                    found.marks[found.supporters[step]] = _IN_ZONE
                    zone[np.uint64(size)], size = found.supporters[step], size + 1
        done += 1
    return size, entering


@inlined
def _break_tie(relaxation: Relaxation, found: Exploration, step: int) -> np.uint32:
    """Make one of a free step's dearest preconditions its supporter, and return it.

    A small zone gives a small cut. So best is one that is in the zone already, and next one that no free step leads to
    (Lauer and Fickert, HSDIP 2020).
    """
    best = found.supporters[step]
    distance = found.distances[best]
    for place in relaxation.preconditions.places(step):
        fact = relaxation.preconditions.items[place]
        if found.distances[fact] == distance:
            if found.marks[fact]:
                best = fact
                break
            if found.has_free_achiever[best] and not found.has_free_achiever[fact]:
                best = fact
    found.supporters[step] = best
    return best


@inlined
def _mark_side(relaxation: Relaxation, found: Exploration, fact: int, marked: int) -> int:
    """Mark a fact as before the zone or beyond it. Return how many of `facts` are marked now.

    Looking back from the few facts in doubt is far quicker than looking forward from the state.
    """
    achievers, goal_distance = relaxation.achievers, found.distances[relaxation.goal]
    found.facts[np.uint64(marked)], found.marks[fact] = fact, _BEYOND_ZONE
    done, end = marked, marked + 1
    while done < end:
        for place in achievers.places(found.facts[np.uint64(done)]):
            step = achievers.items[place]
            if found.missing[step] == 0:
                earlier = found.supporters[step]
                if found.distances[earlier] < goal_distance or found.marks[earlier] == _BEFORE_ZONE:
                    for index in range(marked + 1, end):
                        found.marks[found.facts[np.uint64(index)]] = 0
                    found.marks[fact] = _BEFORE_ZONE
                    return marked + 1
                if not found.marks[earlier]:
                    found.marks[earlier] = _BEYOND_ZONE
                    found.facts[np.uint64(end)], end = earlier, end + 1
        done += 1
    return end


@inlined
def _make_cheaper(relaxation: Relaxation, found: Exploration, size: int, saving: int) -> None:
    """Take `saving` off the cut's steps, and update the distances that fall."""
    queue, consumers, used = found.queue, relaxation.consumers, 0
    for index in range(size):
        step = found.steps[index]
        found.costs[step] -= saving
        if found.costs[step] == 0:
            for place in relaxation.effects.places(step):
                found.has_free_achiever[relaxation.effects.items[place]] = True
        used = _update(relaxation, found, used, step)
    distance, link = queue.take(0)
    while link:
        while link:
            fact, link = queue.links[link]["item"], queue.links[link]["next"]
            if found.distances[fact] < distance:
                continue
            for place in consumers.places(fact):
                step = consumers.items[place]
                if (found.supporters[step] == fact) & (found.missing[step] == 0):
                    used = _update(relaxation, found, used, step)
        distance, link = queue.take(distance)


@inlined
def _update(relaxation: Relaxation, found: Exploration, used: int, step: int) -> int:
    """Find a step's supporter again, and lower its effects."""
    supporter = found.supporters[step]
    greatest = found.distances[supporter]
    for place in relaxation.preconditions.places(step):
        fact = relaxation.preconditions.items[place]
        is_dearer = found.distances[fact] > greatest
        supporter, greatest = fact if is_dearer else supporter, max(greatest, found.distances[fact])
    found.supporters[step] = supporter
    return lower_effects(relaxation, found, used, step, greatest + found.costs[step], FOR_LMCUT)
