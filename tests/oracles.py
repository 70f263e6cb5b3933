"""The domains written again from their descriptions, in plain Python that shares nothing with the package."""

import heapq
import itertools
import math

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

STRAIGHT = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
DIAGONAL = {"up-left": (-1, -1), "up-right": (1, -1), "down-left": (-1, 1), "down-right": (1, 1)}


class Oracle:
    """A subclass has `start`, `is_goal(state)` and `successors(state)`, which yields (move, cost, child)."""

    def optimal_cost(self):
        order, done = itertools.count(), set()
        frontier = [(0, 0, self.start)]
        while frontier:
            g, _, state = heapq.heappop(frontier)
            if self.is_goal(state):
                return g
            if state not in done:
                done.add(state)
                for _, cost, child in self.successors(state):
                    heapq.heappush(frontier, (g + cost, next(order), child))
        return math.inf

    def replay(self, moves):
        state, total = self.start, 0
        for move in moves:
            cost, state = {name: (cost, child) for name, cost, child in self.successors(state)}[move]
            total += cost
        assert self.is_goal(state)
        return total


class Pancake(Oracle):
    def __init__(self, stack, cost="unit"):
        self.start, self.is_heavy = tuple(stack), cost == "heavy"

    def is_goal(self, state):
        return list(state) == sorted(state)

    def successors(self, state):
        for count in range(2, len(state) + 1):
            yield count, 1 + self.is_heavy * max(state[0], state[count - 1]), state[:count][::-1] + state[count:]


class Grid(Oracle):
    def __init__(self, costs, start, goal, connectivity):
        self.costs = {(x, y): cost for (y, x), cost in np.ndenumerate(costs) if cost < math.inf}
        self.start, self.goal = tuple(start), tuple(goal)
        self.steps = STRAIGHT if connectivity == 4 else STRAIGHT | DIAGONAL

    def is_goal(self, state):
        return state == self.goal

    def successors(self, state):
        x, y = state
        for name, (dx, dy) in self.steps.items():
            if all(cell in self.costs for cell in [(x + dx, y + dy), (x + dx, y), (x, y + dy)]):
                yield name, math.hypot(dx, dy) * self.costs[x + dx, y + dy], (x + dx, y + dy)


class Vacuum(Oracle):
    def __init__(self, free, robot, dirt):
        self.floor = Grid(np.where(free, 1, math.inf), robot, robot, 4)
        self.start = tuple(robot), frozenset(map(tuple, dirt))

    def is_goal(self, state):
        return not state[1]

    def successors(self, state):
        robot, dirt = state
        if robot in dirt:
            yield "suck", 1, (robot, dirt - {robot})
        else:
            yield from ((name, 1, (cell, dirt)) for name, _, cell in self.floor.successors(robot))

    def start_h(self):
        robot, dirt = np.array(self.start[0]), np.array(list(self.start[1]))
        tree = minimum_spanning_tree(abs(dirt[:, None] - dirt).sum(axis=2)).sum()
        return abs(dirt - robot).sum(axis=1).min() + tree + len(dirt)


class Dockyard(Oracle):
    def __init__(self, distances, piles, goals, cranes, pile_locations):
        self.distances, self.goals, self.cranes, self.pile_locations = distances, goals, cranes, pile_locations
        self.start = 0, None, tuple(map(tuple, piles)), frozenset()

    def is_goal(self, state):
        here, carried, piles, held = state
        where = dict(held) | {carried: here}
        where |= {box: location for pile, location in zip(piles, self.pile_locations, strict=True) for box in pile}
        return all(where[box] == goal for box, goal in self.goals.items())

    def successors(self, state):
        here, carried, piles, held = state
        on_cranes = [box for box, location in held if location == here]
        has_free_crane = len(on_cranes) < self.cranes[here]
        for there, distance in enumerate(self.distances[here]):
            if there != here:
                yield ("drive", there), distance, (there, carried, piles, held)
        if has_free_crane and carried is not None:
            yield ("unload", carried), 1, (here, None, piles, held | {(carried, here)})
        for box in on_cranes if carried is None else []:
            yield ("load", box), 1, (here, box, piles, held - {(box, here)})
        for number, pile in enumerate(piles):
            if self.pile_locations[number] == here:
                before, after, cost = piles[:number], piles[number + 1 :], 5 * (len(pile) + 1)
                for box in on_cranes:
                    yield (
                        ("put", box, number),
                        cost,
                        (here, carried, (*before, (*pile, box), *after), held - {(box, here)}),
                    )
                if pile and has_free_crane:
                    lifted = here, carried, (*before, pile[:-1], *after), held | {(pile[-1], here)}
                    yield ("lift", pile[-1], number), cost, lifted


class HeavyVacuum(Vacuum):
    def successors(self, state):
        for move, cost, child in super().successors(state):
            yield move, cost + (move != "suck") * (len(self.start[1]) - len(state[1])), child


class Tiles(Oracle):
    def __init__(self, board, width, goal, cost="unit"):
        self.start, self.width, self.goal = tuple(board), width, tuple(goal)
        self.cost = {"unit": lambda _: 1, "heavy": float, "sqrt": math.sqrt, "inverse": lambda tile: 1 / tile}[cost]

    def is_goal(self, state):
        return state == self.goal

    def successors(self, state):
        y, x = divmod(state.index(0), self.width)
        for name, (dx, dy) in STRAIGHT.items():
            if 0 <= x + dx < self.width and 0 <= y + dy < len(state) // self.width:
                tile = state[(y + dy) * self.width + x + dx]
                yield name, self.cost(tile), tuple({0: tile, tile: 0}.get(each, each) for each in state)

    def costs_from_goal(self):
        costs, frontier = {}, [(0, self.goal)]
        while frontier:
            g, state = heapq.heappop(frontier)
            if state not in costs:
                costs[state] = g
                for _, cost, child in self.successors(state):
                    heapq.heappush(frontier, (g + cost, child))
        return costs


class Cube(Oracle):
    """A state is the 54 stickers in Kociemba's order. Only U and two turns of the whole cube are written out."""

    SOLVED = "".join(face * 9 for face in "URFDLB")

    def __init__(self, scramble):
        u, r, f, d, left, b = np.arange(54).reshape(6, 3, 3)
        up = np.array([np.rot90(u, -1), r, f, d, left, b])
        up[[1, 2, 4, 5], 0] = b[0], r[0], f[0], left[0]
        front_up = np.ravel([f, np.rot90(r, -1), d, np.rot90(b, 2), np.rot90(left), np.rot90(u, 2)])
        right_front = np.ravel([np.rot90(u, -1), b, r, np.rot90(d), f, left])
        poses = {"U": [], "F": [front_up], "D": [front_up] * 2, "B": [front_up] * 3}
        poses |= {"R": [right_front, front_up], "L": [right_front] * 3 + [front_up]}
        self.turns = {}
        for face, steps in poses.items():
            pose = np.arange(54)
            for step in steps:
                pose = pose[step]
            quarter = pose[up.ravel()][np.argsort(pose)]
            self.turns |= {face: quarter, f"{face}2": quarter[quarter], f"{face}'": quarter[quarter][quarter]}
        self.start = self.SOLVED
        for move in scramble:
            self.start = "".join(self.start[place] for place in self.turns[move])

    def is_goal(self, state):
        return state == self.SOLVED

    def successors(self, state):
        return ((move, 1, "".join(state[place] for place in turn)) for move, turn in self.turns.items())


class Hanoi(Oracle):
    def __init__(self, pegs):
        self.start = tuple(pegs)

    def is_goal(self, state):
        return set(state) == {3}

    def successors(self, state):
        for disk, peg in enumerate(state):
            for target in set(range(4)) - set(state[: disk + 1]) if peg not in state[:disk] else ():
                yield (peg, target), 1, (*state[:disk], target, *state[disk + 1 :])
