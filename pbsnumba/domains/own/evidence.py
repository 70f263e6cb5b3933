"""What a search has seen that contradicts a user's rules.

Machine code can raise only a fixed message. So it first writes the states and numbers into an array, and the message
has blanks that Python fills in from there.
"""

from collections.abc import Callable

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import SCRATCH_WORDS, Array, bits_of, inlined
from pbsnumba.kernels.states import copy_state

_NUMBERS = 3  # a record holds these, then the length of a state, then two states
_STATES_AT = _NUMBERS + 1


class ContradictionError(InputError):
    """Its message has the blanks {state}, {child}, {0}, {1} and {2}."""


class HeuristicError(ContradictionError):
    """The heuristic is at fault, and not the moves."""


def blank_record(words: int = SCRATCH_WORDS) -> Array:
    return np.zeros(_STATES_AT + 2 * words, np.int64)


@inlined
def note(record: Array, state: Array, child: Array, first: float, second: float, third: float) -> None:
    record[0], record[1], record[2] = bits_of(first), bits_of(second), bits_of(third)
    record[_NUMBERS] = len(state)
    copy_state(state, record[_STATES_AT:], len(state))
    copy_state(child, record[_STATES_AT + len(state) :], len(state))


def filled_in(error: ContradictionError, record: Array, unpack: Callable[[Array], Array]) -> str:
    record = record.copy()  # another thread may find evidence of its own
    state, child = unpack(record[_STATES_AT:][: 2 * record[_NUMBERS]].reshape(2, -1)).tolist()
    return str(error).format(*(f"{number:.16g}" for number in record[:_NUMBERS].view(float)), state=state, child=child)
