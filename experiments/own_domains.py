"""Time two built-in domains beside the same rules written as a user's own: the best of 21 turns, on one thread."""

import time
from functools import partial

import numpy as np
from instances import from_arguments

import pbsnumba as pbs


def gap(upper, lower):
    return 1 if abs(upper - lower) > 1 else 0


class Pancakes:
    """The last item of a state is the plate."""

    dtype, consistent, has_cycles = np.int8, True, False

    def __init__(self, size):
        self.size = self.max_h = size

    def degree(self, state):
        return self.size - 1

    def allows(self, state, last, move):
        return move != last

    def cost(self, state, move):
        return 1

    def apply(self, state, move, child):
        for place in range(move + 2):
            child[place] = state[np.uint64(move + 1 - place)]

    def is_goal(self, state, goal):
        return self.heuristic(state, goal) == 0

    def heuristic(self, state, goal):
        gaps = 0
        for place in range(self.size):
            gaps += gap(state[place], state[place + 1])
        return gaps

    def child_heuristic(self, state, h, move, child, goal):
        below = state[np.uint64(move + 2)]
        return h + (gap(state[0], below) - gap(state[np.uint64(move + 1)], below))

    def defers(self):
        return True


class Paths:
    """A state is a cell's number. The tables are those of the built-in grid."""

    consistent = True

    def __init__(self, grid):
        self.exits, self.offsets, self.state_count = grid.rules.exits, grid.rules.offsets, grid.rules.exits.size
        self.width, self.reciprocal, self.shift = grid.rules.layout
        self.stride = self.width

    def point(self, cell):
        y = cell * self.reciprocal >> self.shift
        return cell - y * self.width, y

    def degree(self, state):
        return 4

    def allows(self, state, last, move):
        return self.exits[np.uint32(state[0])] >> move & 1 != 0 and last != move ^ 1

    def cost(self, state, move):
        return 1

    def apply(self, state, move, child):
        child[0] += self.offsets[move]

    def is_goal(self, state, goal):
        return state[0] == goal[0]

    def heuristic(self, state, goal):
        (x, y), (goal_x, goal_y) = self.point(state[0]), self.point(goal[0])
        return abs(x - goal_x) + abs(y - goal_y)

    def child_heuristic(self, state, h, move, child, goal):
        (x, y), (goal_x, goal_y) = self.point(state[0]), self.point(goal[0])
        closer = (y > goal_y) | (y < goal_y) << 1 | (x > goal_x) << 2 | (x < goal_x) << 3
        return h - 1 if closer >> move & 1 else h + 1


class UncheckedPancakes(Pancakes):
    unchecked = True


class UncheckedPaths(Paths):
    unchecked = True


def own_stacks(kind):
    pancakes = pbs.domain(kind(len(stacks[0].start)))
    return [pancakes.problem([*stack.start, len(stack.start)]) for stack in stacks]


def own_trips(kind):
    paths = pbs.domain(kind(trips[0].space))
    return [paths.problem(trip.packed_start, trip.packed_goal) for trip in trips]


setup = from_arguments(__doc__)
stacks, trips = setup.problems("pancake"), setup.problems("grid")
workloads = {"astar, pancake": ("astar", [stacks, own_stacks(Pancakes)])}
if not setup.quick:
    all_stacks = [stacks, own_stacks(Pancakes), own_stacks(UncheckedPancakes)]
    workloads = {f"{algorithm}, pancake": (algorithm, all_stacks) for algorithm in ("astar", "idastar")}
    workloads["astar, grid"] = "astar", [trips, own_trips(Paths), own_trips(UncheckedPaths)]

for name, (algorithm, versions) in workloads.items():
    calls = [partial(pbs.solve_many, problems, algorithm, threads=1) for problems in versions]
    expansions, seconds = [call().expanded.sum() for call in calls], [[] for _ in calls]
    assert np.allclose(expansions, expansions[0], rtol=0.01)
    for _ in range(1 if setup.quick else 21):
        for call, times in zip(calls, seconds, strict=True):
            started = time.perf_counter()
            call()
            times.append(time.perf_counter() - started)
    built_in, *own = map(min, seconds)
    ratios = (f"{kind} {each / built_in:.2f}" for kind, each in zip(("checked", "unchecked"), own, strict=False))
    print(f"{name:18}built in {built_in:.4f} s; times as long as that: {', '.join(ratios)}")
