"""Does each promise hold? Fit on many independent training sets, and count the fits whose failure rate exceeds δ.

A pool of generated problems is the whole distribution: training sets are drawn from it with replacement, so each
model's true failure rate is its rate on the pool.
"""

import math
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

import pbsnumba as pbs
from pbsnumba.lab.style import BLUE
from pbsnumba.search.limits import Limits
from pbsnumba.search.solving import run_many
from pbsnumba.search.thread_executor import ThreadExecutor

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
# A guide in Python is slow, so its rate is found on some problems. A beam of 1 that is past the limit is lost.
LEAKY_PROBLEMS, LEAKY_LIMIT = 100, 40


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


def coverage(study, generator, method, *, limited=False, too_bold=False, leaks=False, **options):
    """`too_bold` fits with the counted quantile or a little more, and still claims the study's confidence.

    `leaks` gives the fit a guide that has learned its training problems by heart. The other options are for `fit`.
    """
    optimal = pbs.solve_many(study.pool, paths=leaks)
    labeller = study.pool[0].space.traits.optimal_algorithm
    label_limit, limit = None, None
    if limited:  # the searches that are tested step from cell to cell, and so need more expansions than jps
        label_limit, limit = (limit_for(study, name) for name in (labeller, labeller.replace("jps", "astar")))
    sample = pbs.measure(study.pool, expansion_limit=label_limit)
    random, suspects, rates, most = np.random.default_rng(0), {}, [], LEAKY_LIMIT if leaks else None
    options |= {"method": method, "generator": generator, "confidence": 0.25 if too_bold else study.confidence}
    for _ in range(study.fits):
        rows = random.integers(len(sample), size=study.trained_on)
        if leaks:
            options["guide"] = memorised([optimal[row] for row in rows])
        with warnings.catch_warnings(action="ignore"):
            model = pbs.fit(sample[rows], study.epsilon, study.delta, expansion_limit=limit, threads=1, **options)
        # A model's guard only replaces its search by a certain one, so fits that differ in that alone share much work.
        key = model.search._replace(familiar=None), model.fitted.reference
        tried = np.arange(LEAKY_PROBLEMS if leaks else len(sample))
        if key not in suspects:
            unguarded = replace(model, fitted=model.fitted._replace(search=key[0]))
            suspects[key] = tried[misses(unguarded, sample[tried], optimal.cost[tried], most)]
        rows = tried if model.search.worst < math.inf else suspects[key]
        rates.append(misses(model, sample[rows], optimal.cost[rows], most).sum() / len(tried) if len(rows) else 0.0)
    exceeded = int(np.sum(np.array(rates) > study.delta))
    p_value = binomtest(exceeded, study.fits, 1 - study.confidence, alternative="greater").pvalue
    return Coverage(np.array(rates), exceeded, bool(p_value < SIGNIFICANCE))


def limit_for(study, algorithm):
    expanded = pbs.solve_many(study.pool, algorithm, paths=False).expanded
    return int(np.quantile(expanded, 1 - LIMITED_SHARE * study.delta))


def misses(model, sample, optima, most):
    """A `relative` model is judged by its reference search. One that breaks its cap has failed on every problem."""
    cost, targets = model.solve_many(sample.problems, paths=False, expansion_limit=most).cost, optima
    if model.guarantee == "relative":
        search, limit = model.fitted.reference
        targets = run_many(sample.problems, search, Limits(expansions=limit), ThreadExecutor(), False).cost
    if model.search.worst < math.inf and (cost > (1 + model.search.worst) * optima + 1e-9).any():
        return np.ones(len(cost), bool)
    return cost > (1 + model.epsilon) * targets + 1e-9


def memorised(solutions):
    """Return a guide that knows the way along these solutions, and next to nothing else."""
    to_go = {}
    for path in (solution.path for solution in solutions):
        to_go |= {(state.tobytes(), path[-1].tobytes()): len(path) - 1 - step for step, state in enumerate(path)}

    def estimate(states, goal):
        return [to_go.get((state.tobytes(), goal.tobytes()), 1000 + 10 * (state != goal).sum()) for state in states]

    return pbs.batched(estimate)


def beam_rows(pool):
    """Return, by name, the options of `coverage` for beams, guides, best-known costs and caps."""
    guide = pbs.learn(pool, budget=0.02)
    return {
        "beam": ("beam", "auto", {}),
        "beam, learned guide": ("beam", "auto", {"guide": guide}),
        "wastar, learned guide": ("wastar", "calibrated-weight", {"guide": guide}),
        "beam, relative": ("beam", "auto", {"reference": "best-known", "budget": 0.2}),
        "beam, worst 0.15": ("beam", "auto", {"worst": 0.15}),
        "wastar + calibrated-patience, worst 0.15": ("wastar", "calibrated-patience", {"worst": 0.15}),
        "beam, A GUIDE THAT SAW THE TESTS": (None, "auto", {"leaks": True, "ladder": [pbs.Beam(width=1)]}),
    }


def cluttered_grid(count):
    return pbs.generate("grid", count, map=np.random.default_rng(0).random((48, 48)) > 0.36)


def draw(axes, title, study, rows):
    """`rows` has a generator, a method and options, by name."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    with ProcessPoolExecutor() as processes:
        futures = [processes.submit(coverage, study, *pair, **options) for *pair, options in rows.values()]
        found = [future.result() for future in futures]
    for name, (rates, exceeded, is_broken) in zip(rows, found, strict=True):
        verdict = f"past δ in {exceeded:3} of {study.fits} {'BROKEN' * is_broken}"
        print(f"{title:25}{name:42}mean {rates.mean():6.1%}, {verdict}", flush=True)
    look = {"whis": (5, 95), "flierprops": {"marker": ".", "markersize": 3}, "medianprops": {"color": BLUE}}
    axes.boxplot([each.rates for each in found], orientation="horizontal", **look)
    axes.axvline(study.delta, color="black", linestyle="--")
    axes.set(title=f"{title}: {study.fits} fits", xlabel="failure rate (dashes: δ)", ylim=(len(rows) + 0.6, 0.4))
    axes.set_yticks(range(1, len(rows) + 1), list(rows))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    shares = [f"{each.exceeded / study.fits:.1%}" for each in found]
    axes.secondary_yaxis("right").set_ticks(range(1, len(rows) + 1), shares)


def titled_figure(size):
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(
        "True failure rate of fits on 200 generated problems each, at ε = 0.02, δ = 0.1 and confidence 0.95\n"
        "Whiskers reach the 5th and 95th percentiles. Right: the share of fits past δ, which may be up to 5%"
    )
    return figure


def study_methods(setup):
    size, fits = (200, 4) if setup.quick else (2000, 200)
    pools = {"grid, 48 × 48": cluttered_grid(size)}
    if not setup.quick:
        pools["vacuum, 24 × 24, 3 dirt"] = pbs.generate("vacuum", size, size=24, dirt=3)
        pools["14 pancakes"] = pbs.generate("pancake", size, size=14)
    rows = {
        " + ".join(filter(None, pair)) + ", limited" * limited: (*pair, {"limited": limited})
        for pair in PROBABLE
        for limited in (False, True)
    }
    rows["wastar + calibrated-weight, TOO BOLD"] = "wastar", "calibrated-weight", {"too_bold": True}
    if not setup.quick:
        rows["apts + open-based"] = "apts", "open-based", {}
    figure = titled_figure((13, 8))
    panels = figure.subplots(1, len(pools), sharey=True, squeeze=False)[0]
    for axes, (title, pool) in zip(panels, pools.items(), strict=True):
        count = fits // 4 if title.startswith("vacuum") else fits  # each has its own map, which makes a fit slow
        draw(axes, title, Study(pool, 0.02, 0.1, 0.95, 200, count), rows)
    setup.save(figure, "coverage.png", "generated instances")


def study_beams(setup):
    size, fits = (400, 1) if setup.quick else (2000, 15)
    pool, figure = pbs.generate("tiles", size, size=3), titled_figure((10, 4))
    rows = beam_rows(pbs.generate("tiles", 40, seed=1, size=3))
    draw(figure.subplots(), "8-puzzles", Study(pool, 0.02, 0.1, 0.95, 200, fits), rows)
    setup.save(figure, "coverage-beams.png", "generated instances")


if __name__ == "__main__":
    from instances import from_arguments

    arguments = from_arguments(__doc__)
    study_methods(arguments)
    study_beams(arguments)
