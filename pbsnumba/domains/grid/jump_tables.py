"""Jumps that are worked out once for many queries (JPS+), and what that takes and saves."""

import math

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.grid.jumps import END, RIGHT, SIDES, JumpRules, JumpTable, beside
from pbsnumba.kernels.compiling import Array, always_compiled_if, cache, inlined, signed

LONGEST_SIDE = 2**15 - 1  # of a map that can have a table
EXPANSION_PRICE = 1.5  # with a table, in the units of `Prices`

_PER_SWEPT_CELL, _PER_CELL = 0.4, 0.6  # the work of scanning, and of making the table
_SAMPLED_CELLS = 2**14
_LEAST_CELLS_PER_CORNER = 14
_BYTES_PER_CELL = 64  # at most; half of that is for the lists of jump points
_MOST_IN_PYTHON = 10_000  # cells


def cells_per_corner(exits: Array, width: int) -> float:
    """Return about how many free cells there are for each jump point of a step to the right, from some of the rows."""
    rows = exits.reshape(-1, width)[:: len(exits) // _SAMPLED_CELLS | 1]
    corners = np.count_nonzero((rows[:, 1:] & ~rows[:, :-1] & beside(RIGHT)) * (rows[:, :-1] >> RIGHT & 1))
    return np.count_nonzero(rows) / (corners + 1)


def is_too_cluttered(exits: Array, width: int) -> bool:
    """Whether A* is the quicker on a 4-connected map. Its steps are so cheap there that short jumps do not pay."""
    return len(exits) > _SAMPLED_CELLS and cells_per_corner(exits, width) < _LEAST_CELLS_PER_CORNER


def scanning_price(exits: Array, width: int) -> float:
    """Return about the work of an expansion with no table. The fewer the jump points, the longer the sweeps."""
    return EXPANSION_PRICE + _PER_SWEPT_CELL * min(math.sqrt(cells_per_corner(exits, width)), width)


def price(cells: int) -> tuple[float, int]:
    """Return about the work of `table_for`, and its bytes."""
    return _PER_CELL * cells, _BYTES_PER_CELL * cells


def table_for(rules: JumpRules) -> JumpTable:
    cells = len(rules.ground.exits)
    machine.require_memory("the jump table", cells * _BYTES_PER_CELL)
    rules = rules._replace(table=JumpTable.new(cells))
    fill = cache.remembered(fill_table, (rules,))
    rules = rules._replace(table=rules.table._replace(points=np.empty(fill(rules), np.int32)))
    fill(rules)
    return rules.table


@always_compiled_if(lambda rules: len(rules.table.lengths) > _MOST_IN_PYTHON)
def fill_table(rules: JumpRules) -> int:
    """Return the number of `points`. The first call, which has no room for them, finds the straight jumps."""
    for step in range(0 if len(rules.table.points) else rules.first_sweep()):
        _fill_straight(rules, step)
    count = 1  # one spare, so that the second call can be told from the first
    for sweep in range(rules.first_sweep(), 2 * rules.first_sweep()):
        for cell in range(len(rules.ground.exits)):
            if rules.is_legal(cell, sweep) and not rules.is_legal(cell, sweep ^ 1):
                count = _fill_sweep(rules, cell, sweep, count)
    return count


@inlined
def _fill_straight(rules: JumpRules, step: int) -> None:
    """Work each `reach` out from that of the next cell."""
    lengths, offset = rules.table.lengths, rules.ground.offsets[step]
    for count in range(len(lengths)):
        cell = count if offset < 0 else len(lengths) - 1 - count
        if rules.is_legal(cell, step):
            is_jump_point = rules.opened(cell + offset, step) & beside(step)
            further = signed(lengths[np.uint32(cell + offset), step])
            lengths[np.uint32(cell), step] = 1 if is_jump_point else further + 1 if further > 0 else further - 1


@inlined
def _fill_sweep(rules: JumpRules, first_cell: int, sweep: int, count: int) -> int:
    """Follow a sweep from one wall to the next, and return the new number of `points`."""
    table, offsets, cell, length = rules.table, rules.ground.offsets, first_cell, 0
    while rules.is_legal(first_cell + length * offsets[sweep], sweep):
        length += 1
    for left in range(length, 0, -1):
        table.lengths[np.uint32(cell), sweep], table.firsts[np.uint32(cell), sweep | 4] = left, count
        cell += offsets[sweep]
        for which in range(2):
            side = SIDES[sweep, which]
            reach = rules.reach(cell, side)
            if len(table.points):
                table.points[count] = 4 * (cell + reach * offsets[side]) + side
            count += int(reach > 0)
    if len(table.points):
        table.points[count] = END
    return count + 1
