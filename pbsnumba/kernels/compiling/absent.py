"""A stand-in for a part that a search does not have. Calling it costs nothing, to compile or to run."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, signature
from numba.extending import lower_builtin


class Absent(NamedTuple):
    """Any method of it does nothing, and returns 0."""

    filler: bool = False  # Numba cannot call a method of an empty tuple

    def __getattr__(self, name: str) -> Callable[..., int]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *arguments: 0


_KEY = "pbsnumba.absent"


class _AnyCall(AbstractTemplate):  # type: ignore[misc]
    key = _KEY

    def generic(self, args: Any, keywords: Any) -> Any:
        return signature(types.int64, *args, recvr=self.this)


@infer_getattr
class _AnyMethod(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        return types.BoundFunction(_AnyCall, owner) if owner.instance_class is Absent else None


@lower_builtin(_KEY, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _emit_zero(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant(types.int64, 0)
