"""Things that go wrong on real machines, for several test files."""

import time

from hanoi import Hanoi
from numpy.lib.stride_tricks import as_strided

# Code that makes a process's file system refuse locks, with the error that is filled in.
NO_FLOCK = """
import errno, fcntl
def refuse(*arguments):
    raise OSError(errno.{}, "no locks here")
fcntl.flock = refuse
"""


class Crashing(Hanoi):
    """A first disk on peg 4 raises an error, and one on peg −1 kills the process."""

    def cost(self, state, move):
        if state[0] > 3:
            raise ZeroDivisionError("no such peg")
        far = as_strided(state, (2,), (2**48,))  # its second item lies outside the process's memory
        return far[1] if state[0] < 0 else 1


def wait_until(condition):
    """The deadline only keeps a failing test from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
