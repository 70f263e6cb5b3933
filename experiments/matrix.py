"""Time every algorithm on every domain that it supports, at three sizes, through Python and through the command.

Each search has one thread and a short time limit. The seed is new each time. The command is `pbsnumba run`, and for the
whole process `pbsnumba solve`. Memory is measured at the largest size, by how far a search gets within a limit.
"""

import csv
import json
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from instances import from_arguments

import pbsnumba as pbs
from pbsnumba.lab.tables import as_csv
from pbsnumba.search.algorithms import PRESETS

# A domain, its options, the option that sets its size, and a small, a usual and a large value: ten times the usual
# number of cells or nodes, or as much as the domain allows.
DOMAINS = {
    "pancake": ("pancake", {}, "size", (10, 40, 255)),
    "heavy pancake": ("pancake", {"cost": "heavy"}, "size", (8, 14, 140)),
    "grid": ("grid", {}, "size", (64, 512, 1620)),
    "octile grid": ("grid", {"connectivity": 8}, "size", (64, 512, 1620)),
    "vacuum": ("vacuum", {}, "size", (20, 200, 632)),
    "dockyard": ("dockyard", {}, "containers", (4, 8, 64)),
    "tiles": ("tiles", {}, "size", (3, 4, 5)),
    "linear-conflict tiles": ("tiles", {"heuristic": "linear-conflict"}, "size", (3, 4, 5)),
    "pdb tiles": ("tiles", {"heuristic": "pdb"}, "size", (3, 4, 5)),
    "square-root tiles": ("tiles", {"cost": "sqrt"}, "size", (3, 4, 5)),
    "rubik": ("rubik", {}, "depth", (6, 10, 100)),
    "graph": ("graph", {}, "size", (1000, 10_000, 100_000)),
    "tree": ("tree", {}, "depth", (5, 19, 30)),
}
COUNT, SECONDS, MEMORY = 3, 0.03, 32_000_000
HEADER = ["domain", "size", "algorithm", "seed", "expansions", "python_ns", "command_ns", "call_overhead_us"]
HEADER += ["bytes_per_expansion", "bytes_per_generated"]


def options_for(algorithm, problems):
    if PRESETS[algorithm].needs_bound:
        return {"bound": 1.3 * max(problem.start_h for problem in problems) + 10}
    is_optimal = algorithm in ("astar", "jps", "dijkstra", "greedy") or not isinstance(
        PRESETS[algorithm], pbs.BestFirst
    )
    return {} if is_optimal else {"epsilon": 0.1}


def command(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "pbsnumba", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def through_the_command(table, settings, folder):
    """Return each algorithm's nanoseconds for an expansion."""
    tables = [("[problems]", table), ("[limits]", {"time_limit": SECONDS})]
    tables += [("[[runs]]", {"name": name, "algorithm": name, **options}) for name, options in settings.items()]
    lines = [line for head, keys in tables for line in (head, *(f"{key} = {json.dumps(keys[key])}" for key in keys))]
    (folder / "sweep.toml").write_text("\n".join(lines))
    command("run", folder / "sweep.toml", "-o", folder, "--threads", 1)
    with (folder / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    sums = {
        name: np.sum([[float(row["seconds"]), int(row["expanded"])] for row in rows if row["setting"] == name], axis=0)
        for name in settings
    }
    return {name: 1e9 * seconds / max(expanded, 1) for name, (seconds, expanded) in sums.items()}


def cells(title, seed, algorithms):
    domain, options, option, sizes = DOMAINS[title]
    for size in sizes[: 1 if setup.quick else None]:
        problems, settings, found = pbs.generate(domain, COUNT, seed, **options, **{option: size}), {}, {}
        for name in algorithms:
            chosen = options_for(name, problems)
            try:
                for problem in problems:  # this compiles, and touches the memory for the first time
                    pbs.solve(problem, name, time_limit=SECONDS, threads=1, **chosen)
            except pbs.InputError:  # it cannot be searched backward, or by jumps
                continue
            started = time.perf_counter()
            results = [pbs.solve(problem, name, time_limit=SECONDS, threads=1, **chosen) for problem in problems]
            wall, seconds = time.perf_counter() - started, sum(result.seconds for result in results)
            expanded, memory = sum(result.expanded for result in results), ["", ""]
            if size == sizes[-1] and not isinstance(PRESETS[name], pbs.Deepening):
                full = pbs.solve(problems[0], name, time_limit=10 * SECONDS, memory_limit=MEMORY, **chosen)
                if full.status == "memory-limit":
                    memory = [round(MEMORY / max(count, 1)) for count in (full.expanded, full.generated)]
            settings[name] = chosen
            found[name] = (
                expanded,
                round(1e9 * seconds / max(expanded, 1)),
                round(1e6 * (wall - seconds) / COUNT),
                memory,
            )
        with tempfile.TemporaryDirectory() as folder:
            table = {"domain": domain, "count": COUNT, "seed": seed, option: size, **options}
            by_command = through_the_command(table, settings, Path(folder))
            flags = [part for key, value in options.items() for part in (f"--{key}", value)]
            path = pbs.write(problems[:1], Path(folder, "one"))[0]
            whole = command("solve", domain, path, "--time-limit", SECONDS, *flags)
        print(f"{title}, {option} {size}: `pbsnumba solve` takes {whole:.2f} s; ns an expansion:", flush=True)
        print("  " + ", ".join(f"{name} {found[name][1]:,}" for name in found), flush=True)
        for name, (expanded, python_ns, overhead, memory) in found.items():
            yield [title, size, name, seed, expanded, python_ns, round(by_command[name]), overhead, *memory]


setup = from_arguments(__doc__)
titles, algorithms = (["pancake"], ["astar", "mm", "idastar"]) if setup.quick else (DOMAINS, PRESETS)
rows = [row for title in titles for row in cells(title, secrets.randbelow(10**9), algorithms)]
setup.figures.mkdir(parents=True, exist_ok=True)
(setup.figures / "matrix.csv").write_text(as_csv(HEADER, rows), "utf-8", newline="")
print(f"Wrote {setup.figures / 'matrix.csv'}")
