"""States as rows: what users' functions are given."""

import numpy as np
import pytest
from hanoi import Hanoi
from scipy.sparse import csr_array

import pbsnumba as pbs
from pbsnumba.kernels.compiling import cache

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
        "rubik": ["R U2 F'\nheuristic: pdb-small"],
        "tree": [[1, 20, 1]],
    }
    return getattr(pbs, domain)(*arguments[domain], **options)


DOMAINS = ["pancake", "tiles", "grid", "graph", "vacuum", "dockyard", "rubik", "tree", "own"]


def random_walk(problem, steps=150):
    random, states = np.random.default_rng(0), [problem.packed_start]
    for _ in range(steps):
        children = problem.space.children(states[-1], problem.space.rules)
        states.append(children[random.integers(len(children))][1])
    return np.array(states)


def unpack_all(rules, states, rows):
    for index in range(len(states)):
        rules.unpack(states[index], rows[index])
    return 0


@pytest.mark.parametrize("domain", [*DOMAINS, "two-word tiles"])
def test_a_kernel_unpacks_the_rows_that_python_does(domain):
    problem = small_problem(domain) if domain in DOMAINS else pbs.generate("tiles", 1, size=5)[0]
    space, states = problem.space, random_walk(problem)
    rows = np.full((len(states), space.row_length), -9)
    cache.load(unpack_all, (space.rules, states, rows))(space.rules, states, rows)
    assert rows.tolist() == space.rows(states).tolist()
    assert rows[:, : len(problem.start)].tolist() == space.unpack(states).tolist()
    assert len(np.unique(rows, axis=0)) == len(np.unique(states, axis=0))


@pytest.mark.parametrize(
    ("domain", "goal"),
    {
        "pancake": [0, 1, 2, 3, 4],
        "tiles": [0, 1, 2, 3, 4, 5],
        "grid": [3, 2],
        "graph": [2, 3],
        "vacuum": [-1] * 6,
        "dockyard": [-1, 1, -1, -1, -1, -1, -1],
        "rubik": sorted([*range(6)] * 9),
        "tree": [3, int("1010", 4)],
        "own": [3, 3, 3],
    }.items(),
)
def test_the_goal_is_a_new_row(domain, goal):
    problem = small_problem(domain)
    problem.goal[:] = 7
    assert (problem.goal.tolist(), problem.goal.dtype) == (goal, np.int64)


def test_an_unsolvable_board_shows_its_goal():
    assert pbs.tiles([0, 2, 1, 3], goal=[0, 1, 2, 3]).goal.tolist() == [0, 1, 2, 3]
