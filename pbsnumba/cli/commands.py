"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import contextlib
import itertools
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import pbsnumba as pbs
from pbsnumba.cli import output
from pbsnumba.cli.arguments import (
    ALGORITHMS_HELP,
    ALL_RESOURCES,
    METHODS_HELP,
    Confidence,
    Costs,
    Delta,
    Domain,
    Epsilon,
    Guide,
    Options,
    Paths,
    Resources,
    Scheduler,
    Worst,
    check_writable,
    costs_from,
    read,
    read_or_generate,
    typed,
    with_translation_limits,
)
from pbsnumba.errors import InputError, Interrupted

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


@app.command
def evaluate(
    domain: Domain,
    /,
    *paths: Paths,
    epsilon: Epsilon = 0.1,
    delta: Delta = 0.1,
    confidence: Confidence = 0.95,
    method: Annotated[
        list[str] | None,
        Parameter(help="An algorithm, a method of `fit`, GENERATOR+METHOD, or FILE.py:NAME; may be repeated."),
    ] = None,
    guide: Guide = None,
    worst: Worst = None,
    costs: Costs = None,
    budget: Annotated[
        float | None, Parameter(help="The most work in all, in minutes of one core; 5 by default.")
    ] = None,
    count: Annotated[
        int | None, Parameter(alias="-n", help=f"Problems to generate, if no PATH; {_GENERATED} by default.")
    ] = None,
    train: Annotated[int | None, Parameter(help="Problems to fit on; half by default.")] = None,
    seed: Annotated[int, Parameter(help="For generating and splitting.")] = 0,
    folder: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="For the CSV files and the plot; by default a new folder.")
    ] = None,
    resources: Resources = ALL_RESOURCES,
    **options: Options,
) -> None:
    """Split problems at random, fit on some, and compare methods on the rest."""
    options = with_translation_limits(domain, options, resources)
    problems = read_or_generate(domain, paths, count, _GENERATED, seed, options)
    unused = (
        Path(f"evaluation-{domain.rpartition(':')[2]}{f'-{number}' * (number > 1)}") for number in itertools.count(1)
    )
    folder = folder or next(path for path in unused if not path.exists())
    check_writable(next(path for path in (folder, *folder.absolute().parents) if path.exists()))
    settings: dict[str, Any] = asdict(resources) | {"methods": method or None, "guide": guide}
    settings |= {"worst": worst, "costs": costs_from(costs), "budget": budget}
    try:
        evaluation = pbs.evaluate(problems, epsilon, delta, confidence=confidence, train=train, seed=seed, **settings)
    except Interrupted as stop:
        if stop.evaluation:
            _report_evaluation(stop.evaluation, folder)
        raise
    _report_evaluation(evaluation, folder)


def _report_evaluation(evaluation: pbs.Evaluation, folder: Path) -> None:
    output.print_evaluation(evaluation)
    output.say(f"Wrote {', '.join(map(str, evaluation.save(folder)))}")


@app.command
def solve(
    domain: Domain,
    /,
    *paths: Paths,
    algorithm: Annotated[str | None, Parameter(help=ALGORITHMS_HELP)] = None,
    epsilon: Annotated[float | None, Parameter(help="Solve certainly within 1 + epsilon of optimal.")] = None,
    weight: Annotated[
        float | None, Parameter(help="1 + epsilon for wastar and its like; awastar's or arastar's own.")
    ] = None,
    width: Annotated[int | None, Parameter(help="How many nodes a beam keeps in each layer.")] = None,
    bound: Annotated[float | None, Parameter(help="The greatest cost that is wanted.")] = None,
    pathmax: Annotated[str | None, Parameter(help="forward or bidirectional; for an inconsistent heuristic.")] = None,
    reopen: Annotated[bool | None, Parameter(negative="--no-reopen", help="Reopen closed nodes, or do not.")] = None,
    guide: Guide = None,
    model: Annotated[Path | None, Parameter(help="Solve with a model from `fit`.")] = None,
    block: Annotated[int | None, Parameter(help="Nodes to expand at a time; 1 gives the textbook order.")] = None,
    json: Annotated[bool, Parameter(help="Print a JSON object a line, with the moves and the path.")] = False,
    plans: Annotated[Path | None, Parameter(help="For planning: a folder in which to write each NAME.plan.")] = None,
    resources: Resources = ALL_RESOURCES,
    **options: Options,
) -> None:
    """Solve problems, optimally unless told otherwise."""
    from pbsnumba.cli.plan_files import PlanFiles
    from pbsnumba.search.choosing import choose
    from pbsnumba.search.limits import check_limits
    from pbsnumba.search.solving import stream
    from pbsnumba.search.thread_executor import ThreadExecutor

    limits = check_limits(resources.time_limit, resources.memory_limit, resources.expansion_limit)
    options = with_translation_limits(domain, options, resources)
    plan_files = plans and PlanFiles(domain, plans)
    if model is None:
        search = choose(
            algorithm,
            epsilon,
            block,
            weight=weight,
            bound=bound,
            pathmax=pathmax,
            reopen=reopen,
            guide=guide,
            width=width,
        )
        problems = read(domain, paths, options)
    else:
        is_named = algorithm is not None and ":" not in algorithm
        if is_named or any(value is not None for value in (epsilon, weight, width, bound, pathmax, reopen)):
            raise InputError(
                "a model has its own algorithm and epsilon, so --model cannot go with either, or with their options"
            )
        problems, fitted = read(domain, paths, options), pbs.load(model, guide=guide, algorithm=algorithm)
        if not isinstance(fitted, pbs.Model):
            raise InputError(f"{model} holds a sample or a guide, not a model")
        if block is not None and fitted.fingerprint:
            raise InputError("a calibrated model vouches for one exact search, so it cannot go with --block")
        search = fitted.search_for(problems)._replace(block=choose(block=block).block)
    name_width = max(len(output.printable(problem.name)) for problem in problems)
    executor, needs_moves = ThreadExecutor(resources.threads), json or bool(plans)
    results = stream(problems, search, limits, executor, needs_moves, may_prepare=model is None)
    prepared = set[str]()
    with contextlib.closing(results):
        for problem, result in zip(problems, results, strict=True):
            prepared.update(result.prepared)
            if plan_files:
                plan_files.write(problem, result)
            if problem is problems[0] and not json:
                print(output.result_header(name_width))
            print(
                output.json_line(problem.name, result)
                if json
                else output.result_line(name_width, problem.name, result),
                flush=True,
            )
    if prepared and not json:
        print(f"Solved with {' and '.join(sorted(prepared))}.", file=sys.stderr)


@app.command
def fit(
    domain: Domain,
    /,
    *paths: Paths,
    file: Annotated[Path, Parameter(name=["--output", "-o"], help="The model's file.")],
    epsilon: Epsilon = 0.1,
    delta: Delta = 0.1,
    confidence: Confidence = 0.95,
    method: Annotated[str, Parameter(help=METHODS_HELP)] = "auto",
    generator: Annotated[
        str | None, Parameter(help="The algorithm that the method runs: a name, or FILE.py:NAME.")
    ] = None,
    guide: Guide = None,
    ladder: Annotated[str | None, Parameter(help="Your list of algorithms to calibrate, as FILE.py:NAME.")] = None,
    worst: Worst = None,
    costs: Costs = None,
    reference: Annotated[
        str | None,
        Parameter(help="optimal or best-known: the cost that judges a miss. By default, what the problems allow."),
    ] = None,
    budget: Annotated[
        float | None, Parameter(help="The most work in all, in minutes of one core; 20 by default.")
    ] = None,
    label_limit: Annotated[int | None, Parameter(help="Expansions for each search for an optimal cost.")] = None,
    scheduler: Scheduler = None,
    resources: Resources = ALL_RESOURCES,
    **options: Options,
) -> None:
    """Learn from problems, and save the model."""
    from pbsnumba.domains.catalog import problem_files, source_of

    problems = read(domain, paths, with_translation_limits(domain, options, resources))
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file for the model")
    is_pddl = file.suffix.lower() == ".pddl"  # a domain's file is not listed with its problems
    if file.exists() and (is_pddl or any(map(file.samefile, problem_files(source_of(domain), paths)))):
        raise InputError(f"{file} is one of the problem files; name another for the model")
    check_writable(file.parent)
    recipe: dict[str, Any] = {"method": method, "generator": generator, "guide": guide, "ladder": ladder}
    recipe |= {"worst": worst, "costs": costs_from(costs), "reference": reference, "label_limit": label_limit}
    try:
        model = pbs.fit(
            problems,
            epsilon,
            delta,
            confidence=confidence,
            budget=budget,
            client=scheduler,
            **recipe,
            **asdict(resources),
        )
    except Interrupted as stop:
        _keep(stop, file)
        raise
    model.save(file)
    output.say(f"{model}\nWrote {file}")


def _keep(stop: Interrupted, file: Path) -> None:
    """Save what an interrupted fit has found, beside the model's file and in place of no other."""
    sample = stop.sample if stop.sample and stop.sample.cost.any() else None
    for option, found in ("costs", sample), ("guide", stop.guide):
        if found:
            names = (f"{file.stem}-{option}{f'-{number}' * (number > 1)}.json" for number in itertools.count(1))
            found.save(path := next(path for path in map(file.with_name, names) if not path.exists()))
            output.say(f"Kept {path}. To go on from it, add --{option} {path}")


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

    paths = pbs.write(generate_lazily(domain, count, seed, typed(options)), folder)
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
    problems = read_or_generate(domain, paths, count, _CHECKED, seed, options)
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
    results: Annotated[Path, Parameter(name="DIR", help="A sweep's or evaluation's folder, or its results.csv.")],
    /,
    *,
    baseline: Annotated[str | None, Parameter(help="The setting to compare with; by default the first.")] = None,
    setting: Annotated[
        list[str] | None, Parameter(help="Show only this setting, or those like 'wastar *'; may be repeated.")
    ] = None,
    folder: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="For the tables and plots; by default DIR.")
    ] = None,
) -> None:
    """Print a sweep's tables. Write them as text, Markdown and LaTeX, and its figures as PNG and PDF."""
    found = pbs.report(results, baseline, settings=setting or None)
    output.say(found.text())
    output.say(f"Wrote {', '.join(map(str, found.save(folder)))}")
