import functools
import textwrap

import numpy as np
import oracles
import pytest
from checks import check_every_algorithm

import pbsnumba as pbs

SMALL = {"heuristic": "pdb-small"}
TURNS = list(oracles.Cube([]).turns)
SOLVED = oracles.Cube.SOLVED


def facelets(problem):
    return problem.text().splitlines()[0]


def test_turns_move_the_stickers_as_on_a_real_cube():
    random = np.random.default_rng(0)
    assert facelets(pbs.rubik("R", **SMALL)) == "UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB"
    for _ in range(30):
        scramble = random.choice(TURNS, 25).tolist()
        problem, stickers = pbs.rubik(scramble, **SMALL), oracles.Cube(scramble).start
        assert facelets(problem) == stickers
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


def test_a_word_holds_the_entry_of_every_child():
    for problem in pbs.generate("rubik", 50, depth=15, **SMALL):
        rules, state = problem.space.tree_rules, problem.packed_start
        for move, child in problem.space.children(state, rules):
            assert rules.first_h(rules.child_entries(state), move) == rules.corners[rules.patterns(child, child)[0]]


def test_files(tmp_path):
    wanted = [pbs.rubik("R U' F2", **SMALL), pbs.rubik("B L", **SMALL)]
    for text in "R U- F2\nB L\n", "id,scramble,depth\r\n1,R U' F2,3\r\n2,B L,2", "1 R,U',F2\n\n2\tB L \n":
        (tmp_path / "cubes.txt").write_text(text)
        assert pbs.read("rubik", tmp_path / "cubes.txt", **SMALL) == wanted
    pbs.write(wanted, tmp_path / "out")
    assert pbs.read("rubik", tmp_path / "out", **SMALL) == wanted
    (tmp_path / "cubes.txt").write_text("R u X\nB L\n")
    with pytest.raises(pbs.InputError, match="line 1: 'X' is not a turn"):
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


def sticker_moves():
    """Build every other turn from face turns and two rotations, by the identities that cubers know."""
    u, r, f, d, left, b = np.arange(54).reshape(6, 3, 3)
    moves = {face: oracles.Cube([]).turns[face] for face in "URFDLB"}
    moves["x"] = np.ravel([f, np.rot90(r, -1), d, np.rot90(b, 2), np.rot90(left), np.rot90(u, 2)])
    moves["y"] = np.ravel([np.rot90(u, -1), b, r, np.rot90(d), f, left])
    identities = {"z": "xyxxx", "M": "RLLLxxx", "E": "UDDDyyy", "S": "FFFBz"}
    identities |= {"r": "Lx", "l": "Rxxx", "u": "Dy", "d": "Uyyy", "f": "Bz", "b": "Fzzz"}
    for name, steps in identities.items():
        moves[name] = functools.reduce(lambda done, step: done[moves[step]], steps, np.arange(54))
    return moves | {f"{face}w": moves[face.lower()] for face in "URFDLB"}


def test_wide_turns_slices_and_rotations_move_the_stickers_as_on_a_real_cube():
    random, moves = np.random.default_rng(0), sticker_moves()
    quarters = {"": 1, "1": 1, "2": 2, "2'": 2, "3": 3, "'": 3, "3'": 1}
    for _ in range(100):
        scramble = list(zip(random.choice(list(moves), 12), random.choice(list(quarters), 12), strict=True))
        stickers = np.array(list("WRGYOB")).repeat(9)
        for name, amount in scramble:
            for _ in range(quarters[amount]):
                stickers = stickers[moves[name]]
        colours = "".join(stickers)
        problem = pbs.rubik(random.choice([" ", ""]).join(name + amount for name, amount in scramble), **SMALL)
        assert facelets(problem) == colours.translate(str.maketrans(colours[4::9], "URFDLB"))
        assert pbs.rubik(colours, **SMALL) == problem


@pytest.mark.parametrize(
    ("scramble", "cost"),
    {"R2' U": 2, "R3 U1": 2, "(R U R' U')": 4, "Rw": 1, "r": 1, "M2": 2, "y R": 1, "(R U R' U')6": 0}.items(),
)
def test_notation(scramble, cost):
    assert pbs.solve(pbs.rubik(scramble, **SMALL)).cost == cost


def test_a_group_may_be_repeated_and_undone():
    assert pbs.rubik("F ((R U2)2 D)'", **SMALL) == pbs.rubik("F D' U2 R' U2 R'", **SMALL)


def test_an_x_after_a_group_repeats_it():
    for times in 2, 3, 6, 12:
        assert pbs.rubik(f"(R2 U)x{times}", **SMALL) == pbs.rubik("R2 U " * times, **SMALL)
    assert pbs.rubik("(R U)x F", **SMALL) == pbs.rubik("R U x F", **SMALL)
    with pytest.raises(pbs.InputError, match="could repeat the group or rotate the cube"):
        pbs.rubik("(R2 U2) x3", **SMALL)


@pytest.mark.parametrize("scramble", [[], ["R", "U'", "F2"]])
def test_facelets_in_any_form(tmp_path, scramble):
    letters, wanted = oracles.Cube(scramble).start, pbs.rubik(scramble, **SMALL)
    names = dict(zip("URFDLB", ["white", "red", "green", "yellow", "orange", "blue"], strict=True))
    numbers = wanted.start
    arrays = [list(letters), np.array(list(letters)), numbers, numbers.reshape(6, 3, 3), numbers + 1.0]
    texts = [" ".join(letters), ",".join(letters), letters.lower(), " ".join(map(names.get, letters))]
    texts += [letters.translate(str.maketrans("URFDLB", "FLDBRU")), " ".join(textwrap.wrap(letters, 9))]
    texts += [",".join(map(str, numbers)), "".join(map(str, numbers))]
    for form in arrays + texts:
        assert pbs.rubik(form, **SMALL) == wanted
    for text in texts:
        (tmp_path / "a.csv").write_text(f"{text}\n7,{text}\n")
        assert pbs.read("rubik", tmp_path / "a.csv", **SMALL) == [wanted] * 2


@pytest.mark.parametrize(
    ("text", "scrambles"),
    [
        ("M2 E2 S2\nR U\n", ["M2 E2 S2", "R U"]),
        ("RUR'U'\nR U\n", ["R U R' U'", "R U"]),
        ("Rw\nx\n", ["L", ""]),
        ("Scrambles by Ann\nsep=;\nid;moves;scramble\n1;U' R';R U\n", ["R U"]),
        ("# warm-up\nR U # two turns\n", ["R U"]),
        (",0\n0,R U\n1,F\n", ["R U", "F"]),
    ],
)
def test_no_row_of_a_file_is_lost(tmp_path, text, scrambles):
    (tmp_path / "a.txt").write_text(text)
    found = pbs.read("rubik", tmp_path / "a.txt", **SMALL)
    assert pbs.solve_many(found).cost.tolist() == [pbs.solve(pbs.rubik(each, **SMALL)).cost for each in scrambles]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("RUQ'\nR U\n", "is not a turn"),
        ("m2 e2 s2\nR U\n", "is not a turn"),
        ("Ri Ui\nR U\n", "is not a turn"),
        ("(R U\n", "never closed"),
        ("R U)\n", "is not a turn"),
        ("((R U)99)99\n", "number of turns"),
        (" ".join(SOLVED[1:]), "there are 53 facelets"),
        ("G" + SOLVED[1:], "none of the centres"),
        ("\n".join(" ".join(face * 9) for face in "URFDLB"), "must be on one line"),
    ],
)
def test_a_row_that_could_be_a_cube_is_refused_rather_than_skipped(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(pbs.InputError, match=f"line 1: .*{cause}"):
        pbs.read("rubik", tmp_path / "a.txt", **SMALL)


def test_a_cubes_text_makes_the_same_cube():
    cube = pbs.rubik("R U2 F'", heuristic="pdb-small")
    assert pbs.rubik(cube.text()) == pbs.rubik(cube.text(), heuristic="pdb-small") == cube
