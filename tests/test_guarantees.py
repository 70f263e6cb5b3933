import json
import math
import os
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import pbsnumba as pbs
from pbsnumba.guarantees.quantile import problems_needed, safe_rank

STORED = Path(__file__).parent / "stored"
ROOMS = {"size": 24, "dirt": 3}


@pytest.fixture(scope="module")
def rooms():
    return pbs.generate("vacuum", 600, seed=1, **ROOMS)


@pytest.fixture(scope="module")
def model(rooms):
    return pbs.fit(rooms[:50], method="h-ratio")


@pytest.mark.parametrize(
    ("count", "confidence", "rank"), [(50, 0.95, 2), (500, 0.95, 39), (50, 0.5, 5), (29, 0.95, 1), (28, 0.95, 0)]
)
def test_known_ranks(count, confidence, rank):
    assert safe_rank(count, 0.1, confidence) == rank


@pytest.mark.parametrize("delta", ["0.02", "0.1", "0.5", "0.9"])
@pytest.mark.parametrize("confidence", ["0.5", "0.75", "0.95"])
def test_ranks_against_exact_arithmetic(delta, confidence):
    chance, risk = Fraction(delta), 1 - Fraction(confidence)
    for count in range(1, 40):
        masses = [math.comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in range(count)]
        assert safe_rank(count, float(delta), float(confidence)) == (np.cumsum(masses) <= risk).sum()
    needed = problems_needed(float(delta), float(confidence))
    assert (1 - chance) ** needed <= risk < (1 - chance) ** (needed - 1)


@pytest.mark.parametrize("method", ["absolute", "h-ratio"])
def test_the_promise_holds_over_many_training_sets(rooms, method):
    """The pool is the whole distribution, so each model's true failure rate is known."""
    optimum, random, rates = pbs.solve_many(rooms, "dijkstra").cost, np.random.default_rng(0), {}
    too_bold = []
    for _ in range(150):
        fitted = pbs.fit(
            [rooms[index] for index in random.integers(600, size=50)], 0.02, 0.2, method=method, confidence=0.8
        )
        if fitted.quantile not in rates:
            results = fitted.solve_many(rooms, paths=False)
            failed = results.cost > 1.02 * optimum + 1e-9
            assert set(results.guarantee[failed]) <= {"probable"}
            assert set(results.reason[failed]) <= {method}
            threshold = fitted.quantile * (results.start_h if method == "h-ratio" else 1)
            assert not (failed & (optimum >= threshold)).any()
            rates[fitted.quantile] = failed.mean(), (optimum < threshold - 1e-9).mean()
        too_bold.append(rates[fitted.quantile][1] > 0.2)
    assert np.mean(too_bold) <= 0.2
    assert max(failures for failures, _ in rates.values()) > 0  # the conditions do stop early


def test_a_condition_saves_work_and_max_fmin_is_certain(rooms):
    certain, probable = (
        pbs.fit(rooms[:300], 0.1, 0.5, method=name).solve_many(rooms[300:]) for name in ("max-fmin", "h-ratio")
    )
    assert set(certain.guarantee) == {"certain", "optimal"}
    assert (probable.expanded <= certain.expanded).all()
    assert probable.expanded.sum() < 0.9 * certain.expanded.sum()


def test_the_quantile_is_the_kth_smallest_value(rooms, model):
    ratios = sorted(pbs.solve(room).cost / room.start_h for room in rooms[:50])
    assert (model.rank, model.quantile) == (2, ratios[1])
    assert pbs.fit(pbs.measure(rooms[:50]), method="h-ratio", confidence=0.5).quantile == ratios[4]
    assert "rank 2 of 50" in str(model)
    assert "within 10% of optimal on at least 90%" in str(model)


def test_too_few_problems_leave_the_certain_bound(rooms):
    with pytest.warns(UserWarning, match="needs at least 29 training problems, and there were 28"):
        few = pbs.fit(rooms[:28])
    for fitted in few, pbs.fit(rooms[:50], delta=0):
        assert set(fitted.solve_many(rooms[:100]).guarantee) <= {"certain", "optimal"}
        assert "certainly within 10%" in str(fitted)


def test_training_problems_at_a_limit_count_by_their_lower_bounds(rooms):
    exact, limited = pbs.measure(rooms[:100]), pbs.measure(rooms[:100], expansion_limit=60)
    assert len(limited) == 100
    assert 0 < limited.exact.sum() < 100
    assert (limited.cost <= exact.cost).all()
    assert (limited.cost == exact.cost)[limited.exact].all()
    fitted = pbs.fit(rooms[:100], delta=0.5, method="h-ratio", expansion_limit=20)
    assert fitted.quantile < pbs.fit(exact, delta=0.5, method="h-ratio").quantile
    assert f"{fitted.limited} hit a limit" in str(fitted)


def test_unsolvable_and_zero_h_problems_count_as_infinite(tmp_path):
    city = pbs.grid([[1, 1, 0, 1]])
    problems = city.problems([(0, 0)] * 60, [(1, 0), *[(0, 0), (3, 0)] * 29, (3, 0)])
    pbs.measure(problems).save(tmp_path / "sample.json")
    sample = pbs.load(tmp_path / "sample.json")
    assert sample.cdf("cost").values.tolist() == [0] * 29 + [1] + [math.inf] * 30
    assert sample.cdf("h-ratio").values.tolist() == [1] + [math.inf] * 59
    with pytest.warns(UserWarning, match="quantile is infinite"):
        assert pbs.fit(sample, method="h-ratio").quantile is None


def test_a_distribution_counts():
    counted = pbs.Distribution([3, 1, 2, 2])
    assert counted([0, 1, 2, 2.5, 3]).tolist() == [0, 0.25, 0.75, 0.75, 1]
    assert (counted.sf(2), counted.at_least(2), counted.ppf(0.25), counted.ppf(0.26)) == (0.25, 0.75, 1, 2)


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        (pbs.pancake([1, 0]), "for the domain vacuum, but the problem's is pancake"),
        (pbs.generate("vacuum", 1, size=25, dirt=3)[0], "its size is 25x25, not 24x24"),
        (pbs.generate("vacuum", 1, size=24, dirt=4)[0], "its dirt is 4, not 3"),
    ],
)
def test_a_model_refuses_another_kind_of_problem(model, other, difference):
    for solve in model.solve, lambda problem: model.solve_many([problem]):
        with pytest.raises(pbs.InputError, match=difference):
            solve(other)


def test_a_model_holds_to_a_fixed_map_and_to_the_sizes_that_it_saw():
    fitted = pbs.fit(pbs.generate("grid", 30, size=40))
    assert fitted.solve(pbs.generate("grid", 1, seed=9, size=40)[0]).status == "solved"
    with pytest.raises(pbs.InputError, match="its map is"):
        fitted.solve(pbs.generate("grid", 1, size=40, map_seed=1)[0])
    fitted = pbs.fit(pbs.generate("pancake", 20, size=5) + pbs.generate("pancake", 20, size=7))
    with pytest.raises(pbs.InputError, match="its size is 6, not 5 or 7"):
        fitted.solve(pbs.pancake(range(6)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"delta": 1}, r"delta must be a number in \[0, 1\)"),
        ({"confidence": 95}, "confidence"),
        ({"epsilon": "0.1"}, "epsilon"),
        ({"method": "ratio"}, "did you mean h-ratio"),
        ({"generator": "astar"}, "cannot use the generator astar"),
        ({"time_limit": -1}, "time_limit"),
        ({"train": []}, "no problems"),
        ({"train": "folder"}, "list of problems"),
        ({"train": [pbs.pancake([0]), pbs.vacuum([[1]], (0, 0), [])]}, "one domain"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(pbs.InputError, match=cause):
        pbs.fit(**{"train": [pbs.pancake([1, 0])]} | settings)


def test_a_saved_model_is_the_same_model(tmp_path, model):
    model.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json") == model
    resaved = json.dumps(json.loads((tmp_path / "model.json").read_text()), indent=4, sort_keys=True)
    (tmp_path / "model.json").write_text("\ufeff" + resaved, "utf-8", newline="\r\n")
    assert pbs.load(tmp_path / "model.json") == model


def test_files_of_format_version_1_open():
    stored, sample = pbs.load(STORED / "model-1.json"), pbs.load(STORED / "sample-1.json")
    assert (stored.method, stored.epsilon, stored.delta, stored.quantile, stored.rank) == ("absolute", 0.25, 0.5, 1, 1)
    assert stored.solve(pbs.pancake([0, 2, 1])).cost == 3
    assert (sample.cost.tolist(), sample.start_h.tolist()) == ([3, 1, 2, 2, 1], [2, 1, 2, 2, 1])


def test_files_of_format_version_2_open():
    with warnings.catch_warnings(action="error"):  # a warning would say that the calibrated search has changed
        stored, sample = pbs.load(STORED / "model-2.json"), pbs.load(STORED / "sample-2.json")
    assert (stored.method, stored.guarantee, stored.trained_on) == ("calibrated-patience", "probable", 100)
    assert sample.cost.tolist() == pbs.solve_many(sample.problems, "dijkstra").cost.tolist()
    assert stored.validate(sample).holds


def test_files_of_format_version_3_open():
    with warnings.catch_warnings(action="error"):
        stored, sample = pbs.load(STORED / "model-3.json"), pbs.load(STORED / "sample-3.json")
    assert (stored.guarantee, stored.trained_on) == ("probable", 100)
    assert sample.cost.tolist() == pbs.solve_many(sample.problems, "dijkstra").cost.tolist()
    assert (stored.familiar.hull[1], stored.familiar.most_cost) == (72, pytest.approx(272.25))


def test_a_stored_calibrated_ees_opens_and_asks_for_a_refit():
    with pytest.warns(UserWarning, match="fit it again"):
        stored = pbs.load(STORED / "model-2-ees.json")
    assert (stored.guarantee, stored.needs_refit) == ("certain", True)


def test_a_model_of_version_1_saves_as_the_latest(tmp_path):
    pbs.load(STORED / "model-1.json").save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json") == pbs.load(STORED / "model-1.json")


def test_a_failed_save_leaves_the_old_model(tmp_path, model, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "model.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*model\.json"):
        model.save(tmp_path / "model.json")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"model.json": "old"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_save_replaces_only_regular_files(tmp_path, model):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(pbs.InputError, match="not a regular file"):
        model.save(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_no_damage_to_a_model_goes_unnoticed(tmp_path, model):
    path = tmp_path / "model.json"
    model.save(path)
    whole = path.read_bytes().rstrip()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:at] for at in range(0, len(whole), 7)), b"[]", b"[" * 10**5, b"\x80\x04K\x01."]:
        path.write_bytes(damaged)
        try:
            assert pbs.load(path) == model  # a last digit may not change the number
        except pbs.InputError as error:
            assert str(error).startswith(str(path))
    path.write_bytes(whole.replace(b'"version": 4', b'"version": 5'))
    with pytest.raises(pbs.InputError, match="needs a newer pbsnumba"):
        pbs.load(path)
