"""Other processes to work in: some on this machine, or a Dask cluster's. They need no disk in common with this one.

A task is a function of some spaces. A worker keeps the spaces that it is sent, so a large one is sent again only to a
worker that says that it lacks it.
"""

import contextlib
import hashlib
import os
import pickle
import signal
import sys
import sysconfig
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import pbsnumba
from pbsnumba.domains.problem import Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.fingerprint import is_versioned

_SMALL_BYTES = 2**12  # such a space goes with every task
_KEPT_BYTES = 2**30
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_TRIES = 3

current: ContextVar["Workers | None"] = ContextVar("workers", default=None)  # batches go to these, if there are any

_kept: OrderedDict[str, tuple[Space, int]] = OrderedDict()
_kept_lock = threading.Lock()


class CrashError(InputError):
    """The process that ran a task died."""


class WorkersError(InputError):
    """The workers cannot be used, whatever the task."""


class _Lacking:
    """A worker's answer when it does not have a space."""


@dataclass(eq=False)
class Job:
    function: Callable[..., Any]
    spaces: Sequence[Space]
    arguments: tuple[Any, ...]
    future: Future[Any] = field(init=False)
    has_crashed: bool = False

    def result(self) -> Any:
        if self.has_crashed:
            raise CrashError("the process that ran it died, by a fault in the domain's code or for lack of memory")
        return self.future.result()


class Workers:
    def __init__(self, count: int, client: Any) -> None:
        self._count, self._client, self._counted_at = count, client, 0.0
        self._executor = client.get_executor(pure=False) if client else self._processes()
        self._parcels: dict[Space, tuple[str, bytes]] = {}
        self._parcel_bytes, self._jobs = 0, set[Job]()

    def _processes(self) -> Any:
        import loky

        return loky.ProcessPoolExecutor(self._count, initializer=_obey, initargs=(os.getpid(),))

    @property
    def size(self) -> int:
        """How many tasks can run at once. A cluster's workers come and go."""
        if self._client and time.monotonic() > self._counted_at + 2:
            self._count, self._counted_at = max(sum(self._client.nthreads().values()), 1), time.monotonic()
        return self._count

    def submit(self, function: Callable[..., Any], spaces: Sequence[Space], *arguments: Any) -> Job:
        job = Job(function, spaces, arguments)
        self._send(job, in_full=False)
        self._jobs.add(job)
        return job

    def _send(self, job: Job, in_full: bool) -> None:
        parcels = [self._parcel(space, in_full) for space in job.spaces]
        # As bytes, so that a worker of another version can say so, and Dask leaves the arguments as they are.
        task = _perform, pbsnumba.__version__, pickle.dumps((job.function, parcels, job.arguments))
        try:
            job.future = self._executor.submit(*task)
        except BrokenExecutor:
            self._executor = self._processes()
            job.future = self._executor.submit(*task)

    def _parcel(self, space: Space, in_full: bool) -> tuple[str, bytes | None]:
        import cloudpickle

        if is_new := space not in self._parcels:
            if self._parcel_bytes > _KEPT_BYTES:
                self._parcels, self._parcel_bytes = {}, 0
            try:
                content = cloudpickle.dumps(space)
            except (pickle.PicklingError, TypeError) as error:
                raise WorkersError(f"{space.domain} cannot be sent to another process: {error}") from None
            self._parcels[space] = hashlib.sha256(content).hexdigest(), content
            self._parcel_bytes += len(content)
        name, content = self._parcels[space]
        return name, content if in_full or is_new or len(content) <= _SMALL_BYTES else None

    def finished(self, jobs: Sequence[Job]) -> list[Job]:
        """Wait a moment, and return those of the jobs that are done."""
        wait([job.future for job in jobs], _POLL_SECONDS, FIRST_COMPLETED)
        done = []
        for job in (job for job in jobs if job.future.done()):
            if job.future.cancelled():
                raise WorkersError("the connection to the Dask scheduler was lost; what was finished is kept")
            error = job.future.exception()
            job.has_crashed = isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
            if error is None and isinstance(job.future.result(), _Lacking):
                self._send(job, in_full=True)
            else:
                done.append(job)
        self._jobs.difference_update(done)
        return done

    def result(self, job: Job, watch: Callable[[], None]) -> Any:
        """Wait for a job, and send it again if its process dies: that may have been another task's doing."""
        for tries_left in reversed(range(_TRIES)):
            while not self.finished([job]):
                watch()
            if not (job.has_crashed and tries_left):
                break
            job = self.submit(job.function, job.spaces, *job.arguments)
        return job.result()

    def abandon(self, jobs: Iterable[Job]) -> None:
        """A task that has begun runs on."""
        for job in jobs if self._client else ():
            job.future.cancel()

    def close(self) -> None:
        self.abandon(self._jobs)
        if not self._client:
            self._executor.shutdown(kill_workers=bool(self._jobs))


@contextlib.contextmanager
def started(count: int, client: Any) -> Iterator[Workers]:
    """Start `count` processes, or use a Dask client or a scheduler's address. Batches go to them meanwhile."""
    with contextlib.ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        elif client is not None and not hasattr(client, "get_executor"):
            raise InputError(f"client must be a Dask client or a scheduler's address, not a {type(client).__name__}")
        stack.enter_context(_own_modules_by_value())
        workers = stack.enter_context(contextlib.closing(Workers(count, client)))
        stack.callback(current.reset, current.set(workers))
        yield workers


def on(client: Any) -> contextlib.AbstractContextManager[object]:
    return contextlib.nullcontext() if client is None else started(1, client)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'pbsnumba[cluster]'") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


@contextlib.contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Workers are taken to have what is installed. The code of any other module must travel with its classes."""
    import cloudpickle

    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            is_shared = name.partition(".")[0] == "pbsnumba" or is_versioned(name) or "-packages" in file
            is_own = file.endswith(".py") and module.__name__ == name and not (is_shared or file.startswith(installed))
            if is_own and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _obey(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _unpacked(content: bytes) -> Space:
    try:
        return pickle.loads(content)  # from the client, not from a file
    except Exception as error:
        raise WorkersError(f"a worker cannot set up the domain: {type(error).__name__}: {error}") from None


def _perform(version: str, task: bytes) -> Any:
    if version != pbsnumba.__version__:
        raise WorkersError(
            f"a worker has pbsnumba {pbsnumba.__version__}, but this is {version}; they must be the same"
        )
    function, parcels, arguments = pickle.loads(task)
    spaces = []
    with _kept_lock:
        for name, content in parcels:
            if name not in _kept and content is None:
                return _Lacking()
            if name not in _kept:
                _kept[name] = _unpacked(content), len(content)
            _kept.move_to_end(name)
            spaces.append(_kept[name][0])
        excess = sum(size for _, size in _kept.values()) - _KEPT_BYTES
        while excess > 0 and len(_kept) > len(parcels):
            excess -= _kept.popitem(last=False)[1][1]
    return function(spaces, *arguments)
