import heapq
import math

import numpy as np
import pytest
from checks import ALL_SETTINGS, SETTINGS, check_claims, check_every_algorithm
from graphs import Graph, random_graph

import pbsnumba as pbs
from pbsnumba.domains.problem import Problem
from pbsnumba.kernels.bounds import within
from pbsnumba.search import compiled, workspace


@pytest.mark.parametrize("consistent", [True, False])
@pytest.mark.parametrize(
    ("layout", "real"), [("dense", False), ("hashed", False), ("deferring", False), ("hashed", True)]
)
def test_every_algorithm_keeps_its_bound_on_random_graphs(layout, real, consistent):
    random = np.random.default_rng(1)
    for _ in range(100):
        problem, optimum = random_graph(random, layout, real=real, consistent=consistent)
        check_every_algorithm(problem, optimum, problem.replay, ALL_SETTINGS)
        for algorithm in "pts", "bees":
            for bound in (optimum, 1.3 * optimum, 0.9 * optimum - 0.01) if 1 < optimum < math.inf else (0, 50):
                result = pbs.solve(problem, algorithm, bound=bound)
                check_claims(result, optimum, problem.replay)
                assert result.status == ("solved" if optimum <= bound else "unsolvable")
                assert result.cost <= bound * (1 + 1e-12) or (result.reason == "bound" and result.lower_bound > bound)


def graph_problem(edges, h, *, consistent=False):
    costs = np.full((len(h), len(h)), math.inf)
    for tail, head, cost in edges:
        costs[tail, head] = cost
    return Problem(Graph(costs, np.array(h, float), "hashed", consistent), np.array([0]), np.array([len(h) - 1]))


def test_astar_reopens_under_an_inconsistent_heuristic():
    result = pbs.solve(graph_problem([(0, 1, 1), (0, 2, 4), (1, 2, 1), (2, 3, 5)], h=[0, 6, 0, 0]))
    assert (result.cost, result.reopened, result.moves) == (7, 1, (1, 2, 3))


def test_a_skipped_reopening_stays_in_the_lower_bound():
    edges = [(0, 1, 1), (0, 2, 4), (1, 2, 1), (2, 3, 20)]
    result = pbs.solve(graph_problem(edges, h=[2, 2, 1, 0], consistent=True), "wastar", epsilon=4)
    assert (result.cost, result.reopened, result.guarantee) == (24, 0, "certain")
    assert result.lower_bound <= 22


def test_rounding_cannot_flip_a_bound():
    assert 1.15 * 100 < 115
    assert within(115, 1.15, 100, True, 0)
    assert not within(115.000001, 1.15, 100, False, 0)


def test_block_one_gives_the_textbook_count():
    """Every node below the optimal f is expanded once; then ties to the greater g go straight to the goal."""
    random = np.random.default_rng(0)
    for _ in range(20):
        free = random.random((30, 30)) > 0.25
        free[:, -1] = free[-1] = free[0, 0] = True
        result = pbs.solve(pbs.grid(free).problem((0, 0), (29, 29)), "astar", block=1)
        frontier, best, expanded, stamp = [(58, 0, 0, 0, 0)], {(0, 0): 0}, 0, 0
        while frontier and frontier[0][3:] != (29, 29):
            _, minus_g, _, x, y = heapq.heappop(frontier)
            if -minus_g == best[x, y]:
                expanded += 1
                for cell in (x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y):
                    if min(cell) >= 0 and max(cell) < 30 and free[cell[::-1]] and 1 - minus_g < best.get(cell, 999):
                        best[cell], stamp = 1 - minus_g, stamp - 1
                        heapq.heappush(frontier, (1 - minus_g + 58 - sum(cell), minus_g - 1, stamp, *cell))
        assert (result.expanded, result.block, result.ties) == (expanded, 1, "least-h")


def test_a_large_search_records_its_block():
    problem = pbs.generate("dockyard", 1, seed=3, misplaced=0.5)[0]
    blocked, textbook = pbs.solve(problem), pbs.solve(problem, block=1)
    assert (blocked.block, textbook.block) == (16, 1)
    assert blocked.cost == textbook.cost


@pytest.mark.parametrize(
    ("domain", "options"),
    [
        ("pancake", {"size": 9}),
        ("dockyard", {"containers": 5}),
        ("vacuum", {"size": 60}),
        ("grid", {"connectivity": 8, "size": 128}),
    ],
)
def test_results_depend_on_neither_buffers_nor_slices_nor_threads(domain, options, monkeypatch):
    problems = pbs.generate(domain, 6, **options)
    for algorithm, epsilon, _ in SETTINGS:
        warm = [pbs.solve(problem, algorithm, epsilon=epsilon) for problem in problems]
        assert list(pbs.solve_many(problems, algorithm, epsilon=epsilon, threads=3)) == warm
        with monkeypatch.context() as patch:
            patch.setattr(workspace, "_idle", [])
            patch.setattr(workspace, "_IDLE_BYTES", 0)
            patch.setattr(compiled, "SLICE_SECONDS", 1e-4)
            assert [pbs.solve(problem, algorithm, epsilon=epsilon) for problem in problems] == warm


def test_marks_from_earlier_searches_never_come_back():
    """The marks of a dense table repeat after 2^15 searches."""
    city, count = pbs.grid(np.ones((1, 20))), 2**15 - 2
    starts, goals = np.tile([(0, 0)] + [(19, 0)] * count, (3, 1)), np.tile([(9, 0)] + [(18, 0)] * count, (3, 1))
    results = pbs.solve_many(city.problems(starts, goals), threads=1, paths=False)
    assert results.cost.tolist() == ([9] + [1] * count) * 3


@pytest.mark.parametrize(("algorithm", "block"), [("astar", None), ("astar", 1), ("apts", None)])
def test_costs_that_outgrow_the_buckets_move_to_the_heap(algorithm, block):
    costs = np.full((1, 20_000), 1000)
    costs[0, 0] = 1
    problems = pbs.grid(costs).problems([(0, 0)] * 3, [(5, 0), (19_999, 0), (7, 0)])
    results = pbs.solve_many(problems, algorithm, block=block, threads=1)
    assert results.cost.tolist() == [5000, 19_999_000, 7000]
    assert [len(result.moves) for result in results] == [5, 19_999, 7]
