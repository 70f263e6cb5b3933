"""A task as its worker runs it: within the worker's memory, for a short time, and only while it is wanted.

A task works through some items in order, such as problems. It hands back what it has finished, and the client sends
out the rest again.
"""

import contextlib
import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pbsnumba import machine
from pbsnumba.domains.problem import Problems, Space
from pbsnumba.kernels.compiling import cache
from pbsnumba.search import crowding, driver, parcels, workspace
from pbsnumba.search.answers import Answers
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

TASK_SECONDS = 0.2  # after this long, a task begins no further search

_LOOK_SECONDS = 0.05  # between two looks at whether a task is still wanted
_KEPT_SHARE = 1 / 16  # of a worker's memory, for earlier tasks' spaces; and as much for their buffers
_LEAST_ROOM = 2**24

_halt: Any = None  # in a process of the client's own: a pipe that is readable while its tasks are to stop
_turns = crowding.Turns()
_hosts: set[Host] = set()  # of the tasks that are running
_hosts_lock = threading.Lock()


class Piece(NamedTuple):
    """What came of some consecutive items."""

    size: int
    value: Any
    outgrown: float = 0  # if its one search ran out of memory that other processes share: the limit that it had


class Task(NamedTuple):
    function: Callable[..., Iterator[Piece]]  # of a `Host`, the spaces, and the arguments
    spaces: Sequence[Space]
    arguments: tuple[Any, ...]


class Progress(NamedTuple):
    """A worker's reply to a task."""

    pieces: list[Piece]
    seconds: float
    lacks_spaces: bool = False


class _Abandoned(BaseException):
    """It is no `Exception`, which a task may take for a failed search."""


class Host:
    """The worker, as one task sees it."""

    def __init__(self, is_abandoned: Callable[[], bool], memory: float = math.inf, threads: int = 1) -> None:
        self._is_abandoned, self._threads, self.memory = is_abandoned, threads, memory
        self.room = math.inf  # of that memory, what is left for the searches of all its threads
        self.began, self._look_at = time.perf_counter(), -math.inf

    def search(self, queries: Problems, search: Search, limits: Limits, keep: Keep) -> list[Answers]:
        """Answer the queries in order. A search that ran out of memory is a list item of its own."""
        whole = min(limits.memory, self.room)
        share = min(limits.memory, self.room / self._threads)

        def run(memory: float, queries: Problems) -> Answers:
            self._watch()
            return driver.run(queries, search, limits._replace(memory=memory), keep, self._watch)

        return list(crowding.solve(queries, partial(run, share), partial(run, whole), _turns, is_shared=share < whole))

    def outgrown(self, answers: Answers, limits: Limits) -> float:
        """Return `Piece.outgrown`. A worker with its own limit could give no more, even with the others at rest."""
        return limits.memory if self.memory == math.inf and crowding.ran_out(answers)[0] else 0

    def is_due(self) -> bool:
        return time.perf_counter() > self.began + TASK_SECONDS

    def _watch(self, *progress: int) -> None:
        if time.perf_counter() > self._look_at:
            self._look_at = time.perf_counter() + _LOOK_SECONDS
            if self._is_abandoned():
                raise _Abandoned


def perform(function: Callable[..., Iterator[Piece]], bundle: parcels.Bundle, arguments: tuple[Any, ...]) -> Progress:
    host, pieces = Host(_halt.poll) if _halt else _dask_host(), []
    with contextlib.ExitStack() as stack:
        stack.callback(machine.process_limit.reset, machine.process_limit.set(host.memory))
        if (spaces := parcels.unpack(bundle, host.memory * _KEPT_SHARE)) is None:
            return Progress([], 0, lacks_spaces=True)
        if host.memory < math.inf:
            stack.enter_context(_given_room(host))
        host.began = time.perf_counter()
        with contextlib.suppress(_Abandoned):
            for piece in function(host, spaces, *arguments):
                pieces.append(piece)  # one by one, as the next may be abandoned
    return Progress(pieces, time.perf_counter() - host.began)


def _dask_host() -> Host:
    from distributed import get_worker

    worker = get_worker()
    # Dask cannot stop a thread. It marks the task, once its client has cancelled it or is gone.
    task = worker.state.tasks.get(worker.get_current_task())
    # Past this share of its limit a worker takes no tasks, and a little further on it is killed.
    share = worker.memory_manager.memory_pause_fraction or 0.8
    memory = share * (worker.memory_manager.memory_limit or math.inf)
    return Host(lambda: task is None or task.state == "cancelled", memory, worker.state.nthreads)


@contextlib.contextmanager
def _given_room(host: Host) -> Iterator[None]:
    with _hosts_lock:
        if _hosts:  # their searches would count as memory that is gone for good
            host.room = next(iter(_hosts)).room
        else:
            host.room = max(host.memory - machine.resident_memory(), _LEAST_ROOM)
        _hosts.add(host)
    try:
        yield
    finally:
        with _hosts_lock:
            _hosts.remove(host)
        workspace.keep_idle(host.memory * _KEPT_SHARE)  # a worker that stayed full would never be given another task


def obey(parent: int, halt: Any) -> None:
    """Set up a process of the client's own. It leaves Ctrl-C and notes to the parent, and does not outlive it."""
    global _halt

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    _halt = halt
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", cache.ExposedWarning)
    threading.Thread(target=watch, daemon=True).start()
