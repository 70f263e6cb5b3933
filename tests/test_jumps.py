import math
import pickle

import numpy as np
import pytest
from checks import check_claims
from maps import GROUND, city_of, exact_costs, free_points, matrix_of, random_terrain, walked_cost

import pbsnumba as pbs
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

both_kinds = pytest.mark.parametrize("connectivity", [4, 8])


def run(problems, **settings):
    return run_many(problems, Search(PRESETS["jps"], **settings), Limits(), ThreadExecutor(1), paths=True)


def cases(connectivity, maps, queries):
    random = np.random.default_rng(connectivity)
    for _ in range(maps):
        terrain = random_terrain(random)
        starts = free_points(random, terrain, 4).repeat(queries // 4, axis=0)
        goals = free_points(random, terrain, queries)
        problems = city_of(terrain, connectivity).problems(starts, goals)
        yield terrain, problems, exact_costs(terrain, connectivity, starts, goals)


@both_kinds
@pytest.mark.parametrize("maps", [150, pytest.param(3000, marks=pytest.mark.exhaustive)])
def test_jumps_find_scipys_costs_with_any_tables(connectivity, maps):
    for terrain, problems, optima in cases(connectivity, maps, 60):
        plain, tabled = run(problems), run(problems, prepared=("jump tables",))
        marked = run(problems, prepared=("jump tables", "landmarks"))
        for results in plain, marked:
            np.testing.assert_allclose(results.cost, optima, rtol=1e-12)
            assert set(results.guarantee[optima < math.inf]) <= {"optimal"}
        for column in "cost", "expanded", "generated":
            assert getattr(tabled, column).tolist() == getattr(plain, column).tolist()
        matrix = matrix_of(terrain, connectivity)
        for row in np.flatnonzero(optima < math.inf)[:2]:
            result, problem = plain[row], problems[row]
            assert result.path[[0, -1]].tolist() == [problem.start.tolist(), problem.goal.tolist()]
            assert walked_cost(matrix, terrain.shape[1], result.path) == pytest.approx(result.cost)
            assert problem.replay(result.moves) == result.cost


@both_kinds
def test_weighted_jumps_lose_no_path_and_keep_their_bounds(connectivity):
    reopened = 0
    for _, problems, optima in cases(connectivity, 120, 200):
        for epsilon in 0.02, 0.3, 20:
            results = pbs.solve_many(problems, "jps", epsilon=epsilon, paths=False, threads=1)
            assert (results.cost <= (1 + epsilon) * optima * (1 + 1e-12)).all()
            assert (results.lower_bound <= optima * (1 + 1e-12)).all()
            assert set(results.guarantee) <= {"optimal", "certain"}
        for dial in {"weight": 50.0}, {"patience": 0.1}:  # as a model runs it
            results = run(problems, guarantee="probable", **dial)
            assert ((results.cost < math.inf) == (optima < math.inf)).all()
            assert (results.lower_bound <= optima * (1 + 1e-12)).all()
            reopened += results.reopened.sum()
    assert reopened


@both_kinds
def test_jumps_that_are_cut_short_or_go_on_claim_only_what_is_true(connectivity):
    anytime = pbs.BestFirst("jps", anytime=True, weight=5)
    for _, problems, optima in cases(connectivity, 40, 8):
        for problem, optimum in zip(problems, optima, strict=True):
            check_claims(pbs.solve(problem, "jps", epsilon=1, expansion_limit=2), optimum, problem.replay)
            *_, last = pbs.improve(problem, anytime)
            assert last.cost == pytest.approx(optimum, rel=1e-12)


@both_kinds
def test_the_nearest_of_several_goals(connectivity):
    random = np.random.default_rng(1)
    for count in [2, 3, 10, 100] * 15:
        terrain = random_terrain(random)
        (start,), goals = free_points(random, terrain, 1), free_points(random, terrain, count)
        optimum = exact_costs(terrain, connectivity, np.tile(start, (count, 1)), goals).min()
        for heuristic in None, "landmarks":
            problem = city_of(terrain, connectivity, heuristic).problem(start, goals)
            for result in pbs.solve(problem, "jps"), pbs.solve(problem, "astar"):
                assert result.cost == pytest.approx(optimum, rel=1e-12)
                check_claims(result, optimum, problem.replay)


def test_several_goals_in_files_workers_and_other_searches(tmp_path):
    city = pbs.grid([[2, 2, 2, 9, 2], [2, 3, 2, 2, 2]])
    problem = city.problem((2, 0), {(4, 0), (0, 1)})
    assert problem.goal.tolist() == [4, 0, 0, 1]
    pbs.write([problem], tmp_path)
    with pbs.python_kernels():
        for each in problem, *pbs.read("grid", tmp_path), pickle.loads(pickle.dumps(problem)):
            assert each == problem
            for algorithm in None, "mm", "nbs", "bae", "idastar", "ees", "beam":
                result = pbs.solve(each, algorithm)
                assert (result.cost, result.path[-1].tolist()) == (6, [0, 1])
    with pytest.raises(pbs.InputError, match="at least one goal"):
        city.problem((0, 0), [])


def test_a_sweep_with_more_jump_points_than_a_move_list_holds():
    terrain = np.full((200, 200), GROUND)
    terrain[::2, [1, -2]] = terrain[[1, -2], ::2] = 0
    goals = np.argwhere(terrain)[::97]
    for connectivity in 4, 8:
        starts = np.full_like(goals, 100)
        results = run(city_of(terrain, connectivity).problems(starts, goals))
        np.testing.assert_allclose(results.cost, exact_costs(terrain, connectivity, starts, goals), rtol=1e-12)


def test_a_map_too_wide_for_a_table():
    random = np.random.default_rng(0)
    terrain = np.full((11, 40_000), GROUND)
    terrain[random.integers(11, size=4000), random.integers(1, 39_999, 4000)] = 0
    starts, goals = np.array([(0, 0), (39_999, 3)]), np.array([(39_999, 10), (0, 9)])
    results = run(city_of(terrain, 8).problems(starts, goals), prepared=("jump tables",))
    np.testing.assert_allclose(results.cost, exact_costs(terrain, 8, starts, goals), rtol=1e-11)


def test_jumps_in_plain_python():
    with pbs.python_kernels():
        for _, problems, optima in cases(8, 6, 8):
            for prepared in (), ("jump tables", "landmarks"):
                np.testing.assert_allclose(run(problems, prepared=prepared).cost, optima, rtol=1e-12)


def test_solve_jumps_wherever_costs_are_equal():
    result = pbs.solve(pbs.grid([[2.5, math.inf, 2.5], [2.5] * 3]).problem((0, 0), (2, 0)))
    assert (result.algorithm, result.cost, result.moves) == ("jps", 10, ("down", "right", "right", "up"))
    with pbs.python_kernels():
        for city in pbs.grid([[1, 2]]), pbs.grid([[1, 1]], heuristic=lambda state, goal: 0):
            assert pbs.solve(city.problem((0, 0), (1, 0))).algorithm == "astar"
            with pytest.raises(pbs.InputError, match=r"jps needs .*use astar"):
                pbs.solve(city.problem((0, 0), (1, 0)), "jps")
    with pytest.raises(pbs.InputError, match="jps needs a grid, not pancake"):
        pbs.solve(pbs.pancake([1, 0]), "jps")
    with pytest.raises(pbs.InputError, match="jps takes no reopen"):
        pbs.solve(pbs.grid([[1]]).problem((0, 0), (0, 0)), "jps", reopen=False)
    with pytest.raises(pbs.InputError, match="reopen of jps cannot be changed"):
        pbs.BestFirst("jps", reopen=False)


def test_solve_steps_where_scattered_walls_make_that_quicker():
    rubble = np.random.default_rng(0).random((200, 200)) > 0.2
    rooms = pbs.generate("grid", 1, size=200)[0].space.free
    cases = (rubble, 4), (rubble, 8), (rooms, 4)
    picks = [pbs.solve(*pbs.generate("grid", 1, map=free, connectivity=each)).algorithm for free, each in cases]
    assert picks == ["astar", "jps", "jps"]


def test_the_baseline_of_an_evaluation_is_optimal():
    problems = pbs.generate("grid", 40, map=np.random.default_rng(0).random((60, 60)) > 0.25, connectivity=8)
    evaluation = pbs.evaluate(problems, epsilon=0.5, methods=["jps"])
    assert (evaluation.baseline, set(evaluation.results["jps"].guarantee)) == ("jps", {"optimal"})
