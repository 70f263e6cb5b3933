import json
import math
import warnings
from dataclasses import replace

import coverage_study
import numpy as np
import pytest

import pbsnumba as pbs
from pbsnumba import storage
from pbsnumba.domains import archive
from pbsnumba.guarantees import ladders
from pbsnumba.guarantees.methods import METHODS
from pbsnumba.guarantees.state_ratios import bin_by_h
from pbsnumba.kernels.open_lists.heap import Heap
from pbsnumba.kernels.open_lists.rounded import Rounded
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor


@pytest.fixture(scope="module")
def routes():
    return pbs.measure(coverage_study.cluttered_grid(1000))


@pytest.fixture(scope="module")
def study(routes):
    return coverage_study.Study(routes.problems, epsilon=0.02, delta=0.2, confidence=0.9, trained_on=80, fits=60)


@pytest.fixture(scope="module")
def model(routes):
    return pbs.fit(routes[:300])


def failures(search, sample, limits=Limits()):  # noqa: B008
    cost = run_many(sample.problems, search, limits, ThreadExecutor(1), False).cost
    return int((cost > (1 + search.epsilon) * sample.cost + 1e-9).sum())


@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize(("generator", "method"), coverage_study.PROBABLE)
def test_the_promise_holds_over_many_training_sets(study, generator, method, limited):
    found = coverage_study.coverage(study, generator, method, limited=limited)
    assert not found.is_broken
    assert found.rates.max() > 0  # it is not just the certain bound


def test_the_study_catches_a_rule_that_is_too_bold(study):
    assert coverage_study.coverage(study, "wastar", "calibrated-weight", too_bold=True).is_broken


@pytest.mark.parametrize("generator", ["apts", "awastar"])
@pytest.mark.parametrize("limit", [None, 800])
def test_one_recorded_run_tells_where_every_rung_stops(routes, generator, limit):
    fitted = pbs.fit(routes[:200], 0.02, 0.3, method="calibrated-stop", generator=generator, expansion_limit=limit)
    ladder, limits = ladders.by_stop(Search(PRESETS[generator], 0.02)), Limits(expansions=limit or 10**9)
    counts = [failures(rung, routes[:200], limits) for rung in ladder[: ladder.index(fitted.fitted.search) + 2]]
    assert counts[-2] == fitted.fitted.failures < fitted.rank <= counts[-1]


def test_a_climb_ends_at_the_first_rung_that_fails(routes):
    fitted = pbs.fit(routes[:300], method="calibrated-weight")
    ladder = ladders.by_weight(Search(PRESETS["wastar"], 0.1))
    counts = [failures(rung, routes[:300]) for rung in ladder]
    passed = ladder[: next(place for place, count in enumerate(counts) if count >= fitted.rank)]
    work = [run_many(routes[:300].problems, rung, Limits(), ThreadExecutor(1), False).expanded.sum() for rung in passed]
    assert fitted.fitted.search == passed[np.argmin(work)]
    assert f"wastar at weight {fitted.search.weight} missed the bound on {counts[np.argmin(work)]} of 300" in str(
        fitted
    )


def test_auto_is_the_default_and_beats_every_certain_algorithm():
    train, test = (pbs.generate("vacuum", 300, seed, size=50) for seed in (0, 1))
    fitted = pbs.fit(train)
    found = fitted.validate(test)
    assert (fitted.method, fitted.guarantee, found.holds) == ("auto", "probable", True)
    for algorithm in "astar", "wastar", "xdp", "pwxd", "dps", "apts":
        assert 1.5 * found.results.expanded.sum() < pbs.solve_many(test, algorithm, epsilon=0.1).expanded.sum()
    assert all(
        problem.replay(result.moves) == result.cost
        for problem, result in zip(test, fitted.solve_many(test), strict=True)
    )


def test_auto_never_tests_on_a_problem_that_chose_the_ladder(routes, monkeypatch):
    from pbsnumba.guarantees.trials import Trials

    seen, run = set(), Trials.run
    monkeypatch.setattr(
        Trials, "run", lambda self, *a, **k: seen.add(frozenset(map(id, self.sample.problems))) or run(self, *a, **k)
    )
    fitted = pbs.fit(routes[:200])
    pilot, rest = sorted(seen, key=len)
    assert (len(pilot | rest), len(pilot & rest), len(rest)) == (200, 0, fitted.fitted.tested_on)


def test_a_fit_depends_on_neither_threads_nor_the_form_of_its_input(routes, model):
    assert pbs.fit(routes[:300], threads=1) == pbs.fit(routes[:300].problems, threads=3) == model


def test_a_sorted_file_is_split_at_random(routes):
    by_length = routes[:500][np.argsort(routes.cost[:500])]
    assert pbs.fit(by_length).validate(routes[500:]).holds


def test_auto_works_where_neither_optimal_nor_certain_search_does():
    train, test = (pbs.generate("dockyard", 300, seed, containers=6) for seed in (0, 1))
    assert (pbs.solve_many(train, epsilon=0.5, expansion_limit=3000).status != "solved").mean() > 0.1
    fitted = pbs.fit(train, 0.5, 0.1, expansion_limit=3000)
    assert fitted.guarantee == "probable"
    assert f"{fitted.limited} hit a limit" in str(fitted)
    assert fitted.validate(test).confirmed


def test_runs_that_end_with_no_solution_are_failures(routes):
    for method in "auto", "calibrated-weight", "calibrated-patience", "calibrated-stop":
        assert pbs.fit(routes[:100], method=method, expansion_limit=10).guarantee == "certain"


def test_proving_that_there_is_no_solution_is_a_success():
    problems = pbs.generate("grid", 5, size=40)
    walled = problems[0].space.free.copy()
    walled[:, 20] = False
    ends = np.random.default_rng(0).permutation(np.argwhere(walled))[:200, ::-1]
    sample = pbs.measure(pbs.grid(walled).problems(ends[:100], ends[100:]))
    assert np.isinf(sample.cost).mean() > 0.3
    for method in "calibrated-weight", "calibrated-stop":
        assert pbs.fit(sample, method=method).validate(sample).failures < 5
    assert pbs.fit(sample, method="calibrated-stop").guarantee == "probable"


def test_per_h_has_a_quantile_for_each_bin(routes):
    fitted = pbs.fit(routes, 0.0, 0.2, method="per-h", generator="bounded-cost")
    threshold, results = fitted.search.threshold, fitted.solve_many(routes.problems)
    assert len(set(threshold.ratios)) > 3
    limit = np.array(threshold.ratios)[(routes.start_h[:, None] > threshold.tops).sum(axis=1)] * routes.start_h
    assert (results.cost <= np.maximum(limit, routes.cost) + 1e-9).all()
    assert 0.05 < np.mean(routes.cost < limit - 1e-9) <= 0.2
    assert set(results.reason) == {"per-h", "max-fmin"}


def test_the_oracle_is_the_floor_for_its_generator(routes):
    models = {name: pbs.fit(routes[:200], 0.05, 0.3, method=name) for name in ("oracle", "h-ratio", "open-based")}
    oracle, *others = (fitted.solve_many(routes.problems) for fitted in models.values())
    assert (oracle.cost <= 1.05 * routes.cost + 1e-9).all()
    assert set(oracle.guarantee) == {"certain", "optimal"}
    for results, guarantee in zip(others, ("probable", "assumed"), strict=True):
        is_good = results.cost <= 1.05 * routes.cost + 1e-9
        assert (oracle.expanded <= results.expanded)[is_good].all()
        assert set(results.guarantee[~is_good]) <= {guarantee} < set(results.guarantee)


def test_the_oracle_is_told_the_optimal_cost_on_any_threads():
    problems = pbs.generate("pancake", 30)
    oracle = pbs.fit(problems, method="oracle")
    assert list(oracle.solve_many(problems, threads=2)) == [oracle.solve(problem) for problem in problems]


def test_bins_hold_fifty_states_and_like_neighbours_merge():
    h = np.repeat(np.arange(1.0, 12), 30)
    bins = bin_by_h(h, np.where(h <= 2, 2.0, np.where(h <= 6, 1.5 + h / 100, 1.1)))
    assert [(each.least_h, each.most_h, len(each.ratios.values)) for each in bins] == [
        (1, 2, 60),
        (3, 6, 120),
        (7, 11, 150),
    ]
    assert bin_by_h(h[:49], h[:49]) == []


def test_sampled_ratios_are_true_and_span_the_range_of_h():
    """Round a wall, h*/h is 1 in sight of the goal and more behind the wall."""
    free = np.ones((21, 21), bool)
    free[1:, 10] = False
    bins = pbs.measure(pbs.grid(free).problems([(0, 20)] * 30, [(20, 20)] * 30)).ratio_bins()
    x, y = np.argwhere(free)[:, ::-1].T
    h, true = 40 - x - y, np.where(x < 10, 40 - x + y, 40 - x - y)
    for least_h, most_h, ratios in bins:
        assert set(ratios.values) <= set(true[(h >= least_h) & (h <= most_h)] / h[(h >= least_h) & (h <= most_h)])
    assert (bins[0].least_h, bins[0].ratios.values[0]) == (1, 1)
    assert bins[-1].most_h > 35


def test_validate_tells_a_kept_promise_from_a_broken_one(routes, model):
    cautious = replace(model, delta=0.3).validate(routes[300:])
    assert (cautious.holds, cautious.confirmed, cautious.failures) == (True, True, failures(model.search, routes[300:]))
    assert cautious.low < cautious.failure_rate < cautious.high
    assert model.validate(routes[300:].problems).failures == cautious.failures
    assert "neither confirmed nor refuted" in str(model.validate(routes[300:320]))
    missed = model.solve_many(routes.problems).cost > 1.1 * routes.cost + 1e-9
    drifted = model.validate(routes[missed | (np.arange(1000) < 50)])
    assert not drifted
    assert "is broken" in str(drifted)


def test_validate_leaves_problems_at_a_limit_undecided(routes, model):
    found = model.validate(routes[300:].problems, expansion_limit=8)
    assert found.undecided > 350
    assert (found.refuted, found.holds, found.confirmed) == (False, False, False)


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_model_explains_itself_and_survives_a_file(routes, method, tmp_path):
    fitted = pbs.fit(routes[:400], 0.02, 0.2, method=method)
    fitted.save(tmp_path / "model.json")
    with warnings.catch_warnings(action="error"):
        loaded = pbs.load(tmp_path / "model.json")
    assert loaded == fitted
    assert str(loaded) == str(fitted)
    assert ("certainly" in str(fitted)) == (method in ("max-fmin", "oracle"))
    assert list(loaded.solve_many(routes[400:450].problems)) == list(fitted.solve_many(routes[400:450].problems))


def test_a_model_whose_search_has_changed_is_certain_and_asks_for_a_refit(routes, model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.json")
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "_open_lists", lambda *_: (Rounded, Heap))  # as if a release ranked nodes otherwise
        for name in "layout", "plan":
            patch.setattr(tuning, name, getattr(tuning, name).__wrapped__)  # they remember earlier answers
        with pytest.warns(UserWarning, match="fit it again"):
            stale = pbs.load(tmp_path / "model.json")
    assert set(stale.solve_many(routes.problems).guarantee) <= {"certain", "optimal"}
    assert "fit it again" in str(stale)
    stale.save(tmp_path / "again.json")
    assert pbs.load(tmp_path / "again.json") == model


@pytest.mark.parametrize("costs", [False, True])
def test_a_model_of_a_large_map_stays_small(tmp_path, costs):
    random = np.random.default_rng(0)
    cells = np.where(random.random((700, 700)) > 0.3, random.integers(1, 4, (700, 700)) if costs else 1.0, math.inf)
    fitted = pbs.fit(pbs.generate("grid", 29, map=cells), method="calibrated-weight")
    fitted.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 50_000
    assert fitted.fingerprint
    assert pbs.load(tmp_path / "model.json") == fitted


def test_a_saved_sample_fits_the_same_model(routes, model, tmp_path):
    routes[:300].save(tmp_path / "sample.json")
    loaded = pbs.load(tmp_path / "sample.json")
    assert pbs.fit(loaded) == model
    assert [(each, each.name) for each in loaded.problems] == [(each, each.name) for each in routes[:300].problems]


def test_a_sample_too_large_for_its_problems_keeps_its_costs(routes, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "PACKED_LIMIT", 100)
    with pytest.warns(UserWarning, match="too large"):
        routes.save(tmp_path / "sample.json")
    loaded = pbs.load(tmp_path / "sample.json")
    assert pbs.fit(loaded, 0.0) == pbs.fit(routes, 0.0, method="h-ratio")
    with pytest.raises(pbs.InputError, match="saved without its problems"):
        pbs.fit(loaded, method="calibrated-weight")


@pytest.mark.parametrize(
    "change",
    [
        {"algorithm": "ida"},
        {"patience": 0},
        {"weight": -2},
        {"threshold": {"cost": 0, "ratios": [1.2], "tops": [5], "is_told": False}},
        {"open_based": {"delta": 0.1, "ratios": [[]], "tops": []}},
        {"open_based": {"delta": 0.1, "ratios": [[1.0]], "tops": [3, 4]}},
    ],
)
def test_a_file_with_a_true_checksum_is_still_checked(model, tmp_path, change):
    model.save(tmp_path / "model.json")
    content = json.loads((tmp_path / "model.json").read_text())["content"]
    storage.store(tmp_path / "model.json", "pbsnumba-model", content | {"search": content["search"] | change})
    with pytest.raises(pbs.InputError, match="cannot use the file's content"):
        pbs.load(tmp_path / "model.json")


def test_an_archive_writes_only_inside_its_own_folder(tmp_path):
    problem = pbs.grid([[1, 1]]).problem((0, 0), (1, 0))
    problem.space.shared_files = lambda: {str(tmp_path / "outside.map"): b""}
    with pytest.raises(pbs.InputError, match="not a plain file name"):
        archive.unpack("grid", archive.pack([problem]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("method", "generator"), [("open-based", "bounded-cost"), ("calibrated-weight", "apts"), ("h-ratio", "dps")]
)
def test_a_method_refuses_a_generator_that_it_cannot_use(method, generator):
    with pytest.raises(pbs.InputError, match=f"{method} cannot use the generator {generator}"):
        pbs.fit([pbs.pancake([1, 0])], method=method, generator=generator)


@pytest.fixture(scope="module")
def boards_study():
    boards = pbs.generate("tiles", 300, size=3)
    return coverage_study.Study(boards, epsilon=0.02, delta=0.2, confidence=0.9, trained_on=60, fits=5)


def test_the_study_covers_beams_and_catches_a_guide_that_saw_its_tests(boards_study):
    for name, (generator, method, options) in coverage_study.beam_rows(pbs.generate("tiles", 9, 1, size=3)).items():
        study = boards_study._replace(fits=3) if "leaks" in options else boards_study
        found = coverage_study.coverage(study._replace(confidence=0.95), generator, method, **options)
        assert found.is_broken == ("leaks" in options), name
        assert found.rates.max() > 0 or generator == "wastar", name  # it is not just the certain bound
