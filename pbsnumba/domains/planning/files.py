"""Planning problems from PDDL files, and from translated ones."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.planning import pddl, sas
from pbsnumba.domains.planning.estimators import HEURISTICS
from pbsnumba.domains.planning.space import DOMAIN_FILE, NO_DOMAIN_FILE, TaskSpace
from pbsnumba.domains.planning.translation import Translator
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import FileError, InputError, byte_size, one_of, real_number
from pbsnumba.files import PathLike

PLAIN_HEURISTIC = "blind"


def planning(
    domain_file: PathLike,
    problem_file: PathLike | None = None,
    *,
    heuristic: HeuristicLike | None = None,
    translate_time_limit: float | None = None,
    translate_memory_limit: float | str | None = None,
) -> Problem:
    """Return a classical planning problem. A move is named by its action, as in a plan file.

    Parameters
    ----------
    domain_file, problem_file : path
        Two PDDL files, which need the `planning` extra. One path alone is a `.sas` file of Fast Downward's translator,
        or a PDDL problem with its domain file beside it.
    heuristic : {"auto", "blind", "hmax", "lmcut", "scp"} or function, default "auto"
        "auto" picks for each task. The manual describes the others. A function is as for `domain`.
    translate_time_limit : float, optional
        For translating the PDDL, in seconds.
    translate_memory_limit : float or str, optional
        For the same, in bytes or as a size such as "2GB".

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If a file is broken, uses numeric fluents or durative actions, or outgrows a limit; if PDDL is given without the
        `planning` extra; or if the heuristic would not be admissible on the task.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> from pathlib import Path
    >>> _ = Path("domain.pddl").write_text('''
    ...     (define (domain lamps) (:predicates (lit ?lamp))
    ...       (:action light :parameters (?lamp) :precondition (and) :effect (lit ?lamp)))''')
    >>> _ = Path("dusk.pddl").write_text('''
    ...     (define (problem dusk) (:domain lamps) (:objects hall) (:init) (:goal (lit hall)))''')
    >>> pbs.planning("domain.pddl", "dusk.pddl", heuristic="blind").replay(["(light hall)"])
    1.0
    """
    name, function = split_heuristic(heuristic, PLAIN_HEURISTIC)
    (problem,) = read(
        [Path(domain_file if problem_file is None else problem_file)],
        heuristic=name,
        domain_file=None if problem_file is None else domain_file,
        translate_time_limit=translate_time_limit,
        translate_memory_limit=translate_memory_limit,
    )
    return with_heuristic(problem, function)


def generate(random: np.random.Generator) -> Iterator[Problem]:
    raise InputError("planning problems cannot be generated; give PDDL or .sas files, or a folder of them")


def read(
    paths: list[Path],
    *,
    heuristic: str | None = None,
    domain_file: PathLike | None = None,
    translate_time_limit: float | None = None,
    translate_memory_limit: float | str | None = None,
) -> Iterator[Problem]:
    """If one of the paths is a domain file, it serves all the others."""
    if heuristic == "ff":
        raise InputError("ff may overestimate, so it cannot be the heuristic; pass it as the guide")
    one_of("heuristic", "auto" if heuristic is None else heuristic, HEURISTICS)
    seconds, memory = translate_time_limit, translate_memory_limit
    translator = Translator(
        math.inf if seconds is None else real_number("translate_time_limit", seconds, 0, math.inf),
        math.inf if memory is None else byte_size("translate_memory_limit", memory),
    )
    domains = dict.fromkeys(filter(pddl.is_domain_file, paths))
    if not (paths := [path for path in paths if path not in domains]) and domains:
        raise FileError(f"{next(iter(domains))}: this is a PDDL domain, where a problem should be")
    if domain_file is None and len(domains) == 1:
        (domain_file,) = domains
    domain_at, domains_in = cache(pddl.Domain), cache(pddl.domains_in)

    def translated(path: Path) -> tuple[str, str]:
        """Return a task's text, and how an error is to name it."""
        text = pddl.text_of(path)
        if not text.strip():
            raise FileError(f"{path}: the file is empty")
        if path.suffix.lower() != ".pddl" and not text.lstrip().startswith(("(", ";")):
            return text, str(path)
        domain = domain_at(Path(domain_file or pddl.domain_beside(path, domains_in)))
        task = translator.translate(domain, pddl.Source(path, text))
        return f"{DOMAIN_FILE}: {domain.identity}\n{task}", f"{path}, once translated"

    with ThreadPoolExecutor(machine.processors()) as pool:
        try:
            texts = pool.map(translated, paths, buffersize=4 * machine.processors())
            for path, (text, place) in zip(paths, texts, strict=True):
                yield _space(place, text, heuristic).problem(path.name)
        finally:
            translator.is_cancelled.set()
            pool.shutdown(cancel_futures=True)


def _space(place: str, text: str, heuristic: str | None) -> TaskSpace:
    """Above the task, `write` may have stated its domain file and its heuristic."""
    lines, stated = [line.strip() for line in text.splitlines()], {DOMAIN_FILE: NO_DOMAIN_FILE, "heuristic": "auto"}
    for number, line in enumerate(lines):
        key, _, value = line.partition(":")
        if key in stated:
            stated[key] = value.strip()
        elif line and not line.startswith("#"):
            break
        lines[number] = ""
    file = sas.parse(place, lines)
    try:
        return TaskSpace(file, stated[DOMAIN_FILE], heuristic or stated["heuristic"])
    except InputError as error:
        raise FileError(f"{place}: {error}") from None
