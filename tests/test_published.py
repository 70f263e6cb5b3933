"""Published answers. A share of them runs by default, and all of them with `-m exhaustive`."""

import numpy as np
import pytest

import pbsnumba as pbs

FOLDERS = {
    "pancake": "pancakes/generated-40",
    "grid": "gridpathfinding/brc202d.map",
    "vacuum": "vacuumrobot/generated-5-dirt",
    "dockyard": "dockyard-robot-max-edge-2-out-of-place-30",
}
shares = pytest.mark.parametrize("step", [5, pytest.param(1, marks=pytest.mark.exhaustive)])


@shares
@pytest.mark.parametrize("domain", FOLDERS)
def test_the_papers_costs_and_heuristics(data, domain, step):
    folder = data / "paper/input" / FOLDERS[domain]
    ids, costs, start_h = np.loadtxt(folder / "basic-statistics.in", delimiter=",", skiprows=1, usecols=(0, 1, 2)).T
    assert len(ids) == (90 if domain == "dockyard" else 100)
    by_name = {problem.name: problem for problem in pbs.read(domain, folder)}
    problems = [by_name[f"{number:.0f}.in"] for number in ids]
    assert [problem.start_h for problem in problems] == start_h.tolist()
    assert [float(problem.published_cost) for problem in problems] == costs.tolist()
    results = pbs.solve_many(problems[::step], "astar")
    assert results.cost.tolist() == costs[::step].tolist()
    assert results.start_h.tolist() == start_h[::step].tolist()
    assert all(each.replay(result.moves) == result.cost for each, result in zip(problems[::step], results, strict=True))


@shares
@pytest.mark.parametrize("name", ["brc202d", "AR0011SR", "Berlin_0_256"])
def test_movingai_lengths(data, name, step):
    path = data / f"movingai/{name}.map.scen"
    lengths = np.loadtxt(path, skiprows=1, usecols=8)[::step]
    problems = pbs.read("grid", path)[::step]
    for algorithm in "astar", "jps", None:
        assert pbs.solve_many(problems, algorithm, paths=False).cost == pytest.approx(lengths, abs=0.01)
    assert [pbs.solve(problem).cost for problem in problems] == pytest.approx(lengths, abs=0.01)


@shares
def test_hard_pancake_stacks(data, step):
    path = data / "puzzles/pancake16.csv"
    costs = np.loadtxt(path, delimiter=",", skiprows=1, usecols=2)[::step]
    assert pbs.solve_many(pbs.read("pancake", path)[::step]).cost.tolist() == costs.tolist()


@pytest.mark.parametrize("step", [25, pytest.param(1, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("algorithm", ["mm", "mm0", "mme", "nbs", "bae"])
def test_bidirectional_costs(data, algorithm, step):
    path = data / "movingai/brc202d.map.scen"
    results = pbs.solve_many(pbs.read("grid", path)[::step], algorithm, paths=False)
    assert results.cost == pytest.approx(np.loadtxt(path, skiprows=1, usecols=8)[::step], abs=0.01)
    path = data / "puzzles/pancake16.csv"
    costs = np.loadtxt(path, delimiter=",", skiprows=1, usecols=2)
    rows = np.flatnonzero(costs <= (10 if algorithm == "mm0" and step > 1 else 99))[
        ::step
    ]  # blind, most take gigabytes
    problems = pbs.read("pancake", path)
    assert pbs.solve_many([problems[row] for row in rows], algorithm).cost.tolist() == costs[rows].tolist()


def test_a_map_with_water_and_swamp(data):
    problems = pbs.generate("grid", 40, map=data / "movingai/battleground.map", connectivity=8)
    assert set(pbs.solve_many(problems).status) == {"solved"}


@pytest.mark.parametrize("domain", [*list(FOLDERS)[:3], pytest.param("dockyard", marks=pytest.mark.exhaustive)])
def test_evaluate_runs_on_the_papers_folder(data, command, domain):
    status, output, _ = command("evaluate", domain, data / "paper/input" / FOLDERS[domain])
    assert status == 0
    assert "fitted on 50 problems, tested on 50" in output


@pytest.mark.parametrize(
    ("heuristic", "numbers"),
    [
        ("manhattan", [12, 19, 31, 42, 48, 55, 73, 79, 85, 94]),
        ("linear-conflict", [12, 42, 55, 79]),
        *[pytest.param(name, range(1, 101), marks=pytest.mark.exhaustive) for name in ("manhattan", "pdb")],
    ],
)
def test_korfs_puzzles(data, heuristic, numbers):
    path, rows = data / "puzzles/korf100.csv", np.array(numbers) - 1
    problems = pbs.read("tiles", path, heuristic=heuristic)
    assert problems == pbs.read("tiles", data / "paper/input/fifteenpuzzle/korf100", heuristic=heuristic)
    results = pbs.solve_many([problems[row] for row in rows])
    assert results.cost.tolist() == np.loadtxt(path, delimiter=",", skiprows=1)[rows, -1].tolist()
    assert all(problems[row].replay(result.moves) == result.cost for row, result in zip(rows, results, strict=True))


def test_a_folder_s_statistics_give_its_problems_their_published_costs(tmp_path):
    stacks = pbs.generate("pancake", 3, size=6)
    pbs.write(stacks, tmp_path)
    first, _, third = pbs.solve_many(stacks).cost
    rows = f"\ufeffInstanceID,h*(s),h(s),h*/h\r\n3.0,{third},1.0,1.0,\r\n1,{first:g}\r\n2.0,-1.0,1.0,1.0,\r\n"
    (tmp_path / "basic-statistics.in").write_text(rows, "utf-8", newline="")

    def published(path, **options):
        return [problem.published_cost for problem in pbs.read("pancake", path, **options)]

    assert published(tmp_path) == published(tmp_path, heuristic="gap-1") == [f"{first:g}", "", f"{third}"]
    assert published(tmp_path / "3.in") == [f"{third}"]
    assert published(tmp_path, cost="heavy") == ["", "", ""]
