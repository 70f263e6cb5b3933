"""Kernels as plain Python: they give what machine code gives, and a domain can be debugged in them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from hanoi import Hanoi
from test_own import Hills, PlainHills

import pbsnumba as pbs
from pbsnumba.domains.own.heuristic_rules import returns_integers
from pbsnumba.domains.own.rules import wholeness
from pbsnumba.kernels.compiling import cache, call_back, inlined_methods, is_python, python_mode
from pbsnumba.kernels.tools import patterns, replay, simulation
from pbsnumba.search import compiled, workspace


@pytest.fixture
def in_python(monkeypatch):
    """Call a function with kernels as Python. Any machine code but a probe of types fails the test."""
    load = cache._load

    def load_probe(kernel, arguments):
        if kernel not in (wholeness, returns_integers):
            pytest.fail(f"{kernel.__name__} was compiled")
        return load(kernel, arguments)

    def call(function):
        with monkeypatch.context() as patch, pbs.python_kernels():
            patch.setattr(compiled, "_kernels", {})
            patch.setattr(cache, "_load", load_probe)
            return function()

    return call


def triangle(n):
    return n + triangle(n - 1) if n else 0


class Ring:
    """Steps of 1 and 3 round a ring. Its paths are long, and have cycles."""

    def degree(self, state):
        return 2

    def allows(self, state, last, move):
        return True

    def cost(self, state, move):
        return 0.5 + triangle(move)

    def apply(self, state, move, child):
        child[0] = (state[0] + (3 if move else -1)) % 23

    def heuristic(self, state, goal):
        return 0.0

    def is_goal(self, state, goal):
        return state[0] == goal[0]


def pancakes(**options):
    return pbs.generate("pancake", 1, size=9, **options)[0]


SEARCHES = {
    "plain frames": (pancakes, "idastar", {}),
    "two masks of moves": (lambda: pbs.generate("pancake", 1, size=70)[0], "idastar", {"expansion_limit": 60}),
    "pathmax": (pancakes, "idastar", {"pathmax": "bidirectional"}),
    "census": (pancakes, "idastar-cr", {}),
    "cycles and a recursive helper": (
        lambda: pbs.domain(Ring()).problem([0], [99]),
        "dfstar",
        {"expansion_limit": 3000},
    ),
    "lanes": (lambda: pbs.generate("tiles", 1, size=3)[0], "idastar", {}),
    "lanes of two words": (lambda: pbs.generate("tiles", 1, size=5)[0], "idastar", {"expansion_limit": 1500}),
    "lanes and real costs": (lambda: pbs.generate("tiles", 1, size=(2, 3), cost="sqrt")[0], "bts", {}),
    "stages": (lambda: pbs.generate("rubik", 1, depth=6, heuristic="pdb-small")[0], "idastar", {}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", SEARCHES)
def test_depth_first_search_agrees(case, in_python):
    make, algorithm, options = SEARCHES[case]
    problem = make()

    def search():
        result = pbs.solve(problem, algorithm, **options)
        return result.status, result.cost, result.lower_bound, result.expanded, result.generated, result.moves

    expected = search()
    assert expected[3] > 5
    np.testing.assert_equal(in_python(search), expected)


def made(domain, **options):
    return lambda: pbs.generate(domain, 1, **options)[0]


def towers():
    return pbs.domain(Hanoi(disks=5)).problem([0] * 5, [3] * 5)


def hills(kind=Hills):
    return pbs.domain(kind(1 + np.random.default_rng(0).random((6, 9)))).problem([0, 0], [7, 5])


def halves(state, goal):
    return 0.5 * (state[0] != goal[0])


def misplaced(state, goal):
    count = 0
    for place in range(len(state)):
        count += state[place] != goal[place]
    return count


def late(expanded):
    return expanded > 30


# Each names the table and the open list that it must run on.
OPEN_SEARCHES = {
    "pancake": (pancakes, "astar", {}, "HashTable Buckets"),
    "blocks": (made("pancake", size=10), "dijkstra", {"expansion_limit": 4300}, "HashTable Buckets"),
    "pancake, anytime": (made("pancake", size=14), "apts", {}, "HashTable Buckets"),
    "heavy pancakes": (made("pancake", size=7, cost="heavy"), "xdp", {"epsilon": 0.2}, "HashTable Buckets"),
    "a guide": (pancakes, "dps", {"epsilon": 0.2, "guide": misplaced}, "HashTable Focal"),
    "a stop rule": (made("pancake", size=20), late, {}, "HashTable Buckets"),
    "tiles": (made("tiles", size=3), "astar", {}, "CompactTable Buckets"),
    "conflicts": (made("tiles", size=3, heuristic="linear-conflict"), "wastar", {"weight": 2}, "HashTable Buckets"),
    "patterns": (made("tiles", size=3, heuristic="pdb"), "astar", {}, "HashTable Buckets"),
    "real costs": (made("tiles", size=3, cost="sqrt"), "wastar", {"weight": 2}, "HashTable Heap"),
    "grid": (made("grid", size=30), "astar", {}, "DenseTable Stacks"),
    "octile grid": (made("grid", size=30, connectivity=8), "astar", {}, "DenseTable Heap"),
    "overweight": (made("grid", size=30), pbs.BestFirst("wastar", weight=2), {"epsilon": 0}, "DenseTable Rounded"),
    "rounds": (made("grid", size=30), "arastar", {}, "DenseTable Buckets"),
    "corrections": (made("grid", size=30), "ees", {"epsilon": 0.2}, "DenseTable Focal"),
    "graph": (made("graph", size=200), "astar", {}, "DenseTable Heap"),
    "vacuum": (made("vacuum", size=12, dirt=3), "astar", {}, "DenseTable Stacks"),
    "dockyard": (made("dockyard", containers=5), "astar", {}, "HashTable Buckets"),
    "rubik": (made("rubik", depth=6, heuristic="pdb-small"), "astar", {}, "HashTable Buckets"),
    "tree": (made("tree", depth=8), "astar", {}, "HashTable Buckets"),
    "own": (towers, "astar", {}, "HashTable Buckets"),
    "own, ranked": (hills, "astar", {}, "RankedDenseTable Heap"),
    "own, two sides": (lambda: hills(PlainHills), "mm", {}, "RankedTwinDenseTable Heap"),
    "a real heuristic": (made("pancake", size=5, heuristic=halves), "astar", {}, "HashTable Heap"),
    "mm": (pancakes, "mm", {}, "TwinHashTable Stacks"),
    "bae": (pancakes, "bae", {}, "TwinHashTable Stacks"),
    "nbs": (made("grid", size=30, connectivity=8), "nbs", {}, "TwinDenseTable Heap"),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", OPEN_SEARCHES)
def test_best_first_and_bidirectional_search_agree(case, in_python, monkeypatch):
    make, algorithm, options, parts = OPEN_SEARCHES[case]
    used, call = set(), compiled.call

    def noting_call(kernel, arguments, space):
        _, table, lists, *_ = arguments
        used.add(f"{type(table).__name__} {type(lists[0] if type(lists) is tuple else lists).__name__}")
        return call(kernel, arguments, space)

    def search():
        monkeypatch.setattr(workspace, "_idle", [])  # so that the buffers must grow
        return pbs.solve(make(), algorithm, **options)

    monkeypatch.setattr(compiled, "call", noting_call)
    expected = search()
    assert expected.expanded > 5
    assert in_python(search) == expected
    assert used == {parts}


class Uncompilable(Ring):
    def cost(self, state, move):
        return {0: 0.5, 1: 1.75}.get(int(move), f"{move:02}")


def test_code_that_only_python_can_run_keeps_its_real_costs_and_is_refused_later():
    with pbs.python_kernels():
        result = pbs.solve(pbs.domain(Uncompilable()).problem([0], [2]))
    assert (result.cost, result.lower_bound, result.guarantee) == (2.25, 2.25, "optimal")
    with pytest.raises(pbs.InputError, match=r"Uncompilable.cost .* Numba cannot compile it"):
        pbs.domain(Uncompilable()).problem([0], [2])


def too_far(state, goal):
    return 0 * state[99 * (state[0] == 4)]


@pytest.mark.parametrize("role", ["heuristic", "guide"])
def test_a_users_error_keeps_its_type_and_its_traceback(role):
    with pbs.python_kernels(), pytest.raises(IndexError) as caught:
        problem = pbs.pancake([2, 0, 4, 3, 1], heuristic=too_far if role == "heuristic" else "gap")
        pbs.solve(problem, guide=too_far if role == "guide" else None)
    assert caught.traceback[-1].name == "too_far"


@inlined_methods
class Doubling(NamedTuple):
    size: int

    def spread(self, pattern, variants, reached):
        reached[2 * pattern % self.size] |= variants
        reached[(pattern + 1) % self.size] |= 128
        return variants


def swept(size):
    distances, seen, frontier, reached = np.zeros((4, size), np.uint8)
    frontier[1], counts = 1, []
    kernel = cache.load(patterns.sweep, (Doubling(size), distances, seen, frontier, reached, 0, 0, 0))
    while frontier.any():
        counts.append(kernel(Doubling(size), distances, seen, frontier, reached, len(counts), 0, size))
        frontier, reached = reached, frontier
    return counts, distances, seen


def simulated():
    keys = np.arange(2) << 24 | simulation.ANY_DEPTH
    rows = np.array([0, 1, 1]), np.array([0.7, 0.2, 2.0]), np.array([0.9, 1.3, 1.1])
    model = simulation.Transitions(keys, np.array([0, 2, 3]), *rows, np.arange(2), 2)
    layers, spans, totals = np.zeros((2, 2, 40)), np.zeros((2, 2, 2), np.int64), np.zeros(40)
    layers[1, 0, 0], spans[1, 0, 1] = 1, 1
    arguments = model, 0.3, 50, layers, spans, totals
    return cache.load(simulation.simulate, arguments)(*arguments), totals


def replayed():
    problem, progress = pancakes(), np.zeros(1, replay.PROGRESS)
    state, wanted = problem.packed_start.copy(), np.array([3, 7, 0, 99])
    arguments = problem.space.rules, state, wanted, np.arange(8), np.zeros(9, np.uint16), progress
    return cache.load(replay.replay, arguments)(*arguments), state, progress


def halved(number):
    return number / 2


def calls_back(address, number):
    return int(call_back(address, (number,)))


def called_back():
    address = cache.address_of(halved, (0,))
    return cache.load(calls_back, (address, 0))(address, 14)


@pytest.mark.parametrize("tool", [lambda: swept(101), simulated, replayed, called_back])
def test_tools_agree(tool, in_python):
    np.testing.assert_equal(in_python(tool), tool())


def test_a_large_pattern_database_is_still_built_by_machine_code(monkeypatch):
    loaded, load = [], cache._load
    monkeypatch.setattr(cache, "_load", lambda kernel, arguments: loaded.append(kernel) or load(kernel, arguments))
    with pbs.python_kernels():
        counts, _, _ = swept(100_001)
    assert (loaded, sum(counts)) == ([patterns.sweep], 100_001)


def test_the_switch_holds_on_other_threads_until_the_outermost_block_ends(monkeypatch):
    monkeypatch.setattr(python_mode, "_IS_ALWAYS_ON", False)
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(is_python).result()
        with pbs.python_kernels():
            with pytest.raises(KeyError), pbs.python_kernels():
                raise KeyError
            assert pool.submit(is_python).result()
        assert not pool.submit(is_python).result()


FAULTY = """
import pbsnumba as pbs

class Line:
    def degree(self, state): return 1
    def allows(self, state, last, move): return True
    def cost(self, state, move): return 1
    def heuristic(self, state, goal): return 0
    def is_goal(self, state, goal): return state[0] == goal[0]
    def apply(self, state, move, child):
        print(f"at {state[0]:02}")
        child[0] = {0: 1, 1: 2}[state[0]]

pbs.solve(pbs.domain(Line()).problem([0], [9]), "idastar")
"""


def test_the_variable_gives_a_users_method_its_output_and_its_traceback(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    environment = os.environ | {"PBSNUMBA_PYTHON": "1", "PBSNUMBA_CACHE": str(tmp_path / "cache")}
    ran = subprocess.run([sys.executable, "faulty.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "at 02" in ran.stdout
    assert 'faulty.py", line 12, in apply' in ran.stderr
    assert "in depth_first" in ran.stderr
    assert not list(tmp_path.glob("cache/kernels/*"))
