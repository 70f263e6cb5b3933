"""Table 1 of Holte et al. (AIJ 252, 2017): expansions by heuristic and region on 10-pancake stacks that take 10 flips.

The stacks are generated, so they are another sample than the paper's. Thirty are too few to tell mm from mme, so the
totals that are quick to find are also given for 900.
"""

import numpy as np
from instances import from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs
from pbsnumba.lab import style
from pbsnumba.lab.tables import as_csv

setup = from_arguments(__doc__)
SIZE, COUNT, MANY = (7, 2, 4) if setup.quick else (10, 30, 900)
HEURISTICS = ["gap", "gap-1", "gap-2", "gap-3", "gap-4", "h = 0"]
PUBLISHED = {
    "astar": [38, 909, 12_124, 68_344, 270_337, 2_078_788],
    "mm": [91, 771, 5_037, 8_415, 8_944, 6_070],
    "mme": [60, 771, 5_037, 8_415, 8_812, np.nan],
}
PUBLISHED_SIZES = {"NN": 13, "NF": 27_432, "FN": 26_504, "FF": 3_501_619, "RN": 929}
BLIND = {"astar": "dijkstra", "mm": "mm0"}

pool = pbs.generate("pancake", 10 * MANY, size=SIZE)
many = [problem for problem, cost in zip(pool, pbs.solve_many(pool).cost, strict=True) if cost == SIZE][:MANY]
problems, sizes, counts, on_many = many[:COUNT], [], {}, {}
for number, heuristic in enumerate(HEURISTICS[:-1]):
    stacks = [pbs.pancake(problem.start, heuristic=heuristic) for problem in many]
    for algorithm in list(PUBLISHED)[number > 2 :]:
        on_many[algorithm, heuristic] = round(pbs.solve_many(stacks, algorithm, block=1, paths=False).expanded.mean())
for problem in problems:
    regions = pbs.regions(problem, [])
    sizes.append(list(regions.sizes.values()))
    for algorithm in PUBLISHED:
        for heuristic in HEURISTICS[:-1]:
            found = regions.count(algorithm, pbs.pancake(problem.start, heuristic=heuristic))
            counts.setdefault((algorithm, heuristic), []).append(list(found.values()))
    for algorithm, blind in BLIND.items():
        counts.setdefault((algorithm, "h = 0"), []).append(list(regions.count(blind).values()))

names, means = list(regions.sizes), {key: np.mean(rows, axis=0) for key, rows in counts.items()}
rows = [["size", "", *np.mean(sizes, axis=0).round(), np.mean(sizes, axis=0).sum().round(), "", ""]]
rows += [["published size", "", *(PUBLISHED_SIZES.get(name, "") for name in names), "", "", ""]]
for heuristic in HEURISTICS:
    for algorithm, published in PUBLISHED.items():
        if (mean := means.get((algorithm, heuristic))) is not None:
            totals = mean.sum().round(), published[HEURISTICS.index(heuristic)], on_many.get((algorithm, heuristic), "")
            rows.append([algorithm, heuristic, *mean.round(), *totals])
header = ["algorithm", "heuristic", *names, "total", "published", f"on {len(many)}"]
for row in header, *rows:
    print(f"{row[0]:15}" + "".join(f"{cell:>11}" if isinstance(cell, str) else f"{cell:11,.0f}" for cell in row[1:]))

figure = Figure(figsize=(11, 4.2), layout="constrained")
figure.suptitle(f"Mean expansions on {len(problems)} generated {SIZE}-pancake stacks that take {SIZE} flips")
totals, shares = figure.subplots(1, 2, width_ratios=[2, 3])
for number, (algorithm, published) in enumerate(PUBLISHED.items()):
    ours = [means.get((algorithm, heuristic), np.array(np.nan)).sum() for heuristic in HEURISTICS]
    look = {"color": style.COLOURS[number], "marker": style.MARKERS[number]}
    totals.plot(HEURISTICS, ours, label=algorithm, **look)
    totals.plot(HEURISTICS, published, linestyle=":", markerfacecolor="white", label=f"{algorithm}, published", **look)
totals.set(yscale="log", xlabel="heuristic", ylabel="expansions")
totals.legend(fontsize="small")
keys = [(algorithm, heuristic) for algorithm in BLIND for heuristic in HEURISTICS]
parts = np.array([means[key] / means[key].sum() for key in keys])
for number, name in enumerate(names):
    labels = [", ".join(key) for key in keys]
    shares.barh(labels, parts[:, number], left=parts[:, :number].sum(axis=1), color=style.COLOURS[number], label=name)
shares.set(xlabel="share of the expansions in each region", xlim=(0, 1), ylim=(len(keys) - 0.5, -0.5))
shares.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
setup.save(figure, "pancake-regions.png", "generated instances")
(setup.figures / "pancake-regions.csv").write_text(as_csv(header, rows), "utf-8", newline="")
