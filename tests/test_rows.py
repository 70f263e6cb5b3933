"""States as rows: what users' functions are given, and searches in plain Python."""

import heapq
import itertools
import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from small import DOMAINS, optimal_cost, random_walk, small_problem

import pbsnumba as pbs
from pbsnumba.kernels.compiling import cache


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


def textbook_astar(problem):
    ties, start = itertools.count(), tuple(problem.start)
    frontier, best = [(problem.h(start), next(ties), 0, start, [])], {start: 0}
    while frontier:
        _, _, g, state, moves = heapq.heappop(frontier)
        if problem.is_goal(state):
            return g, moves
        for move, row, cost in problem.successors(state):
            if g + cost < best.get(child := tuple(row), math.inf):
                best[child] = g + cost
                heapq.heappush(frontier, (g + cost + problem.h(child), next(ties), g + cost, child, [*moves, move]))
    return math.inf, None


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_textbook_astar_solves_every_domain(domain):
    problem = small_problem(domain)
    cost, moves = textbook_astar(problem)
    assert cost == problem.replay(moves) == optimal_cost(domain)
    assert problem.h(problem.start) == problem.h(problem.start_state) == problem.start_h


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_state_comes_back_from_its_row(domain):
    problem = small_problem(domain)
    space, states = problem.space, random_walk(problem, 60)
    assert [space.pack_row(row, problem.packed_goal).tolist() for row in space.rows(states)] == states.tolist()


@pytest.mark.parametrize(
    ("domain", "row", "cause"),
    [
        ("pancake", [0, 1, 2], "it has 3 values, not the 5"),
        ("pancake", [0, 1, 2, 3, 5], "pancake 5 is out of range"),
        ("pancake", [0.5, 1, 2, 3, 4], "must hold whole numbers"),
        ("pancake", "01234", "must be a list of numbers"),
        ("tiles", [0, 1, 1, 3, 4, 5], "tile 1 is repeated"),
        ("tiles", [0, 2, 1, 3, 4, 5], "parity"),
        ("grid", [1, 1], "on a wall"),
        ("grid", [-1, 0], "off the 4 × 3 map"),
        ("graph", [4], "4 is not a node"),
        ("vacuum", [0, 0], "it has 2 values, not the 6"),
        ("vacuum", [1, 1, 3, 0, 1, 2], "on a wall"),
        ("vacuum", [0, 0, 2, 0, 1, 2], "index 2 would have to be 3"),
        ("dockyard", [2, 0, 0, 0, 0, 0, 1], "the robot's location"),
        ("dockyard", [0, 0, 0, 0, 0, 1, 1], "levels in pile 0"),
        ("dockyard", [0, 0, 0, -1, -1, 0, 0], "only one container"),
        ("dockyard", [0, 1, 0, 0, 0, 0, 1], "index 1 would have to be 0"),
        ("rubik", [9] * 54, "missing or repeated"),
        ("tree", [1, 7], "in base 4"),
        ("tree", [0, -1], "in base 4"),
        ("tree", [2, 4], "index 0 would have to be 1"),
        ("own", [0, 0, 200], "must hold -128 to 127"),
    ],
)
def test_a_row_that_is_no_state_is_refused(domain, row, cause):
    problem = small_problem(domain)
    for method in problem.successors, problem.h, problem.is_goal:
        with pytest.raises(pbs.InputError, match=cause):
            method(row)


def test_a_dead_end_has_no_successors():
    assert list(pbs.graph(csr_array([[0, 1], [0, 0]])).problem(0, 1).successors([1])) == []
