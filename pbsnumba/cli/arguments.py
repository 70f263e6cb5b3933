"""The arguments that commands share, and what they stand for."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import pbsnumba as pbs
from pbsnumba.domains import FILE_OPTIONS, NAMES
from pbsnumba.errors import InputError, byte_size

_LEAST_TRANSLATION_SECONDS, _LEAST_TRANSLATION_BYTES = 2.0, 1e8  # which even a tiny task may need
_TRUTHS = {"true": True, "false": False}
_OPTIONS_HELP = (
    "The domain's options: --heuristic (a name, or FILE.py:NAME), --cost and these. pancake: --size. "
    "grid: --map --free --connectivity --size --map-seed. vacuum: --size --walls --dirt --maze true. "
    "dockyard: --locations --containers --misplaced. tiles: --size --goal (the tiles, blank-last or snail). "
    "rubik and tree: --depth. graph: --graph --edge-weight --directed false --coordinates --size --graph-seed. "
    "planning: --domain-file --translate-time-limit --translate-memory-limit. "
    "Files of pancakes or tiles: --header true or false, for a first row such as 0,1,2,3."
)
ALGORITHMS_HELP = (
    "A name such as astar, jps, wastar, dps, apts, beam, mm or idastar; an unknown name lists them all. "
    "Or your own, as FILE.py:NAME."
)
METHODS_HELP = (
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
Guide = Annotated[
    str | None,
    Parameter(help="An estimate of the cost to go that orders the search: FILE.py:NAME, a saved guide, or ff."),
]
Worst = Annotated[
    float | None, Parameter(help="A certain cap: no solution costs over (1 + worst) times the optimal one.")
]
Costs = Annotated[
    str | None,
    Parameter(
        help="Known optimal costs: published, for those in the problems' files; or a saved sample of the problems."
    ),
]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler, whose workers are to search.")]


@Parameter(name="*")
@dataclass(frozen=True)
class Resources:
    time_limit: Annotated[float | None, Parameter(help="Seconds for each search.")] = None
    memory_limit: Annotated[str | None, Parameter(help="For all searches together, such as 500MB or 2GiB.")] = None
    expansion_limit: Annotated[int | None, Parameter(help="Expansions for each search.")] = None
    threads: Annotated[int | None, Parameter(help="By default, one for each processor.")] = None


ALL_RESOURCES = Resources()


def with_translation_limits(domain: str, options: dict[str, str], resources: Resources) -> dict[str, str]:
    """A search's limits hold for the translation of PDDL too, unless that has its own."""
    limits = dict[str, str]()
    if domain == "planning" and resources.time_limit is not None:
        limits["translate_time_limit"] = str(max(resources.time_limit, _LEAST_TRANSLATION_SECONDS))
    if domain == "planning" and resources.memory_limit is not None:
        most = byte_size("memory_limit", resources.memory_limit)
        limits["translate_memory_limit"] = str(max(most, _LEAST_TRANSLATION_BYTES))
    return limits | options


def read_or_generate(
    domain: str, paths: tuple[Path, ...], count: int | None, usual_count: int, seed: int, options: dict[str, str]
) -> list[pbs.Problem]:
    if paths and count is not None:
        raise InputError("--count is for generated problems, so it cannot go with a PATH")
    if paths:
        return read(domain, paths, options)
    return pbs.generate(domain, usual_count if count is None else count, seed, **typed(options))


def read(domain: str, paths: tuple[Path, ...], options: dict[str, str]) -> list[pbs.Problem]:
    if not paths:
        raise InputError("name a PATH: a problem file, or a folder of them")
    return pbs.read(domain, paths, **typed(options))


def typed(options: dict[str, str]) -> dict[str, Any]:
    """Turn the domain's options into keywords, with numbers and sizes such as 300x200 as Python has them."""
    from pbsnumba.domains.text import is_number

    keywords: dict[str, Any] = {}
    for name, text in options.items():
        if name in ("domain", "path", "count", "seed"):
            raise InputError(f"this command has no option --{name}")
        parts = text.split("," if name == "free" else "x")
        values = [float(part) for part in parts] if name not in FILE_OPTIONS and all(map(is_number, parts)) else []
        numbers = tuple(int(value) if value.is_integer() else value for value in values)
        word = _TRUTHS.get(text.lower(), text) if name not in FILE_OPTIONS else text
        keywords[name.replace("-", "_")] = word if not numbers else numbers[0] if len(numbers) == 1 else numbers
    return keywords


def check_writable(folder: Path) -> None:
    """Find out before the long work, not after it."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def costs_from(text: str | None) -> Any:
    if text is None or text == "published":
        return text
    if not isinstance(sample := pbs.load(text), pbs.Sample):
        raise InputError(f"{text} holds no sample")
    return sample
