"""Functions that a kernel calls at their address. Each is compiled on its own, in a fraction of a second."""

from collections.abc import Mapping
from typing import Any

from pbsnumba.domains.own.functions import Function
from pbsnumba.kernels.compiling import UserCodeError, cache

_ADAPTER = """
def callback({offered}):
    value = float(function({arguments}))
    if value != value:
        raise UserCodeError(MESSAGE)
    return value
"""
_COUNTS = ("depth", "expanded")  # a kernel passes them as floats


def address_of(function: Function, returns: str, examples: Mapping[str, Any], passed: Mapping[str, str]) -> int:
    """Compile a function for a kernel that passes arguments like `examples`.

    `passed` says which of those each of the function's parameters gets.
    """
    arguments = (f"{name}=int({source})" if source in _COUNTS else f"{name}={source}" for name, source in passed.items())
    namespace: dict[str, Any] = {
        "__name__": __name__,
        "function": function.compilable(returns),
        "UserCodeError": UserCodeError,
        "MESSAGE": f"{function.name}: the {function.role} returned NaN",
    }
    exec(_ADAPTER.format(offered=", ".join(examples), arguments=", ".join(arguments)), namespace)
    return cache.address_of(namespace["callback"], tuple(examples.values()))
