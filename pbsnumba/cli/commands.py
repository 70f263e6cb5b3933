"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import contextlib
import itertools
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import pbsnumba as pbs
from pbsnumba.cli import output
from pbsnumba.domains import NAMES
from pbsnumba.errors import InputError

app = App(
    name="pbsnumba",
    help="Probably bounded-suboptimal heuristic search.",
    help_format="plaintext",
    version=pbs.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

_GENERATED = 200
_CHECKED = 3
_FILE_OPTIONS = ("map", "graph", "coordinates")
_TRUTHS = {"true": True, "false": False}
_OPTIONS_HELP = (
    "The domain's options: --heuristic, --cost and these. pancake: --size. grid: --map --connectivity --size "
    "--map-seed. vacuum: --size --walls --dirt --maze true. dockyard: --locations --containers --misplaced. "
    "tiles: --size --goal. rubik and tree: --depth. graph: --graph --coordinates --size --graph-seed."
)
_ALGORITHMS_HELP = (
    "astar, dijkstra or greedy; wastar, xdp, xup, pwxd, focal, dps or ees, with --epsilon; pts or bees, with --bound; "
    "the anytime apts, awastar or arastar; the bidirectional mm, mm0, mme, nbs or bae; "
    "or the depth-first idastar, dfstar, idastar-cr, idastar-im or bts."
)
_METHODS_HELP = (
    "auto, calibrated-weight, calibrated-patience or calibrated-stop; or one of the paper's conditions: max-fmin, "
    "absolute, h-ratio, per-h, open-based or oracle."
)

Domain = Annotated[str, Parameter(help=f"One of: {', '.join(NAMES)}; or your own, as FILE.py:CLASS.")]
Paths = Annotated[Path, Parameter(name="PATH", help="Problem files, or folders of them.")]
Options = Annotated[str, Parameter(help=_OPTIONS_HELP)]
Epsilon = Annotated[float, Parameter(help="The bound is a cost of at most (1 + epsilon) times the optimal one.")]
Delta = Annotated[float, Parameter(help="The share of problems that may miss the bound.")]
Confidence = Annotated[
    float, Parameter(help="The chance that the training problems give a model that keeps its promise.")
]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler, whose workers are to search.")]


@Parameter(name="*")
@dataclass(frozen=True)
class Resources:
    time_limit: Annotated[float | None, Parameter(help="Seconds for each search.")] = None
    memory_limit: Annotated[str | None, Parameter(help="For all searches together, such as 500MB or 2GiB.")] = None
    expansion_limit: Annotated[int | None, Parameter(help="Expansions for each search.")] = None
    threads: Annotated[int | None, Parameter(help="By default, one for each processor.")] = None


_ALL_RESOURCES = Resources()


@app.command
def evaluate(
    domain: Domain,
    /,
    *paths: Paths,
    epsilon: Epsilon = 0.1,
    delta: Delta = 0.1,
    confidence: Confidence = 0.95,
    method: Annotated[
        list[str] | None, Parameter(help="An algorithm, a method of `fit`, or GENERATOR+METHOD; may be repeated.")
    ] = None,
    count: Annotated[
        int | None, Parameter(alias="-n", help=f"Problems to generate, if no PATH; {_GENERATED} by default.")
    ] = None,
    train: Annotated[int | None, Parameter(help="Problems to fit on; half by default.")] = None,
    seed: Annotated[int, Parameter(help="For generating and splitting.")] = 0,
    folder: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="For the CSV files and the plot; by default a new folder.")
    ] = None,
    resources: Resources = _ALL_RESOURCES,
    **options: Options,
) -> None:
    """Split problems at random, fit on some, and compare methods on the rest."""
    problems = _read_or_generate(domain, paths, count, _GENERATED, seed, options)
    unused = (
        Path(f"evaluation-{domain.rpartition(':')[2]}{f'-{number}' * (number > 1)}") for number in itertools.count(1)
    )
    folder = folder or next(path for path in unused if not path.exists())
    _check_writable(next(path for path in (folder, *folder.absolute().parents) if path.exists()))
    settings: dict[str, Any] = asdict(resources) | ({"methods": method} if method else {})
    evaluation = pbs.evaluate(problems, epsilon, delta, confidence=confidence, train=train, seed=seed, **settings)
    output.print_evaluation(evaluation)
    output.say(f"Wrote {', '.join(map(str, evaluation.save(folder)))}")


@app.command
def solve(
    domain: Domain,
    /,
    *paths: Paths,
    algorithm: Annotated[str | None, Parameter(help=_ALGORITHMS_HELP)] = None,
    epsilon: Annotated[float | None, Parameter(help="Solve certainly within 1 + epsilon of optimal.")] = None,
    weight: Annotated[float | None, Parameter(help="The weight of awastar, or the first one of arastar.")] = None,
    bound: Annotated[float | None, Parameter(help="The greatest cost that pts or bees may return.")] = None,
    pathmax: Annotated[str | None, Parameter(help="forward or bidirectional; for an inconsistent heuristic.")] = None,
    reopen: Annotated[bool | None, Parameter(negative="--no-reopen", help="Reopen closed nodes, or do not.")] = None,
    model: Annotated[Path | None, Parameter(help="Solve with a model from `fit`.")] = None,
    block: Annotated[int | None, Parameter(help="Nodes to expand at a time; 1 gives the textbook order.")] = None,
    json: Annotated[bool, Parameter(help="Print a JSON object a line, with the moves and the path.")] = False,
    resources: Resources = _ALL_RESOURCES,
    **options: Options,
) -> None:
    """Solve problems, optimally unless told otherwise."""
    from pbsnumba.search.algorithms import choose
    from pbsnumba.search.limits import check_limits
    from pbsnumba.search.solving import stream

    limits = check_limits(resources.time_limit, resources.memory_limit, resources.expansion_limit)
    search = choose(algorithm, epsilon, block, weight=weight, bound=bound, pathmax=pathmax, reopen=reopen)
    problems = _read(domain, paths, options)
    if model is not None:
        if algorithm is not None or epsilon is not None or pathmax is not None:
            raise InputError(
                "a model has its own algorithm and epsilon, so --model cannot go with either, or --pathmax"
            )
        fitted = pbs.load(model)
        if not isinstance(fitted, pbs.Model):
            raise InputError(f"{model} holds a sample, not a model")
        if block is not None and fitted.fingerprint:
            raise InputError("a calibrated model vouches for one exact search, so it cannot go with --block")
        fitted.population.check(problems)
        search = fitted.search._replace(block=search.block)
    width = max(len(output.printable(problem.name)) for problem in problems)
    with contextlib.closing(stream(problems, search, limits, resources.threads, json)) as results:
        for problem, result in zip(problems, results, strict=True):
            if problem is problems[0] and not json:
                print(output.result_header(width))
            print(
                output.json_line(problem.name, result) if json else output.result_line(width, problem.name, result),
                flush=True,
            )


@app.command
def fit(
    domain: Domain,
    /,
    *paths: Paths,
    file: Annotated[Path, Parameter(name=["--output", "-o"], help="The model's file.")],
    epsilon: Epsilon = 0.1,
    delta: Delta = 0.1,
    confidence: Confidence = 0.95,
    method: Annotated[str, Parameter(help=_METHODS_HELP)] = "auto",
    generator: Annotated[str | None, Parameter(help="The algorithm that the method runs.")] = None,
    scheduler: Scheduler = None,
    resources: Resources = _ALL_RESOURCES,
    **options: Options,
) -> None:
    """Learn from problems, and save the model."""
    from pbsnumba.domains.catalog import problem_files, source_of

    problems = _read(domain, paths, options)
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file for the model")
    if file.exists() and any(map(file.samefile, problem_files(source_of(domain), paths))):
        raise InputError(f"{file} is one of the problem files; name another for the model")
    _check_writable(file.parent)
    model = pbs.fit(
        problems,
        epsilon,
        delta,
        method=method,
        generator=generator,
        confidence=confidence,
        client=scheduler,
        **asdict(resources),
    )
    model.save(file)
    output.say(f"{model}\nWrote {file}")


@app.command
def generate(
    domain: Domain,
    /,
    *,
    count: Annotated[int, Parameter(alias="-n", help="How many problems.")],
    folder: Annotated[Path, Parameter(name=["--output", "-o"], help="The folder for 1.in, 2.in and so on.")],
    seed: Annotated[int, Parameter(help="The same seed gives the same problems.")] = 0,
    **options: Options,
) -> None:
    """Write random problems to a folder."""
    from pbsnumba.domains.catalog import generate_lazily

    paths = pbs.write(generate_lazily(domain, count, seed, _typed(options)), folder)
    output.say(f"Wrote {len(paths):,} {domain} problems to {folder}")


@app.command
def check(
    domain: Domain,
    /,
    *paths: Paths,
    count: Annotated[
        int | None, Parameter(alias="-n", help=f"Problems to generate, if no PATH; {_CHECKED} by default.")
    ] = None,
    seed: Annotated[int, Parameter(help="For generating.")] = 0,
    max_states: Annotated[int, Parameter(help="Past so many states of a problem, check a sample.")] = 1_000_000,
    backward: Annotated[bool, Parameter(help="Check the heuristic toward the start instead.")] = False,
    **options: Options,
) -> int:
    """Test whether the heuristic is admissible and consistent. The status is 1 if a search's claims could be false."""
    problems = _read_or_generate(domain, paths, count, _CHECKED, seed, options)
    verdict = pbs.check(problems, max_states=max_states, backward=backward)
    output.say(str(verdict))
    return 0 if verdict.is_sound else 1


@app.command
def run(
    sweep: Annotated[Path, Parameter(name="SWEEP", help="A TOML file with [problems] and [[runs]].")],
    /,
    *,
    folder: Annotated[Path, Parameter(name=["--output", "-o"], help="The folder for results.csv.")],
    threads: Annotated[int | None, Parameter(help="Runs at once; by default, one for each processor.")] = None,
    scheduler: Scheduler = None,
    retry_errors: Annotated[bool, Parameter(help="Make the runs that failed again.")] = False,
) -> None:
    """Make each run of a sweep that the folder does not hold yet."""
    output.say(str(pbs.run(sweep, folder, threads=threads, client=scheduler, retry_errors=retry_errors)))


@app.command
def report(
    results: Annotated[Path, Parameter(name="DIR", help="A sweep's folder, or its results.csv.")],
    /,
    *,
    baseline: Annotated[str | None, Parameter(help="The setting to compare with; by default the first.")] = None,
    folder: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="For the tables and plots; by default DIR.")
    ] = None,
) -> None:
    """Print a sweep's tables, and write them as text, Markdown and LaTeX, with plots."""
    found = pbs.report(results, baseline)
    output.say(found.text())
    output.say(f"Wrote {', '.join(map(str, found.save(folder)))}")


def _read_or_generate(
    domain: str, paths: tuple[Path, ...], count: int | None, usual_count: int, seed: int, options: dict[str, str]
) -> "list[pbs.Problem]":
    if paths and count is not None:
        raise InputError("--count is for generated problems, so it cannot go with a PATH")
    if paths:
        return _read(domain, paths, options)
    return pbs.generate(domain, usual_count if count is None else count, seed, **_typed(options))


def _read(domain: str, paths: tuple[Path, ...], options: dict[str, str]) -> "list[pbs.Problem]":
    if not paths:
        raise InputError("name a PATH: a problem file, or a folder of them")
    return pbs.read(domain, paths, **_typed(options))


def _typed(options: dict[str, str]) -> dict[str, Any]:
    """Turn the domain's options into keywords, with numbers and sizes such as 300x200 as Python has them."""
    from pbsnumba.domains.text import is_number

    typed: dict[str, Any] = {}
    for name, text in options.items():
        if name in ("domain", "path", "count", "seed"):
            raise InputError(f"this command has no option --{name}")
        parts = text.split("x")
        values = [float(part) for part in parts] if name not in _FILE_OPTIONS and all(map(is_number, parts)) else []
        numbers = tuple(int(value) if value.is_integer() else value for value in values)
        word = _TRUTHS.get(text.lower(), text) if name not in _FILE_OPTIONS else text
        typed[name.replace("-", "_")] = word if not numbers else numbers[0] if len(numbers) == 1 else numbers
    return typed


def _check_writable(folder: Path) -> None:
    """Find out before the long work, not after it."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
