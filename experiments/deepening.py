"""After the IDA*-IM paper: time and growth of the five bound policies, and the incremental model's predictions.

The boards are random 15-puzzles that IDA* solves at unit costs within 2 million expansions.
Every search has one thread.
"""

import numpy as np
from instances import from_arguments
from matplotlib.figure import Figure
from scipy.stats import spearmanr

import pbsnumba as pbs
from pbsnumba.lab import style

setup = from_arguments(__doc__)
COUNT, SECONDS = (2, 0.05) if setup.quick else (8, 6)
POLICIES = ["idastar", "dfstar", "idastar-cr", "idastar-im", "bts"]

pool = pbs.generate("tiles", 25 * COUNT)
is_easy = pbs.solve_many(pool, expansion_limit=2_000_000, paths=False).status == "solved"
boards = [problem.start for problem, easy in zip(pool, is_easy, strict=True) if easy][:COUNT]
domains = {"unit tiles": [pbs.tiles(board) for board in boards]}
if not setup.quick:
    domains["square-root tiles"] = [pbs.tiles(board, cost="sqrt") for board in boards]
    domains["vacuum maze, 61 × 61, 9 dirt"] = pbs.generate("vacuum", COUNT, size=61, dirt=9, maze=True)
    domains["tree, goal at depth 12"] = pbs.generate("tree", COUNT, depth=12)


def growth(results):
    """Return each iteration's expansions over the last one's, leaving out the first four and the final one."""
    sizes = [np.array([each.expanded for each in result.iterations])[3:-1] for result in results]
    return np.concatenate([size[1:] / size[:-1] for size in sizes])


figure = Figure(figsize=(14, 10), layout="constrained")
figure.suptitle(f"Five ways to choose the next bound, on {COUNT} generated problems of each kind")
times, growths, predictions = figure.subplots(3, len(domains), squeeze=False)
for column, (title, problems) in enumerate(domains.items()):
    runs = {policy: pbs.solve_many(problems, policy, time_limit=SECONDS, threads=1) for policy in POLICIES}
    for number, (policy, results) in enumerate(runs.items()):
        solved, factors = np.sort(results.seconds[results.status == "solved"]), growth(results)
        look = {**style.line(number), "marker": style.MARKERS[number], "label": policy}
        times[column].plot(solved, np.arange(len(solved)) + 1, **look)
        median = f"{np.median(factors):.2f}" if len(factors) else "-"
        print(
            f"{title:30}{policy:12}solved {len(solved)}, {results.seconds.sum():7.2f} s in all, median growth {median}"
        )
    times[column].set(title=title, xlabel=f"time, s (limit: {SECONDS:g})", xscale="log", ylabel="problems solved")
    times[column].set_ylim(0, COUNT + 0.5)

    growths[column].boxplot(
        list(map(growth, runs.values())), orientation="horizontal", medianprops={"color": style.BLUE}
    )
    growths[column].axvline(2, color="black", linestyle="--")
    growths[column].set_yticks(range(1, len(runs) + 1), list(runs))
    growths[column].set(xscale="log", xlabel="growth per iteration (dashes: 2)", ylim=(len(runs) + 0.5, 0.5))
    growths[column].set_xlim(0.7, max(30, growths[column].get_xlim()[1]))

    model, half = pbs.IncrementalModel(problems[: COUNT // 2]), slice(COUNT // 2, None)
    tests = zip(problems[half], runs["idastar-im"][half], strict=True)
    points = [(size, model.predict(each, bound)) for each, result in tests for bound, size in result.iterations[:-1]]
    actual, predicted = np.array(points).T
    predictions[column].plot(actual, predicted, ".", color=style.BLUE)
    predictions[column].axline((1, 1), (10, 10), color="black", linestyle="--")
    predictions[column].set(xscale="log", yscale="log", xlabel="actual expansions of a pass")
    predictions[column].set_ylabel("predicted from the other problems")
    print(
        f"{title:30}a prediction is off by a median factor of {np.exp(np.median(abs(np.log(predicted / actual)))):.2f}"
    )
times[0].legend(fontsize="small")
setup.save(figure, "deepening.png", "generated instances")

train, test = (pbs.generate("tiles", 5 * COUNT, seed, size=(4, 3) if setup.quick else 4) for seed in (1, 2))
model, results = pbs.IncrementalModel(train), pbs.solve_many(test, paths=False)
for name, bounds in ("their optimal costs", results.cost), ("guessed costs", None):
    agreement = spearmanr(np.argsort(model.rank(test, bounds)), results.expanded).statistic
    print(f"Ranking {len(test)} boards by {name}: Spearman's correlation with IDA*'s expansions is {agreement:.2f}")
