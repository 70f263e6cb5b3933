"""Does each promise hold? Fit on many independent training sets, and count the fits whose failure rate exceeds δ.

A pool of generated problems is the whole distribution: training sets are drawn from it with replacement, so each
model's true failure rate is its rate on the pool.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

import pbsnumba as pbs
from pbsnumba.lab.style import BLUE

PROBABLE = [
    ("apts", "absolute"),
    ("apts", "h-ratio"),
    ("awastar", "per-h"),
    ("bounded-cost", "absolute"),
    ("bounded-cost", "h-ratio"),
    ("bounded-cost", "per-h"),
    ("apts", "calibrated-stop"),
    ("wastar", "calibrated-weight"),
    ("wastar", "calibrated-patience"),
    (None, "auto"),
]
LIMITED_SHARE = 0.4  # times δ: the optimal searches that a limited study cuts short. At δ, every rung would fail
SIGNIFICANCE = 0.001


class Study(NamedTuple):
    pool: list[pbs.Problem]
    epsilon: float
    delta: float
    confidence: float
    trained_on: int
    fits: int


class Coverage(NamedTuple):
    rates: np.ndarray  # the true failure rate of each fit
    exceeded: int
    is_broken: bool  # more fits exceed δ than sampling error can explain


def coverage(study, generator, method, *, limited=False, too_bold=False):
    """`too_bold` fits with the counted quantile or a little more, and still claims the study's confidence."""
    optimal = pbs.solve_many(study.pool, paths=False)
    limit = int(np.quantile(optimal.expanded, 1 - LIMITED_SHARE * study.delta)) if limited else None
    sample, random, by_search, rates = pbs.measure(study.pool, expansion_limit=limit), np.random.default_rng(0), {}, []
    settings = {"method": method, "generator": generator, "confidence": 0.25 if too_bold else study.confidence}
    for _ in range(study.fits):
        train = sample[random.integers(len(sample), size=study.trained_on)]
        with warnings.catch_warnings(action="ignore"):
            model = pbs.fit(train, study.epsilon, study.delta, expansion_limit=limit, threads=1, **settings)
        if model.search not in by_search:
            cost = model.solve_many(study.pool, paths=False).cost
            by_search[model.search] = np.mean(cost > (1 + study.epsilon) * optimal.cost + 1e-9)
        rates.append(by_search[model.search])
    exceeded = int(np.sum(np.array(rates) > study.delta))
    p_value = binomtest(exceeded, study.fits, 1 - study.confidence, alternative="greater").pvalue
    return Coverage(np.array(rates), exceeded, p_value < SIGNIFICANCE)


def cluttered_grid(count):
    return pbs.generate("grid", count, map=np.random.default_rng(0).random((48, 48)) > 0.36)


def main():
    from instances import from_arguments
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator, PercentFormatter

    setup = from_arguments(__doc__)
    size, fits = (200, 4) if setup.quick else (2000, 200)
    pools = {"grid, 48 × 48": cluttered_grid(size)}
    if not setup.quick:
        pools["vacuum, 24 × 24, 3 dirt"] = pbs.generate("vacuum", size, size=24, dirt=3)
        pools["14 pancakes"] = pbs.generate("pancake", size, size=14)
    rows = [(*pair, {"limited": limited}) for pair in PROBABLE for limited in (False, True)]
    rows += [("wastar", "calibrated-weight", {"too_bold": True}), *[("apts", "open-based", {})] * (not setup.quick)]
    names = [
        " + ".join(filter(None, pair))
        + ", limited" * bool(options.get("limited"))
        + ", TOO BOLD" * ("too_bold" in options)
        for *pair, options in rows
    ]

    figure = Figure(figsize=(13, 8), layout="constrained")
    figure.suptitle(
        f"True failure rate of {fits} fits on 200 generated problems each, at ε = 0.02, δ = 0.1 and confidence 0.95\n"
        "Whiskers reach the 5th and 95th percentiles. Right: the share of fits past δ, which may be up to 5%"
    )
    panels = figure.subplots(1, len(pools), sharey=True, squeeze=False)[0]
    for axes, (title, pool) in zip(panels, pools.items(), strict=True):
        study = Study(pool, 0.02, 0.1, 0.95, 200, fits)
        found = [coverage(study, *pair, **options) for *pair, options in rows]
        for name, (rates, exceeded, is_broken) in zip(names, found, strict=True):
            verdict = "BROKEN" if is_broken else ""
            print(
                f"{title:25}{name:42}mean {rates.mean():6.1%}, past δ in {exceeded:3} of {fits} {verdict}", flush=True
            )
        look = {"whis": (5, 95), "flierprops": {"marker": ".", "markersize": 3}, "medianprops": {"color": BLUE}}
        axes.boxplot([each.rates for each in found], orientation="horizontal", **look)
        axes.axvline(study.delta, color="black", linestyle="--")
        axes.set(title=title, xlabel="failure rate (dashes: δ)", ylim=(len(rows) + 0.6, 0.4))
        axes.xaxis.set_major_locator(MultipleLocator(0.05))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.secondary_yaxis("right").set_ticks(
            range(1, len(rows) + 1), [f"{each.exceeded / fits:.1%}" for each in found]
        )
    panels[0].set_yticks(range(1, len(rows) + 1), names)
    setup.save(figure, "coverage.png", "generated instances")


if __name__ == "__main__":
    main()
