"""Time A* on a 4-connected grid beside pyastar2d and SciPy. Needs the `benchmark` extra.

Each solver returns the path of every problem, on one thread, with its map built beforehand. The solvers take turns, so
that a change in the machine's speed affects all alike, and each is given its median time.
"""

import time

import numpy as np
import pyastar2d
from instances import from_arguments
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs
from pbsnumba.lab.style import BLUE

setup = from_arguments(__doc__)
problems = setup.problems("grid")
free = problems[0].space.free
ends = [tuple(map(tuple, result.path[[0, -1], ::-1])) for result in pbs.solve_many(problems)]  # as (row, column)

weights = np.where(free, 1, np.inf).astype(np.float32)
node = np.cumsum(free).reshape(free.shape) - 1
across, down = free[:, :-1] & free[:, 1:], free[:-1] & free[1:]
one, other = np.r_[node[:, :-1][across], node[:-1][down]], np.r_[node[:, 1:][across], node[1:][down]]
graph = csr_array((np.ones(2 * len(one)), (np.r_[one, other].astype(np.int32), np.r_[other, one].astype(np.int32))))


def scipy_cost(start: tuple[int, int], goal: tuple[int, int]) -> float:
    """SciPy has neither A* nor a stop at the goal. Its paths are left as a tree of predecessors."""
    return dijkstra(graph, indices=node[start], return_predecessors=True)[0][node[goal]]


SOLVERS = {
    "pbsnumba, solve_many": lambda: pbs.solve_many(problems, "astar", threads=1).cost.tolist(),
    "pbsnumba, solve": lambda: [pbs.solve(problem, "astar").cost for problem in problems],
    "pyastar2d": lambda: [len(pyastar2d.astar_path(weights, *pair)) - 1 for pair in ends],
    "SciPy, dijkstra": lambda: [scipy_cost(*pair) for pair in ends],
}

expected, times = SOLVERS["SciPy, dijkstra"](), {name: [] for name in SOLVERS}
for _ in range(1 if setup.quick else 21):
    for name, solve in SOLVERS.items():
        started = time.perf_counter()
        costs = solve()
        times[name].append(time.perf_counter() - started)
        assert costs == expected, f"{name} disagrees with SciPy"

medians = np.array([np.median(seconds) for seconds in times.values()])
labels = [f"{1000 * seconds:.0f} ms ({seconds / medians[0]:.1f}×)" for seconds in medians]
print(*(f"{name:22}{label}" for name, label in zip(SOLVERS, labels, strict=True)), sep="\n")

figure = Figure(figsize=(7.5, 2.8), layout="constrained")
figure.suptitle(f"{len(problems)} shortest paths on a {free.shape[1]} × {free.shape[0]} grid\nfrom {setup.source}")
axes = figure.subplots()
axes.bar_label(axes.barh(list(SOLVERS), 1000 * medians, color=BLUE), labels, padding=3)
axes.set(xlabel="total time on one thread, ms", xmargin=0.3)
axes.invert_yaxis()
setup.save(figure, "grid-peers.png")
