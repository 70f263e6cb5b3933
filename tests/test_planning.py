"""The planning domain against an oracle in plain Python, on random tasks."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
from planning_tasks import Operator, Task, errands, holds, random_task

import pbsnumba as pbs
from pbsnumba.domains.planning.dominance import without_dominated
from pbsnumba.domains.planning.exploration import FOR_HMAX, Exploration
from pbsnumba.domains.planning.rules import PlanningRules
from pbsnumba.kernels.compiling import cache
from pbsnumba.search.algorithms import PRESETS

HEURISTICS = ["blind", "hmax", "lmcut", "scp", "auto"]
FORWARD = [name for name, each in PRESETS.items() if not (isinstance(each, pbs.Bidirectional) or each.jumps)]
KINDS = [
    (name, is_advanced)
    for name in HEURISTICS
    for is_advanced in (False, True)
    if (name, is_advanced) != ("lmcut", True)
]


@pytest.fixture
def posed(tmp_path):
    def pose(task, heuristic=None):
        (tmp_path / "task.sas").write_text(task.text())
        return pbs.planning(tmp_path / "task.sas", heuristic=heuristic)

    return pose


def h_values(problem, states):
    """From machine code, in blocks, as a search gets them."""
    packed = np.array([problem.space.pack_row(np.array(state), problem.packed_goal) for state in states])
    estimator, values = problem.space._estimator, []
    if not estimator.parts:
        return [problem.h(state) for state in states]
    while len(values) < len(states):
        estimator.scratch.h.fill(0)
        block = packed[len(values) :]
        for part in estimator.parts:
            block = block[: int(cache.call(part, estimator.tables, estimator.scratch, block))]
        values += estimator.scratch.h[: len(block)].tolist()
    return values


@pytest.mark.parametrize("is_advanced", [False, True])
@pytest.mark.parametrize("numbers_by_place", [False, True])
def test_successors_are_the_oracles(posed, monkeypatch, is_advanced, numbers_by_place):
    for seed in range(8):
        task = random_task(seed, is_advanced, operators=10 + 12 * seed)
        problem = posed(task, "blind")
        monkeypatch.setattr(problem.space, "names_depend_on_state", numbers_by_place)
        states = list(task.costs_to_go())[:8]
        assert tuple(problem.start) == states[0]
        for state in states:
            found = [(move, tuple(child.tolist()), cost) for move, child, cost in problem.successors(state)]
            assert sorted(found) == sorted(task.successors(state))
            assert problem.is_goal(state) == holds(task.goal, state)


@pytest.mark.parametrize(("heuristic", "is_advanced"), KINDS)
def test_heuristics_keep_their_claims_and_searches_are_optimal(posed, heuristic, is_advanced):
    solved = informed = 0
    for seed in range(60):
        task = random_task(seed, is_advanced)
        problem, to_go = posed(task, heuristic), task.costs_to_go()
        h = dict(zip(to_go, h_values(problem, list(to_go)), strict=True))
        assert all(0 <= h[state] <= to_go[state] for state in to_go), seed
        if problem.space.traits.consistent:
            assert all(h[each] <= cost + h[child] for each in to_go for _, child, cost in task.successors(each)), seed
        optimum, result = next(iter(to_go.values())), pbs.solve(problem)
        assert (result.cost, result.status) == (optimum, "solved" if optimum < math.inf else "unsolvable"), seed
        solved, informed = solved + (0 < optimum < math.inf), informed + (0 < result.start_h < math.inf)
    assert solved > 15
    assert informed > 8


@pytest.mark.parametrize("has_conditions", [False, True])
def test_hmax_is_the_textbooks_alone_and_in_lanes(posed, has_conditions):
    for seed in range(30):
        task = random_task(seed, has_conditions)._replace(axioms=[])
        task = task._replace(layers=[-1] * len(task.layers))
        problem, states = posed(task, "hmax"), list(task.costs_to_go())[:37]
        expected = list(map(task.hmax, states))
        assert h_values(problem, states) == expected
        assert [h_values(problem, [state])[0] for state in states[:5]] == expected[:5]


def test_hmax_is_right_where_sweeps_would_be_too_many(posed):
    """From the start every place is a step away, which says nothing of the order of the long chain."""
    places = list(range(1, 300))
    random.Random(0).shuffle(places)
    chain = [Operator("walk", {0: here}, [({}, 0, there)], 1) for here, there in itertools.pairwise(places)]
    jumps = [Operator("jump", {0: 0}, [({}, 0, there)], 1) for there in places]
    problem = posed(Task([300], [-1], [0], {0: places[-1]}, random.Random(0).sample(chain, 298) + jumps), "hmax")
    assert h_values(problem, [(place,) for place in places[:4]]) == [298, 297, 296, 295]


def test_lmcut_lies_above_hmax_and_ff_above_both(posed):
    leads = 0
    for seed in range(30):
        task = random_task(seed) if seed % 2 else errands(seed, 4, 2)
        problem, states = posed(task, "lmcut"), list(task.costs_to_go())[:20]
        guide = problem.space.own_guide("ff")
        for state, h in zip(states, h_values(problem, states), strict=True):
            assert task.hmax(state) <= h <= guide.value_at(np.array(state))
            leads += h > task.hmax(state)
    assert leads > 100


def test_leaving_out_dominated_effects_changes_no_distance(posed):
    fewer = 0
    for seed in range(30):
        task = random_task(seed, operators=60)
        space = posed(task, "hmax").space
        whole, pruned = space._estimator, without_dominated(space._estimator.tables.relaxation)
        fewer += len(pruned.effects.items) < len(whole.tables.relaxation.effects.items)
        without = whole._replace(tables=whole.tables._replace(relaxation=pruned))
        scratch = without.scratch._replace(found=Exploration.new(pruned, FOR_HMAX))
        for state in list(task.costs_to_go())[:5]:
            assert without._replace(scratch=scratch).at(space.pack_row(np.array(state), None)) == task.hmax(state)
    assert fewer > 20


def test_ff_pays_once_for_an_operator_with_two_conditional_effects(posed):
    both = Operator("both", {}, [({0: 0}, 1, 1), ({0: 0}, 2, 1)], 5)
    task = Task([2, 2, 2], [-1] * 3, [0, 0, 0], {1: 1, 2: 1}, [both])
    assert posed(task).space.own_guide("ff").value_at(np.zeros(3, int)) == 5
    with pytest.raises(pbs.InputError, match="lmcut is not admissible on a task with conditional effects"):
        posed(task, "lmcut")
    with pytest.raises(pbs.InputError, match="ff may overestimate"):
        posed(task, "ff")


def test_variables_that_derive_each_other_can_become_false(posed):
    axioms = [({0: 1}, 1), ({2: 1}, 1), ({1: 1}, 2)]
    task = Task([2, 2, 2], [-1, 0, 0], [1, 0, 0], {2: 0}, [Operator("off", {}, [({}, 0, 0)], 3)], axioms)
    assert pbs.solve(posed(task, "hmax")).cost == 3


@pytest.mark.parametrize("name", FORWARD)
def test_every_forward_algorithm_keeps_its_label(posed, name):
    takes = PRESETS[name].takes
    for task in errands(1, 3, 2), random_task(2), random_task(7, is_advanced=True):
        problem, optimum = posed(task, "hmax"), next(iter(task.costs_to_go().values()))
        settings = (
            {"bound": 2 * optimum} if PRESETS[name].needs_bound else {"epsilon": 0.3} if "epsilon" in takes else {}
        )
        with pbs.python_kernels():
            result = pbs.solve(problem, name, **settings)
        assert result.lower_bound <= optimum <= result.cost == problem.replay(result.moves)
        assert (
            result.cost <= {"optimal": 1, "certain": 1.3, "none": math.inf}[result.guarantee] * optimum + 1e-9
            or not optimum
        )


@pytest.mark.parametrize("heuristic", ["lmcut", "scp"])
def test_bounds_hold_with_weights_and_under_ff(posed, heuristic):
    for seed in range(12):
        task = errands(seed, 5, 3)
        problem, optimum = posed(task, heuristic), next(iter(task.costs_to_go().values()))
        for settings in {}, {"algorithm": "wastar"}, {"algorithm": "apts"}, {"guide": "ff"}:
            result = pbs.solve(problem, epsilon=0.25, **settings)
            assert result.guarantee in ("optimal", "certain")
            assert result.lower_bound <= optimum <= result.cost == problem.replay(result.moves) <= 1.25 * optimum


def test_a_search_is_the_same_however_often_it_is_paused(posed, monkeypatch):
    problem = posed(errands(3, 7, 7), "lmcut")
    whole = pbs.solve(problem)
    monkeypatch.setattr("pbsnumba.search.compiled.SLICE_SECONDS", 5e-4)
    assert whole.expanded > 1000
    assert pbs.solve(problem) == whole


def test_preparing_a_task_leaves_the_scratch_that_threads_copy_alone(posed):
    space = posed(errands(0), "lmcut").space
    assert space.traits.max_h > 60
    assert not space.rules.scratch.heuristics.found.distances.any()


def test_check_and_a_users_heuristic(posed):
    task = errands(0, 4, 2)
    verdict = pbs.check(posed(task))
    assert (verdict.exhaustive, verdict.consistent, verdict.states) == (True, True, len(task.costs_to_go()))

    def misplaced(state, goal):
        return ((state != goal) & (goal >= 0)).sum()

    with pbs.python_kernels():
        assert pbs.solve(posed(task, misplaced)).cost == next(iter(task.costs_to_go().values()))
    with pytest.raises(pbs.InputError, match="cannot be searched backward"):
        pbs.solve(posed(task), "mm")
    with pytest.raises(pbs.InputError, match="ff is a guide of the planning domain, not of pancake"):
        pbs.solve(pbs.pancake([1, 0]), guide="ff")


def test_more_operators_than_a_move_can_number(posed):
    size = 270
    hops = [
        Operator(f"hop {here} {there}", {0: here}, [({}, 0, there)], (here - there) ** 2)
        for here in range(size)
        for there in range(size)
    ]
    problem = posed(Task([size], [-1], [size - 1], {0: size - 21}, hops), "scp")
    result = pbs.solve(problem)
    assert problem.space.traits.max_moves == size  # so the tree spares all the others
    assert result.moves == tuple(f"(hop {here} {here - 1})" for here in range(size - 1, size - 21, -1))
    assert problem.replay(result.moves) == result.cost == 20

    anywhere = [each._replace(pre={}) for each in hops]
    with pytest.raises(pbs.InputError, match="over 65,279 actions apply in one state"):
        pbs.solve(posed(Task([size], [-1], [0], {0: 1}, anywhere), "blind"))


def test_wide_states_fill_their_words(posed):
    count = 64 * 3
    steps = [Operator(f"set {each}", {each - 1: 1} if each else {}, [({}, each, 1)], 1) for each in range(count)]
    problem = posed(Task([2] * count, [-1] * count, [0] * count, {count - 1: 1}, steps))
    result = pbs.solve(problem)
    assert (len(problem.packed_start), result.cost) == (3, count)
    assert result.path.tolist() == np.tri(count + 1, count, -1).tolist()
    with pytest.raises(pbs.InputError, match="a state takes 16,385 bits"):
        posed(Task([2] * 16_385, [-1] * 16_385, [0] * 16_385, {0: 1}, []))


def test_a_task_survives_pickling_and_writing(posed, tmp_path):
    problem = posed(random_task(7, is_advanced=True), "hmax")
    result = pbs.solve(problem)
    for again in pickle.loads(pickle.dumps(problem)), *pbs.read("planning", pbs.write([problem], tmp_path / "out")):
        assert (again, pbs.solve(again)) == (problem, result)


def test_a_model_under_ff_is_saved_and_keeps_its_promise(posed, tmp_path):
    problems = [posed(errands(seed), "hmax") for seed in range(110)]
    pbs.fit(problems[:70], 0.3, guide="ff", method="calibrated-weight").save(tmp_path / "model.json")
    model = pbs.load(tmp_path / "model.json")
    assert (model.guarantee, model.search.guide.name) == ("probable", "ff")
    assert (model.solve_many(problems[70:]).cost > 1.3 * pbs.solve_many(problems[70:]).cost).mean() <= 0.2
    assert model.solve(posed(errands(0, parcels=5), "hmax")).reason == "unlike-training"
    with pytest.raises(pbs.InputError, match="its list of actions is act0"):
        model.solve(posed(random_task(0), "hmax"))


@pytest.mark.parametrize("algorithm", ["beam", "idastar", "ees"])
def test_past_its_time_limit_a_search_evaluates_no_more_children(posed, monkeypatch, algorithm):
    """Each evaluation takes a second here, on a clock of the test's own."""
    hops = [Operator(f"hop {there}", {0: 0}, [({}, 0, there)], 1) for there in range(1, 50)]
    problem = posed(Task([51], [-1], [0], {0: 50}, [*hops, Operator("end", {0: 7}, [({}, 0, 50)], 1)]), "hmax")
    evaluated, heuristics = [], PlanningRules.heuristics
    monkeypatch.setattr(PlanningRules, "heuristics", lambda *given: evaluated.append(1) or heuristics(*given))
    monkeypatch.setattr("time.perf_counter", lambda: float(len(evaluated)))
    with pbs.python_kernels():
        result = pbs.solve(problem, algorithm, time_limit=10)
    assert (result.status, result.lower_bound) == ("time-limit", 2)
    assert len(evaluated) < 15
