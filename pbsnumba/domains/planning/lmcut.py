"""The landmark-cut heuristic (Helmert and Domshlak, ICAPS 2009), with the quick cuts of Lauer and Fickert (2020).

The goal zone holds the facts from which the goal is reached by free steps, each from its supporter. No fact of the
state is in it while the goal's distance is above 0. So every relaxed plan has a first step that adds a fact of the
zone. All of that step's preconditions lie outside the zone, its supporter among them, and so it is not free. The cut
is the set of all such steps. Its least cost is added to h, and taken off each of them, so no cost counts twice.

A step must be a whole operator for that: with conditional effects, one operator would pay for several steps.
"""

import math

import numpy as np

from pbsnumba.domains.planning.exploration import FOR_LMCUT, UNREACHED, Exploration, explore, lower_effects
from pbsnumba.domains.planning.relaxation import Relaxation
from pbsnumba.kernels.compiling import Array, inlined


@inlined
def landmark_cut(relaxation: Relaxation, found: Exploration, row: Array) -> float:
    if explore(relaxation, found, row, FOR_LMCUT) == UNREACHED:
        return math.inf
    for step in range(len(found.costs)):
        found.costs[step] = relaxation.costs[step]
    h = 0.0
    while found.distances[relaxation.goal] > 0:
        size, least = _find_cut(relaxation, found)
        h += least
        _make_cheaper(relaxation, found, size, least)
    return h


@inlined
def _find_cut(relaxation: Relaxation, found: Exploration) -> tuple[int, int]:
    """Write the cut into `steps`, and return its size and least cost. Its steps get a `missing` of −1."""
    zone, in_zone, achievers = found.facts, found.is_marked, relaxation.achievers
    zone[0], in_zone[relaxation.goal] = relaxation.goal, True
    zone_size, done, entering = 1, 0, 0
    while done < zone_size:
        for place in achievers.places(zone[np.uint64(done)]):
            step = achievers.items[place]
            if found.missing[step] == 0:
                if found.costs[step]:
                    found.steps[np.uint64(entering)], entering = step, entering + 1
                elif not in_zone[found.supporters[step]]:
                    in_zone[found.supporters[step]] = True
                    zone[np.uint64(zone_size)], zone_size = found.supporters[step], zone_size + 1
        done += 1

    size, least = 0, UNREACHED
    for index in range(entering):
        step = found.steps[index]
        if found.missing[step] == 0 and not in_zone[found.supporters[step]]:
            found.missing[step], least = -1, min(least, found.costs[step])
            found.steps[np.uint64(size)], size = step, size + 1
    for index in range(zone_size):
        in_zone[zone[index]] = False
    return size, least


@inlined
def _make_cheaper(relaxation: Relaxation, found: Exploration, size: int, saving: int) -> None:
    """Take `saving` off the cut's steps, and update the distances that fall."""
    queue, consumers, used = found.queue, relaxation.consumers, 0
    for index in range(size):
        step = found.steps[index]
        found.missing[step] = 0
        found.costs[step] -= saving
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
