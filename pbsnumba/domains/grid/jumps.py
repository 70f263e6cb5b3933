"""Jump point search (Harabor and Grastien 2011 and 2014), as rules for the best-first loop. It cuts no corners.

A *sweep* is a diagonal move; on a 4-connected map, a horizontal one. Its two *sides* are its horizontal and vertical
parts; on a 4-connected map, up and down. The other moves are *straight*. These steps may follow a step:

- after a sweep: the same sweep, and its sides;
- after a straight step: the same step; and if a cell beside it is open that was not open beside the cell before, the
  *forced* steps: toward that cell, and diagonally between the two directions. Such a cell is a *jump point*.

A move makes sweeps and then straight steps, as far as the next jump point or the goal.

Which moves a node has depends on the last step to it, and the table keeps only the first of two equal paths. That loses
nothing. Build a path to the nearest goal backward, taking a straight step wherever one is optimal. Each of its steps,
from p to c, may follow *any* last step of an optimal path to p, which comes from a cell q:

- A straight step that may not follow would leave a shorter way from q to c. The exception is a right angle at which
  the diagonal from q to c is shut, and that step is forced.
- A sweep that may not follow would leave a shorter way too, or one as short that sweeps from q and then steps straight
  to c. But then the path would have taken that straight step.

So once a node of this path is expanded at its least g, the path's next node gets its least g, or a goal gets the
optimal cost. A search that reopens nodes therefore always has a node of an optimal path in Open at its least g, which
is all that its lower bound and its weight rest on. One that does not reopen may lose every path, so it is not offered.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.domains import maps
from pbsnumba.domains.grid.rules import NearestRules
from pbsnumba.domains.problem import Traits
from pbsnumba.kernels.compiling import Array, inlined, lowest_bit, prefetch, signed
from pbsnumba.kernels.contract import MOVE_BITS, NO_MOVE, jumping_rules
from pbsnumba.kernels.structures import aligned

UP, DOWN, LEFT, RIGHT = range(4)
END = -1  # of a sweep's jump points

_PER_SWEEP = 16  # after so many jump points, a sweep ends at a node and goes on from there
_USUAL_STEPS = 64  # of a jump; only speed depends on it
_SLOTS = 3  # of a list of 16-bit moves, for one jump: its last step, and the halves of the cell where it ends
_MOST_SLOTS = _SLOTS * (4 * (_PER_SWEEP + 2) + 4 + 1)  # four sweeps, four straight jumps, and one to a goal

_STEPS = list(maps.STEPS.values())
_DIAGONALS = np.array([_STEPS.index((x, y)) for y in (-1, 1) for x in (-1, 1)])
SIDES = np.array([[UP, DOWN] if not (x and y) else [_STEPS.index((x, 0)), _STEPS.index((0, y))] for x, y in _STEPS])


def _following_steps() -> Array:
    """For each last step, and each set of straight steps that it has opened, return the steps that may follow."""
    following = np.zeros((len(_STEPS), 16), np.uint8)
    for last, (last_x, last_y) in enumerate(_STEPS):
        following[last] = 1 << last
        for step, (x, y) in enumerate(_STEPS[:4]):
            if last >= 4 and step in SIDES[last]:
                following[last] |= 1 << step
            elif last < 4 and x * last_x + y * last_y == 0:
                diagonal = _STEPS.index((x + last_x, y + last_y))
                following[last, np.arange(16) >> step & 1 == 1] |= 1 << step | 1 << diagonal
    return following


_FOLLOWING = _following_steps()


class JumpTable(NamedTuple):
    """All jumps, worked out beforehand. The first two are views of one array, so that a cell's entries lie together."""

    lengths: Array  # [cell, step]: the `reach` of a straight step, and how far a sweep can go
    firsts: Array  # [cell, sweep | 4]: where its jump points begin in `points`
    points: Array  # for each sweep from wall to wall, in order: 4 × each jump point + the step to it, and then `END`

    @staticmethod
    def new(cells: int) -> JumpTable:
        rows = aligned(np.int32, 8 * cells).reshape(cells, 8)
        return JumpTable(lengths=rows.view(np.int16), firsts=rows, points=np.zeros(0, np.int32))


NO_TABLE = JumpTable.new(0)


def jumping_traits(of_steps: Traits) -> Traits:
    """Jumps are too uneven for buckets, and a node's children lie anywhere."""
    return of_steps._replace(
        max_moves=_MOST_SLOTS,
        max_whole_cost=math.inf,
        cost_unit=of_steps.cost_unit or float(of_steps.has_whole_costs),
        usual_cost=_USUAL_STEPS * of_steps.usual_cost,
        stride=0,
    )


@inlined
def beside(step: int) -> int:
    """Return a bit for each of the two steps at right angles to a straight one."""
    return 0b1100 if step < LEFT else 0b0011


@jumping_rules
class JumpRules(NamedTuple):
    """A move is the cell where it ends, above the 16 bits that the table keeps, which hold its last step."""

    ground: NearestRules
    stops: Array  # see `stops.stop_bits`
    places: Array  # of a cell in `stops`, for each straight step: at (0, 0), and what x and y add to it
    table: JumpTable  # empty, unless it has been prepared

    def jumps(self) -> bool:
        return True

    def first_sweep(self) -> int:
        """The steps from this one on are sweeps."""
        return 4 if self.ground.diagonal_saving else LEFT

    def reach(self, cell: int, step: int) -> int:
        """Return the number of straight steps to the next jump point; or, with none, minus the number to the wall."""
        if len(self.table.lengths):
            return signed(self.table.lengths[np.uint32(cell), np.uint32(step)])
        if not self.is_legal(cell, step):
            return 0
        x, y = self.ground.layout.point(cell)
        first = self.places[step, 0] + x * self.places[step, 1] + y * self.places[step, 2] + 1
        place, word = first, self.stops[np.uint32(first >> 6)] >> (first & 63)
        while not word:
            place = (place | 63) + 1
            word = self.stops[np.uint32(place >> 6)]
        length, offset = place + lowest_bit(word) - first + 1, self.ground.offsets[step]
        return length if self.opened(cell + length * offset, step) & beside(step) else -length

    def is_legal(self, cell: int, step: int) -> bool:
        return signed(self.ground.exits[np.uint32(cell)]) >> step & 1 != 0

    def opened(self, cell: int, last: int) -> int:
        """Return a bit for each straight step that is legal from a cell, but was not before the last step."""
        exits = self.ground.exits
        return signed(exits[np.uint32(cell)]) & ~signed(exits[np.uint32(cell - self.ground.offsets[last])]) & 15

    def moves_toward(self, state: Array, last: int, goal: Array, out: Array) -> int:
        cell, goals = state[0], self.ground.goals
        steps = signed(self.ground.exits[np.uint32(cell)])
        if last != NO_MOVE:
            is_horizontal_sweep = self.first_sweep() <= last < 4
            steps &= 0b0011 | 1 << last if is_horizontal_sweep else signed(_FOLLOWING[last, self.opened(cell, last)])

        count, least = 0, math.inf
        for index in range(max(len(goals), 1)):
            target = goals[index] if len(goals) else goal[0]
            if self.leads_to(cell, steps, target) and self.ground.between(cell, target) < least:
                count, least = self.list_point(out, 0, 0, target), self.ground.between(cell, target)
        if count and not len(goals):  # no way to the only goal is shorter
            return count

        while steps:
            step, steps = lowest_bit(steps), steps & (steps - 1)
            if step < self.first_sweep():
                count = self.jump(cell, step, out, count)
            elif len(self.table.lengths):
                count = self.look_up_sweep(cell, step, out, count)
            else:
                count = self.scan_sweep(cell, step, out, count)
        return count

    def jump(self, cell: int, step: int, out: Array, count: int) -> int:
        """List the jump point that lies straight ahead, if one does. Return the new count of moves."""
        length = self.reach(cell, step)
        self.list_point(out, count, step, cell + max(length, 0) * self.ground.offsets[step])
        return count + int(length > 0)  # a branch here could not be predicted

    def list_point(self, out: Array, count: int, step: int, point: int) -> int:
        prefetch(self.ground.landmarks, point)
        prefetch(self.table.lengths, point)
        slot = np.uint32(_SLOTS * count)
        out[slot], out[slot + 1], out[slot + 2] = step, point & 0xFFFF, point >> 16
        return count + 1

    def scan_sweep(self, cell: int, step: int, out: Array, count: int) -> int:
        """List the jump points to the sides of a sweep, and return the new count of moves."""
        most = count + _PER_SWEEP
        while self.is_legal(cell, step):
            cell += self.ground.offsets[step]
            for side in range(2):
                count = self.jump(cell, SIDES[step, side], out, count)
            if count > most:
                return self.list_point(out, most, step, cell)
        return count

    def look_up_sweep(self, cell: int, step: int, out: Array, count: int) -> int:
        """As `scan_sweep`, from the table."""
        first = self.table.firsts[np.uint32(cell), np.uint32(step | 4)]
        for index in range(_PER_SWEEP):
            entry = signed(self.table.points[np.uint32(first + index)])
            if entry == END:
                return count
            count = self.list_point(out, count, entry & 3, entry >> 2)
        entry = signed(self.table.points[np.uint32(first + _PER_SWEEP)])
        if entry == END:
            return count
        return self.list_point(out, count, step, cell + self.legs(cell, entry >> 2)[1] * self.ground.offsets[step])

    def legs(self, cell: int, target: int) -> tuple[int, int, int, int]:
        """Return the way between two cells on open ground: a sweep and its length, then a straight step and its."""
        (x, y), (target_x, target_y) = self.ground.layout.point(cell), self.ground.layout.point(target)
        across, down = target_x - x, target_y - y
        vertical, horizontal = UP + int(down > 0), LEFT + int(across > 0)
        if not self.ground.diagonal_saving:
            return horizontal, abs(across), vertical, abs(down)
        straight = horizontal if abs(across) > abs(down) else vertical
        sweep = _DIAGONALS[np.uint32(2 * vertical + horizontal - LEFT)]
        return sweep, min(abs(across), abs(down)), straight, abs(abs(across) - abs(down))

    def leads_to(self, cell: int, steps: int, target: int) -> bool:
        """Whether a move that begins with one of these steps arrives at a cell, with no jump point before it."""
        sweep, sweeps, straight, straights = self.legs(cell, target)
        if not steps >> (sweep if sweeps else straight) & 1:
            return False
        offset = self.ground.offsets[sweep]
        if not len(self.table.lengths):
            for done in range(sweeps):
                if not self.is_legal(cell + done * offset, sweep):
                    return False
        elif sweeps and self.table.lengths[np.uint32(cell), np.uint32(sweep)] < sweeps:
            return False
        return not straights or abs(self.reach(cell + sweeps * offset, straight)) >= straights

    def candidate(self, state: Array, last: int, out: Array, index: int) -> int:
        slot = np.uint32(_SLOTS * index)
        return signed(out[slot]) | (signed(out[slot + 1]) | signed(out[slot + 2]) << 16) << MOVE_BITS

    def cost(self, state: Array, move: int) -> float:
        return self.ground.between(state[0], move >> MOVE_BITS)

    def apply(self, state: Array, move: int, child: Array) -> None:
        child[0] = move >> MOVE_BITS

    def is_goal(self, state: Array, goal: Array) -> bool:
        return self.ground.is_goal(state, goal)

    def heuristic(self, state: Array, goal: Array) -> float:
        return self.ground.heuristic(state, goal)

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return self.ground.steps_to_go(state, goal)

    def unpack(self, state: Array, row: Array) -> None:
        self.ground.unpack(state, row)

    def fill_in(self, states: Array, moves: Array, count: int) -> tuple[float, int]:
        """The steps are added up one by one, so that a replay gives the very same cost."""
        cost, place, cell = 0.0, np.uint32(0), states[len(states) - count, 0]
        states[0, 0], moves[0] = cell, NO_MOVE
        for index in range(len(states) - count + 1, len(states)):
            sweep, sweeps, straight, straights = self.legs(cell, states[index, 0])
            for step, length in (sweep, sweeps), (straight, straights):
                offset, step_cost = self.ground.offsets[step], self.ground.length(step) * self.ground.least_cost
                for _ in range(length):
                    cell, cost, place = cell + offset, cost + step_cost, np.uint32(place + 1)
                    states[place, 0], moves[place] = cell, step
        return cost, signed(place) + 1
