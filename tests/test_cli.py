import csv
import json
import math
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.stats import beta

import pbsnumba as pbs


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_generate_fit_and_solve(command):
    assert command("generate", "vacuum", "-n", 40, "-o", "rooms", "--seed", 2, "--size", "20x12", "--dirt", 3)[0] == 0
    problems = pbs.generate("vacuum", 40, 2, size=(20, 12), dirt=3)
    assert pbs.read("vacuum", "rooms") == problems

    status, output, _ = command("fit", "vacuum", "rooms", "-o", "m.json", "--epsilon", 0.2, "--method", "absolute")
    model = pbs.fit(problems, 0.2, method="absolute")
    assert (status, pbs.load("m.json")) == (0, model)
    assert str(model) in output

    lines = command("solve", "vacuum", "rooms", "--model", "m.json", "--json")[1].splitlines()
    for problem, line in zip(problems, map(json.loads, lines), strict=True):
        assert line["problem"] == f"{problem.name}.in"
        assert line["cost"] == problem.replay(line["moves"]) == model.solve(problem).cost

    header, first, second = command("solve", "vacuum", "rooms/2.in", "rooms/1.in")[1].splitlines()
    assert first.split()[:3] == ["2.in", "solved", f"{pbs.solve(problems[1]).cost:g}"]
    assert (header.split()[0], second.split()[0]) == ("problem", "1.in")


def test_a_calibrated_model_and_the_other_options_of_solve(command):
    problems = pbs.generate("vacuum", 60, size=30, dirt=3)
    pbs.write(problems, "rooms")
    assert "auto" in command("fit", "vacuum", "rooms", "-o", "m.json")[1]
    assert pbs.load("m.json").search == pbs.fit(problems).search
    assert "cannot go with --block" in command("solve", "vacuum", "rooms", "--model", "m.json", "--block", 1)[2]
    for options, expected in [
        (["--model", "m.json"], pbs.load("m.json").solve(problems[0])),
        (["--algorithm", "pts", "--bound", 500], pbs.solve(problems[0], "pts", bound=500)),
        (["--algorithm", "awastar", "--weight", 5], pbs.solve(problems[0], "awastar", weight=5)),
    ]:
        line = json.loads(command("solve", "vacuum", "rooms/1.in", "--json", *options)[1])
        assert (line["cost"], line["expanded"]) == (expected.cost, expected.expanded)
    output = command("evaluate", "vacuum", "rooms", "--method", "bounded-cost+h-ratio", "--method", "xdp")[1]
    assert [line.split()[0] for line in output.splitlines()[3:6]] == ["astar", "bounded-cost+h-ratio", "xdp"]


def test_json_has_null_for_no_solution(command):
    Path("a.in").write_text("3 1\n\nV#*\n")
    status, output, _ = command("solve", "vacuum", "a.in", "--json")
    line = json.loads(output, parse_constant=pytest.fail)
    assert (status, line["status"], line["cost"], line["moves"]) == (0, "unsolvable", None, None)


def test_evaluate_reports_what_its_runs_show(command):
    status, output, _ = command("evaluate", "vacuum", "--size", 24, "--dirt", 3, "--delta", 0.5, "--epsilon", 0.02)
    summary, runs = rows_of("evaluation-vacuum/summary.csv"), rows_of("evaluation-vacuum/runs.csv")
    problems = {problem.name: problem for problem in pbs.generate("vacuum", 200, size=24, dirt=3)}
    assert status == 0
    assert [row["method"] for row in summary] == ["astar", "wastar", "max-fmin", "absolute", "h-ratio", "auto"]
    for row in summary:
        own = [run for run in runs if run["method"] == row["method"]]
        ratios = [float(run["cost"]) / pbs.solve(problems[run["problem"]], "dijkstra").cost for run in own]
        good = sum(ratio <= 1.02 + 1e-9 for ratio in ratios)
        assert int(row["expanded"]) == sum(int(run["expanded"]) for run in own)
        assert float(row["speed_up"]) == pytest.approx(float(summary[0]["seconds"]) / float(row["seconds"]))
        assert (float(row["worst_ratio"]), float(row["within_bound"])) == (max(ratios), good / 100)
        assert float(row["within_low"]) == pytest.approx(beta.ppf(0.025, good, 101 - good))
        assert f"{int(row['expanded']):,}" in next(
            line for line in output.splitlines() if line.startswith(row["method"])
        )
    assert float(summary[-1]["within_bound"]) < 1
    assert Path("evaluation-vacuum/summary.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_splits_at_random_and_keeps_earlier_output(command):
    evaluation = pbs.evaluate(pbs.generate("pancake", 100, size=6))
    train, test = ({int(problem.name) for problem in part} for part in (evaluation.train, evaluation.test))
    assert sorted(train | test) == list(range(1, 101))
    assert 15 < sum(number <= 50 for number in train) < 35
    for _ in range(2):
        _, _, note = command("evaluate", "pancake", "--size", 6, "-n", 4, "--method", "h-ratio")
    assert note.startswith("pbsnumba: note: the model solves with the certain bound only")
    assert sorted(path.name for path in Path().iterdir()) == ["evaluation-pancake", "evaluation-pancake-2"]


def test_a_run_at_a_limit_is_no_success(command):
    evaluation = pbs.evaluate(pbs.generate("pancake", 60, size=30), expansion_limit=5)
    assert {(row.finished, row.within_bound, row.worst_ratio) for row in evaluation.rows} == {(0, 0, math.inf)}
    output = command("evaluate", "pancake", "-n", 60, "--expansion-limit", 5)[1]
    assert "at a limit" in output
    assert "The optimal cost of 30 problems is not known" in output


@pytest.mark.skipif(sys.platform == "win32", reason="such names cannot exist there")
def test_file_names_stay_text(command):
    names = ["=1+1.txt", "[red]\x1b[2J\n.txt", "-\udcff.txt"]
    for name in names[: 2 + (sys.platform == "linux")]:
        Path(name).write_text("1 0\n" * 3)
    assert "[red]\\x1b[2J\\n.txt:1" in command("solve", "pancake", ".")[1]
    assert command("evaluate", "pancake", ".", "--train", 1, "-o", "out")[0] == 0
    written = {run["problem"] for run in rows_of("out/runs.csv")}
    assert "'=1+1.txt:2" in written or "'=1+1.txt:1" in written
    assert not any(name.startswith(("=", "-")) for name in written)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve pancake missing.in", "missing.in: No such file"),
        ("solve pancake", "name a PATH"),
        ("solve pancakes a.in", "did you mean pancake"),
        ("solve pancake a.in --epsilon big", "big"),
        ("solve pancake a.in --epsilom 1", "epsilom"),
        ("solve pancake a.in --seed 1", "no option --seed"),
        ("solve pancake a.in --size 3", "size is 3"),
        ("solve pancake a.in --model a.in", "a.in: the file is damaged"),
        ("solve pancake a.in --model m.json --epsilon 1", "--model cannot go with"),
        ("fit pancake a.in -o a.in", "one of the problem files"),
        ("fit pancake . -o a.in", "one of the problem files"),
        ("fit pancake a.in -o nowhere/m.json", "cannot write in nowhere"),
        ("fit pancake a.in", "--output"),
        ("evaluate pancake a.in", "at least 2 problems"),
        ("evaluate pancake -o a.in", "cannot write in a.in"),
        ("generate pancake -n 1 -o a.in", "a.in: File exists"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_arguments_get_status_2_and_one_message(command, arguments, cause):
    Path("a.in").write_text("1 0\n")
    status, output, error = command(*arguments.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert Path("a.in").read_text() == "1 0\n"


def test_help_does_not_load_numba():
    script = "import sys, pbsnumba.cli; pbsnumba.cli.main(['--help']); sys.exit('numba' in sys.modules)"
    assert "evaluate" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_finished_results(tmp_path):
    pbs.write([*pbs.generate("dockyard", 1), *pbs.generate("dockyard", 1, containers=30, misplaced=1)], tmp_path)
    with subprocess.Popen(
        [sys.executable, "-m", "pbsnumba", "solve", "dockyard", tmp_path, "--json", "--time-limit", "60"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        assert json.loads(process.stdout.readline())["status"] == "solved"
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "pbsnumba: interrupted\n")
    assert process.returncode == 130
