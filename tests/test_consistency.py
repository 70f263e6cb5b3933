import math

import numpy as np
import oracles
import pytest
from checks import check_claims
from graphs import sample_graph
from scipy.sparse import csr_array

import pbsnumba as pbs


def graph_of(edges, h, both_ways=False):
    sources, targets, costs = np.array(edges).T
    matrix = csr_array((costs, (sources, targets)), (len(h), len(h)))
    return pbs.graph(matrix + matrix.T if both_ways else matrix, h)


def test_astar_with_pathmax_must_still_reopen():
    # Node 3 is first expanded by way of node 1, and the path that would lift it has not been seen by then.
    problem = graph_of([(0, 1, 1), (1, 3, 4), (0, 2, 1), (2, 3, 1), (3, 4, 10)], [0, 0, 10, 0, 0]).problem(0, 4)
    result = pbs.solve(problem, "astar", pathmax=True)
    assert (result.cost, result.reopened, result.guarantee) == (12, 1, "optimal")
    result = pbs.solve(problem, "astar", pathmax=True, reopen=False)
    assert (result.cost, result.reopened, result.guarantee) == (15, 0, "none")
    assert result.lower_bound <= 12


def test_pathmax_saves_expansions():
    # Node 1's h shows node 2 to be no better than the goal; node 3's shows the same of its sibling 4.
    problem = graph_of([(0, 1, 1), (1, 2, 1), (2, 3, 9), (1, 3, 5)], [0, 5, 0, 0]).problem(0, 3)
    assert [pbs.solve(problem, "astar", pathmax=mode, block=1).expanded for mode in (None, True)] == [3, 2]
    problem = graph_of([(0, 1, 5), (0, 2, 1), (2, 3, 1), (2, 4, 1)], [0, 0, 0, 7, 0], both_ways=True).problem(0, 1)
    for algorithm in "astar", "idastar":
        plain, lifted = (pbs.solve(problem, algorithm, pathmax=mode, block=1) for mode in (True, "bidirectional"))
        assert plain.cost == lifted.cost == 5
        assert lifted.expanded < plain.expanded


@pytest.mark.parametrize("real", [False, True])
def test_every_claim_holds_with_pathmax_and_without_reopening(real):
    random = np.random.default_rng(0)
    for number in range(150):
        sample = sample_graph(random, real=real, consistent=False, symmetric=True, goals=1 + number % 2)
        for algorithm, epsilon in ("astar", None), ("wastar", 0.2), ("xdp", 0.5):
            for pathmax in None, "forward", "bidirectional":
                for reopen in None, False:
                    options = {"epsilon": epsilon, "pathmax": pathmax, "reopen": reopen, "block": 1}
                    result = pbs.solve(sample.problem, algorithm, **options)
                    check_claims(result, sample.optimum, sample.replay)
                    assert (result.cost < math.inf) == (sample.optimum < math.inf)
                    assert result.reopened == 0 if reopen is False else result.guarantee != "none"


def test_bidirectional_pathmax_in_iterative_deepening():
    problems = pbs.generate("tiles", 40, size=3, heuristic="pdb")
    plain, lifted = (pbs.solve_many(problems, "idastar", pathmax=mode) for mode in (None, "bidirectional"))
    assert lifted.cost.tolist() == plain.cost.tolist()
    assert lifted.expanded.sum() <= plain.expanded.sum()


def test_options_that_do_not_apply_are_refused():
    yard, stack = pbs.generate("dockyard", 1)[0], pbs.pancake([1, 0])
    with pytest.raises(pbs.InputError, match="reverse of the same cost"):
        pbs.solve(yard, pathmax="bidirectional")
    with pytest.raises(pbs.InputError, match="mm takes no pathmax"):
        pbs.solve(stack, "mm", pathmax=True)
    with pytest.raises(pbs.InputError, match="apts takes no reopen"):
        pbs.solve(stack, "apts", reopen=False)
    with pytest.raises(pbs.InputError, match="unknown pathmax"):
        pbs.solve(stack, pathmax="both")


def test_the_checker_finds_the_dockyards_inconsistency(command):
    oracle = oracles.Dockyard([[0, 2], [3, 0]], [[0, 1], [2]], {0: 1, 1: 1}, [1, 1], [0, 1])
    verdict = pbs.check(pbs.dockyard(oracle.distances, oracle.start[2], oracle.goals))
    assert (verdict.exhaustive, verdict.admissible, verdict.consistent, verdict.is_sound) == (True, True, False, True)
    assert verdict.edge.h > verdict.edge.cost + verdict.edge.child_h
    status, output, _ = command("check", "dockyard", "-n", 1, "--max-states", 20_000)
    assert status == 0
    assert "Checked by sampling" in output
    assert "Consistent: no. h falls from" in output


@pytest.mark.parametrize(
    ("domain", "options", "states"),
    [
        *[("pancake", {"size": 7, "heuristic": name, "cost": "heavy"}, 5040) for name in ("gap-1", "gap-3")],
        ("pancake", {"size": 7}, 5040),
        ("tiles", {"size": 3}, 181_440),
    ],
)
def test_the_checker_passes_consistent_heuristics_both_ways(domain, options, states):
    for backward in False, True:
        verdict = pbs.check(pbs.generate(domain, 1, **options), backward=backward)
        assert (verdict.exhaustive, verdict.admissible, verdict.consistent) == (True, True, True)
        assert verdict.states == verdict.compared == states
        assert "Checked exhaustively" in str(verdict)


@pytest.mark.parametrize("domain", ["pancake", "tiles"])
def test_a_large_space_is_sampled(domain):
    verdict = pbs.check(pbs.generate(domain, 2), max_states=20_000)
    assert (verdict.exhaustive, verdict.admissible, verdict.consistent, verdict.states) == (False, True, True, 40_000)
    assert verdict.compared > 100


def test_the_checker_agrees_with_scipy():
    random, verdicts = np.random.default_rng(0), set()
    for number in range(100):
        sample = sample_graph(random, real=True, consistent=number % 2 == 0)
        h = sample.h[0] * random.uniform(0.5, 1.5)
        verdict = pbs.check(
            pbs.graph(sample.problem.space, h).problem(*sample.problem.start, sample.problem.packed_goal)
        )
        seen = sample.from_start < math.inf
        assert verdict.states == seen.sum()
        assert verdict.admissible == (h <= sample.to_goal + 1e-9)[seen].all()
        assert verdict.consistent == (h[:, None] <= sample.costs + h + 1e-9)[seen].all()
        if edge := verdict.edge:
            assert h[edge.state[0]] == edge.h > sample.costs[edge.state[0], edge.move] + h[edge.child[0]]
        if verdict.overestimate:
            assert verdict.overestimate.cost == pytest.approx(sample.to_goal[verdict.overestimate.state[0]])
        verdicts.add((verdict.admissible, verdict.consistent))
    assert verdicts == {(True, True), (True, False), (False, False)}


def test_an_overestimate_fails_the_command_and_is_not_searched(command):
    problem = graph_of([(0, 1, 1), (1, 2, 1)], [1, 3, 0]).problem(0, 2)
    pbs.write([problem], "bad")
    status, output, _ = command("check", "graph", "bad")
    assert status == 1
    assert "Admissible: no. h is 3 where a path to a goal costs 1" in output
    for search in pbs.solve, pbs.improve, lambda problem: pbs.solve(problem, "idastar"):
        with pytest.raises(pbs.InputError, match="is 3 at node 1, but the cost to the goal is 1"):
            search(problem)


def test_astar_is_dijkstra_on_the_reweighted_graph():
    random = np.random.default_rng(0)
    for _ in range(50):
        sample = sample_graph(random, real=True, consistent=True, free=0)
        informed, blind = pbs.solve(sample.problem, "astar"), pbs.solve(pbs.reweight(sample.problem), "dijkstra")
        assert blind.cost + sample.problem.start_h == pytest.approx(sample.optimum)
        assert (blind.expanded, blind.moves) == (informed.expanded, informed.moves)
    for problem in pbs.generate("graph", 3, size=300, heuristic="landmarks"):
        assert pbs.solve(pbs.reweight(problem)).cost + problem.start_h == pbs.solve(problem).cost
    with pytest.raises(pbs.InputError, match="not consistent: from node 0 to 1 it falls from 2 to 0"):
        pbs.reweight(graph_of([(0, 1, 1), (1, 2, 1)], [2, 0, 0]).problem(0, 2))


def test_gap_x_ignores_the_smallest_pancakes():
    h = [
        pbs.pancake([2, 0, 4, 1, 5, 3], heuristic=name).start_h for name in ("gap", "gap-1", "gap-2", "gap-4", "gap-9")
    ]
    assert h == [6, 4, 2, 0, 0]
    with pytest.raises(pbs.InputError, match="unknown heuristic 'gap-x'"):
        pbs.pancake([0], heuristic="gap-x")


@pytest.mark.parametrize("cost", ["unit", "heavy"])
def test_mst_on_true_distances(cost):
    options = {"size": (9, 7), "dirt": 3, "cost": cost}
    exact, plain = pbs.generate("vacuum", 15, heuristic="mst-exact", **options), pbs.generate("vacuum", 15, **options)
    verdict = pbs.check(exact)
    assert verdict.exhaustive and verdict.consistent
    for problem, result in zip(exact, pbs.solve_many(exact), strict=True):
        kind = oracles.HeavyVacuum if cost == "heavy" else oracles.Vacuum
        oracle = kind(problem.space.free, problem.start.tolist(), problem.space.targets(None).tolist())
        assert result.cost == oracle.replay(result.moves) == oracle.optimal_cost()
    gains = [one.start_h - other.start_h for one, other in zip(exact, plain, strict=True)]
    assert min(gains) >= 0 < max(gains)
    walled = pbs.vacuum([[1, 0, 1]], (0, 0), [(2, 0)], heuristic="mst-exact", cost=cost)
    assert pbs.solve(walled).status == "unsolvable"


def test_the_options_on_the_command_line(command):
    pbs.write(
        [graph_of([(0, 1, 1), (1, 3, 4), (0, 2, 1), (2, 3, 1), (3, 4, 10)], [0, 0, 10, 0, 0]).problem(0, 4)], "in"
    )
    for flags, cost in (["--pathmax", "forward"], "12"), (["--no-reopen"], "15"), (["--reopen"], "12"):
        assert command("solve", "graph", "in", "--algorithm", "astar", *flags)[1].splitlines()[1].split()[2] == cost
