import json
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from maps import city_of, exact_costs, free_points, matrix_of, random_terrain
from scipy.sparse import csr_array, random_array
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs

STORED = Path(__file__).parent / "stored"
BOTH = ("jump tables", "landmarks")
WEIGHTS = {
    "whole": lambda random, size: random.integers(1, 9, size).astype(float),
    "real": lambda random, size: random.random(size) + 1e-9,
    "spread out": lambda random, size: 10.0 ** random.uniform(-30, 30, size),
    "one far above the rest": lambda random, size: np.r_[1e9, random.random(size - 1)],
}


def rubble(seed=0):
    return np.random.default_rng(seed).random((120, 120)) > 0.25


@pytest.mark.parametrize("weights", WEIGHTS)
def test_distances_on_maps_are_scipys(weights):
    random = np.random.default_rng(0)
    for connectivity in [4, 8] * 15:
        terrain = random_terrain(random)
        starts = free_points(random, terrain, random.integers(1, 5))
        costs = WEIGHTS[weights](random, terrain.size).reshape(terrain.shape)
        weighted = pbs.grid(np.where(terrain, costs, math.nan), connectivity)
        for city, matrix in [
            (city_of(terrain, connectivity), matrix_of(terrain, connectivity)),
            (weighted, matrix_of(terrain.clip(0, 1), connectivity, costs)),
        ]:
            exact = dijkstra(matrix, indices=starts @ [1, city.width], min_only=True)
            assert city.distances(starts).tolist() == exact.reshape(terrain.shape).tolist()


@pytest.mark.parametrize("weights", WEIGHTS)
def test_distances_and_landmarks_on_graphs_are_scipys(weights):
    random = np.random.default_rng(0)
    for size, degree in (5, 1), (300, 1.5), (300, 40), (6000, 3):
        matrix = csr_array(random_array((size, size), density=degree / size, rng=random))
        matrix.data = WEIGHTS[weights](random, matrix.nnz) * (random.random(matrix.nnz) > 0.05)
        roads = pbs.graph(matrix, "landmarks")
        for starts in 0, [1, 3], np.arange(0, size, 1 + (size < 1000)):
            assert roads.distances(starts).tolist() == dijkstra(matrix, indices=starts, min_only=True).tolist()
        exact, goals = dijkstra(matrix, indices=0), random.integers(size, size=40)
        assert all(roads.problem(0, goal).start_h <= exact[goal] for goal in goals)


def test_a_batch_gets_the_tables_that_it_repays():
    problems = pbs.generate("grid", 4000, map=rubble(), connectivity=8)
    few = pbs.solve_many(problems[:10])
    assert {result.prepared for result in few} == {()}
    assert "landmarks" not in problems[0].space.memo
    many = pbs.solve_many(problems)
    assert (many[0].algorithm, many[0].prepared, many[-1].prepared) == ("jps", BOTH, BOTH)
    assert repr(many) == "<4,000 results, 4,000 solved; with jump tables and landmarks>"
    starts, goals = (np.array([getattr(problem, end) for problem in problems[:100]]) for end in ("start", "goal"))
    np.testing.assert_allclose(many.cost[:100], exact_costs(rubble() * 1, 8, starts, goals), rtol=1e-12)

    # The tables are there now, and change no result.
    assert list(pbs.solve_many(problems[:10])) == [pbs.solve(problem) for problem in problems[:10]] == list(few)
    assert pbs.solve_many(problems, threads=1).expanded.tolist() == many.expanded.tolist()

    stranger = pbs.generate("grid", 1, map=rubble(1), connectivity=8)
    mixed = pbs.solve_many([*problems[:700], *stranger, *problems[700:]], paths=False)
    assert [mixed[row].prepared for row in (699, 700, 701)] == [BOTH, (), BOTH]
    assert np.delete(mixed.cost, 700).tolist() == many.cost.tolist()


def test_what_was_named_is_never_replaced():
    problems = pbs.generate("grid", 4000, map=rubble(), connectivity=8)
    named = pbs.generate("grid", 4000, map=problems[0].space, heuristic="octile")
    for results, prepared in [
        (pbs.solve_many(problems, "jps"), ("jump tables",)),
        (pbs.solve_many(named), ("jump tables",)),
        (pbs.solve_many(problems, "astar"), ()),
    ]:
        assert results[0].prepared == prepared
        assert results.start_h[:20].tolist() == [problem.start_h for problem in problems[:20]]
    assert "landmarks" not in pbs.solve_many(problems, memory_limit="2MB")[0].prepared


def test_weighted_maps_and_graphs_get_landmarks(command):
    np.save("hills.npy", np.random.default_rng(0).uniform(1, 9, (60, 60)))
    for domain, options in ("grid", {"map": "hills.npy"}), ("graph", {"size": 3000}):
        problems = pbs.generate(domain, 600, **options)
        prepared, plain = pbs.solve_many(problems), pbs.solve_many(problems, "astar")
        assert prepared[0].prepared == ("landmarks",)
        assert prepared.expanded.sum() < plain.expanded.sum() / 2
        np.testing.assert_allclose(prepared.cost, plain.cost, rtol=1e-12)
    pbs.write(problems, "trips")
    assert json.loads(command("solve", "graph", "trips", "--json")[1].splitlines()[0])["prepared"] == ["landmarks"]
    assert command("solve", "graph", "trips")[2] == "Solved with landmarks.\n"


def test_a_model_keeps_its_tables(tmp_path):
    train, test = (pbs.generate("grid", 200, seed, map=rubble(), connectivity=8) for seed in (0, 1))
    model = pbs.fit(train)
    assert (model.generator, model.search.prepared) == ("jps", BOTH)
    assert "Tables:  jump tables and landmarks" in str(model)
    model.save(tmp_path / "model.json")
    with warnings.catch_warnings(action="error"):
        loaded = pbs.load(tmp_path / "model.json")
    assert list(loaded.solve_many(test)) == [model.solve(problem) for problem in test]
    assert loaded.validate(test).holds


@pytest.mark.parametrize(
    ("name", "algorithm", "prepared"), [("model-3-landmarks", "wastar", ()), ("model-4", "jps", BOTH)]
)
def test_a_stored_grid_model_runs_the_search_that_it_was_calibrated_on(name, algorithm, prepared):
    with warnings.catch_warnings(action="error"):
        model = pbs.load(STORED / f"{name}.json")
    assert (model.guarantee, model.generator, model.search.prepared) == ("probable", algorithm, prepared)
    assert model.fingerprint


def test_a_goal_in_another_part_is_unsolvable_at_once():
    free = rubble()
    free[:, 100], free[0, [0, 1, 110, 111]] = False, True
    city = pbs.grid(free)
    roads = pbs.graph(matrix_of(free * 1, 4))
    for problem, solvable in [
        (city.problem((0, 0), (110, 0)), city.problem((0, 0), [(110, 0), (1, 0)])),
        (roads.problem(0, [110, 111]), roads.problem(0, [110, 1])),
    ]:
        assert pbs.solve(solvable).cost == 1
        assert not problem.space.knows_parts
        first, second = pbs.solve(problem), pbs.solve(problem)
        assert problem.space.knows_parts
        assert first == second
        assert (second.status, second.lower_bound, second.expanded) == ("unsolvable", math.inf, 0)
        assert pbs.solve(solvable).cost == 1
        with pbs.python_kernels():  # a search of the start's part would take seconds
            assert {pbs.solve(problem, name, time_limit=0.5).status for name in ("mm", "wastar")} == {"unsolvable"}
