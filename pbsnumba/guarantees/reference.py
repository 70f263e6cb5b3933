"""A reference: the best-known cost, for problems whose optimal costs are out of reach.

It is the cost that one fixed search finds under a fixed limit, so it depends on the problem alone. That search is the
one that does best on a few pilot problems.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.guarantees.trials import SHARE_FOR_A_SEARCH, Trials
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.algorithms import PRESETS, Beam
from pbsnumba.search.budget import dearest_price
from pbsnumba.search.guides import Guide
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search

type Score = tuple[int, float]  # the problems left unsolved, and the total cost of the others

_PROBES = 6
_FIRST_WIDTH, _MOST_FOR_A_NARROW_BEAM = 32, 100_000  # the latter in expansions
_ROOM = 3  # the limit, over the work that a reference search aims at
_HURRY = 256  # its limit, over the patience of weighted A*, which by then has four times its first weight


class Reference(NamedTuple):
    search: Search
    expansion_limit: int

    def outcomes(self, trials: Trials) -> Array:
        """A limit on time would make the costs depend on the machine."""
        return trials.outcomes(self.search, Limits(memory=trials.limits.memory, expansions=self.expansion_limit))


class Contest:
    """Finds the search with the cheapest solutions, for about `allowance` work a problem."""

    def __init__(self, pilot: Trials, allowance: float) -> None:
        self._probes, self._allowance = pilot[:_PROBES], min(allowance, SHARE_FOR_A_SEARCH * pilot.budget.total / _ROOM)
        self._scores: dict[Reference, Score] = {}
        self._unguided_narrow_score: Score = _PROBES, math.inf
        self._guides: list[Guide | None] = []

    def winner(self, guide: Guide | None) -> Reference | None:
        """Return the best so far, with beams under this guide among them. Return None if none solves half."""
        self._probes.budget.announce("Looking for the best solutions")
        if not self._guides:
            self._enter_unguided()
        if guide and guide not in self._guides:
            self._enter_beam(Beam(narrows=True), guide)
        self._guides.append(guide)
        best = min(self._scores, key=self._scores.__getitem__)
        return best if 2 * self._scores[best][0] <= len(self._probes) else None

    def _enter_unguided(self) -> None:
        self._enter_beam(Beam(), None)
        if self._probes.sample.problems[0].space.traits.max_whole_cost > 1:
            self._enter_beam(Beam(by="f"), None)
        hurrying = Search(PRESETS["wastar"], patience=1.0)
        self._enter(hurrying._replace(patience=max(self._reference(hurrying).expansion_limit // _HURRY, 1)))

    def _enter_beam(self, beam: Beam, guide: Guide | None) -> None:
        """A narrow beam shows how wide one is affordable, and whether a guide helps at all."""
        narrow = Search(beam.at_width(_FIRST_WIDTH), guide=guide)
        limit = self._reference(narrow).expansion_limit
        outcomes = Reference(narrow, min(limit, _MOST_FOR_A_NARROW_BEAM)).outcomes(self._probes)
        if guide and _score(outcomes) > self._unguided_narrow_score:
            return
        if not guide:
            self._unguided_narrow_score = min(self._unguided_narrow_score, _score(outcomes))
        width = _FIRST_WIDTH * limit / _ROOM / max(float(outcomes["expanded"].mean()), _FIRST_WIDTH)
        self._enter(narrow._replace(algorithm=beam.at_width(max(int(float(f"{width:.2g}")), 1))))

    def _reference(self, search: Search) -> Reference:
        most = _ROOM * self._allowance / dearest_price(search, self._probes.sample.problems)
        return Reference(search, int(min(most, self._probes.limits.expansions)))

    def _enter(self, search: Search) -> None:
        self._scores[self._reference(search)] = _score(self._reference(search).outcomes(self._probes))


def _score(outcomes: Array) -> Score:
    costs = outcomes["cost"][outcomes["lower_bound"] < math.inf]
    return int(np.isinf(costs).sum()), float(costs[costs < math.inf].sum())
