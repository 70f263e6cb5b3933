"""Random walks, which show what a task's states are like."""

import numpy as np

from pbsnumba.domains.planning.actions import Actions, ActionScratch
from pbsnumba.kernels.compiling import Array, always_compiled_if, cache, scratch
from pbsnumba.kernels.states import copy_state


class Walker:
    """It always makes the same walks."""

    def __init__(self, actions: Actions, work: ActionScratch, start: Array) -> None:
        self.start, self._actions, self._work = start, actions, ActionScratch(*map(np.copy, work))
        self._random = np.random.RandomState(0)  # unlike a `Generator`, it is the same in every release of NumPy
        self._kernel = cache.remembered(_walk, (actions, self._work, start, start))

    def walk(self, length: int) -> tuple[Array, float]:
        """Return where a walk from the start ends, and how many operators apply at its usual state."""
        state, dice = self.start.copy(), self._random.randint(2**31, size=length, dtype=np.int64)
        return state, self._kernel(self._actions, self._work, state, dice)


@always_compiled_if(lambda *_: True)
def _walk(actions: Actions, work: ActionScratch, state: Array, dice: Array) -> float:
    child, applicable, steps = scratch()[: len(state)], 0, 0
    for die in dice:
        count = actions.list_applicable(state, work)
        if not count:
            break
        applicable, steps = applicable + count, steps + 1
        copy_state(state, child, len(state))
        actions.apply(state, work.applicable[die % count], child, work)
        copy_state(child, state, len(state))
    return applicable / max(steps, 1)
