"""Users' guides: they order a search, h goes on proving bounds, and calibration gives them a promise."""

import math

import numpy as np
import pytest
import regressor
from small import DOMAINS, optimal_cost, small_problem
from test_labels import check_exactly, graphs, pose

import pbsnumba as pbs


def misleading(state, goal):
    return 1000.0 * ((7 * state[0]) % 5) - 500


def gaps(state, goal):
    count = state[-1] != len(state) - 1
    for place in range(len(state) - 1):
        count += abs(state[place] - state[place + 1]) > 1
    return 1.25 * count


def many_gaps(states, goal):
    return 1.25 * (abs(np.diff(states, append=len(goal))) > 1).sum(axis=1)


@pytest.mark.parametrize("algorithm", [None, "astar", "wastar", "pwxd", "focal", "apts"])
def test_every_label_is_exactly_true(algorithm):
    labels = set()
    for epsilon, edges, h, optimum in graphs(np.random.default_rng(0), 1, 200):
        result = pbs.solve(pose(edges, h), algorithm, epsilon=epsilon, guide=misleading)
        check_exactly(result, edges, optimum)
        labels.add(result.guarantee)
    assert ("none" not in labels) == (algorithm in (None, "focal", "apts"))


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_guide_sees_the_rows_that_successors_gives(domain):
    problem, seen = small_problem(domain), []

    def guide(states, goal):
        seen.extend(states.tolist())
        assert goal.tolist() == problem.goal.tolist()
        return [problem.h(state) for state in states]

    with pbs.python_kernels():
        result = pbs.solve(problem, epsilon=0.5, guide=pbs.batched(guide))
    assert problem.replay(result.moves) == result.cost <= 1.5 * optimal_cost(domain)
    assert seen[0] == problem.start_state.tolist()
    assert seen[1] in [child.tolist() for _, child, _ in problem.successors(problem.start)]


@pytest.fixture(scope="module")
def stacks():
    return pbs.generate("pancake", 100, size=14)


def test_a_batched_guide_gets_many_states_and_agrees_with_a_compiled_one(stacks):
    sizes = []
    counted = pbs.batched(lambda states, goal: sizes.append(len(states)) or many_gaps(states, goal))
    assert pbs.solve(stacks[0], "astar", guide=counted).status == "solved"
    assert np.median(sizes) > 100
    one_by_one = pbs.solve_many(stacks[:9], "astar", guide=pbs.batched(many_gaps), block=1)
    assert list(one_by_one) == list(pbs.solve_many(stacks[:9], "astar", guide=gaps, block=1))


@pytest.mark.parametrize(
    ("guide", "words"),
    [
        (lambda state: 0, "two parameters"),
        (lambda state, goal: state[99], "out of"),
        (pbs.batched(lambda states, goal: [1.0, 2.0]), "a number for each"),
        (pbs.batched(lambda states, goal: np.full(len(states), math.nan)), "NaN"),
        (pbs.batched(lambda states, goal: states.summ()), "test_guides.*summ"),
        (np.linalg.norm, "pbsnumba.batched"),
    ],
)
def test_a_mistake_is_named(stacks, guide, words):
    with pytest.raises(pbs.InputError, match=words):
        pbs.solve(stacks[0], guide=guide)


@pytest.mark.parametrize("guide", [gaps, pbs.batched(many_gaps)], ids=["compiled", "batched"])
def test_a_calibrated_guide_keeps_its_promise_and_is_needed_to_load(stacks, guide, tmp_path):
    model = pbs.fit(stacks, 0.15, guide=guide)
    assert (model.guarantee, model.search.guide.name in str(model)) == ("probable", True)
    assert model.validate(pbs.generate("pancake", 200, seed=1, size=14)).failure_rate <= 0.1
    model.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json", guide=guide).solve(stacks[0]) == model.solve(stacks[0])
    with pytest.raises(pbs.InputError, match="needs its guide"):
        pbs.load(tmp_path / "model.json")


def test_a_guide_that_was_trained_again_is_refused(stacks):
    scale = [1.0]
    guide = pbs.batched(lambda states, goal: scale[0] * many_gaps(states, goal))
    model = pbs.fit(stacks, 0.15, guide=guide, ladder=["astar"])
    scale[0] = 3.0
    with pytest.raises(pbs.InputError, match="other values"):
        model.solve(stacks[0])


@pytest.fixture(scope="module")
def example_model():
    return regressor.fit_model()


def test_the_example_keeps_its_promise_on_new_boards(example_model):
    boards = pbs.measure(pbs.generate("tiles", 20, seed=4), expansion_limit=10**7)  # a cost may be a lower bound
    results = example_model.solve_many(boards.problems, paths=False)
    assert (example_model.guarantee, example_model.search.guide.name) == ("probable", "estimate")
    assert (results.cost >= boards.cost).all()
    assert (results.cost > 1.5 * boards.cost).mean() <= 0.1


def test_the_example_keeps_its_promise_against_korfs_costs(data, example_model):
    path = data / "puzzles/korf100.csv"
    costs = example_model.solve_many(pbs.read("tiles", path), paths=False).cost
    optima = np.loadtxt(path, delimiter=",", skiprows=1)[:, -1]
    assert (costs >= optima).all()
    assert (costs > 1.5 * optima).mean() <= 0.1
