import math
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import oracles
import pytest
from checks import SETTINGS, check_every_algorithm
from hanoi import Hanoi
from matplotlib.figure import Figure

import pbsnumba as pbs
from pbsnumba.domains.own.functions import Function

ROOT = Path(__file__).parent.parent
TUTORIAL = (ROOT / "examples/hanoi.py").read_text("utf-8")

COUNTER = """
STEP = 1

def stride():
    return STEP

class Counter:
    def degree(self, state): return 1
    def allows(self, state, last, move): return state[0] < 50
    def cost(self, state, move): return 1
    def apply(self, state, move, child): child[0] += stride()
    def is_goal(self, state, goal): return state[0] == 12
    def heuristic(self, state, goal): return 0
    def generate(self, random): return [0]
    def read(self, path): return ([int(word)] for word in path.read_text().split())
"""


def counter(old="", new=""):
    """Define the class as a notebook's cell would."""
    assert old in COUNTER
    names = {"__name__": "__main__", "np": np}
    exec(COUNTER.replace(old, new), names)
    return names["Counter"]()


def test_the_docs_show_the_tutorial():
    assert TUTORIAL in (ROOT / "docs/own-domains.md").read_text("utf-8")


def test_hanoi_against_brute_force():
    settings = [*SETTINGS, ("dps", 0.2, 1.2), ("mm", None, 1), ("bae", None, 1), ("idastar", None, 1)]
    for problem in pbs.generate(Hanoi, 8, disks=3) + pbs.generate(Hanoi(4), 1):
        oracle = oracles.Hanoi(problem.start.tolist())
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay, settings)


def test_hanoi_costs_the_frame_stewart_numbers():
    problems = [pbs.domain(Hanoi(disks)).problem([0] * disks, [3] * disks) for disks in range(1, 10)]
    assert pbs.solve_many(problems, "nbs").cost.tolist() == [1, 3, 5, 9, 13, 17, 25, 33, 41]
    verdict = pbs.check(problems[5])
    assert (verdict.exhaustive, verdict.consistent, verdict.states) == (True, True, 4**6)


def test_from_the_command_line_to_a_model(command, tmp_path):
    (tmp_path / "towers.py").write_text(TUTORIAL, "utf-8")
    assert command("generate", "towers.py:Hanoi", "-n", 40, "-o", "train", "--disks", 5)[0] == 0
    fit = "fit", "towers.py:Hanoi", "train", "-o", "model.json", "--epsilon", 0.2, "--method", "calibrated-weight"
    assert command(*fit)[0] == 0
    assert command("solve", "hanoi:Hanoi", "train/1.in", "--model", "model.json")[:3:2] == (0, "")
    model, problems = pbs.load("model.json"), pbs.read(Hanoi, "train")
    assert problems == pbs.generate(Hanoi, 40, disks=5)
    assert model.fingerprint and not model.needs_refit
    assert model.solve(problems[0]).status == "solved"
    with pytest.raises(pbs.InputError, match="its disks is 6, not 5"):
        model.solve(pbs.generate(Hanoi, 1, disks=6)[0])
    (tmp_path / "towers.py").write_text(TUTORIAL.replace("return 1\n", "return 2\n"), "utf-8")
    status, _, error = command("solve", "towers.py:Hanoi", "train/1.in", "--model", "model.json")
    assert status == 2
    assert "its rules digest is" in error


def test_a_sample_needs_the_class_to_give_its_problems_back(tmp_path):
    problems = pbs.generate(Hanoi, 5, disks=4)
    pbs.measure(problems).save(tmp_path / "sample.json")
    assert list(pbs.load(tmp_path / "sample.json", Hanoi).problems) == problems
    with pytest.raises(pbs.InputError, match="pass its class to load"):
        _ = pbs.load(tmp_path / "sample.json").problems
    pbs.plot_costs(pbs.load(tmp_path / "sample.json"), ax=Figure().subplots())


@numba.njit
def length(dx, dy):
    return math.sqrt(dx * dx + dy * dy)


class Hills:
    """NumPy that allocates, private names, a helper under njit, ranks, and real costs that differ by direction."""

    consistent, max_moves = True, 4
    STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))

    def __init__(self, heights, is_back=False):
        self.heights, self._is_back, self.state_count, self.title = heights, is_back, heights.size, "hills"

    def _beside(self, state, move):
        return state + self.STEPS[move]

    def list_moves(self, state, last, out):
        count = 0
        for move in range(4):
            x, y = self._beside(state, move)
            if 0 <= x < self.heights.shape[1] and 0 <= y < self.heights.shape[0] and move ^ 1 != last:
                out[count], count = move, count + 1
        return count

    def cost(self, state, move):
        x, y = state.copy() if self._is_back else self._beside(state, move)
        return self.heights[y, x]

    def apply(self, state, move, child):
        child[:] = self._beside(state, move)

    def is_goal(self, state, goal):
        return (state == goal).all()

    def heuristic(self, state, goal):
        return length(state[0] - goal[0], state[1] - goal[1])

    def rank(self, state):
        return state[1] * self.heights.shape[1] + state[0]

    def unrank(self, number, state):
        state[1], state[0] = divmod(number, self.heights.shape[1])

    def backward(self, start):
        return type(self)(self.heights, True)

    def name_move(self, move):
        return list(oracles.STRAIGHT)[move]


class PlainHills(Hills):
    """The same with no allocation, which would make the bidirectional loop far slower to compile."""

    def _beside(self, state, move):
        return state[0] + self.STEPS[move][0], state[1] + self.STEPS[move][1]

    def cost(self, state, move):
        x, y = (state[0], state[1]) if self._is_back else self._beside(state, move)
        return self.heights[y, x]

    def apply(self, state, move, child):
        child[0], child[1] = self._beside(state, move)

    def is_goal(self, state, goal):
        return state[0] == goal[0] and state[1] == goal[1]


def test_ordinary_numpy_with_ranks_and_a_way_back(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(5):
        heights, start, goal = 1 + random.random((6, 9)), *random.integers(6, size=(2, 2)).tolist()
        oracle, problem = oracles.Grid(heights, start, goal, 4), pbs.domain(Hills(heights)).problem(start, goal)
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay)
        plain = pbs.domain(PlainHills(heights)).problem(start, goal)
        check_every_algorithm(plain, oracle.optimal_cost(), oracle.replay, [("mm", None, 1)])
    assert sum(pbs.regions(plain).sizes.values()) == 54
    pbs.write([problem], tmp_path)
    with pytest.raises(pbs.InputError, match="could not hold the option is_back"):
        pbs.read(Hills, tmp_path)
    assert pbs.read(Hills, tmp_path, is_back=False) == [problem]
    script = f"""
import sys; sys.path += {[str(ROOT / "tests"), str(ROOT / "examples")]}
import pbsnumba as pbs, test_own
print(pbs.solve(*pbs.read(test_own.Hills, {str(tmp_path)!r}, is_back=False)).cost)"""
    from_cache = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert float(from_cache.stdout) == pytest.approx(oracle.optimal_cost())


def test_an_edit_takes_effect():
    rules = counter()
    before = pbs.generate(rules, 1)[0]
    type(rules).apply.__globals__["STEP"] = 3  # a cell is run again, but not the one with the class
    assert [pbs.solve(problem).cost for problem in (pbs.generate(rules, 1)[0], before)] == [4, 12]


def test_a_reader_and_an_edit_on_the_command_line(command, tmp_path):
    (tmp_path / "starts.txt").write_text("0 6")
    for step, costs in (1, ["12", "6"]), (3, ["4", "2"]):
        (tmp_path / "counter.py").write_text(COUNTER.replace("STEP = 1", f"STEP = {step}"))
        output = command("solve", "counter.py:Counter", "starts.txt")[1]
        assert [line.split()[2] for line in output.splitlines()[1:]] == costs
    (tmp_path / "starts.txt").write_text("0 six")
    assert re.search(
        r"starts.txt: Counter.read \(.*line \d+\): ValueError", command("solve", "counter.py:Counter", "starts.txt")[2]
    )
    assert "'Count' (did you mean Counter?)" in command("check", "counter.py:Count")[2]
    assert "unknown domain option 'size'" in command("check", "counter.py:Counter", "--size", 3)[2]
    (tmp_path / "counter.py").write_text("class Counter(:")
    assert "SyntaxError" in command("check", "counter.py:Counter")[2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def heuristic", "def heurstic", r"Counter lacks the method heuristic\(self, state, goal\)"),
        (
            "cost(self, state, move)",
            "cost(self, move)",
            r"Counter.cost must be a plain method, cost\(self, state, move\)",
        ),
        ("goal): return 0", "goal): return stat[0]", r"Counter.heuristic \(<string>, line 13\).*'stat'"),
        ("goal): return 0", "goal): return self.size", "Counter.heuristic .* self.size is not there"),
        ("goal): return 0", "goal): return 'far'", "Counter.heuristic .* must return a number"),
        (
            "move): return 1\n",
            "move):\n        if move: return 1\n",
            "Counter.cost .* must return a number, not .* or None",
        ),
        ("child[0] += stride()", "state[0] += 1", "Counter.apply .* only `child` may be changed"),
        ("child[0] += stride()", "return state[0] + 1", "Counter.apply .* must return nothing"),
        ("return STEP", "return STEP + 'x'", r"stride \(<string>, line 5\): Numba cannot compile it: there is no add"),
        ("state): return 1", "state): return moves", r"Counter.degree.*NameError"),
        ("def generate", "def defers(self): return True\n    def generate", "needs numbered moves and child_heuristic"),
        ("def generate", "def __init__(self): self.cost = 3\n    def generate", "Counter.cost must be a plain method"),
        ("return STEP", "return stride() - 1", "stride"),
        ("def generate", "def rank(self, state): return 0\n    def generate", "lacks the method unrank"),
    ],
)
def test_a_mistake_gets_a_short_message_that_names_the_method(old, new, message):
    with pytest.raises(pbs.InputError, match=message) as caught:
        pbs.domain(counter(old, new)).problem([0])
    assert len(str(caught.value)) < 250
    assert "\n" not in str(caught.value)


class Faulty(NamedTuple):
    """As a built-in domain is written, with a choice of faults."""

    fault: int
    table: np.ndarray = np.arange(20)

    def degree(self, state):
        return 1 + (self.fault == 1) * state[0]

    def allows(self, state, last, move):
        return state[0] < 30

    def cost(self, state, move):
        return 1 - 2 * (self.fault == 2)

    def apply(self, state, move, child):
        child[0] += 1

    def is_goal(self, state, goal):
        return state[0] == 30

    def heuristic(self, state, goal):
        return self.table[state[0]] * 0 if self.fault == 0 else -(self.fault == 3) * state[0] + (self.fault == 4)


def test_a_broken_contract_is_an_error_and_no_crash():
    with pytest.raises(
        pbs.InputError, match=r"heuristic \(.*test_own.py, line \d+\): index 20 is out of bounds.*\[19\]"
    ):
        pbs.check(pbs.domain(Faulty(0)).problem([0]))
    for fault, message in (
        (1, "more moves than max_moves"),
        (2, "cost returned"),
        (3, "heuristic returned"),
        (4, "heuristic is 1 at the goal"),
    ):
        with pytest.raises(pbs.InputError, match=message):
            pbs.solve(pbs.domain(Faulty(fault)).problem([0], [30]))
    assert pbs.solve(pbs.domain(Faulty(5)).problem([0])).cost == 30
    with pytest.raises(pbs.InputError, match="cannot be searched backward"):
        pbs.solve(pbs.domain(Faulty(5)).problem([0]), "mm")
    with pytest.raises(pbs.InputError, match="must hold -128 to 127"):
        pbs.domain(Hanoi(1)).problem([300], [3])


def test_the_digest_that_stored_models_hold_does_not_change():
    space = pbs.domain(counter()).problem([0]).space
    assert space.kind["rules digest"] == "py315_3b9dd4900070"
    assert space.kind_as_in({"code digest": ["4d90d905687f"]})["code digest"] == "4d90d905687f"
    assert Function("heuristic", lambda state, goal: abs(state[0] - goal[0])).digest == "py315_9aa067032719"


def test_a_later_change_to_the_object_alters_no_problem():
    rules = counter("return 1\n    def apply", "return self.costs[0] + self.more[0] + self.most\n    def apply")
    rules.costs, rules.more, rules.most, rules.lock = np.array([1]), [1], 1, threading.Lock()
    problem = pbs.domain(rules).problem([0])
    rules.costs[0] = rules.more[0] = rules.most = 5
    assert pbs.solve(problem).cost == 12 * 3
    assert pbs.check(problem).consistent
    rules.costs.flags.writeable = False
    assert pbs.domain(rules).values["costs"] is rules.costs


def test_problems_whose_class_has_changed_are_checked_as_they_were():
    rules = counter()
    problem = pbs.domain(rules).problem([0])
    type(rules).heuristic = lambda self, state, goal: 2
    assert pbs.check(problem).admissible
