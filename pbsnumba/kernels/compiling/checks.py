"""The compiler pass that puts the tests of `fits` into a user's function."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.extending import intrinsic

from pbsnumba.errors import InputError


class UserCodeError(InputError):
    """A test in a user's function has failed. The message begins with the function's name."""


class Tests(NamedTuple):
    """What to test in a user's function. Each test comes with the message for its failure."""

    indexing: tuple[Callable[..., bool], str]  # of a container and an index
    storing: tuple[Callable[..., bool], str]  # of an array and a value
    storing_bits: tuple[Callable[..., bool], str]  # the same, if the value is the result of a bit operation
    call: tuple[
        Callable[..., Any], str
    ]  # from the name in `owner.name(…)`, to a test of the owner and arguments, or None
    operation: tuple[Callable[..., Any], str]  # from an operator and whether it shapes a state, to a test or None
    makes_states: bool  # what the function stores or returns may end up in a state


_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.pow, operator.floordiv, operator.mod}
_ARITHMETIC |= {getattr(operator, f"i{function.__name__}") for function in _ARITHMETIC}
_BIT_OPERATIONS = {
    operator.and_,
    operator.or_,
    operator.xor,
    operator.iand,
    operator.ior,
    operator.ixor,
    operator.invert,
}


@register_pass(mutates_CFG=False, analysis_only=False)
class InsertTests(FunctionPass):  # type: ignore[misc]
    """Unlike Numba's own check of indices, these name the function, and see overflow too."""

    _name = "pbsnumba_insert_tests"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        tests, blocks = state.tests, state.func_ir.blocks
        shaping = _sources_of_stored_values(blocks) if tests.makes_states else set()
        definitions = build_definitions(blocks)
        for block in blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                value = statement.value if isinstance(statement, numba_ir.Assign) else None
                operation = value.op if isinstance(value, numba_ir.Expr) else None
                if isinstance(statement, numba_ir.SetItem):
                    _require(block, *tests.indexing, statement.target, statement.index)
                    is_bits = any(map(_is_bit_operation, definitions[statement.value.name]))
                    _require(
                        block, *tests.storing_bits if is_bits else tests.storing, statement.target, statement.value
                    )
                elif value and operation == "call":
                    _require_call(block, tests, value, definitions[value.func.name])
                elif value and operation == "getitem":
                    _require(block, *tests.indexing, value.value, value.index)
                elif value and operation in ("binop", "inplace_binop"):
                    _require_result(block, tests, value, statement.target.name in shaping)
                block.append(statement)
        state.typingctx.refresh()  # some tests are new to it
        state.func_ir._definitions = build_definitions(blocks)
        return True


def _is_bit_operation(value: Any) -> bool:
    return getattr(value, "op", "") in ("binop", "inplace_binop", "unary") and value.fn in _BIT_OPERATIONS


def _require_call(block: Any, tests: Tests, call: Any, callees: list[Any]) -> None:
    test_for, message = tests.call
    if len(callees) == 1 and getattr(callees[0], "op", "") == "getattr" and (test := test_for(callees[0].attr)):
        call.args = [_assign(block, each, each.loc) for each in call.args]
        arguments = _assign(block, numba_ir.Expr.build_tuple(call.args, call.loc), call.loc)
        _require(block, test, message, callees[0].value, arguments)


def _require_result(block: Any, tests: Tests, operation: Any, shapes_state: bool) -> None:
    test_for, message = tests.operation
    if test := test_for(operation.fn, shapes_state):
        # Numba would fuse array operations on its temporaries, and take them away from the test.
        operation.lhs, operation.rhs = (_assign(block, each, each.loc) for each in (operation.lhs, operation.rhs))
        _require(block, test, message, operation.lhs, operation.rhs)


def _sources_of_stored_values(blocks: dict[int, Any]) -> set[str]:
    """Return the variables whose values flow into one that is stored or returned, but not as an index or as bits."""
    statements = [statement for block in blocks.values() for statement in block.body]
    waiting = [each.value for each in statements if isinstance(each, numba_ir.SetItem | numba_ir.Return)]
    assignments = [each for each in statements if isinstance(each, numba_ir.Assign)]
    waiting += [each.target for each in assignments if getattr(each.value, "op", "") == "inplace_binop"]
    definitions, found = build_definitions(blocks), set[str]()
    while waiting:
        if (name := waiting.pop().name) not in found:
            found.add(name)
            waiting += [source for value in definitions[name] for source in _sources(value)]
    return found


def _sources(value: Any) -> list[Any]:
    if not isinstance(value, numba_ir.Expr):
        return [value] if isinstance(value, numba_ir.Var) else []
    if value.op in ("binop", "inplace_binop") and value.fn not in _ARITHMETIC:
        return []
    return [value.value] if value.op == "getitem" else value.list_vars()


def _assign(block: Any, value: Any, place: Any) -> Any:
    variable = block.scope.redefine("tested", place)
    block.append(numba_ir.Assign(value, variable, place))
    return variable


def _require(block: Any, test: Callable[..., bool], message: str, *arguments: Any) -> None:
    """Append `if not test(*arguments): raise UserCodeError(message)`."""
    place = arguments[0].loc
    for function in test, _raiser(message):
        callee = _assign(block, numba_ir.Global("test", function, place), place)
        arguments = (_assign(block, numba_ir.Expr.call(callee, arguments, (), place), place),)


@cache
def _raiser(message: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with cgutils.if_unlikely(builder, builder.not_(args[0])):
            context.call_conv.return_user_exc(builder, UserCodeError, (message,))
        return context.get_dummy_value()

    return intrinsic(lambda typing, passes: (types.none(types.boolean), emit))
