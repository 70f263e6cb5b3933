"""Fit at the defaults on problems too hard to solve optimally, and solve others that the model has not seen.

It takes about an hour. The first two rows need the published data.
"""

import time
import warnings

import numpy as np
from instances import from_arguments

import pbsnumba as pbs

setup = from_arguments(__doc__)
COUNT = 200
ROW, COLUMN = np.divmod(np.arange(16), 4)
DISTANCE = (abs(ROW[:, None] - ROW) + abs(COLUMN[:, None] - COLUMN)) * (np.arange(16) > 0)  # by cell and tile
STEPS = np.array([-4, 4, -1, 1])
EXITS = np.array([ROW > 0, ROW < 3, COLUMN > 0, COLUMN < 3])


class Fifteen:
    """The 15-puzzle as a user might write it."""

    dtype = np.int8
    consistent = reversible = True
    min_cost = 1

    def blank(self, state):
        for cell in range(16):
            if state[cell] == 0:
                return cell
        return 0

    def list_moves(self, state, last, out):
        blank, count = self.blank(state), 0
        for move in range(4):
            if EXITS[move, blank] and move != last ^ 1:
                out[count] = move
                count += 1
        return count

    max_moves = 4

    def cost(self, state, move):
        return 1

    def apply(self, state, move, child):
        blank = self.blank(state)
        child[blank], child[blank + STEPS[move]] = state[blank + STEPS[move]], 0

    def is_goal(self, state, goal):
        return self.heuristic(state, goal) == 0

    def heuristic(self, state, goal):
        total = 0
        for cell in range(16):
            total += DISTANCE[cell, state[cell]]
        return total


def published(name):
    problems = pbs.read("tiles", setup.data / "puzzles" / name)
    return problems, pbs.measure(problems, costs="published").cost


def as_own(boards):
    domain = pbs.domain(Fifteen())
    return [domain.problem(board.start, range(16)) for board in boards]


def report(title, train, test, optima=None, *, timed_width=None, **options):
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):  # the model says the same
        model = pbs.fit(train, **options)
    minutes, results = (time.perf_counter() - started) / 60, model.solve_many(test, threads=1, paths=False)
    within = "" if optima is None else f", {np.sum(results.cost <= 1.1 * optima + 1e-9)} within 10%"
    print(f"{title}: fitted in {minutes:.1f} min\n{model}")
    print(f"{results}{within}: {results.expanded.mean():,.0f} expansions, {1000 * results.seconds.mean():.3g} ms each")
    if timed_width and model.guide:
        fixed = pbs.solve_many(test, "beam", width=timed_width, guide=model.guide, threads=1)
        print(f"At width {timed_width}: {fixed.expanded.mean():,.0f} expansions, {1000 * fixed.seconds.mean():.3g} ms")
    print(flush=True)
    return model


def own_15_puzzles():
    train, (test, optima) = pbs.generate("tiles", COUNT), published("korf100.csv")
    costs = pbs.measure(pbs.generate("tiles", COUNT, heuristic="pdb-small")).cost
    return report("Korf's 100, as an own domain", as_own(train), as_own(test), optima, timed_width=64, costs=costs)


def published_24_puzzles():
    train, costs = published("random24.csv")
    return report("Korf and Felner's 50", train, *published("korf24.csv"), timed_width=1000, costs=costs)


def with_no_costs(domain, **options):
    train, test = pbs.generate(domain, COUNT, **options), pbs.generate(domain, 50, seed=1, **options)
    return report(f"{domain} {options}", train, test)


if __name__ == "__main__":
    if setup.data:
        own_15_puzzles()
        published_24_puzzles()
    with_no_costs("tiles", size=5)
    with_no_costs("pancake", size=101, cost="heavy")
    with_no_costs("vacuum", dirt=15)
    with_no_costs("rubik", depth=14)
