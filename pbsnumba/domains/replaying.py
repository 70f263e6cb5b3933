"""`Problem.replay`: from the names of moves to their cost."""

from collections.abc import Hashable, Iterable
from typing import Any, Protocol

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array, cache
from pbsnumba.kernels.contract import NO_MOVE, for_this_thread
from pbsnumba.kernels.tools import replay

_WORTH_COMPILING = 20_000  # moves
_UNWANTED = -1


class Space(Protocol):
    """What a replay asks of a space."""

    rules: Any
    traits: Any
    names_depend_on_state: bool

    def states_named(self, names: list[Any]) -> Array | None: ...
    def steps(self, state: Array) -> tuple[Array, Array]: ...
    def name_steps(self, parents: Array, moves: Array, children: Array) -> list[Any]: ...


def cost_of(space: Space, start: Array, goal: Array, given: Iterable[Any]) -> float:
    state, moves = start.copy(), list(given)
    numbers: dict[Hashable, int] = {}
    wanted = np.array([numbers.setdefault(_key(move), len(numbers)) for move in moves], np.int64)
    names = np.full(NO_MOVE, replay.UNNAMED)
    if (states := space.states_named(list(numbers))) is not None:
        wanted, names = states[wanted], names[:0]
    progress = np.zeros(1, replay.PROGRESS)
    rules = for_this_thread(space.rules)
    arguments = rules, state, wanted, names, np.empty(space.traits.max_moves, np.uint16), progress
    progress["forgets_names"] = space.names_depend_on_state
    kernel = cache.load(replay.replay, arguments) if len(moves) > _WORTH_COMPILING else replay.replay
    while (signal := kernel(*arguments)) == replay.NEEDS_NAMES:
        for move, name in _legal(space, state).items():
            names[move] = numbers.get(_key(name), _UNWANTED)
    if signal == replay.NOT_LEGAL:
        step, legal = int(progress["step"][0]), list(_legal(space, state).values())
        raise InputError(f"move {step + 1}, {moves[step]!r}, is not legal there; the legal moves are {legal}")
    if not rules.is_goal(state, goal):
        raise InputError("the moves do not end at a goal")
    return float(progress["cost"][0])


def _legal(space: Space, state: Array) -> dict[int, Any]:
    moves, children = space.steps(state)
    names = space.name_steps(np.tile(state, (len(moves), 1)), moves, children)
    return dict(zip(moves.tolist(), names, strict=True))


def _key(name: Any) -> Hashable:
    """JSON has no tuples, so a list stands for one."""
    if isinstance(name, list | tuple):
        return tuple(map(_key, name))
    return name if isinstance(name, Hashable) else repr(name)
