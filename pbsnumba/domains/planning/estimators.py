"""Preparing a task's heuristic, and choosing one where none is named."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning import heuristics
from pbsnumba.domains.planning.exploration import FOR_HMAX, FOR_LMCUT, Exploration, explore
from pbsnumba.domains.planning.heuristics import HeuristicScratch, Tables
from pbsnumba.domains.planning.hmax import LANES, fits_lanes, in_sweep_order
from pbsnumba.domains.planning.packing import unpack
from pbsnumba.domains.planning.relaxation import NO_RELAXATION, Relaxation, relax
from pbsnumba.domains.planning.scp import NO_DATABASES, Databases, build_databases
from pbsnumba.domains.planning.task import Task
from pbsnumba.domains.planning.walks import Walker
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array, cache
from pbsnumba.kernels.contract import for_this_thread

type Parts = tuple[Callable[..., float], ...]

HEURISTICS = ("auto", "blind", "hmax", "lmcut", "scp")

# To be worth its time, `lmcut` must beat `scp` at the start by so many moves of each cost that the task has. The more
# the costs differ, the more cuts it needs for a state.
_LEAD = 3


class Estimator(NamedTuple):
    """A heuristic that is ready to run: the greatest of its parts, or `blind` if it has none."""

    parts: Parts  # the slowest first
    tables: Tables
    scratch: HeuristicScratch

    def at(self, state: Array) -> float:
        scratch = for_this_thread(self).scratch
        scratch.h.fill(0)
        for part in self.parts:
            cache.call(part, self.tables, scratch, state[None].copy())
        return float(scratch.h[0])

    def addresses(self) -> list[int]:
        arguments = self.tables, self.scratch, np.zeros((1, 1), np.int64)
        return [cache.remembered(part, arguments, cache.address_of) for part in self.parts]


def require_admissible(heuristic: str, task: Task) -> None:
    if heuristic == "lmcut" and task.advanced_feature:
        raise InputError(f"lmcut is not admissible on a task with {task.advanced_feature}; use hmax or scp")


def prepare(heuristic: str, task: Task, variables: Array, start: Array, walker: Callable[[], Walker]) -> Estimator:
    parts: Parts
    if heuristic in ("blind", "scp"):
        parts, relaxation = (), None
    elif heuristic == "hmax" or task.advanced_feature:
        parts, relaxation = (heuristics.hmax,), _for_sweeps(relax(task), unpack(variables, start[None])[0])
    else:
        parts, relaxation = (heuristics.lmcut,), relax(task)
    relaxed = _estimator(parts, variables, relaxation)
    if heuristic not in ("auto", "scp"):
        return relaxed
    databases = build_databases(task, variables, walker())
    abstract = _with_scp(_estimator((), variables, None), databases)
    lead = _LEAD * np.unique(task.costs).sum() if heuristics.lmcut in parts else 0
    if heuristic == "scp" or relaxed.at(start) <= abstract.at(start) + lead:
        return abstract
    return _with_scp(relaxed, databases)


def usual_cost(task: Task) -> float:
    """Of a move that is not free."""
    return float(np.median(task.costs[task.costs > 0])) if task.costs.any() else 1.0


def _with_scp(estimator: Estimator, databases: Databases) -> Estimator:
    return Estimator(
        (*estimator.parts, heuristics.scp), estimator.tables._replace(databases=databases), estimator.scratch
    )


def _estimator(parts: Parts, variables: Array, relaxation: Relaxation | None) -> Estimator:
    relaxation = relaxation or NO_RELAXATION
    has_lanes = heuristics.hmax in parts and fits_lanes(relaxation)
    scratch = HeuristicScratch(
        h=np.zeros(LANES),
        row=np.zeros(len(variables), np.int64),
        found=Exploration.new(relaxation, FOR_LMCUT if heuristics.lmcut in parts else FOR_HMAX),
        lanes=np.zeros((relaxation.goal + 1) * LANES * has_lanes, np.int32),
    )
    return Estimator(parts, Tables(variables, relaxation, NO_DATABASES), scratch)


def _for_sweeps(relaxation: Relaxation, start_row: Array) -> Relaxation:
    found = Exploration.new(relaxation, FOR_HMAX)
    cache.call(_find_all_distances, relaxation, found, np.ascontiguousarray(start_row))
    return in_sweep_order(relaxation, found.distances)


def _find_all_distances(relaxation: Relaxation, found: Exploration, row: Array) -> int:
    return explore(relaxation, found, row, FOR_LMCUT)
