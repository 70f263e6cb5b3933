"""What reopening and pathmax cost and save A* under an inconsistent heuristic.

On the roads, each node takes the estimate of one of 20 landmarks at random, after Felner et al. (AIJ 175, 2011).
"""

import numpy as np
from instances import from_arguments
from matplotlib.figure import Figure
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs
from pbsnumba.lab import style

setup = from_arguments(__doc__)
SIZE, COUNT, LANDMARKS = (500, 3, 4) if setup.quick else (50_000, 50, 20)
VARIANTS = {
    "reopening": {},
    "no reopening": {"reopen": False},
    "pathmax": {"pathmax": True},
    "bidirectional pathmax": {"pathmax": "bidirectional"},
}

random, trips = np.random.default_rng(0), pbs.generate("graph", COUNT, size=SIZE)
matrix = trips[0].space.matrix
roads = pbs.graph(matrix.maximum(matrix.T))
distances, patchy = dijkstra(roads.matrix, indices=random.choice(SIZE, LANDMARKS, replace=False)), []
for start, goal in random.choice(SIZE, (COUNT, 2)):
    h = abs(distances - distances[:, [goal]])[random.integers(LANDMARKS, size=SIZE), np.arange(SIZE)]
    patchy.append(pbs.graph(roads, h).problem(start, goal))
domains = {f"{COUNT} trips on generated roads, a random landmark": (patchy, list(VARIANTS))}
if not setup.quick:
    domains["50 dockyards"] = setup.problems("dockyard")[:50], list(VARIANTS)[:3]  # a reverse move there may cost more

figure = Figure(figsize=(11, 3), layout="constrained")
for ax, (title, (problems, names)) in zip(
    figure.subplots(1, len(domains), squeeze=False)[0], domains.items(), strict=True
):
    runs = {name: pbs.solve_many(problems, "astar", block=1, threads=1, **VARIANTS[name]) for name in names}
    expanded, reopened = (
        np.array([getattr(run, field).mean() for run in runs.values()]) for field in ("expanded", "reopened")
    )
    ratios = [run.cost.sum() / runs["reopening"].cost.sum() for run in runs.values()]
    print(title)
    for name, run, ratio in zip(names, runs.values(), ratios, strict=True):
        work = (
            f"{run.expanded.mean():10,.0f} expansions{run.reopened.mean():10,.0f} reopenings{run.seconds.sum():8.3f} s"
        )
        print(f"  {name:22}{work}, cost {ratio:.4f} of optimal")
    ax.barh(names, expanded, color=style.BLUE, label="expansions")
    ax.barh(names, reopened, height=0.4, color=style.AMBER, label="reopenings")
    ax.bar_label(ax.containers[0], [f" cost × {ratio:.3f}" for ratio in ratios], fontsize="small")
    ax.set(title=title, xlabel="mean for a problem", xlim=(0, 1.3 * expanded.max()), ylim=(len(names) - 0.5, -0.5))
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=2, fontsize="small")
setup.save(figure, "inconsistency.png")
