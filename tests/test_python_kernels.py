"""Kernels as plain Python: they give what machine code gives, and a domain can be debugged in them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import pbsnumba as pbs
from pbsnumba.kernels.compiling import cache, call_back, inlined_methods, is_python
from pbsnumba.kernels.tools import patterns, replay, simulation
from pbsnumba.search import compiled


@pytest.fixture
def in_python(monkeypatch):
    """Call a function with kernels as Python. Compiling, or loading machine code, fails the test."""

    def call(function):
        with monkeypatch.context() as patch, pbs.python_kernels():
            patch.setattr(compiled, "_kernels", {})
            patch.setattr(cache, "_load", lambda kernel, arguments: pytest.fail(f"{kernel.__name__} was compiled"))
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
    monkeypatch.delenv("PBSNUMBA_PYTHON", raising=False)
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
