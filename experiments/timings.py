"""Time the workloads on which pbsnumba is compared with C++ and Java: the median of five runs, on one thread."""

import statistics
import time
from functools import partial

from instances import FOLDERS, from_arguments

import pbsnumba as pbs

KORF = {"astar": (2, 4, 5, 6, 8, 13, 16, 18, 20, 23), "idastar": (1, 4, 6, 7, 8, 10, 11, 21, 24, 25)}

setup = from_arguments(__doc__)
workloads = {}
for domain in FOLDERS:
    problems, (train, test) = setup.problems(domain), setup.split(domain)
    workloads[f"astar, {domain}"] = partial(
        pbs.solve_many, problems if domain in ("pancake", "grid") else test, "astar"
    )
    sample = pbs.measure(train)
    model = pbs.fit(sample, method="h-ratio", generator="apts", confidence=0.5)  # near the authors' quantile
    workloads[f"apts + h-ratio, {domain}"] = partial(model.solve_many, test)
    workloads[f"auto, {domain}"] = partial(pbs.fit(sample, confidence=0.5 if setup.quick else 0.95).solve_many, test)
if setup.data and (scenario := setup.data / "movingai/brc202d.map.scen").exists():
    trips = pbs.read("grid", scenario)[: 8 if setup.quick else None]
    workloads |= {f"{name}, octile": partial(pbs.solve_many, trips, name) for name in ("astar", "nbs")}
if setup.data and (stacks := setup.data / "puzzles/pancake16.csv").exists():
    workloads["mm, 16 pancakes"] = partial(
        pbs.solve_many, pbs.read("pancake", stacks)[: 8 if setup.quick else None], "mm"
    )
workloads["idastar, pancake"] = partial(pbs.solve_many, setup.problems("pancake"), "idastar")
if setup.data and (korf := setup.data / "puzzles/korf100.csv").exists() and not setup.quick:
    boards = pbs.read("tiles", korf)
    for algorithm, numbers in KORF.items():
        workloads[f"{algorithm}, tiles"] = partial(
            pbs.solve_many, [boards[number - 1] for number in numbers], algorithm
        )
    workloads["idastar, tiles, pdb"] = partial(pbs.solve_many, pbs.read("tiles", korf, heuristic="pdb"))

print(f"On {setup.source}:")
for name, solve_all in sorted(workloads.items()):
    solve_all(expansion_limit=1)  # loads the compiled code
    seconds = []
    for _ in range(1 if setup.quick else 5):
        started = time.perf_counter()
        results = solve_all(threads=1)
        seconds.append(time.perf_counter() - started)
    print(
        f"{name:26}{len(results):5} problems{statistics.median(seconds):8.4f} s{results.expanded.sum():12,} expansions"
    )

if setup.data and not setup.quick and (cubes := setup.data / "puzzles/rubik-korf10.txt").exists():
    result = pbs.solve(pbs.read("rubik", cubes)[0], threads=2)
    print(
        f"Korf's first cube, two threads: depth {result.cost:g}, {result.seconds:.1f} s, {result.expanded:,} expansions"
    )
