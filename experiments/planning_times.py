"""Time A* on competition tasks beside Fast Downward. Needs the `benchmark` extra.

The tasks are those of planning_tasks.csv, each with a heuristic under which Fast Downward takes a few seconds. Both
planners get the same translated task, and take turns. Our time is that of the whole call, with the heuristic's
preparation; Fast Downward's is that of its search alone.
"""

import argparse
import csv
import time
from collections import defaultdict
from pathlib import Path

import fast_downward_peer
import numpy as np
from scipy.stats import gmean

import pbsnumba as pbs
from pbsnumba.search import workspace

LIMIT = 30  # seconds
GUIDED_LIMIT = 1  # seconds of greedy search, in which evaluations of ff are counted


def time_solving(file, solve, heuristic=None):
    """Return a result, its seconds of search, and those of the whole call, on a task that is read afresh."""
    problem, started = pbs.planning(file, heuristic=heuristic), time.perf_counter()
    result = solve(problem)
    return result, result.seconds, time.perf_counter() - started


def compare(file, heuristic):
    """Yield (name, the peer's figure over ours)."""
    peer = fast_downward_peer.run(pbs.planning(file), f"astar({heuristic}())", LIMIT)
    if not 1 <= peer.seconds < LIMIT:
        return
    for ours in heuristic, *["auto"] * (heuristic == "lmcut"):
        time_solving(file, lambda problem: pbs.solve(problem, expansion_limit=1), ours)  # to compile
        workspace.keep_idle(0)
        result, _, seconds = time_solving(file, lambda problem: pbs.solve(problem, time_limit=LIMIT), ours)
        assert result.cost == peer.cost, f"{file}: {ours} found no plan in time, or one of another cost"
        yield ours, peer.seconds / seconds
        if ours in ("blind", "hmax"):
            yield f"{ours}, memory", peer.search_bytes / workspace._idle[-1].nbytes
    if heuristic == "lmcut":
        yield "ff, an evaluation", evaluation_ratio(file)


def evaluation_ratio(file):
    """Both order A* by ff, and their whole search time is shared among the states that they evaluate."""
    problem = pbs.planning(file, heuristic="blind")
    peer = fast_downward_peer.run(problem, f"eager_wastar([ff()], w=1, reopen_closed=false, max_time={GUIDED_LIMIT})")
    pbs.solve(problem, "wastar", weight=1, guide="ff", expansion_limit=1)
    workspace.keep_idle(0)
    result = pbs.solve(problem, "wastar", weight=1, guide="ff", time_limit=GUIDED_LIMIT)
    states = workspace._idle[-1].table.counters["count"][0]
    return (peer.seconds / peer.evaluated) / (result.seconds / states)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="a clone of github.com/aibasel/downward-benchmarks")
    benchmarks, ratios = parser.parse_args().benchmarks, defaultdict(dict)
    with Path(__file__).with_name("planning_tasks.csv").open() as tasks:
        for task, heuristic in list(csv.reader(tasks))[1:]:
            for name, ratio in compare(benchmarks / task, heuristic):
                ratios[name][task] = ratio
                print(f"{task:50} {name:20} {ratio:7.2f}", flush=True)
    for name, by_task in sorted(ratios.items()):
        values, by_domain = np.array(list(by_task.values())), defaultdict(list)
        for task, ratio in by_task.items():
            by_domain[Path(task).parent].append(ratio)
        print(
            f"{name:20} {gmean(values):6.2f}×, from {values.min():.2f} to {values.max():.1f}, on {len(values)} tasks; "
            f"{gmean(list(map(gmean, by_domain.values()))):.2f}× if its {len(by_domain)} domains count alike"
        )
