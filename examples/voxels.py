import math

import numpy as np

import pbsnumba as pbs

# The six straight steps, then the twelve diagonals of a face, then the eight of a cube.
STEPS = np.array(sorted((np.array(step) - 1 for step in np.ndindex(3, 3, 3)), key=np.count_nonzero)[1:])


class Voxels:
    """Flight through a 3-D grid, to any of a voxel's 26 neighbours. A state is (x, y, z), and no move cuts a corner."""

    consistent = True
    reversible = True
    min_cost = 1.0

    def __init__(self, free=None):
        """`free` is a boolean array, indexed [z, y, x]. By default it is a room that is full of random obstacles."""
        self.free = np.random.default_rng(0).random((32, 32, 32)) > 0.1 if free is None else np.asarray(free, bool)
        self.depth, self.height, self.width = self.free.shape
        self.state_count = self.free.size

    def is_free(self, x, y, z):
        return 0 <= x < self.width and 0 <= y < self.height and 0 <= z < self.depth and self.free[z, y, x]

    def degree(self, state):
        return len(STEPS)

    def allows(self, state, last, move):
        """Every voxel of the box that the step spans must be free."""
        for corner in range(8):
            x = state[0] + STEPS[move, 0] * (corner & 1)
            y = state[1] + STEPS[move, 1] * (corner >> 1 & 1)
            z = state[2] + STEPS[move, 2] * (corner >> 2)
            if not self.is_free(x, y, z):
                return False
        return True

    def cost(self, state, move):
        return 1.0 if move < 6 else math.sqrt(2) if move < 18 else math.sqrt(3)

    def apply(self, state, move, child):
        for axis in range(3):
            child[axis] += STEPS[move, axis]

    def is_goal(self, state, goal):
        return state[0] == goal[0] and state[1] == goal[1] and state[2] == goal[2]

    def heuristic(self, state, goal):
        """The cost through empty space."""
        x, y, z = abs(state[0] - goal[0]), abs(state[1] - goal[1]), abs(state[2] - goal[2])
        least, most = min(x, y, z), max(x, y, z)
        middle = x + y + z - least - most
        return math.sqrt(3) * least + math.sqrt(2) * (middle - least) + (most - middle)

    def rank(self, state):
        return (state[2] * self.height + state[1]) * self.width + state[0]

    def unrank(self, number, state):
        state[0] = number % self.width
        state[1] = number // self.width % self.height
        state[2] = number // (self.width * self.height)

    def name_move(self, move):
        return tuple(STEPS[move].tolist())

    def generate(self, random):
        start, goal = random.choice(np.argwhere(self.free)[:, ::-1], 2, replace=False)
        return start, goal


if __name__ == "__main__":
    room = np.ones((10, 20, 30), bool)
    room[:8, :, 15] = False  # a wall to fly over
    flight = pbs.solve(pbs.domain(Voxels(room)).problem(start=(0, 0, 0), goal=(29, 19, 0)))
    print(flight.cost, flight.path.tolist())
