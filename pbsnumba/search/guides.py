"""Guides: users' estimates of the cost to go, which order a search and prove nothing."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import GUIDES
from pbsnumba.domains.own.functions import Function, require_state_and_goal
from pbsnumba.domains.own.references import resolved
from pbsnumba.domains.own.translation import blaming
from pbsnumba.domains.problem import OwnGuide, Space
from pbsnumba.errors import InputError, one_of, whole_number
from pbsnumba.files import PathLike
from pbsnumba.kernels.compiling import Array, jit
from pbsnumba.kernels.loops.guidance import IN_KERNEL, IN_PYTHON, Guidance
from pbsnumba.search.algorithms import callbacks
from pbsnumba.search.learned_guide import LearnedGuide

MAX_BLOCK = 256

_ROWS = dict.fromkeys(("state", "goal"), np.zeros(1, np.int64))  # of the types that a kernel passes
_python_turn = threading.RLock()  # a user's Python need not be safe on threads


@dataclass(frozen=True)
class CompiledGuide:
    """A function of one state, which kernels call."""

    function: Function

    @property
    def name(self) -> str:
        return self.function.name

    def guidance(self, space: Space, goal: Array) -> Guidance:
        return _guidance(callbacks.address_of(self.function, jit.NUMBER, _ROWS, self._passed), space, goal)

    @property
    def _passed(self) -> dict[str, str]:
        return dict(zip(self.function.parameters, _ROWS, strict=False))

    def values(self, states: Array, goal: Array) -> Array:
        """Return what a search would get. Plain Python may differ: to NumPy, a sum of truth values is one too."""
        entry = callbacks.entry_of(self.function, jit.NUMBER, _ROWS, self._passed)
        with blaming(f"the guide {self.name}"):
            return np.array([entry(np.array(state, np.int64), np.array(goal, np.int64)) for state in states], float)


@dataclass(frozen=True, eq=False)
class Batched:
    """A guide in plain Python, which gets many states at a time. Make it with `batched`."""

    call: Callable[[Array, Array], ArrayLike]
    block: int

    @property
    def name(self) -> str:
        return str(getattr(self.call, "__name__", type(self.call).__name__)).replace("<lambda>", "lambda")

    def guidance(self, space: Space, goal: Array) -> Guidance:
        return _guidance(IN_PYTHON, space, goal)

    def values(self, states: Array, goal: Array) -> Array:
        with _python_turn, blaming(f"the guide {self.name}"):
            values = np.asarray(self.call(states, goal.copy()), float)
            if values.shape not in ((len(states),), (len(states), 1)):
                raise InputError(
                    f"it must return a number for each of {len(states)} states, not the shape {values.shape}"
                )
            if np.isnan(values).any():
                raise InputError(f"it returned NaN at {states[np.isnan(values).argmax()].tolist()}")
        return values.ravel()


@dataclass(frozen=True)
class DomainGuide:
    """One that a domain offers, by its name."""

    name: str

    def of(self, space: Space) -> OwnGuide:
        if space.domain != GUIDES[self.name] or not space.base.is_trusted:
            raise InputError(f"{self.name} is a guide of the {GUIDES[self.name]} domain, not of {space.domain}")
        return space.base.own_guide(self.name)

    def guidance(self, space: Space, goal: Array) -> Guidance:
        return _guidance(IN_KERNEL, space, goal)._replace(estimator=self.of(space).new())


def _guidance(address: int, space: Space, goal: Array) -> Guidance:
    return Guidance(address, np.zeros(space.row_length, np.int64), space.goal_row(goal))


type Guide = CompiledGuide | Batched | LearnedGuide | DomainGuide
type GuideLike = Callable[[Array, Array], float] | Guide | PathLike


def batched(function: Callable[[Array, Array], ArrayLike], block: int = 32) -> Batched:
    """Make a guide of plain Python, such as a call of a PyTorch or scikit-learn model.

    Parameters
    ----------
    function : callable
        `function(states, goal)` gets an array with a row for each state, and returns a number for each. One thread at
        a time calls it.
    block : int, default 32
        The search expands this many of its best nodes at a time, and their children make one call. From 1 to 256.

    Returns
    -------
    object
        To pass as `guide=`.

    Raises
    ------
    InputError
        If `function` cannot be called, or `block` is out of range. A search raises it if `function` returns NaN, or an
        array of the wrong shape.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> misplaced = pbs.batched(lambda states, goal: (states != goal).sum(axis=1))
    >>> pbs.solve(pbs.pancake([2, 0, 3, 1]), epsilon=0.5, guide=misplaced).status
    'solved'
    """
    if not callable(function):
        raise InputError(f"batched takes a function of (states, goal), not a {type(function).__name__}")
    return Batched(function, whole_number("block", block, 1, MAX_BLOCK))


def is_saved_guide(value: object) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower().endswith(".json"))


def as_guide(value: Any) -> Guide | None:
    if is_saved_guide(value):
        return LearnedGuide.from_file(Path(value))
    if isinstance(value, str) and ":" not in value:
        one_of("guide", value, [*GUIDES, "FILE.py:NAME", "FILE.json"])
        return DomainGuide(value)
    value = resolved(value)
    if value is None or isinstance(value, CompiledGuide | Batched | LearnedGuide | DomainGuide):
        return value
    try:
        function = Function("guide", value)
    except InputError as error:
        raise InputError(f"{error}; wrap any other Python in pbsnumba.batched") from None
    require_state_and_goal(function)
    return CompiledGuide(function)
