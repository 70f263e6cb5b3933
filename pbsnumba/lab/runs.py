"""Making a sweep's runs in other processes. A run that fails, or crashes its process, is a row like any other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.problem import Problem, Problems, Space
from pbsnumba.errors import InputError
from pbsnumba.lab import incumbents, store
from pbsnumba.lab.rows import failure_cells, outcome_cells
from pbsnumba.search import dispatch
from pbsnumba.search.limits import Limits
from pbsnumba.search.result import result_of
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.tasks import Host, Piece, Task
from pbsnumba.search.workers import Workers


class Run(NamedTuple):
    asked: store.Row
    problem: Problem
    search: Search
    limits: Limits


def perform(runs: Sequence[Run], workers: Workers, keep: Callable[[list[store.Row]], None]) -> None:
    """Hand the rows to `keep` as their runs finish."""

    def task_for(span: range) -> Task:
        batch = runs[span.start : span.stop]
        places = {space: place for place, space in enumerate(dict.fromkeys(run.problem.space for run in batch))}
        orders = [
            (places[problem.space], problem.packed_start.tobytes(), problem.packed_goal.tobytes(), search, limits)
            for _, problem, search, limits in batch
        ]
        return Task(_work, list(places), (orders,))

    def after_crash(index: int) -> store.Row:
        return failure_cells(runs[index].search.algorithm.name, InputError(dispatch.CRASH))

    with closing(dispatch.spread(workers, len(runs), task_for, after_crash, lambda: keep([]))) as arrivals:
        for pieces in arrivals:
            keep([runs[index].asked + piece.value for index, piece in pieces.items()])


def _work(host: Host, spaces: list[Space], orders: list[Any]) -> Iterator[Piece]:
    for place, start, goal, search, limits in orders:
        query = Problems(spaces[place], *(np.frombuffer(bytearray(end), np.int64)[None] for end in (start, goal)))
        try:
            (answers,) = host.search(query, search, limits, Keep(incumbents=search.algorithm.anytime))
            found = incumbents.as_cell(answers.incumbents[0]) if answers.incumbents else ""
            yield Piece(1, outcome_cells(result_of(answers, 0), found), host.outgrown(answers, limits))
        except Exception as error:  # a user's rules can raise anything
            yield Piece(1, failure_cells(search.algorithm.name, error))
        if host.is_due():
            return
