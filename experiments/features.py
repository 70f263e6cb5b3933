"""Time whole jobs through Python and through the command, at a small, a usual and ten times the usual size.

The seed is new each time. A time includes reading the files, but not compiling.
"""

import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import networkx
import numpy as np
from instances import from_arguments
from PIL import Image

import pbsnumba as pbs

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
JOBS = {}  # by title: a function that sets the job up in the current folder, and its sizes

setup = from_arguments(__doc__)
seed = secrets.randbelow(10**9)
random = np.random.default_rng(seed)


def job(title, usual):
    """The function takes a size, and returns the job as a Python call and as the command's arguments."""
    return lambda function: JOBS.setdefault(title, (function, (usual // 10, usual, 10 * usual)))[0]


def rooms(cells):
    """Return a square map with walls in blocks, and a free border so that its corners are joined."""
    blocks = max(round(cells**0.5 / 8), 3)
    free = np.pad(random.random((blocks - 2, blocks - 2)) > 0.25, 1, constant_values=True)
    return free.repeat(8, axis=0).repeat(8, axis=1)


def roads(edges):
    """Return the (source, target, weight) rows of a ring with random short cuts."""
    sources = np.arange(edges) // 2
    steps = np.where(np.arange(edges) % 2, random.integers(2, 100, edges), 1)
    return np.column_stack([sources, (sources + steps) % (edges // 2), random.integers(1, 100, edges)])


def stacks(count, size=20):
    problems = pbs.generate("pancake", count, seed, size=size)
    Path("stacks.csv").write_text("stack\n" + "".join(f"{' '.join(map(str, each.start))}\n" for each in problems))
    return problems


@job("one path on an image, by pixels", 250_000)
def image(cells):
    free = rooms(cells)
    Image.fromarray(free).convert("L").save("map.png")
    Path("trip.in").write_text(f"map: map.png\nstart: 0,0\ngoals: {len(free) - 1},{len(free) - 1}\n")
    return lambda: pbs.solve(pbs.read("grid", "trip.in", free=255)[0]), "solve grid trip.in --free 255"


@job("paths on a 512 × 512 map, by queries", 2000)
def scenario(queries):
    free = rooms(512**2)
    rows = "\n".join("".join(row) for row in np.where(free, ".", "@"))
    Path("city.map").write_text(f"type octile\nheight 512\nwidth 512\nmap\n{rows}\n")
    ends = random.choice(np.argwhere(free)[:, ::-1], (queries, 2)).reshape(-1, 4)
    lines = ["\t".join(map(str, [0, "city.map", 512, 512, *row, 0])) for row in ends]
    Path("city.scen").write_text("\n".join(["version 1", *lines, ""]))
    return lambda: pbs.solve_many(pbs.read("grid", "city.scen")), "solve grid city.scen"


@job("`distances` on a map, by cells", 250_000)
def distances(cells):
    free = rooms(cells)
    return lambda: pbs.grid(free, connectivity=8).distances((0, 0)), None


@job("one path in a CSV of named edges, by edges", 100_000)
def edge_list(edges):
    Path("roads.csv").write_text("from,to,weight\n" + "".join(f"n{a},n{b},{w}\n" for a, b, w in roads(edges).tolist()))
    Path("trip.in").write_text(f"graph: roads.csv\nstart: n0\ngoals: n{edges // 4}\n")
    return lambda: pbs.solve(pbs.read("graph", "trip.in")[0]), "solve graph trip.in"


@job("one path in a NetworkX graph, by edges", 100_000)
def from_networkx(edges):
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from(roads(edges).tolist())
    return lambda: pbs.solve(pbs.graph(graph).problem(0, edges // 4)), None


@job("10,000 expansions of a PDDL task, by places", 100)
def pddl(count):
    shutil.copy(EXAMPLES / "courier/domain.pddl", ".")
    places, ends = " ".join(f"p{place}" for place in range(count)), random.integers(count, size=(2, 4))
    minutes = {(a, b): w for a, b, w in roads(2 * count).tolist() if a != b}
    ways = " ".join(f"(road p{a} p{b}) (= (minutes p{a} p{b}) {w})" for (a, b), w in minutes.items())
    start, goal = (" ".join(f"(lies x{parcel} p{place})" for parcel, place in enumerate(row)) for row in ends)
    Path("task.pddl").write_text(
        f"(define (problem round) (:domain courier) (:objects {places} - place x0 x1 x2 x3 - parcel)\n"
        f"(:init (at p0) (empty) {start} {ways}) (:goal (and {goal})) (:metric minimize (total-cost)))"
    )
    return (
        lambda: pbs.solve(pbs.planning("domain.pddl", "task.pddl"), expansion_limit=10_000),
        "solve planning task.pddl --expansion-limit 10000",
    )


@job("a guided beam on ten 15-puzzles, by width", 300)
def guided_beam(width):
    boards = pbs.generate("tiles", 10, seed)
    pbs.write(boards, "boards")
    pbs.learn(boards, budget=0.02).save("guide.json")
    return (
        lambda: pbs.solve_many(pbs.read("tiles", "boards"), width=width, guide=pbs.load("guide.json")),
        f"solve tiles boards --width {width} --guide guide.json",
    )


@job("your own priority on 20 pancakes, by problems", 1000)
def own_priority(count):
    stacks(count)
    Path("mine.py").write_text("def order(g, h):\n    return g + 1.2 * h\n")
    return (
        lambda: pbs.solve_many(pbs.read("pancake", "stacks.csv"), "mine.py:order"),
        "solve pancake stacks.csv --algorithm mine.py:order",
    )


@job("a `batched` guide on 20 pancakes, by problems", 100)
def batched_guide(count):
    problems, gaps = stacks(count), pbs.batched(lambda states, goal: 1.2 * (abs(np.diff(states)) > 1).sum(axis=1))
    return lambda: pbs.solve_many(problems, epsilon=0.2, guide=gaps), None


@job("a fit with `worst` on 20 pancakes, by problems", 500)
def capped_fit(count):
    stacks(count)
    return (
        lambda: pbs.fit(pbs.read("pancake", "stacks.csv"), worst=0.3),
        "fit pancake stacks.csv -o model.json --worst 0.3",
    )


@job("every figure and table of a report, by runs", 2400)
def report(runs):
    settings = {"algorithm": ["wastar", "xdp", "xup", "pwxd", "dps", "apts"], "epsilon": [0.1, 0.2, 0.3, 0.5]}
    pbs.run({"problems": stacks(runs // 24, size=14), "runs": settings}, "results")
    return lambda: pbs.report("results").save(), "report results"


def seconds(function, size):
    """Return the time of the Python call and that of the command. Each gets new files, so that no cache helps."""
    times = []
    for is_command in False, True:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            call, arguments = function(size)
            if is_command and not arguments:
                break
            started = time.perf_counter()
            if is_command:
                command = [sys.executable, "-m", "pbsnumba", *arguments.split()]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            else:
                call()
            times.append(time.perf_counter() - started)
    return times


print(f"Seconds through Python (and the command), with seed {seed}:")
for title, (function, sizes) in list(JOBS.items())[: 1 if setup.quick else None]:
    seconds(function, sizes[1 - setup.quick])  # to compile
    cells = [seconds(function, size) for size in sizes[: 1 if setup.quick else None]]
    texts = [f"{own:.2g}" + "".join(f" ({each:.2g})" for each in others) for own, *others in cells]
    print(f"| {title} | {sizes[1]:,} | {' | '.join(texts)} |", flush=True)
