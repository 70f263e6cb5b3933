"""Time a user's priority, stop rule and heuristic beside the same one built in: the best of 11 turns, on one thread."""

import time
from functools import partial

from instances import from_arguments

import pbsnumba as pbs


def weighted(g, h, w):
    return g + w * h


def enough(cost, lower_bound):
    return cost <= 1.1 * lower_bound


def manhattan(state, goal):
    return abs(state[0] - goal[0]) + abs(state[1] - goal[1])


def gaps(state, goal):
    count = int(state[-1] != len(state) - 1)
    for place in range(len(state) - 1):
        count += abs(state[place] - state[place + 1]) > 1
    return count


HEURISTICS = {"grid": manhattan, "pancake": gaps}

setup = from_arguments(__doc__)
solve = partial(pbs.solve_many, threads=1)
workloads = {}
for domain in ["pancake"] if setup.quick else ["pancake", "grid", "vacuum"]:
    problems = setup.problems(domain)
    workloads[f"priority, {domain}"] = [
        partial(solve, problems, each, epsilon=0.1)
        for each in ("wastar", pbs.BestFirst(priority=weighted, reopen=False))
    ]
    workloads[f"stop rule, {domain}"] = [
        partial(solve, problems, "apts", epsilon=0.1),
        partial(solve, problems, pbs.BestFirst("apts", stop=enough)),
    ]
    if domain in HEURISTICS:
        own = setup.problems(domain, heuristic=HEURISTICS[domain])
        workloads[f"heuristic, {domain}"] = [partial(solve, each, "astar") for each in (problems, own)]

for name, calls in sorted(workloads.items()):
    expansions, seconds = [call().expanded.sum() for call in calls], [[] for _ in calls]
    for _ in range(1 if setup.quick else 11):
        for call, times in zip(calls, seconds, strict=True):
            started = time.process_time()
            call()
            times.append(time.process_time() - started)
    built_in, own = map(min, seconds)
    print(
        f"{name:20}built in {built_in:.4f} s; own {own / built_in:.2f} times that, "
        f"with {expansions[1] / expansions[0]:.2f} times the expansions"
    )
