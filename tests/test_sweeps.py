import csv
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from mishaps import Crashing

import pbsnumba as pbs
from pbsnumba.lab import store

SWEEP = """
[problems]
domain = "pancake"
count = 500
seed = 1
size = 25

[training]
count = 40

[[runs]]
algorithm = ["astar", "wastar"]
epsilon = [0.0, 0.5]

[[runs]]
delta = 0.1
method = "h-ratio"
"""
SMALL = {"problems": {"domain": "pancake", "count": 6, "size": 9}, "runs": [{"algorithm": "astar"}]}


def rows_in(folder, name="results.csv"):
    with Path(folder, name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def timeless(folder):
    def without_seconds(incumbents):
        return [each[:2] for each in json.loads(incumbents or "[]")]

    return [row | {"seconds": "", "incumbents": without_seconds(row["incumbents"])} for row in rows_in(folder)]


def start(*arguments):
    command = [sys.executable, "-m", "pbsnumba", "run", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, start_new_session=True
    )


def wait_for_rows(folder, more_than, is_alive=lambda: True):
    path, deadline = folder / "results.csv", time.monotonic() + 120
    while is_alive() and not (path.exists() and path.read_bytes().count(b"\n") > more_than + 1):
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "sweep.toml").write_text(SWEEP)
    assert str(pbs.run(folder / "sweep.toml", folder / "out")).endswith("2,500 new, 0 reused")
    return folder / "sweep.toml", timeless(folder / "out")


def test_rows_are_what_solve_gives(undisturbed):
    sweep, rows = undisturbed
    problems, model = pbs.generate("pancake", 500, 1, size=25), pbs.load(sweep.parent / "out" / rows[4]["model"])
    assert model.fitted == pbs.fit(pbs.generate("pancake", 40, 2, size=25), method="h-ratio").fitted
    for first, results in (3, pbs.solve_many(problems, "wastar", epsilon=0.5)), (4, model.solve_many(problems)):
        assert [(float(row["cost"]), int(row["expanded"])) for row in rows[first::5]] == [
            (r.cost, r.expanded) for r in results
        ]
    wanted = {"setting": "wastar epsilon=0.5", "problem": "1", "seed": "1", "pbsnumba": pbs.__version__, "error": ""}
    assert wanted.items() <= rows[3].items()
    assert rows[3]["host"] and rows[3]["processor"]


def test_sigkill_at_random_moments_loses_and_doubles_nothing(undisturbed, tmp_path):
    sweep, wanted, dice, done = *undisturbed, random.Random(0), []
    for _ in range(4):
        process = start(sweep, "-o", tmp_path)
        if done:
            wait_for_rows(tmp_path, done[-1], lambda process=process: process.poll() is None)
        if len(done) != 1:  # one kill comes at once, as the whole sweep may take less than such a wait
            time.sleep(dice.uniform(0, 0.1 if done else 1.5))
        os.killpg(process.pid, signal.SIGKILL) if process.poll() is None else None
        process.communicate()
        done.append(len(store.read_rows(tmp_path / "results.csv")) if (tmp_path / "results.csv").exists() else 0)
    assert done == sorted(done)
    assert 0 < done[1] < 2500
    assert pbs.run(sweep, tmp_path).reused == done[-1]
    assert timeless(tmp_path) == wanted


def test_two_starts_on_one_folder(undisturbed, tmp_path):
    processes = [start(undisturbed[0], "-o", tmp_path) for _ in range(2)]
    reused = sorted(process.communicate()[0].split()[-2] for process in processes)
    assert reused == ["0", "2,500"]
    assert timeless(tmp_path) == undisturbed[1]


def test_a_row_that_was_cut_short_at_any_byte_is_made_again(tmp_path):
    problems = [
        pbs.Problem(each.space, each.packed_start, each.packed_goal, 'é,"\n=1') for each in pbs.generate("pancake", 2)
    ]
    pbs.run(SMALL | {"problems": problems}, tmp_path)
    path, wanted = tmp_path / "results.csv", timeless(tmp_path)
    whole, first = path.read_bytes(), store.read_rows(path)[:1]
    for end in range(whole.index(wanted[1]["id"].encode()), len(whole) - 2):
        path.write_bytes(whole[:end])
        assert store.read_rows(path) == first
    with pytest.warns(UserWarning, match="set-aside.csv"):
        assert pbs.run(SMALL | {"problems": problems}, tmp_path).reused == 1
    assert timeless(tmp_path) == wanted


def test_a_changed_sweep_reuses_only_what_still_applies(tmp_path):
    def reused(runs=SMALL["runs"], limits=(), **problems):
        sweep = {"problems": SMALL["problems"] | problems, "runs": runs, "limits": dict(limits)}
        tally = pbs.run(sweep, tmp_path, threads=1)
        assert len(rows_in(tmp_path)) == tally.runs
        return tally.reused

    assert [reused(), reused(), reused(count=8), reused(runs=[{"algorithm": "astar", "name": "A*"}])] == [0, 6, 6, 6]
    assert {row["setting"] for row in rows_in(tmp_path)} == {"A*"}
    assert [reused(seed=5), reused(cost="heavy"), reused(limits={"expansion_limit": 3})] == [0, 0, 0]
    assert reused(count=8) == 8
    assert len(rows_in(tmp_path, "superseded.csv")) == 18


def test_a_changed_file_or_training_set_is_noticed(tmp_path):
    sweep = {
        "problems": {"domain": "pancake", "path": tmp_path / "stacks.txt"},
        "runs": {"delta": 0.5, "method": "h-ratio"},
    }
    counts = []
    for stacks, count in ("2 0 1\n1 0 2", 9), ("2 0 1\n2 1 0", 9), ("2 0 1\n2 1 0", 10):
        (tmp_path / "stacks.txt").write_text(stacks)
        counts.append(pbs.run(sweep | {"training": {"count": count, "size": 3}}, tmp_path / "out", threads=1).reused)
    assert counts == [0, 1, 0]


def test_a_run_that_fails_or_crashes_is_a_row(tmp_path):
    problems = [pbs.domain(Crashing(2)).problem([peg, 0], [3, 3]) for peg in (0, 4, -1, 1)]
    sweep = {"problems": problems, "runs": [{"algorithm": "astar"}]}
    assert pbs.run(sweep, tmp_path).errors == 2
    assert [row["error"][:26] for row in rows_in(tmp_path)] == [
        "",
        "ZeroDivisionError: no such",
        "the process that ran it di",
        "",
    ]
    assert pbs.run(sweep, tmp_path).reused == 4
    assert pbs.run(sweep | {"problems": problems[:2]}, tmp_path, retry_errors=True).reused == 1


def test_a_setting_that_does_not_suit_the_domain_is_a_row(tmp_path):
    tally = pbs.run({"problems": {"domain": "tree", "count": 2, "depth": 3}, "runs": {"algorithm": "mm"}}, tmp_path)
    assert tally.errors == 2
    assert "cannot be searched backward" in str(tally)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[problems]", "[problems", "not TOML"),
        ("[training]", "[trainig]", "did you mean training"),
        ("epsilon =", "epsilom =", r"\[\[runs\]\] 1: unknown key 'epsilom'"),
        ('"wastar"', '"wastr"', "did you mean wastar"),
        ("0.5]", "-1]", "epsilon must be"),
        ("[0.0, 0.5]", "[]", "epsilon is an empty list"),
        ("[0.0, 0.5]", "[[0.1]]", "must be a number, a word"),
        ("size = 25", "sise = 25", r"\[problems\]: unknown domain option 'sise'"),
        ("count = 500", "count = 4000000", "the number of runs"),
        ("count = 500", "", "either a count"),
        ("count = 40", "count = 40\nseed = 1", "tested on what it was fitted on"),
        ("[training]\ncount = 40", "", "there is none"),
        ("delta = 0.1", "", "method is for a fitted run"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(command, tmp_path, old, new, cause):
    (tmp_path / "sweep.toml").write_text(SWEEP.replace(old, new))
    with pytest.raises(pbs.InputError, match=f"sweep.toml.*{cause}"):
        pbs.run("sweep.toml", "out")
    assert command("run", "sweep.toml", "-o", "out")[0] == 2
    assert not (tmp_path / "out").exists()


def test_a_file_that_is_not_ours_is_left_alone(tmp_path):
    for text, cause in (
        ("a,b\n1,2\n", "not the results of a sweep"),
        (",".join([*store.COLUMNS, "notes"]), "would be lost"),
    ):
        (tmp_path / "results.csv").write_text(text)
        with pytest.raises(pbs.InputError, match=cause):
            pbs.run(SMALL, tmp_path)
        assert (tmp_path / "results.csv").read_text() == text


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local, set_as_default=False) as client:
        yield client


def test_a_users_domain_is_fitted_and_swept_on_workers_that_lack_its_files(cluster, command, tmp_path):
    source = (Path(__file__).parent.parent / "examples/hanoi.py").read_text("utf-8")
    (tmp_path / "towers.py").write_text(
        source.replace("PEGS = 4", "from rod_count import PEGS, rods").replace("divmod(move, PEGS)", "rods(move)"),
        "utf-8",
    )
    (tmp_path / "rod_count.py").write_text("PEGS = 4\ndef rods(move): return divmod(move, PEGS)")
    problems = pbs.generate(f"{tmp_path}/towers.py:Hanoi", 40, disks=5)
    for name in "towers.py", "rod_count.py":
        (tmp_path / name).unlink()
    options = {"epsilon": 0.2, "method": "calibrated-weight"}
    assert pbs.fit(problems, client=cluster, **options) == pbs.fit(problems, **options)
    sweep = {
        "problems": problems[:10],
        "training": problems[10:],
        "runs": [{"algorithm": "astar"}, {"delta": 0.2, **options}],
    }
    assert pbs.run(sweep, "there", client=cluster).errors == 0
    pbs.run(sweep, "here")
    assert timeless("there") == timeless("here")


def test_a_large_space_reaches_every_worker(cluster, command):
    problems = pbs.generate("grid", 300, size=128)
    assert pbs.measure(problems, client=cluster).cost.tolist() == pbs.solve_many(problems).cost.tolist()
    pbs.write(problems[:40], "trips")
    fit = "fit", "grid", "trips", "-o", "model.json", "--method", "h-ratio", "--scheduler", cluster.scheduler.address
    assert command(*fit)[0] == 0
    assert pbs.load("model.json") == pbs.fit(problems[:40], method="h-ratio")


def test_a_killed_dask_worker_loses_and_doubles_nothing(cluster, undisturbed, command, tmp_path):
    victim, killed_at = next(iter(cluster.run(os.getpid).values())), []

    def kill():
        wait_for_rows(tmp_path / "out", 20)
        os.kill(victim, signal.SIGKILL)
        killed_at.append(len(rows_in(tmp_path / "out")))

    (killer := threading.Thread(target=kill)).start()
    status, _, _ = command("run", undisturbed[0], "-o", "out", "--scheduler", cluster.scheduler.address)
    killer.join()
    assert status == 0
    assert killed_at[0] < 2500
    assert timeless("out") == undisturbed[1]
