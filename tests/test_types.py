"""A type checker accepts what works, and rejects wrong names and keywords."""

import re
import subprocess
import sys
from pathlib import Path
from typing import TypeAliasType, get_args

import pytest

import pbsnumba as pbs
from pbsnumba import names
from pbsnumba.guarantees.methods import GENERATORS, METHODS
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.tuning import PROOFS

ROOT = Path(__file__).parent.parent
STACK = pbs.pancake([1, 0])

SCRIPT = """\
import pbsnumba as pbs

class Mine: ...

def priority(g: float, h: float) -> float:
    return g + 2 * h

problems = pbs.generate("pancake", 50, size=8)
p = problems[0]
cost: float = pbs.load("model.json").solve(p).cost
pbs.load("sample.json").cdf("h-ratio")
pbs.fit(pbs.load("sample.json"), method="h-ratio", generator="bounded-cost", reference="optimal")
pbs.solve(p, "beam", guide=pbs.load("guide.json"))
p.replay(pbs.solve(p, "wastar", epsilon=0.5, memory_limit="1GB", pathmax=True).moves)
pbs.solve(p, priority)
pbs.solve_many(problems, pbs.BestFirst("apts", priority="mine.py:priority"), guide="mine.py:guide")
pbs.fit(problems, ladder=[pbs.BestFirst(priority=priority), pbs.Beam(width=8)])
pbs.fit(problems, ladder="mine.py:LADDER")
pbs.generate(Mine, 5, disks=3)
pbs.read("mine.py:Mine", "folder", heuristic="mine.py:h")
pbs.domain(Mine()).problem([0], [1])
pbs.regions(p, ["astar", pbs.Bidirectional("nbs")])
pbs.solve(p, "wastr")  # error
pbs.solve_many(problems, "wastr")  # error
pbs.solve(problems)  # error
pbs.solve(p, time_limt=1)  # error
pbs.solve(p, pathmax="backward")  # error
pbs.solve(p).costs  # error
pbs.solve(p).guarantee == "optimum"  # error
pbs.improve(p, "astar")  # error
pbs.fit(problems, method="h_ratio")  # error
pbs.fit(problems, generator="bounded")  # error
pbs.fit(problems, reference="best")  # error
pbs.load("model.json").solve(p, time_limt=1)  # error
pbs.load("model.json").slove(p)  # error
pbs.BestFirst("idastar")  # error
pbs.pancake([1, 0], cost="sqrt")  # error
pbs.slove(p)  # error
"""


def values_of(kind):
    if isinstance(kind, TypeAliasType):
        return values_of(kind.__value__)
    return {kind} if isinstance(kind, str) else set().union(*map(values_of, get_args(kind)))


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        (names.AlgorithmName, PRESETS),
        (names.AnytimeName, [name for name, algorithm in PRESETS.items() if algorithm.anytime]),
        (names.GeneratorName, GENERATORS),
        (names.MethodName, METHODS),
        (names.GuaranteeName, PROOFS),
    ],
)
def test_a_type_has_the_names_of_its_table(kind, table):
    assert values_of(kind) == set(table)


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        (names.BestFirstName, pbs.BestFirst),
        (names.BeamName, pbs.Beam),
        (names.BidirectionalName, pbs.Bidirectional),
        (names.DeepeningName, pbs.Deepening),
        (names.BeamOrder, lambda name: pbs.Beam(by=name)),
        (names.PathmaxName, lambda name: pbs.solve(STACK, pathmax=name)),
        (names.ReferenceName, lambda name: pbs.fit([STACK], reference=name)),
        (names.StatisticName, lambda name: pbs.measure([STACK]).cdf(name)),
        (names.WorkMeasure, lambda name: pbs.plot_work([], measure=name)),
        (names.PancakeCost, lambda name: pbs.pancake([1, 0], cost=name)),
        (names.VacuumCost, lambda name: pbs.vacuum([[1]], (0, 0), [], cost=name)),
        (names.TileCost, lambda name: pbs.tiles([0, 1, 2, 3], cost=name)),
        (names.GridCost, lambda name: pbs.grid([[1]], cost=name)),
    ],
)
def test_a_type_has_the_names_that_the_error_offers(kind, call):
    with pytest.raises(pbs.InputError, match="choose from: ") as error:
        call("?")
    offered = set(str(error.value).partition("choose from: ")[2].split(", "))
    assert values_of(kind) == offered - {"None", "False", "True"}


def test_mypy_finds_the_mistakes_in_a_script_and_no_others(tmp_path):
    pytest.importorskip("mypy")
    (script := tmp_path / "script.py").write_text(SCRIPT, "utf-8")
    # With the project's own settings, it reuses what the project's check has cached.
    output = subprocess.run([sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True).stdout
    lines = SCRIPT.splitlines()
    rejected = {lines[int(number) - 1] for number in re.findall(r"script\.py:(\d+): error", output)}
    assert rejected == {line for line in lines if line.endswith("# error")}, output
