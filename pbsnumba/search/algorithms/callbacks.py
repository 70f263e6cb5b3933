"""Functions that a kernel calls at their address. Each is compiled on its own, in a fraction of a second."""

from collections.abc import Iterable, Mapping
from typing import Any

from pbsnumba.domains.own.functions import Function
from pbsnumba.kernels.compiling import Kernel, UserCodeError, cache, is_python

_ADAPTER = """
def callback({offered}):
    value = 1.0 * function({arguments})
    if value != value:
        raise UserCodeError(MESSAGE)
    return value
"""
_COUNTS = ("depth", "expanded")  # a kernel passes them as floats

_addresses: dict[object, int] = {}


def address_of(function: Function, returns: str, examples: Mapping[str, Any], passed: Mapping[str, str]) -> int:
    """Compile a function for a kernel that passes arguments like `examples`.

    `passed` says which of those each of the function's parameters gets.
    """
    key = function, function.name, returns, *examples, *passed.items(), is_python()
    if key not in _addresses:
        _addresses[key] = cache.address_of(_adapted(function, returns, examples, passed), tuple(examples.values()))
    return _addresses[key]


def entry_of(function: Function, returns: str, examples: Mapping[str, Any], passed: Mapping[str, str]) -> Kernel:
    """As `address_of`, for Python to call. It checks no types."""
    return cache.load(_adapted(function, returns, examples, passed), tuple(examples.values()))


def _adapted(function: Function, returns: str, offered: Iterable[str], passed: Mapping[str, str]) -> Any:
    arguments = (
        f"{name}=int({source})" if source in _COUNTS else f"{name}={source}" for name, source in passed.items()
    )
    namespace: dict[str, Any] = {
        "__name__": __name__,
        "function": function.compilable(returns),
        "UserCodeError": UserCodeError,
        "MESSAGE": f"{function.name}: the {function.role} returned NaN",
    }
    exec(_ADAPTER.format(offered=", ".join(offered), arguments=", ".join(arguments)), namespace)
    return namespace["callback"]
