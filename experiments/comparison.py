"""The pBS paper's comparison of conditions and generators over ε and δ, beside dps and the calibrated methods.

As in the paper, problems 1 to 50 train and the rest test. Every method has confidence 0.5, which is near the paper's
counted quantile, so about half of the calibrated models may fall a little short of 1 − δ.
"""

import csv
import itertools
import warnings
from dataclasses import replace

from instances import FOLDERS, from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs

setup = from_arguments(__doc__)
warnings.filterwarnings("ignore", "the model solves with the certain bound")

EPSILONS = (0.1, 0.5) if setup.quick else (0, 0.1, 0.25, 0.5, 0.75, 1)
DELTAS = (0.1, 0.5) if setup.quick else (0, 0.05, 0.1, 0.2, 0.5, 0.8)
DOMAINS = ["pancake"] if setup.quick else list(FOLDERS)
THRESHOLDS = ("absolute", "h-ratio", "per-h")
METHODS = [
    *itertools.product(("apts", "awastar", "arastar"), ("max-fmin", *THRESHOLDS, "open-based", "oracle")),
    *itertools.product(["bounded-cost"], THRESHOLDS),
    ("dps", "max-fmin"),
    ("apts", "calibrated-stop"),
    ("wastar", "calibrated-weight"),
    ("wastar", "calibrated-patience"),
    (None, "auto"),
]
if setup.quick:  # each of these needs machine code of its own
    METHODS = [pair for pair in METHODS if "arastar" not in pair and "open-based" not in pair]
CONDITIONS = [("apts", name) for name in ("max-fmin", "absolute", "h-ratio", "per-h", "open-based", "oracle")]
GENERATORS = [(name, "h-ratio") for name in ("apts", "awastar", "arastar", "bounded-cost")]
OURS = [("dps", "max-fmin"), ("apts", "calibrated-stop"), ("wastar", "calibrated-weight"), (None, "auto")]

runs = {}
for domain in DOMAINS:
    train, test = map(pbs.measure, setup.split(domain))
    by_search = {}  # many settings come to the same search
    for (generator, method), epsilon, delta in itertools.product(METHODS, EPSILONS, DELTAS):
        model = pbs.fit(train, epsilon, delta, method=method, generator=generator, confidence=0.5)
        if model.search not in by_search:
            by_search[model.search] = model.validate(test)
        runs[domain, generator, method, epsilon, delta] = replace(by_search[model.search], model=model)
    print(f"{domain}: {len(by_search)} searches", flush=True)


def pick(domain, methods, epsilons=EPSILONS, deltas=DELTAS):
    keys = ((domain, *pair, epsilon, delta) for pair in methods for epsilon in epsilons for delta in deltas)
    return [runs[key] for key in keys if key in runs]


def draw(name, title, rows, plot):
    """Draw a column for each domain, with one legend below."""
    figure = Figure(figsize=(13, 1.5 + 2.6 * len(rows)), layout="constrained")
    figure.suptitle(f"{title}\non {setup.source}")
    panels = figure.subplots(len(rows), len(DOMAINS), squeeze=False)
    for axes, (epsilon, domain) in zip(panels.flat, itertools.product(rows, DOMAINS), strict=True):
        plot(domain, epsilon, axes).set_title(f"{domain}, ε = {epsilon:g}")
        axes.get_legend().remove()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    setup.save(figure, name)


shown = EPSILONS if setup.quick else (0, 0.1, 0.5)
draw(
    "conditions.png",
    "Work of each condition",
    shown,
    lambda domain, epsilon, axes: pbs.plot_work(pick(domain, CONDITIONS, [epsilon]), axes),
)
draw(
    "generators.png",
    "Work of each generator, and of calibrated search",
    shown,
    lambda domain, epsilon, axes: pbs.plot_work(pick(domain, GENERATORS + OURS, [epsilon]), axes),
)
draw(
    "confidence.png",
    "Promised and observed confidence; in the grey, a model falls short",
    [0.1],
    lambda domain, epsilon, axes: pbs.plot_confidence(pick(domain, CONDITIONS[1:5] + OURS[1:], [epsilon]), axes),
)

with (setup.figures / "comparison.csv").open("w", newline="") as file:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["domain", "generator", "method", "epsilon", "delta", "problems", "failures", "mean_expanded"])
    for key, run in runs.items():
        table.writerow([*key, run.problems, run.failures, round(run.results.expanded.mean())])
