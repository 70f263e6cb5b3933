"""Learned guides: their arithmetic, their learning, and their files."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hanoi import Hanoi

import pbsnumba as pbs
from pbsnumba import storage
from pbsnumba.kernels.learning.network import SECOND_SHIFT, SECOND_UNITS
from pbsnumba.learning.learner import Learner
from pbsnumba.learning.weights import Weights
from pbsnumba.search.budget import Budget
from pbsnumba.search.learned_guide import Inputs, digest_of

BOARDS = pbs.generate("tiles", 60, size=(4, 3))


@pytest.fixture(scope="module")
def guide():
    return pbs.learn(BOARDS, budget=0.04)


def test_a_guide_beats_the_heuristic_on_new_problems(guide):
    new = pbs.generate("tiles", 100, seed=1, size=(4, 3))
    optimal = pbs.solve_many(new).cost
    guided, plain = (pbs.solve_many(new, "beam", width=16, guide=each) for each in (guide, None))
    assert np.mean(guided.cost / optimal) < 1.1 < 1.3 < np.mean(plain.cost / optimal)
    assert all(problem.replay(result.moves) == result.cost for problem, result in zip(new, guided, strict=True))
    assert pbs.solve_many(new, "astar", guide=guide).expanded.sum() < pbs.solve_many(new, "astar").expanded.sum() / 10


def test_learning_depends_on_its_seed_and_not_on_threads():
    first, again, other = (
        pbs.learn(BOARDS, budget=0.002, seed=seed, threads=n) for seed, n in ((0, 1), (0, 3), (1, 1))
    )
    assert first == again != other


def exact_estimate(guide, problem):
    """In Python's own integers, which cannot overflow."""
    inputs, h = guide.inputs, problem.start_h
    numbers = inputs.encoding.first[: inputs.places] + ((problem.start - inputs.least) >> inputs.shift).clip(
        0, inputs.top
    )
    first = guide.first.reshape(-1, guide.units).astype(object)[numbers].sum(axis=0).clip(0)
    weights = guide.second.reshape(-1, SECOND_UNITS, 2).swapaxes(0, 1).reshape(SECOND_UNITS, -1).astype(object)
    second = weights @ first + guide.biases + guide.h_weights.astype(object) * int(h * guide.h_scale)
    return h + max((second.clip(0) >> SECOND_SHIFT) @ guide.third.astype(object) * guide.scale + guide.offset, 0)


def test_the_network_is_exact_and_a_kernel_agrees_with_python(guide):
    assert [guide.estimate(each) for each in BOARDS] == [exact_estimate(guide, each) for each in BOARDS]
    compiled = pbs.solve(BOARDS[0], "beam", width=4, guide=guide)
    with pbs.python_kernels():
        assert pbs.solve(BOARDS[0], "beam", width=4, guide=guide) == compiled


def test_training_fits_a_known_function_and_the_integers_keep_it():
    random, nothing = np.random.default_rng(0), np.zeros(12, np.int32)
    weights = Weights(inputs := Inputs("tiles", 12, nothing, nothing, nothing + 11), 128, 30.0, 1.0, random)
    boards = pbs.generate("tiles", 2000, size=(4, 3))
    rows, h = np.array([each.start for each in boards]), np.array([each.start_h for each in boards])
    truth = h + 3 + 4 * ((rows[:, 0] > 5) ^ (rows[:, 7] > 5))  # no one layer could learn that
    examples = weights.examples((inputs.encoding.first[:12] + rows).astype(np.int32), h, truth)
    for step in range(150):
        weights.train(examples, 0.01 * (1 - step / 150), random)
    trained = weights.guide(0, ())
    assert max(abs(trained.estimate(board) - value) for board, value in zip(boards[:100], truth, strict=False)) < 0.3


SCRIPT = """
import hashlib, pbsnumba as pbs
boards = pbs.generate("tiles", 60, size=(4, 3))
results = pbs.solve_many(boards, "beam", width=8, guide="guide.json")
print(results.cost.tolist(), results.expanded.tolist())
"""


def test_a_processor_without_wide_vectors_gives_the_same_results(guide, tmp_path):
    guide.save(tmp_path / "guide.json")
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    ran = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    results = pbs.solve_many(BOARDS, "beam", width=8, guide=guide)
    assert ran.stdout.strip() == f"{results.cost.tolist()} {results.expanded.tolist()}"


def test_it_learns_an_own_domain_whose_walks_stay_near_the_goal():
    towers = pbs.generate(Hanoi, 40, disks=8)
    results = pbs.solve_many(towers, "beam", width=16, guide=pbs.learn(towers, budget=0.04))
    assert np.mean(results.cost / pbs.solve_many(towers).cost) < 1.1


def test_it_learns_where_there_is_no_goal_state_and_moves_cannot_be_undone():
    room, random = np.random.default_rng(0).random((12, 12)) > 0.1, np.random.default_rng(1)
    cells = random.permutation(np.argwhere(room)[:, ::-1])
    problems = [pbs.vacuum(room, robot, cells[:6]) for robot in cells[6:46]]
    results = pbs.solve_many(problems, "beam", width=2, guide=pbs.learn(problems, budget=0.02))
    plain = pbs.solve_many(problems, "beam", width=2)
    assert results.cost.mean() < plain.cost.mean()


def test_the_goal_is_an_input_only_where_it_differs(guide):
    routes = pbs.generate("grid", 10, size=20)
    assert (guide.inputs.places, Learner(routes, 0, 1).guide.inputs.places) == (12, 4)


def test_a_guide_is_saved_as_plain_numbers(guide, tmp_path):
    guide.save(tmp_path / "guide.json")
    assert pbs.load(tmp_path / "guide.json") == guide
    assert {type(each) for each in json.loads((tmp_path / "guide.json").read_text())["content"]["first"]} == {int}


@pytest.mark.parametrize(
    "change",
    [
        {"first": [0] * 128},
        {"top": [99] * 12},
        {"top": [-1] * 12},
        {"shift": [40] * 12},
        {"row_length": 5},
        {"third": None},
    ],
)
def test_a_guide_that_a_kernel_could_not_read_is_refused(guide, change, tmp_path):
    storage.store(tmp_path / "guide.json", "pbsnumba-guide", guide.content() | change)
    with pytest.raises(pbs.InputError, match=r"guide\.json: this release cannot use"):
        pbs.load(tmp_path / "guide.json")


def test_bad_input_is_named(guide):
    with pytest.raises(pbs.InputError, match="learned for tiles states of 12 values, not for tiles states of 9"):
        pbs.solve(pbs.generate("tiles", 1, size=3)[0], "beam", guide=guide)
    with pytest.raises(pbs.InputError, match="one length"):
        pbs.learn([*BOARDS[:2], *pbs.generate("tiles", 2, size=3)])
    with pytest.raises(pbs.InputError, match="no problems"):
        pbs.learn([])


def test_problems_that_shaped_a_guide_never_test_it(guide):
    with pytest.warns(UserWarning, match="12 problems are left out"):
        model = pbs.fit(BOARDS, 0.2, guide=guide)
    assert (model.trained_on, model.guarantee) == (48, "probable")
    with pytest.warns(UserWarning, match="12 problems are left out"):
        assert model.validate(BOARDS).problems == 48
    with pytest.warns(UserWarning, match="12 problems are left out"):
        tests = pbs.evaluate(BOARDS, 0.2, 0.3, methods=[], guide=guide).test
    assert set(map(digest_of, tests)).isdisjoint(guide.shaped_by)
    assert pbs.fit(BOARDS, 0.2, guide=replace(guide, shaped_by=())).trained_on == 60


def test_ctrl_c_keeps_the_guide_so_far(monkeypatch):
    def stop(self, expansions, budget):
        raise KeyboardInterrupt

    monkeypatch.setattr(Learner, "_spend", stop)
    with pytest.raises(pbs.Interrupted) as caught:
        pbs.learn(BOARDS)
    assert pbs.solve(BOARDS[0], "beam", guide=caught.value.guide).status == "solved"


@pytest.mark.parametrize(
    ("call", "step"),
    [(pbs.learn, "learning.learner.inputs_for"), (pbs.fit, "guarantees.fitting.require_sound_heuristic")],
)
def test_an_early_ctrl_c_raises_interrupted_too(monkeypatch, call, step):
    monkeypatch.setattr(f"pbsnumba.{step}", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt) as caught:
        call(BOARDS)
    assert caught.type is pbs.Interrupted


def test_ctrl_c_stops_the_searches_of_a_round(monkeypatch):
    """With a slow heuristic, a round may take minutes."""
    finished = []

    def slow_search(queries, search, limits, keep, watch):
        for _ in range(100):
            time.sleep(0.01)
            watch(0, 0)
        finished.append(queries)

    learner = Learner(BOARDS[:2], 0, 2)
    monkeypatch.setattr("pbsnumba.search.driver.run", slow_search)
    monkeypatch.setattr("pbsnumba.search.compiled.await_result", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        learner.learn(1e6, Budget(1e6))
    assert not finished
