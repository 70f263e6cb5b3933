"""Limits on time, memory and expansions."""

import math
import re
from typing import NamedTuple

from pbsnumba.errors import InputError, real_number, whole_number

_NO_EXPANSION_LIMIT = 2**63 - 1
_SIZE = re.compile(r"\s*(\d+\.?\d*(?:e\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE | re.ASCII)


class Limits(NamedTuple):
    seconds: float = math.inf
    memory: float = math.inf  # in bytes; what the machine can give is a limit in any case
    expansions: int = _NO_EXPANSION_LIMIT
    threads: int | None = 1  # for one search, if it is depth first or a beam; None for one a processor


def check_limits(
    time_limit: float | None, memory_limit: float | str | None, expansion_limit: int | None, threads: int | None = 1
) -> Limits:
    if expansion_limit is None or expansion_limit == math.inf:
        expansion_limit = _NO_EXPANSION_LIMIT
    else:
        expansion_limit = min(whole_number("expansion_limit", expansion_limit, 0), _NO_EXPANSION_LIMIT)
    return Limits(
        math.inf if time_limit is None else real_number("time_limit", time_limit, 0, math.inf),
        math.inf if memory_limit is None else _bytes(memory_limit),
        expansion_limit,
        threads,
    )


def _bytes(size: float | str) -> float:
    if isinstance(size, str):
        if not (match := _SIZE.fullmatch(size)):
            raise InputError(f"memory_limit must be a number of bytes, or a size such as 500MB or 2GiB, not {size!r}")
        size = float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index((match[2] or " ").lower())
    return real_number("memory_limit", size, 0, math.inf, "(]")
