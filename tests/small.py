"""A small problem of each domain, with its optimal cost."""

import math

import numpy as np
import oracles
from hanoi import Hanoi
from scipy.sparse import csr_array

import pbsnumba as pbs

RING = csr_array([[0, 2, 0, 9], [0, 0, 1, 0], [0, 0, 0, 3], [1, 0, 0, 0]])
ROOM = np.array([[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]], bool)


def small_problem(domain, **options):
    if domain == "graph":
        return pbs.graph(RING, **options).problem(0, [2, 3])
    if domain == "grid":
        return pbs.grid(ROOM, **options).problem((0, 1), (3, 2))
    if domain == "own":
        return pbs.domain(Hanoi(disks=3), **options).problem([0, 0, 0], [3, 3, 3])
    arguments = {
        "pancake": [[2, 0, 4, 3, 1]],
        "tiles": [[[4, 1, 2], [5, 0, 3]]],
        "vacuum": [ROOM, (0, 1), [(3, 0), (1, 2)]],
        "dockyard": [[[0, 2], [3, 0]], [[0, 1], []], {0: 1}],
        "rubik": ["R U2 F'"],
        "tree": [[1, 20, 1]],
    }
    usual = {"heuristic": "pdb-small"} if domain == "rubik" else {}
    return getattr(pbs, domain)(*arguments[domain], **usual | options)


DOMAINS = ["pancake", "tiles", "grid", "graph", "vacuum", "dockyard", "rubik", "tree", "own"]


def optimal_cost(domain):
    by_oracle = {
        "pancake": oracles.Pancake([2, 0, 4, 3, 1]),
        "tiles": oracles.Tiles([4, 1, 2, 5, 0, 3], 3, range(6)),
        "grid": oracles.Grid(np.where(ROOM, 1, math.inf), (0, 1), (3, 2), 4),
        "vacuum": oracles.Vacuum(ROOM, (0, 1), [(3, 0), (1, 2)]),
        "dockyard": oracles.Dockyard([[0, 2], [3, 0]], [[0, 1], []], {0: 1}, [1, 1], [0, 1]),
        "own": oracles.Hanoi([0, 0, 0]),
    }
    by_hand = {"graph": 3, "rubik": 3, "tree": 22}
    return by_hand[domain] if domain in by_hand else by_oracle[domain].optimal_cost()


def random_walk(problem, steps=150):
    random, states = np.random.default_rng(0), [problem.packed_start]
    for _ in range(steps):
        children = problem.space.children(states[-1], problem.space.rules)
        states.append(children[random.integers(len(children))][1])
    return np.array(states)
