"""Helpers: the functions, and the methods of NamedTuples, that kernels call. A call is resolved by type and inlined."""

from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

from numba import types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin

from pbsnumba.kernels.compiling import lowering
from pbsnumba.kernels.compiling.signatures import template

Class = TypeVar("Class", bound=type)

known_to_numba: set[object] = set()
_methods: dict[tuple[type, str], FunctionType] = {}


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`. Python can still call it too.

    Numba's `register_jitable` would do, but it takes a helper through the whole compiler, which is twice as slow.
    """
    if function not in known_to_numba:
        known_to_numba.add(function)
        infer_global(function, types.Function(template(function, partial(lowering.helper_signature, function))))
        lower_builtin(function, types.VarArg(types.Any))(partial(lowering.emit_helper_call, function))
    return function


def public_members(cls: type) -> dict[str, Any]:
    """Return the attributes that a class defines or inherits from classes other than Python's own."""
    bases = [base for base in reversed(cls.__mro__) if base.__module__ != "builtins"]
    return {name: member for base in bases for name, member in vars(base).items() if not name.startswith("_")}


def with_defaults[Class: type](cls: Class, defaults: type) -> Class:
    """Give a class the methods of `defaults` that it lacks. A NamedTuple can have no second base."""
    for name, method in public_members(defaults).items():
        if not hasattr(cls, name):
            setattr(cls, name, method)
    return cls


def inlined_methods[Class: type](cls: Class) -> Class:
    """Let kernels call the methods of a NamedTuple class. The call is resolved by type, and inlined."""
    for name, member in public_members(cls).items():
        if isinstance(member, FunctionType):
            _methods[cls, name] = inlined(member)
            lower_builtin((cls, name), types.VarArg(types.Any))(partial(_emit_method_call, member))
    return cls


def _emit_method_call(method: FunctionType, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    function = context.typing_context.resolve_value_type(method)
    call = context.get_function(function, context.typing_context.resolve_function_type(function, signature.args, {}))
    context.add_linking_libs(getattr(call, "libs", ()))
    return call(builder, args)


@infer_getattr
class _MethodTyping(AttributeTemplate):  # type: ignore[misc]
    """`overload_method` would allow each name just one signature, whatever the class."""

    key = types.BaseNamedTuple

    def generic_resolve(self, owner: Any, name: str) -> Any:
        return _bound_method(owner, name) if (owner.instance_class, name) in _methods else None


@cache
def _bound_method(owner: Any, name: str) -> Any:
    key, typing = (owner.instance_class, name), cpu_target.typing_context

    def signature_for(args: Any, keywords: Any) -> Any:
        function = typing.resolve_value_type(_methods[key])
        return typing.resolve_function_type(function, (owner, *args), keywords).as_method()

    return types.BoundFunction(template(key, signature_for), owner)
