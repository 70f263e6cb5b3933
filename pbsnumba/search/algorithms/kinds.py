"""The kinds of algorithm, one for each loop. An algorithm never changes once it is made."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.names import BeamName, BeamOrder, BestFirstName, BidirectionalName, DeepeningName
from pbsnumba.search.algorithms.parts import Policy, Priority, Stop

MAX_WEIGHT = 1e9 + 1
MAX_WIDTH = 2**30

PRESETS: dict[str, Algorithm] = {}  # by name; `presets` fills it


@dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)
class Algorithm:
    OPTIONS: ClassVar[tuple[str, ...]] = ()  # the constructor's keywords, apart from the name
    USUAL_PRESET: ClassVar[str] = ""

    name: str = ""
    preset: str = ""  # the one that it was made from
    stop: Stop | None = None
    anytime: bool = False  # it goes on after a solution
    informed: bool = True  # otherwise h is 0
    needs_bound: bool = False  # on the cost
    jumps: bool = False  # its moves go from one jump point of a map to the next

    @classmethod
    def with_fields(cls, **values: Any) -> Self:
        algorithm = object.__new__(cls)
        vars(algorithm).update(values)
        return algorithm

    def _start_from(self, preset: str | None, name: str | None, **options: Any) -> None:
        preset = self.USUAL_PRESET if preset is None else preset
        one_of(f"{type(self).__name__} preset", preset, [key for key in PRESETS if type(PRESETS[key]) is type(self)])
        given = {option: value for option, value in options.items() if value is not None}
        vars(self).update(PRESETS[preset]._fields | given)
        functions = [part.function.name for part in self.own_parts.values()]
        names = functions if {"priority", "policy"} & given.keys() else [preset, *functions]
        vars(self)["name"] = "/".join(names) if name is None else str(name)

    @property
    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def changes(self) -> dict[str, Any]:
        """The options in which it differs from its preset."""
        preset = PRESETS.get(self.preset, self)
        return {name: getattr(self, name) for name in self.OPTIONS if getattr(self, name) != getattr(preset, name)}

    @property
    def own_parts(self) -> dict[str, Priority | Stop | Policy]:
        """The parts that a user gave, by option."""
        return {name: part for name, part in self.changes.items() if isinstance(part, Priority | Stop | Policy)}

    @property
    def label(self) -> str:
        """Its name, with the plain options that it was given."""
        plain = {name: value for name, value in self.changes.items() if name not in self.own_parts}
        return " ".join([self.name, *(f"{name}={value}" for name, value in plain.items())])

    @cached_property
    def takes(self) -> tuple[str, ...]:
        """The keywords of `solve` that mean something to it."""
        return "epsilon", "bound", "pathmax"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._fields == other._fields

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        shown = self.changes | {name: part.function for name, part in self.own_parts.items()}
        arguments = [repr(self.preset), *(f"{name}={value!r}" for name, value in shown.items())]
        return f"{type(self).__name__}({', '.join(arguments)})"


type OwnAlgorithm = Algorithm | Callable[..., Any]  # a function is a priority, a stop rule or a policy


@dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)
class BestFirst(Algorithm):
    """A best-first algorithm: a named one, with any of its parts replaced by your own.

    A function takes only the parameters that it names. Numba compiles it, so it may use numbers, NumPy arrays, `math`
    and other such functions. It is copied when it is first given, with the global values that it reads.

    Parameters
    ----------
    preset : str, default "astar"
        The name of the best-first algorithm to start from.
    priority : function, optional
        It returns a number. The node with the least goes first, and ties go to the lesser h. It may take `g`; `h`; `d`,
        the heuristic under unit costs; `guide`, the guide's value; `depth`, in moves; `w`, the weight; `start_h`; and
        `bound`, the greatest f that is still wanted. Under a guide, one that does not name `guide` gets that value in
        place of `h` and `d`. A priority proves no bound by itself: for that, set `focal` or `anytime`.
    weight : float, optional
        The priority's `w`, by default the preset's own or 1 + epsilon.
    stop : function, optional
        The search ends once it returns true. It may take `cost`, which is inf until there is a solution;
        `lower_bound`; `expanded`; `w`; and `start_h`.
    anytime : bool, optional
        Go on after a solution, until it is proven within 1 + epsilon or `stop` holds. A `stop` turns it on, unless the
        preset is "ees", "bees" or "rr-d".
    focal : bool, optional
        Take only nodes whose f is at most `w` times the lower bound. That keeps any priority within `w` times optimal.
    reopen : bool, optional
        Whether to expand a closed node again when it is reached more cheaply. True for a priority of your own.
    name : str, optional
        For results and tables. By default it is made of the names of the preset and the functions.

    Attributes
    ----------
    weight, anytime, focal, reopen, name
        As given, or the defaults. A `weight` or `reopen` of None is settled when it runs.

    Raises
    ------
    InputError
        If the preset is unknown, a function takes another parameter, or the options do not go together.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> def tapered(g, h, w, start_h):
    ...     return g + (1 + (w - 1) * min(h / start_h, 1)) * h
    >>> result = pbs.solve(pbs.pancake([2, 0, 3, 1]), pbs.BestFirst(priority=tapered, weight=1.5))
    >>> result.algorithm, result.status
    ('tapered', 'solved')
    """

    OPTIONS = ("priority", "weight", "stop", "anytime", "focal", "reopen")
    USUAL_PRESET = "astar"

    priority: Priority
    weight: float | None = None
    focal: bool = False
    reopen: bool | None = None  # by default, where a bound needs it
    rounds: bool = False  # of falling weight, as in ARA*
    corrects: bool = False  # its priority reads d̂, as in EES, and it chooses by f̂
    takes_turns: bool = False  # among the least d, f̂ and f
    by_depth: bool = False  # each depth has a queue and a turn, as in rectangle search

    def __init__(
        self,
        preset: BestFirstName | None = None,
        *,
        priority: Callable[..., float] | str | None = None,
        weight: float | None = None,
        stop: Callable[..., bool] | str | None = None,
        anytime: bool | None = None,
        focal: bool | None = None,
        reopen: bool | None = None,
        name: str | None = None,
    ) -> None:
        for option, value in ("anytime", anytime), ("focal", focal), ("reopen", reopen):
            one_of(option, value, (None, False, True))
        self._start_from(
            preset,
            name,
            priority=None if priority is None else Priority.of(priority),
            weight=None if weight is None else real_number("weight", weight, 0, MAX_WEIGHT, "(]"),
            stop=None if stop is None else Stop.of(stop),
            anytime=anytime,
            focal=focal,
            reopen=reopen,
        )
        if self.stop and anytime is None and not self.corrects:
            vars(self)["anytime"] = True
        if reopen is None and (self.anytime or self.focal or priority is not None):
            vars(self)["reopen"] = None  # greedy's own choice no longer suits
        self._require_parts_to_fit()

    def _require_parts_to_fit(self) -> None:
        fixed = {"priority", "anytime", "focal", "reopen"} if self.rounds or self.corrects else set()
        fixed |= {"focal", "reopen"} if self.needs_bound else set()
        fixed |= {"focal", "anytime"} if self.by_depth else set()
        fixed |= {"reopen"} if self.jumps else set()
        if clashes := sorted(fixed & self.changes.keys()):
            raise InputError(f"the {clashes[0]} of {self.preset} cannot be changed")
        if "weight" in self.changes and not self.is_weighted:
            raise InputError(f"{self.name} has no use for a weight, as its priority does not take w")
        if self.weight and self.weight < 1 and (self.focal or self.rounds):
            raise InputError(f"the weight of {self.name} must be at least 1, not {self.weight:g}")

    @property
    def is_weighted(self) -> bool:
        return self.focal or "w" in self.priority.reads

    @property
    def is_bounded(self) -> bool:
        """Whether, with no guide, its first solution is within its weight times optimal."""
        return not self.anytime and (self.focal or self.priority.keeps_bound is not None)

    @cached_property
    def is_weighted_astar(self) -> bool:
        """Whether it is wastar or one of its like."""
        return self.is_bounded and self.is_weighted and not self.focal

    @cached_property
    def takes(self) -> tuple[str, ...]:
        is_plain = self.informed and not (self.focal or self.anytime or self.needs_bound)
        has_no_bound = is_plain and not self.is_bounded and "priority" not in self.changes
        taken = {
            "epsilon": not (self.needs_bound or has_no_bound),
            "weight": self.is_weighted,
            "bound": self.needs_bound or (self.is_bounded and not self.focal),
            "pathmax": is_plain and not (has_no_bound or self.jumps),
            "reopen": is_plain and not (has_no_bound or self.jumps),
            "guide": self.informed and not (self.rounds or self.corrects or self.jumps),
        }
        return tuple(name for name, is_taken in taken.items() if is_taken)


@dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)
class Beam(Algorithm):
    """Beam search: it expands a whole layer of nodes, and keeps the best of their new children as the next layer.

    It seldom proves a bound. A beam that dies out, or goes very deep, starts again twice as wide.

    Parameters
    ----------
    preset : {"beam"}, optional
        There is only this one.
    width : int, default 100
        How many children it keeps.
    by : {"d", "f"}, default "d"
        Which are best where there is no guide: those of least d, the heuristic under unit costs, and then of least f;
        or those of least f. With a guide, they are those of least g + guide.
    narrows : bool, default False
        With a guide, let the width fall to a fifth over the last two thirds of the way.
    name : str, optional
        For results and tables. By default "beam".

    Attributes
    ----------
    width, by, narrows, name
        As given, or the defaults.

    Raises
    ------
    InputError
        If a value is not one of these, or `width` is not from 1 to 2³⁰.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> pbs.solve(pbs.pancake([2, 0, 3, 1]), pbs.Beam(width=64)).cost
    4.0
    """

    OPTIONS = ("width", "by", "narrows")
    USUAL_PRESET = "beam"

    width: int = 100
    by: BeamOrder = "d"
    narrows: bool = False

    def __init__(
        self,
        preset: BeamName | None = None,
        *,
        width: int | None = None,
        by: BeamOrder | None = None,
        narrows: bool | None = None,
        name: str | None = None,
    ) -> None:
        one_of("by", by, (None, "d", "f"))
        one_of("narrows", narrows, (None, False, True))
        width = None if width is None else whole_number("width", width, 1, MAX_WIDTH)
        self._start_from(preset, name, width=width, by=by, narrows=narrows)

    def at_width(self, width: int) -> Beam:
        return Beam(width=width, by=self.by, narrows=self.narrows, name=self.name)

    @cached_property
    def takes(self) -> tuple[str, ...]:
        return "epsilon", "guide", "width"


@dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)
class Bidirectional(Algorithm):
    """An algorithm that searches from the start and from the goal, until the two sides meet.

    The domain must be one that can be searched backward.

    Parameters
    ----------
    preset : {"mm", "mm0", "mme", "nbs", "bae"}, default "mm"
        The algorithm to start from. "bae" needs a heuristic that is known to be consistent.
    stop, name
        As for `BestFirst`.

    Attributes
    ----------
    name : str
        As given, or the default.

    Raises
    ------
    InputError
        If the preset is unknown, or `stop` takes another parameter.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> first_below_ten = pbs.Bidirectional("mm", stop=lambda cost: cost < 10)
    >>> pbs.solve(pbs.pancake([2, 0, 3, 1]), first_below_ten).cost < 10
    True
    """

    OPTIONS = ("stop",)
    USUAL_PRESET = "mm"

    meeting: str = "flood"  # the rule for which side goes next: mm, mme, nbs or bae. A flood exhausts both

    def __init__(
        self,
        preset: BidirectionalName | None = None,
        *,
        stop: Callable[..., bool] | str | None = None,
        name: str | None = None,
    ) -> None:
        self._start_from(preset, name, stop=None if stop is None else Stop.of(stop))

    @cached_property
    def takes(self) -> tuple[str, ...]:
        return "epsilon", "bound"


@dataclass(frozen=True, init=False, repr=False, eq=False, kw_only=True)
class Deepening(Algorithm):
    """An iterative-deepening algorithm: depth-first passes under an ever higher bound on f.

    Parameters
    ----------
    preset : {"idastar", "dfstar", "idastar-cr", "idastar-im", "bts"}, default "idastar"
        The algorithm to start from.
    policy : generator function, optional
        Plain Python that yields the bound of each pass. It is sent what that pass found: `least_pruned`, the least f
        above the bound; `expanded`; `generated`; and `cost`. A bound below `least_pruned` is raised to it. It may take
        `start_h`, and `is_whole`, which is true if every cost is a whole number.
    name : str, optional
        As for `BestFirst`.

    Attributes
    ----------
    name : str
        As given, or the default.

    Raises
    ------
    InputError
        If the preset is unknown, or `policy` is not a generator function or takes another parameter.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> def by_twos(start_h):
    ...     found = yield start_h
    ...     while True:
    ...         found = yield found.least_pruned + 2
    >>> pbs.solve(pbs.pancake([2, 0, 3, 1]), pbs.Deepening(policy=by_twos)).guarantee
    'optimal'
    """

    OPTIONS = ("policy",)
    USUAL_PRESET = "idastar"

    policy: Policy

    def __init__(
        self,
        preset: DeepeningName | None = None,
        *,
        policy: Callable[..., Generator[Any, Any]] | str | None = None,
        name: str | None = None,
    ) -> None:
        self._start_from(preset, name, policy=None if policy is None else Policy.of(policy))
