"""A user's function as the heuristic of any domain."""

import base64
import json
import math
import re
import zlib

import numpy as np
import oracles
import pytest
from hanoi import Hanoi
from scipy.sparse import csr_array
from small import DOMAINS, RING, optimal_cost, random_walk, small_problem

import pbsnumba as pbs
from pbsnumba.domains import archive
from pbsnumba.guarantees.population import Population
from pbsnumba.kernels.compiling import cache
from pbsnumba.kernels.tools.survey import fill_h
from pbsnumba.search import parcels


def differs(state, goal):
    """1 unless the state fits the goal, in which −1 fits anything. It suits every domain but for several goals."""
    for place in range(len(goal)):
        if goal[place] >= 0 and state[place] != goal[place]:
            return 1
    return 0


def dirt_left(state, goal):
    return (state[2::2] >= 0).sum()


def is_elsewhere(state, goal):
    return state[0] not in goal


def manhattan(state, goal):
    return abs(state[0] - goal[0]) + abs(state[1] - goal[1])


def patchy(state, goal):
    """Admissible, but far from consistent."""
    return manhattan(state, goal) * ((7 * state[0] + state[1]) % 3 == 0)


def with_function(domain):
    return small_problem(domain, heuristic={"vacuum": dirt_left, "graph": is_elsewhere}.get(domain, differs))


@pytest.mark.parametrize("domain", DOMAINS)
def test_every_domain_takes_a_function(domain):
    problem, plain = with_function(domain), small_problem(domain)
    space, states = problem.space, random_walk(plain, 40)
    arguments = space.rules, states, problem.packed_goal, (h := np.empty(len(states)))
    cache.load(fill_h, arguments)(*arguments)
    rows = plain.space.rows(states)
    assert h.tolist() == [space.function.copy(row, plain.goal) for row in rows] == list(map(problem.h, rows))
    assert problem != plain


@pytest.mark.parametrize(("domain", "algorithm"), [("tiles", "idastar"), ("own", "astar")])
def test_a_search_with_a_function_is_optimal(domain, algorithm):
    result = pbs.solve(with_function(domain), algorithm)
    assert result.guarantee == "optimal"
    assert result.cost == small_problem(domain).replay(result.moves) == optimal_cost(domain)


def test_an_inconsistent_function_still_gives_optimal_paths():
    random = np.random.default_rng(0)
    for _ in range(15):
        costs = np.where(random.random((12, 12)) < 0.2, math.inf, random.integers(1, 5, (12, 12)))
        costs[0, 0] = costs[11, 11] = 2
        oracle = oracles.Grid(costs, (0, 0), (11, 11), 4)
        problem, best = pbs.grid(costs, heuristic=patchy).problem((0, 0), (11, 11)), oracle.optimal_cost()
        result = pbs.solve(problem, "astar")
        assert result.cost == best
        assert result.moves is None or oracle.replay(result.moves) == best
    assert not problem.space.traits.consistent
    with pytest.raises(pbs.InputError, match="bae needs heuristics that are known to be consistent"):
        pbs.solve(problem, "bae")


def test_check_and_fit_judge_a_function():
    def doubled(state, goal):
        return 2 * manhattan(state, goal)

    def on_open_ground(function):
        return pbs.generate("grid", 40, map=np.ones((6, 6), bool), heuristic=function)

    verdict = pbs.check(on_open_ground(patchy)[0])
    assert (verdict.exhaustive, verdict.admissible, verdict.consistent) == (True, True, False)
    with pytest.raises(pbs.InputError, match="the heuristic is not admissible"):
        pbs.fit(on_open_ground(doubled), epsilon=0.2, delta=0.2)


TABLE = np.zeros(2)


def from_coordinates(state, goal):
    """One function for many faults, so that one kernel serves. The goal's x picks the fault."""
    fault, distance = goal[0], manhattan(state, goal)
    if fault == 1:
        return -1.0 if distance == 1 else 0.0
    if fault == 2:
        return math.nan if distance == 1 else 0.0
    if fault == 3:
        return distance + 0.5
    if fault == 4:
        return 3.0 * distance
    if fault == 5:
        return math.inf if distance == 0 else 0.0
    return TABLE[state[0]]


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (1, "heuristic returned -1 at [0, 0]"),
        (2, "heuristic returned nan at [1, 0]"),
        (3, "heuristic is 0.5 at the goal [3, 0]"),
        (4, "heuristic is 3 at [3, 0], but a path from there to a goal costs 1"),
        (5, "heuristic is inf at the goal [5, 0]"),
        (6, "out of"),
    ],
)
def test_a_fault_names_the_function_and_the_state(x, cause):
    problem = pbs.grid(np.ones((1, 7), bool), heuristic=from_coordinates).problem((0, 0), (x, 0))
    with pytest.raises(pbs.InputError, match=rf"from_coordinates \(.*, line \d+\): .*{re.escape(cause)}"):
        pbs.solve(problem, "astar")


def changes_its_goal(state, goal):
    goal[0] = 1
    return 0


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda state: 0, "must take two parameters"),
        (lambda state, goal: state, "must return a number"),
        (lambda state, goal: state.nothing, "Numba cannot compile it"),
        (changes_its_goal, "setitem"),
        (len, "must be a plain function"),
        ("nowhere.py:bound", "nowhere.py"),
    ],
)
def test_a_mistake_is_found_as_the_problem_is_made(function, cause):
    with pytest.raises(pbs.InputError, match=cause):
        pbs.pancake([1, 0], heuristic=function)


def test_what_the_rules_know_to_be_unsolvable_stays_so():
    board = pbs.tiles([0, 2, 1, *range(3, 16)], range(16), heuristic=differs)
    result = pbs.solve(board, "idastar")
    assert (result.status, result.reason, result.expanded) == ("unsolvable", "parity", 0)
    split = np.ones((300, 300), bool)
    split[:, 5] = False
    assert pbs.vacuum(split, (0, 0), [(9, y) for y in range(9)], heuristic=dirt_left).start_h == math.inf
    assert pbs.dockyard([[0, 1], [1, 0]], [[0], []], [1], cranes=0, heuristic=differs).start_h == math.inf


def test_a_function_must_be_0_at_each_of_several_goals():
    def first_goal(state, goal):
        return state[0] != goal[0]

    with pytest.raises(pbs.InputError, match=r"heuristic is 1 at the goal \[3\]"):
        pbs.solve(pbs.graph(RING, first_goal).problem(0, [2, 3]))


def test_a_backward_search_asks_for_the_cost_from_the_start():
    """Around a one-way ring, the cost back to the start is far above the cost from it."""

    def around(state, goal):
        return (goal[0] - state[0]) % 9

    ring = pbs.graph(csr_array(np.roll(np.eye(9), 1, axis=1)), around)
    assert [pbs.solve(ring.problem(0, goal), "mm").cost for goal in range(9)] == list(range(9))


def test_a_function_that_misses_its_goal_is_refused_backward():
    def to_the_corner(state, goal):
        return 0 if goal[0] == state[0] > 0 else 9 - state[0]

    city = pbs.grid(np.ones((1, 10), bool), heuristic=to_the_corner)
    for start in 0, 1:  # only at the second is it 0 when the start is the goal
        with pytest.raises(pbs.InputError, match=r"to_the_corner.* must aim at whichever goal it is given"):
            pbs.solve(city.problem((start, 0), (9, 0)), "mm")


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_stored_problem_needs_its_function_again(domain, tmp_path):
    problem, name = with_function(domain), Hanoi if domain == "own" else domain
    function, own = problem.space.function, Hanoi if domain == "own" else None
    pbs.write([problem], tmp_path)
    assert pbs.read(name, tmp_path, heuristic=function.copy) == [problem]
    with pytest.raises(pbs.InputError, match=rf"1\.in: its heuristic is your function {function}.* heuristic="):
        pbs.read(name, tmp_path)
    packed = archive.pack([problem])
    assert archive.unpack(problem.domain, packed, own, function.copy) == [problem]
    with pytest.raises(pbs.InputError, match="pass it to load as heuristic="):
        archive.unpack(problem.domain, packed, own)


def test_a_cubes_text_needs_its_function_again():
    cube = with_function("rubik")
    assert pbs.rubik(cube.text(), heuristic=differs) == cube
    with pytest.raises(pbs.InputError, match="your function differs"):
        pbs.rubik(cube.text())


@pytest.fixture
def reference(tmp_path):
    """FILE.py:NAME, for a file that leaves a trace when it is run."""
    lines = [f"open({str(tmp_path / 'trace')!r}, 'w').close()", "def bound(state, goal):", "    return 0"]
    (tmp_path / "mine.py").write_text("\n".join(lines))
    return f"{tmp_path / 'mine.py'}:bound"


@pytest.mark.parametrize("domain", DOMAINS[:-1])
def test_a_name_in_a_file_is_never_run(domain, reference, tmp_path):
    problem = small_problem(domain)
    (path,) = pbs.write([problem], tmp_path / "problems")
    path.write_text(re.sub("heuristic:.*\n", "", path.read_text()) + f"heuristic: {reference}\n")
    with pytest.raises(pbs.InputError):
        pbs.read(domain, path)
    files = json.loads(zlib.decompress(base64.b64decode(archive.pack([problem]))))
    files["problems"][0][2]["heuristic"] = reference
    with pytest.raises(pbs.InputError, match="not the name of a built-in heuristic"):
        archive.unpack(domain, base64.b64encode(zlib.compress(json.dumps(files).encode())).decode())
    assert not (tmp_path / "trace").exists()


def test_the_command_takes_a_reference(command, reference, tmp_path):
    assert (
        command("generate", "pancake", "--output", "stacks", "--count", 1, "--size", 4, "--heuristic", reference)[0]
        == 0
    )
    assert pbs.read("pancake", tmp_path / "stacks", heuristic=reference)[0].start_h == 0
    assert pbs.read("pancake", tmp_path / "stacks", heuristic="gap")[0].start_h > 0
    assert "your function bound" in command("solve", "pancake", "stacks")[2]


def test_maps_and_domains_hand_their_function_on(tmp_path):
    city, roads = pbs.grid(np.ones((3, 3), bool), heuristic=manhattan), pbs.graph(RING, differs)
    pbs.write([pbs.graph(RING).problem(0, 1)], tmp_path)
    heirs = [
        city.problems([(0, 0)], [(1, 1)])[0],
        pbs.grid(city, 8).problem((0, 0), (1, 1)),
        *pbs.generate("grid", 1, map=city),
        roads.problems([0], [1])[0],
        *pbs.generate("graph", 1, graph=roads),
        *pbs.read("graph", tmp_path, graph=roads),
        *pbs.generate(pbs.domain(Hanoi(3), heuristic=differs), 1),
    ]
    assert all(problem.space.kind["heuristic"].startswith("function ") for problem in heirs)
    assert heirs[0].space.base.free.all()
    assert pbs.grid(city, heuristic="landmarks").problem((0, 0), (1, 1)).space.is_trusted


def test_a_class_keeps_its_own_option_named_heuristic():
    class Choosy(Hanoi):
        def __init__(self, heuristic=""):
            self.disks = len(heuristic)

    assert len(pbs.generate(Choosy, 1, heuristic="a:b")[0].start) == 3


def test_a_model_knows_its_function_and_opens_without_it(tmp_path, monkeypatch):
    def trips(**options):
        return pbs.generate("grid", 40, map=np.ones((6, 6), bool), **options)

    pbs.fit(trips(heuristic=patchy), epsilon=0.2, delta=0.2, method="h-ratio").save(tmp_path / "model.json")
    model = pbs.load(tmp_path / "model.json")
    assert not model.needs_refit
    assert model.solve(trips(heuristic=patchy)[0]).cost < math.inf
    with pytest.raises(pbs.InputError, match="its heuristic is manhattan, not function patchy"):
        model.solve(trips()[0])
    monkeypatch.setitem(globals(), "manhattan", differs)
    with pytest.raises(pbs.InputError, match="its heuristic digest is"):
        model.solve(trips(heuristic=patchy)[0])


def test_a_model_of_an_own_domain_refuses_another_heuristic():
    with pytest.raises(pbs.InputError, match="its heuristic is function differs, not the domain's own"):
        Population.of([small_problem("own")]).check([with_function("own")])


def test_a_function_under_another_python_cannot_be_compared():
    problems = [with_function("pancake")]
    population = Population.of(problems)
    assert population.check(problems) is True
    population.options["heuristic digest"] = ["py314_0123456789ab"]
    assert population.check(problems) is False


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_function_travels_in_a_parcel(domain):
    problem = with_function(domain)
    (space,) = parcels.unpack(parcels.Packer().pack([problem.space], True), math.inf)
    assert space.kind == problem.space.kind
    assert pbs.Problem(space, problem.packed_start, problem.packed_goal).start_h == problem.start_h


def test_a_graph_travels_once_for_problems_with_several_goals():
    roads = pbs.graph(pbs.generate("graph", 1, size=500)[0].space, is_elsewhere)
    bundle = parcels.Packer().pack([roads.problem(0, [1, goal]).space for goal in (2, 3)], True)
    assert len(bundle.parcels) == 1
    assert len(bundle.spaces) < 1000
    assert [space.fixed_goal_row.tolist() for space in parcels.unpack(bundle, math.inf)] == [[1, 2], [1, 3]]
