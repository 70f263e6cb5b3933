"""The switch that runs kernels as plain Python."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import numpy as np

_IS_ALWAYS_ON = os.environ.get("PBSNUMBA_PYTHON", "") not in ("", "0")

_open_blocks: list[None] = []  # an item for each `with python_kernels()`; threads can append and pop without a lock
_needs_compiling: dict[object, Callable[..., bool]] = {}


@contextlib.contextmanager
def python_kernels() -> Iterator[None]:
    """Run searches as plain Python, with no compiling, to debug a domain.

    Its methods can then use `print` and `breakpoint`, and their errors have tracebacks. Searches are far slower.
    It holds on every thread of this process until the block ends. To reach worker processes too, set the environment
    variable `PBSNUMBA_PYTHON=1` before they start. A large pattern database is still built by machine code.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> with pbs.python_kernels():
    ...     pbs.solve(pbs.pancake([2, 0, 1]), "idastar").cost
    2.0
    """
    _open_blocks.append(None)
    try:
        yield
    finally:
        _open_blocks.pop()


def is_python() -> bool:
    """Whether kernels that are loaded now run as Python. Whoever keeps a kernel or an address must key it by this."""
    return bool(_open_blocks) or _IS_ALWAYS_ON


def always_compiled_if[Function](test: Callable[..., bool]) -> Callable[[Function], Function]:
    """Exempt a kernel from the switch where Python would take too long. `test` is given the kernel's arguments."""

    def register(kernel: Function) -> Function:
        _needs_compiling[kernel] = test
        return kernel

    return register


def runs_as_python(kernel: object, arguments: tuple[Any, ...]) -> bool:
    return is_python() and not (kernel in _needs_compiling and _needs_compiling[kernel](*arguments))


def as_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function act as its machine code does: numbers wrap around in silence, and Python's own come back."""

    @wraps(function)
    def kernel(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            result = function(*arguments)
        return result.item() if isinstance(result, np.generic) else result

    return kernel
