"""Time `auto` beside the quickest certain search, at ε = δ = 0.1, on problems that it has not seen."""

import statistics
import sys
import time
from pathlib import Path

from instances import FOLDERS, from_arguments

import pbsnumba as pbs

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
from hanoi import Hanoi

setup = from_arguments(__doc__)
CERTAIN = ["pwxd", "astar", "xdp", "wastar", "dps", "apts", "idastar-im"]
CUT_OFF = 300  # times the model's time; a search that needs more is given up, and counts as that


def seconds(solve, problems, most):
    """Return the total search time, or `most` if that is less."""
    total = 0.0
    for problem in problems:
        total += solve(problem, time_limit=most - total).seconds
        if total >= most:
            return most
    return total


def gain(title, domain, count, tests, **options):
    train, test = pbs.generate(domain, count, 10, **options), pbs.generate(domain, tests, 11, **options)
    started = time.perf_counter()
    model = pbs.fit(train)
    minutes, own = (time.perf_counter() - started) / 60, min(seconds(model.solve, test, 1e9) for _ in range(3))
    least, best = min(CUT_OFF * own, max(30 * own, 5)), "none in time"
    for name in ["jps"] * (domain == "grid") + CERTAIN:

        def solve(problem, time_limit, name=name):
            return pbs.solve(problem, name, epsilon=0.1, time_limit=time_limit, threads=1)

        if (total := seconds(solve, test, least)) < least:
            least, best = min(total, seconds(solve, test, least)), name
    print(
        f"{title}: fitted in {minutes:.1f} min; {1000 * own / tests:.3g} ms, {least / own:.3g} times as fast as {best}"
    )
    print(f"    {model.guarantee}; {str(model).splitlines()[1]}", flush=True)
    return least / own


if __name__ == "__main__":
    options = {"grid": {"map": setup.problems("grid")[0].space, "heuristic": "landmarks"}}  # as `auto` adds them
    gains = [gain(domain, domain, 500, 200, **options.get(domain, {})) for domain in FOLDERS]
    gains.append(gain("heavy 15-puzzles", "tiles", 200, 20, cost="heavy"))
    gains.append(gain("Hanoi, 12 disks", Hanoi, 100, 10, disks=12))
    print(f"Geometric mean: {statistics.geometric_mean(gains):.3g}")
