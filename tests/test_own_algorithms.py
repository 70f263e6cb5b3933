"""Users' priorities, stop rules and policies: they run everywhere, and are labelled only by what they prove."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import tapered as example
from small import DOMAINS, optimal_cost, small_problem
from test_labels import check_exactly, graphs, pose

import pbsnumba as pbs


def weighted(g, h, w):
    return g + w * h


def backwards(g, h):
    return -g - h


def deepest(depth):
    return -depth


def erratic(g, h, d):
    return (7 * g + 3 * h + d) % 5


def at_once(cost):
    return cost < math.inf


def enough(cost, lower_bound):
    return cost <= 1.2 * lower_bound


def leaps(start_h):
    found = yield 0
    while True:
        found = yield 2 * found.least_pruned + 3


def gives_up(start_h):
    yield 3 * start_h + 150


HOSTILE = {
    "backwards": pbs.BestFirst(priority=backwards),
    "deepest": pbs.BestFirst(priority=deepest, reopen=False),
    "erratic": pbs.BestFirst(priority=erratic),
    "a weight over its epsilon": pbs.BestFirst(priority=weighted, weight=9),
    "anytime": pbs.BestFirst(priority=backwards, anytime=True),
    "focal": pbs.BestFirst(priority=erratic, focal=True),
    "a hasty stop": pbs.BestFirst("apts", stop=at_once),
    "a hasty stop on two sides": pbs.Bidirectional("mm", stop=at_once),
    "leaping bounds": pbs.Deepening(policy=leaps),
    "too few bounds": pbs.Deepening(policy=gives_up),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_every_label_is_exactly_true(name):
    labels = set()
    for epsilon, edges, h, optimum in graphs(np.random.default_rng(0), 1, 200):
        result = pbs.solve(pose(edges, h), HOSTILE[name], epsilon=epsilon)
        check_exactly(result, edges, optimum)
        labels.add(result.guarantee)
    assert ("none" not in labels) == (name in ("anytime", "focal", "leaping bounds"))


@pytest.mark.parametrize("domain", DOMAINS)
def test_they_run_on_every_domain(domain):
    problem, optimum = small_problem(domain), optimal_cost(domain)
    for algorithm in pbs.BestFirst(priority=weighted, weight=2, stop=enough), pbs.Deepening(policy=leaps):
        with pbs.python_kernels():
            result = pbs.solve(problem, algorithm)
        assert result.lower_bound <= optimum <= problem.replay(result.moves) == result.cost <= 1.2 * optimum


@pytest.fixture(scope="module")
def stacks():
    return pbs.generate("pancake", 60, size=16)


def test_a_copy_of_a_built_in_priority_makes_the_same_search(stacks):
    own = pbs.solve_many(stacks, pbs.BestFirst(priority=weighted, reopen=False), epsilon=0.25)
    built_in = pbs.solve_many(stacks, "wastar", epsilon=0.25)
    np.testing.assert_equal([own.cost, own.expanded], [built_in.cost, built_in.expanded])
    assert "none" not in built_in.guarantee


def test_improve_ends_where_the_stop_rule_holds(stacks):
    *_, last = pbs.improve(stacks[0], pbs.BestFirst("awastar", weight=5, stop=enough))
    assert last.cost <= 1.2 * last.lower_bound
    assert last.expanded < pbs.solve(stacks[0], "awastar", weight=5).expanded


def test_a_stop_before_any_solution_is_not_unsolvable(stacks):
    result = pbs.solve(stacks[0], lambda expanded: expanded >= 3)
    assert (result.status, result.reason, result.guarantee, result.expanded) == ("stopped", "stop-rule", "none", 3)


def test_an_algorithm_is_frozen():
    algorithm = pbs.BestFirst(priority=weighted, weight=2)
    with pytest.raises(AttributeError):
        algorithm.weight = 3
    assert algorithm == pbs.BestFirst(priority=weighted, weight=2) != pbs.BestFirst(priority=weighted, weight=3)


def test_a_result_is_pickled_with_its_functions(stacks):
    result = pbs.solve(stacks[0], pbs.BestFirst(priority=lambda g, h: weighted(g, h, 2)))
    again = pickle.loads(pickle.dumps(result))
    assert pbs.solve(stacks[0], again.search.algorithm) == again == result


def misspelt(g, h):
    return g + hh  # noqa: F821


def returns_text(g):
    return "near"


def returns_nan(g):
    return math.nan * g


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: pbs.BestFirst(priority=misspelt), "misspelt.*hh"),
        (lambda: pbs.BestFirst(priority=lambda h: math.sqr(h)), "test_own_algorithms.*sqr"),
        (lambda: pbs.BestFirst(priority=returns_text), "returns_text"),
        (lambda: pbs.BestFirst(priority=returns_nan), "returns_nan.*NaN"),
        (lambda: pbs.BestFirst(priority=lambda f: f), "cannot take f"),
        (lambda: pbs.BestFirst(priority=backwards, weight=2), "no use for a weight"),
        (lambda: pbs.BestFirst("mm"), "unknown BestFirst preset"),
        (lambda: pbs.Deepening(policy=weighted), "yields bounds"),
        (lambda: pbs.BestFirst(priority=lambda guide: guide), "reads a guide"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(stacks, make, words):
    with pytest.raises(pbs.InputError, match=words) as caught:
        pbs.solve(stacks[0], make())
    assert "\n" not in str(caught.value)


def test_a_ladder_is_calibrated_saved_and_loaded(stacks, tmp_path):
    model = pbs.fit(stacks, 0.2, ladder=example.LADDER)
    assert (model.guarantee, model.generator) == ("probable", "tapered")
    model.save(tmp_path / "model.json")
    assert list(pbs.load(tmp_path / "model.json", ladder=example.LADDER).solve_many(stacks)) == list(
        model.solve_many(stacks)
    )
    with pytest.raises(pbs.InputError, match="needs its priority, tapered"):
        pbs.load(tmp_path / "model.json")
    with pytest.raises(pbs.InputError, match="weighted differs"):
        pbs.load(tmp_path / "model.json", algorithm=weighted)


def test_a_ladder_that_fails_leaves_the_certain_bound(stacks):
    with pytest.warns(UserWarning, match="missed the bound too often"):
        model = pbs.fit(stacks, 0.01, ladder=[pbs.BestFirst(priority=weighted, weight=9)])
    assert model.guarantee == "certain"


def test_evaluate_takes_algorithms_and_ladders(stacks):
    evaluation = pbs.evaluate(stacks, 0.2, methods=[example.LADDER[0], example.LADDER])
    assert list(evaluation.results) == ["astar", "tapered weight=1.1", "tapered+ladder"]
    assert evaluation.models["tapered+ladder"].guarantee == "probable"


def test_the_command_takes_them_from_a_file(command, stacks):
    source = Path(example.__file__)
    pbs.write(stacks, "stacks")
    ladder = f"{source}:LADDER"
    assert command("fit", "pancake", "stacks", "-o", "model.json", "--ladder", ladder, "--epsilon", 0.2)[0] == 0
    for choice in ("--model", "model.json"), ("--weight", 2):
        status, out, _ = command(
            "solve", "pancake", "stacks/1.in", *choice, "--algorithm", f"{source}:tapered", "--json"
        )
        assert (status, json.loads(out)["algorithm"]) == (0, "tapered")


def test_a_sweep_notices_an_edit(command):
    sweep = '[problems]\ndomain = "pancake"\ncount = 3\nsize = 9\n[[runs]]\nalgorithm = "mine.py:mine"\n'
    Path("sweep.toml").write_text(sweep)
    reused = []
    for factor in 2, 2, 30:
        Path("mine.py").write_text(f"def mine(g, h):\n    return g + {factor} * h\n")
        reused.append(pbs.run("sweep.toml", "results", threads=1).reused)
    assert reused == [0, 3, 0]


def test_the_example(tmp_path):
    model, report = example.main(tmp_path)
    assert model.guarantee == "probable"
    assert all(name in report.text() for name in ("wastar", "dps", "tapered, calibrated"))
    assert "error" not in report.text()
