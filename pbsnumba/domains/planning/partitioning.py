"""Saturated cost partitioning (Seipp, Keller and Helmert, JAIR 2020).

The projections take turns. Each finds its distances to the goal under the costs that are left, and keeps of each
operator only the most by which a distance falls along it. So no move lowers the sum of all the distances by more than
it costs, and the sum is 0 at a goal: it is consistent. That holds whatever the order, and if distances are capped.

A partitioning aims at one state. In a first round, distances are capped at that state's, which leaves more for the
later projections (Seipp and Helmert, ICAPS 2020). A second round shares out what is left.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.projections import Projections
from pbsnumba.domains.planning.queue import Queue
from pbsnumba.kernels.compiling import Array, always_compiled_if, cache, inlined

DEAD = -1  # in place of the distance of a state that reaches no goal

_UNREACHED = 2**62
_MOST_H = 2**31 - 1  # of a whole partitioning
_NO_NEED = -_MOST_H


class _Scratch(NamedTuple):
    queue: Queue
    distances: Array  # by state
    label_costs: Array
    needs: Array  # by label: the cost that the distances need


class Partitioner:
    def __init__(self, projections: Projections, costs: Array) -> None:
        self._projections, self._costs = projections, costs
        firsts = projections.firsts
        states, labels = firsts["state"][-1], firsts["label"][-1]
        pushes = np.diff(firsts["edge"] + firsts["state"]).max(initial=0)
        self._work = _Scratch(Queue.new(pushes), *(np.zeros(size, np.int64) for size in (states, labels, labels)))
        self.alone = np.zeros(states, np.int32)  # each projection's distances under the whole costs
        order = np.arange(len(firsts) - 1)
        self._kernel = cache.remembered(_partition, (projections, self._work, costs, order, order, self.alone, False))
        self._run(order, order, self.alone, shares=False)
        self._stolen = self._stolen_costs()

    def aimed_at(self, states: Array, table: Array) -> None:
        """Fill `table` with a partitioning for one state of the task, which is given as a state of each projection.

        A projection goes early if it has much to give there, and takes little that others need.
        """
        order = np.argsort(-self.alone[states] / self._stolen, kind="stable")
        self._run(order, states, table, shares=True)

    def _run(self, order: Array, aims: Array, table: Array, shares: bool) -> None:
        self._kernel(self._projections, self._work, self._costs.copy(), order, aims, table, shares)

    def _stolen_costs(self) -> Array:
        """Return, by projection, how much of what it needs alone is also needed by the others."""
        members, firsts = self._projections.members, self._projections.firsts["member"]
        wanted = np.maximum(self._work.needs[members["label"]], 0)
        all_wanted = np.bincount(members["operator"], wanted, len(self._costs))
        stolen = np.minimum((all_wanted - self._costs)[members["operator"]], wanted).clip(0)
        return np.maximum(np.diff(np.append(0, stolen.cumsum())[firsts]), 1)


@always_compiled_if(lambda *_: True)
def _partition(
    projections: Projections, work: _Scratch, costs: Array, order: Array, aims: Array, table: Array, shares: bool
) -> int:
    """Add each projection's distances to `table`. If it `shares`, take what they need off `costs`."""
    room = _MOST_H
    for is_first_round in range(shares, -1, -1):
        for number in order:
            first, end = projections.firsts[number], projections.firsts[number + 1]
            _find_distances(projections, work, costs, first, end)
            cap, greatest = min(work.distances[aims[number]], room) if is_first_round else room, 0
            for state in range(first["state"], end["state"]):
                if work.distances[state] == _UNREACHED:
                    table[state] = DEAD
                else:
                    work.distances[state] = min(work.distances[state], cap)
                    table[state] += work.distances[state]
                    greatest = max(greatest, work.distances[state])
            if greatest:
                _find_needs(projections, work, first, end)
            if greatest and shares:
                room -= greatest
                for member in range(first["member"], end["member"]):
                    each = projections.members[member]
                    costs[each["operator"]] = min(costs[each["operator"]] - work.needs[each["label"]], _MOST_H)
    return 0


@inlined
def _find_distances(projections: Projections, work: _Scratch, costs: Array, first: np.void, end: np.void) -> None:
    queue, distances, used = work.queue, work.distances, 0
    for label in range(first["label"], end["label"]):
        work.label_costs[label], work.needs[label] = _UNREACHED, 0
    for member in range(first["member"], end["member"]):
        each = projections.members[member]
        work.label_costs[each["label"]] = min(work.label_costs[each["label"]], costs[each["operator"]])
    for state in range(first["state"], end["state"]):
        distances[state] = _UNREACHED
        if projections.is_goal[state]:
            distances[state], used = 0, queue.push(used, 0, state)
    distance, link = queue.take(0)
    while link:
        while link:
            target, link = queue.links[link]["item"], queue.links[link]["next"]
            if distances[target] < distance:
                continue
            for place in range(
                np.uint64(projections.first_edges[target]), np.uint64(projections.first_edges[target + 1])
            ):
                edge = projections.edges[place]
                through = distance + work.label_costs[edge["label"]]
                if through < distances[edge["source"]]:
                    distances[edge["source"]], used = through, queue.push(used, through, edge["source"])
        distance, link = queue.take(distance)


@inlined
def _find_needs(projections: Projections, work: _Scratch, first: np.void, end: np.void) -> None:
    """A need is below 0 if a label only ever leads away from the goal. The later projections then get more."""
    for label in range(first["label"], end["label"]):
        work.needs[label] = _NO_NEED
    for place in range(np.uint64(first["edge"]), np.uint64(end["edge"])):
        edge = projections.edges[place]
        after = work.distances[edge["target"]]
        fall = work.distances[edge["source"]] - after if after < _UNREACHED else _NO_NEED
        work.needs[edge["label"]] = max(work.needs[edge["label"]], fall)
