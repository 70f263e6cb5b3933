"""A learned guide: the integers of a small network, and how a search is given them."""

import hashlib
import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba import storage
from pbsnumba.domains.problem import Problem, Space, check_problem
from pbsnumba.errors import FileError, InputError, real_number, whole_number
from pbsnumba.files import PathLike
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.learning.network import PLACES, SECOND_UNITS, UNITS, Encoding, Network
from pbsnumba.kernels.loops.guidance import IN_KERNEL, Guidance
from pbsnumba.kernels.structures import aligned, zeros

FORMAT = "pbsnumba-guide"

_SHORT = ("first", "second")  # of 16 bits; other arrays have 32


@dataclass(frozen=True, eq=False)
class Inputs:
    """How the rows of a domain become a network's inputs. The arrays are those of `network.Encoding`."""

    domain: str
    row_length: int  # of a state. Any further places are the goal's
    least: Array
    shift: Array
    top: Array

    @property
    def places(self) -> int:
        return len(self.top)

    @property
    def count(self) -> int:
        return int(self.top.sum(dtype=np.int64)) + self.places

    @cached_property
    def encoding(self) -> Encoding:
        """The places that pad it have `NO_INPUT`, so the others count from 1."""
        first = np.cumsum(self.top + 1) - self.top
        arrays = self.least, self.shift, self.top, first
        return Encoding(*(np.pad(array, (0, -self.places % PLACES)).astype(np.int32) for array in arrays))

    def row_for(self, space: Space, goal: Array) -> Array:
        """Return a row into which a kernel can unpack states."""
        if (space.domain, space.row_length) != (self.domain, self.row_length):
            raise InputError(
                f"the guide was learned for {self.domain} states of {self.row_length} values, "
                f"not for {space.domain} states of {space.row_length}"
            )
        row = zeros(np.int64, len(self.encoding.top))
        if self.places > self.row_length:
            row[self.row_length : self.places] = space.goal_row(goal)[: self.row_length]
        return row


@dataclass(frozen=True, eq=False, repr=False)
class LearnedGuide:
    """A small neural network that estimates the cost to go. Make it with `learn` or `load`, and pass it as `guide=`.

    It serves only states of the domain and the length that it was learned for.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> boards = pbs.generate("tiles", 10, size=3)
    >>> guide = pbs.learn(boards, budget=0.001)
    >>> guide.estimate(boards[0], boards[0].goal)
    0.0
    >>> guide.save("guide.json")
    >>> pbs.load("guide.json") == guide
    True
    """

    inputs: Inputs
    # The rest, up to `offset`, is as in `network.Network`.
    first: Array
    second: Array
    biases: Array
    h_weights: Array
    third: Array
    h_scale: float
    scale: float
    offset: float
    expansions: int  # that it learned from
    shaped_by: tuple[str, ...]  # a digest of each problem that it learned from

    name = "learned"

    @property
    def units(self) -> int:
        """Of the first layer."""
        return len(self.second) // SECOND_UNITS

    def guidance(self, space: Space, goal: Array) -> Guidance:
        row = self.inputs.row_for(space, goal)
        memory = *(zeros(np.int32, len(row)) for _ in range(2)), *(aligned(np.int16, self.units) for _ in range(2))
        weights = self.first, self.second, self.biases, self.h_weights, self.third
        network = Network(self.inputs.encoding, *weights, self.h_scale, self.scale, self.offset, *memory)
        return Guidance(IN_KERNEL, row, row, network)

    def stretched_to(self, space: Space) -> LearnedGuide:
        """Return the guide with its weights repeated to fit another space. It is then of use only as a fingerprint."""
        if (space.domain, space.row_length) == (self.inputs.domain, self.inputs.row_length):
            return self
        nothing = np.zeros(space.row_length, np.int32)
        inputs = Inputs(space.domain, space.row_length, least=nothing, shift=nothing, top=nothing + 15)
        first = as_weights(np.resize(self.first, (inputs.count + 1) * self.units), np.int16)
        return replace(self, inputs=inputs, first=first)

    def estimate(self, problem: Problem, state: ArrayLike | None = None) -> float:
        """Return the guide's value at a state.

        Parameters
        ----------
        problem : Problem
            It gives the goal and the heuristic.
        state : array_like, optional
            As for `Problem.successors`. By default the start.

        Returns
        -------
        float
            It orders states well, but often runs high.

        Raises
        ------
        InputError
            If `state` is not one of the problem's, or the guide was learned for other states.
        """
        state = check_problem(problem).start_state if state is None else state
        if problem.is_goal(state):
            return 0.0
        guidance = self.guidance(problem.space, problem.packed_goal)
        guidance.row[: len(problem.start_state)] = state
        with np.errstate(all="ignore"):
            return float(guidance.estimator.estimate(guidance.row, problem.h(state)))

    def save(self, path: PathLike) -> None:
        """Write the guide as JSON, for `load`.

        Parameters
        ----------
        path : path
            The file is replaced whole or not at all.
        """
        storage.store(path, FORMAT, self.content())

    def content(self) -> dict[str, Any]:
        return _plain(self.inputs) | {name: value for name, value in _plain(self).items() if name != "inputs"}

    @classmethod
    def from_file(cls, path: Path) -> Self:
        format_name, _, content = storage.retrieve(path)
        if format_name != FORMAT:
            raise FileError(f"{path}: the file holds no guide")
        with storage.reading(path):
            return cls.from_content(content)

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        """Kernels check no bounds, so every size is checked here."""
        row_length, places = whole_number("row_length", content["row_length"], 1), len(content["top"])
        if places not in (row_length, 2 * row_length):
            raise InputError("the guide's inputs do not match its rows")
        least, shift, top = (_integers(content, name, places) for name in ("least", "shift", "top"))
        if min(shift.min(), top.min()) < 0 or shift.max() > 31:
            raise InputError("the guide's inputs are out of range")
        inputs = Inputs(str(content["domain"]), row_length, least, shift, top)
        units = max(len(content["second"]) // SECOND_UNITS // UNITS, 1) * UNITS
        sizes = {"first": (inputs.count + 1) * units, "second": units * SECOND_UNITS}
        sizes |= dict.fromkeys(("biases", "h_weights", "third"), SECOND_UNITS)
        return cls(
            inputs,
            **{name: _integers(content, name, size) for name, size in sizes.items()},
            h_scale=real_number("h_scale", content["h_scale"], 0, math.inf, "[)"),
            scale=real_number("scale", content["scale"], 0, 1e100),
            offset=real_number("offset", content["offset"], -1e100, 1e100),
            expansions=whole_number("expansions", content["expansions"], 0),
            shaped_by=tuple(map(str, content["shaped_by"])),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets arrays that are aligned, and of the types that kernels were compiled for."""
        return _rebuilt, tuple(getattr(self, field.name) for field in fields(self))

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, LearnedGuide) and self.content() == other.content())

    def __hash__(self) -> int:
        return hash((self.expansions, self.scale, self.offset))

    def __repr__(self) -> str:
        return (
            f"<guide for {self.inputs.domain}: {self.inputs.count:,} inputs, {self.units} and {SECOND_UNITS} units, "
            f"learned from {self.expansions:,} expansions and {len(self.shaped_by):,} problems>"
        )


def digest_of(problem: Problem) -> str:
    """Return what tells a problem from others of its domain, whatever its heuristic."""
    rows = problem.start_state.tolist(), problem.goal.tolist()
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:12]


def as_weights(values: Array, dtype: Any) -> Array:
    """Return whole numbers as the flat array that a kernel reads."""
    array = aligned(dtype, values.size)
    array[:] = values.ravel()
    return array


def _rebuilt(*values: Any) -> LearnedGuide:
    rebuilt: list[Any] = [as_weights(each, each.dtype) if isinstance(each, np.ndarray) else each for each in values]
    return LearnedGuide(*rebuilt)


def _plain(record: Any) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}


def _integers(content: dict[str, Any], name: str, size: int) -> Array:
    values, dtype = np.array(content[name], float), np.int16 if name in _SHORT else np.int32
    if values.shape != (size,) or (values != values.round().clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).any():
        raise InputError(f"the guide's {name} must be {size:,} whole numbers that fit {np.dtype(dtype).name}")
    return as_weights(values, dtype)
