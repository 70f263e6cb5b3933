import math
import time

import numpy as np
import pytest
import textbook
from checks import ALL_SETTINGS, check_claims, check_every_algorithm
from graphs import Graph, random_graph
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

import pbsnumba as pbs
from pbsnumba.domains.problem import Problem
from pbsnumba.kernels.loops.open_risk import OpenRisk
from pbsnumba.kernels.loops.rounds import Rounds
from pbsnumba.search import workspace
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import OpenBased, Search
from pbsnumba.search.solving import run_one


def road_maps(count, *, real):
    """Yield graphs that take many steps to cross, with few ties and an inconsistent heuristic, and their optima."""
    random = np.random.default_rng(2)
    while count:
        points = np.r_[[[0, 0]], random.random((118, 2)), [[1, 1]]]
        lengths = np.linalg.norm(points[:, None] - points, axis=2)
        costs = np.where((lengths > 0) & (lengths < 0.2), 300 + 3500 * lengths * random.random(lengths.shape), math.inf)
        costs = costs if real else np.floor(costs)
        to_go = dijkstra(csgraph_from_dense(costs.T, null_value=math.inf), indices=119)
        if to_go.max() < math.inf:
            h = to_go * random.uniform(0.55, 0.8, 120)
            count -= 1
            yield Problem(Graph(costs, h if real else np.floor(h), "hashed", False), *np.array([[0], [119]])), to_go[0]


@pytest.mark.parametrize(
    ("algorithm", "real"),
    [(name, real) for name in ("wastar", "xdp", "xup", "pwxd", "focal", "ees", "pts", "bees") for real in (False, True)]
    + [("dps", False)],  # with real costs it re-keys only now and then
)
def test_the_order_is_the_definitions(algorithm, real):
    for problem, optimum in road_maps(12, real=real):
        if algorithm in ("pts", "bees"):
            result = pbs.solve(problem, algorithm, bound=1.07 * optimum)
            cost, expanded = textbook.first_solution(algorithm, problem, bound=1.07 * optimum)
        else:
            result = pbs.solve(problem, algorithm, epsilon=0.37)
            cost, expanded = textbook.first_solution(algorithm, problem, w=1.37)
        assert result.expanded == expanded
        assert result.cost <= cost * (1 + 1e-12)  # the path may have been shortened since the goal was reached


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("algorithm", ["awastar", "arastar"])
def test_the_anytime_weighted_searches_follow_their_definitions(algorithm, real):
    for problem, optimum in road_maps(12, real=real):
        result = pbs.solve(problem, algorithm, weight=4.13)
        cost, expanded = textbook.anytime_weighted(problem, 4.13, rounds=algorithm == "arastar")
        assert (result.cost, cost, result.expanded) == (pytest.approx(optimum), pytest.approx(optimum), expanded)


@pytest.mark.parametrize("generator", ["apts", "arastar"])
def test_the_open_based_sum_equals_a_recomputation(generator, monkeypatch):
    random, partial_sums = np.random.default_rng(0), 0
    ratios = tuple(tuple(np.sort(random.uniform(1.2, 1.9, size))) for size in (50, 70, 60))
    search = Search(
        PRESETS[generator], 0.1, guarantee="assumed", open_based=OpenBased(0.3, ratios, tops=(900.0, 2500.0))
    )
    monkeypatch.setattr(workspace, "_idle", [])
    for problem, _ in road_maps(6, real=False):
        whole = run_one(problem, search, Limits())
        for limit in range(whole.expanded + 1):
            result, buffers = run_one(problem, search, Limits(expansions=limit)), workspace._idle[-1]
            if result.reason in ("max-fmin", "exhausted"):
                continue
            rounds, open_risk = buffers.structure(Rounds), buffers.structure(OpenRisk)
            count, waiting = buffers.table.counters["count"][0], rounds.counters["waiting"][0]
            is_open = buffers.table.nodes["mark"][:count] == 0
            is_open[rounds.waiters["node"][:waiting]] = True
            g, h = buffers.table.nodes["g"][:count], problem.space.rules.h[buffers.table.states[:count, 0]]
            chances = np.array(
                [
                    np.mean(1.1 * (g + h * np.array(ratios[int(h > 900) + int(h > 2500)])) < result.cost * (1 - 1e-12))
                    for g, h in zip(g[is_open], h[is_open], strict=True)
                ]
            )
            risk = -np.log1p(-chances[chances < 1]).sum()
            assert open_risk.counters["sum"][0] / 2**24 == pytest.approx(risk + 64 * sum(chances == 1), abs=1e-4)
            assert (result.status == "solved") == (np.prod(1 - chances) >= 0.7)
            partial_sums += risk > 0
        assert whole.guarantee in ("assumed", "certain", "optimal")
    assert partial_sums > 50


@pytest.mark.parametrize(("layout", "real"), [("dense", False), ("deferring", False), ("hashed", True)])
def test_an_overweight_search_claims_only_what_it_proves(layout, real):
    random = np.random.default_rng(3)
    for number in range(150):
        problem, optimum = random_graph(random, layout, real=real, consistent=number % 2 == 0)
        for name in "wastar", "xdp", "pwxd":
            for dial in {"weight": 2.5}, {"patience": 0.5}:
                result = run_one(problem, Search(PRESETS[name], 0.1, guarantee="probable", **dial), Limits())
                check_claims(result, optimum, problem.replay)
                assert result.status == ("solved" if optimum < math.inf else "unsolvable")
                assert result.guarantee != "none"


@pytest.mark.parametrize(
    "problems",
    [pbs.generate("dockyard", 4, containers=4, misplaced=0.6), pbs.generate("grid", 4, size=40, connectivity=8)],
    ids=["dockyard", "octile"],
)
def test_the_searches_by_distance_on_domains_that_give_one(problems):
    for problem in problems:
        settings = [setting for setting in ALL_SETTINGS if setting[0] in ("focal", "dps", "ees")]
        check_every_algorithm(problem, pbs.solve(problem, "dijkstra").cost, problem.replay, settings)


@pytest.mark.parametrize("consistent", [False, True])
def test_ees_and_bees_keep_their_bounds_when_they_defer(consistent):
    random = np.random.default_rng(5)
    for _ in range(150):
        costs = random.choice([0, 1, math.inf], (40, 40), p=[0.005, 0.07, 0.925])
        to_go = dijkstra(csgraph_from_dense(costs.T, null_value=math.inf), indices=39)
        h = np.floor(np.minimum(to_go, 40) * random.random(1 if consistent else 40))
        problem = Problem(Graph(costs, h, "deferring", consistent), np.array([0]), np.array([39]))
        check_every_algorithm(problem, to_go[0], problem.replay, [("ees", 0, 1), ("ees", 0.5, 1.5)])
        assert pbs.solve(problem, "bees", bound=min(to_go[0], 99)).cost == to_go[0]


def test_a_deferring_search_that_outgrows_its_buckets_loses_no_child():
    costs = np.full((4, 4), math.inf)
    costs[0, 1], costs[1, 2], costs[2, 3] = 5, 2**40, 7
    space = Graph(costs, np.zeros(4), "deferring", True)
    space.traits = space.traits._replace(max_whole_cost=1024)  # as for a user's domain, which states none
    assert pbs.solve(Problem(space, np.array([0]), np.array([3])), "dps", epsilon=0.1).cost == 2**40 + 12


def test_ees_defers_unless_blocks_are_of_one():
    problem = pbs.generate("pancake", 1, size=60)[0]
    limits = {"epsilon": 0.01, "expansion_limit": 2000, "memory_limit": 4_000_000}
    assert pbs.solve(problem, "ees", **limits).status != "memory-limit"
    assert pbs.solve(problem, "ees", block=1, **limits).status == "memory-limit"


def test_steps_to_go_is_the_heuristic_under_unit_costs():
    free = np.ones((9, 9))
    for problem, steps in [
        (pbs.grid(free, 8).problem((0, 1), (7, 4)), 7),
        (pbs.grid(3.5 * free).problem((0, 1), (7, 4)), 10),
        (pbs.dockyard([[0, 9], [9, 0]], [[0, 1], []], {1: 1}), 3),  # lift, load, drive
    ]:
        assert problem.space.rules.steps_to_go(problem.packed_start, problem.packed_goal) == steps
        assert len(pbs.solve(problem, "astar", block=1).moves) == steps


def test_the_default_suits_the_domain():
    stack, (room,), (route,) = pbs.pancake([2, 0, 3, 1]), pbs.generate("vacuum", 1), pbs.generate("grid", 1, size=30)
    picks = [[pbs.solve(problem, epsilon=e).algorithm for e in (0, 0.1, 0.5, 2)] for problem in (stack, room, route)]
    assert picks == [["astar", "pwxd", "pwxd", "xdp"], ["astar", "astar", "pwxd", "xdp"], ["jps"] * 4]


@pytest.mark.parametrize("algorithm", ["apts", "awastar", "arastar"])
def test_improve_yields_ever_better_solutions(algorithm):
    counts = []
    for problem, optimum in road_maps(10, real=True):
        *steps, last = pbs.improve(problem, algorithm)
        for step in *steps, last:
            check_claims(step, optimum, problem.replay)
        assert (np.diff([step.cost for step in steps]) < 0).all()
        assert (np.diff([step.lower_bound for step in (*steps, last)]) >= 0).all()
        assert {(step.status, step.reason, step.guarantee) for step in steps} <= {("solved", "improved", "none")}
        assert last == pbs.solve(problem, algorithm)
        assert last.guarantee == "optimal"
        counts.append(len(steps))
    assert max(counts) > 1


def test_improve_rests_while_its_caller_works():
    first, second = pbs.generate("vacuum", 2, size=60)
    expected = list(pbs.improve(first))
    steps = pbs.improve(first, time_limit=0.5)
    seen = [next(steps)]
    pbs.solve(second, "apts")  # must not share the resting search's buffers
    time.sleep(0.6)
    assert [*seen, *steps] == expected


def test_improve_ends_at_a_limit_or_with_no_solution():
    (room,) = pbs.generate("vacuum", 1, size=60)
    *_, before, last = pbs.improve(room, expansion_limit=pbs.solve(room, "apts").expanded - 1)
    assert (last.status, last.cost) == ("expansion-limit", before.cost)
    assert [step.status for step in pbs.improve(pbs.grid([[1, 0, 1]]).problem((0, 0), (2, 0)))] == ["unsolvable"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda problem: pbs.solve(problem, "pts"), "pts needs a finite bound"),
        (lambda problem: pbs.solve(problem, "bees", bound=math.inf), "bees needs a finite bound"),
        (lambda problem: pbs.solve(problem, "bees", bound=5, epsilon=0.1), "bees takes no epsilon"),
        (lambda problem: pbs.solve(problem, "pts", bound=-1), "bound must be"),
        (lambda problem: pbs.solve(problem, "apts", bound=5), "takes no bound; these do: astar, .*pts, bees"),
        (lambda problem: pbs.solve(problem, "wastar", bound=5, reopen=False), "could miss a solution"),
        (lambda problem: pbs.solve(problem, "astar", weight=2), "takes no weight; these do: wastar, .*, arastar"),
        (lambda problem: pbs.solve(problem, "arastar", weight=0.5), "weight must be"),
        (lambda problem: pbs.improve(problem, "astar"), "astar is no anytime algorithm"),
        (lambda problem: pbs.improve([problem]), "expected a problem"),
    ],
)
def test_settings_that_do_not_suit_are_refused(call, cause):
    with pytest.raises(pbs.InputError, match=cause):
        call(pbs.pancake([1, 0]))


def test_a_search_is_the_same_on_either_table():
    """A small memory limit trades the array for a hash table, which numbers the nodes differently."""
    problems = pbs.generate("grid", 20, size=(512, 256), connectivity=8)
    for search in Search(PRESETS["wastar"], 0.5), Search(PRESETS["wastar"], 0.1, patience=100.0):
        dense, hashed = ([run_one(each, search, Limits(memory=most)) for each in problems] for most in (1e9, 4e6))
        finished = [pair for pair in zip(dense, hashed, strict=True) if pair[1].status == "solved"]
        assert len(finished) > 10
        assert all(one == other for one, other in finished)


def test_an_overweight_search_moves_to_the_heap_when_costs_leap():
    costs = np.ones((3, 30))
    costs[:, 20] = 1e7
    problem = pbs.grid(costs).problem((0, 1), (29, 1))
    assert run_one(problem, Search(PRESETS["wastar"], 0.1, patience=4.0), Limits()).cost == 1e7 + 28
