"""What this machine can give: memory and processors."""

import contextlib
import math
import os
import platform
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pbsnumba.errors import InputError

_SURELY_FREE = 2**24
_RESERVED_SHARE = 0.08
_MOST_RESERVED = 2**31
_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")

# The resident bytes past which something that watches this process, such as Dask, would halt it.
process_limit: ContextVar[float] = ContextVar("process_limit", default=math.inf)


class _MemoryFiles(NamedTuple):
    """Where a control group states a limit."""

    limit: str
    used: str
    reclaimable: str  # a line of memory.stat


_MEMORY_FILES = (
    _MemoryFiles("memory.max", "memory.current", "inactive_file"),
    _MemoryFiles("memory.high", "memory.current", "inactive_file"),  # past it, a process is slowed to a crawl
    _MemoryFiles("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),  # version 1
)
_QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))  # for versions 2 and 1


def spare_memory() -> float:
    """Return the bytes that can still be taken without swapping or being killed."""
    import psutil  # small searches never ask

    memory, held = psutil.virtual_memory(), resident_memory()
    pools = [(memory.total, memory.available), *_group_memory(), (process_limit.get(), process_limit.get() - held)]
    return min(free - _reserve(total, free + held) for total, free in pools)


def _reserve(total: float, ours: float) -> float:
    """Return the bytes to leave free. `ours` is all that other processes do not use: on a busy machine, little."""
    return min(_RESERVED_SHARE * total, _MOST_RESERVED, ours / 2)


def resident_memory() -> int:
    import psutil

    return psutil.Process().memory_info().rss


def has_memory(needed: float) -> bool:
    return needed <= _SURELY_FREE or needed <= min(spare_memory(), _spare_addresses())


def require_memory(work: str, needed: float) -> None:
    """Refuse work that would not fit, before it starts."""
    if not has_memory(needed):
        raise InputError(f"{work} takes {needed / 1e9:.1f} GB of memory, and less is free")


def _spare_addresses() -> float:
    """Under `ulimit -v`. A search finds that out by asking for memory, but SciPy's routines do not all fail cleanly."""
    import psutil

    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return limit - process.memory_info().vms if limit >= 0 else math.inf


def _group_folders(controller: str) -> Iterator[Path]:
    """Yield the control groups that a container or a batch system has put this process in, and all above them."""
    with contextlib.suppress(OSError):
        for entry in _OWN_GROUPS.read_text().splitlines():
            _, controllers, group = entry.split(":", 2)
            if not controllers:  # version 2 has one tree for them all
                tree = _GROUPS
            elif controller in controllers.split(","):
                tree = _GROUPS / (controllers if (_GROUPS / controllers).exists() else controller)
            else:
                continue
            own = Path(group.lstrip("/"))
            yield from (tree / level for level in (own, *own.parents))


def _group_memory() -> Iterator[tuple[int, int]]:
    """Yield the total and free bytes under each limit of a control group."""
    for folder in _group_folders("memory"):
        for names in _MEMORY_FILES:
            with contextlib.suppress(OSError, ValueError, KeyError):  # no such file, or a limit of "max"
                limit, used = (int((folder / name).read_text()) for name in (names.limit, names.used))
                statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                yield limit, limit - used + int(statistics[names.reclaimable])


@cache  # every `solve` asks
def _processor_quota() -> float:
    """Return how many processors' time the control groups allow, rounded up."""
    quotas = []
    for folder in _group_folders("cpu"):
        for names in _QUOTA_FILES:
            with contextlib.suppress(OSError, ValueError):  # no such file, or a quota of "max"
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0:  # version 1 has −1 for none
                    quotas.append(math.ceil(quota / period))
    return min(quotas, default=math.inf)


def processors() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(min(count, _processor_quota()))


def processor_name() -> str:
    with contextlib.suppress(OSError):  # `platform` does not know it on Linux
        if found := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()
