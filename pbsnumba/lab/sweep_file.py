"""What a sweep asks for: sets of problems, and settings to run on each. All of it is checked before anything runs."""

import contextlib
import itertools
import math
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pbsnumba.domains import FILE_OPTIONS, catalog
from pbsnumba.domains.own.references import is_reference, resolved
from pbsnumba.domains.problem import CHOICES, Problem, check_problems
from pbsnumba.errors import FileError, InputError, one_of, whole_number
from pbsnumba.files import PathLike, read_text
from pbsnumba.lab.setting import CODE_KEYS, LIMITS, MODEL_KEYS, SEARCH_KEYS, Setting, setting_of, shown
from pbsnumba.search.guides import is_saved_guide

RUN_LIMIT = 5_000_000
SETTING_LIMIT = 10_000

_WHICH = ("count", "seed", "path", "name")  # the keys that say which problems, not of what kind


class ProblemSet:
    """A [problems] or [training] table, or a list of problems."""

    def __init__(self, table: Any, folder: Path) -> None:
        self._made: dict[tuple[tuple[str, Any], ...], Sequence[Problem]] = {}
        if not isinstance(table, Mapping):
            self._made[()], self.table = check_problems(table), {}
            self.name, self.count = self._made[()][0].domain if len(table) else "", len(table)
            return
        self.table = table = dict(table)
        if "domain" not in table or ("path" in table) == ("count" in table):
            raise InputError("it needs a domain, and either a count (with a seed) or a path")
        if "path" in table and "seed" in table:
            raise InputError("a seed is for generated problems, so it cannot go with a path")
        self.count = whole_number("count", table.get("count", 1), 1, RUN_LIMIT)
        paths = table.get("path", [])
        self.paths = paths if isinstance(paths, list) else [paths]
        if not all(isinstance(path, str | os.PathLike) for path in self.paths):
            raise InputError(f"path must be a file or a folder, or a list of them, not {paths!r}")
        self.domain, self.folder = _beside(folder, table["domain"]), folder
        self.options = {key.replace("-", "_"): table[key] for key in table if key not in ("domain", *_WHICH)}
        self.options |= {key: folder / value for key in FILE_OPTIONS if isinstance(value := table.get(key), str)}
        self.options |= {"heuristic": _beside(folder, table["heuristic"])} if "heuristic" in table else {}
        self.name = str(table.get("name", "")).strip()

    @property
    def origin(self) -> dict[str, Any]:
        """The columns that say where the problems came from."""
        if "count" in self.table:
            return {"seed": self.table.get("seed", 0)}
        return {"path": " ".join(map(str, self.paths))} if self.table else {}

    def problems(self, choices: dict[str, Any]) -> Sequence[Problem]:
        """`choices` are a setting's heuristic and cost."""
        if (key := tuple(choices.items())) not in self._made:
            if not self.table:
                raise InputError("a list of problems has its heuristic and cost already, so a run cannot choose them")
            options = self.options | choices
            if "count" in self.table:
                self._made[key] = catalog.generate(self.domain, self.count, self.table.get("seed", 0), **options)
            else:
                self._made[key] = catalog.read(self.domain, [self.folder / path for path in self.paths], **options)
        if not len(self._made[key]):
            raise InputError("there are no problems")
        return self._made[key]


def _beside(folder: Path, value: Any) -> Any:
    """The file of FILE.py:NAME is found from the sweep's own folder, and so is a saved guide."""
    is_file = is_saved_guide(value) or (is_reference(value) and value.rpartition(":")[0].endswith(".py"))
    return str(folder / value) if is_file else value


class Sweep(NamedTuple):
    sets: list[tuple[ProblemSet, ProblemSet | None]]  # each with its training problems
    settings: list[Setting]
    place: str  # to begin an error with


@contextlib.contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{place}: {error}") from None


def read_sweep(source: PathLike | Mapping[str, Any]) -> Sweep:
    content: Any = source
    place, folder = "the sweep", Path()
    if isinstance(source, str | os.PathLike):
        place, folder = os.fspath(source), Path(source).parent
        try:
            content = tomllib.loads(read_text(Path(source)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise FileError(f"{place}: this is not TOML: {error}") from None
    with at(place):
        if not isinstance(content, Mapping):
            raise InputError(f"expected a TOML file or a dict, not a {type(content).__name__}")
        for key in content:
            one_of("table", key, ("problems", "training", "limits", "runs"))
        if not content.get("problems") or not content.get("runs"):
            raise InputError("it needs [problems], and at least one [[runs]]")
    with at(f"{place}, [limits]"):
        limits = _table(content.get("limits", {}), LIMITS)
    settings = _settings(content["runs"], limits, place, folder)
    tables, sets = content["problems"], []
    for table in tables if isinstance(tables, list) and isinstance(tables[0], Mapping) else [tables]:
        with at(f"{place}, [problems]"):
            tests = ProblemSet(table, folder)
        with at(f"{place}, [training]"):
            is_needed = any(setting.promise for setting in settings)
            sets.append((tests, _training(content.get("training"), tests, folder) if is_needed else None))
    with at(place):
        whole_number("the number of runs", sum(tests.count for tests, _ in sets) * len(settings), 0, RUN_LIMIT)
    return Sweep(sets, settings, place)


def _table(table: object, keys: Sequence[str]) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of keys and values, not {table!r}")
    values = {str(key).replace("-", "_"): value for key, value in table.items()}
    for key in values:
        one_of("key", key, keys)
    return values


def _training(table: Any, tests: ProblemSet, folder: Path) -> ProblemSet:
    """It takes the domain and the options of the problems, unless it gives its own, and by default the next seed."""
    if table is None:
        raise InputError("a run with a delta is fitted on this table, and there is none")
    if isinstance(table, Mapping):
        inherited = {key: value for key, value in tests.table.items() if key not in _WHICH}
        if "count" in table:
            inherited["seed"] = whole_number("seed", tests.table.get("seed", 0), 0) + 1
        table = inherited | dict(table)
    training = ProblemSet(table, folder)
    if training.origin and training.origin == tests.origin:
        raise InputError("its seed or path is that of [problems], so a model would be tested on what it was fitted on")
    return training


def _settings(runs: Any, limits: dict[str, Any], place: str, folder: Path) -> list[Setting]:
    settings: dict[str, Setting] = {}
    for number, run in enumerate(runs if isinstance(runs, list) else [runs], 1):
        with at(f"{place}, [[runs]] {number}"):
            table = _table(run, list(dict.fromkeys(["name", *SEARCH_KEYS, *MODEL_KEYS, *CHOICES, *LIMITS])))
            name = table.pop("name", None)
            lists = {key: _alternatives(key, value, folder) for key, value in table.items()}
            if empty := [key for key, values in lists.items() if not values]:
                raise InputError(f"{empty[0]} is an empty list")
            whole_number(
                "the number of settings", len(settings) + math.prod(map(len, lists.values())), 1, SETTING_LIMIT
            )
            for chosen in itertools.product(*lists.values()):
                values = dict(zip(lists, chosen, strict=True))
                told = {key: shown(values[key]) for key in values if name is None or len(lists[key]) > 1}
                setting = _setting(_label(name, told), limits | values)
                if settings.setdefault(setting.label, setting).values != setting.values:
                    raise InputError(f"two different runs are named {setting.label!r}")
    return list(settings.values())


def _alternatives(key: str, value: Any, folder: Path) -> list[Any]:
    """A list gives a setting for each item, unless it is a ladder. A user's file is run once for them all."""
    items = value if isinstance(value, list | tuple) and key != "ladder" else [value]
    if key == "ladder" and isinstance(value, list | tuple):
        return [[resolved(_beside(folder, rung)) for rung in value]]
    return [resolved(_beside(folder, item)) if key in CODE_KEYS else item for item in items]


def _label(name: object, values: dict[str, Any]) -> str:
    titles = [str(values[key]) for key in ("method", "algorithm", "generator") if key in values]
    untitled = "calibrated" if "ladder" in values else "auto" if "delta" in values else "default"
    title = [str(name), *titles] if name is not None else titles or [untitled]
    rest = [f"{key}={value}" for key, value in values.items() if key not in ("method", "algorithm", "generator")]
    return " ".join(title + rest).strip()  # as results.csv is read


def _setting(label: str, values: dict[str, Any]) -> Setting:
    for key, value in values.items():
        if not isinstance(value, str | int | float) and key not in CODE_KEYS:
            raise InputError(f"{key} must be a number, a word, or a list of them, not {value!r}")
    return setting_of(label, values)
