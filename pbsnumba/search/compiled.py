"""Getting a kernel's machine code, and waiting for other threads, with an ear for Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from pbsnumba.domains.problem import Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Kernel, cache
from pbsnumba.kernels.compiling.python_mode import as_kernel, is_python
from pbsnumba.progress import ProgressBar

SLICE_SECONDS = 0.02

Watcher = Callable[[int, int], None]  # is told the queries done and the current one's expansions; raises to cancel

_kernels: dict[object, Kernel] = {}


def load(key: object, function: Callable[..., int], arguments: tuple[Any, ...], watch: Callable[[], None]) -> Kernel:
    """Return the kernel for arguments of these types, which `key` must tell from all others."""
    return as_kernel(function) if is_python() else load_compiled(key, function, arguments, watch)


def loaded(key: object) -> Kernel | None:
    return _kernels.get(key)


def load_compiled(
    key: object, function: Callable[..., int], arguments: tuple[Any, ...], watch: Callable[[], object]
) -> Kernel:
    """It is loaded or compiled on another thread: LLVM works for seconds without hearing Ctrl-C."""
    if key not in _kernels:
        pool = ThreadPoolExecutor(1)
        future = pool.submit(cache.load_compiled, function, arguments)
        pool.shutdown(wait=False)
        with ProgressBar("Compiling, once for this domain") as bar:
            _kernels[key] = await_result(future, bar.update, watch)
    return _kernels[key]


def call(kernel: Kernel, arguments: tuple[Any, ...], space: Space) -> int:
    """Machine code raises only fixed messages. The space adds the place and the state."""
    try:
        return kernel(*arguments)
    except (ValueError, IndexError) as error:
        if is_python() and not isinstance(error, InputError):
            raise  # the user's own, with its traceback
        raise space.explained(error) from None


def await_result[T](future: Future[T], *meanwhile: Callable[[], object]) -> T:
    while not future.done() and not wait([future], SLICE_SECONDS).done:
        for call in meanwhile:
            call()
    return future.result()
