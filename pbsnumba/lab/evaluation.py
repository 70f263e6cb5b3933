"""`evaluate`: a small sweep, held in memory. It fits on a random part of the problems, and tests on the rest."""

import math
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from pbsnumba.domains.own.references import is_reference, resolved
from pbsnumba.domains.problem import Problem, check_problems
from pbsnumba.errors import FileError, InputError, Interrupted, one_of, whole_number
from pbsnumba.files import PathLike, write_into
from pbsnumba.guarantees.fitting import fit_within
from pbsnumba.guarantees.labelling import Costs, Labeller, trusted
from pbsnumba.guarantees.methods import METHODS, LadderLike
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import Promise, check_promise
from pbsnumba.guarantees.sample import Sample, has_shaped
from pbsnumba.guarantees.soundness import require_bounds_below
from pbsnumba.kernels.compiling import Array
from pbsnumba.lab import store
from pbsnumba.lab.rows import asked_cells, outcome_cells
from pbsnumba.lab.run_table import RunTable
from pbsnumba.lab.setting import LIMITS, Setting, setting_of, shown
from pbsnumba.lab.style import png
from pbsnumba.lab.summary import Summary, summarise
from pbsnumba.lab.tables import as_csv
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.budget import Budget, check_budget, results_within
from pbsnumba.search.choosing import AlgorithmLike
from pbsnumba.search.guides import GuideLike
from pbsnumba.search.limits import Limits, check_limits
from pbsnumba.search.result import Results
from pbsnumba.search.settings import Search
from pbsnumba.search.thread_executor import ThreadExecutor
from pbsnumba.search.tuning import optimal_for_all

DEFAULT_METHODS = ("wastar", "max-fmin", "absolute", "h-ratio", "auto")
FORMAT_VERSION = 2  # of summary.csv and runs.csv
REFERENCE = "reference"  # the label of a relative model's reference search

_USUAL_MINUTES = 5
_NEARLY_ALL, _FOR_A_NEAR_BASELINE = 0.85, 0.3  # a baseline that finishes so many gets this share for a second try
_FOR_THE_BASELINE, _FOR_OPTIMA, _FOR_A_FIT, _FOR_A_METHOD = 0.06, 0.18, 0.7, 0.02  # shares of the budget

_ID_PREFIX = "evaluation-"  # tells its rows from a sweep's
_ALGORITHMS = [name for name, algorithm in PRESETS.items() if not algorithm.needs_bound]
_RUN_COLUMNS = ("status", "guarantee", "reason", "cost", "lower_bound", "start_h", "expanded", "generated", "seconds")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` has found. A method's label is its name in `results`.

    Attributes
    ----------
    results : dict of Results
        For each method, its results on the test problems. The baseline is first.
    models : dict of Model
        For each method that was fitted, its model.
    train, test : list of Problem
        The two parts of the problems.
    domain : str
        The name of their domain.
    seed : int
        As given to `evaluate`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> found = pbs.evaluate(pbs.generate("pancake", 20, size=8), epsilon=0.5, methods=["wastar"])
    >>> found.baseline, len(found.test), found.rows[1].solved
    ('astar', 10, 10)
    >>> bool(found.ratios("wastar").max() <= 1.5), bool(found.successes("wastar").all())
    (True, True)
    >>> figure = found.plot()
    >>> sorted(path.name for path in found.save("evaluation"))
    ['results.csv', 'runs.csv', 'summary.csv', 'summary.png']
    """

    domain: str
    promise: Promise
    seed: int
    train: list[Problem]
    test: list[Problem]
    models: dict[str, Model]
    results: dict[str, Results]
    settings: list[Setting]  # in the order of `results`
    sample: Sample  # what is known of the test problems' optimal costs

    @property
    def baseline(self) -> str:
        """The label of the optimal algorithm that suits the domain."""
        return next(iter(self.results))

    @cached_property
    def table(self) -> RunTable:
        return RunTable(self.domain, self._runs, self.sample.cost)

    @cached_property
    def optimum(self) -> Array:
        """For each test problem, the optimal cost; or, if that is not known, the best lower bound."""
        return self.table.best_bounds(0)[0]

    @property
    def unproven(self) -> int:
        """How many of `optimum` are only lower bounds."""
        is_exact = [results.guarantee == "optimal" for results in self.results.values()]
        return int((~np.any([self.sample.exact, *is_exact], axis=0)).sum())

    def ratios(self, method: str) -> Array:
        """Return a method's cost over `optimum`, for each test problem.

        Parameters
        ----------
        method : str
            A key of `results`.

        Returns
        -------
        ndarray
            It is inf where the method missed a solution, and 1 where it proved that there is none.

        Raises
        ------
        ValueError
            If no method has that label.
        """
        return self.table.ratios(self.table.settings.index(method))

    def successes(self, method: str) -> Array:
        """Return whether a method was within 1 + epsilon of `optimum`, for each test problem.

        Parameters
        ----------
        method : str
            As for `ratios`, with the same error.

        Returns
        -------
        ndarray of bool
        """
        return self.table.successes(self.table.settings.index(method), self.promise.epsilon)

    @cached_property
    def rows(self) -> list[Summary]:
        """A named tuple for each method, in the order of `results`, with these fields.

        - `method`, its label; and `guarantee`, its model's, or "" if it has none.
        - `problems`; those `finished` without hitting a limit; and those `solved`, or proven to have no solution.
        - `seconds` and `expanded`, in total; and `speed_up`, the baseline's seconds over its own, which is NaN unless
          both finished every problem.
        - `worst_ratio`, the greatest of `ratios`.
        - `within_bound`, the share of `successes`, with its 95% Clopper–Pearson interval from `within_low` to
          `within_high`.
        - `within_best_known`, the share within 1 + epsilon of the cheapest solution that any method found.
        """
        promised = [self.models[label].guarantee if label in self.models else "" for label in self.results]
        return [summarise(self.table, place, self.promise.epsilon, each) for place, each in enumerate(promised)]

    def plot(self) -> Figure:
        """Return a Matplotlib figure of each method's time, expansions and share within the bound."""
        from pbsnumba.lab.evaluation_plot import evaluation_figure

        return evaluation_figure(self.rows, repr(self), self.promise.delta)

    def save(self, folder: PathLike) -> list[Path]:
        """Write summary.csv, runs.csv, summary.png, and the results.csv that `report` reads.

        Parameters
        ----------
        folder : path
            Files of those names in it are replaced. But a sweep's results.csv is left as it is, with a warning.

        Returns
        -------
        list of Path
            The files that were written.
        """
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
    worst: float | None = None,
    costs: Costs | None = None,
    budget: float | None = None,
    train: int | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    memory_limit: float | str | None = None,
    expansion_limit: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Compare methods: fit on a random part of the problems, and run each method on the rest.

    The domain's optimal algorithm always runs too, as the baseline.

    Parameters
    ----------
    problems : iterable of Problem
        At least two, of one domain.
    epsilon, delta, confidence, worst
        As for `fit`. Every method is judged by `epsilon`.
    methods : iterable, optional
        Each is an algorithm, as for `solve`; a `method` of `fit`; a generator and a method, as in
        "bounded-cost+h-ratio"; or a list, which is a `ladder` for `fit`. By default they are "wastar", "max-fmin",
        "absolute", "h-ratio" and "auto"; on cubes and trees, only "auto".
    guide : optional
        As for `fit`. It adds "auto" with that guide to the methods.
    costs : optional
        As for `measure`.
    budget : float, default 5
        The most work for all of it, counted as for `fit`. A search that outruns its share ends at an expansion limit.
    train : int, optional
        How many of the problems to fit on, by default half.
    seed : int, default 0
        It picks those problems.
    time_limit, memory_limit, expansion_limit, threads
        As for `solve_many`, for each search.

    Returns
    -------
    Evaluation

    Raises
    ------
    InputError
        If there are fewer than two problems, a method is unknown, or two have one name; and as for `fit`.
    Interrupted
        At Ctrl-C. It holds the `evaluation` of the methods that had run.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> found = pbs.evaluate(pbs.generate("pancake", 60, size=8), methods=["wastar", "h-ratio"])
    >>> [(row.method, row.solved) for row in found.rows]
    [('astar', 30), ('wastar', 30), ('h-ratio', 30)]
    """
    promise, limits = check_promise(epsilon, delta, confidence), check_limits(time_limit, memory_limit, expansion_limit)
    pool, seed = list(check_problems(problems)), whole_number("seed", seed, 0)
    baseline = optimal_for_all(pool) if pool else "astar"
    if methods is None:  # with no useful heuristic, apts fills the memory before its first solution
        methods = "auto" if pool and pool[0].space.traits.optimal_below == math.inf else DEFAULT_METHODS
    listed = methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    settings = _settings([baseline, *listed], guide, promise, limits, worst)
    if len(pool) < 2:
        raise InputError(f"an evaluation needs at least 2 problems, to fit on one and test on another, not {len(pool)}")
    domain = Population.of(pool).domain
    train = len(pool) // 2 if train is None else whole_number("train", train, 1, len(pool) - 1)
    executor, work = ThreadExecutor(threads), check_budget(budget, _USUAL_MINUTES)
    known = trusted(pool, costs, executor)[0]
    order = np.random.default_rng(seed).permutation(len(pool))  # files are often sorted by difficulty
    loaded_guide = None if guide is None else settings[-1].guide
    is_shaping = has_shaped(loaded_guide, known)  # those go to the fits, which leave them out
    order, train = order[np.argsort(~is_shaping[order], kind="stable")], max(train, int(is_shaping.sum()))
    if train == len(pool):
        raise InputError("the guide learned from all of these problems, so others are needed to test it")
    training, tests = (known[np.sort(part)] for part in (order[:train], order[train:]))
    evaluation = Evaluation(domain, promise, seed, list(training.problems), list(tests.problems), {}, {}, [], tests)
    with Budget(work) as spending:
        runner = _Runner(evaluation, training, limits, executor, spending)
        try:
            runner.run_all(settings)
        except KeyboardInterrupt as stop:
            so_far = runner.evaluation(settings) if evaluation.results else None
            raise Interrupted(guide=getattr(stop, "guide", None), evaluation=so_far) from None
    return runner.evaluation(settings)


class _Runner:
    """Fills an evaluation. The methods that learn the most go first, and the others share what those leave."""

    def __init__(
        self, found: Evaluation, training: Sample, limits: Limits, executor: ThreadExecutor, budget: Budget
    ) -> None:
        self._found, self._limits, self._executor, self._budget = found, limits, executor, budget
        self._training, self._tests = (Labeller(each, limits, executor) for each in (training, found.sample))

    def run_all(self, settings: list[Setting]) -> None:
        found, budget = self._found, self._budget
        baseline, *others = settings
        self._run(baseline, _FOR_THE_BASELINE * budget.total)
        if _NEARLY_ALL <= np.mean(found.results[baseline.label].guarantee == "optimal") < 1:
            self._run(baseline, _FOR_A_NEAR_BASELINE * budget.total)
        self._tests.take(found.results[baseline.label])
        self._tests.label(np.arange(len(found.test)), _FOR_OPTIMA * budget.total / len(found.test), budget)
        others.sort(key=lambda setting: not _is_auto(setting))
        for_a_fit = _FOR_A_FIT * budget.total / max(sum(map(_is_auto, others)), 1)
        for place, setting in enumerate(others):
            if setting.promise and setting.recipe:
                means = self._limits, self._executor, budget.part(for_a_fit)
                found.models[setting.label] = fit_within(self._training, setting.promise, setting.recipe, *means)
            self._run(setting, max(budget.left / (len(others) - place + 1), _FOR_A_METHOD * budget.total))
        for model in [model for model in found.models.values() if model.fitted.reference][:1]:
            assert model.fitted.reference
            search, limit = model.fitted.reference
            limits = Limits(memory=self._limits.memory, expansions=limit)
            self._run(Setting(REFERENCE, {}, limits, search._replace(epsilon=found.promise.epsilon)), math.inf)

    def _run(self, setting: Setting, work: float) -> None:
        found = self._found
        search: Search = setting.search or found.models[setting.label].search_for(found.test)
        self._budget.announce(setting.label)
        results = results_within(found.test, search, setting.limits, self._executor, self._budget.part(work))
        if setting.label not in found.results:  # the baseline may get a second try
            found.settings.append(setting)
        found.results[setting.label] = results

    def evaluation(self, asked: list[Setting]) -> Evaluation:
        """Return what has been found, in the order in which the methods were asked for."""
        found, places = self._found, {setting.label: place for place, setting in enumerate(asked)}
        settings = sorted(found.settings, key=lambda setting: places.get(setting.label, len(asked)))
        results = {setting.label: found.results[setting.label] for setting in settings}
        bounds = np.max([self._tests.sample.cost, *(each.lower_bound for each in results.values())], axis=0)
        optima = np.where(self._tests.sample.exact, self._tests.sample.cost, math.inf)
        require_bounds_below(bounds, np.min([optima, *(each.cost for each in results.values())], axis=0), found.test)
        models = {label: found.models[label] for label in results if label in found.models}
        return replace(found, models=models, results=results, settings=settings, sample=self._tests.sample)


def _is_auto(setting: Setting) -> bool:
    return bool(setting.recipe and setting.recipe.method == "auto")


def _settings(
    methods: list[Any], guide: GuideLike | None, promise: Promise, limits: Limits, worst: float | None
) -> list[Setting]:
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
            if not settings and search.algorithm.jumps:  # the baseline is optimal, and jps would take a weight
                search = search._replace(weight=1.0)
            setting = setting._replace(values=setting.values | {"epsilon": promise.epsilon}, search=search)
        else:
            setting = setting_of(
                label, shared | promise._asdict() | ({} if worst is None else {"worst": worst}) | values
            )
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
