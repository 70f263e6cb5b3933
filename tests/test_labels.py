"""Every algorithm's labels, on graphs that are built to break them. The oracle works in exact fractions."""

import heapq
import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array

import pbsnumba as pbs
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Search
from pbsnumba.search.solving import run_one

KIN = ["wastar", "xdp", "xup", "pwxd"]
STEEP = {(0, 1): 1, (1, 2): 99, (0, 2): 140, (2, 3): 1, (3, 4): 150, (0, 4): 430}
STEEP_H = [0, 99, 0, 150, 0]


def pose(edges, h=None):
    """From the first node to the last."""
    sources, targets = np.array(list(edges)).T
    size = len(h) if h is not None else targets.max() + 1
    matrix = csr_array((np.array(list(edges.values()), float), (sources, targets)), (size, size))
    return pbs.graph(matrix, h if h is None else np.array(h, float)).problem(0, size - 1)


def relaxed(edges, values):
    """Lower the values until none falls along an edge by more than it costs."""
    values, waiting = list(values), sorted((value, node) for node, value in enumerate(values))
    while waiting:
        value, node = heapq.heappop(waiting)
        for (source, target), cost in edges.items():
            if target == node and value + cost < values[source]:
                values[source] = value + cost
                heapq.heappush(waiting, (value + cost, source))
    return values


def hurtful(random, unit, epsilon):
    """One-way edges, a consistent h that leaps from 0 to the true distance, and a last edge just over the bound.

    Costs are multiples of `unit`, give or take 1, so that many paths all but tie.
    """
    size = int(random.integers(4, 9))
    pairs = [(node, node + 1) for node in range(size - 1)]
    pairs += [(node, node + 2) for node in range(size - 2) if random.random() < 0.6]
    pairs += [(int(one), int(other)) for one, other in random.integers(size, size=(2, 2)) if one != other]
    shares = [0, 1, 1, 50, 100, 140, 150] if unit == 1 else [0, 1, 1, 2]
    edges = {pair: unit * int(random.choice(shares)) + int(random.integers(2)) for pair in pairs}
    to_go = relaxed(edges, [math.inf] * (size - 1) + [0])
    if (0, size - 1) not in edges:
        edges[0, size - 1] = math.floor((1 + Fraction(str(epsilon))) * to_go[0]) + 1
    h = relaxed(edges, [cost * int(random.random() < 0.5) for cost in to_go])
    return edges, h, to_go[0]


def steep(random, epsilon):
    """A cheap way into a node that h makes look dear, a step on which h leaps, and a last edge just over the bound.

    A search that takes the dear way in, and never reopens the node, pays for that twice where h leaps.
    """
    around = int(random.integers(20, 200))
    direct, last = around + int(random.integers(2, around)), int(random.integers(around // 2, 3 * around))
    optimum = around + last + 2
    edges = {(0, 1): 1, (1, 2): around, (0, 2): direct, (2, 3): 1, (3, 4): last}
    edges[0, 4] = math.floor((1 + Fraction(str(epsilon))) * optimum) + 1
    return edges, [0, around, 0, last, 0], optimum


def graphs(random, unit, count):
    """Yield each with its epsilon."""
    for number in range(count):
        epsilon = float(random.choice([0.1, 0.25, 0.5]))
        yield epsilon, *(steep(random, epsilon) if unit == 1 and number % 2 else hurtful(random, unit, epsilon))


ON_GRAPHS = [name for name, algorithm in PRESETS.items() if not algorithm.jumps]


def options_for(algorithm, epsilon, optimum):
    if algorithm in ("pts", "bees"):
        return [{"bound": optimum}, {"bound": max(optimum - 1, 0)}]
    return [{}] if algorithm == "greedy" else [{}, {"epsilon": epsilon}, {"epsilon": epsilon, "expansion_limit": 3}]


def check_exactly(result, edges, optimum):
    assert result.lower_bound <= optimum
    if result.moves is not None:
        assert sum(edges[pair] for pair in zip((0, *result.moves), result.moves, strict=False)) == int(result.cost)
    if result.guarantee == "optimal":
        assert result.cost == optimum
    if result.guarantee == "certain":
        assert int(result.cost) <= (1 + Fraction(str(result.epsilon))) * optimum


@pytest.mark.parametrize("unit", [1, 10**12, 10**14, 2**48])
@pytest.mark.parametrize("algorithm", [None, *ON_GRAPHS])
def test_every_label_is_exactly_true(algorithm, unit):
    random = np.random.default_rng(unit)
    for epsilon, edges, h, optimum in graphs(random, unit, 300 if unit == 1 and algorithm in (None, *KIN) else 40):
        problem = pose(edges, h)
        for options in options_for(algorithm, epsilon, optimum):
            result = pbs.solve(problem, algorithm, **options)
            check_exactly(result, edges, optimum)
            if "bound" in options:
                assert result.cost == (optimum if options["bound"] == optimum else math.inf)
            elif algorithm != "greedy" and "expansion_limit" not in options:
                assert result.guarantee in (("optimal", "certain") if options else ("optimal",))


@pytest.mark.parametrize("unit", [1, 10**14])
@pytest.mark.parametrize("algorithm", [None, *(name for name in ON_GRAPHS if "bound" in PRESETS[name].takes)])
def test_a_bound_on_the_cost_is_met_exactly_if_it_can_be(algorithm, unit):
    random = np.random.default_rng(unit)
    for epsilon, edges, h, optimum in graphs(random, unit, 150 if algorithm in KIN else 30):
        problem = pose(edges, h)
        slacks = [None] if algorithm in ("pts", "bees") else [None, epsilon]
        for slack, bound in itertools.product(slacks, [0, max(optimum - 1, 0), optimum, 2 * optimum]):
            result = pbs.solve(problem, algorithm, epsilon=slack, bound=bound)
            check_exactly(result, edges, optimum)
            if bound < optimum:
                assert (result.status, result.reason, result.moves) == ("unsolvable", "bound", None)
                assert result.lower_bound > bound
            else:
                assert result.cost <= bound
                assert result.guarantee != "none" or algorithm in ("pts", "bees")


@pytest.mark.parametrize("algorithm", ["jps", "astar", "mm", "idastar"])
def test_a_bound_ends_a_search_early(algorithm):
    free = np.ones((9, 9), bool)
    free[:8, 4] = False
    problem = pbs.grid(free, 8).problem((3, 5), (5, 5))
    with pbs.python_kernels():
        whole, cut = pbs.solve(problem, algorithm, bound=8), pbs.solve(problem, algorithm, bound=3)
    assert (whole.cost, whole.guarantee, cut.reason) == (8, "optimal", "bound")
    assert cut.expanded < whole.expanded / 2


@pytest.mark.parametrize("algorithm", KIN)
def test_a_search_that_never_reopens_claims_no_more_than_is_true(algorithm):
    random = np.random.default_rng(1)
    for epsilon, edges, h, optimum in graphs(random, 1, 300):
        problem = pose(edges, h)
        check_exactly(pbs.solve(problem, algorithm, epsilon=epsilon, reopen=False), edges, optimum)
        problem.space.traits = problem.space.traits._replace(state_count=0)  # so that priorities are not rounded
        for dial in {"weight": 1 + epsilon}, {"patience": 2.0}:
            bold = Search(PRESETS[algorithm], epsilon / 2, guarantee="probable", **dial)
            check_exactly(run_one(problem, bold, Limits()), edges, optimum)


@pytest.mark.parametrize("algorithm", [None, "xdp", "pwxd"])
def test_a_heuristic_that_rises_steeply(algorithm):
    result = pbs.solve(pose(STEEP, STEEP_H), algorithm, epsilon=0.5)
    assert result.lower_bound <= 251 <= result.cost <= 376


@pytest.mark.parametrize(("algorithm", "big"), [("apts", 10**12), ("astar", 10**14), ("astar", 2**53 - 2)])
def test_whole_costs_are_exact(algorithm, big):
    result = pbs.solve(pose({(0, 3): big + 1, (0, 1): big // 2, (1, 2): big // 2 - 1, (2, 3): 1}), algorithm)
    assert (result.cost, result.guarantee) == (big, "optimal")


def test_a_heuristic_that_is_too_high_by_one_in_a_huge_cost_is_refused():
    with pytest.raises(pbs.InputError, match="overestimates"):
        pbs.solve(pose({(0, 1): 1, (1, 2): 10**15}, [0, 10**15 + 1, 0]))


@pytest.fixture(scope="module", params=["none", "exact"])
def line(request):
    """Added up one by one, its costs come to 10000.000000018848."""
    edges = {(node, node + 1): 0.1 for node in range(100_000)}
    return pose(edges, None if request.param == "none" else np.arange(100_000, -1, -1) / 10)


@pytest.mark.parametrize("algorithm", [name for name in ON_GRAPHS if not name.startswith(("idastar", "bts"))])
def test_a_long_real_sum(line, algorithm):
    result = pbs.solve(line, algorithm, **{"bound": 10_000} if algorithm in ("pts", "bees") else {})
    assert (result.status, result.guarantee, result.cost) == ("solved", "optimal", pytest.approx(10_000, rel=1e-11))


def test_a_bound_just_under_a_long_real_sum_is_not_met(line):
    result = pbs.solve(line, "pts", bound=9999.9999)
    assert (result.status, result.reason) == ("unsolvable", "bound")
    assert 9999.9999 < result.lower_bound <= 10_000.0001


def test_a_known_optimal_cost_judges_the_steep_graph():
    problems = [pose(STEEP, STEEP_H)] * 40
    model = pbs.fit(problems, 0.5, method="max-fmin", generator="pwxd")
    assert (model.validate(problems).results.cost <= 376).all()
    evaluation = pbs.evaluate(problems, 0.5, methods=["pwxd"])
    assert set(evaluation.optimum) == {251}


def test_a_bound_above_a_known_cost_is_an_error(monkeypatch):
    problem = pose(STEEP, STEEP_H)
    problems = [problem] * 40
    model, sample = pbs.fit(problems, 0.5, method="max-fmin", generator="pwxd"), pbs.measure(problems)
    problem.space.traits = problem.space.traits._replace(is_symmetric=True)  # a lie, which leads pwxd to 430
    for call in (
        lambda: model.validate(sample),
        lambda: pbs.evaluate(problems, 0.5, methods=["pwxd"]),
        lambda: pbs.fit(sample, 0.5, method="calibrated-weight", generator="pwxd"),
    ):
        with pytest.raises(pbs.InputError, match="a solution of cost 251, but was said to have none below 287"):
            call()


def test_a_solution_below_a_stored_optimal_cost_is_an_error():
    sample = pbs.measure([pose(STEEP)] * 5)
    with pytest.raises(pbs.InputError, match="must be measured again"):
        pbs.fit(sample, method="max-fmin").validate(replace(sample, cost=sample.cost + 1))


@pytest.mark.parametrize("count", [1, 40])
def test_a_validation_that_decided_nothing_is_not_true(count):
    problems = pbs.generate("pancake", count, size=20)
    found = pbs.fit(problems, method="max-fmin").validate(problems, expansion_limit=1)
    assert (found.undecided, bool(found), found.holds, found.refuted) == (count, False, False, False)


def test_open_based_with_an_unsolvable_problem():
    boards = [*pbs.generate("tiles", 10, size=3), pbs.tiles([0, 2, 1, 3, 4, 5, 6, 7, 8], goal=range(9))]
    assert pbs.fit(boards, method="open-based").guarantee == "assumed"
    with pytest.warns(UserWarning, match="fewer than 50 states"):
        assert pbs.fit(boards[-1:], method="open-based").guarantee == "certain"


@pytest.mark.parametrize("algorithm", ["astar", "idastar", "mm"])
def test_the_wrong_parity_is_named(algorithm):
    board = pbs.tiles([0, 2, 1, 3, 4, 5, 6, 7, 8], goal=range(9))
    assert pbs.solve(board, algorithm).reason == pbs.solve_many([board], algorithm).reason[0] == "parity"


@pytest.mark.parametrize("algorithm", [*KIN, "focal", "dps", "ees"])
def test_a_weight_stands_for_its_epsilon(algorithm):
    (problem,) = pbs.generate("pancake", 1, size=20)
    assert pbs.solve(problem, algorithm, weight=2) == pbs.solve(problem, algorithm, epsilon=1)
    assert pbs.solve(problem, algorithm, weight=1.1, epsilon=0.1) == pbs.solve(problem, algorithm, weight=1.1)
    with pytest.raises(pbs.InputError, match="give one of the two"):
        pbs.solve(problem, algorithm, weight=2, epsilon=0.5)
