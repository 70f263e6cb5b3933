import math

import numpy as np
import oracles
import pytest
from checks import check_claims, check_every_algorithm
from graphs import sample_graph
from scipy.sparse import csr_array

import pbsnumba as pbs
from pbsnumba.search import compiled
from pbsnumba.search.choosing import choose
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep
from pbsnumba.search.solving import answer_one

NAMES = ["mm", "mm0", "mme", "nbs", "bae"]
SETTINGS = [(name, epsilon, 1 + (epsilon or 0)) for name in NAMES for epsilon in (None, 0.3)]
WITHOUT_BAE = [setting for setting in SETTINGS if setting[0] != "bae"]


def trace_of(problem, algorithm):
    return answer_one(problem, choose(algorithm), Limits(), Keep(trace=10_000)).trace


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("consistent", [False, True])
def test_the_four_properties_of_mm(real, consistent):
    random, reopened = np.random.default_rng(0), 0
    for number in range(250):
        sample = sample_graph(random, real=real, consistent=consistent, free=0.15 * (number % 2), goals=1 + number % 3)
        for algorithm in "mm", "mm0", "mme":
            sides, g, states = trace_of(sample.problem, algorithm)
            result = pbs.solve(sample.problem, algorithm)
            assert len(g) == result.expanded or result.status == "unsolvable"  # then its counts may be 0
            assert (g <= sample.optimum / 2 + 1e-9).all()
            h = np.array(sample.h)[sides, states[:, 0]] * (algorithm != "mm0")
            assert (g + h <= sample.optimum + 1e-9).all()
            assert result.cost == pytest.approx(sample.optimum)
            if consistent and sample.optimum < math.inf:
                assert len(set(states[:, 0])) == len(states)
            reopened += result.reopened
    assert consistent == (reopened == 0)


def textbook_mm(sample, step):
    """Return the expansions of the paper's pseudocode. With real costs there are no ties to break."""
    costs, edge = (sample.costs, sample.costs.T), sample.costs.min()
    g = {sample.problem.start[0]: 0}, {sample.problem.packed_goal[0]: 0}
    opened, best, order = [set(each) for each in g], math.inf if g[0] != g[1] else 0, []
    while all(opened):
        priorities = [
            min(
                (max(g[side][n] + sample.h[side][n], 2 * g[side][n] + step * edge), g[side][n], n) for n in opened[side]
            )
            for side in (0, 1)
        ]
        least_f = max(min(g[side][n] + sample.h[side][n] for n in opened[side]) for side in (0, 1))
        least_g = sum(min(g[side][n] for n in opened[side]) for side in (0, 1))
        if best <= max(min(priorities)[0], least_f, least_g + edge) + 1e-9:
            break
        side = int(priorities[1][0] < priorities[0][0])
        node = priorities[side][2]
        opened[side].remove(node)
        order.append((side, node))
        for child in np.flatnonzero(costs[side][node] < math.inf):
            if g[side][node] + costs[side][node, child] < g[side].get(child, math.inf):
                g[side][child] = g[side][node] + costs[side][node, child]
                opened[side].add(child)
                if child in opened[1 - side]:
                    best = min(best, g[0][child] + g[1][child])
    return order


@pytest.mark.parametrize("algorithm", ["mm", "mme"])
def test_mm_expands_what_the_papers_pseudocode_does(algorithm):
    random = np.random.default_rng(1)
    for _ in range(200):
        sample = sample_graph(random, real=True, consistent=True, free=0)
        sides, _, states = trace_of(sample.problem, algorithm)
        assert list(zip(sides, states[:, 0], strict=True)) == textbook_mm(sample, algorithm == "mme")


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("consistent", [False, True])
def test_every_claim_holds_on_random_graphs(real, consistent):
    random = np.random.default_rng(2)
    for number in range(80):
        sample = sample_graph(random, real=real, consistent=consistent, free=0.15 * (number % 2), goals=1 + number % 3)
        check_every_algorithm(sample.problem, sample.optimum, sample.replay, SETTINGS if consistent else WITHOUT_BAE)


@pytest.mark.parametrize("block", [None, 1])
@pytest.mark.parametrize(
    ("cost", "heuristic"), [("unit", "gap"), ("unit", "gap-2"), ("heavy", "gap"), ("heavy", "gap-1")]
)
def test_pancakes(cost, heuristic, block):
    random = np.random.default_rng(0)
    for size in [1, 2, *[6] * 10]:
        oracle = oracles.Pancake(random.permutation(size).tolist(), cost)
        problem = pbs.pancake(oracle.start, cost=cost, heuristic=heuristic)
        settings = [*SETTINGS, ("astar", None, 1)]
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay, settings, block=block)


@pytest.mark.parametrize(("cost", "heuristic"), [("unit", "manhattan"), ("heavy", "linear-conflict"), ("unit", "pdb")])
def test_tiles(cost, heuristic):
    random = np.random.default_rng(0)
    for _ in range(12):
        oracle = oracles.Tiles(random.permutation(6).tolist(), 3, range(6), cost)
        problem = pbs.tiles(oracle.start, size=(3, 2), cost=cost, heuristic=heuristic)
        settings = WITHOUT_BAE if heuristic == "pdb" else SETTINGS
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay, settings)


@pytest.mark.parametrize(
    ("connectivity", "weighted", "heuristic"),
    [(4, False, None), (8, False, None), (8, True, None), (8, False, "landmarks"), (8, True, "landmarks")],
)
def test_grids(connectivity, weighted, heuristic):
    random = np.random.default_rng(0)
    for _ in range(15):
        costs = np.where(random.random((9, 12)) < 0.25, math.inf, random.uniform(0.2, 9, (9, 12)) if weighted else 1)
        start, goal = random.choice(np.argwhere(costs < math.inf)[:, ::-1], 2).tolist()
        oracle = oracles.Grid(costs, start, goal, connectivity)
        problem = pbs.grid(costs, connectivity, heuristic=heuristic).problem(start, goal)
        check_every_algorithm(problem, oracle.optimal_cost(), oracle.replay, [*SETTINGS, ("astar", None, 1)])


@pytest.mark.parametrize("algorithm", NAMES)
def test_a_batch_is_the_same_on_any_threads_slices_and_buffers(algorithm, monkeypatch):
    problems = pbs.generate("pancake", 6, size=9, heuristic="gap-3") + pbs.generate("grid", 20, size=90)
    alone = [pbs.solve(problem, algorithm) for problem in problems]
    assert [result.cost for result in alone] == pbs.solve_many(problems).cost.tolist()
    monkeypatch.setattr(compiled, "SLICE_SECONDS", 1e-5)
    assert list(pbs.solve_many(problems, algorithm, threads=2, memory_limit="200MB")) == alone


def test_a_search_that_outgrows_the_stacks_or_the_memory():
    size = 40_000  # its cost passes 2²⁴
    line = pbs.graph(csr_array((np.full(size - 1, 1000), (range(size - 1), range(1, size))), (size, size)))
    assert pbs.solve_many(line.problems([0, 5], [size - 1, 9]), "bae").cost.tolist() == [1000 * (size - 1), 4000]
    problem = pbs.generate("pancake", 1, size=14)[0]
    assert pbs.solve(problem, "mm", time_limit=0).start_h == problem.start_h
    result = pbs.solve(problem, "mm0", memory_limit="5MB")
    assert result.status == "memory-limit"
    check_claims(result, pbs.solve(problem).cost, problem.replay)


@pytest.mark.parametrize("domain", ["vacuum", "dockyard", "tree"])
def test_a_domain_with_no_way_back_is_refused(domain):
    with pytest.raises(pbs.InputError, match=f"the {domain} domain cannot be searched backward"):
        pbs.solve_many(pbs.generate(domain, 3), "mm")


def test_bae_refuses_a_heuristic_that_may_be_inconsistent():
    line = csr_array(([1, 1], ([0, 1], [1, 2])), (3, 3))
    for problem in (
        pbs.tiles([1, 0, 2, 3, 4, 5], size=(3, 2), heuristic="pdb"),
        pbs.graph(line, [2, 0, 0]).problem(0, 2),
        pbs.graph(line, [2, 1, 0], backward_heuristic=[0, 0, 2]).problem(0, 2),
    ):
        with pytest.raises(pbs.InputError, match="bae needs heuristics that are known to be consistent"):
            pbs.solve(problem, "bae")


def test_regions_against_scipy():
    random, seen = np.random.default_rng(3), set()
    for _ in range(60):
        sample = sample_graph(random, real=False, consistent=False)
        if sample.optimum == math.inf:
            with pytest.raises(pbs.InputError, match="no solution"):
                pbs.regions(sample.problem)
            continue
        first = np.select(
            [sample.from_start <= sample.optimum / 2, sample.from_start <= sample.optimum], ["N", "F"], "R"
        )
        names = np.char.add(first, np.where(sample.to_goal <= sample.optimum / 2, "N", "F"))
        is_linked = np.minimum(sample.from_start, sample.to_goal) < math.inf
        regions = pbs.regions(sample.problem, ["astar", "mm", "nbs"])
        assert regions.sizes == {name: (names[is_linked] == name).sum() for name in regions.sizes}
        for algorithm, counts in regions.expansions.items():
            assert sum(counts.values()) == pbs.solve(sample.problem, algorithm, block=1).expanded
        expanded = names[trace_of(sample.problem, "mm").states[:, 0]]
        assert regions.expansions["mm"] == {name: (expanded == name).sum() for name in regions.sizes}
        seen |= {name for name, size in regions.sizes.items() if size}
    assert len(seen) == 6


def test_regions_of_a_whole_puzzle():
    problem = pbs.pancake([3, 6, 0, 8, 5, 1, 7, 2, 4])
    regions = pbs.regions(problem)
    assert sum(regions.sizes.values()) == math.factorial(9)
    assert regions.sizes["NN"] + regions.sizes["NF"] == sum(regions.sizes[name] for name in ("NN", "FN", "RN"))
    weak = regions.count("mm", pbs.pancake(problem.start, heuristic="gap-3"))
    assert weak["NF"] > regions.expansions["mm"]["NF"]
    assert weak["FF"] == weak["RF"] == 0 < regions.expansions["dijkstra"]["FF"]
    assert "dijkstra" in repr(regions)
    with pytest.raises(pbs.InputError, match="another problem's"):
        regions.count("mm", pbs.pancake(range(9)))
    with pytest.raises(pbs.InputError, match="do not fit in memory_limit"):
        pbs.regions(pbs.generate("pancake", 1)[0], memory_limit="20MB")
