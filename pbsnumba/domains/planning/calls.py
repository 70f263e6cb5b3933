"""Loading the kernels that prepare a task. Each task needs several, and finding one in the cache takes milliseconds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pbsnumba.kernels.compiling import Kernel, cache, is_python

_loaded: dict[object, Any] = {}


def kernel_for(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Kernel:
    return _once(cache.load, function, arguments)


def call(function: Callable[..., Any], *arguments: Any) -> int:
    return kernel_for(function, arguments)(*arguments)


def address_of(function: Callable[..., float], arguments: tuple[Any, ...]) -> int:
    return _once(cache.address_of, function, arguments)


def form_of(value: Any) -> object:
    """Return all that Numba's type of a value depends on. Numba takes a millisecond to find the type itself."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.f_contiguous, value.flags.writeable
    return (type(value), *map(form_of, value)) if isinstance(value, tuple) else type(value)


def _once(load: Callable[..., Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    if (key := (load, function, is_python(), form_of(arguments))) not in _loaded:
        _loaded[key] = load(function, arguments)
    return _loaded[key]
