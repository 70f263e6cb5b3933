"""The executor that a user's `threads` and `client` ask for."""

import contextlib
from collections.abc import Iterator
from typing import Any

from pbsnumba.search import workers
from pbsnumba.search.batch import Executor
from pbsnumba.search.thread_executor import ThreadExecutor, check_threads
from pbsnumba.search.worker_executor import WorkerExecutor


@contextlib.contextmanager
def executor_for(threads: int | None, client: Any) -> Iterator[Executor]:
    """Use the workers of a Dask client or a scheduler's address, if there is one, and otherwise threads."""
    threads = check_threads(threads)
    if client is None:
        yield ThreadExecutor(threads)
    else:
        with workers.started(threads, client) as started:
            yield WorkerExecutor(started, threads)
