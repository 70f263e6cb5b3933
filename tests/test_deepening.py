import _thread
import math
import signal
import threading

import numpy as np
import oracles
import pytest
from checks import check_claims
from graphs import Graph, random_graph
from scipy.stats import spearmanr

import pbsnumba as pbs
from pbsnumba.domains.problem import Problem
from pbsnumba.search import compiled, passes

POLICIES = ["idastar", "dfstar", "idastar-cr", "idastar-im", "bts"]
HARD = pbs.generate("tiles", 1, size=5)[0]


def growth(result):
    """Return the median growth per iteration, without the first few and the last."""
    sizes = np.array([each.expanded for each in result.iterations])[4:-1]
    return np.median(sizes[1:] / sizes[:-1])


@pytest.mark.parametrize("consistent", [True, False])
@pytest.mark.parametrize(("layout", "real"), [("hashed", False), ("hashed", True), ("deferring", False)])
def test_every_policy_is_optimal_on_random_graphs(layout, real, consistent):
    """They have free edges and cycles, and some have no solution."""
    random, statuses = np.random.default_rng(4), set()
    for _ in range(40):
        problem, optimum = random_graph(random, layout, real=real, consistent=consistent, most_nodes=16)
        for policy in POLICIES:
            result = pbs.solve(problem, policy)
            check_claims(result, optimum, problem.replay)
            assert result.guarantee == "optimal"
            assert sum(each.expanded for each in result.iterations) == result.expanded
            cut_short = pbs.solve(problem, policy, expansion_limit=result.expanded // 2)
            check_claims(cut_short, optimum, problem.replay)
            assert cut_short.expanded <= result.expanded // 2
            statuses.add(result.status)
    assert statuses == {"solved", "unsolvable"}


def test_a_cycle_of_free_moves_is_no_trap():
    costs = np.full((4, 4), math.inf)
    costs[0, 1] = costs[1, 2] = costs[2, 0] = costs[1, 0] = 0
    costs[2, 3] = 5
    problem = Problem(Graph(costs, np.zeros(4), "hashed", True), np.array([0]), np.array([3]))
    assert [pbs.solve(problem, policy).cost for policy in POLICIES] == [5] * 5


def test_idastar_with_blocks_of_one_is_the_textbooks():
    for problem in pbs.generate("tiles", 5, size=3):
        oracle, count = oracles.Tiles(problem.start.tolist(), 3, range(9)), [0]

        def search(state, parent, g, bound, oracle=oracle, count=count):
            f = g + sum(
                abs(cell % 3 - tile % 3) + abs(cell // 3 - tile // 3) for cell, tile in enumerate(state) if tile
            )
            if f > bound or oracle.is_goal(state):
                return f <= bound
            count[0] += 1
            return any(
                search(child, state, g + 1, bound) for _, _, child in oracle.successors(state) if child != parent
            )

        expected, bound, is_solved = [], problem.start_h, False
        while not is_solved:
            count[0] = 0
            is_solved = search(oracle.start, None, 0, bound)
            expected.append((bound, count[0]))
            bound += 2
        assert list(pbs.solve(problem, "idastar", block=1).iterations) == expected
        assert list(pbs.solve(problem, "idastar").iterations)[:-1] == expected[:-1]


@pytest.mark.parametrize(
    ("domain", "options"),
    [
        ("tiles", {"size": 3, "cost": "sqrt"}),
        ("tiles", {"size": (4, 2), "cost": "heavy", "heuristic": "linear-conflict"}),
        ("pancake", {"size": 10}),
        ("vacuum", {"size": 15, "maze": True, "dirt": 3}),
        ("tree", {"depth": 4}),
    ],
)
def test_every_policy_agrees_with_astar(domain, options):
    problems = pbs.generate(domain, 6, **options)
    expected = pbs.solve_many(problems, "astar").cost
    for policy in POLICIES:
        results = pbs.solve_many(problems, policy)
        assert results.cost == pytest.approx(expected, rel=1e-12)
        assert set(results.guarantee) == {"optimal"}
        assert [each.replay(result.moves) for each, result in zip(problems, results, strict=True)] == pytest.approx(
            expected
        )


def test_a_walled_in_goal_is_unsolvable():
    room = pbs.vacuum([[1, 1, 0, 1], [1, 1, 0, 1]], (0, 0), [(3, 0), (1, 1)])
    assert {pbs.solve(room, policy).status for policy in POLICIES} == {"unsolvable"}


def test_each_policy_grows_as_it_means_to():
    problem = pbs.generate("tiles", 3, size=(4, 3), cost="sqrt")[2]
    results = {policy: pbs.solve(problem, policy, expansion_limit=100_000_000) for policy in POLICIES}
    bounds = np.array([each.bound for each in results["dfstar"].iterations])
    assert bounds[1:] == pytest.approx(2 * bounds[:-1])
    assert growth(results["idastar"]) < 1.1 < growth(results["idastar-cr"])
    assert 1.5 < growth(results["idastar-im"]) < 3
    assert 1.5 < growth(pbs.solve(pbs.tree([20] * 6))) < 3
    assert 20 * results["idastar-im"].expanded < results["idastar"].expanded
    assert results["bts"].expanded < 8 * results["idastar-im"].expanded


def test_the_incremental_model_does_not_creep_through_a_maze():
    mazes = pbs.generate("vacuum", 3, 5, size=60, maze=True, dirt=9)
    results = pbs.solve_many(mazes, "idastar-im", expansion_limit=2_000_000)
    assert all(len(result.iterations) < 2 * math.log2(result.expanded) for result in results)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("policy", ["idastar-im", "bts"])
def test_values_of_f_that_differ_only_by_rounding_stall_no_policy(policy):
    problems = pbs.generate("tiles", 8, size=(4, 3), cost="sqrt")[5:]
    results = pbs.solve_many(problems, policy, expansion_limit=100_000_000, time_limit=20)
    assert results.cost == pytest.approx(pbs.solve_many(problems, "idastar-cr").cost)
    assert max(len(result.iterations) for result in results) < 100


def test_the_default_never_degenerates():
    problems = [
        *(pbs.generate("tiles", 1, cost=cost)[0] for cost in ("unit", "heavy", "sqrt", "inverse")),
        *(pbs.generate(domain, 1, size=size)[0] for domain, size in (("tiles", 3), ("grid", 30), ("vacuum", 30))),
        pbs.tree([1]),
    ]
    picks = [pbs.solve(problem, expansion_limit=0).algorithm for problem in problems]
    assert picks == ["idastar", *["idastar-im"] * 3, "astar", "jps", "astar", "idastar-im"]


@pytest.mark.parametrize("policy", POLICIES[2:] + POLICIES[:1])
@pytest.mark.parametrize("limit", [None, 333_333])
def test_a_split_search_is_the_same_on_any_threads(policy, limit, monkeypatch):
    problem = pbs.generate("tiles", 2, size=(4, 3), cost="unit" if policy == "idastar" else "sqrt")[1]
    whole = pbs.solve(problem, policy, threads=1)
    monkeypatch.setattr(passes, "_LEAST_SHARE", 2000)
    one = pbs.solve(problem, policy, threads=1, expansion_limit=limit)
    check_claims(one, whole.cost, problem.replay)
    assert one.status == "solved" or one.expanded == limit
    assert limit or policy != "idastar" or one.iterations[:-1] == whole.iterations[:-1]
    monkeypatch.setattr(compiled, "SLICE_SECONDS", 1e-4)
    assert pbs.solve(problem, policy, threads=3, expansion_limit=limit) == one


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"time_limit": 0.3}, "time-limit"),
        ({"time_limit": 0}, "time-limit"),
        ({"memory_limit": 1}, "memory-limit"),
        ({"expansion_limit": 5_000_001}, "expansion-limit"),
    ],
)
def test_a_limit_ends_the_search_with_a_bound(limit, status, threads, monkeypatch):
    monkeypatch.setattr(passes, "_idle", threading.local())
    result = pbs.solve(HARD, threads=threads, **limit)
    assert (result.status, result.guarantee, result.cost) == (status, "none", math.inf)
    assert HARD.start_h == result.start_h <= result.lower_bound == result.iterations[-1].bound
    assert result.expanded == limit.get("expansion_limit", result.expanded)


def test_a_deep_search_returns_its_path():
    corridor = pbs.vacuum(np.ones((1, 30_000)), (0, 0), [(29_999, 0)])
    assert pbs.solve(corridor, "idastar").moves == ("right",) * 29_999 + ("suck",)


def test_ctrl_c_ends_a_split_search(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    pbs.solve(HARD, expansion_limit=1)
    before = set(threading.enumerate())
    threading.Timer(0.7, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pbs.solve(HARD, threads=2, time_limit=60)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_the_incremental_model_is_exact_on_the_tree():
    sizes = [1] * 150  # nodes of each cost
    for cost in range(1, 150):
        sizes[cost] = sum(sizes[cost - edge] for edge in (1, 20, 100) if edge <= cost)
    model = pbs.IncrementalModel([pbs.tree([20] * 9)], expansion_limit=2000)
    for bound in 0, 19, 20.5, 60, 120:
        assert model.predict(pbs.tree([20] * 9), bound) == pytest.approx(sum(sizes[: int(bound) + 1]))


def test_the_incremental_model_predicts_and_ranks_new_problems():
    train, test = (pbs.generate("tiles", 40, seed, size=(4, 3)) for seed in (0, 1))
    model, results = pbs.IncrementalModel(train), pbs.solve_many(test)
    passes_done = [
        (problem, *each) for problem, result in zip(test, results, strict=True) for each in result.iterations[:-1]
    ]
    errors = [math.log(model.predict(problem, bound) / size) for problem, bound, size in passes_done if size > 1000]
    assert np.median(np.abs(errors)) < math.log(2.5)
    assert spearmanr(np.argsort(model.rank(test, results.cost)), results.expanded).statistic > 0.7
    assert spearmanr(np.argsort(model.rank(test)), results.expanded).statistic > 0.5
    assert model.predict(test[0], test[0].start_h - 1) == 0
    with pytest.raises(pbs.InputError, match="its size is 3x3"):
        model.predict(pbs.tiles(range(9)), 5)
    with pytest.raises(pbs.InputError, match="40 problems but 2 bounds"):
        model.rank(test, [1, 2])
