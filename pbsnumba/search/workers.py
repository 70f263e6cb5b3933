"""Other processes to work in: some on this machine, or a Dask cluster's. They need no disk in common with this one."""

import contextlib
import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field
from typing import Any

import pbsnumba
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import cache
from pbsnumba.search import parcels, tasks
from pbsnumba.search.parcels import WorkersError as WorkersError
from pbsnumba.search.tasks import Progress, Task

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_RECOUNT_SECONDS = 1
_LOST = "the connection to the Dask scheduler was lost; a sweep keeps what was finished"


@dataclass(eq=False)
class Job:
    """A task that has been sent."""

    task: Task
    future: Future[Progress] = field(init=False)
    has_crashed: bool = False  # its process died


class Workers:
    def __init__(self, count: int, client: Any) -> None:
        self._count, self._client, self._counted_at = count, client, -math.inf
        self._packer, self._jobs, self._abandoned = parcels.Packer(), set[Job](), list[Job]()
        self.tries = 1 if client else 3  # for a task whose process dies; Dask itself tries it on several workers
        if client:
            self._executor = client.get_executor(pure=False)
        else:
            import loky

            cache.folder()  # if it cannot be used, this process says so for them all
            self._halt_reader, self._halt_writer = loky.backend.get_context().Pipe(duplex=False)
            self._executor = self._processes()

    def _processes(self) -> Any:
        import loky

        return loky.ProcessPoolExecutor(
            self._count,
            initializer=tasks.obey,
            initargs=(os.getpid(), self._halt_reader),
            env={"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"},  # it would take a worker's tables and buffers for a leak
        )

    @property
    def size(self) -> int:
        """How many tasks can run at once. A cluster's workers come and go."""
        if self._client and time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._require_connection()
            self._count, self._counted_at = max(sum(self._client.nthreads().values()), 1), time.monotonic()
        return self._count

    def _require_connection(self) -> None:
        if self._client and self._client.status != "running":
            raise WorkersError(_LOST)

    def submit(self, task: Task) -> Job:
        self._lift_halt()
        job = Job(task)
        self._send(job, in_full=False)
        self._jobs.add(job)
        return job

    def _send(self, job: Job, in_full: bool) -> None:
        self._require_connection()
        bundle = self._packer.pack(job.task.spaces, in_full)
        # As bytes, so that a worker of another version can say so, and Dask leaves the arguments as they are.
        call = _perform, pbsnumba.__version__, parcels.pack_call(job.task.function, bundle, job.task.arguments)
        try:
            job.future = self._executor.submit(*call)
        except BrokenExecutor:
            self._executor = self._processes()
            job.future = self._executor.submit(*call)

    def finished(self, jobs: Sequence[Job]) -> list[Job]:
        """Wait a moment, and return those of the jobs that are done."""
        wait([job.future for job in jobs], _POLL_SECONDS, FIRST_COMPLETED)
        self._require_connection()
        done = []
        for job in (job for job in jobs if job.future.done()):
            if job.future.cancelled():
                raise WorkersError(_LOST)
            error = job.future.exception()
            job.has_crashed = isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
            if error is None and job.future.result().lacks_spaces:
                self._send(job, in_full=True)
            else:
                done.append(job)
        self._jobs.difference_update(done)
        return done

    def abandon(self, jobs: Iterable[Job]) -> None:
        """Stop the jobs, even those that have begun. This does not wait for them."""
        jobs = list(jobs)
        self._jobs.difference_update(jobs)
        if self._client:
            for job in jobs if self._client.status == "running" else ():
                job.future.cancel()
        elif jobs:
            if not self._abandoned:
                self._halt_writer.send_bytes(b"")  # every task stops while there is something to read
            self._abandoned += jobs

    def _lift_halt(self) -> None:
        if self._abandoned:
            wait([job.future for job in self._abandoned])
            self._halt_reader.recv_bytes()
            self._abandoned.clear()

    def close(self) -> None:
        self.abandon(self._jobs)
        if not self._client:
            self._executor.shutdown(kill_workers=not all(job.future.done() for job in self._abandoned))
            self._halt_reader.close()
            self._halt_writer.close()


@contextlib.contextmanager
def started(count: int, client: Any) -> Iterator[Workers]:
    """Start `count` processes, or use a Dask client or a scheduler's address."""
    with contextlib.ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        elif client is not None and not hasattr(client, "get_executor"):
            raise InputError(f"client must be a Dask client or a scheduler's address, not a {type(client).__name__}")
        stack.enter_context(parcels.own_modules_by_value())
        yield stack.enter_context(contextlib.closing(Workers(count, client)))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'pbsnumba[cluster]'") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _perform(version: str, task: bytes) -> Progress:
    """What a worker runs. Every version has it here, under this name."""
    if version != pbsnumba.__version__:
        raise WorkersError(
            f"a worker has pbsnumba {pbsnumba.__version__}, but this is {version}; they must be the same"
        )
    return tasks.perform(*parcels.unpack_call(task))
