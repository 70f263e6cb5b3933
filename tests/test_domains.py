import itertools
import math
import pickle

import numpy as np
import oracles
import pytest
from checks import check_every_algorithm

import pbsnumba as pbs
from pbsnumba.domains import maps

SMALL = {
    "pancake": {"size": 12},
    "grid": {"size": 40},
    "vacuum": {"size": (20, 12)},
    "dockyard": {"containers": 5},
    "tiles": {"size": 3},
    "tree": {"depth": 4},
}


def check_against(oracle, problem):
    optimum = oracle.optimal_cost()
    check_every_algorithm(problem, optimum, oracle.replay)
    assert problem.start_h <= optimum * (1 + 1e-12)
    if optimum < math.inf:
        result = pbs.solve(problem)
        assert problem.replay(result.moves) == pytest.approx(optimum)
        assert result.path[0].tolist() == problem.start.tolist()


def check_consistent(oracle, problem_at):
    """Try every edge that the start can reach."""
    h, waiting = {oracle.start: problem_at(oracle.start).start_h}, [oracle.start]
    while waiting:
        state = waiting.pop()
        assert h[state] == 0 or not oracle.is_goal(state)
        for _, cost, child in oracle.successors(state):
            if child not in h:
                h[child] = problem_at(child).start_h
                waiting.append(child)
            assert h[state] <= cost + h[child] + 1e-9
    assert len(h) > 10


def test_pancake_against_brute_force():
    random = np.random.default_rng(0)
    for size in [1, 2, 3, *[6] * 20, 7, 7]:
        stack = random.permutation(size).tolist()
        check_against(oracles.Pancake(stack), pbs.pancake(stack))


@pytest.mark.parametrize("size", [7, 8, 9, 127, 128, 129, 255])
def test_pancake_of_any_width(size):
    stack = list(range(size))
    for count in size, 3, size - 2:
        stack[:count] = stack[:count][::-1]
    result = pbs.solve(pbs.pancake(stack))
    assert result.cost == oracles.Pancake(stack).replay(result.moves) == 3
    assert result.path[[0, -1]].tolist() == [stack, sorted(stack)]


def test_heavy_pancakes_against_brute_force():
    random = np.random.default_rng(0)
    for size in [2, *[6] * 15]:
        stack = random.permutation(size).tolist()
        check_against(oracles.Pancake(stack, "heavy"), pbs.pancake(stack, cost="heavy"))
    check_consistent(oracles.Pancake(range(6), "heavy"), lambda stack: pbs.pancake(stack, cost="heavy"))
    assert pbs.pancake([2, 0, 3, 1], cost="heavy").start_h == 1 + 1 + 2 + 2


def test_heavy_vacuum_against_brute_force():
    for problem in pbs.generate("vacuum", 15, size=(7, 5), dirt=3, walls=0.25, cost="heavy"):
        free, robot, dirt = problem.space.free, problem.start.tolist(), problem.space.targets(None).tolist()
        check_against(oracles.HeavyVacuum(free, robot, dirt), problem)

    def at(state):
        """Dirt that is gone from the state has been collected."""
        left = sum(1 << place for place, cell in enumerate(dirt) if tuple(cell) in state[1])
        packed = np.array([left << problem.space.cell_bits | state[0][1] * 7 + state[0][0]])
        return pbs.Problem(problem.space, packed, packed)

    check_consistent(oracles.HeavyVacuum(free, robot, dirt), at)


@pytest.mark.parametrize("size", [(9, 7), (8, 10), (1, 9)])
def test_a_maze_has_one_path_between_any_two_cells(size):
    for problem in pbs.generate("vacuum", 5, size=size, maze=True, dirt=2):
        free = problem.space.free
        assert maps.regions(free).max() == 1
        assert (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum() == free.sum() - 1
        assert free[::2, ::2].all()
        assert not problem.space.has_cycles
    assert pbs.vacuum(np.ones((2, 2)), (0, 0), []).space.has_cycles


def test_the_tree_has_its_goal_where_its_edges_say():
    for edges in [1], [20, 1, 1, 20], [100, 1], [1] * 30:
        result = pbs.solve(pbs.tree(edges))
        assert (result.cost, list(result.moves), result.algorithm) == (sum(edges), edges, "idastar-im")
        assert result.path.ravel().tolist() == list(range(len(edges) + 1))
    check_every_algorithm(
        pbs.tree([20, 1, 20]), 41, pbs.tree([20, 1, 20]).replay, [("astar", None, 1), ("xdp", 0.5, 1.5)]
    )
    (problem,) = pbs.generate("tree", 1)
    assert (len(problem.text().split()), set(problem.text().split())) == (19, {"1", "20"})


def random_costs(random, kind, shape):
    costs = {
        "unit": np.ones(shape),
        "whole": random.integers(1, 9, shape),
        "spread": 10.0 ** random.integers(0, 7, shape),
        "real": random.random(shape) + 0.01,
    }[kind]
    return np.where(random.random(shape) < random.uniform(0, 0.4), math.inf, costs)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("kind", ["unit", "whole", "spread", "real"])
def test_grid_against_brute_force(kind, connectivity):
    random = np.random.default_rng(2)
    for _ in range(50):
        costs = random_costs(random, kind, random.integers(1, 22, 2))
        costs[0, 0] = 1
        start, goal = random.choice(np.argwhere(costs < math.inf), 2)[:, ::-1].tolist()
        problem = pbs.grid(costs < math.inf if kind == "unit" else costs, connectivity).problem(start, goal)
        check_against(oracles.Grid(costs, start, goal, connectivity), problem)


def test_cell_numbers_become_points_exactly():
    random = np.random.default_rng(0)
    for width in [1, 2, 3, 7, 530, 8191, 8192, maps.SIDE_LIMIT - 1, maps.SIDE_LIMIT]:
        edges = random.integers(1, maps.CELL_LIMIT // width, 1000) * width
        cells = np.r_[edges, edges - 1, 0, maps.CELL_LIMIT - 1]
        assert np.array_equal(maps.layout(width).point(cells), (cells % width, cells // width))


def test_a_grid_keeps_its_own_copy_of_any_array():
    costs = np.asfortranarray(np.arange(1, 13, dtype=np.float32).reshape(3, 4))[:, ::-1]
    problem = pbs.grid(costs).problem((0, 0), (3, 2))
    costs[:] = -1
    assert pbs.solve(problem).cost == 3 + 2 + 1 + 5 + 9


def test_vacuum_against_brute_force():
    random = np.random.default_rng(3)
    for _ in range(60):
        free = random.random(random.integers(3, 10, 2)) > 0.2
        cells = np.argwhere(free)[:, ::-1]
        robot, dirt = random.choice(cells).tolist(), random.permutation(cells)[: random.integers(1, 6)].tolist()
        oracle, problem = oracles.Vacuum(free, robot, dirt), pbs.vacuum(free, robot, dirt)
        check_against(oracle, problem)
        assert problem.start_h == oracle.start_h()


def test_vacuum_with_the_most_dirt():
    dirt = [(x, 0) for x in range(2, 76, 2)]
    assert pbs.solve(pbs.vacuum(np.ones((40, 80)), (0, 0), dirt)).cost == 74 + 37
    problem = pbs.generate("vacuum", 1, size=30, dirt=32)[0]
    result = pbs.solve(problem, epsilon=2)
    assert problem.replay(result.moves) == result.cost
    assert result.moves.count("suck") == 32


def test_walled_in_dirt_is_unsolvable_at_once_in_a_large_space():
    free = np.ones((40, 40), bool)
    free[38, 38:] = free[38:, 38] = False
    result = pbs.solve(pbs.vacuum(free, (0, 0), [(39, 39), *((x, x) for x in range(1, 30))]), "dijkstra")
    assert (result.status, result.expanded, result.lower_bound) == ("unsolvable", 0, math.inf)


def test_dockyard_against_brute_force():
    random = np.random.default_rng(4)
    for trial in range(60):
        locations, pile_count, boxes = random.integers(1, 4, 3).tolist()
        distances = random.random((locations,) * 2) * 4 if trial % 3 == 0 else random.integers(0, 9, (locations,) * 2)
        homes = random.integers(pile_count, size=boxes)
        piles = [random.permutation(np.flatnonzero(homes == pile)).tolist() for pile in range(pile_count)]
        goals = {box: int(random.integers(locations)) for box in range(boxes) if random.random() < 0.9}
        cranes = random.choice([0, 1, 1, 1, 2, 2], locations).tolist()
        places = random.integers(locations, size=pile_count).tolist()
        problem = pbs.dockyard(distances, piles, goals, cranes=cranes, pile_locations=places)
        check_against(oracles.Dockyard(distances.tolist(), piles, goals, cranes, places), problem)


def test_a_free_drive_is_still_needed():
    result = pbs.solve(pbs.dockyard([[0, 0], [0, 0]], [[0]], {0: 1}))
    assert (result.cost, result.moves) == (11, (("lift", 0, 0), ("load", 0), ("drive", 1)))


def test_dockyard_with_states_of_many_words():
    piles = [list(range(pile, 64, 16)) for pile in range(16)]
    settings = 1 - np.eye(16), piles, {63: 2}
    result = pbs.solve(pbs.dockyard(*settings))
    assert result.cost == oracles.Dockyard(*settings, [1] * 16, range(16)).replay(result.moves) == 1 + 25 + 1 + 1
    assert result.path[-1].tolist() == [2, *(box % 16 for box in range(63)), 2]


def test_gap_is_consistent():
    check_consistent(oracles.Pancake(range(6)), pbs.pancake)


@pytest.mark.parametrize(("kind", "connectivity"), list(itertools.product(["unit", "real"], [4, 8])))
def test_grid_heuristics_are_consistent(kind, connectivity):
    costs = random_costs(np.random.default_rng(2), kind, (9, 12))
    costs[4] = 1
    city = pbs.grid(costs, connectivity)
    check_consistent(oracles.Grid(costs, (0, 4), (7, 4), connectivity), lambda cell: city.problem(cell, (7, 4)))


def test_mst_is_consistent():
    free = np.ones((5, 6), bool)
    oracle = oracles.Vacuum(free, (0, 0), [(5, 0), (2, 2), (0, 4), (4, 3)])
    check_consistent(oracle, lambda state: pbs.vacuum(free, state[0], list(state[1])))


@pytest.mark.parametrize(
    "problem",
    [
        pbs.pancake([1, 2, 3]),
        pbs.grid([[1]]).problem((0, 0), (0, 0)),
        pbs.vacuum([[1]], (0, 0), []),
        pbs.dockyard([[0]], [[0]], {0: 0}),
    ],
    ids=repr,
)
def test_a_start_that_is_a_goal(problem):
    check_every_algorithm(problem, 0, problem.replay)
    result = pbs.solve(problem, expansion_limit=0)
    assert (result.status, result.cost, result.moves, result.expanded) == ("solved", 0, (), 0)


@pytest.mark.parametrize("domain", SMALL)
def test_problems_and_results_can_go_to_other_processes(domain):
    problem = pbs.generate(domain, 1, **SMALL[domain])[0]
    result = pbs.solve(problem)
    assert pbs.solve(pickle.loads(pickle.dumps(problem))) == pickle.loads(pickle.dumps(result)) == result


def test_replay_refuses_a_wrong_solution():
    problem = pbs.grid([[1, 1], [0, 1]]).problem((0, 0), (1, 1))
    assert problem.replay(["right", "left", "right", "down"]) == 4
    with pytest.raises(pbs.InputError, match="move 1, 'down', is not legal"):
        problem.replay(["down", "right"])
    with pytest.raises(pbs.InputError, match="do not end at a goal"):
        problem.replay(["right"])


@pytest.mark.parametrize("domain", SMALL)
def test_generators_are_seeded_and_give_solvable_problems(domain):
    problems = pbs.generate(domain, 20, seed=5, **SMALL[domain])
    assert problems[:7] == pbs.generate(domain, 7, seed=5, **SMALL[domain])
    distinct = {*problems, *pbs.generate(domain, 20, seed=6, **SMALL[domain])}
    assert len(distinct) == (15 if domain == "tree" else 40)  # there are only 16 such trees
    assert set(pbs.solve_many(problems).status) == {"solved"}


def test_generators_default_to_the_papers_sizes():
    pancake, vacuum, dockyard = (pbs.generate(domain, 1)[0] for domain in ("pancake", "vacuum", "dockyard"))
    assert sorted(pancake.start) == list(range(40))
    assert [vacuum.text().count(symbol) for symbol in "#*V."] == [14_000, 5, 1, 26_000 - 6]
    path = pbs.solve(dockyard).path
    assert (path[0, 1:] != path[-1, 1:]).sum() == 3
    assert dockyard.text().startswith("locs: 5\ncranes: 5\nboxes: 8\npiles: 5\n")


@pytest.mark.parametrize("size", [(2, 1), 3, 9, (70, 5), 200])
def test_a_made_map_is_one_region_and_the_same_for_every_seed(size):
    first, second = (pbs.generate("grid", 1, seed, size=size)[0].space for seed in (0, 1))
    assert first.kind == second.kind
    assert maps.regions(first.terrain).max() == 1


def test_pairs_on_a_given_map_are_connected():
    problems = pbs.generate("grid", 50, map=[[1, 1, 0, 1, 0, 1, 1, 1]])
    assert set(pbs.solve_many(problems).cost) == {1, 2}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pbs.pancake([0, 1, 1]), "pancake 1 is repeated"),
        (lambda: pbs.pancake([0, 1, 5]), "pancake 5 is out of range"),
        (lambda: pbs.pancake([0, 1.5]), "whole numbers"),
        (lambda: pbs.pancake([]), "from 1 to 255"),
        (lambda: pbs.pancake(range(256)), "from 1 to 255"),
        (lambda: pbs.pancake("abc"), "list of numbers"),
        (lambda: pbs.grid([[1, 1], [1]]), "differ in length"),
        (lambda: pbs.grid([[2, 0]]), r"cell \(1, 0\) costs 0.*inf or NaN for a wall"),
        (lambda: pbs.grid([[2, -math.inf]]), "costs -inf"),
        (lambda: pbs.grid([[2, 1e308]]), "costs 1e"),
        (lambda: pbs.grid([[1]], 6), "connectivity 6"),
        (lambda: pbs.grid(np.broadcast_to(True, (10**5, 10**5))), "past the limit"),
        (lambda: pbs.grid([[1, 0]]).problem((1, 0), (0, 0)), r"start \(1, 0\) is on a wall; if 0 marks"),
        (lambda: pbs.grid([[1, 1]]).problem((0, 0), (0, 1)), "off the 2 × 1 map; swapping x and y would fit"),
        (lambda: pbs.grid([[1, 1]]).problem((-1, 0), (0, 0)), "off the"),
        (lambda: pbs.grid([[1, 1]]).problems([(0, 0), (2, 0)], [(0, 0)] * 2), r"in row 1, the start \(2, 0\) is off"),
        (lambda: pbs.grid([[1, 1]]).problems([(0, 0)], [(0, 0)] * 2), "1 starts but 2 goals"),
        (lambda: pbs.vacuum([[1, 1]], (0, 0), [(1, 0), (1, 0)]), "repeated"),
        (lambda: pbs.vacuum([[1] * 40], (0, 0), [(x, 0) for x in range(38)]), "from 0 to 37"),
        (lambda: pbs.dockyard([[0, -1], [1, 0]], [[0]], {}), "distance must be from 0"),
        (lambda: pbs.dockyard([[0]], [[0, 0]], {}), "each of the containers"),
        (lambda: pbs.dockyard([[0]], [[0]], {0: 1}), "a goal must be"),
        (lambda: pbs.dockyard([[0]], [[0], []], {}), "pile_locations"),
        (lambda: pbs.generate("vacum", 1), "did you mean vacuum"),
        (lambda: pbs.generate("vacuum", -1), "number of problems"),
        (lambda: pbs.generate("vacuum", 1, size=2), "no room"),
        (lambda: pbs.generate("vacuum", 1, size=10**6), "past the limit"),
        (lambda: pbs.generate("pancake", 1, sise=3), "did you mean size"),
        (lambda: pbs.generate("pancake", 1, heuristic="mst"), "unknown heuristic 'mst'; choose from: gap"),
        (lambda: pbs.generate("grid", 1, map=[[1, 0, 1]]), "no two free cells"),
    ],
)
def test_bad_values_are_refused_by_cause(make, cause):
    with pytest.raises(pbs.InputError, match=cause):
        make()
