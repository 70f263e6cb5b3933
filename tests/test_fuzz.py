"""Damage to the files that test_files.py does not cover must give problems that can be searched, or a clear error."""

import json
import random
from pathlib import Path

import pytest
from hanoi import Hanoi

import pbsnumba as pbs
from pbsnumba import storage
from pbsnumba.lab.sweep_file import read_sweep

ROUNDS = 300
GRAPH = {
    "g.gr": "c roads\np sp 4 4\na 1 2 7\na 2 3 0\na 3 4 4.5\na 1 4 19\n",
    "g.co": "p aux sp co 4\nv 1 0 0\nv 2 3 0\nv 3 3 0\nv 4 3 4\n",
    "g.p2p": "p aux sp p2p 2\nq 1 4\nq 4 1\n",
    "g.in": "graph: g.gr\nfirst: 0\nstart: 0\ngoals: 2 3\n",
}
SWEEP = """[problems]
domain = "pancake"
count = 2
seed = 1
size = 5
[training]
count = 3
[limits]
time_limit = 1
[[runs]]
algorithm = ["astar", "wastar"]
pathmax = true
epsilon = 0.5
[[runs]]
delta = 0.1
method = "h-ratio"
"""
SPLINTERS = [*"019,;[]{}:='caé\n\" \0", "-1", "9" * 20, "1e400", "nan", "inf", "0.5", "true", "null", "[]", "{}"]


def search(problems):
    for result, problem in zip(
        pbs.solve_many(problems, "astar", expansion_limit=200, threads=1), problems, strict=True
    ):
        assert result.moves is None or problem.replay(result.moves) == result.cost


def plan(path):
    for tests, training in read_sweep(path).sets:
        assert all(each.problems({}) for each in (tests, training) if each)


def damaged(text, dice):
    words = text.replace("\n", " \n ").split(" ")
    for _ in range(dice.randint(1, 2)):
        place = dice.randrange(len(words))
        words[place] = dice.choice(
            [dice.choice(SPLINTERS), dice.choice(words), "", words[place] + dice.choice(SPLINTERS)]
        )
    text = " ".join(words).replace(" \n ", "\n")
    return text[: dice.randrange(len(text))] if dice.random() < 0.1 else text


def cases():
    for name, text in GRAPH.items():
        yield (
            name,
            text,
            lambda path: search(pbs.read("graph", path.with_suffix(".in" if path.suffix == ".in" else ".p2p"))),
        )
    edges = "from ; to ; cost\n1 ; 2 ; 7\n2 ; 3 ; 0\n3 ; 4 ; 4,5\n1 ; 4 ; 19\n"
    yield "edges.csv", edges, lambda path: search([pbs.graph(path).problem(1, 4)])
    cubes = "R U' F2\n2 UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB\n"
    yield "cubes.txt", cubes, lambda path: search(pbs.read("rubik", path, heuristic="pdb-small"))
    tower = '{"format_version": 1 , "domain": "Hanoi" , "options": { } , "lost": [ ] ,'
    tower += ' "start": [ 0 , 1 ] , "goal": [ 3 , 3 ] }'
    yield "1.in", tower, lambda path: pbs.read(Hanoi(2), path)
    yield "sweep.toml", SWEEP, plan
    results = (Path(__file__).parent / "stored/results-1.csv").read_text("utf-8").replace(",", " , ")
    yield "results.csv", results, lambda path: pbs.report(path).latex()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "text", "use"), list(cases()), ids=[name for name, _, _ in cases()])
def test_any_damage_gives_a_result_or_a_clear_error(tmp_path, name, text, use):
    for other, content in (GRAPH | {name: text}).items():
        (tmp_path / other).write_text(content, "utf-8")
    use(tmp_path / name)
    dice, refused = random.Random(0), 0
    for _ in range(ROUNDS):
        (tmp_path / name).write_text(damaged(text, dice), "utf-8")
        try:
            use(tmp_path / name)
        except pbs.InputError:
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *(("sample-3", [key]) for key in ("options", "cost", "start_h", "exact", "problems")),
        *(("model-4", [key]) for key in ("options", "trained_on", "limited")),
        ("model-4", ["search", "weight"]),
    ],
)
@pytest.mark.parametrize("value", [-1, [], {"size": 3}])
def test_wrong_content_is_refused_even_with_a_right_checksum(tmp_path, name, keys, value):
    document = json.loads((Path(__file__).parent / f"stored/{name}.json").read_text("utf-8"))
    content = document["content"]
    (content[keys[0]] if len(keys) > 1 else content)[keys[-1]] = value
    storage.store(tmp_path / "file.json", document["format"], content)
    with pytest.raises(pbs.InputError, match=r"file\.json: "):
        pbs.load(tmp_path / "file.json")
