"""The goals that have names."""

import numpy as np

from pbsnumba.kernels.compiling import Array


def blank_last(width: int, height: int) -> Array:
    return np.roll(np.arange(width * height), -1)


def snail(width: int, height: int) -> Array:
    """The tiles wind clockwise and inward from the top left, and the blank ends the spiral."""
    cells, spiral = np.arange(width * height).reshape(height, width), []
    while cells.size:
        spiral += cells[0].tolist()
        cells = np.rot90(cells[1:])
    return blank_last(width, height)[np.argsort(spiral)]


NAMED_GOALS = {"blank-last": blank_last, "snail": snail}
