"""A file's optimal costs are for its problems as the file itself states them."""

import numpy as np
import pytest

import pbsnumba as pbs

STACK, BOARD = "stack,optimal\n1 0 2,1\n", "board,optimal\n1 0 2 3 4 5 6 7 8,1\n"
NAMED_COST = "stack,cost,optimal\n1 0 2,heavy,1\n"
OTHER_GOAL = [0, 2, 3, 1, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("domain", "text", "options", "cause"),
    [
        ("pancake", STACK, {"cost": "heavy"}, "cost"),
        ("pancake", STACK, {"cost": "unit", "size": 3, "heuristic": "gap-1"}, ""),
        ("pancake", "cost: heavy\n" + STACK, {"cost": "heavy"}, ""),
        ("pancake", "cost: heavy\n" + STACK, {"cost": "unit"}, "cost"),
        ("pancake", NAMED_COST, {"cost": "heavy"}, ""),
        ("pancake", NAMED_COST, {"cost": "unit"}, "cost"),
        ("pancake", "3\n1 0 2\n", {"cost": "unit", "size": 3}, ""),
        ("tiles", BOARD, {"cost": "inverse"}, "cost"),
        ("tiles", BOARD, {"goal": OTHER_GOAL}, "goal"),
        ("tiles", BOARD, {"goal": range(9), "size": 3, "cost": "unit"}, ""),
        ("tiles", "goal: 0 2 3 1 4 5 6 7 8\n" + BOARD, {"goal": OTHER_GOAL}, ""),
        ("tiles", "board,optimal\n1 0 2 3 4 5,1\n", {"size": (3, 2)}, ""),
        ("tree", "1\n", {"cost": "edge"}, ""),
    ],
)
def test_an_option_that_changes_a_problem_drops_its_cost(tmp_path, domain, text, options, cause):
    (tmp_path / "1.in").write_text(text)
    if "optimal" not in text:
        (tmp_path / "basic-statistics.in").write_text("1,1\n")
    problems = pbs.read(domain, tmp_path, **options)
    assert problems[0].published_cost == ("" if cause else "1")
    if cause:
        with pytest.raises(pbs.InputError, match=f"{cause}= changes"):
            pbs.measure(problems, costs="published")


@pytest.mark.parametrize(("cost", "published"), [("unit", "5"), ("heavy", "")])
def test_a_folder_of_vacuum_problems(tmp_path, cost, published):
    pbs.write(pbs.generate("vacuum", 1, size=5, dirt=1), tmp_path)
    (tmp_path / "basic-statistics.in").write_text("1,5\n")
    assert pbs.read("vacuum", tmp_path, cost=cost)[0].published_cost == published


def test_a_scenario_s_lengths_are_for_its_own_map(tmp_path):
    def published(name, **options):
        (tmp_path / "a.scen").write_text(f"version 1\n0\t{name}\t3\t2\t0\t0\t2\t0\t2\n")
        return pbs.read("grid", tmp_path / "a.scen", **options)[0].published_cost

    (tmp_path / "far").mkdir()
    for name, row in ("a.map", "..."), ("far/a.map", ".@."), ("far/b.map", "..."):
        (tmp_path / name).write_text(f"type octile\nheight 2\nwidth 3\nmap\n{row}\n...\n")
    np.save(tmp_path / "a.npy", [[1, 2, 1], [1, 1, 1]])
    assert published("a.map", map=tmp_path / "far/a.map") == published("a.map", connectivity=4) == ""
    assert published("a.map", map=np.ones((2, 3), bool), cost="unit", connectivity=8) == "2"
    assert published("b.map", map=tmp_path / "far/b.map") == "2"
    assert published("b.map", map=tmp_path / "far/a.map") == ""
    assert published("a.npy", cost="cell") == "2"
    assert published("a.npy", free=1, cost="unit") == ""


def test_a_run_s_own_cost_function_has_no_published_cost(tmp_path):
    (tmp_path / "a.csv").write_text("stack,optimal\n0 2 1 4 3 5,9\n")
    runs = {"algorithm": "greedy", "cost": ["unit", "heavy"]}
    pbs.run({"problems": {"domain": "pancake", "path": tmp_path / "a.csv"}, "runs": runs}, tmp_path, threads=1)
    assert pbs.report(tmp_path).sets[0].texts["published_cost"].tolist() == [["9"], [""]]


def test_another_reader_s_options_keep_a_folder_s_costs_only_if_the_problem_is_the_same(tmp_path):
    roads = [(0, 1, 2), (1, 2, 3)]
    pbs.write([pbs.graph(roads).problem(0, 2)], tmp_path)
    (tmp_path / "basic-statistics.in").write_text("1,5\n")
    assert pbs.read("graph", tmp_path, graph=roads)[0].published_cost == "5"
    assert pbs.read("graph", tmp_path, graph=[*roads, (0, 2, 1)])[0].published_cost == ""
