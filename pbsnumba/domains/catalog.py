"""The domains by name, and `generate`, `read` and `write` for all of them.

A domain's module has `generate(random, **options)`, which yields problems without end; `read(paths, **options)`; and
`SUFFIXES`, the kinds of file to take from a folder. Where it has a choice of heuristics, `PLAIN_HEURISTIC` may name
the one that is quickest to prepare. `is_shared_file(path)` may tell which files of a folder hold no problem. A `Source`
has the same for a user's class.
"""

import contextlib
import inspect
import itertools
import os
import re
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains import NAMES
from pbsnumba.domains.file_costs import with_published_costs
from pbsnumba.domains.own import Source
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.heuristic import is_function, refuse_noted_file, split_heuristic, with_heuristic
from pbsnumba.domains.problem import CHOICES, Problem, Space, check_problem, check_problems
from pbsnumba.errors import FileError, one_of, whole_number
from pbsnumba.files import PathLike, write_atomically
from pbsnumba.progress import ProgressBar

COUNT_LIMIT = 10_000_000

DomainLike = str | type | object  # a name, "file.py:Class", "module:Class", a class, or one of its objects

_JUDGING_READERS = ("pancake", "tiles", "vacuum", "grid")  # they set a problem's `changed_by`
_NUMBERED = re.compile(r"[0-9]+\.in", re.IGNORECASE)


def generate(domain: DomainLike, count: int, seed: int = 0, **options: Any) -> list[Problem]:
    """Make random problems.

    Parameters
    ----------
    domain : str, class or object
        "pancake", "tiles", "rubik", "grid", "graph", "vacuum", "dockyard" or "tree". Or your own class with a
        `generate` method: the class, one of its objects, "FILE.py:CLASS" or "MODULE:CLASS".
    count : int
        How many, up to 10 million.
    seed : int, default 0
        The same seed gives the same problems, and a greater count extends them.
    **options
        `heuristic` and `cost` as for the domain's constructor, and those under Notes. For your own class, they are the
        arguments of its `__init__`, and `heuristic` as for `domain` if that has no argument of the name.

    Returns
    -------
    list of Problem
        Named "1", "2" and so on.

    Raises
    ------
    InputError
        If the domain or an option is unknown, or a value is out of range.

    Notes
    -----
    The options of each domain, with their defaults:

    pancake
        `size=40` pancakes, in a uniformly random order.
    tiles
        `size=4` or (width, height), and `goal` as for `tiles`. Boards are uniform over the solvable ones.
    rubik
        `depth=10` random turns, none of them redundant. The optimal cost may be less.
    grid
        Uniform pairs of connected cells on `map`, which is the `cells` of `grid` and takes its `free`. Or they are on a
        made map of rooms and corridors, which `size=512` and `map_seed=0` fix, whatever `seed` is. `connectivity=4`.
    graph
        Uniform pairs in the largest strongly connected part of `graph`. That is the `edges` of the function `graph`,
        and takes its `coordinates` and `directed`, and its `weight` as `edge_weight`. Or they are on made roads, with
        `size=10000` nodes (up to 2 million) and `graph_seed=0`.
    vacuum
        A new map for each problem: `size=200` or (width, height), a share `walls=0.35` of walls, and `dirt=5` dirty
        cells, all reachable. `maze=True`, in place of `walls`, gives exactly one path between any two cells.
    dockyard
        `locations=5`, each with a crane and a pile, at distances of 1 or 2. Of `containers=8`, a share `misplaced=0.3`
        is away from its goal, rounded up.
    tree
        `depth=19` edges to the goal, each of cost 1 or 20.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> boards = pbs.generate("tiles", 3, seed=1, size=(4, 3), cost="heavy")
    >>> len(boards), boards[0].name, boards[0].start.shape
    (3, '1', (12,))
    """
    return _collect("Generating", count, generate_lazily(domain, count, seed, options))


def generate_lazily(domain: DomainLike, count: int, seed: int, options: dict[str, Any]) -> Iterator[Problem]:
    count = whole_number("the number of problems", count, 0, COUNT_LIMIT)
    random = np.random.default_rng(whole_number("seed", seed, 0))
    source = source_of(domain)
    options, function = _split_options(source, options)
    stream = itertools.islice(_stream(source.generate, random, options), count)
    return (replace(with_heuristic(problem, function), name=str(number)) for number, problem in enumerate(stream, 1))


def read(domain: DomainLike, path: PathLike | Iterable[PathLike], **options: Any) -> list[Problem]:
    """Read problems from files. The manual has each domain's formats.

    Parameters
    ----------
    domain : str, class or object
        As for `generate`, or "planning". Your own class needs a `read` method only for files of its own format.
    path : path, or iterable of paths
        Files or folders. From a folder with files named 1.in, 2.in and so on, it reads those in numeric order. From any
        other it reads the files with the domain's suffixes, in order of name.
    **options
        `heuristic` and `cost` as for the domain's constructor, which override what a file states; and those under
        Notes. For your own class, they are as for `generate`. A problem that an option changes from what its file
        states has no `published_cost`.

    Returns
    -------
    list of Problem
        In the order of the files.

    Raises
    ------
    InputError
        If a file is missing or malformed, a folder holds no problems, or the domain or an option is unknown. The
        message names the file, the line and the cause.

    Notes
    -----
    The options of each domain:

    pancake
        `size`, which each stack must have. `header`, True or False, says whether a first row such as `0,1,2,3` names a
        table's columns.
    tiles
        `size` and `goal` as for `tiles`, and `header` as above. A goal that the file states must agree with `goal`.
    grid
        `map` and `connectivity` override the file's. They and `free` are as for `generate`.
    graph
        `graph` and `coordinates` override the file's. They, `edge_weight` and `directed` are as for `generate`.
    planning
        `domain_file`, `translate_time_limit` and `translate_memory_limit` as for `planning`. By default the domain file
        is found among the paths, or beside each problem.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> from pathlib import Path
    >>> _ = Path("stacks.csv").write_text("2,0,1")
    >>> pbs.read("pancake", "stacks.csv", cost="heavy") == [pbs.pancake([2, 0, 1], cost="heavy")]
    True
    """
    source = source_of(domain)
    options, function = _split_options(source, options)
    paths = problem_files(source, path)
    if function is None and options.get("heuristic") is None:
        for each in paths:
            refuse_noted_file(each)
    with contextlib.closing(_stream(source.read, paths, options)) as stream:  # a reader may be working ahead
        problems = _collect("Reading", None, (with_heuristic(problem, function) for problem in stream))
    return with_published_costs(problems, paths, _unjudged_option(domain, options))


def _unjudged_option(domain: DomainLike, options: dict[str, Any]) -> str:
    """Return an option that may change the problems, if the domain's reader does not say whether it has."""
    if not isinstance(domain, str | type):
        return "domain"  # an object has options of its own
    if domain in _JUDGING_READERS:
        return ""
    harmless = CHOICES if domain in NAMES else ("heuristic",)  # those domains have only one cost
    return next((name for name, value in options.items() if value is not None and name not in harmless), "")


def _split_options(source: Any, options: dict[str, Any]) -> tuple[dict[str, Any], Function | None]:
    """Return the options for the domain itself, and the user's heuristic if there is one."""
    is_own = isinstance(source, Source)
    if not is_function(options.get("heuristic")) or (is_own and source.takes_heuristic):
        return options, source.user_heuristic if is_own else None
    others = dict(options)
    plain, function = split_heuristic(others.pop("heuristic"), getattr(source, "PLAIN_HEURISTIC", None))
    return others | ({"heuristic": plain} if plain else {}), function


def problem_files(source: Any, path: PathLike | Iterable[PathLike]) -> list[Path]:
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return [file for each in paths for file in _files(Path(each), source)]


def write(problems: Iterable[Problem], folder: PathLike) -> list[Path]:
    """Store problems as the files 1.in, 2.in and so on, from which `read` gives the same problems back.

    Their ids and published costs are not stored: `read` names each after its new file.

    Parameters
    ----------
    problems : iterable of Problem
        A map or graph that they share is stored once, beside them.
    folder : path
        It is made if need be.

    Returns
    -------
    list of Path
        The file of each problem.

    Raises
    ------
    InputError
        If the folder has such files already.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> stacks = pbs.generate("pancake", 2, size=8)
    >>> [path.name for path in pbs.write(stacks, "stacks")]
    ['1.in', '2.in']
    >>> pbs.read("pancake", "stacks") == stacks
    True
    """
    folder = Path(folder)
    spaces = weakref.WeakSet[Space]()  # weak, as an iterator's problems need not all fit in memory
    paths, shared_names = list[Path](), set[str]()
    if folder.is_dir() and (taken := _numbered(folder)):
        raise FileError(f"{folder} already holds problems, such as {taken[0].name}; choose another folder")
    with ProgressBar("Writing") as bar:
        for problem in map(check_problem, problems) if isinstance(problems, Iterator) else check_problems(problems):
            folder.mkdir(parents=True, exist_ok=True)
            if problem.space.shared not in spaces:
                spaces.add(problem.space.shared)
                for name, content in problem.space.shared_files().items():
                    if name not in shared_names:  # a name is a digest of the content
                        write_atomically(folder / name, content)
                    shared_names.add(name)
            paths.append(folder / f"{len(paths) + 1}.in")
            write_atomically(paths[-1], problem.text())
            bar.update(len(paths))
    return paths


def source_of(domain: DomainLike) -> Any:
    if isinstance(domain, str) and ":" not in domain:
        one_of("domain", domain, [*NAMES, "FILE.py:CLASS"])
        return import_module(f"pbsnumba.domains.{domain}")
    return Source(domain)


def _stream(source: Callable[..., Iterator[Problem]], first: object, options: dict[str, Any]) -> Generator[Problem]:
    """Call a generator or a reader. Where a domain offers no choice of heuristic or cost, its own may be named."""
    offered = list(inspect.signature(source).parameters)[1:]
    if offered == ["options"]:  # a user's class, which has its own
        yield from source(first, **options)
        return
    for name in options:
        one_of("domain option", name, dict.fromkeys([*offered, *CHOICES]))
    for problem in source(first, **{name: value for name, value in options.items() if name in offered}):
        for name in options.keys() - offered:
            one_of(name, options[name], [problem.space.kind[name]])
        yield problem


def _collect(activity: str, total: int | None, stream: Iterable[Problem]) -> list[Problem]:
    problems = []
    with ProgressBar(activity, total) as bar:
        for problem in stream:
            problems.append(problem)
            bar.update(len(problems))
    return problems


def _numbered(folder: Path) -> list[Path]:
    return sorted(
        (file for file in folder.iterdir() if _NUMBERED.fullmatch(file.name)), key=lambda file: int(file.stem)
    )


def _files(path: Path, source: Any) -> list[Path]:
    if not path.is_dir():
        return [path]
    suffixes, is_shared = source.SUFFIXES, getattr(source, "is_shared_file", lambda _: False)
    visible = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    suitable = (file for file in visible if file.suffix.lower() in suffixes and file.is_file())
    if files := _numbered(path) or list(itertools.filterfalse(is_shared, suitable)):
        return files
    inner = [entry.name for entry in visible if entry.is_dir()]
    hint = f"; try a folder inside it: {', '.join(inner[:5])}" if inner else ""
    raise FileError(f"{path}: the folder holds no problem files ({', '.join(suffixes)}){hint}")
