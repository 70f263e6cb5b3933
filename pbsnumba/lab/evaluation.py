"""`evaluate`: a small sweep, held in memory. It fits on a random part of the problems, and tests on the rest."""

import math
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pbsnumba.domains.own.references import is_reference, resolved
from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import FileError, InputError, one_of, whole_number
from pbsnumba.files import PathLike, write_into
from pbsnumba.guarantees.methods import METHODS, LadderLike
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.soundness import require_bounds_below
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import store
from pbsnumba.lab.rows import asked_cells, outcome_cells
from pbsnumba.lab.run_table import RunTable
from pbsnumba.lab.setting import LIMITS, Fitter, Setting, setting_of, shown
from pbsnumba.lab.style import png
from pbsnumba.lab.summary import Summary, summarise
from pbsnumba.lab.tables import as_csv
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.choosing import AlgorithmLike
from pbsnumba.search.guides import GuideLike
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.result import Results
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_METHODS = ("wastar", "max-fmin", "absolute", "h-ratio", "auto")
FORMAT_VERSION = 1  # of summary.csv and runs.csv

_ID_PREFIX = "evaluation-"  # tells its rows from a sweep's
_ALGORITHMS = [name for name, algorithm in PRESETS.items() if not algorithm.needs_bound]
_RUN_COLUMNS = ("status", "guarantee", "reason", "cost", "lower_bound", "start_h", "expanded", "generated", "seconds")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    domain: str
    promise: Promise
    seed: int
    train: list[Problem]
    test: list[Problem]
    models: dict[str, Model]
    results: dict[str, Results]  # by method, the baseline first
    settings: list[Setting]  # in the same order

    @property
    def baseline(self) -> str:
        """The optimal algorithm that suits the domain."""
        return next(iter(self.results))

    @cached_property
    def table(self) -> RunTable:
        return RunTable(self.domain, self._runs)

    @cached_property
    def optimum(self) -> Array:
        """For each test problem, the optimal cost; or, if no method has proved that, the best lower bound."""
        return self.table.best_bounds(0)[0]

    @property
    def unproven(self) -> int:
        """How many of `optimum` are only lower bounds."""
        return int((~np.any([results.guarantee == "optimal" for results in self.results.values()], axis=0)).sum())

    def ratios(self, method: str) -> Array:
        """Return cost / optimum for each test problem. Missing a solution gives inf; proving there is none, 1."""
        return self.table.ratios(self.table.settings.index(method))

    def successes(self, method: str) -> Array:
        return self.table.successes(self.table.settings.index(method), self.promise.epsilon)

    @cached_property
    def rows(self) -> list[Summary]:
        return [summarise(self.table, setting, self.promise.epsilon) for setting in range(len(self.settings))]

    def plot(self) -> Figure:
        """Draw each method's time, expansions and share within the bound."""
        from pbsnumba.lab.evaluation_plot import evaluation_figure

        return evaluation_figure(self.rows, repr(self), self.promise.delta)

    def save(self, folder: PathLike) -> list[Path]:
        """Write summary.csv, runs.csv, summary.png, and results.csv for `report`. Return their paths."""
        setting: dict[str, Any] = {"domain": self.domain, **self.promise._asdict(), "seed": self.seed}
        setting |= {"trained_on": len(self.train), "format_version": FORMAT_VERSION}
        run_header = "method", "problem", *_RUN_COLUMNS, "optimum", "within_bound"
        files: dict[str, str | bytes] = {
            name: as_csv([*header, *setting], ([*row, *setting.values()] for row in rows))
            for name, header, rows in (
                ("summary.csv", Summary._fields, self.rows),
                ("runs.csv", run_header, self._judged_runs()),
            )
        }
        files["summary.png"] = png(self.plot())
        if _is_replaceable(path := Path(folder, store.RESULTS)):
            files[store.RESULTS] = as_csv(store.COLUMNS, self._runs)
        else:
            warnings.warn(f"{path} is not an evaluation's, so it is left as it is", stacklevel=2)
        return write_into(folder, files)

    @cached_property
    def _runs(self) -> list[store.Row]:
        """A row of results.csv for each method and test problem."""
        runs: list[store.Row] = []
        for setting in self.settings:
            asked = asked_cells(self.test, setting.cells | {"set": self.domain, "setting": setting.label})
            for cells, result in zip(asked, self.results[setting.label], strict=True):
                runs.append([f"{_ID_PREFIX}{len(runs) + 1}", *cells, *outcome_cells(result)])
        return runs

    def _judged_runs(self) -> Iterator[Sequence[object]]:
        """The rows of runs.csv: the chief cells of each run, its optimum, and whether it is within the bound."""
        runs, chief_cells = iter(self._runs), operator.itemgetter(*map(store.COLUMNS.index, _RUN_COLUMNS))
        for method in self.results:
            verdicts = zip(self.test, self.optimum.tolist(), self.successes(method).tolist(), strict=True)
            for problem, optimum, is_within in verdicts:
                yield method, problem.name, *chief_cells(next(runs)), optimum, is_within

    def __repr__(self) -> str:
        epsilon, delta, confidence = self.promise
        return (
            f"{self.domain}: fitted on {len(self.train):,} problems, tested on {len(self.test):,}; "
            f"epsilon = {epsilon:g}, delta = {delta:g}, confidence = {confidence:g}"
        )


def evaluate(
    problems: Iterable[Problem],
    epsilon: float = 0.1,
    delta: float = 0.1,
    *,
    methods: Iterable[AlgorithmLike | LadderLike] | AlgorithmLike | None = None,
    guide: GuideLike | None = None,
    confidence: float = 0.95,
    train: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Fit on `train` of the problems (half, by default), picked at random, and run each method on the rest.

    A method is an algorithm, a method of `fit`, a generator and a method, as in "bounded-cost+h-ratio", or a list,
    which is a ladder to calibrate. A `guide` adds `auto` with that guide. The domain's optimal algorithm always runs:
    it gives the optimal costs and the time to beat.
    """
    promise, limits = check_promise(epsilon, delta, confidence), check_limits(time_limit, memory_limit, expansion_limit)
    pool, seed = list(check_problems(problems)), whole_number("seed", seed, 0)
    baseline = pool[0].space.traits.optimal_algorithm if pool else "astar"
    if methods is None:  # with no useful heuristic, apts fills the memory before its first solution
        methods = "auto" if pool and pool[0].space.traits.optimal_below == math.inf else DEFAULT_METHODS
    listed = methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    settings = _settings([baseline, *listed], guide, promise, limits)
    if len(pool) < 2:
        raise InputError(f"an evaluation needs at least 2 problems, to fit on one and test on another, not {len(pool)}")
    domain = Population.of(pool).domain
    train = len(pool) // 2 if train is None else whole_number("train", train, 1, len(pool) - 1)
    order = np.random.default_rng(seed).permutation(len(pool))  # files are often sorted by difficulty
    training, test = ([pool[index] for index in sorted(part)] for part in (order[:train], order[train:]))

    executor = ThreadExecutor(threads)
    fitter = Fitter(executor)
    models = {setting.label: fitter.fit(setting, training) for setting in settings if setting.promise}
    results = {}
    for setting in settings:
        search = setting.search or models[setting.label].search_for(test)
        results[setting.label] = run_many(test, search, limits, executor, paths=False, activity=setting.label)
    bounds = np.max([each.lower_bound for each in results.values()], axis=0)
    require_bounds_below(bounds, np.min([each.cost for each in results.values()], axis=0), test)
    return Evaluation(domain, promise, seed, training, test, models, results, settings)


def _settings(methods: list[Any], guide: GuideLike | None, promise: Promise, limits: Limits) -> list[Setting]:
    shared = {key: limit for key, limit, unlimited in zip(LIMITS, limits, Limits(), strict=False) if limit != unlimited}
    runs = [_run(method) for method in methods]
    if guide is not None:
        runs.append((f"auto guide={shown(guide := resolved(guide))}", {"method": "auto", "guide": guide}))
    settings: dict[str, Setting] = {}
    for label, values in runs:
        if "algorithm" in values:
            setting = setting_of(label, shared | values)
            assert setting.search
            # Every search is judged by epsilon, even greedy, whose own settings have none.
            search = setting.search._replace(epsilon=promise.epsilon)
            setting = setting._replace(values=setting.values | {"epsilon": promise.epsilon}, search=search)
        else:
            setting = setting_of(label, shared | promise._asdict() | values)
        if settings.setdefault(label, setting).algorithms != setting.algorithms:
            raise InputError(f"two different methods are named {label!r}; give one of them another name=")
    return list(settings.values())


def _run(method: Any) -> tuple[str, dict[str, Any]]:
    """Return a method's label, and the values that a sweep's [[runs]] would give."""
    if isinstance(method, str):
        generator, _, name = (part.strip() for part in method.rpartition("+"))
        if generator and not is_reference(name):
            one_of("method", name, METHODS)
            algorithm = resolved(generator)
            return f"{shown(algorithm)}+{name}" if is_reference(generator) else method, {
                "method": name,
                "generator": algorithm,
            }
        if not is_reference(method):
            one_of("method", method, [*_ALGORITHMS, *METHODS, "FILE.py:NAME"])
            return method, {"method" if method in METHODS else "algorithm": method}
    method = resolved(method)
    if isinstance(method, list | tuple):
        return f"{shown(method)}+ladder", {"ladder": method}
    return str(shown(method)), {"algorithm": method}


def _is_replaceable(path: Path) -> bool:
    """Whether writing results.csv loses no more than an earlier evaluation. A sweep's runs may have taken days."""
    try:
        return not path.exists() or all(row[0].startswith(_ID_PREFIX) for row in store.read_rows(path))
    except FileError:
        return False
