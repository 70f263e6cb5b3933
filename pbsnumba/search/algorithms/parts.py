"""The parts of an algorithm: a priority, a stop rule, a bound policy. Each says what it reads, and what it proves."""

import inspect
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Self

from pbsnumba.domains.own.functions import Function, named_parameters
from pbsnumba.domains.own.references import resolved
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import jit
from pbsnumba.kernels.loops import stop_rule
from pbsnumba.kernels.open_lists import order
from pbsnumba.search.algorithms import callbacks

POLICY_PARAMETERS = ("start_h", "is_whole")


class Reopening(Enum):
    """When a closed node that is reached more cheaply must be reopened, to keep a bound. `claims` has the proofs."""

    ALWAYS = auto()
    IF_H_FALLS_STEEPLY = auto()  # by more than a move costs
    IF_H_CHANGES_STEEPLY = auto()  # either way


@dataclass(frozen=True)
class Priority:
    """A function that orders Open. Of a user's, nothing is known but what it reads."""

    function: Function
    reads: tuple[str, ...]
    keeps_bound: Reopening | None = None  # with that reopening, the first solution is within w × optimal
    is_monotone: bool = False  # for w ≥ 1 it never falls as f rises at one h, or as h rises at one f

    @classmethod
    def of(cls, function: Any, keeps_bound: Reopening | None = None, is_monotone: bool = False) -> Self:
        if isinstance(function, cls):
            return function
        snapshot = Function("priority", resolved(function))
        return cls(snapshot, named_parameters("priority", snapshot.copy, order.PARAMETERS), keeps_bound, is_monotone)

    def address(self, is_guided: bool) -> int:
        """A priority that does not name the guide gets it in place of h and d."""
        replaced = ("h", "d") if is_guided and "guide" not in self.reads else ()
        passed = {name: "guide" if name in replaced else name for name in self.reads}
        return callbacks.address_of(self.function, jit.NUMBER, dict.fromkeys(order.PARAMETERS, 0.0), passed)


@dataclass(frozen=True)
class Stop:
    """A function that is true when a search is to end. It proves nothing."""

    function: Function
    reads: tuple[str, ...]

    @classmethod
    def of(cls, function: Any) -> Self:
        if isinstance(function, cls):
            return function
        snapshot = Function("stop rule", resolved(function))
        return cls(snapshot, named_parameters("stop rule", snapshot.copy, stop_rule.PARAMETERS))

    def address(self) -> int:
        passed = {name: name for name in self.reads}
        return callbacks.address_of(self.function, jit.TRUTH, dict.fromkeys(stop_rule.PARAMETERS, 0.0), passed)


@dataclass(frozen=True)
class Policy:
    """A Python generator of the bounds of iterative deepening. Whatever they are, no pass misses a solution."""

    generator: Callable[..., Generator[Any, Any]]

    @classmethod
    def of(cls, generator: Any) -> Self:
        if isinstance(generator, cls):
            return generator
        generator = resolved(generator)
        if not (inspect.isfunction(generator) and inspect.isgeneratorfunction(generator)):
            raise InputError(f"a policy must be a function that yields bounds, not {generator!r}")
        named_parameters("policy", generator, POLICY_PARAMETERS)
        return cls(generator)

    @cached_property
    def function(self) -> Function:
        """Only its name and digest are used."""
        return Function("policy", self.generator)

    @cached_property
    def reads(self) -> tuple[str, ...]:
        return named_parameters("policy", self.generator, POLICY_PARAMETERS)

    def __call__(self, start_h: float, is_whole: bool) -> Generator[Any, Any]:
        offered = {"start_h": start_h, "is_whole": is_whole}
        return self.generator(**{name: offered[name] for name in self.reads})
