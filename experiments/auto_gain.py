"""Fit `auto` on 500 generated problems, and compare it on 500 others with every certain algorithm, at ε = δ = 0.1.

The grid problems lie on the paper's map, if its data is at hand. The tiles are 15-puzzles with pattern databases.
"""

import statistics
import time
import warnings

from instances import FOLDERS, from_arguments

import pbsnumba as pbs

setup = from_arguments(__doc__)
COUNT = 40 if setup.quick else 500
CERTAIN = ["astar", "pwxd", "xdp", "wastar", "dps", "apts", "xup", "awastar"]
CERTAIN += [] if setup.quick else ["arastar", "focal", "ees"]


def expansions(problems, algorithm, most):
    """Return the total, or give up once it passes `most`."""
    total = 0
    for first in range(0, len(problems), 10):
        some = problems[first : first + 10]
        total += pbs.solve_many(some, algorithm, epsilon=0.1, expansion_limit=most - total + 1).expanded.sum()
        if total > most:
            break
    return total


gains = []
OPTIONS = {"grid": {"map": setup.problems("grid")[0].space, "heuristic": "landmarks"}, "tiles": {"heuristic": "pdb"}}
for domain in ["pancake"] if setup.quick else [*FOLDERS, "tiles"]:
    options = OPTIONS.get(domain, {})
    train, test = (pbs.generate(domain, COUNT, seed, **options) for seed in (10, 11))
    with warnings.catch_warnings(action="ignore"):
        pbs.fit(train[:29], expansion_limit=100)  # loads the compiled code
    started = time.perf_counter()
    model = pbs.fit(train)
    seconds = time.perf_counter() - started
    found, least, best = model.validate(test), 2**62, None
    for algorithm in ["jps"] * (domain == "grid") + CERTAIN:
        if (total := expansions(test, algorithm, least)) < least:
            least, best = total, algorithm
    gains.append(least / found.results.expanded.sum())
    print(
        f"{domain}: fitted in {seconds:.1f} s; {found.results.expanded.mean():,.0f} expansions against "
        f"{least / COUNT:,.0f} for {best}, {gains[-1]:.2f} times fewer; {found.failure_rate:.1%} missed the bound\n"
        f"    {str(model).splitlines()[1]}",
        flush=True,
    )
print(f"Geometric mean: {statistics.geometric_mean(gains):.2f} times fewer expansions")
