"""The main job: split problems at random, fit on one part, and compare methods on the other."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.files import PathLike, write_into
from pbsnumba.guarantees.fitting import fit_within
from pbsnumba.guarantees.methods import METHODS, check_method
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.sample import Sample, measure_within
from pbsnumba.guarantees.soundness import require_bounds_below
from pbsnumba.guarantees.trials import succeeds
from pbsnumba.kernels.bounds import all_within
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab.style import png
from pbsnumba.lab.summary import Summary
from pbsnumba.lab.tables import as_csv
from pbsnumba.search.algorithms import DEEPENING, WITHOUT_BOUND
from pbsnumba.search.limits import check_limits
from pbsnumba.search.result import Results
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_METHODS = ("wastar", "max-fmin", "absolute", "h-ratio", "auto")
INTERVAL_LEVEL = 0.95
FORMAT_VERSION = 1

_ALGORITHMS = [*WITHOUT_BOUND, *DEEPENING]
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

    @property
    def baseline(self) -> str:
        """The optimal algorithm that suits the domain."""
        return next(iter(self.results))

    @cached_property
    def optimum(self) -> Array:
        """For each test problem, the optimal cost; or, if no method has proved that, the best lower bound."""
        return np.max([results.lower_bound for results in self.results.values()], axis=0)

    @property
    def unproven(self) -> int:
        """How many of `optimum` are only lower bounds."""
        return int((~np.any([results.guarantee == "optimal" for results in self.results.values()], axis=0)).sum())

    def ratios(self, method: str) -> Array:
        """Return cost / optimum for each test problem. Missing a solution gives inf; proving there is none, 1."""
        cost = self.results[method].cost
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(all_within(cost, 1, self.optimum), 1.0, cost / self.optimum)

    def successes(self, method: str) -> Array:
        results = self.results[method]
        return succeeds(results.cost, results.lower_bound, self.promise.epsilon, self.optimum)

    @cached_property
    def rows(self) -> list[Summary]:
        from scipy.stats import binomtest

        rows = []
        for method, results in self.results.items():
            count, seconds = len(results), float(results.seconds.sum())
            finished = int(np.isin(results.status, ["solved", "unsolvable"]).sum())
            speed_up = float(self.results[self.baseline].seconds.sum()) / seconds if seconds else math.nan
            share = binomtest(int(self.successes(method).sum()), count)
            quality = float(self.ratios(method).max()), share.statistic, *share.proportion_ci(INTERVAL_LEVEL)
            rows.append(Summary(method, count, finished, seconds, int(results.expanded.sum()), speed_up, *quality))
        return rows

    def plot(self) -> Figure:
        """Draw each method's time, expansions and share within the bound."""
        from pbsnumba.lab.evaluation_plot import evaluation_figure

        return evaluation_figure(self.rows, repr(self), self.promise.delta)

    def save(self, folder: PathLike) -> list[Path]:
        """Write summary.csv (a row a method), runs.csv (a row a search) and summary.png. Return their paths."""
        setting: dict[str, Any] = {"domain": self.domain, **self.promise._asdict(), "seed": self.seed}
        setting |= {"trained_on": len(self.train), "format_version": FORMAT_VERSION}
        run_header = "method", "problem", *_RUN_COLUMNS, "optimum", "within_bound"
        files: dict[str, str | bytes] = {
            name: as_csv([*header, *setting], ([*row, *setting.values()] for row in rows))
            for name, header, rows in (
                ("summary.csv", Summary._fields, self.rows),
                ("runs.csv", run_header, self._runs()),
            )
        }
        files["summary.png"] = png(self.plot())
        return write_into(folder, files)

    def _runs(self) -> Iterator[Sequence[object]]:
        for method, results in self.results.items():
            columns = [*(getattr(results, name) for name in _RUN_COLUMNS), self.optimum, self.successes(method)]
            for problem, *cells in zip(self.test, *(column.tolist() for column in columns), strict=True):
                yield method, problem.name, *cells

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
    methods: Iterable[str] | None = None,
    confidence: float = 0.95,
    train: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Fit on `train` of the problems (half, by default), picked at random, and run each method on the rest.

    A method is an algorithm, a method of `fit`, or a generator and a method, as in "bounded-cost+h-ratio". The
    domain's optimal algorithm always runs: it gives the optimal costs and the time to beat.
    """
    promise, limits = check_promise(epsilon, delta, confidence), check_limits(time_limit, memory_limit, expansion_limit)
    pool, seed = list(check_problems(problems)), whole_number("seed", seed, 0)
    baseline = pool[0].space.traits.optimal_algorithm if pool else "astar"
    if methods is None:  # with no useful heuristic, apts fills the memory before its first solution
        methods = "auto" if pool and pool[0].space.traits.optimal_below == math.inf else DEFAULT_METHODS
    names = list(dict.fromkeys([baseline, *([methods] if isinstance(methods, str) else methods)]))
    fitted = {name: _method_and_generator(name) for name in names if name not in _ALGORITHMS}
    if len(pool) < 2:
        raise InputError(f"an evaluation needs at least 2 problems, to fit on one and test on another, not {len(pool)}")
    domain = Population.of(pool).domain
    train = len(pool) // 2 if train is None else whole_number("train", train, 1, len(pool) - 1)
    order = np.random.default_rng(seed).permutation(len(pool))  # files are often sorted by difficulty
    training, test = ([pool[index] for index in sorted(part)] for part in (order[:train], order[train:]))

    executor = ThreadExecutor(threads)
    known: Sample | list[Problem] = training
    if any(METHODS[method].needs_costs for method, _ in fitted.values()):
        known = measure_within(training, limits, executor)
    models = {name: fit_within(known, promise, *parts, limits, executor) for name, parts in fitted.items()}
    searches = {name: models[name].search if name in models else Search(name, promise.epsilon) for name in names}
    results = {name: run_many(test, search, limits, executor, False, name) for name, search in searches.items()}
    evaluation = Evaluation(domain, promise, seed, training, test, models, results)
    require_bounds_below(evaluation.optimum, np.min([each.cost for each in results.values()], axis=0), test)
    return evaluation


def _method_and_generator(name: str) -> tuple[str, str | None]:
    generator, _, method = (part.strip() for part in str(name).rpartition("+"))
    one_of("method", method, METHODS if generator else [*_ALGORITHMS, *METHODS])
    check_method(method, generator or None)
    return method, generator or None
