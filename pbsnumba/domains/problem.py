"""The Python face of a domain: a space of states, and the problems posed in it."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import replaying
from pbsnumba.domains.values import numbers
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array, is_python, jit
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, for_this_thread

CHOICES = ("heuristic", "cost")  # the options that a problem's file does not state
ANY = -1  # in a goal's row, where any value will do
RULES_ERRORS = (ValueError, IndexError, ArithmeticError)  # what a user's code may raise at a state

Kind = dict[str, str | int]


class Traits(NamedTuple):
    """What a search may assume of a space. It picks its table, open list and shortcuts from these."""

    max_moves: int  # from any one state
    consistent: bool = False
    max_whole_cost: float = math.inf  # of a move, if every cost and h is a whole number
    max_h: float = math.inf
    usual_cost: float = 1.0  # of a move; a calibrated search rounds its priorities to half of it
    least_cost: float = 1.0  # of a move that is not free; only rules without `steps_to_go` need it
    optimal_below: float = 0.0  # the ε below which its optimal algorithm is quicker than a weighted search
    state_count: int = 0  # if every state is one word below this, and an array that long is worth having
    optimal_algorithm: str = "astar"  # the one that suits it
    is_compact: bool = False  # a state is one word, a move is below 255, and no optimal cost comes near 2¹⁶
    stride: int = 0  # in that array, a state's children often lie this far from it; only speed depends on it
    least_edge: float = 0.0  # no move costs less
    cost_unit: float = 0.0  # every cost is a whole multiple of it, if it is not 0
    is_symmetric: bool = False  # every move has a reverse of the same cost
    h_rises_slowly: bool = False  # never by more than a move costs, even where the moves are not symmetric
    h_rounding: float = 0.0  # the share by which h may be too high, as it is worked out from numbers of few digits
    has_slow_h: bool = False  # it is worth finding only for children that are new, by the rules' `heuristics`
    most_block: int = 2**16  # of nodes that are worth expanding together

    @property
    def has_whole_costs(self) -> bool:
        """Whatever h is."""
        return self.cost_unit > 0 or self.max_whole_cost < math.inf


class Prices(NamedTuple):
    """The work of one expansion, in units of about 100 ns. They are rough, and serve to share out a budget."""

    best_first: float
    depth_first: float
    with_every_child: float  # of a beam, which builds each child and finds its d
    children: float  # how many a node usually has


class OwnGuide(NamedTuple):
    """A guide that a domain offers."""

    new: Callable[[], Any]  # makes one for a thread: a NamedTuple with `is_on()` and `estimate(row, h)`
    value_at: Callable[[Array], float]  # a row
    price: float  # of one state, as in `Prices`


class Sides(NamedTuple):
    """The rules of a bidirectional search, both of one type.

    The backward rules undo moves, at the moves' costs. They are given the start as their goal.
    """

    forward: Any
    backward: Any
    is_shared: bool = True  # they serve every start
    is_backward_consistent: bool = True  # if the forward heuristic is
    roots: Array | None = None  # the goal states, a row each, if a problem's `goal` is not the only one


class Space(ABC):
    """All that problems can share: the rules, and how states and moves look to a user."""

    domain: str
    rules: Any  # a NamedTuple under `@rules`
    traits: Traits
    row_length: int  # of a state, as `rows` and `rules.unpack` write it
    has_cycles = True  # whether a depth-first search must look out for them, so as to end
    dead_start_reason = "exhausted"  # why there is no solution, where h(start) is infinite
    is_trusted = True  # its heuristic is the library's own
    is_ranked = False  # its `state_count` counts the ranks that its rules give, not the values of one word
    names_depend_on_state = False  # a move's number may stand for another move in each state
    identities: tuple[str, ...] = ()  # the options of its `kind` in which training problems must all agree
    sizes: tuple[str, ...] = ()  # the options of its `kind` that vary from problem to problem of one kind

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The sizes and options that a model fitted here depends on."""

    @cached_property
    def prices(self) -> Prices:
        """Of rules that may look at the whole state for each move."""
        moves = self.traits.max_moves
        price = 0.8 + min(moves, 100) * self.row_length / (50 if self.is_trusted else 25)
        return Prices(price, price * (0.1 if self.rules.in_lanes() else 0.5), price, min(moves, 1 + math.sqrt(moves)))

    def stronger_heuristics(self) -> dict[str, float]:
        """Return those that find optimal costs more quickly, the weakest first, with the minutes to prepare each."""
        return {}

    def under(self, heuristic: str, problem: Problem) -> Problem:
        """Return a problem of this space under one of the `stronger_heuristics`."""
        raise NotImplementedError

    def own_guide(self, name: str) -> OwnGuide:
        """Return one of the `GUIDES` of its domain."""
        raise NotImplementedError

    def kind_as_in(self, stored: Mapping[str, list[str | int]]) -> Kind:
        """Return `kind` as the release that stored a model with these options worked it out."""
        return self.kind

    @abstractmethod
    def unpack(self, states: Array) -> Array:
        """Turn packed states into the rows of `Result.path`."""

    def rows(self, states: Array) -> Array:
        """Turn packed states into the rows that a user's function gets, as `rules.unpack` does in a kernel.

        They are those of `unpack`, with more columns after them where those do not tell all states apart.
        """
        return self.unpack(states)

    def pack_row(self, row: Array, goal: Array) -> Array:
        """Undo `rows` for one row of `row_length` integers, in a problem with this packed goal.

        Raise `InputError` at values that the rules cannot hold. The caller refuses a row that does not come back.
        """
        raise InputError(f"the {self.domain} domain cannot make a state from a row")

    @property
    def fixed_goal_row(self) -> Array | None:
        """The goal of every problem here, if the rules hold it. A packed goal may then be a dummy."""
        return None

    @property
    def listed_goals(self) -> Array:
        """The packed goal states, a row each, if the rules hold a list of them."""
        return np.zeros((0, 0), np.int64)

    def goal_row(self, packed_goal: Array) -> Array:
        """Return the new int64 row that a user's function gets as `goal`.

        It is like a state's, with −1 where any value will do. But a graph's lists all its goals, and so may be longer.
        """
        fixed = self.fixed_goal_row
        return self.rows(packed_goal[None])[0] if fixed is None else np.array(fixed, np.int64)

    def name_moves(self, moves: Array) -> list[Any]:
        """Turn move numbers into the items of `Result.moves`."""
        return moves.tolist()

    def name_steps(self, parents: Array, moves: Array, children: Array) -> list[Any]:
        """As `name_moves`, given the state that each is made in, and the one that it leads to."""
        return self.name_moves(moves)

    def states_named(self, names: list[Any]) -> Array | None:
        """If a move is named after its child, return each name's state, or −1."""
        return None

    @property
    def tree_rules(self) -> Any:
        """The rules of a depth-first search, which may also refuse moves that another order of moves stands for."""
        return self.rules

    def sides(self, start: Array) -> Sides:
        raise InputError(
            f"the {self.domain} domain cannot be searched backward: that needs known goal states, and moves that can "
            "be undone"
        )

    def backward_kind(self, start: Array) -> Kind:
        """What a search toward this start depends on, beyond `kind`."""
        return {}

    def require_sound(self, goals: Array) -> None:  # noqa: B027
        """Raise `InputError` if a heuristic that the user gave would make a search's claims false."""

    def explained(self, error: Exception) -> Exception:
        """Return what a user should see of an error that the compiled rules raised."""
        return error

    @contextlib.contextmanager
    def explaining(self, errors: tuple[type[Exception], ...] = (InputError,)) -> Iterator[None]:
        """For calls of the rules from Python."""
        try:
            yield
        except errors as error:
            if is_python() and not isinstance(error, InputError):
                raise  # the user's own, with its traceback
            raise self.explained(error) from None

    @abstractmethod
    def text(self, start: Array, goal: Array) -> str:
        """Return a problem's file."""

    def children(self, state: Array, rules: Any) -> list[tuple[int, Array]]:
        """Return each legal move with the state that it leads to, found in Python."""
        out, found = np.empty(self.traits.max_moves, np.uint16), []
        for index in range(rules.candidates(state, NO_MOVE, out)):
            if (move := int(rules.candidate(state, NO_MOVE, out, index))) != ILLEGAL:
                found.append((move, state.copy()))
                rules.apply(state, move, found[-1][1])
        return found

    def steps(self, state: Array) -> tuple[Array, Array]:
        """As `children`, in two arrays: the moves, and a packed state for each."""
        found = self.children(state, for_this_thread(self.rules))
        moves = np.array([move for move, _ in found], np.int64)
        return moves, np.array([child for _, child in found], np.int64).reshape(-1, len(state))

    @property
    def for_check(self) -> Space:
        """The space as `check` wants it: with its indices tested, and with searches that leave the verdict to it."""
        return self

    @property
    def base(self) -> Space:
        """The domain's own space, with its map and the like: this one, unless a user's heuristic wraps that."""
        return self

    @property
    def shared(self) -> Space:
        """The space of which this one is a light copy, with the same files; or itself.

        A light copy is pickled as a call whose first argument is that space, as in `Graph.__reduce_ex__`.
        """
        return self

    def tables(self) -> list[Array]:
        """Return the large arrays that other spaces may hold too."""
        return []

    def shared_files(self) -> dict[str, bytes]:
        """Return the files that `text` refers to, by name."""
        return {}

    def choices(self) -> Kind:
        return {name: value for name, value in self.kind.items() if name in CHOICES}

    def small_options(self) -> dict[str, Any] | None:
        """If these problems are too large for a model to carry, return the generator's options for small ones.

        They may name another `domain` that runs on the same parts of the kernel.
        """
        return None

    @cached_property
    def rules_type(self) -> tuple[type, Any]:
        """Spaces with the same value here run on the same machine code."""
        return type(self.rules), str(jit.type_of(self.rules))


def stand_in_options(traits: Traits) -> dict[str, Any]:
    """Return `small_options` for a space with a user's code.

    A model must open without that code, and its `kind` already tells if the code has changed.
    """
    is_whole = traits.max_whole_cost < math.inf
    if traits.state_count:
        return {"domain": "grid", "size": 128, "connectivity": 4 if is_whole else 8}
    return {"domain": "tiles", "cost": "heavy" if is_whole else "sqrt"}


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Problem:
    """A start and a goal in some domain. Make it with `generate`, `read` or a constructor such as `pancake`.

    A state is a row of integers, whose meaning the manual gives for each domain. `successors`, `h` and `is_goal` run as
    plain Python, for prototypes.

    Attributes
    ----------
    name : str
        From its file, or its number in `generate`. A constructor leaves it empty.
    published_cost : str
        The optimal cost that its file gives, as written there. It is empty if there is none, or if an option of `read`
        has changed the problem from what the file states.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> problem = pbs.pancake([1, 2, 0])
    >>> for move, child, cost in problem.successors(problem.start):
    ...     print(move, child, cost, problem.h(child), problem.is_goal(child))
    2 [2 1 0] 1.0 1.0 False
    3 [0 2 1] 1.0 2.0 False
    >>> problem.replay([2, 3])
    2.0
    >>> print(problem.text(), end="")
    3
    1 2 0
    """

    space: Space
    packed_start: Array
    packed_goal: Array
    name: str = ""
    published_cost: str = ""
    changed_by: str = ""  # the option of `read` that made it differ from what its file states

    @property
    def domain(self) -> str:
        """The name of its domain."""
        return self.space.domain

    @property
    def start(self) -> Array:
        """The start, as a new row of `Result.path`."""
        return self.space.unpack(self.packed_start[None])[0]

    @property
    def start_state(self) -> Array:
        """The start as your own functions see it. That is `start`, with any columns that `Result.path` leaves out."""
        return self.space.rows(self.packed_start[None])[0]

    @property
    def goal(self) -> Array:
        """The row that a heuristic or a guide gets as `goal`."""
        return self.space.goal_row(self.packed_goal)

    @property
    def start_h(self) -> float:
        """The heuristic's value at the start."""
        return self._h(self.packed_start)

    def successors(self, state: ArrayLike) -> Iterator[tuple[Any, Array, float]]:
        """List the legal moves from a state.

        Parameters
        ----------
        state : array_like
            `start`, `start_state`, or a row like the children that this returns.

        Returns
        -------
        iterator of (move, child, cost)
            A move is named as in `Result.moves`.

        Raises
        ------
        InputError
            If the row is no state of this problem. For your own domain, only its length and range are tested.
        """
        space, packed = self.space, self._packed(state)
        rules = for_this_thread(space.rules)
        with space.explaining(RULES_ERRORS):
            moves, children = space.steps(packed)
            costs = [float(rules.cost(packed, move)) for move in moves.tolist()]
        names = space.name_steps(np.tile(packed, (len(moves), 1)), moves, children)
        return zip(names, space.rows(children), costs, strict=True)

    def h(self, state: ArrayLike) -> float:
        """Return the heuristic's value at a state.

        Parameters
        ----------
        state : array_like
            As for `successors`, with the same error.
        """
        return self._h(self._packed(state))

    def is_goal(self, state: ArrayLike) -> bool:
        """Return whether a state is a goal.

        Parameters
        ----------
        state : array_like
            As for `successors`, with the same error.
        """
        packed = self._packed(state)
        with self.space.explaining(RULES_ERRORS):
            return bool(for_this_thread(self.space.rules).is_goal(packed, self.packed_goal))

    def _h(self, packed: Array) -> float:
        with self.space.explaining(RULES_ERRORS):
            return float(for_this_thread(self.space.rules).heuristic(packed, self.packed_goal))

    def _packed(self, state: ArrayLike) -> Array:
        space, row = self.space, numbers("a state", state, 1, whole=True)
        if len(row) < space.row_length and np.array_equal(row, self.start):
            return self.packed_start.copy()
        try:
            if len(row) != space.row_length:
                raise InputError(f"it has {len(row)} values, not the {space.row_length} of `start_state`")
            packed = space.pack_row(row, self.packed_goal)
            if (differs := (again := space.rows(packed[None])[0]) != row).any():
                place = int(differs.argmax())
                raise InputError(f"the value at index {place} would have to be {again[place]}")
        except InputError as error:
            raise InputError(f"{row.tolist()} is not a state of this {self.domain} problem: {error}") from None
        return packed

    def replay(self, moves: Iterable[Any]) -> float:
        """Check a solution, by making its moves from the start.

        Parameters
        ----------
        moves : iterable
            Named as in `Result.moves`.

        Returns
        -------
        float
            Their cost.

        Raises
        ------
        InputError
            If a move is illegal, or they do not end at a goal.
        """
        with self.space.explaining():
            return replaying.cost_of(self.space, self.packed_start, self.packed_goal, moves)

    def alone(self) -> Problems:
        return Problems(self.space, self.packed_start[None], self.packed_goal[None])

    def text(self) -> str:
        """Return the problem's file, as `write` stores it."""
        return self.space.text(self.packed_start, self.packed_goal)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and (self.text(), self.space.choices()) == (
            other.text(),
            other.space.choices(),
        )

    def __hash__(self) -> int:
        return hash(self.text())

    def __repr__(self) -> str:
        kind = ", ".join(f"{name}={value}" for name, value in self.space.kind.items())
        return f"<{self.domain} problem{f' {self.name!r}' if self.name else ''}: {kind}>"


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Problems(Sequence[Problem]):
    """A sequence of `Problem` on one map or graph, held as arrays. Make it with `Grid.problems` or `Graph.problems`.

    It serves wherever a list of problems does, and a slice of it is another such sequence.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> trips = pbs.grid([[1, 1, 1]]).problems([(0, 0), (1, 0)], [(2, 0), (2, 0)])
    >>> trips, trips[1].start.tolist()
    (<2 grid problems>, [1, 0])
    """

    space: Space
    packed_starts: Array
    packed_goals: Array

    def __len__(self) -> int:
        return len(self.packed_starts)

    @overload
    def __getitem__(self, index: int) -> Problem: ...
    @overload
    def __getitem__(self, index: slice) -> Problems: ...
    def __getitem__(self, index: int | slice) -> Problem | Problems:
        starts, goals = self.packed_starts[index].copy(), self.packed_goals[index].copy()
        return Problem(self.space, starts, goals) if starts.ndim == 1 else Problems(self.space, starts, goals)

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.space.domain} problems>"


def check_problem(value: object) -> Problem:
    if not isinstance(value, Problem):
        hint = "; solve_many takes several" if isinstance(value, list | Problems) else ""
        raise InputError(f"expected a problem from generate, read or a constructor, not a {type(value).__name__}{hint}")
    return value


def check_problems(values: Iterable[Problem]) -> Sequence[Problem]:
    if isinstance(values, Problems):
        return values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of problems, not a {type(values).__name__}")
    return [check_problem(value) for value in values]


def spaces_of(problems: Sequence[Problem]) -> list[tuple[Space, int]]:
    """Return each distinct space with the number of its problems."""
    if isinstance(problems, Problems):
        return [(problems.space, len(problems))]
    return list(Counter(problem.space for problem in problems).items())
