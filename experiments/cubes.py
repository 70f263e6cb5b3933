"""A*, MM and MM0 on cubes that fit in memory, with weak and with strong pattern databases."""

import numpy as np
from instances import from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs
from pbsnumba.lab import style

setup = from_arguments(__doc__)
DEPTHS, COUNT = ((5, 6), 2) if setup.quick else ((7, 8, 9, 10, 11), 10)
HEURISTICS = ["pdb-small"] if setup.quick else ["pdb-small", "pdb"]

runs = {(algorithm, heuristic): [] for heuristic in HEURISTICS for algorithm in ("astar", "mm")}
runs["mm0", HEURISTICS[0]] = []
for depth in DEPTHS:
    pool = pbs.generate("rubik", 2 * COUNT, depth=depth, heuristic=HEURISTICS[-1])
    exact = [cube for cube, cost in zip(pool, pbs.solve_many(pool).cost, strict=True) if cost == depth][:COUNT]
    for (algorithm, heuristic), series in runs.items():
        cubes = [pbs.rubik(cube.text(), heuristic=heuristic) for cube in exact]
        results = pbs.solve_many(cubes, algorithm, block=1, threads=1, paths=False)
        assert (results.cost == depth).all()
        series.append((results.expanded.mean(), results.seconds.mean()))
        print(f"depth {depth:2} {algorithm:6}{heuristic:10}{series[-1][0]:12,.0f} expansions{series[-1][1]:9.4f} s")

figure = Figure(figsize=(10, 4), layout="constrained")
figure.suptitle(f"Rubik's cube: means of {COUNT} generated cubes at each depth")
for column, (ax, name) in enumerate(zip(figure.subplots(1, 2), ("expansions", "time, s"), strict=True)):
    for number, ((algorithm, heuristic), series) in enumerate(runs.items()):
        label = algorithm if algorithm == "mm0" else f"{algorithm}, {heuristic}"
        ax.plot(DEPTHS, np.array(series)[:, column], **style.line(number), marker=style.MARKERS[number], label=label)
    ax.set(yscale="log", xlabel="optimal number of turns", ylabel=name, xticks=DEPTHS)
    ax.grid(alpha=0.3)
ax.legend(fontsize="small")
setup.save(figure, "cubes.png", "generated instances")
