"""A slip in a user's domain is an error that says where, and never a wrong result."""

import copy
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hanoi import Hanoi

import pbsnumba as pbs
from pbsnumba.domains.own.snapshot import snapshot_of
from pbsnumba.guarantees.population import Population
from pbsnumba.kernels.compiling import fits, jit
from pbsnumba.search import parcels

STORED = Path(__file__).parent / "stored"


class Network:
    """Any small graph, so that one compiled class can hold every fault. Move m goes to node m."""

    dtype = np.int8

    def __init__(self, edges, h, *, drift=0, reach=0, step=0, is_back=False, **declared):
        self.costs = np.full((len(h), len(h)), -1)
        for (source, target), cost in edges.items():
            self.costs[(target, source) if is_back else (source, target)] = cost
        self.h, self.drift, self.reach, self.step = np.array(h), drift, reach, step
        vars(self).update(declared)

    def degree(self, state):
        return len(self.h)

    def allows(self, state, last, move):
        return self.costs[state[0], move] >= 0

    def cost(self, state, move):
        return self.costs[state[0], move]

    def apply(self, state, move, child):
        child[self.reach] = move
        child[1] = state[1] + self.step

    def is_goal(self, state, goal):
        return state[0] == len(self.h) - 1

    def heuristic(self, state, goal):
        return self.h[state[0]] if goal[0] == len(self.h) - 1 else 0

    def child_heuristic(self, state, h, move, child, goal):
        return self.heuristic(child, goal) + self.drift * (move == 1)


def pose(edges, h, **options):
    return pbs.domain(Network(edges, h, **options)).problem([0, 0], [len(h) - 1, 0])


CHAIN = {(0, 1): 1, (1, 2): 1, (2, 3): 1}
BOTH_WAYS = CHAIN | {(target, source): cost for (source, target), cost in CHAIN.items()}


@pytest.mark.parametrize("algorithm", ["astar", "idastar"])
@pytest.mark.parametrize(
    ("h", "options", "message"),
    [
        ([0] * 4, {"reach": 2}, r"Network.apply \(.*safety.py, line \d+\): an index is out of bounds"),
        ([0] * 4, {"reach": -3}, "Network.apply .* out of bounds"),
        ([0] * 4, {"step": 100}, "Network.apply .* does not fit the type"),
        ([0] * 4, {"step": 2**63 - 1}, "Network.apply .* does not fit the type"),
        ([15, 10, 5, 0], {}, r"heuristic is 5 at \[2, 0\], but a path from there to a goal costs 1"),
        ([3, 1, 0, 0], {"consistent": True}, r"falls from 3 at \[0, 0\] to 1 at \[1, 0\], along a move that costs 1"),
        ([0, 2, 1, 0], {"consistent": True, "reversible": True}, r"rises from 0 at \[0, 0\] to 2 at \[1, 0\]"),
        ([0] * 4, {"drift": 1}, r"child_heuristic has led to 1 at \[1, 0\], but heuristic gives 0"),
        ([0] * 4, {"min_cost": 2}, r"cost returned 1 at \[0, 0\].* min_cost, 2"),
    ],
)
def test_a_slip_is_named(h, options, message, algorithm):
    with pytest.raises(pbs.InputError, match=message):
        pbs.solve(pose(CHAIN, h, **options), algorithm)


def test_a_false_claim_of_consistency_names_the_edge():
    edges, h = {(0, 1): 1, (1, 2): 1, (0, 2): 10, (2, 3): 10}, [0, 11, 0, 0]
    for algorithm in None, "wastar":
        with pytest.raises(pbs.InputError, match=r"falls from 11 at \[1, 0\] to 0 at \[2, 0\]"):
            pbs.solve(pose(edges, h, consistent=True), algorithm, epsilon=0.1)
    assert pbs.solve(pose(edges, h), epsilon=0.1).cost == 12


def test_a_false_claim_of_reversibility_names_the_move():
    assert pbs.solve(pose(BOTH_WAYS, [0] * 4, reversible=True), "nbs").cost == 3
    for extra, move in ({(0, 3): 2}, "[0, 0] to [3, 0]"), ({(3, 2): 5}, "[2, 0] to [3, 0]"):
        with pytest.raises(pbs.InputError, match=re.escape(f"from {move} has no reverse of its cost")):
            pbs.solve(pose(BOTH_WAYS | extra, [0] * 4, reversible=True), "nbs")


def test_random_faults_never_leave_a_contradiction_in_a_result():
    random, errors = np.random.default_rng(0), 0
    for _ in range(300):
        edges = {tuple(pair): int(random.integers(1, 9)) for pair in random.integers(6, size=(14, 2)).tolist()}
        h = [*random.integers(8, size=5), 0]
        try:
            result = pbs.solve(pose(edges, h), random.choice(["astar", "idastar", "apts"]))
        except pbs.InputError as error:
            errors += "a path from there to a goal costs" in str(error)
            continue
        nodes = [] if result.path is None else result.path[:, 0].tolist()
        for place, node in enumerate(nodes):
            assert h[node] <= sum(edges[pair] for pair in zip(nodes[place:], nodes[place + 1 :], strict=False))
    assert errors > 50


def test_a_restart_is_not_counted_twice():
    edges = {(node, node + 1): 1 for node in range(9)} | {(9, 10): 2**25}
    result = pbs.solve(pose(edges, [0] * 11), block=1, expansion_limit=10)
    assert (result.cost, result.expanded, result.generated) == (2**25 + 9, 10, 10)


class Skewed(Hanoi):
    consistent = reversible = False

    def __init__(self, disks=5, times=1, plus=0, reach=0):
        self.disks, self.times, self.plus, self.reach = disks, times, plus, reach

    def is_goal(self, state, goal):
        return (state == goal).all()

    def heuristic(self, state, goal):
        misplaced = 0
        for disk in range(self.disks + self.reach):
            misplaced += state[disk] != goal[disk]
        return self.times * misplaced + self.plus


def test_an_index_past_the_end_in_the_heuristic():
    (problem,) = pbs.generate(Skewed, 1, reach=1)
    with pytest.raises(pbs.InputError, match=r"Skewed.*(heuristic|line)"):
        pbs.solve(problem)
    with pytest.raises(pbs.InputError, match=r"Skewed.heuristic \(.*\): an index is out of bounds"):
        pbs.solve(pbs.domain(Skewed(reach=1)).problem([1] * 5))


def test_an_overestimate_ends_a_batch_and_a_fit():
    problems = pbs.generate(Skewed, 40, times=5)
    with pytest.raises(pbs.InputError, match=r"heuristic is 5 at \[\d, 3, 3, 3, 3\]"):
        pbs.solve_many(problems)
    for method in "auto", "max-fmin":
        with pytest.raises(pbs.InputError, match="the heuristic is not admissible, so no promise would hold"):
            pbs.fit(problems, method=method)
    assert not pbs.check(pbs.generate(Skewed, 1, disks=14, times=5), max_states=5000).admissible
    assert pbs.solve(problems[0], "dijkstra").cost == pbs.solve(pbs.generate(Skewed, 1)[0]).cost


@pytest.mark.parametrize("algorithm", ["astar", "idastar"])
def test_h_must_be_zero_at_the_default_goal(algorithm):
    with pytest.raises(pbs.InputError, match=r"heuristic is 1 at the goal \[0, 0\], where it must be 0"):
        pbs.solve(pbs.domain(Skewed(2, plus=1)).problem([3, 3]), algorithm)


def compiled(source, *arguments, makes_states=True):
    """Call one small function of a user's, as a kernel would."""
    names = {"np": np}
    exec(f"def method(a, b):\n    {source}", names)
    method = jit.from_user(names["method"], None, fits.tests_for("method", makes_states), is_recursive=False)
    return numba.njit(lambda a, b: method(a, b))(*arguments)


def small(*values, dtype=np.int8):
    return np.array(values, dtype)


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        ("return a[b]", (small(1, 2), -2), (small(1, 2), 2)),
        ("return a[np.uint32(b)]", (small(1, 2), 1), (small(1, 2), -1)),
        ("return a[1, b]", (np.ones((3, 2)), 1), (np.ones((3, 2)), 2)),
        ("return a[..., b].sum()", (np.ones((2, 3)), 2), (np.ones((3, 2)), 2)),
        ("return a[b].sum()", (small(1, 2), small(1, 0)), (small(1, 2), small(0, 2))),
        ("return a[b > 0].sum()", (small(1, 2), small(1, 0)), (small(1, 2), small(0, 1, 1))),
        ("return a.flat[b]", (np.ones((2, 2)), 3), (np.ones((2, 2)), 4)),
        ("return sum([a[each] for each in range(b)])", (small(1, 2), 2), (small(1, 2), 3)),
        ("a[0] += b; return a[0]", (small(100), 27), (small(100), 28)),
        ("a[0] = b; return a[0]", (small(0), 2.0), (small(0), 2.5)),
        ("a[:] = b; return a[1]", (small(0, 0), np.array([1, -128])), (small(0, 0), np.array([1, -129]))),
        ("a += b; return a[0]", (small(100), 27), (small(100), 28)),
        ("return np.abs(a - b).sum()", (small(100), small(-27)), (small(100), small(-100))),
        ("return a[0] - a[b]", (small(3, 2, 4, dtype="u1"), 1), (small(3, 2, 4, dtype="u1"), 2)),
        ("a[0] = 3 * b + 1; return a[0]", (np.zeros(1, int), 2**61), (np.zeros(1, int), 2**62)),
        ("return a * a % b", (2**31, 7), (2**32, 7)),
        ("return (a[:, None] - b[None, :]).max()", (small(100, 1), small(-27, 0)), (small(100, 1), small(-28, 0))),
        ("return (a - b).max()", (small(1, 100), small(-27)), (small(1, 100), small(-28))),
        ("return np.square(a).sum() + b", (small(11), 0), (small(12), 0)),
        ("return np.multiply(a, b).sum()", (small(11), small(11)), (small(12), small(12))),
        ("return np.diff(a).sum() + b", (small(-27, 100), 0), (small(-100, 100), 0)),
        ("np.add(a, b, a); return a[0]", (small(100), 27), (small(100), 28)),
        ("return np.int8(a + b)", (100, 27.5), (100, 28.0)),
        ("return (a + b).astype(np.int8)[0]", (np.array([100]), 27), (np.array([100]), 28)),
        ("a[1:].fill(b); return a[1]", (small(0, 0), 127), (small(0, 0), 128)),
        ("return a.take(b)", (small(1, 2), 1), (small(1, 2), 2)),
        ("return a**b", (2, 62), (2, 64)),
        ("return a // b", (7, 2), (7, 0)),
    ],
)
def test_what_fits_gives_pythons_value_and_the_rest_an_error(source, good, bad):
    names = {"np": np}
    exec(f"def method(a, b):\n    {source}", names)
    assert compiled(source, *copy.deepcopy(good)) == names["method"](*good)
    with pytest.raises(pbs.InputError, match=r"^method: "):
        compiled(source, *bad)


def test_bits_may_wrap_around():
    assert compiled("a[0] ^= b; a[1] ^= b; return a[0] - a[1]", small(0, -128), 128) == -128
    with pytest.raises(pbs.InputError, match="does not fit"):
        compiled("a[0] |= b; return a[0]", small(0), 256)
    assert compiled("a[0] = (b << 60) ^ (b * b & 0); return a[0]", np.zeros(1, int), 2**40 + 15) == -(2**60)


COUNTER = """
import numpy as np
TOLLS = np.array([1, 2])
size = {size}

class Counter:
    {body}
    shared = np.array([0])

    def __init__(self, size=12, title="a"):
        self.size, self.title, self.shape = size, title, len(title)
    def degree(self, state): return 1
    def allows(self, state, last, move): return state[0] < 50
    def cost(self, state, move): return TOLLS[1] + self.shared[0] + 0 * state.shape[0]
    def apply(self, state, move, child): child[0] += 1
    def is_goal(self, state, goal): return state[0] == self.size
    def heuristic(self, state, goal):
        {docstring}
        return 0
"""


def counter(size=1, body="", docstring=""):
    names = {"__name__": "__main__"}
    exec(COUNTER.format(size=size, body=body, docstring=docstring), names)
    return names


def test_each_problem_keeps_its_rules(tmp_path):
    names = counter()
    first = pbs.domain(names["Counter"]()).problem([0])
    names["TOLLS"][1], names["Counter"].shared[0] = 3, 10
    names["Counter"].cost = lambda self, state, move: 2 // 0
    assert pbs.solve(first).cost == first.replay([0] * 12) == 24
    pbs.run({"problems": [first], "runs": [{}]}, tmp_path, threads=1)
    assert "solved,optimal,goal,24.0" in (tmp_path / "results.csv").read_text()


def test_a_read_only_view_of_a_table_that_changes_is_copied():
    rules, table = counter()["Counter"](), np.array([0])
    rules.shared = table.view()
    rules.shared.flags.writeable = False
    problem = pbs.domain(rules).problem([0])
    table[0] = 5
    assert pbs.solve(problem).cost == 24


def test_identity_covers_exactly_what_the_methods_read():
    def kind(names, **options):
        return pbs.domain(names["Counter"](**options)).problem([0]).space.kind

    usual = kind(counter())
    assert set(usual) == {"shared", "size", "state length", "rules digest"}
    assert usual == kind(counter(size=2)) == kind(counter(), title="another")
    assert (
        snapshot_of(counter(docstring='"""None."""')["Counter"]()).digest == snapshot_of(counter()["Counter"]()).digest
    )
    assert usual != kind(counter(), size=13)
    assert usual != kind(counter(body="consistent = True"))
    changed = counter()
    changed["TOLLS"][1] = 3
    assert snapshot_of(changed["Counter"]()).digest != snapshot_of(counter()["Counter"]()).digest


class Diagonal:
    """Single precision rounds its h up. Its goal is not a state, and its reader fills an array of its own."""

    consistent = True

    def __init__(self):
        self.points = np.zeros((10, 2), np.float32)

    def read(self, path):
        self.points[:] = np.arange(10)[:, None]
        yield pbs.domain(self).problem([0, 0], [9, -1])

    def between(self, one, other):
        return math.hypot(self.points[one, 0] - self.points[other, 0], self.points[one, 1] - self.points[other, 1])

    def degree(self, state):
        return 1

    def allows(self, state, last, move):
        return state[0] < 9

    def cost(self, state, move):
        return self.between(state[0], state[0] + 1)

    def apply(self, state, move, child):
        child[:1] = state[: 1 + state[1]] + 1

    def is_goal(self, state, goal):
        return state[0] == goal[0]

    def heuristic(self, state, goal):
        return self.between(state[0], goal[0]) if state[1] >= 0 else math.inf


def test_a_right_domain_is_not_refused_and_numpys_own_error_is_explained(tmp_path):
    (tmp_path / "start.txt").touch()
    (problem,) = pbs.read(Diagonal, tmp_path / "start.txt")
    assert pbs.solve(problem).cost == pytest.approx(9 * math.sqrt(2))
    assert pbs.check(problem).is_sound
    broken = problem.space.owner.problem([0, 1], [9, -1])
    with pytest.raises(pbs.InputError, match="a method of Diagonal raised ValueError"):
        pbs.solve(broken)
    with pytest.raises(pbs.InputError, match=r"apply \(.*, line \d+\): could not broadcast"):
        pbs.check(broken)


def test_a_class_may_opt_out_and_check_still_checks():
    problem = pbs.domain(counter(body="unchecked = True")["Counter"]()).problem([0])
    assert (pbs.solve(problem).cost, problem.space.rules.inner.has_checks()) == (24, False)
    assert problem.space.for_check.rules.inner.has_checks()


def test_mending_backward_makes_its_runs_again(tmp_path):
    edges = {(0, 1): 1, (1, 2): 1, (2, 3): 1}
    tallies = []
    for is_back in False, True, True:
        way_back = Network(edges, [0] * 4, is_back=is_back)
        kind = type("Network", (Network,), {"backward": lambda self, start, way_back=way_back: way_back})
        problem = pbs.domain(kind(edges, [0] * 4)).problem([0, 0], [3, 0])
        tally = pbs.run({"problems": [problem], "runs": [{"algorithm": ["nbs", "astar"]}]}, tmp_path, threads=1)
        tallies.append((tally.reused, tally.errors))
    assert tallies == [(0, 1), (1, 0), (2, 0)]


def test_no_file_named_own_is_run(tmp_path):
    (tmp_path / "own.py").write_text(
        "print('run')\n"
        + COUNTER.format(size=1, body="", docstring="").replace("TOLLS[1]", "TOLLS[0]")
        + "import os, pbsnumba as pbs\nos.environ['PBSNUMBA_CACHE'] = 'cold'\npbs.domain(Counter()).problem([0])\n"
    )
    done = subprocess.run([sys.executable, "own.py"], cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr) == ("run\n", "")


class Tolls(Skewed):
    def __init__(self, table, names=()):
        super().__init__(3)
        self.table, self.names = table, names


def test_a_shared_table_is_stored_once(tmp_path):
    table, names = np.random.default_rng(0).random((128, 128)), [f"name {number}" for number in range(500)]
    problems = [pbs.domain(Tolls(table, names)).problem([number % 4, 1, 2]) for number in range(50)]
    assert len({id(problem.space.owner.own.table) for problem in problems}) == 1
    pbs.measure(problems).save(tmp_path / "sample.json")
    assert (tmp_path / "sample.json").stat().st_size < 2 * table.nbytes
    assert list(pbs.load(tmp_path / "sample.json", Tolls).problems) == problems
    bundle = parcels.Packer().pack([problem.space for problem in problems], in_full=True)
    assert sum(len(parcel.content) > table.nbytes for parcel in bundle.parcels) == 1
    assert len({id(space.owner.own.table) for space in parcels.unpack(bundle, math.inf)}) == 1
    pbs.write(problems, tmp_path / "written")
    again = pbs.read(Tolls, tmp_path / "written")[-1].space.owner.own
    assert (again.table == table).all()
    assert again.names == names


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_problem_of_each_format_version_opens(version):
    (problem,) = pbs.read(Hanoi, STORED / f"own-problem-{version}.in")
    assert problem == pbs.generate(Hanoi, 1, disks=5)[0]


@pytest.mark.parametrize("name", ["model-2-hanoi-py315.json", "model-2-hanoi-namesake-py315.json"])
def test_models_of_format_version_2_know_their_problems(name, tmp_path, monkeypatch):
    monkeypatch.setattr("hanoi.disks", 7, raising=False)  # a global that only shares an attribute's name
    pbs.load(STORED / name).save(tmp_path / name)
    model, problems = pbs.load(tmp_path / name), pbs.generate(Hanoi, 1, disks=5)
    assert (model.guarantee, model.needs_refit) == ("probable", False)
    assert model.population.check(problems) is True
    monkeypatch.setattr("hanoi.PEGS", 5)  # version 2 does not say whether the code differs, or the Python
    assert model.population.check(pbs.generate(Hanoi, 1, disks=5)) is False


@pytest.mark.parametrize("name", ["model-2-hanoi.json", "model-2-hanoi-namesake.json", "sample-2-hanoi.json"])
def test_a_digest_from_python_3_11_neither_matches_nor_differs(name):
    population = Population("Hanoi", json.loads((STORED / name).read_text("utf-8"))["content"]["options"])
    assert population.check(pbs.generate(Hanoi, 1, disks=5)) is False
    with pytest.raises(pbs.InputError, match=r"its disks is 4, not 5; its state length is 4, not 5$"):
        population.check(pbs.generate(Hanoi, 1, disks=4))


def test_a_sample_from_python_3_11_gives_its_problems_back():
    assert len(pbs.load(STORED / "sample-2-hanoi.json", Hanoi).problems) == 40


def test_a_rules_digest_is_compared_only_under_its_own_python():
    problems = pbs.generate(Hanoi, 1, disks=5)
    options = Population.of(problems).options

    def check(digest):
        return Population("Hanoi", options | {"rules digest": [digest]}).check(problems)

    (digest,) = options["rules digest"]
    assert check(digest) is check(digest.removeprefix("py315_")) is True
    assert check("py314_0123456789ab") is check("0123456789ab") is False
    with pytest.raises(pbs.InputError, match="its rules digest is"):
        check("py315_0123456789ab")
