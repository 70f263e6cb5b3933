"""What jumps read: a bit for each cell where one must stop, and for many queries a table of their lengths (JPS+)."""

import math

import numpy as np

from pbsnumba import machine
from pbsnumba.domains import maps
from pbsnumba.domains.grid.jumps import DOWN, LEFT, RIGHT, SIDES, UP, JumpRules, beside
from pbsnumba.kernels.compiling import Array, always_compiled_if, cache, signed

LONGEST_SIDE = 2**15 - 1  # of a map that can have a table
EXPANSION_PRICE = 1.5  # with a table, in the units of `Prices`

_PER_SWEPT_CELL, _PER_CELL = 0.3, 0.2  # the work of scanning, and of making the table
_BYTES_PER_CELL = 16
_MOST_IN_PYTHON = 10_000  # cells


def stop_bits(exits: Array, width: int) -> tuple[Array, Array]:
    """Return `stops` and `places` for `JumpRules`.

    A straight jump stops at a jump point, or before a wall. Each of the four steps has a bit for each cell, in the
    order in which that step passes them, so that one word shows 64 cells ahead.
    """
    height = len(exits) // width
    column_bits = -(-height // 8) * 8
    part_bits = -(-column_bits * width // 64) * 64
    stops, places = np.zeros((4, part_bits // 8), np.uint8), np.zeros((4, 3), np.int64)
    for step in UP, DOWN, LEFT, RIGHT:
        is_stop = _is_stop(exits, width, step, column_bits)
        is_reversed, is_vertical = step in (UP, LEFT), step in (UP, DOWN)
        if is_vertical:
            packed = _packed_columns(is_stop.reshape(-1, 8, width), is_reversed)
        else:
            packed = np.packbits(is_stop, bitorder="big" if is_reversed else "little")
        stops[step, : len(packed)] = packed[::-1] if is_reversed else packed
        strides = np.array([column_bits, 1] if is_vertical else [1, width])
        places[step, 0] = step * part_bits + (8 * len(packed) - 1 if is_reversed else 0)
        places[step, 1:] = -strides if is_reversed else strides
    return stops.ravel().view("<i8"), places


def _is_stop(exits: Array, width: int, step: int, rows: int) -> Array:
    """Return a flag for each cell, and for those of the rows that are added below the map."""
    offset = int(maps.offsets(width)[step])
    before = np.roll(exits, offset)  # it wraps around only where no jump arrives
    before &= beside(step)
    flags = exits & (beside(step) | 1 << step)
    flags ^= 1 << step
    flags &= np.invert(before, out=before)
    is_stop = np.zeros(rows * width, bool)
    np.not_equal(flags, 0, out=is_stop[: len(exits)])
    return is_stop


def _packed_columns(bands: Array, is_reversed: bool) -> Array:
    """Pack each band of eight rows before the transpose, which is the slow part."""
    weights = (1 << np.arange(8)).astype(np.uint8)[:: -1 if is_reversed else 1]
    return np.einsum("brx,r->bx", bands.view(np.uint8), weights).T.ravel()


def scanning_price(exits: Array, width: int) -> float:
    """Return about the work of an expansion with no table. The fewer the jump points, the longer the sweeps."""
    corners = np.count_nonzero(exits[1:] & ~exits[:-1] & beside(RIGHT)) + 1
    return EXPANSION_PRICE + _PER_SWEPT_CELL * min(math.sqrt(np.count_nonzero(exits) / corners), width)


def price(cells: int) -> tuple[float, int]:
    """Return about the work of `table_for`, and its bytes."""
    return _PER_CELL * cells, _BYTES_PER_CELL * cells


def table_for(rules: JumpRules) -> Array:
    cells = len(rules.ground.exits)
    machine.require_memory("the jump table", cells * _BYTES_PER_CELL)
    rules = rules._replace(table=np.zeros((cells, 8), np.int16))
    cache.load(fill_table, (rules,))(rules)
    return rules.table


@always_compiled_if(lambda rules: len(rules.table) > _MOST_IN_PYTHON)
def fill_table(rules: JumpRules) -> int:
    """Work each `reach` out from that of the next cell. The straight steps come first, as the sweeps read them."""
    table, exits = rules.table, rules.ground.exits
    for step in range(8):
        offset, is_sweep = rules.ground.offsets[step], step >= rules.first_sweep()
        for count in range(len(exits)):
            cell = count if offset < 0 else len(exits) - 1 - count
            if not signed(exits[np.uint32(cell)]) >> step & 1:
                continue
            ahead = np.uint32(cell + offset)
            if is_sweep:
                needs_look = table[ahead, SIDES[step, 0]] > 0 or table[ahead, SIDES[step, 1]] > 0
            else:
                needs_look = rules.opened(cell + offset, step) & beside(step) != 0
            further = signed(table[ahead, step])
            table[np.uint32(cell), step] = 1 if needs_look else further + 1 if further > 0 else further - 1
    return 0
