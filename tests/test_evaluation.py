"""An evaluation is a small sweep: the same settings, models and rows."""

import csv

import pytest

import pbsnumba as pbs
from pbsnumba.guarantees import labelling

PROBLEMS = pbs.generate("pancake", 80, size=12)
METHODS = ["wastar", "h-ratio"]


def rows_in(folder, name="results.csv"):
    with (folder / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def evaluation():
    return pbs.evaluate(PROBLEMS, 0.2, 0.3, methods=METHODS, expansion_limit=20)


def test_its_rows_are_those_of_the_same_sweep(evaluation, tmp_path):
    runs = [{"name": name, "algorithm": name, "epsilon": 0.2} for name in (evaluation.baseline, "wastar")]
    runs.append({"name": "h-ratio", "method": "h-ratio", "epsilon": 0.2, "delta": 0.3})
    sweep = {"problems": evaluation.test, "training": evaluation.train, "limits": {"expansion_limit": 20}, "runs": runs}
    pbs.run(sweep, tmp_path / "sweep", threads=1)
    evaluation.save(tmp_path / "evaluation")

    def comparable(folder):
        rows = [row | {"id": "", "seconds": "", "model": "", "incumbents": ""} for row in rows_in(folder)]
        return {(row["setting"], row["problem"]): row for row in rows}

    assert len(comparable(tmp_path / "sweep")) == 120
    assert comparable(tmp_path / "evaluation") == comparable(tmp_path / "sweep")


def test_report_reads_its_folder(evaluation, tmp_path):
    evaluation.save(tmp_path)
    (table,) = pbs.report(tmp_path).sets
    assert table.settings == [evaluation.baseline, *METHODS]
    assert table.values["cost"].tolist() == [results.cost.tolist() for results in evaluation.results.values()]
    assert table.finished.sum(axis=1).tolist() == [row.finished for row in evaluation.rows]


def test_it_replaces_the_results_of_an_evaluation_only(evaluation, tmp_path):
    path = tmp_path / "results.csv"
    pbs.evaluate(PROBLEMS[:4], methods=[]).save(tmp_path)
    assert path in evaluation.save(tmp_path)
    assert len(rows_in(tmp_path)) == 120

    pbs.run({"problems": PROBLEMS[:2], "runs": {"algorithm": "astar"}}, tmp_path, threads=1)
    for content in path.read_bytes(), b"my,own\n1,2\n":
        path.write_bytes(content)
        with pytest.warns(UserWarning, match="left as it is"):
            assert path not in evaluation.save(tmp_path)
        assert path.read_bytes() == content


def test_problems_of_one_name_are_counted_apart(tmp_path):
    evaluation = pbs.evaluate([PROBLEMS[0]] * 6, methods=["greedy"])
    evaluation.save(tmp_path)
    assert [row.problems for row in evaluation.rows] == [3, 3]
    assert {row["problem"] for row in rows_in(tmp_path, "runs.csv")} == {"1"}
    assert pbs.report(tmp_path).sets[0].problems == ["1", "1 (2)", "1 (3)"]


def test_its_models_are_those_of_fit_from_one_measured_sample(monkeypatch):
    searched, run = [], labelling.run_within
    monkeypatch.setattr(labelling, "run_within", lambda some, *rest: searched.extend(some) or run(some, *rest))
    evaluation = pbs.evaluate(PROBLEMS, 0.2, 0.3, methods=["absolute", "open-based", "h-ratio"])
    assert len(searched) == len(evaluation.train)
    for method, model in evaluation.models.items():
        assert model == pbs.fit(evaluation.train, 0.2, 0.3, method=method)


@pytest.mark.parametrize(("option", "value"), [("--expansion-limit", "5"), ("--budget", "1e-7")])
def test_the_advice_names_what_stopped_the_runs(command, option, value):
    output = command("evaluate", "pancake", "--size", "20", "-n", "4", "--method", "wastar", option, value)[1]
    assert f"A greater {option} lets" in output
