"""A user's code in a model's file. The file holds only enough to know it again, and `load` is given the code."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains import GUIDES
from pbsnumba.domains.own.digests import is_comparable
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.problem import Problem
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.guarantees.methods import GENERATORS
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.search.algorithms import AUTOMATIC, PRESETS, Algorithm
from pbsnumba.search.guides import MAX_BLOCK, Batched, DomainGuide, Guide
from pbsnumba.search.learned_guide import LearnedGuide

_NAMED = GENERATORS | {AUTOMATIC.name: AUTOMATIC}
_PLAIN_OPTIONS = [("weight", float), ("weight", int), ("anytime", bool), ("focal", bool), ("reopen", bool)]
_PLAIN_OPTIONS += [("width", int), ("width", float), ("narrows", bool), ("by", str)]
_PROBED_STATES = 8
_NOISE = 1e-5  # the share by which a library's results may differ between machines


class CodeError(InputError):
    """`load` was not given the code that a model was fitted with."""


class GuideProbe(NamedTuple):
    """What a batched guide said of a few states. Its code cannot tell whether its network has been trained again."""

    states: tuple[tuple[int, ...], ...]
    goal: tuple[int, ...]
    values: tuple[float, ...]

    @classmethod
    def of(cls, guide: Batched, problem: Problem) -> GuideProbe:
        space, start = problem.space, problem.packed_start
        near = [start, *(child for _, child in space.children(start, for_this_thread(space.rules)))]
        states = space.rows(np.array(near[:_PROBED_STATES]))
        values = np.nan_to_num(guide.values(states.copy(), problem.goal))
        return cls(tuple(map(tuple, states.tolist())), tuple(problem.goal.tolist()), tuple(values.tolist()))

    def matches(self, guide: Batched) -> bool:
        values = np.nan_to_num(guide.values(np.array(self.states, np.int64), np.array(self.goal, np.int64)))
        return np.allclose(values, self.values, rtol=_NOISE, atol=0)


def stored_algorithm(algorithm: Algorithm) -> str | dict[str, Any]:
    if _NAMED.get(algorithm.name) == algorithm:
        return algorithm.name
    values = {option: getattr(algorithm, option) for option in algorithm.OPTIONS}
    return {
        "preset": algorithm.preset,
        "name": algorithm.name,
        "options": {option: value for option, value in values.items() if isinstance(value, int | float | str)},
        "code": {option: _stored_function(part.function) for option, part in algorithm.own_parts.items()},
    }


def stored_guide(guide: Guide) -> dict[str, Any]:
    if isinstance(guide, LearnedGuide):
        return {"name": guide.name, "network": guide.content()}
    if isinstance(guide, DomainGuide):
        return {"name": guide.name, "is_built_in": True}
    return (
        {"name": guide.name, "block": guide.block} if isinstance(guide, Batched) else _stored_function(guide.function)
    )


def _stored_function(function: Function) -> dict[str, Any]:
    return {"name": function.name, "digest": function.digest}


class GivenCode:
    """The algorithms and the guide that `load` was given."""

    def __init__(self, algorithms: Iterable[Algorithm], guide: Guide | None) -> None:
        self._algorithms, self._guide = list(algorithms), guide
        self.is_unsure = False  # some digest was made under another Python, and cannot be compared

    def algorithm(self, stored: str | dict[str, Any]) -> Algorithm:
        if isinstance(stored, str):
            one_of("algorithm", stored, _NAMED)
            return _NAMED[stored]
        one_of("preset", stored["preset"], PRESETS)
        for option, value in stored["options"].items():  # text could name code to run
            one_of("option", (option, type(value)), _PLAIN_OPTIONS)
        parts = {option: self._part(option, function) for option, function in stored["code"].items()}
        kind: Any = type(PRESETS[stored["preset"]])
        return kind(stored["preset"], name=stored["name"], **stored["options"], **parts)

    def guide(self, stored: dict[str, Any]) -> Guide:
        if "network" in stored:
            return LearnedGuide.from_content(stored["network"])
        if "is_built_in" in stored:
            one_of("guide", stored["name"], GUIDES)
            return DomainGuide(stored["name"])
        guide = self._guide
        if guide is None or isinstance(guide, LearnedGuide | DomainGuide):
            raise CodeError(f"the model needs its guide, {stored['name']}: pass it to load as guide=, or as --guide")
        if isinstance(guide, Batched) != ("block" in stored):
            raise CodeError(f"the model's guide, {stored['name']}, was {'not ' * ('block' not in stored)}batched")
        if isinstance(guide, Batched):
            return Batched(guide.call, whole_number("block", stored["block"], 1, MAX_BLOCK))
        self._match(stored, [guide.function])
        return guide

    def _part(self, option: str, stored: dict[str, Any]) -> Any:
        offered = [each.own_parts[option] for each in self._algorithms if option in each.own_parts]
        if not offered:
            raise CodeError(
                f"the model needs its {option}, {stored['name']}: pass the algorithm to load as algorithm= or in "
                "ladder=, or as --algorithm"
            )
        return offered[self._match(stored, [part.function for part in offered])]

    def _match(self, stored: dict[str, Any], functions: list[Function]) -> int:
        """Return the place of the stored function among some."""
        digests = [function.digest for function in functions]
        if stored["digest"] in digests:
            return digests.index(stored["digest"])
        if is_comparable(stored["digest"]):
            raise CodeError(
                f"the model was fitted with the {functions[0].role} {stored['name']}, and {functions[0].name} differs "
                "from that in its code or in a value that it reads; fit the model again"
            )
        self.is_unsure = True
        return 0
