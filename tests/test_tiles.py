import itertools
import math

import numpy as np
import oracles
import pytest
from checks import check_every_algorithm

import pbsnumba as pbs
from pbsnumba import machine
from pbsnumba.domains import pattern_database

COSTS = ["unit", "heavy", "sqrt", "inverse"]
HEURISTICS = ["manhattan", "linear-conflict", "pdb"]


def start_h(boards, **options):
    return pbs.solve_many([pbs.tiles(board, **options) for board in boards], "idastar", expansion_limit=0).start_h


def scrambled(oracle, steps, random):
    state = oracle.goal
    for _ in range(steps):
        children = [child for _, _, child in oracle.successors(state)]
        state = children[random.integers(len(children))]
    return state


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize(("size", "goal"), [((3, 2), range(6)), ((2, 4), [3, 1, 7, 4, 2, 0, 6, 5])])
def test_every_heuristic_against_brute_force(size, goal, cost):
    oracle = oracles.Tiles(goal, size[0], goal, cost)
    true = oracle.costs_from_goal()
    boards = list(true)[:: len(true) // 300]
    edges = [(board, step, child) for board in boards for _, step, child in oracle.successors(board)]
    found = {}
    for name in HEURISTICS:
        options = {"goal": list(goal), "size": size, "cost": cost, "heuristic": name}
        h, child_h = (start_h([edge[end] for edge in edges], **options) for end in (0, 2))
        assert (h <= np.array([true[board] for board, _, _ in edges]) + 1e-9).all()
        assert name == "pdb" or (h <= np.array([step for _, step, _ in edges]) + child_h + 1e-9).all()
        found[name] = h
        costs = pbs.solve_many([pbs.tiles(board, **options) for board in boards[::10]], "idastar-cr").cost
        assert costs == pytest.approx([true[board] for board in boards[::10]])
    for name in HEURISTICS[1:]:
        assert (found[name] >= found["manhattan"] - 1e-9).all()
        assert found[name].mean() > found["manhattan"].mean()


def test_a_database_holds_the_least_moves_of_its_tiles():
    """With one group, it is the true cost. With two, each is a puzzle in which the other tiles move for free."""
    true = oracles.Tiles(range(6), 3, range(6)).costs_from_goal()
    assert start_h(true, size=(3, 2), heuristic="pdb").tolist() == list(true.values())
    sums = {}
    for group in (1, 2, 3), (4, 5, 6, 7):
        oracle, least = oracles.Tiles(range(8), 4, range(8)), {}
        oracle.cost = lambda tile, group=group: int(tile in group)
        oracle.goal = tuple(tile if tile in (0, *group) else -1 - tile for tile in range(8))
        for state, moves in abstract_costs(oracle).items():
            pattern = tuple(map(state.index, group))
            least[pattern] = min(moves, least.get(pattern, 99))
        for board in itertools.islice(oracles.Tiles(range(8), 4, range(8)).costs_from_goal(), 0, None, 67):
            sums[board] = sums.get(board, 0) + least[tuple(map(board.index, group))]
    assert start_h(sums, size=(4, 2), heuristic="pdb").tolist() == list(sums.values())


def abstract_costs(oracle):
    """The other tiles are all alike, so both parities of their order count."""
    others = [cell for cell, tile in enumerate(oracle.goal) if tile < 0]
    costs = oracle.costs_from_goal()
    swapped = list(oracle.goal)
    swapped[others[0]], swapped[others[1]] = swapped[others[1]], swapped[others[0]]
    oracle.goal = tuple(swapped)
    return costs | oracle.costs_from_goal()


@pytest.mark.parametrize(
    ("goal", "is_mirrored"), [(range(9), True), ([1, 2, 3, 4, 5, 6, 7, 8, 0], True), ([1, 0, *range(2, 9)], False)]
)
def test_the_reflection_is_looked_up_only_where_it_is_the_same_puzzle(goal, is_mirrored):
    problems = pbs.generate("tiles", 60, size=3, goal=list(goal), heuristic="pdb")
    assert problems[0].space.rules.databases.views == 1 + is_mirrored
    plain = pbs.solve_many([pbs.tiles(problem.start, list(goal)) for problem in problems], "idastar")
    results = pbs.solve_many(problems, "idastar")
    assert results.cost.tolist() == plain.cost.tolist()
    assert results.expanded.sum() < plain.expanded.sum() / 4
    assert pbs.tiles(range(9), cost="heavy", heuristic="pdb").space.rules.databases.views == 1


@pytest.mark.parametrize(("cost", "heuristic"), [("unit", "manhattan"), ("inverse", "manhattan"), ("heavy", "pdb")])
def test_every_best_first_algorithm(cost, heuristic):
    random = np.random.default_rng(0)
    for _ in range(8):
        board, goal = random.permutation(6).tolist(), random.permutation(6).tolist()
        oracle = oracles.Tiles(board, 2, goal, cost)
        problem = pbs.tiles(np.reshape(board, (3, 2)), goal, cost=cost, heuristic=heuristic)
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay)


@pytest.mark.parametrize("heuristic", HEURISTICS[:2])
@pytest.mark.parametrize("size", [(4, 4), (5, 3), (4, 5), (5, 5)])
def test_large_boards(size, heuristic):
    random, goal = np.random.default_rng(1), [*range(1, math.prod(size)), 0]
    for _ in range(5):
        oracle = oracles.Tiles(scrambled(oracles.Tiles(goal, size[0], goal), 11, random), size[0], goal)
        problem = pbs.tiles(oracle.start, goal, size=size, heuristic=heuristic)
        result = pbs.solve(problem)
        assert result.cost == oracle.replay(result.moves) == problem.replay(result.moves) == oracle.optimal_cost()
        assert result.path[[0, -1]].tolist() == [list(oracle.start), goal]


def linear_conflict(board, width, goal, cost):
    """By its definition: from each line, the cheapest tiles that leave the rest in order."""
    places = [{tile: divmod(cell, width) for cell, tile in enumerate(each) if tile} for each in (board, goal)]
    now, home = places
    total = sum(cost(tile) * abs(now[tile][axis] - home[tile][axis]) for tile in now for axis in (0, 1))
    for axis, line in itertools.product((0, 1), range(5)):
        tiles = [tile for tile in now if now[tile][axis] == home[tile][axis] == line]
        stay = (kept for size in range(6) for kept in itertools.combinations(tiles, size))
        in_order = (kept for kept in stay if sorted(kept, key=home.get) == list(kept))
        total += 2 * min(sum(cost(tile) for tile in tiles if tile not in kept) for kept in in_order)
    return total


@pytest.mark.parametrize("size", [(4, 4), (3, 5), (5, 4), (5, 5)])
def test_linear_conflict_is_its_definition_after_every_move(size):
    """A pass under a bound expands just the nodes within it, so its count depends on every child's h."""
    random = np.random.default_rng(2)
    goal = random.permutation(math.prod(size)).tolist()
    oracle = oracles.Tiles(goal, size[0], goal, "heavy")

    def count(state, parent, left):
        if linear_conflict(state, size[0], goal, oracle.cost) > left:
            return 0
        return 1 + sum(count(to, state, left - step) for _, step, to in oracle.successors(state) if to != parent)

    for _ in range(3):
        board = scrambled(oracle, 400, random)
        problem = pbs.tiles(board, goal, size=size, cost="heavy", heuristic="linear-conflict")
        assert problem.start_h == linear_conflict(board, size[0], goal, oracle.cost)
        bound, expanded = pbs.solve(problem, "idastar", expansion_limit=1000).iterations[-2]
        assert expanded == count(board, None, bound)


@pytest.mark.parametrize(("size", "goal"), [(3, None), (3, [*range(1, 9), 0]), ((4, 3), None), ((2, 5), None)])
def test_the_patterns_that_a_state_carries_are_those_of_its_board(size, goal):
    problem, random = pbs.generate("tiles", 1, size=size, goal=goal, heuristic="pdb")[0], np.random.default_rng(3)
    space, state = problem.space, problem.packed_start
    for _ in range(200):
        children = space.children(state, space.rules)
        state = children[random.integers(len(children))][1]
        assert state.tolist() == space.pack(space.unpack(state[None])[0]).tolist()


@pytest.mark.parametrize("algorithm", [None, "idastar", "bts", "astar", "dijkstra"])
@pytest.mark.parametrize("side", [4, 5])
def test_odd_parity_is_unsolvable_at_once(side, algorithm):
    result = pbs.solve(pbs.tiles([0, 2, 1, *range(3, side**2)], range(side**2)), algorithm)
    assert (result.status, result.guarantee, result.expanded) == ("unsolvable", "optimal", 0)


def test_exactly_the_reachable_boards_are_solvable():
    goal = [4, 0, 2, 5, 1, 3]
    reachable = oracles.Tiles(goal, 2, goal).costs_from_goal()
    boards = list(itertools.permutations(range(6)))
    assert np.isfinite(start_h(boards, goal=goal, size=(2, 3))).tolist() == [board in reachable for board in boards]


def test_a_model_of_tiles_keeps_its_options(tmp_path):
    options = {"size": 3, "cost": "heavy", "heuristic": "pdb", "goal": [*range(1, 9), 0]}
    sample = pbs.measure(pbs.generate("tiles", 100, **options))
    sample.save(tmp_path / "sample.json")
    model = pbs.fit(pbs.load(tmp_path / "sample.json"))
    model.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json") == model == pbs.fit(sample)
    assert model.validate(pbs.generate("tiles", 100, 1, **options)).holds
    with pytest.raises(pbs.InputError, match="its goal is 0 1 2"):
        model.solve(pbs.tiles(range(9), cost="heavy", heuristic="pdb"))


@pytest.fixture
def fresh_h(tmp_path, monkeypatch):
    """Return h for some boards, as a new process would with its databases in `tmp_path`."""
    pbs.solve(pbs.tiles(range(9), heuristic="pdb"), "idastar")  # compiles into the usual cache
    monkeypatch.setenv("PBSNUMBA_CACHE", str(tmp_path))

    def find():
        from pbsnumba.domains.tiles.space import _board

        monkeypatch.setattr(pattern_database, "_open", {})
        _board.cache_clear()
        return [problem.start_h for problem in pbs.generate("tiles", 20, size=3, heuristic="pdb")]

    return find


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data + b"\0",
        lambda data: data[:99] + b"\x63" + data[100:],
    ],
)
def test_a_damaged_database_is_built_again(fresh_h, tmp_path, damage):
    expected, (path, other) = fresh_h(), sorted(tmp_path.glob("patterns/*.pdb"))
    whole, untouched = path.read_bytes(), other.stat().st_mtime_ns
    for content in damage(whole), other.read_bytes():
        path.unlink()
        path.write_bytes(content)
        assert fresh_h() == expected
        assert (path.read_bytes(), other.stat().st_mtime_ns) == (whole, untouched)


def test_a_database_that_others_could_have_changed_is_not_used(fresh_h, tmp_path):
    expected, path = fresh_h(), next(tmp_path.glob("patterns/*.pdb"))
    path.chmod(0o666)
    assert fresh_h() == expected
    assert not path.stat().st_mode & 0o022
    path.parent.chmod(0o777)
    with pytest.warns(UserWarning, match="other users can write to"):
        assert fresh_h() == expected
    assert not any(path.is_relative_to(tmp_path) for path in pattern_database._open)


def test_a_database_is_mapped_or_else_kept_in_memory(fresh_h, tmp_path):
    (tmp_path / "patterns").write_text("in the way")
    expected = fresh_h()
    (tmp_path / "patterns").unlink()
    assert fresh_h() == expected
    assert all(isinstance(table.base.base, np.memmap) for table in pattern_database._open.values())


def test_a_database_too_large_for_the_machine_is_refused(fresh_h, monkeypatch):
    monkeypatch.setattr(machine, "_SURELY_FREE", 0)
    monkeypatch.setattr(machine, "spare_memory", lambda: 1000)
    with pytest.raises(pbs.InputError, match="less is free"):
        fresh_h()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pbs.tiles([1, 1, 2, 0]), "tile 1 is repeated"),
        (lambda: pbs.tiles([1, 2, 3, 4]), "0 for the blank"),
        (lambda: pbs.tiles(range(6)), "make no square"),
        (lambda: pbs.tiles(range(36)), "from 2 to 5"),
        (lambda: pbs.tiles([[0, 1, 2]]), "from 2 to 5"),
        (lambda: pbs.tiles(range(9), goal=range(4)), "the goal has 4 tiles, but the size is 3 × 3"),
        (lambda: pbs.tiles(range(9), cost="square"), "unknown cost"),
        (lambda: pbs.generate("tiles", 1, heuristic="manhatan"), "did you mean manhattan"),
        (lambda: pbs.tree([1, 2]), "1, 20 or 100"),
        (lambda: pbs.generate("tree", 1, depth=31), "depth"),
        (lambda: pbs.generate("vacuum", 1, maze=True, walls=0.2), "cannot go with walls"),
    ],
)
def test_bad_values(call, cause):
    with pytest.raises(pbs.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0 1 2 3\n0 1 2\n", {}, "line 2: the row has 3 numbers"),
        ("0 1 2 3\n0 1 2 2\n", {}, "line 2: tile 2 is repeated"),
        ("0 1 2 3 4 5 6 7 8 9\n", {}, "line 1: .* make no square"),
        ("15\n0 1 2\n", {}, "line 2: expected 16 tiles"),
        ("15\n", {}, "line 1: expected 16 tiles"),
        ("7\n0 1 2\n", {}, "line 1: 7 tiles make no square"),
        ("99999 99999\n0 1 2\n", {}, "line 1: the board's width"),
        ("2 2\n0 1 2 3\n0 1 2 3\n", {"goal": [1, 2, 3, 0]}, "another goal"),
        ("2 2\n0 1 2 3\n", {"size": 3}, "but size is"),
        ("1 2 0\n4 5 3\n", {"size": (2, 3)}, "line 1: the board is 3 × 2, but size is"),
    ],
)
def test_bad_files(tmp_path, text, options, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(pbs.InputError, match=cause):
        pbs.read("tiles", tmp_path / "a.txt", **options)


@pytest.mark.parametrize("size", [(3, 2), (4, 4), (5, 5)])
def test_a_long_file_gives_the_problems_that_the_constructor_does(tmp_path, size):
    boards = np.random.default_rng(0).permuted(np.tile(np.arange(size[0] * size[1]), (5000, 1)), axis=1)
    np.savetxt(tmp_path / "a.txt", boards, "%d")
    found = pbs.read("tiles", tmp_path / "a.txt", size=size, goal="snail")
    for problem, board in zip(found[::50], boards[::50], strict=True):
        wanted = pbs.tiles(board, "snail", size=size)
        assert [*problem.packed_start, *problem.packed_goal] == [*wanted.packed_start, *wanted.packed_goal]
    boards[4500, :2] = 1
    np.savetxt(tmp_path / "a.txt", boards, "%d")
    with pytest.raises(pbs.InputError, match="line 4501: tile 1 is repeated"):
        pbs.read("tiles", tmp_path / "a.txt", size=size, goal="snail")


def test_the_command_takes_the_options(command):
    assert command("generate", "tiles", "-n", 2, "-o", "b", "--size", "3x2", "--goal", "1,2,3,4,5,0")[0] == 0
    assert pbs.read("tiles", "b") == pbs.generate("tiles", 2, size=(3, 2), goal=[1, 2, 3, 4, 5, 0])
    line = command("solve", "tiles", "b/1.in", "--cost", "heavy", "--algorithm", "bts", "--json")[1]
    assert f'"cost": {pbs.solve(pbs.read("tiles", "b", cost="heavy")[0]).cost}' in line
    assert '"iterations": [[' in line
    assert command("generate", "vacuum", "-n", 1, "-o", "m", "--size", 9, "--maze", "true")[0] == 0
    assert pbs.read("vacuum", "m") == pbs.generate("vacuum", 1, size=9, maze=True)


@pytest.mark.parametrize(
    ("text", "options", "cost"),
    [
        ("2 3\n1 2 0\n4 5 3\n", {"goal": [1, 2, 3, 4, 5, 0]}, 1),
        ("3 2\n1 2 0\n4 5 3\n", {"goal": "blank-last"}, 1),
        ("3 2\n1 2\n3 4\n0 5\n", {"goal": "blank-last"}, 1),
        ("2 3\n1 2\n3 4\n0 5\n", {"goal": "blank-last"}, 1),
        ("2 3\n1 2 0\n4 5 3\n\n1 2 3\n4 5 0\n", {"size": (3, 2)}, 1),
        ("# a comment\n3\n1 2 3 # top\n8 4 0\n7 6 5\n", {"goal": "snail"}, 1),
        ("4\n1 2 3 4\n12 13 14 5\n11 15 0 6\n10 9 8 7\n", {"goal": "snail"}, 1),
        ("3\n1 0\n2 3\n", {}, 1),
        ("0,1,2\n3,4,5\n", {}, 0),
        ("0,1,2\n1,0,2\n3,4,5\n", {"header": True}, 1),
        ("goal: snail\n1 2 3 8 4 0 7 6 5\n", {}, 1),
        ("board,goal\n1 2 0 3,1 2 3 0\n", {}, 1),
    ],
)
def test_forms_of_a_file(tmp_path, text, options, cost):
    (tmp_path / "a.txt").write_text(text)
    assert pbs.solve_many(pbs.read("tiles", tmp_path / "a.txt", **options)).cost.tolist() == [cost]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("blank-last", [[1, 2, 3], [4, 5, 0]]),
        ("snail", [[1, 2, 3], [0, 5, 4]]),
        ("snail", [[1, 2], [0, 3], [5, 4]]),
        ("snail", [[1, 2, 3, 4, 5], [16, 17, 18, 19, 6], [15, 24, 0, 20, 7], [14, 23, 22, 21, 8], [13, 12, 11, 10, 9]]),
    ],
)
def test_named_goals(name, rows):
    assert pbs.tiles(rows, name) == pbs.tiles(rows, rows)


@pytest.mark.filterwarnings("error")
def test_a_board_meant_for_the_other_goal_says_so_once(tmp_path):
    last = [*range(1, 16), 0]
    with pytest.warns(UserWarning, match='can reach goal="blank-last"'):
        pbs.tiles(last)
    for name in "a.txt", "b.txt":
        (tmp_path / name).write_text(f"{' '.join(map(str, last))}\n" * 3)
    with pytest.warns(UserWarning, match='a.txt, line 1: .* can reach goal="blank-last"') as notes:
        pbs.read("tiles", tmp_path)
    assert [note.filename for note in notes] == [__file__]
    assert pbs.solve(pbs.tiles(last, range(16))).status == "unsolvable"  # its goal was chosen
    assert pbs.solve(pbs.tiles([2, 1, *range(3, 9), 0])).status == "unsolvable"  # it reaches neither
