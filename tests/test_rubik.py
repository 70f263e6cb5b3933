import numpy as np
import oracles
import pytest
from checks import check_every_algorithm

import pbsnumba as pbs

SMALL = {"heuristic": "pdb-small"}
TURNS = list(oracles.Cube([]).turns)
SOLVED = oracles.Cube.SOLVED


def test_turns_move_the_stickers_as_on_a_real_cube():
    random = np.random.default_rng(0)
    assert pbs.rubik("R", **SMALL).text() == "UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB\n"
    for _ in range(30):
        scramble = random.choice(TURNS, 25).tolist()
        problem, stickers = pbs.rubik(scramble, **SMALL), oracles.Cube(scramble).start
        assert problem.text().strip() == stickers
        assert pbs.rubik(stickers, **SMALL).packed_start.tolist() == problem.packed_start.tolist()


def test_against_brute_force():
    random = np.random.default_rng(1)
    settings = [(name, None, 1) for name in (None, "astar", "mm", "mm0", "mme", "nbs", "bae")]
    for length in 0, 1, 2, 3, 3, 3:
        oracle = oracles.Cube(scramble := random.choice(TURNS, length).tolist())
        check_every_algorithm(pbs.rubik(scramble, **SMALL), oracle.optimal_cost(), oracle.replay, settings)


def test_deeper_cubes_cost_what_a_blind_search_says():
    problems = pbs.generate("rubik", 12, depth=8, **SMALL)
    costs = pbs.solve_many(problems, "mm0").cost.tolist()
    assert max(costs) == 8
    for algorithm in "idastar", "idastar-im", "astar", "mm", "nbs", "bae":
        results = pbs.solve_many(problems, algorithm)
        assert [problem.replay(result.moves) for problem, result in zip(problems, results, strict=True)] == costs
    for backward in False, True:
        assert pbs.check(problems[0], max_states=30_000, backward=backward).consistent


def test_a_depth_first_search_skips_redundant_turns():
    (problem,) = pbs.generate("rubik", 1, depth=9, **SMALL)
    result = pbs.solve(problem)
    assert result.generated / result.expanded == pytest.approx(13.35, abs=0.1)  # Korf's branching factor


def test_an_outlook_holds_the_entry_of_every_child():
    for problem in pbs.generate("rubik", 50, depth=15, **SMALL):
        rules, state = problem.space.tree_rules, problem.packed_start
        for move, child in problem.space.children(state, rules):
            assert rules.first_h(rules.outlook(state), move) == rules.corners[rules.patterns(child, child)[0]]


def test_files(tmp_path):
    wanted = [pbs.rubik("R U' F2", **SMALL), pbs.rubik("B L", **SMALL)]
    for text in "R U- F2\nB L\n", "id,scramble,depth\r\n1,R U' F2,3\r\n2,B L,2", "1 R,U',F2\n\n2\tB L \n":
        (tmp_path / "cubes.txt").write_text(text)
        assert pbs.read("rubik", tmp_path / "cubes.txt", **SMALL) == wanted
    pbs.write(wanted, tmp_path / "out")
    assert pbs.read("rubik", tmp_path / "out", **SMALL) == wanted
    (tmp_path / "cubes.txt").write_text("R u X\nB L\n")
    with pytest.raises(pbs.InputError, match="line 1: 'u' is not a turn"):
        pbs.read("rubik", tmp_path / "cubes.txt", **SMALL)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({7: "F", 19: "U"}, "one edge is twisted"),
        ({8: "F", 9: "U", 20: "R"}, "one corner is twisted"),
        ({10: "F", 19: "R"}, "two pieces are swapped"),
        ({9: "F", 20: "R"}, "corner U.. is missing"),
        ({4: "R"}, "centres"),
    ],
)
def test_an_impossible_cube_is_refused(changes, cause):
    with pytest.raises(pbs.InputError, match=cause):
        pbs.rubik("".join(changes.get(place, letter) for place, letter in enumerate(SOLVED)), **SMALL)


@pytest.mark.exhaustive
def test_korfs_databases_and_first_cube(data):
    problem = pbs.read("rubik", data / "puzzles/rubik-korf10.txt")[0]
    rules = problem.space.rules
    assert [round(each.mean(), 3) for each in (rules.corners, rules.first_edges)] == [8.764, 7.668]  # Korf 1997
    scramble = (data / "puzzles/rubik-korf10.txt").read_text().splitlines()[0].replace("-", "'").split()
    assert oracles.Cube(scramble).replay(pbs.solve(problem).moves) == 16
