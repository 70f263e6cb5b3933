"""Calibration vouches for one exact search. A few small runs of it show whether a later release still makes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.domains import GUIDES, archive, catalog
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError
from pbsnumba.guarantees.sample import Sample
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.batch import Executor
from pbsnumba.search.guides import Batched, DomainGuide, Guide, as_guide
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

_PROBES = 4
_LIMITS = Limits(expansions=20_000)  # enough for blocks to grow


class Fingerprint(NamedTuple):
    problems: str  # an archive
    cost: tuple[float, ...]
    expanded: tuple[int, ...]
    generated: tuple[int, ...]

    @classmethod
    def of(cls, search: Search, sample: Sample, executor: Executor) -> Fingerprint:
        """Use the training problems that look hardest; or, where their maps are large, made ones on the same rules."""
        problems = [sample.problems[row] for row in np.argsort(np.nan_to_num(-sample.start_h, neginf=0))[:_PROBES]]
        if options := next(filter(None, (problem.space.small_options() for problem in problems)), None):
            problems = catalog.generate(options.pop("domain", sample.population.domain), _PROBES, **options)
        return cls(archive.pack(problems) or "", *_outcomes(search, problems, executor))

    def matches(self, search: Search, domain: str) -> bool:
        try:
            return _outcomes(search, archive.unpack(domain, self.problems), ThreadExecutor(1)) == self[1:]
        except InputError:
            return False


def _stand_in(guide: Guide, problems: Sequence[Problem]) -> Guide | None:
    """A guide may know nothing of the problems here. A user's is checked on its own."""
    if isinstance(guide, LearnedGuide):
        return guide.stretched_to(problems[0].space)
    if isinstance(guide, DomainGuide) and problems[0].domain == GUIDES[guide.name]:
        return guide
    if isinstance(guide, Batched):
        return Batched(lambda states, goal: (states % 61).cumsum(axis=1).sum(axis=1) % 61, guide.block)
    return as_guide(_scrambled)


def _scrambled(state: Array, goal: Array) -> int:
    total = 0
    for place in range(len(state)):
        total = (total * 31 + state[place] % 61) % 61
    return total


def _outcomes(
    search: Search, problems: Sequence[Problem], executor: Executor
) -> tuple[tuple[float, ...], tuple[int, ...], tuple[int, ...]]:
    if search.guide:
        search = search._replace(guide=_stand_in(search.guide, problems))
    results = run_many(problems, search, _LIMITS, executor, False)
    return tuple(results.cost.tolist()), tuple(results.expanded.tolist()), tuple(results.generated.tolist())
