"""`heuristic=` as a user's function, on any domain."""

import math
import re
import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from pbsnumba.domains.own import evidence
from pbsnumba.domains.own.arrays import large_among, rounding_of
from pbsnumba.domains.own.functions import Function, require_state_and_goal
from pbsnumba.domains.own.heuristic_rules import (
    ROW_LIMIT,
    FixedGoal,
    HeuristicRules,
    PackedGoal,
    TwoWayRules,
    caller_of,
    returns_integers,
)
from pbsnumba.domains.own.references import is_reference, resolved
from pbsnumba.domains.own.rules import USUAL_MAX_H, Declared
from pbsnumba.domains.problem import (
    RULES_ERRORS,
    Kind,
    Prices,
    Problem,
    Problems,
    Sides,
    Space,
    Traits,
    stand_in_options,
)
from pbsnumba.errors import FileError, InputError, whole_number
from pbsnumba.kernels.compiling import Array, UserCodeError, is_python, jit
from pbsnumba.kernels.compiling.cache import probe
from pbsnumba.kernels.contract import for_this_thread

HeuristicLike = str | Callable[..., float] | Function  # a built-in one's name, FILE.py:NAME, or a function

DIGEST = "heuristic digest"  # an option of a kind

_NOTE = "# heuristic: the function {}, which `read` must be given again\n"  # a comment to every domain's reader
_NOTED = re.compile(re.escape(_NOTE.rstrip()).replace(r"\{\}", r"(\w+)"))
_TRIED_GOALS = 64
_HEAD_BYTES = 4096  # of a file, in which the note is looked for

_lock = threading.RLock()
_spaces = weakref.WeakValueDictionary[tuple[int, str, str], "HeuristicSpace"]()


def is_function(heuristic: object) -> bool:
    return isinstance(heuristic, Function) or callable(heuristic) or is_reference(heuristic)


def split_heuristic(heuristic: Any, plain: str | None) -> tuple[Any, Function | None]:
    """Return the built-in heuristic to make a space with, and the user's function if there is one.

    `plain` is the built-in one that is quickest to prepare. FILE.py:NAME is run, so it must never come from a file.
    """
    if not is_function(heuristic):
        return heuristic, None
    function = heuristic if isinstance(heuristic, Function) else Function("heuristic", resolved(heuristic))
    require_state_and_goal(function)
    return plain, function


def with_heuristic[Posed: (Problem, Problems)](posed: Posed, function: Function | None) -> Posed:
    """Return the same problems with a user's heuristic, if there is one."""
    return posed if function is None else replace(posed, space=space_with(posed.space.base, function))


def space_with(base: Space, function: Function) -> HeuristicSpace:
    """Problems that shared a space still do, so that a kernel can take them in one call."""
    with _lock:
        if (space := _spaces.get(key := (id(base), function.name, function.digest))) is None:
            space = _spaces[key] = HeuristicSpace(base, function)
        return space


def without_note(text: str) -> str:
    """Return a problem's text as its domain wrote it."""
    return _NOTED.sub("", text, count=1).lstrip()


def refuse_noted(text: str) -> None:
    """A problem that had a user's heuristic must not silently get a built-in one."""
    if noted := _NOTED.search(text):
        raise InputError(f"its heuristic is your function {noted[1]}, and a file holds no code: pass it as heuristic=")


def refuse_noted_file(path: Path) -> None:
    if not path.is_file():  # a pipe can be read only once, and the reader says what else is wrong
        return
    try:
        with path.open("rb") as file:
            refuse_noted(file.read(_HEAD_BYTES).decode(errors="replace"))
    except InputError as error:
        raise FileError(f"{path}: {error}") from None
    except OSError:
        return


@cache
def _is_whole(function: Function, in_python: bool) -> bool:
    return bool(probe(returns_integers, (caller_of(function), np.zeros(1, np.int64), False)))


def _traits(of_base: Traits, is_whole: bool, h_rounding: float) -> Traits:
    """Keep what is true of the moves, and nothing that is true only of the base's heuristic."""
    return of_base._replace(
        optimal_algorithm="astar" if of_base.optimal_algorithm == "jps" else of_base.optimal_algorithm,
        consistent=False,
        h_rises_slowly=False,
        has_slow_h=False,
        h_rounding=h_rounding,
        max_whole_cost=of_base.max_whole_cost if is_whole else math.inf,
        cost_unit=of_base.cost_unit or float(of_base.has_whole_costs),
        is_compact=of_base.is_compact and is_whole,
        max_h=max(of_base.max_h, USUAL_MAX_H),  # only a guess: a search that meets a greater h changes its open list
    )


class HeuristicSpace(Space):
    """Another space, with a user's function as its heuristic. That is taken to be admissible, but not consistent."""

    is_trusted = False
    _has_tried_goals = False

    def __init__(self, base: Space, function: Function, is_audited: bool = True) -> None:
        self._base, self.function = base, function
        self.domain, self.dead_start_reason, self.is_ranked = base.domain, base.dead_start_reason, base.is_ranked
        self.identities, self.sizes = base.identities, base.sizes
        self.names_depend_on_state = base.names_depend_on_state
        self.row_length = whole_number("the length of a state's row", base.row_length, 1, ROW_LIMIT)
        self.traits = _traits(base.traits, _is_whole(function, is_python()), rounding_of(function.arrays))
        declared = Declared(
            consistent=False,
            reversible=False,
            min_cost=0.0,
            h_rounding=self.traits.h_rounding,
            is_whole=self.traits.has_whole_costs,
            is_audited=is_audited,
        )
        goal = base.fixed_goal_row
        self.rules = HeuristicRules(
            inner=base.rules,
            caller=caller_of(function),
            goal_form=PackedGoal() if goal is None else FixedGoal(np.array(goal, np.int64)),
            like=np.zeros(self.row_length, np.int64),
            declared=declared,
            evidence=evidence.blank_record(),
        )

    @property
    def base(self) -> Space:
        return self._base

    @cached_property
    def prices(self) -> Prices:
        """It builds every child, and calls the function on it."""
        *_, with_every_child, children = self.base.prices
        price = with_every_child + children * self.row_length / 100
        return Prices(price, price / 2, price, children)

    @cached_property
    def tree_rules(self) -> HeuristicRules:
        return self.rules._replace(inner=self.base.tree_rules)

    def sides(self, start: Array) -> Sides:
        sides = self.base.sides(start)
        forward = TwoWayRules(*self.rules)._replace(inner=sides.forward)
        backward = forward._replace(inner=sides.backward, is_backward=True)
        with self.explaining(RULES_ERRORS):
            h = for_this_thread(backward).between(start, start)
        if h != 0:
            raise InputError(
                f"to search backward, the heuristic {self.function} must aim at whichever goal it is given; but it is "
                f"{h:g} at the start when that is the goal"
            )
        return Sides(forward, backward, is_shared=False, is_backward_consistent=False, roots=sides.roots)

    def require_sound(self, goals: Array) -> None:
        """Of several goals, a search would pass by one whose h is too high, and so never audit it."""
        if self._has_tried_goals or not len(goals):
            return
        states = self.base.listed_goals
        with self.explaining(RULES_ERRORS):
            for state in states[:: len(states) // _TRIED_GOALS + 1]:
                self.rules.require_zero(state, self.rules.heuristic(state, goals[0]))
        self._has_tried_goals = True

    @cached_property
    def for_check(self) -> Space:
        return HeuristicSpace(self.base.for_check, self.function, is_audited=False)

    def explained(self, error: Exception) -> Exception:
        place = f"the heuristic {jit.place_of(self.function.copy)}"
        if isinstance(error, evidence.HeuristicError):
            return InputError(f"{place}: {evidence.filled_in(error, self.rules.evidence, self.rows)}")
        name, _, cause = str(error).partition(": ")
        named = {each.__qualname__: each for each in self.function.reached}
        if isinstance(error, UserCodeError) and name in named:
            return UserCodeError(f"the heuristic {jit.place_of(named[name])}: {cause}")
        if isinstance(error, InputError):
            return self.base.explained(error)
        culprit = place if self.base.is_trusted else f"{place}, or a method of {self.domain},"
        return UserCodeError(f"{culprit} raised {type(error).__name__}: {error}")

    @cached_property
    def _identity(self) -> Kind:
        return {"heuristic": f"function {self.function}", DIGEST: self.function.digest}

    @property
    def kind(self) -> Kind:
        return self.base.kind | self._identity

    def kind_as_in(self, stored: Mapping[str, list[str | int]]) -> Kind:
        return self.base.kind_as_in(stored) | self._identity

    def choices(self) -> Kind:
        return self.base.choices() | self._identity

    def text(self, start: Array, goal: Array) -> str:
        return _NOTE.format(self.function) + self.base.text(start, goal)

    def small_options(self) -> dict[str, Any]:
        return stand_in_options(self.traits)

    def tables(self) -> list[Array]:
        return self.base.tables() + large_among(self.function.arrays)

    @property
    def shared(self) -> HeuristicSpace:
        return self if self.base.shared is self.base else self._shared_original

    @cached_property
    def _shared_original(self) -> HeuristicSpace:
        return space_with(self.base.shared, self.function)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if self.shared is self:
            return space_with, (self.base, self.function)
        reduced: Any = self.base.__reduce_ex__(protocol)
        make_copy, (_, *details) = reduced
        return _light_copy, (self.shared, make_copy, details)

    # The rest is the base's.

    @property
    def has_cycles(self) -> bool:  # type: ignore[override]
        return self.base.has_cycles

    @property
    def fixed_goal_row(self) -> Array | None:
        return self.base.fixed_goal_row

    def unpack(self, states: Array) -> Array:
        return self.base.unpack(states)

    def rows(self, states: Array) -> Array:
        return self.base.rows(states)

    def pack_row(self, row: Array, goal: Array) -> Array:
        return self.base.pack_row(row, goal)

    def name_moves(self, moves: Array) -> list[Any]:
        return self.base.name_moves(moves)

    def name_steps(self, parents: Array, moves: Array, children: Array) -> list[Any]:
        return self.base.name_steps(parents, moves, children)

    def states_named(self, names: list[Any]) -> Array | None:
        return self.base.states_named(names)

    def backward_kind(self, start: Array) -> Kind:
        return self.base.backward_kind(start)

    def shared_files(self) -> dict[str, bytes]:
        return self.base.shared_files()


def _light_copy(shared: HeuristicSpace, make_copy: Callable[..., Space], details: list[Any]) -> HeuristicSpace:
    return space_with(make_copy(shared.base, *details), shared.function)
