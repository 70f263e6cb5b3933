"""A model never calls a result `probable` on a problem that is clearly unlike its training problems."""

import json
from dataclasses import replace

import numpy as np
import pytest

import pbsnumba as pbs
from pbsnumba.guarantees.familiarity import familiar_from
from pbsnumba.guarantees.population import Population
from pbsnumba.search.settings import in_spans


@pytest.fixture(scope="module")
def routes():
    """Sorted by length, as a scenario file is."""
    sample = pbs.measure(pbs.generate("grid", 1000, size=256, connectivity=8))
    return sample[np.argsort(sample.cost)]


@pytest.fixture(scope="module")
def short(routes):
    return pbs.fit(routes[:150], 0.05, method="calibrated-weight")


def check_guarded(model, sample):
    results = model.solve_many(sample.problems)
    assert set(results.guarantee) <= {"optimal", "certain"}
    assert set(results.reason) == {"unlike-training"}
    assert (results.cost <= (1 + model.epsilon) * sample.cost + 1e-9).all()


def test_far_longer_routes_get_the_certain_bound(routes, short):
    assert short.guarantee == "probable"
    check_guarded(short, routes[routes.start_h > 1.5 * routes.start_h[:150].max()])
    assert "it solves with the certain bound where h(start) is outside" in str(short)


@pytest.mark.parametrize("method", ["auto", "absolute", "h-ratio", "per-h", "open-based", "calibrated-stop"])
def test_far_shorter_routes_do_too(routes, method):
    model = pbs.fit(routes[routes.start_h > 200], 0.05, 0.2, method=method)
    assert model.guarantee != "certain"
    check_guarded(model, routes[routes.cost < 100])  # landmarks may see a long way where h does not


def test_one_long_route_in_training_does_not_make_all_between_familiar(routes):
    model = pbs.fit(routes[[*range(100), int(routes.start_h.argmax())]], 0.05, method="calibrated-weight")
    between = routes[(routes.start_h > 1.5 * routes.start_h[:100].max()) & (routes.start_h < routes.start_h.max())]
    assert (model.guarantee, len(model.familiar.start_h)) == ("probable", 2)
    assert len(between) > 500
    assert "probable" not in model.solve_many(between.problems).guarantee


def test_rare_sizes_in_a_long_tail_are_not_unlike():
    random, stacks = np.random.default_rng(0), {size: pbs.pancake(range(size)) for size in range(10, 100)}
    rates = []
    for sizes in 10 + random.geometric(0.3, (50, 600)):
        training = [stacks[size] for size in sizes[:100]]
        familiar = familiar_from(np.zeros(1), Population.of(training), training)
        rates.append(np.mean([not familiar.covers(stacks[size].space) for size in sizes[100:]]))
    assert np.mean(rates) < 0.002


def test_a_mixed_batch_keeps_its_order_paths_and_algorithms(routes, short):
    problems = [routes.problems[row] for row in (0, 999, 100, 998, 997, 120)]
    results = short.solve_many(problems, threads=1)
    assert list(results) == [short.solve(problem) for problem in problems]
    assert [result.algorithm for result in results] == ["wastar", "jps", "wastar", "jps", "jps", "wastar"]
    assert [problem.replay(result.moves) for problem, result in zip(problems, results, strict=True)] == [*results.cost]


def test_a_detour_that_h_does_not_show_is_known_by_its_cost(routes, short):
    least, most = short.familiar.hull
    detours = routes[(routes.start_h > least) & (routes.start_h < most) & (routes.cost > short.familiar.most_cost)]
    assert len(detours) > 1
    check_guarded(short, detours)
    for problem in detours.problems:
        bold, whole = replace(short, familiar=None).solve(problem), short.solve(problem)
        assert whole.expanded == bold.expanded + pbs.solve(problem, epsilon=0.05).expanded
        cut = short.solve(problem, expansion_limit=bold.expanded + 1)
        assert (cut.status, cut.guarantee, cut.expanded) == ("expansion-limit", "none", bold.expanded + 1)
        assert problem.replay(cut.moves) == cut.cost == bold.cost


def test_the_certain_search_may_be_depth_first():
    hard = [board for board in pbs.generate("tiles", 200, size=(4, 3)) if board.start_h > 20]
    model, easy = pbs.fit(hard, 0.05, 0.2, method="h-ratio"), pbs.tiles([1, 0, *range(2, 12)], size=(4, 3))
    usual, unlike = model.solve_many([hard[0], easy], threads=1)
    assert (usual.algorithm, usual.iterations, usual.ties) == ("apts", (), "least-h")
    assert (unlike.algorithm, unlike.iterations, unlike.moves) == ("idastar", ((1, 1),), ("left",))


def test_one_odd_size_in_training_does_not_open_the_model_to_all():
    model = pbs.fit(pbs.generate("pancake", 99, size=10) + pbs.generate("pancake", 1, size=11), method="h-ratio")
    nearly_sorted = pbs.pancake([*np.random.default_rng(0).permutation(9), *range(9, 30)])  # its h is a usual one
    check_guarded(model, pbs.measure([*pbs.generate("pancake", 20, size=30), nearly_sorted]))
    assert "unlike-training" not in model.solve_many(pbs.generate("pancake", 20, seed=1, size=10)).reason


def test_sizes_that_vary_have_a_range():
    stacks = [pbs.generate("pancake", 1, size=size)[0] for size in range(20, 80, 2)]
    familiar = familiar_from(np.zeros(1), Population.of(stacks), stacks)
    assert [familiar.covers(pbs.pancake(range(size)).space) for size in (21, 81, 200)] == [True, True, False]


@pytest.mark.parametrize("draw", ["exponential", "normal", "uniform", "poisson", "lognormal"])
def test_like_problems_are_seldom_taken_for_unlike(draw):
    random, population = np.random.default_rng(0), Population("any", {})
    values = getattr(random, draw)(size=(500, 2100))
    spans = [familiar_from(row[:100], population, []).start_h for row in values]
    outside = [~in_spans(row[100:], each) for row, each in zip(values, spans, strict=True)]
    assert np.mean(outside) < 1 / 300


def test_the_guard_is_saved_and_serves_sweeps_and_the_command(routes, short, command, tmp_path):
    short.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json") == short
    pbs.write([routes.problems[-1]], tmp_path / "long")
    line = json.loads(command("solve", "grid", "long", "--model", "model.json", "--json")[1])
    assert (line["guarantee"], line["reason"]) == ("certain", "unlike-training")
    runs = [{"epsilon": 0.05, "delta": 0.1, "method": "calibrated-weight"}]
    pbs.run({"problems": routes[-2:].problems, "training": routes[:150].problems, "runs": runs}, "sweep", threads=1)
    assert (tmp_path / "sweep/results.csv").read_text().count(",unlike-training") == 2


def test_the_sorted_scenario_file(data):
    sample = pbs.measure(pbs.read("grid", data / "movingai/brc202d.map.scen"))
    rest, model = sample[200::5], pbs.fit(sample[:200])
    results = model.solve_many(rest.problems)
    assert np.mean(results.reason == "unlike-training") > 0.9
    assert np.mean(results.cost > 1.1 * rest.cost) < 0.03
    assert "probable" not in results.guarantee[rest.cost > 2 * sample.cost[:200].max()]
