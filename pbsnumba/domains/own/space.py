"""Problems in a user's domain."""

import inspect
import json
import math
from collections.abc import Mapping
from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import maps
from pbsnumba.domains.own import evidence, former_digest
from pbsnumba.domains.own.arrays import as_field, as_it_is_now, digest_of, field_of, large_among, rounding_of
from pbsnumba.domains.own.copying import reads_of, with_globals_of_now
from pbsnumba.domains.own.digests import versioned
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.heuristic import HeuristicLike, split_heuristic, with_heuristic
from pbsnumba.domains.own.options import Options
from pbsnumba.domains.own.rules import (
    MOVE_LIMIT,
    USUAL_MAX_H,
    WHOLE_COSTS,
    WHOLE_H,
    Declared,
    OneWordRules,
    OwnRules,
    wholeness,
)
from pbsnumba.domains.own.snapshot import snapshot_of
from pbsnumba.domains.own.translation import blaming, functions_reached, rules_class
from pbsnumba.domains.problem import Kind, Problem, Sides, Space, Traits, stand_in_options
from pbsnumba.domains.values import COST_LIMIT, numbers
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.kernels.compiling import SCRATCH_WORDS, Array, cache, is_python, jit, to_write
from pbsnumba.kernels.contract import LANE_MOVES, SCRATCH, for_this_thread

FORMAT_VERSION = 2
DIGEST = "rules digest"  # an option of a kind

_ITEM_TYPES = ("int8", "int16", "int32", "int64")
_SETTINGS = {
    "dtype": np.int64,
    "consistent": False,
    "reversible": False,
    "has_cycles": True,
    "unchecked": False,
    "state_count": 0,
    "stride": 0,
    "max_moves": None,
    "min_cost": 0,
    "max_h": USUAL_MAX_H,
}
_MOST_RANKED = 2**28  # states; past that, they are hashed
_WHOLE_COST = 1024  # taken as the dearest move; only speed depends on it

_wholeness: dict[tuple[str, bool], int] = {}


class Domain:
    """An object of your own class, ready for problems. Make it with `domain`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> class Countdown:  # its one move subtracts 1
    ...     def degree(self, state): return 1
    ...     def allows(self, state, last, move): return state[0] > 0
    ...     def cost(self, state, move): return 1
    ...     def apply(self, state, move, child): child[0] -= 1
    ...     def is_goal(self, state, goal): return state[0] == goal[0]
    ...     def heuristic(self, state, goal): return state[0] - goal[0]
    >>> pbs.domain(Countdown()).problem(start=[3]).start_h
    3.0
    """

    def __init__(self, rules: object, user_heuristic: Function | None = None) -> None:
        self.user_heuristic = user_heuristic
        self.own, self.name = as_it_is_now(rules), type(rules).__name__
        self.snapshot = snapshot_of(self.own)
        self.values = self.values_of(self.own)
        self.settings: dict[str, Any] = {name: getattr(self.own, name, usual) for name, usual in _SETTINGS.items()}
        self.item_type = np.dtype(self.settings["dtype"])
        one_of(f"{self.name}.dtype", self.item_type.name, _ITEM_TYPES)
        backward = getattr(type(self.own), "backward", None)
        self.backward = with_globals_of_now(backward) if isinstance(backward, FunctionType) else None
        self._spaces: dict[tuple[int, int], OwnSpace] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spaces": {}}

    def values_of(self, rules: object) -> dict[str, Any]:
        """Return the fields of the compiled rules."""
        return {field: field_of(rules, name) for field, name in self.snapshot.fields.items()}

    def problem(self, start: ArrayLike, goal: ArrayLike | None = None) -> Problem:
        """Return a problem in this domain.

        Parameters
        ----------
        start : array_like
            A state: up to 256 integers, or more with a smaller `dtype`, up to 2,048 with `np.int8`.
        goal : array_like, optional
            The row that `is_goal` and `heuristic` get, as long as `start`. By default zeros. A class that can be
            searched backward needs it.

        Returns
        -------
        Problem

        Raises
        ------
        InputError
            If a row has the wrong length or a value that does not fit `dtype`, or Numba cannot compile a method.
        """
        start = self.checked("the start", start)
        if goal is None and (self.settings["reversible"] or self.backward):
            raise InputError(f"{self.name} can be searched backward, so a problem needs its goal state")
        goal = np.zeros_like(start) if goal is None else self.checked("the goal", goal)
        if len(goal) != len(start):
            raise InputError(f"the start has {len(start)} values, but the goal has {len(goal)}")
        if hasattr(self.own, "list_moves") and not hasattr(self.own, "max_moves"):
            raise InputError(f"{self.name} lists its moves, so it needs max_moves: the most that a state can have")
        if not (moves := self.settings["max_moves"]):
            with blaming(f"{self.name}.degree"):
                rules = rules_class(self.snapshot, self.is_checked)(True, **self.values)
                moves = for_this_thread(rules).degree(start)
        space = self.space(len(start), max(whole_number("the number of moves", moves, 0, MOVE_LIMIT), 1))
        return with_heuristic(Problem(space, space.pack(start), space.pack(goal)), self.user_heuristic)

    def checked(self, name: str, values: object) -> Array:
        state, limits = numbers(name, values, 1, whole=True), np.iinfo(self.item_type)
        whole_number(f"the length of {name}", len(state), 1, 8 * SCRATCH_WORDS // self.item_type.itemsize)
        if state.min() < limits.min or state.max() > limits.max:
            raise InputError(f"{name} must hold {limits.min} to {limits.max}, as {self.name}.dtype is {self.item_type}")
        return state

    @cached_property
    def arrays(self) -> list[Array]:
        """Those that the object holds or its methods read."""
        held = [*self.values.values(), *getattr(self.own, "__dict__", {}).values()]
        for method in self.snapshot.methods.values():
            held += method.__globals__.values()
        return [value for value in held if isinstance(value, np.ndarray)]

    @property
    def is_checked(self) -> bool:
        return not self.settings["unchecked"]

    def space(self, length: int, moves: int) -> OwnSpace:
        if (length, moves) not in self._spaces:
            self._spaces[length, moves] = OwnSpace(self, length, moves, self.is_checked)
        return self._spaces[length, moves]

    @cached_property
    def options(self) -> Options:
        return Options(self.own)

    def __repr__(self) -> str:
        return f"<domain {self.name}>"


def domain(rules: object, *, heuristic: HeuristicLike | None = None) -> Domain:
    """Make a domain of your own, from an object whose methods give the rules.

    The object is copied, with the arrays that its methods read, so a later edit takes effect only at the next call.

    Parameters
    ----------
    rules : object
        It has the methods `degree`, `allows`, `cost`, `apply`, `is_goal` and `heuristic`, which Numba compiles. The
        manual has their contract, and the optional ones.
    heuristic : function or str, optional
        A function of (state, goal), or its "FILE.py:NAME", to use in place of the object's method. It gets two rows of
        integers, which it must not change, and returns a lower bound on the cost to go. Numba compiles it. Searches
        take it to be admissible, but not consistent; `check` tests both.

    Returns
    -------
    Domain

    Raises
    ------
    InputError
        If `rules` is a class and not an object, or lacks a method.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> class Counter:  # reach a number by adding 1 (move 0) or doubling (move 1)
    ...     def degree(self, state): return 2
    ...     def allows(self, state, last, move): return state[0] < 100
    ...     def cost(self, state, move): return 1
    ...     def apply(self, state, move, child): child[0] += state[0] if move else 1
    ...     def is_goal(self, state, goal): return state[0] == goal[0]
    ...     def heuristic(self, state, goal): return 0
    >>> with pbs.python_kernels():  # without this line, the first search takes some seconds to compile
    ...     pbs.solve(pbs.domain(Counter()).problem(start=[2], goal=[10])).moves
    (1, 0, 1)
    """
    if isinstance(rules, type):
        raise InputError(f"domain takes an object, not its class: write {rules.__name__}()")
    name, function = split_heuristic(heuristic, None)
    if name is not None:
        raise InputError(f"the heuristic of your own domain must be a function or FILE.py:NAME, not {name!r}")
    return Domain(rules, function)


class OwnSpace(Space):
    is_trusted = False

    def __init__(self, owner: Domain, length: int, moves: int, is_checked: bool) -> None:
        self.owner, self.domain, self.template = owner, owner.name, np.zeros(length, owner.item_type)
        self.row_length = length
        settings, methods = owner.settings, owner.snapshot.methods
        self.words, self.has_cycles = math.ceil(self.template.nbytes / 8), bool(settings["has_cycles"])
        count = whole_number("state_count", settings["state_count"], 0)
        if ("rank" in methods) != bool(count) and (length > 1 or not count):
            raise InputError(f"{owner.name} needs all of rank, unrank and state_count, or none of them")
        self.is_ranked = 0 < count <= _MOST_RANKED
        least = real_number("min_cost", settings["min_cost"], 0, COST_LIMIT)
        h_rounding = rounding_of(owner.arrays)
        declared = Declared(bool(settings["consistent"]), bool(settings["reversible"]), least, h_rounding)
        inner = rules_class(owner.snapshot, is_checked)(True, **owner.values)
        self.rules = (OneWordRules if self.words == 1 else OwnRules)(
            inner, self.template, moves, count * self.is_ranked, declared, evidence.blank_record(self.words)
        )
        if self.rules.in_lanes() and (self.words > 1 or moves > LANE_MOVES or "list_moves" in methods):
            raise InputError(f"in_lanes needs a state of at most 8 bytes, and at most {LANE_MOVES} numbered moves")
        if self.rules.defers() and ("list_moves" in methods or "child_heuristic" not in methods):
            raise InputError(f"{owner.name} defers, so it needs numbered moves and child_heuristic")
        has_whole_costs, all_is_whole = (
            bool(self._wholeness() & WHOLE_COSTS),
            self._wholeness() == WHOLE_COSTS + WHOLE_H,
        )
        declared = declared._replace(
            is_whole=has_whole_costs, updates_whole_h=all_is_whole and "child_heuristic" in methods
        )
        self.rules = self.rules._replace(declared=declared)
        self.traits = Traits(
            max_moves=moves,
            consistent=declared.consistent,
            max_whole_cost=_WHOLE_COST if all_is_whole else math.inf,
            max_h=real_number("max_h", settings["max_h"], 0, math.inf),
            usual_cost=least or 1.0,
            least_cost=least or 1.0,
            state_count=self.rules.state_count,
            stride=whole_number("stride", settings["stride"], 0, _MOST_RANKED),
            least_edge=least,
            cost_unit=float(has_whole_costs),
            is_symmetric=declared.reversible,
            h_rounding=h_rounding,
        )

    def _wholeness(self) -> int:
        if (key := (self.rules_type[1], is_python())) not in _wholeness:
            arguments = self.rules, np.zeros(self.words, np.int64), np.zeros(1, np.uint16), False
            _wholeness[key] = cache.probe(wholeness, arguments)
        return _wholeness[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Domain.space, (self.owner, len(self.template), self.traits.max_moves)

    @cached_property
    def for_check(self) -> Space:
        space = OwnSpace(self.owner, len(self.template), self.traits.max_moves, is_checked=True)
        space.rules = space.rules._replace(declared=space.rules.declared._replace(is_audited=False))
        return space

    def explained(self, error: Exception) -> Exception:
        if isinstance(error, evidence.ContradictionError):
            return InputError(f"{self.domain}: {evidence.filled_in(error, self.rules.evidence, self.unpack)}")
        if isinstance(error, jit.UserCodeError):
            name, _, cause = str(error).partition(": ")
            functions = functions_reached(self.owner.snapshot, self.owner.snapshot.methods)
            place = next((jit.place_of(each) for each in functions if each.__qualname__ == name), name)
            return jit.UserCodeError(f"{place}: {cause}")
        if isinstance(error, InputError):
            return error
        cause = f"{type(error).__name__}: {error}"
        return jit.UserCodeError(f"a method of {self.domain} raised {cause}; `check` finds the line and the state")

    def sides(self, start: Array) -> Sides:
        rules = self.rules
        if self.owner.backward:
            rules = rules._replace(inner=type(rules.inner)(True, **self._backward_values(start)))
            if jit.type_of(rules) != jit.type_of(self.rules):
                raise InputError(f"{self.domain}.backward must return an object with attributes of the same types")
        elif not self.traits.is_symmetric:
            raise InputError(f"{self.domain} cannot be searched backward: it is not reversible, and has no backward")
        with self.explaining():
            if for_this_thread(rules).heuristic(start, start) != 0:
                raise InputError(f"to search backward, {self.domain}.heuristic must aim at whichever goal it is given")
        return Sides(self.rules, rules, is_shared=False)

    def _backward_values(self, start: Array) -> dict[str, Any]:
        assert self.owner.backward
        with blaming(f"{self.domain}.backward"):
            back = self.owner.backward(self.owner.own, self.unpack(start[None])[0])
        if type(back).__name__ != self.domain:
            raise InputError(f"{self.domain}.backward must return a {self.domain}")
        return self.owner.values_of(back)

    def backward_kind(self, start: Array) -> Kind:
        return _described(self._backward_values(start)) if self.owner.backward else {}

    def require_sound(self, goals: Array) -> None:
        """Try the goal itself, where no audit would."""
        is_only_goal = self.traits.is_symmetric or self.owner.backward
        if hasattr(self, "_has_tried_goal") or not len(goals):
            return
        if not is_only_goal and (self.owner.is_checked or not goals[0].any()):
            return  # the array may not be a state, and the audits will meet the real goals
        with blaming(f"{self.domain}, at the goal"), self.explaining():
            rules = for_this_thread(self.rules)
            is_goal = rules.is_goal(goals[0], goals[0])
            if (is_goal or is_only_goal) and (h := rules.heuristic(goals[0], goals[0])):
                raise InputError(f"heuristic is {h:g} there, where it must be 0")
        self._has_tried_goal = True

    @cached_property
    def kind(self) -> Kind:
        """Its options count if any method reads them, as `generate` may."""
        owner = self.owner
        members = [member for name, member in inspect.getmembers_static(type(owner.own)) if name != "__init__"]
        read = {name for each in members if isinstance(each, FunctionType) for name in reads_of(each).of_self}
        item_types = [value.dtype.name for value in owner.values.values() if isinstance(value, np.ndarray)]
        code = self._with_settings(" ".join([owner.snapshot.digest, *item_types]))
        return self._kind(owner.values, read) | {DIGEST: versioned(code)}

    def kind_as_in(self, stored: Mapping[str, list[str | int]]) -> Kind:
        if former_digest.OPTION not in stored:
            return self.kind
        known = (kind for kind in self._former_kinds if kind[former_digest.OPTION] in stored[former_digest.OPTION])
        return next(known, next(iter(self._former_kinds), self.kind) | {former_digest.OPTION: self.kind[DIGEST]})

    @cached_property
    def _former_kinds(self) -> list[Kind]:
        own, options = self.owner.own, set(self.owner.options.stored)
        if snapshot_of(own).digest != self.owner.snapshot.digest:  # the class is no longer the one of these problems
            return []
        return [
            self._kind({field: as_field(getattr(own, name)) for field, name in fields.items()}, options)
            | {former_digest.OPTION: self._with_settings(digest)}
            for fields, digest in former_digest.former_digests(own)
        ]

    def _kind(self, values: dict[str, Any], options: set[str]) -> Kind:
        stored = self.owner.options.stored.items()
        plain = {name: value for name, value in stored if name in options and not isinstance(value, dict | list)}
        return _described(values | {name: plain[name] for name in plain if name not in values}) | {
            "state length": len(self.template)
        }

    def _with_settings(self, code: str) -> str:
        traits = self.traits
        settings = [traits.consistent, traits.max_h, traits.least_edge, traits.state_count, traits.is_symmetric]
        settings += [self.has_cycles, self.template.itemsize]
        return maps.digest(np.frombuffer(code.encode(), np.uint8), np.array(settings, float))

    def choices(self) -> Kind:
        return {}

    def pack(self, state: Array) -> Array:
        words = np.zeros(self.words, np.int64)
        to_write(words, self.template)[:] = state
        return words

    def unpack(self, states: Array) -> Array:
        return np.ascontiguousarray(states).view(self.template.dtype)[:, : len(self.template)].astype(np.int64)

    def pack_row(self, row: Array, goal: Array) -> Array:
        return self.pack(self.owner.checked("it", row))

    def name_moves(self, moves: Array) -> list[Any]:
        return list(map(getattr(self.owner.own, "name_move", int), moves.tolist()))

    def text(self, start: Array, goal: Array) -> str:
        start_values, goal_values = self.unpack(np.array([start, goal])).tolist()
        options = self.owner.options
        head = {
            "format_version": FORMAT_VERSION,
            "domain": self.domain,
            "options": options.stored,
            "lost": options.lost,
        }
        return json.dumps(head | {"start": start_values, "goal": goal_values}) + "\n"

    def tables(self) -> list[Array]:
        return large_among(self.owner.arrays)

    def shared_files(self) -> dict[str, bytes]:
        return self.owner.options.files()

    def small_options(self) -> dict[str, Any]:
        return stand_in_options(self.traits)


def _described(values: dict[str, Any]) -> Kind:
    return {name: _description(name, value) for name, value in values.items()}


def _description(name: str, value: Any) -> str | int:
    if not isinstance(value, np.ndarray):
        return value if type(value) is int else str(value)
    is_scratch = name == SCRATCH and value.flags.writeable
    return "x".join(map(str, value.shape)) if is_scratch else digest_of(value)
