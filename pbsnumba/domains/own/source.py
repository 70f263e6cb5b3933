"""A user's class as `generate` and `read` see a domain, and finding that class by its name."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pbsnumba.domains.own.arrays import as_it_is_now
from pbsnumba.domains.own.heuristic import without_note
from pbsnumba.domains.own.options import parameters_of, restored
from pbsnumba.domains.own.references import find
from pbsnumba.domains.own.space import FORMAT_VERSION, Domain
from pbsnumba.domains.own.translation import blaming
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import FileError, InputError, one_of
from pbsnumba.files import read_text


class Source:
    def __init__(self, domain: object) -> None:
        self._own = find(domain) if isinstance(domain, str) else domain.own if isinstance(domain, Domain) else domain
        self._class = self._own if isinstance(self._own, type) else type(self._own)
        self.user_heuristic = domain.user_heuristic if isinstance(domain, Domain) else None
        self.SUFFIXES = (".in", *getattr(self._own, "suffixes", ()))

    @property
    def takes_heuristic(self) -> bool:
        """Whether the class has an option of that name, which then gets whatever is passed."""
        return self._own is self._class and "heuristic" in parameters_of(self._class)

    def _object(self, options: dict[str, Any]) -> object:
        if self._own is not self._class:
            if options:
                raise InputError(f"options go with the class {self._class.__name__}, not with an object of it")
            return self._own
        for name in options:
            one_of("domain option", name, parameters_of(self._class))
        with blaming(f"{self._class.__name__}(…)"):
            return self._class(**options)

    def _object_and_domain(self, options: dict[str, Any]) -> tuple[Any, Domain]:
        """The object's `generate` and `read` may change its arrays, and the domain's are frozen."""
        changeable = as_it_is_now(self._object(options), np.copy)
        return changeable, Domain(changeable)

    def generate(self, random: np.random.Generator, **options: Any) -> Iterator[Problem]:
        maker, domain = self._object_and_domain(options)
        if not hasattr(maker, "generate"):
            raise InputError(f"{domain.name} lacks the method generate(self, random)")
        while True:
            with blaming(f"{domain.name}.generate"):
                made = maker.generate(random)
            yield _problem(domain, made)

    def read(self, paths: list[Path], **options: Any) -> Iterator[Problem]:
        domains: dict[str, tuple[Any, Domain]] = {}

        def domain_with(stored: dict[str, Any], folder: Path) -> tuple[Any, Domain]:
            if (key := json.dumps(stored)) not in domains:
                wanted = stored.keys() - options.keys() if self._own is self._class else ()
                kept = {name: restored(stored[name], folder) for name in wanted}
                domains[key] = self._object_and_domain(kept | options)
            return domains[key]

        for path in paths:
            if (stored := _stored(path)) is not None:
                yield replace(self._stored_problem(path, stored, options, domain_with), name=path.name)
                continue
            reader, domain = domain_with({}, path.parent)
            if not hasattr(reader, "read"):
                raise FileError(f"{path}: `write` did not make this file, and {domain.name} has no read(self, path)")
            with blaming(f"{path}: {domain.name}.read"):
                found = [_problem(domain, each) for each in reader.read(path)]
            if not found:
                raise FileError(f"{path}: {domain.name}.read found no problems")
            for number, problem in enumerate(found, 1):
                yield replace(problem, name=path.name + f":{number}" * (len(found) > 1))

    def _stored_problem(self, path: Path, stored: dict[str, Any], options: dict[str, Any], domain_with: Any) -> Problem:
        try:
            if stored["format_version"] not in range(1, FORMAT_VERSION + 1):
                raise InputError(f"the format version {stored['format_version']} needs a newer pbsnumba")
            if stored["domain"] != self._class.__name__:
                raise InputError(f"the problem is of {stored['domain']}, not {self._class.__name__}")
            if self._own is self._class and (lost := set(stored["lost"]) - options.keys()):
                raise InputError(f"the file could not hold the option {min(lost)}, so it must be given")
            return domain_with(stored["options"], path.parent)[1].problem(stored["start"], stored["goal"])
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise FileError(
                f"{path}: {error if isinstance(error, InputError) else f'it is damaged: {error!r}'}"
            ) from None


def _stored(path: Path) -> dict[str, Any] | None:
    """Return the content of a file that `write` has made."""
    if path.suffix.lower() != ".in" or "format_version" not in (text := without_note(read_text(path)))[:100]:
        return None
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise FileError(f"{path}: it is damaged: {error}") from None


def _problem(domain: Domain, made: Any) -> Problem:
    if isinstance(made, Problem):
        return made
    has_goal = isinstance(made, tuple) and len(made) == 2 and np.ndim(made[0]) > 0
    return domain.problem(*made) if has_goal else domain.problem(made)
