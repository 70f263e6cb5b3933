"""Time jump point search beside Warthog, and `distances` beside SciPy, on one thread.

Give it MovingAI scenario files, each beside its map, and the path of Warthog's `warthog-jps` program. The solvers take
turns, so that a change in the machine's speed affects all alike, and each is given its best time.
"""

import argparse
import csv
import io
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs
from pbsnumba.domains import maps


def seconds_of(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def best_of(one_turn):
    return np.min([one_turn() for _ in range(arguments.runs)], axis=0)


def warthog_seconds(scenario):
    """Its own count of search time, which leaves out its start and its table."""
    command = [arguments.warthog, "--alg", "jps2+", "--scen", scenario, "--map", scenario.with_suffix("")]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return sum(float(row["nanos"]) for row in csv.DictReader(io.StringIO(table), delimiter="\t")) / 1e9


def time_scenario(scenario):
    """Print a row, and return how many times as fast as Warthog the prepared search is."""
    problems = pbs.read("grid", scenario)
    ends = np.array([(problem.start, problem.goal) for problem in problems]).swapaxes(0, 1)
    lengths = np.array([float(problem.published_cost) for problem in problems])

    def seconds_with(heuristic):
        """Return the time to make the map and solve one query, and then that of the whole batch."""
        started = time.perf_counter()
        queries = pbs.Grid.of_terrain(problems[0].space.terrain, 8, heuristic).problems(*ends)
        pbs.solve(queries[0])
        ready = time.perf_counter()
        costs = pbs.solve_many(queries, threads=1, paths=False).cost
        finished = time.perf_counter()
        assert np.allclose(costs, lengths, rtol=0, atol=0.01), f"{scenario} has other lengths"
        return ready - started, finished - ready

    def one_turn():
        peer = [warthog_seconds(scenario)] if arguments.warthog else []
        return sum(seconds_with(None)), *seconds_with("landmarks"), *peer

    from_nothing, preparation, ours, *peer = best_of(one_turn)
    row = f"{scenario.name:28}{len(problems):8,}{preparation:12.3f}{from_nothing:14.4f}{ours:10.4f}"
    print(row + (f"{peer[0]:10.4f}{peer[0] / ours:7.2f}" if peer else ""), flush=True)
    return peer[0] / ours if peer else None


def time_distances(title, space, start, matrix, node):
    ours, scipys = partial(space.distances, start), partial(dijkstra, matrix, indices=node)
    assert np.array_equal(ours().ravel(), scipys())
    own, peer = best_of(lambda: (seconds_of(ours), seconds_of(scipys)))
    print(f"{title:40}{own:10.4f}{peer:10.4f}{peer / own:7.2f}", flush=True)
    return peer / own


def time_distances_on(title, city):
    y, x = np.argwhere(np.isfinite(city.distances(pbs.generate("grid", 1, map=city)[0].start)))[0]
    matrix = maps.matrix(city.rules.exits, city.width, city.costs)
    return time_distances(title, city, (x, y), matrix, y * city.width + x)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("scenarios", nargs="+", type=Path, help="files such as brc202d.map.scen")
parser.add_argument("--warthog", type=Path, help="the program; without it, only our times are taken")
parser.add_argument("--runs", type=int, default=5)
arguments = parser.parse_args()

print(f"{'seconds':28}{'queries':>8}{'preparation':>12}{'from nothing':>14}{'prepared':>10}{'jps2+':>10}{'ratio':>7}")
ratios = list(map(time_scenario, arguments.scenarios))
if arguments.warthog:
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}")

print(f"\n{'distances, seconds':40}{'ours':>10}{'SciPy':>10}{'ratio':>7}")
for connectivity in 8, 4:
    cities = {path.stem: pbs.grid(path.with_suffix(""), connectivity) for path in arguments.scenarios}
    ratios = [time_distances_on(f"{name}, {connectivity}-connected", city) for name, city in cities.items()]
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f}")
hills = np.random.default_rng(0).uniform(1, 10, (1024, 1024))
time_distances_on("1024 × 1024 random costs, 8-connected", pbs.grid(hills, 8))
for size in 10_000, 300_000:
    roads = pbs.generate("graph", 1, size=size)[0].space
    time_distances(f"made roads, {size:,} nodes", roads, 0, roads.matrix, 0)
