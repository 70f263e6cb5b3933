"""Problems in a user's domain."""

import copy
import inspect
import json
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.own.rules import OneWordRules, OwnRules, is_whole
from pbsnumba.domains.own.translation import as_field, blaming, translate
from pbsnumba.domains.problem import Kind, Problem, Sides, Space, Traits
from pbsnumba.domains.values import COST_LIMIT, numbers
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels import cache, jit
from pbsnumba.kernels.contract import LANE_MOVES
from pbsnumba.kernels.jit import SCRATCH_WORDS, Array, to_write

FORMAT_VERSION = 1
MOVE_LIMIT = 65_000

_ITEM_TYPES = ("int8", "int16", "int32", "int64")
_MOST_RANKED = 2**28  # states; past that, they are hashed
_WHOLE_COST = 1024  # taken as the dearest move; only speed depends on it

_wholeness: dict[str, bool] = {}


class Domain:
    """An object of your own class, ready for problems. Make it with `domain`."""

    def __init__(self, rules: object, checks_bounds: bool = False) -> None:
        self.own, self.name, self.checks_bounds = _as_it_is_now(rules), type(rules).__name__, checks_bounds
        self.inner, self.code = translate(self.own, checks_bounds)
        self.item_type = np.dtype(self.setting("dtype", np.int64))
        one_of(f"{self.name}.dtype", self.item_type.name, _ITEM_TYPES)
        self._spaces: dict[tuple[int, int], OwnSpace] = {}

    def setting(self, name: str, default: Any) -> Any:
        return getattr(self.own, name, default)

    def problem(self, start: ArrayLike, goal: ArrayLike | None = None) -> Problem:
        """Return a problem. `goal` is handed to `is_goal` and `heuristic`; without one, they get zeros."""
        start = self._checked("the start", start)
        if goal is None and (self.setting("reversible", False) or hasattr(self.own, "backward")):
            raise InputError(f"{self.name} can be searched backward, so a problem needs its goal state")
        goal = np.zeros_like(start) if goal is None else self._checked("the goal", goal)
        if len(goal) != len(start):
            raise InputError(f"the start has {len(start)} values, but the goal has {len(goal)}")
        if hasattr(self.own, "list_moves") and not hasattr(self.own, "max_moves"):
            raise InputError(f"{self.name} lists its moves, so it needs max_moves: the most that a state can have")
        if not (moves := self.setting("max_moves", None)):
            with blaming(f"{self.name}.degree"):
                moves = self.inner.degree(start)
        space = self.space(len(start), max(whole_number("the number of moves", moves, 0, MOVE_LIMIT), 1))
        return Problem(space, space.pack(start), space.pack(goal))

    def _checked(self, name: str, values: object) -> Array:
        state, limits = numbers(name, values, 1, whole=True), np.iinfo(self.item_type)
        whole_number(f"the length of {name}", len(state), 1, 8 * SCRATCH_WORDS // self.item_type.itemsize)
        if state.min() < limits.min or state.max() > limits.max:
            raise InputError(f"{name} must hold {limits.min} to {limits.max}, as {self.name}.dtype is {self.item_type}")
        return state

    def space(self, length: int, moves: int) -> "OwnSpace":
        if (length, moves) not in self._spaces:
            self._spaces[length, moves] = OwnSpace(self, length, moves)
        return self._spaces[length, moves]

    @cached_property
    def options(self) -> dict[str, Any]:
        """The class's arguments, found again as attributes. One that is not kept, or is not plain, is left out."""
        names = [name for name in parameters_of(type(self.own)) if hasattr(self.own, name)]
        return {name: plain for name in names if (plain := _plain(getattr(self.own, name))) is not NotImplemented}

    def __repr__(self) -> str:
        return f"<domain {self.name}>"


def _as_it_is_now(rules: object) -> object:
    """Copy the object and its arrays, so that a later change to them alters no problem. A read-only array is shared."""
    attributes = getattr(rules, "__dict__", {}).values()
    shared = [each for each in attributes if as_field(each) is None or _is_read_only(each)]
    return copy.deepcopy(rules, {id(each): each for each in shared})


def _is_read_only(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable


def parameters_of(cls: type) -> list[str]:
    found = inspect.signature(cls).parameters.values()
    return [each.name for each in found if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]


def _plain(value: Any) -> Any:
    """Return a value as JSON can hold it."""
    if isinstance(value, np.ndarray):
        return {"array": value.tolist(), "dtype": value.dtype.name} if value.dtype.kind in "biuf" else NotImplemented
    if isinstance(value, list | tuple):
        items = list(map(_plain, value))
        return NotImplemented if any(item is NotImplemented for item in items) else items
    value = value.item() if isinstance(value, np.generic) else value
    return value if value is None or isinstance(value, str | int | float) else NotImplemented


def domain(rules: object) -> Domain:
    """Return a domain of your own, from an object with the methods of the contract. Pose problems with `.problem`."""
    if isinstance(rules, type):
        raise InputError(f"domain takes an object, not its class: write {rules.__name__}()")
    return Domain(rules)


class OwnSpace(Space):
    def __init__(self, owner: Domain, length: int, moves: int) -> None:
        self.owner, self.domain, self.template = owner, owner.name, np.zeros(length, owner.item_type)
        self.words, self.has_cycles = math.ceil(self.template.nbytes / 8), bool(owner.setting("has_cycles", True))
        count = whole_number("state_count", owner.setting("state_count", 0), 0)
        if hasattr(owner.own, "rank") != bool(count) and (length > 1 or not count):
            raise InputError(f"{owner.name} needs all of rank, unrank and state_count, or none of them")
        self.is_ranked = 0 < count <= _MOST_RANKED
        self.rules = (OneWordRules if self.words == 1 else OwnRules)(
            owner.inner, self.template, moves, count * self.is_ranked
        )
        if self.rules.in_lanes() and (self.words > 1 or moves > LANE_MOVES or hasattr(owner.own, "list_moves")):
            raise InputError(f"in_lanes needs a state of at most 8 bytes, and at most {LANE_MOVES} numbered moves")
        if self.rules.defers() and (hasattr(owner.own, "list_moves") or not hasattr(owner.own, "child_heuristic")):
            raise InputError(f"{owner.name} defers, so it needs numbered moves and child_heuristic")
        least = real_number("min_cost", owner.setting("min_cost", 0), 0, COST_LIMIT)
        self.traits = Traits(
            max_moves=moves,
            consistent=bool(owner.setting("consistent", False)),
            max_whole_cost=_WHOLE_COST if self._is_whole() else math.inf,
            max_h=real_number("max_h", owner.setting("max_h", 1023), 0, math.inf),
            usual_cost=least or 1.0,
            least_cost=least or 1.0,
            state_count=self.rules.state_count,
            stride=whole_number("stride", owner.setting("stride", 0), 0, _MOST_RANKED),
            least_edge=least,
            cost_unit=float(self._is_whole()),
            is_symmetric=bool(owner.setting("reversible", False)),
        )

    def _is_whole(self) -> bool:
        if self.rules_type[1] not in _wholeness:
            arguments = self.rules, np.zeros(self.words, np.int64), np.zeros(1, np.uint16), False
            _wholeness[self.rules_type[1]] = bool(cache.load(is_whole, arguments)(*arguments))
        return _wholeness[self.rules_type[1]]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self.owner.own, self.kind, len(self.template), self.traits.max_moves)

    @cached_property
    def with_bounds_checked(self) -> Space:
        return _rebuild(self.owner.own, self.kind, len(self.template), self.traits.max_moves, checks_bounds=True)

    def sides(self, start: Array) -> Sides:
        own, rules = self.owner.own, self.rules
        if hasattr(own, "backward"):
            back = own.backward(self.unpack(start[None])[0])
            rules = rules._replace(inner=translate(back, self.owner.checks_bounds)[0] if type(back) is type(own) else 0)
            if jit.type_of(rules) != jit.type_of(self.rules):
                raise InputError(
                    f"{self.domain}.backward must return a {self.domain} with attributes of the same types"
                )
        elif not self.traits.is_symmetric:
            raise InputError(f"{self.domain} cannot be searched backward: it is not reversible, and has no backward")
        if rules.heuristic(start, start) != 0:
            raise InputError(f"to search backward, {self.domain}.heuristic must aim at whichever goal it is given")
        return Sides(self.rules, rules, is_shared=False)

    def require_sound(self, goals: Array) -> None:
        """A search looks for goals only where h is 0."""
        if hasattr(self, "_has_tried_goal") or not len(goals):
            return
        with blaming(f"{self.domain}, at the goal"):
            if goals[0].any() and self.rules.is_goal(goals[0], goals[0]):  # zeros may not be a state
                if h := self.rules.heuristic(goals[0], goals[0]):
                    raise InputError(f"heuristic is {h:g} there, where it must be 0")
                self._has_tried_goal = True

    @cached_property
    def kind(self) -> Kind:
        inner, traits = self.owner.inner, self.traits
        values = dict(zip(inner._fields[1:], inner[1:], strict=True))
        for name, value in self.owner.options.items():
            if not isinstance(value, dict | list):
                values.setdefault(name, value)  # the rules hold the value that searches use
        kind = {name: _described(value) for name, value in values.items()}
        settings = [traits.consistent, traits.max_h, traits.least_edge, traits.state_count, traits.is_symmetric]
        settings += [self.has_cycles, self.template.itemsize]
        code = maps.digest(np.frombuffer(self.owner.code.encode(), np.uint8), np.array(settings, float))
        return kind | {"state length": len(self.template), "code digest": code}

    def choices(self) -> Kind:
        return {}

    def pack(self, state: Array) -> Array:
        words = np.zeros(self.words, np.int64)
        to_write(words, self.template)[:] = state
        return words

    def unpack(self, states: Array) -> Array:
        return np.ascontiguousarray(states).view(self.template.dtype)[:, : len(self.template)].astype(np.int64)

    def name_moves(self, moves: Array) -> list[Any]:
        return list(map(self.owner.setting("name_move", int), moves.tolist()))

    def text(self, start: Array, goal: Array) -> str:
        start_values, goal_values = self.unpack(np.array([start, goal])).tolist()
        lost = [name for name in parameters_of(type(self.owner.own)) if name not in self.owner.options]
        head = {"format_version": FORMAT_VERSION, "domain": self.domain, "options": self.owner.options, "lost": lost}
        return json.dumps(head | {"start": start_values, "goal": goal_values}) + "\n"

    def small_options(self) -> dict[str, Any]:
        """A model must open without the user's code, and its `kind` already tells if that has changed."""
        is_whole = self.traits.max_whole_cost < math.inf
        if self.is_ranked:
            return {"domain": "grid", "size": 128, "connectivity": 4 if is_whole else 8}
        return {"domain": "tiles", "cost": "heavy" if is_whole else "sqrt"}


def _described(value: object) -> str | int:
    return maps.digest(value) if isinstance(value, np.ndarray) else value if type(value) is int else str(value)


def _rebuild(rules: object, kind: Kind, length: int, moves: int, checks_bounds: bool = False) -> OwnSpace:
    space = Domain(rules, checks_bounds).space(length, moves)
    if space.kind != kind:
        raise InputError(f"{space.domain} has changed since these problems were made; make them again")
    return space
