"""Telling Numba the signature of a call, and sparing it from working out the same one again."""

import operator
from collections.abc import Callable
from copy import copy
from functools import cache, partial
from types import BuiltinFunctionType
from typing import Any

from numba import types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, signature
from numba.extending import lower_builtin


def template(key: object, signature_for: Callable[[Any, Any], Any], **members: Any) -> type:
    """Return what Numba asks for the signature of a call, given the types of its arguments and of its keywords.

    Numba then emits the call with the function that is registered under `key`.
    """

    def generic(self: Any, args: Any, keywords: Any) -> Any:  # to report an error, Numba must find its source
        return signature_for(args, keywords)

    return type("Call", (AbstractTemplate,), {"key": key, "generic": generic, **members})


@cache
def typing_context() -> Any:
    """Return Numba's typing context, with short cuts for operators, `min` and `max`."""
    usual = cpu_target.typing_context

    def resolve_value_type(value: Any) -> Any:
        if value is min or value is max:
            return _extreme_type(value)
        if isinstance(value, BuiltinFunctionType) and value.__module__ == "_operator":
            return _operator_type(value)
        return usual.resolve_value_type(value)

    context = copy(usual)
    context.resolve_value_type = resolve_value_type
    return context


@cache
def _operator_type(function: Any) -> Any:
    """Remember each signature. Numba tries dozens of rules for every `a + b`, several times over."""
    usual, keys = cpu_target.typing_context.resolve_value_type(function), {}

    @cache
    def signature_for(args: tuple[Any, ...]) -> Any:
        call = usual.get_call_type(cpu_target.typing_context, args, {})
        keys[call.args] = usual.get_impl_key(call)
        return call

    def key_for(self: Any, call: Any) -> Any:
        return keys[call.args]

    return types.Function(
        template(function, lambda args, keywords: signature_for(tuple(args)), get_impl_key=key_for, prefer_literal=True)
    )


def _emit_extreme(comparison: Any, context: Any, builder: Any, call: Any, args: Any) -> Any:
    from numba.cpython.builtins import do_minmax  # only a cold cache pays for the import

    return do_minmax(context, builder, call.args, args, comparison)


for _name, _comparison in ("pbsnumba.min", operator.lt), ("pbsnumba.max", operator.gt):
    lower_builtin(_name, types.VarArg(types.Any))(partial(_emit_extreme, _comparison))


@cache
def _extreme_type(function: Any) -> Any:
    """Emit `min` or `max` of numbers in place. Numba would compile a function of its own for each mix of types."""
    typing = cpu_target.typing_context

    def signature_for(args: Any, keywords: Any) -> Any:
        are_numbers = len(args) > 1 and all(isinstance(each, types.Number | types.Boolean) for each in args)
        return signature(typing.unify_types(*args), *args) if are_numbers and not keywords else None

    of_numbers = template(function, signature_for, get_impl_key=lambda self, call: f"pbsnumba.{function.__name__}")
    return types.Function((of_numbers, *typing.resolve_value_type(function).templates))
