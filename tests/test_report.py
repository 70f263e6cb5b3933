import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import pbsnumba as pbs
from pbsnumba.lab import store
from pbsnumba.lab.tables import as_csv

STORED = Path(__file__).parent / "stored/results-1.csv"


def report_of(folder, runs, **options):
    """`runs` maps a setting to each problem's seconds, or to its status and seconds."""
    rows = []
    for setting, outcomes in runs.items():
        for problem, outcome in enumerate(outcomes):
            status, seconds = outcome if isinstance(outcome, tuple) else ("solved", outcome)
            row = {"id": f"{setting}{problem}", "set": "set", "problem": problem, "setting": setting, "status": status}
            if status != "error":
                row |= {"seconds": seconds, "expanded": round(100 * seconds), "lower_bound": 10}
                row |= {"cost": 11 if status == "solved" else math.inf}
            rows.append([(row | {"time_limit": 10, "format_version": 1}).get(name, "") for name in store.COLUMNS])
    (folder / "results.csv").write_text(as_csv(store.COLUMNS, rows), "utf-8", newline="")
    return pbs.report(folder, **options)


def test_a_run_that_did_not_finish_is_shown_and_never_flatters(tmp_path):
    quitter = [1, ("memory-limit", 0.01), ("error", 0), ("time-limit", 10)]
    report = report_of(tmp_path, {"steady": [2, 4, 6, 8, 9], "quitter": quitter})
    coverage, times, _, finished, ratios = report.tables
    assert coverage.header[1:6] == ["solved", "time-limit", "memory-limit", "error", "missing"]
    assert [row[1:] for row in coverage.rows] == [[*"50000", "1.100", "1.100"], [*"11111", "1.100", "1.100"]]
    assert times.header[2:] == ["mean", "median", "greatest", "mean spent", "penalised score"]
    assert times.rows == [
        ["steady", "0", "5.80", "6.00", "9.00", "5.80", "5.80"],
        ["quitter", "4", "-", "unfinished", "unfinished", "3.67", "16.2"],
    ]
    assert finished.rows == [["quitter", "1", "4", "2.00", "2.00"]]
    assert "penalised" in ratios.title
    assert report.speed_ups["set", "quitter", "seconds"].ratio == pytest.approx((2 * 4 * 6 * 8 * 9 / 20**4) ** 0.2)
    assert ratios.rows[0][:3] == ["quitter", "5", "4"]
    turned = pbs.report(tmp_path, baseline="quitter").speed_ups["set", "steady", "seconds"]
    assert (turned.pairs, turned.ratio) == (3, pytest.approx((1 / 2 * 0.01 / 4 * 10 / 8) ** (1 / 3)))


def test_the_interval_covers_the_true_speed_up(tmp_path):
    random, covered = np.random.default_rng(0), 0
    for _ in range(60):
        base = random.lognormal(-3, 2, 50)
        report = report_of(tmp_path, {"base": base.tolist(), "new": (base / 3 * random.lognormal(0, 0.3, 50)).tolist()})
        found = report.speed_ups["set", "new", "seconds"]
        covered += found.low < 3 < found.high
        assert found.high / found.low < 1.3  # as only pairing makes it
    assert covered >= 52


@pytest.mark.parametrize(
    ("first", "second", "ratios", "is_false"),
    [
        (("solved", 430, 287, ""), ("solved", 251, 251, ""), ["1.713", "1.000"], True),
        (("unsolvable", "inf", "inf", ""), ("solved", 12, 10, ""), ["-", "1.000"], True),
        (("solved", 430, 287, ""), ("time-limit", 251, 200, ""), ["1.713", "1.000"], True),
        (("solved", 10**12 + 1, 10**12 + 1, ""), ("solved", 10**12, 10**12, ""), ["1.000", "1.000"], True),
        (("solved", 0.1 + 0.2, 0.1 + 0.2, ""), ("solved", 0.3, 0.3, ""), ["1.000", "1.000"], False),
        (("solved", 430, 287, "cost=heavy"), ("solved", 251, 251, "cost=unit"), ["1.498", "1.000"], False),
    ],
)
def test_a_known_cost_overrules_a_false_bound(tmp_path, first, second, ratios, is_false):
    common = {"set": "set", "problem": "<b>", "seconds": 1, "expanded": 1, "format_version": 1}
    names = "setting", "status", "cost", "lower_bound", "options"
    rows = [common | dict(zip(names, run, strict=True)) for run in (("one", *first), ("two", *second))]
    text = as_csv(store.COLUMNS, [[row.get(name, "") for name in store.COLUMNS] for row in rows])
    (tmp_path / "results.csv").write_text(text, newline="")
    report = pbs.report(tmp_path)
    assert [row[-1] for row in report.tables[0].rows] == ratios
    assert ("bound is false" in report.tables[0].note) == (r"first is \<b\>" in report.markdown()) == is_false


def test_names_stay_text_everywhere(tmp_path, command):
    name = "=a|b_$\\frac{$ 5% <i>\x1b[31m"
    report = report_of(tmp_path, {"_base": [1, 2], name: [2, ("time-limit", 10)], "none": [("error", 0)] * 2})
    assert r"=a\|b\_\$\\frac{\$ 5% \<i\>\\x1b\[31m" in report.markdown()
    assert r"=a\textbar{}b\_\$\textbackslash{}frac\{\$ 5\% \textless{}i" in report.latex()
    status, output, _ = command("report", ".")
    assert status == 0
    assert "\x1b" not in output
    written = {"report.txt", "report.md", "report.tex", "cactus.png", "scatter.png", "scatter.pdf"}
    assert written <= {path.name for path in tmp_path.iterdir()}
    assert len(report.cactus().axes[1].get_legend().get_texts()) == 3
    assert report.cactus().axes[0].lines[1].get_ydata().max() == 1


def test_bad_results(tmp_path, command):
    assert "No such file" in command("report", ".")[2]
    report_of(tmp_path, {"one": [1, 2, 3]})
    assert "unknown baseline" in command("report", ".", "--baseline", "two")[2]
    text = (tmp_path / "results.csv").read_text()
    for old, new, cause in (
        (",200,", ",", "line 3: the row is damaged"),
        (",200,", ",x,", "number"),
        (",1\n", ",3\n", "newer"),
        (",,,,,,,,1\n", '"[[1,2]]",,,,,,,,1\n', "row 1: incumbents must be"),
    ):
        (tmp_path / "results.csv").write_text(text.replace(old, new))
        assert cause in command("report", ".")[2]


def test_results_of_format_version_1_open(tmp_path):
    assert pbs.report(STORED).tables[0].rows == [
        ["astar", "1", "2", "1.000", "1.000"],
        ["wastar epsilon=0.5", "2", "1", "1.175", "1.250"],
    ]
    (tmp_path / "saved.csv").write_text("\ufeff" + STORED.read_text().replace(";", "|").replace(",", ";"), "utf-8")
    assert pbs.report(tmp_path / "saved.csv").tables[1:] == pbs.report(STORED).tables[1:]
    shutil.copy(STORED, tmp_path / "results.csv")
    pbs.run({"problems": {"domain": "pancake", "count": 1, "size": 4}, "runs": {"algorithm": "astar"}}, tmp_path)
    assert store.read_rows(tmp_path / "superseded.csv") == store.read_rows(STORED)
