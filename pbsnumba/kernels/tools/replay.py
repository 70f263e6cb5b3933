"""Making named moves from a start. A short solution runs this as Python, and a long one as machine code."""

import numpy as np

from pbsnumba.kernels.compiling import Array, scratch
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.states import copy_state

PROGRESS = np.dtype([("cost", "f8"), ("step", "i8"), ("forgets_names", "i8")])
UNNAMED = -2  # in `names`
DONE, NEEDS_NAMES, NOT_LEGAL = range(3)


def replay(rules: Rules, state: Array, wanted: Array, names: Array, out: Array, progresses: Array) -> int:
    """Advance `state` by each wanted name in turn.

    A name is a number. `names` has that of each move; or it is empty, and a move is named by its child's first word.
    """
    progress, child = progresses[0], scratch()[: len(state)]
    while progress["step"] < len(wanted):
        found = ILLEGAL
        for index in range(rules.candidates(state, NO_MOVE, out)):
            move = rules.candidate(state, NO_MOVE, out, index)
            if move == ILLEGAL:
                continue
            if len(names) and names[move] == UNNAMED:
                return NEEDS_NAMES
            if not len(names) or names[move] == wanted[progress["step"]]:
                copy_state(state, child, len(state))
                rules.apply(state, move, child)
                if len(names) or child[0] == wanted[progress["step"]]:
                    found = move
                    break
        if found == ILLEGAL:
            return NOT_LEGAL
        progress["cost"] += rules.cost(state, found)
        progress["step"] += 1
        copy_state(child, state, len(state))
        for move in range(len(out) * progress["forgets_names"]):
            names[move] = UNNAMED
    return DONE
