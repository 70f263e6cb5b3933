"""`run`: a sweep that can be stopped at any moment, and started again."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pbsnumba
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import FileError, InputError, whole_number
from pbsnumba.files import PathLike
from pbsnumba.guarantees.loading import load
from pbsnumba.guarantees.model import Model
from pbsnumba.lab import store
from pbsnumba.lab.rows import asked_cells, failure_cells, options_of, unique
from pbsnumba.lab.runs import Run, perform
from pbsnumba.lab.setting import Fitter, Setting
from pbsnumba.lab.sweep_file import RUN_LIMIT, ProblemSet, Sweep, at, read_sweep
from pbsnumba.progress import ProgressBar
from pbsnumba.search import workers
from pbsnumba.search.algorithms import Bidirectional
from pbsnumba.search.thread_executor import check_threads
from pbsnumba.search.worker_executor import WorkerExecutor

_STATUS = store.COLUMNS.index("status")


@dataclass(frozen=True)
class Tally:
    """What one call of `run` has done. Print it for a summary.

    Attributes
    ----------
    path : pathlib.Path
        The sweep's `results.csv`.
    runs : int
        How many runs the sweep asks for. A run is one setting on one problem.
    reused : int
        How many of those the folder held already.
    errors : int
        How many of the sweep's runs have failed, now or earlier.
    first_error : str
        The cause of the first failure, or an empty string.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sweep = {"problems": pbs.generate("pancake", 3, size=8), "runs": [{"algorithm": "astar"}]}
    >>> tally = pbs.run(sweep, "tallied", threads=1)
    >>> tally.path.name, tally.runs, tally.errors
    ('results.csv', 3, 0)
    """

    path: Path
    runs: int
    reused: int
    errors: int
    first_error: str

    def __str__(self) -> str:
        failed = f"\n{self.errors:,} failed; the first: {self.first_error}" * bool(self.errors)
        return f"{self.runs:,} runs in {self.path}: {self.runs - self.reused:,} new, {self.reused:,} reused{failed}"


class _Request(NamedTuple):
    asked: store.Row
    problem: Problem
    setting: Setting
    training: Sequence[Problem] | None
    turn: int


def run(
    sweep: PathLike | Mapping[str, Any],
    folder: PathLike,
    *,
    threads: int | None = None,
    client: Any = None,
    retry_errors: bool = False,
) -> Tally:
    """Run each setting of a sweep on each of its problems, and store a row for each run.

    Runs that the folder holds already are not made again, so a sweep may be stopped at any moment and resumed. A run
    that fails is a row with the status `error`, and the others go on.

    Parameters
    ----------
    sweep : str, path or dict
        A TOML file with the tables `problems` and `runs`, and perhaps `limits` and `training`; or a dict with those
        keys. In a dict, `problems` and `training` may be lists of problems.
    folder : str or path
        Where `results.csv` and any fitted models go. It is made if need be.
    threads : int, optional
        How many runs go on at once, each in a process of its own. By default, one for each processor.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address, whose workers make the runs.
    retry_errors : bool, default False
        Make the runs that failed earlier again.

    Returns
    -------
    Tally
        How many runs there are, and how many were reused or have failed.

    Raises
    ------
    InputError
        If the sweep is not valid, which is checked before anything runs; if the folder's `results.csv` is damaged or
        of a newer format; or if another sweep takes over the folder.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> sweep = {
    ...     "problems": {"domain": "pancake", "count": 5, "size": 10},
    ...     "runs": [{"algorithm": "wastar", "epsilon": [0.1, 0.5]}],
    ... }
    >>> pbs.run(sweep, "resumed", threads=1).runs
    10
    >>> pbs.run(sweep, "resumed", threads=1).reused
    10
    """
    threads, requests = check_threads(threads), list(_requests(read_sweep(sweep)))
    with store.opened(Path(folder)) as stored:
        for request in requests:
            if row := stored.rows.get(request.asked[0]):
                stored.restate(request.asked)
                if retry_errors and row[_STATUS] == "error":
                    del stored.rows[row[0]]
        ids = [request.asked[0] for request in requests]
        stored.keep(ids)
        if missing := [request for request in requests if request.asked[0] not in stored.rows]:
            with workers.started(min(threads, len(missing)), client) as helpers:
                _make(sorted(missing, key=lambda request: request.turn), stored, helpers, threads)
            stored.keep(ids)
        errors = [row[store.COLUMNS.index("error")] for key in ids if (row := stored.rows[key])[_STATUS] == "error"]
        return Tally(stored.path, len(ids), len(ids) - len(missing), len(errors), errors[0] if errors else "")


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


class _Column(NamedTuple):
    """One setting on one set of problems."""

    setting: Setting
    key: str  # of all that shapes an outcome, but the problem
    values: dict[str, Any]  # by column of results.csv
    problems: Sequence[Problem]
    contents: list[str]  # a digest of each problem
    training: Sequence[Problem] | None


def _requests(sweep: Sweep) -> Iterator[_Request]:
    """A run's id stands for all that shapes its outcome.

    The settings take turns, so that a part of a sweep is fair, and each goes first as often: a problem's second search
    finds the processor warm.
    """
    repeats, names, total = Counter[str](), Counter[str](), 0
    for tests, training in sweep.sets:
        columns = list(_columns(sweep, tests, training))
        count, runs_before = len(columns[0].problems), total
        with at(sweep.place):
            total = whole_number("the number of runs", total + len(columns) * count, 0, RUN_LIMIT)
        of_set = {"set": unique(tests.name or columns[0].problems[0].domain, names), **tests.origin}
        cells = [asked_cells(column.problems, of_set | column.values) for column in columns]
        for number in range(count):
            for place, (setting, key, _, problems, contents, learned_from) in enumerate(columns):
                identity = hashlib.sha256(unique(key + contents[number], repeats).encode()).hexdigest()[:20]
                run_id = f"r{identity}"  # the letter keeps a spreadsheet from reading it as a number
                turn = runs_before + number * len(columns) + (place + number) % len(columns)
                yield _Request([run_id, *next(cells[place])], problems[number], setting, learned_from, turn)


def _columns(sweep: Sweep, tests: ProblemSet, training: ProblemSet | None) -> Iterator[_Column]:
    kind_of, contents = cache(options_of), dict[tuple[int, bool], list[str]]()

    def contents_of(problems: Sequence[Problem], is_two_sided: bool = False) -> list[str]:
        if (key := (id(problems), is_two_sided)) not in contents:  # a set keeps its lists
            contents[key] = [
                _digest(problem.text(), kind_of(problem.space), is_two_sided and _way_back(problem))
                for problem in problems
            ]
        return contents[key]

    for setting in sweep.settings:
        with at(f"{sweep.place}, [problems]"):
            problems = tests.problems(setting.choices)
        with at(f"{sweep.place}, [training]"):
            learned_from = training.problems(setting.choices) if training and setting.promise else None
        values = {name: float(value) if type(value) is int else value for name, value in setting.cells.items()}
        with at(sweep.place):
            values |= {"code": code} if (code := setting.code_identity(problems[0])) else {}
        key = _digest(pbsnumba.__version__, values, learned_from and contents_of(learned_from))
        cells = setting.cells | {"setting": setting.label, "model": f"models/{key}.json" if learned_from else ""}
        is_two_sided = any(isinstance(algorithm, Bidirectional) for algorithm in setting.algorithms)
        yield _Column(setting, key, cells, problems, contents_of(problems, is_two_sided), learned_from)


def _way_back(problem: Problem) -> object:
    try:
        return problem.space.backward_kind(problem.packed_start)
    except InputError as error:  # its run will fail, and say so
        return str(error)


def _make(requests: list[_Request], stored: store.Store, helpers: workers.Workers, threads: int) -> None:
    fitter, models = Fitter(WorkerExecutor(helpers, threads)), dict[str, Model | InputError]()
    runs, failures = [], []
    for request in requests:
        search, name = request.setting.search, request.asked[-1]
        if search is None:
            if name not in models:
                models[name] = _model(stored.path.parent / name, request, fitter)
            try:
                if isinstance(model := models[name], InputError):
                    raise model
                search = model.search_for([request.problem])
            except InputError as error:
                failures.append(request.asked + failure_cells("", error.with_traceback(None)))
                continue
        runs.append(Run(request.asked, request.problem, search, request.setting.limits))
    stored.append(failures)
    with ProgressBar("Running", len(runs)) as bar:
        before = len(stored.rows)

        def keep(rows: list[store.Row]) -> None:
            if rows:
                stored.append(rows)
            bar.update(len(stored.rows) - before)

        perform(runs, helpers, keep)


def _model(path: Path, request: _Request, fitter: Fitter) -> Model | InputError:
    """A model is kept, so that all its rows come from one fit, however often the sweep starts."""
    assert request.training
    if path.exists():
        if not isinstance(model := load(path, guide=request.setting.guide, ladder=request.setting.algorithms), Model):
            raise FileError(f"{path}: this is not a model; delete it, and it will be fitted again")
        return model
    try:
        model = fitter.fit(request.setting, request.training)
    except workers.WorkersError:
        raise
    except InputError as error:
        return InputError(f"fitting failed: {error}")
    except Exception as error:  # a user's rules can raise anything
        return InputError(f"fitting failed: {type(error).__name__}: {error}")
    path.parent.mkdir(exist_ok=True)
    model.save(path)
    return model
