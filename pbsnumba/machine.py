"""What this machine can give: memory and processors."""

import contextlib
import math
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from pbsnumba.errors import InputError

_SURELY_FREE = 2**24
_RESERVE = 0.08  # the share of all memory that is left to everything else
_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# By controller, for control groups version 2 and 1: the limit, the use, and the part of it that can be reclaimed.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def spare_memory() -> float:
    """Return the bytes that can still be taken without swapping or being killed."""
    import psutil  # small searches never ask

    memory = psutil.virtual_memory()
    return min(free - _RESERVE * total for total, free in [(memory.total, memory.available), *_control_groups()])


def require_memory(work: str, needed: float) -> None:
    """Refuse work that would not fit, before it starts."""
    if needed > _SURELY_FREE and needed > min(spare_memory(), _spare_addresses()):
        raise InputError(f"{work} takes {needed / 1e9:.1f} GB of memory, and less is free")


def _spare_addresses() -> float:
    """Under `ulimit -v`. A search finds that out by asking for memory, but SciPy's routines do not all fail cleanly."""
    import psutil

    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return limit - process.memory_info().vms if limit >= 0 else math.inf


def _control_groups() -> Iterator[tuple[int, int]]:
    """Yield the total and free bytes under each limit that a container or a batch system has set on this process."""
    with contextlib.suppress(OSError):
        for entry in _OWN_GROUPS.read_text().splitlines():
            _, controller, group = entry.split(":", 2)
            if controller in _GROUP_FILES:
                limit_file, use_file, reclaimable = _GROUP_FILES[controller]
                own = Path(group.lstrip("/"))
                for folder in (_GROUPS / controller / level for level in (own, *own.parents)):
                    with contextlib.suppress(OSError, ValueError, KeyError):  # no such level, or a limit of "max"
                        limit, used = (int((folder / name).read_text()) for name in (limit_file, use_file))
                        statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                        yield limit, limit - used + int(statistics[reclaimable])


def processor_name() -> str:
    with contextlib.suppress(OSError):  # `platform` does not know it on Linux
        if found := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
