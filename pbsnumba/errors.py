"""The error that bad input raises, and the checks of plain values that raise it."""

import difflib
import math
import re
import warnings
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

_SIZE = re.compile(r"\s*(\d+\.?\d*(?:e\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE | re.ASCII)


class InputError(ValueError):
    """A file, option or value that pbsnumba cannot use. It is a `ValueError` whose message names the cause.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> try:
    ...     pbs.solve(pbs.pancake([1, 0]), time_limit=-1)
    ... except pbs.InputError as error:
    ...     print(error)
    time_limit must be a number in [0, inf], not -1
    """


class FileError(InputError):
    """An `InputError` that names its file already."""


class Interrupted(KeyboardInterrupt):
    """The `KeyboardInterrupt` that `measure`, `fit`, `learn` and `evaluate` raise at Ctrl-C. It holds the work so far.

    Attributes
    ----------
    sample : Sample or None
        The costs that `measure` or `fit` had found. To go on from them, pass it as `costs=`.
    guide : LearnedGuide or None
        The guide that was being learned.
    evaluation : Evaluation or None
        Of the methods that `evaluate` had run.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> try:
    ...     sample = pbs.measure(pbs.generate("pancake", 20, size=8))
    ... except pbs.Interrupted as stop:
    ...     sample = stop.sample
    >>> len(sample)
    20
    """

    def __init__(self, sample: Any = None, guide: Any = None, evaluation: Any = None) -> None:
        super().__init__()
        self.sample, self.guide, self.evaluation = sample, guide, evaluation


def warn(message: str) -> None:
    """Issue a warning at the user's own line."""
    warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parent),))


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())  # 1e6 is handy
    if is_whole and not isinstance(value, bool) and least <= value <= most:
        return int(value)
    span = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def real_number(name: str, value: object, least: float, most: float, ends: str = "[]") -> float:
    """Return `value` if it lies in the interval; `ends` holds the interval's two brackets."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if least < number < most or (number == least and ends[0] == "[") or (number == most and ends[1] == "]"):
            return number
    raise InputError(f"{name} must be a number in {ends[0]}{least:g}, {most:g}{ends[1]}, not {value!r}")


def byte_size(name: str, size: float | str) -> float:
    if isinstance(size, str):
        if not (match := _SIZE.fullmatch(size)):
            raise InputError(f"{name} must be a number of bytes, or a size such as 500MB or 2GiB, not {size!r}")
        size = float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index((match[2] or " ").lower())
    return real_number(name, size, 0, math.inf, "(]")


def one_of(name: str, value: object, choices: Iterable[object]) -> None:
    choices = list(choices)
    if value not in choices:
        names = [str(choice) for choice in choices]
        close = difflib.get_close_matches(str(value), names, n=1) if str(value) not in names else []
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise InputError(f"unknown {name} {value!r}{hint}; choose from: {', '.join(names)}")
