"""Work that must grow no faster than the job. It is counted or compared with an oracle, and never timed."""

import math

import numpy as np
import pytest
from graphs import sample_graph
from scipy.sparse import csr_array, diags_array

import pbsnumba as pbs


def line(length):
    return pbs.graph(diags_array([np.ones(length)] * 2, offsets=[1, -1]), np.arange(length, -1, -1)).problem(0, length)


def test_greedy_expands_no_state_twice():
    problems = pbs.generate("grid", 20, connectivity=8)
    greedy, astar = (pbs.solve_many(problems, algorithm) for algorithm in ("greedy", "astar"))
    assert greedy.reopened.sum() == 0
    assert greedy.expanded.sum() < astar.expanded.sum()
    assert (greedy.lower_bound <= astar.cost * (1 + 1e-12)).all()


def test_one_pass_of_a_million_levels():
    """Comparing each child with its whole path would take hours."""
    result = pbs.solve(line(1_000_000), "idastar", time_limit=60)
    assert (result.cost, result.expanded) == (1_000_000, 1_000_000)


def simple_paths(matrix, node, path):
    children = [child for child in matrix[[node]].indices if child not in path]
    return 1 + sum(simple_paths(matrix, child, path | {child}) for child in children)


@pytest.mark.parametrize("block", [None, 1])
def test_a_deep_pass_visits_exactly_the_paths_without_cycles(block):
    random = np.random.default_rng(0)
    for _ in range(20):
        size = int(random.integers(10, 150))
        chain = np.arange(size - 1)
        ends = np.c_[[chain, chain + 1], [chain + 1, chain], random.integers(size, size=(2, 6))]
        matrix = csr_array((np.ones(ends.shape[1]), tuple(ends)), (size + 1, size + 1))
        matrix.data[:] = 0  # every cycle is free, so one pass sees all
        result = pbs.solve(pbs.graph(matrix).problem(0, size), "idastar", block=block)
        assert (result.status, result.expanded) == ("unsolvable", simple_paths(matrix, 0, {0}))


def test_a_long_replay_is_compiled_and_as_strict():
    problem, moves = line(1_000_000), list(range(1, 1_000_001))
    assert problem.replay(moves) == 1_000_000
    with pytest.raises(pbs.InputError, match=r"move 700001, 'x', is not legal there; the legal moves are \[699999, 7"):
        problem.replay([*moves[:700_000], "x"])
    stack = pbs.pancake([1, 0, 2])
    assert stack.replay([3] * 30_000 + [2]) == 30_001
    with pytest.raises(pbs.InputError, match="do not end at a goal"):
        stack.replay([3] * 30_000)


def test_replay_agrees_with_the_matrix():
    random = np.random.default_rng(0)
    for sample in (sample_graph(random, real=True, consistent=True) for _ in range(30)):
        if sample.optimum < math.inf:
            moves = pbs.solve(sample.problem, "greedy").moves
            assert sample.problem.replay(np.array(moves)) == pytest.approx(sample.replay(moves))
