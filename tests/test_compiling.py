"""Helpers take a short cut through Numba. Whatever a helper may contain must still mean what it does in Python."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba import literal_unroll

from pbsnumba.kernels.compiling import cache, inlined, inlined_methods, jit, scratch

RECORD = np.dtype([("low", "i8"), ("high", "i8")])


@inlined_methods
class Shelf(NamedTuple):
    items: np.ndarray
    records: np.ndarray
    is_open: bool = True

    def item(self, place=1, times=1):
        return self.items[place] * times


@inlined
def scaled(number, factor=3, offset=None):
    return number * factor + (0 if offset is None else offset)


@inlined
def total(*numbers):
    return sum(numbers)


@inlined
def if_even(number):
    return None if number % 2 else number


@inlined
def field(record, name):
    return record[name]


@inlined
def on_stack(length):
    return len(scratch(length))


@inlined
def require_small(number):
    if number > 5:
        raise ValueError("too large")


@inlined
def checked(number):
    require_small(number)
    return number


@inlined
def stepped(step):
    return len(range(0, 10, step))


@inlined
def shout(number):
    print("got", number)


def with_defaults_and_keywords(shelf):
    return scaled(2) + scaled(2, offset=100) + shelf.item() + shelf.item(times=1000, place=2)


def with_star_arguments(shelf):
    return total(1, shelf.item(), *(3, 4))


def with_an_optional_result(shelf):
    even, odd = if_even(shelf.items[0]), if_even(shelf.items[1])
    return (-1 if even is None else even) + (-100 if odd is None else odd)


def with_constants_as_types(shelf):
    return field(shelf.records[0], "high") + on_stack(7)


def with_extremes(shelf):
    mixed = min(np.int8(100), -3) + max(np.int32(7), shelf.item(), 6.5) * 2 + max(shelf.is_open, 0)
    return mixed + 100 * min(shelf.items) + 1000 * max((1, 2))


def with_a_closure(shelf):
    def plus_item(number):
        return number + shelf.item()

    return plus_item(1) * plus_item(2)


def with_tests_of_types(shelf):
    count = 0
    for each in literal_unroll((1, 2.5, shelf.is_open)):
        count += 10 if isinstance(each, float) else 1
    return count


def with_arguments_set_again(shelf):
    before = shelf
    while shelf.is_open:
        shelf = Shelf(shelf.items[1:], shelf.records, len(shelf.items) > 3)
    return 100 * shelf.item() + before.item()


def run(kernel, *arguments):
    return cache.load(kernel, arguments)(*arguments)


@pytest.mark.parametrize("kernel", [value for name, value in list(globals().items()) if name.startswith("with_")])
def test_a_kernel_returns_what_python_does(kernel):
    shelf = Shelf(np.arange(4, 10), np.array([(1, 20)], RECORD))
    assert run(kernel, shelf) == kernel(shelf)


def test_an_error_passes_up_through_helpers():
    assert run(lambda number: checked(number), 5) == 5
    with pytest.raises(ValueError, match="too large"):
        run(lambda number: checked(number), 6)
    with pytest.raises(ValueError, match="must not be zero"):
        run(lambda step: stepped(step), 0)


def test_a_function_of_numbas_own_can_call_helpers():
    assert numba.njit(lambda number: checked(scaled(number)))(1) == 3


def test_a_helper_and_a_users_function_can_print(capsys):
    users = jit.from_user(lambda number: print("mine", number), None, None, is_recursive=False)

    def kernel(number):
        shout(number)
        users(number)
        return 0

    run(kernel, 7)
    assert capsys.readouterr().out == "got 7\nmine 7\n"
