"""What maps and graphs share: a state is a node, and tables that serve many queries are made when first needed."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains import landmarks
from pbsnumba.domains.problem import Space, Traits
from pbsnumba.kernels.compiling import Array

JUMP_TABLES, LANDMARKS = PREPARATIONS = "jump tables", "landmarks"

type Prepared = tuple[str, ...]  # some of `PREPARATIONS`


class Form(NamedTuple):
    """A space as one search runs on it. The fields are as in `Space`."""

    rules: Any
    traits: Traits
    rules_type: tuple[type, str]


class Memo:
    """Values that are each made once, by the first thread to ask. They are not pickled: a worker makes its own."""

    def __init__(self) -> None:
        self._values: dict[object, Any] = {}
        self._lock = threading.RLock()

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()

    def get[Value](self, key: object, make: Callable[[], Value]) -> Value:
        if key not in self._values:
            with self._lock:
                if key not in self._values:
                    self._values[key] = make()
        return self._values[key]


class Routes(Space):
    """A map or a graph. Its rules have `goals`, which is empty unless there are several."""

    heuristic: str
    is_heuristic_named: bool  # by the user, so that landmarks must not take its place
    memo: Memo  # of the nodes and edges, whatever the goals
    forms: Memo  # for these goals

    def form(self, jumps: bool, prepared: Prepared) -> Form:
        """Return the rules that jump, or those that step, with some tables."""
        return self.forms.get((jumps, prepared), lambda: self._form(jumps, prepared))

    @abstractmethod
    def _form(self, jumps: bool, prepared: Prepared) -> Form: ...

    @abstractmethod
    def preparation_prices(self) -> dict[str, tuple[float, int]]:
        """Return the work, in the units of `Prices`, and the bytes that each preparation takes here."""

    def jump_price(self, prepared: Prepared) -> float:
        """Return the work of one expansion that jumps."""
        return self.prices.best_first

    @abstractmethod
    def _ways(self) -> landmarks.Ways: ...

    @abstractmethod
    def _label_parts(self) -> Array:
        """Label the nodes so that two share a label if edges, followed either way, join them."""

    def _landmarks(self, has_whole_weights: bool) -> Array:
        return self.memo.get(LANDMARKS, lambda: landmarks.tabulate(self._ways(), self._parts(), has_whole_weights))

    def _parts(self) -> Array:
        return self.memo.get("parts", self._label_parts)

    @property
    def knows_parts(self) -> bool:
        return "parts" in self.memo

    def are_apart(self, starts: Array, goals: Array) -> Array:
        """Return, for each query, whether its start lies in another part than its goals."""
        parts = self._parts()
        if not len(self.rules.goals):
            return parts[starts[:, 0]] != parts[goals[:, 0]]
        return ~np.isin(parts[starts[:, 0]], parts[self.rules.goals])

    def goals_of(self, goal: Array) -> Array:
        return self.rules.goals if len(self.rules.goals) else goal

    @property
    def listed_goals(self) -> Array:
        return self.rules.goals[:, None].copy()

    @property
    def fixed_goal_row(self) -> Array | None:
        return self.rows(self.listed_goals).ravel() if len(self.rules.goals) else None
