"""A scikit-learn regressor guides the 15-puzzle. Run it with `python regressor.py [korf100.csv]`."""

import sys

import numpy as np
from sklearn.linear_model import Ridge

import pbsnumba as pbs

ROW, COLUMN = np.divmod(np.arange(16), 4)
ONE_ABOVE_OTHER = np.arange(12), np.arange(4, 16)
SIDE_BY_SIDE = np.flatnonzero(COLUMN < 3), np.flatnonzero(COLUMN > 0)


def features(boards):
    """For each cell, how far its tile is from home; and for each pair of neighbours, how far apart their homes are."""
    distances = (abs(ROW[boards] - ROW) + abs(COLUMN[boards] - COLUMN)) * (boards > 0)
    first, second = (boards[:, np.r_[cells]] for cells in zip(ONE_ABOVE_OTHER, SIDE_BY_SIDE, strict=True))
    return np.hstack([distances, abs(ROW[first] - ROW[second]) + abs(COLUMN[first] - COLUMN[second])])


def fit_model():
    # Each state on a good solution is an example of the cost to go.
    solved = pbs.solve_many(pbs.generate("tiles", 100, seed=0), epsilon=0.5)
    boards = np.concatenate([result.path for result in solved])
    to_go = np.concatenate([np.arange(len(result.path))[::-1] for result in solved])
    regressor = Ridge().fit(features(boards), to_go)

    def estimate(states, goal):
        return regressor.predict(features(states))

    # The problems that test the guide must not be those that it learned from.
    # A board that hits the limit counts at its lower bound, which only makes the test stricter.
    train = pbs.measure(pbs.generate("tiles", 30, seed=2), expansion_limit=10**7)
    ladder = [pbs.BestFirst("wastar", weight=weight) for weight in (1.4, 1.7, 2, 2.5)]
    return pbs.fit(train, epsilon=0.5, delta=0.1, guide=pbs.batched(estimate, block=128), ladder=ladder)


if __name__ == "__main__":
    model = fit_model()
    print(model)
    boards = pbs.read("tiles", sys.argv[1]) if len(sys.argv) > 1 else pbs.generate("tiles", 50, seed=3)
    print(model.validate(pbs.measure(boards, expansion_limit=10**7)))
