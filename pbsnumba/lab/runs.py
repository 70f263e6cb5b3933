"""Making a sweep's runs in other processes. Quick ones go in batches, and a crash costs only the run that caused it."""

import platform
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import pbsnumba
from pbsnumba import machine
from pbsnumba.domains.problem import Problem, Problems, Space
from pbsnumba.errors import InputError
from pbsnumba.lab import store
from pbsnumba.search import driver
from pbsnumba.search.limits import Limits
from pbsnumba.search.result import result_of
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.workers import CrashError, Job, Workers

_BATCH_SECONDS = 0.2  # a worker hands back what it has finished after this long
_MOST_IN_BATCH = 2048
_MOST_SPACES = 64  # in a batch


class Run(NamedTuple):
    asked: store.Row
    problem: Problem
    search: Search
    limits: Limits


def perform(runs: Sequence[Run], workers: Workers, keep: Callable[[list[store.Row]], None]) -> None:
    """A run that was crowded out of memory, or in a process that died, runs again when no other does."""
    waiting, suspects, busy, size = deque(runs), list[Run](), dict[Job, list[Run]](), 1
    spare = machine.spare_memory()
    while waiting or busy:
        while waiting and len(busy) < 2 * workers.size:
            batch = _take(waiting, min(size, len(waiting) // (2 * workers.size) + 1))
            busy[_submit(workers, batch)] = batch
        rows = []
        for job in workers.finished(list(busy)):
            batch = busy.pop(job)
            if job.has_crashed:
                suspects += batch
                continue
            outcomes, seconds = job.result()
            for run, outcome in zip(batch, outcomes, strict=False):
                if outcome[1] == "memory-limit" and workers.size > 1 and run.limits.memory > spare / workers.size:
                    suspects.append(run)
                else:
                    rows.append(run.asked + outcome)
            waiting.extendleft(reversed(batch[len(outcomes) :]))
            size = int(min(len(outcomes) * min(4, _BATCH_SECONDS / 2 / seconds) + 1, _MOST_IN_BATCH))
        keep(rows)
    for run in suspects:
        keep([run.asked + _alone(run, workers, keep)])


def _take(waiting: deque[Run], most: int) -> list[Run]:
    batch, spaces = list[Run](), set[Space]()
    while waiting and len(batch) < most and len(spaces) < _MOST_SPACES:
        batch.append(waiting.popleft())
        spaces.add(batch[-1].problem.space)
    return batch


def _alone(run: Run, workers: Workers, keep: Callable[[list[store.Row]], None]) -> store.Row:
    try:
        return workers.result(_submit(workers, [run]), lambda: keep([]))[0][0]
    except CrashError as error:
        return failure(run.search.algorithm, error)


def _submit(workers: Workers, batch: list[Run]) -> Job:
    places = {space: place for place, space in enumerate(dict.fromkeys(run.problem.space for run in batch))}
    tasks = [
        (places[problem.space], problem.packed_start.tobytes(), problem.packed_goal.tobytes(), search, limits)
        for _, problem, search, limits in batch
    ]
    return workers.submit(_work, list(places), tasks)


def _work(spaces: list[Space], tasks: list[Any]) -> tuple[list[store.Row], float]:
    began, outcomes = time.perf_counter(), []
    for place, start, goal, search, limits in tasks:
        query = Problems(spaces[place], *(np.frombuffer(bytearray(end), np.int64)[None] for end in (start, goal)))
        try:
            result = result_of(driver.run(query, search, limits, Keep(), lambda *_: None), 0)
            verdict = [result.algorithm, result.status.value, result.guarantee, result.reason]
            outcomes.append([*verdict, *(repr(getattr(result, name)) for name in store.MEASURED), "", *_machine()])
        except Exception as error:  # a user's rules can raise anything
            outcomes.append(failure(search.algorithm, error))
        if time.perf_counter() - began > _BATCH_SECONDS:
            break
    return outcomes, time.perf_counter() - began


def failure(algorithm: str, error: Exception) -> store.Row:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return [algorithm, "error", "", "", *[""] * len(store.MEASURED), " ".join(cause.split())[:1000], *_machine()]


@cache
def _machine() -> list[str]:
    import numba

    versions = pbsnumba.__version__, platform.python_version(), numba.__version__, np.__version__
    return [*versions, platform.node(), machine.processor_name(), store.FORMAT_VERSION]
