"""Telling Numba the signature of a call, and sparing it from working out the same one again."""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

from numba import types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate


def template(key: object, signature_for: Callable[[Any, Any], Any], **members: Any) -> type:
    """Return what Numba asks for the signature of a call, given the types of its arguments and of its keywords.

    Numba then emits the call with the function that is registered under `key`.
    """
    return type("Call", (AbstractTemplate,), {"key": key, "generic": staticmethod(signature_for), **members})


@cache
def typing_context() -> Any:
    """Return Numba's typing context, with a memory for operators: it tries dozens of rules for every `a + b`."""
    usual = cpu_target.typing_context

    def resolve_value_type(value: Any) -> Any:
        is_operator = getattr(value, "__module__", None) == "_operator"
        return _operator_type(value) if is_operator else usual.resolve_value_type(value)

    context = copy(usual)
    context.resolve_value_type = resolve_value_type
    return context


@cache
def _operator_type(function: Any) -> Any:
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
