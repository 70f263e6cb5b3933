"""Fits with no optimal solves: given costs, the relative promise, the cap, and the budget."""

import json
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from test_labels import graphs, pose

import pbsnumba as pbs
from pbsnumba.guarantees import calibration
from pbsnumba.guarantees.given_costs import _published
from pbsnumba.guarantees.trials import Trials, targets_of
from pbsnumba.lab import evaluation
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_one

STORED = Path(__file__).parent / "stored"
STACKS = pbs.generate("pancake", 60, size=12)
HEAVY = pbs.generate("tiles", 100, cost="heavy")


@pytest.fixture(scope="module")
def costs():
    return pbs.solve_many(STACKS).cost


@pytest.fixture(scope="module")
def relative():
    return pbs.fit(HEAVY, 0.2, 0.2, budget=0.3)


def test_given_costs_are_not_searched_for(costs):
    sample = pbs.measure(STACKS, costs=np.where(np.arange(60) < 50, costs, math.nan), expansion_limit=0)
    assert sample.exact.tolist() == [True] * 50 + [False] * 10
    assert pbs.measure(STACKS, costs=sample).cost.tolist() == costs.tolist()
    assert pbs.fit(STACKS, 0.2, costs=costs, label_limit=0) == pbs.fit(STACKS, 0.2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda costs: costs[1:], "60 problems"),
        (lambda costs: -costs, "negative"),
        (lambda costs: costs - 3, "is below h"),
        (lambda costs: costs + 0.5, "no whole number"),
        (lambda costs: costs + 3, "stored costs are wrong"),
        (lambda costs: "publishd", "did you mean published"),
        (lambda costs: "published", "no published costs"),
        (lambda costs: pbs.measure(STACKS[::-1]), "in this order"),
    ],
)
def test_wrong_costs_are_refused(costs, change, words):
    with pytest.raises(pbs.InputError, match=words):
        pbs.fit(STACKS, costs=change(costs), method="h-ratio")


def test_published_costs_come_from_a_files_column(tmp_path):
    (tmp_path / "boards.csv").write_text("id,board,optimal\n1,1 0 2 3,1\n2,1 3 2 0,\n")
    sample = pbs.measure(pbs.read("tiles", tmp_path / "boards.csv"), costs="published", expansion_limit=0)
    assert (sample.cost.tolist(), sample.exact.tolist()) == ([1, 2], [True, False])
    sample.save(tmp_path / "sample.json")
    assert [problem.published_cost for problem in pbs.load(tmp_path / "sample.json").problems] == ["1", ""]


@pytest.mark.parametrize(("text", "least"), [("1.3E+01", 13), ("1.30e1", 13), ("2E+01", 10), ("1.25e1", 12.4)])
def test_a_published_cost_is_as_precise_as_its_last_digit(tmp_path, text, least):
    (tmp_path / "stacks.csv").write_text(f"stack,optimal\n12 3 7 0 9 5 1 11 6 2 10 4 8,{text}\n")
    (value,), (is_exact,) = _published(pbs.read("pancake", tmp_path / "stacks.csv"))
    assert (value, is_exact) == (pytest.approx(least, rel=1e-4), least == 13)


@pytest.mark.parametrize("cost", ["1201.732", "inf"])
def test_a_rounded_published_cost_gets_a_brief_search_too(tmp_path, cost):
    (tmp_path / "boards.csv").write_text(f"id,board,optimal\n1,1 0 2 3,{cost}\n")
    with pytest.raises(pbs.InputError, match="has a solution of cost 1,"):
        pbs.measure(pbs.read("tiles", tmp_path / "boards.csv"), costs="published", expansion_limit=0)


def test_published_costs_of_real_files(data):
    boards = pbs.measure(pbs.read("tiles", data / "puzzles/korf100.csv"), costs="published", expansion_limit=0)
    assert (boards.cost.sum(), boards.exact.all()) == (5305, True)
    routes = pbs.read("grid", data / "movingai/AR0011SR.map.scen")[:200]
    bounds, optima = pbs.measure(routes, costs="published", expansion_limit=0).cost, pbs.solve_many(routes).cost
    assert (bounds <= optima + 1e-9).all()
    assert (optima - bounds < 0.03).all()


def test_labels_come_from_the_strongest_heuristic():
    stacks = pbs.generate("pancake", 20, size=16, heuristic="gap-6")
    sample, exact = pbs.measure(stacks, budget=0.01), pbs.measure(pbs.generate("pancake", 20, size=16))
    assert sample.exact.all()
    assert sample.cost.tolist() == exact.cost.tolist()
    assert sample.start_h.tolist() == [problem.start_h for problem in stacks]


def test_auto_learns_a_guide_and_promises_relative_where_optima_are_out_of_reach(relative):
    assert (relative.guarantee, type(relative.guide)) == ("relative", pbs.LearnedGuide)
    assert "probable" not in str(relative)
    assert all(
        words in str(relative)
        for words in ("best-known cost", "Lower bounds certify", "Saves:", "did not always finish")
    )
    new = pbs.generate("tiles", 60, seed=1, cost="heavy")
    found = relative.validate(new)
    assert found.holds
    assert "relative promise" in str(found)
    assert set(found.results.guarantee) <= {"relative", "certain"}
    assert all(problem.replay(relative.solve(problem).moves) for problem in new[:5])


def test_the_guide_is_tested_only_on_other_problems(relative):
    assert len(relative.guide.shaped_by) + relative.fitted.tested_on == 100


def test_a_model_holds_its_guide_whole(relative, command):
    relative.save("model.json")
    assert pbs.load("model.json") == relative
    pbs.write(HEAVY[:1], "boards")
    _, out, _ = command("solve", "tiles", "boards", "--model", "model.json", "--json")
    assert (json.loads(out)["guarantee"], json.loads(out)["cost"]) == ("relative", relative.solve(HEAVY[0]).cost)


def test_an_unlike_problem_gets_the_models_search_and_no_promise(relative):
    near = pbs.tiles([1, 5, 2, 3, 4, 6, 10, 7, 8, 9, 0, 11, 12, 13, 14, 15], cost="heavy")
    assert relative.solve(near).guarantee == "optimal"
    search = relative.search._replace(familiar=relative.familiar._replace(start_h=((0.0, 1.0),)))
    result = run_one(HEAVY[0], search, Limits())
    assert (result.algorithm, result.guarantee, result.reason) == ("beam", "none", "unlike-training")


def test_a_model_that_learned_nothing_says_so_and_runs_what_did_best():
    with pytest.warns(UserWarning, match="promises nothing"):
        model = pbs.fit(HEAVY[:60], 0.01, reference="optimal", budget=0.03)
    assert (model.guarantee, "which did best" in str(model)) == ("none", True)
    results = model.solve_many(HEAVY[60:70])
    assert (set(results.status), set(results.guarantee)) == ({"solved"}, {"none"})


def test_a_ladder_may_be_relative():
    ladder = [pbs.Beam(width=width) for width in (64, 16, 4)]
    model = pbs.fit(STACKS, 0.2, ladder=ladder, reference="best-known", budget=0.01)
    assert model.guarantee == "relative"
    with pytest.raises(pbs.InputError, match="at least 37"):
        pbs.fit(STACKS[:30], reference="best-known")
    with pytest.raises(pbs.InputError, match="needs optimal costs"):
        pbs.fit(STACKS, method="h-ratio", reference="best-known")


CAPPED = {
    "a fixed weight within the cap": Search(PRESETS["pwxd"], weight=1.25),
    "a weight past it": Search(PRESETS["wastar"], weight=9.0),
    "a rising weight": Search(PRESETS["wastar"], patience=0.01),
    "a rising weight that must reopen": Search(PRESETS["xdp"], patience=0.01),
    "a beam": Search(pbs.Beam(width=1)),
}


@pytest.mark.parametrize("name", CAPPED)
def test_the_cap_is_exactly_true(name):
    search, cap = CAPPED[name]._replace(epsilon=0.01, guarantee="probable"), Fraction(5, 4)
    for _, edges, h, optimum in graphs(np.random.default_rng(0), 1, 300):
        problem = pose(edges, h)
        result = run_one(problem, search._replace(worst=0.25), Limits())
        assert (
            result.lower_bound
            <= optimum
            <= problem.replay(result.moves)
            == result.cost
            <= cap * int(result.lower_bound)
        )
        assert result.guarantee != "none"


def test_a_fit_with_a_cap(tmp_path):
    train, test = (pbs.generate("pancake", 300, seed, size=14) for seed in (0, 1))
    optima = pbs.solve_many(test).cost
    plain, capped = (pbs.fit(train, 0.02, 0.5, method="calibrated-weight", worst=worst) for worst in (None, 0.1))
    assert (capped.solve_many(test).cost / optima).max() <= 1.1 < (plain.solve_many(test).cost / optima).max()
    assert (capped.guarantee, "certainly within 10%" in str(capped)) == ("probable", True)
    capped.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json") == capped
    with pytest.raises(pbs.InputError, match="at least epsilon"):
        pbs.fit(train, 0.2, worst=0.1)


@pytest.fixture(scope="module")
def cut_short():
    return pbs.evaluate(HEAVY[:8], methods=["wastar", "beam"], budget=0.005)


def test_evaluate_shows_what_was_solved_and_no_speed_up_over_an_unfinished_baseline(cut_short):
    baseline, _, beam = cut_short.rows
    assert (baseline.solved < 4, beam.solved) == (True, 4)
    assert all(math.isnan(row.speed_up) for row in cut_short.rows)
    assert sum(row.expanded for row in cut_short.rows) < 0.005 * 6e8 / 0.1


def test_ctrl_c_keeps_the_methods_that_have_run(monkeypatch):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trials, "run", stop)
    with pytest.raises(pbs.Interrupted) as caught:
        pbs.evaluate(STACKS, 0.2, methods=["wastar", "calibrated-weight"])
    assert list(caught.value.evaluation.results) == ["astar", "wastar"]


def test_ctrl_c_in_the_baselines_second_try_keeps_its_first(monkeypatch):
    tries, results_within = [], evaluation.results_within

    def only_once(problems, search, limits, *means):
        if tries:
            raise KeyboardInterrupt
        tries.append(1)
        hardest = pbs.solve_many(problems).expanded.max()
        return results_within(problems, search, limits._replace(expansions=int(hardest) - 1), *means)

    monkeypatch.setattr(evaluation, "results_within", only_once)
    with pytest.raises(pbs.Interrupted) as caught:
        pbs.evaluate(STACKS, 0.2, methods=["wastar"])
    assert [row.method for row in caught.value.evaluation.rows] == ["astar"]


def test_the_command_keeps_the_costs_of_an_interrupted_fit(command, monkeypatch, costs):
    def stop(*arguments):
        raise KeyboardInterrupt

    pbs.write(STACKS, "stacks")
    with monkeypatch.context() as patch:
        patch.setattr(calibration, "_cheapest_that_passes", stop)
        patch.setattr("os._exit", lambda status: pytest.fail(str(status)))
        with pytest.raises(pytest.fail.Exception, match="130"):
            command("fit", "pancake", "stacks", "-o", "model.json")
    assert pbs.load("model-costs.json").cost.tolist() == costs.tolist()
    assert command("fit", "pancake", "stacks", "-o", "model.json", "--costs", "model-costs.json")[0] == 0


def test_rows_that_were_never_measured_only_make_a_model_more_cautious():
    whole = pbs.measure(STACKS)
    is_measured = np.arange(60) < 7
    part = replace(whole, cost=whole.cost * is_measured, start_h=whole.start_h * is_measured, exact=is_measured)
    assert (part.cdf("h-ratio").values <= whole.cdf("h-ratio").values).all()


def test_one_easy_problem_gives_the_certain_bound():
    with pytest.warns(UserWarning, match="certain bound only"):
        assert pbs.fit(STACKS[:1]).guarantee == "certain"


def test_where_a_reference_finds_nothing_the_optimal_cost_judges():
    sample = pbs.measure(STACKS[:2])
    assert targets_of(sample, np.array([99, math.inf])).tolist() == [99, sample.cost[1]]


def test_a_ladder_on_hard_problems_never_falls_back_to_a_certain_search():
    ladder = [pbs.Beam(width=100)]
    with pytest.warns(UserWarning, match="promises nothing"):
        assert pbs.fit(HEAVY[:30], 0.01, ladder=ladder, budget=0.02).guarantee == "none"


def test_validate_keeps_to_its_budget():
    found = pbs.fit(HEAVY[:2], method="max-fmin").validate(HEAVY[:2], budget=1e-4)
    assert found.undecided == 2


def test_a_rising_weight_stops_at_the_cap():
    search = Search(PRESETS["wastar"], 0.01, patience=0.01, guarantee="probable", worst=0.25)
    for board in pbs.generate("tiles", 8, size=3):
        result, optimum = run_one(board, search, Limits()), pbs.solve(board).cost
        assert result.lower_bound <= optimum <= result.cost <= 1.25 * result.lower_bound
