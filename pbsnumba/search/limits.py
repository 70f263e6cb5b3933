"""Limits on time, memory and expansions."""

import math
from typing import NamedTuple

from pbsnumba.errors import byte_size, real_number, whole_number

_NO_EXPANSION_LIMIT = 2**63 - 1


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
        math.inf if memory_limit is None else byte_size("memory_limit", memory_limit),
        expansion_limit,
        threads,
    )
