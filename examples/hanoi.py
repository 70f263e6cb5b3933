import numpy as np

PEGS = 4


class Hanoi:
    """The Towers of Hanoi on four pegs. A state holds each disk's peg, from the smallest disk up."""

    dtype = np.int8
    consistent = True
    reversible = True

    def __init__(self, disks=7):
        self.disks = disks

    def top(self, state, peg):
        """Return the smallest disk on a peg; or, if it has none, one larger than any."""
        for disk in range(self.disks):
            if state[disk] == peg:
                return disk
        return self.disks

    def degree(self, state):
        return PEGS * PEGS  # a move is its source × PEGS + its target

    def allows(self, state, last, move):
        return self.top(state, move // PEGS) < self.top(state, move % PEGS)

    def cost(self, state, move):
        return 1

    def apply(self, state, move, child):
        child[self.top(state, move // PEGS)] = move % PEGS

    def is_goal(self, state, goal):
        return self.heuristic(state, goal) == 0

    def heuristic(self, state, goal):
        misplaced = 0
        for disk in range(self.disks):
            misplaced += state[disk] != goal[disk]
        return misplaced

    def name_move(self, move):
        return divmod(move, PEGS)

    def generate(self, random):
        return random.integers(PEGS, size=self.disks), [PEGS - 1] * self.disks
