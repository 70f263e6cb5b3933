"""What a kernel asks of a domain.

A domain's rules are a NamedTuple of arrays and numbers, decorated with `@rules`, with the methods of `Rules`. A state
is a fixed number of int64 words; equal states must have equal words. A move is a number below `MOVE_LIMIT`. Kernels
check no bounds, so a domain validates its input before it builds its rules.
"""

from typing import Protocol

from pbsnumba.kernels.jit import Array, Class, inlined_methods

MOVE_LIMIT = 65_000
NO_MOVE = MOVE_LIMIT  # the `last` move of a start state


class Rules(Protocol):
    def moves(self, state: Array, last: int, out: Array) -> int:
        """Write the legal moves into `out` and return their number.

        `last` is the move that led here. A move may be left out if the state before `last` is, or reaches in one
        move, the same child at no greater cost. With `NO_MOVE`, none may be left out.
        """

    def cost(self, state: Array, move: int) -> float:
        """Return the move's cost, which is finite and not negative."""

    def apply(self, state: Array, move: int, child: Array) -> None:
        """Make the move in `child`, which arrives as a copy of `state`."""

    def is_goal(self, state: Array, goal: Array) -> bool:
        """Test for a goal. `goal` has a state's width; a domain whose rules hold the goal ignores it."""

    def heuristic(self, state: Array, goal: Array) -> float:
        """Return a lower bound on the cost to go: 0 at a goal, and infinity only at a dead end."""

    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        """Optional: return `heuristic(child, goal)` more quickly, knowing that `state` has the value `h`."""


def _from_scratch(self: Rules, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
    return self.heuristic(child, goal)


def rules(cls: Class) -> Class:
    """Complete a NamedTuple class with the optional methods of `Rules`, and let kernels call it."""
    if not hasattr(cls, "child_heuristic"):
        cls.child_heuristic = _from_scratch  # type: ignore[attr-defined]
    return inlined_methods(cls)
