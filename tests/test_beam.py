"""Beam, rectangle and round-robin search, against plain Python versions and oracles."""

import math

import numpy as np
import pytest
from checks import check_claims
from graphs import random_graph
from small import DOMAINS, optimal_cost, small_problem

import pbsnumba as pbs
from pbsnumba.kernels.loops.layers import Layers


def noise(state, goal):
    """It has no ties."""
    total = 0
    for value in state:
        total = (total * 7919 + value + 1) % 1_000_003
    return total / 1_000_003


def noisy_gaps(state, goal):
    count = 0
    for place in range(len(state) - 1):
        count += int(abs(state[place] - state[place + 1]) > 1)
    return count * 4 + noise(state, goal)


def plain_beam(problem, width):
    """Return the cost and the expansions. It never starts again."""
    layer, best_g, cost, expanded = {tuple(problem.start): 0.0}, {tuple(problem.start): 0.0}, math.inf, 0
    while layer:
        expanded += len(layer)
        children = [
            (g + step, tuple(child)) for state, g in layer.items() for _, child, step in problem.successors(state)
        ]
        cost = min([cost, *(g for g, child in children if problem.is_goal(child))])
        layer = {}
        for g, child in sorted(children, key=lambda each: each[0] + noisy_gaps(each[1], None)):
            if len(layer) < width and g + problem.h(child) < cost and g < best_g.get(child, math.inf):
                layer[child] = best_g[child] = g
    return cost, expanded


@pytest.mark.parametrize("cost", ["unit", "heavy"])
@pytest.mark.parametrize("width", [3, 20])
def test_a_beam_keeps_exactly_the_best_new_children(cost, width):
    for problem in pbs.generate("pancake", 4, size=8, cost=cost):
        result = pbs.solve(problem, "beam", width=width, guide=noisy_gaps)
        assert (result.cost, result.expanded) == plain_beam(problem, width)
        assert problem.replay(result.moves) == result.cost


@pytest.mark.parametrize("spread", ["ties", "even", "huge", "tiny"])
def test_the_children_come_forward_in_order(spread):
    random = np.random.default_rng(0)
    for count in 1, 2, 50, 200:
        keys = {
            "ties": random.integers(3, size=count),
            "even": random.random(count),
            "huge": 10.0 ** random.integers(-150, 150, size=count),
            "tiny": 1 + random.integers(4, size=count) * 2.0**-52,
        }[spread]
        layers, f = Layers.new(1), random.integers(4, size=count)
        counters = layers.counters[0]
        layers.keys[:count], layers.children["g"][:count], counters["children"] = keys, f, count
        layers.line_up()
        expected = np.lexsort((f, keys))
        while counters["taken"] < count:
            layers.bring_forward(int(random.integers(1, count // 3 + 2)))
            counters["taken"] = counters["ready"]
            assert set(layers.order[: counters["ready"]]) == set(expected[: counters["ready"]])


@pytest.mark.parametrize("layout", ["dense", "hashed"])
def test_every_claim_is_true_on_random_graphs(layout):
    random, labels = np.random.default_rng(0), set()
    for number in range(150):
        problem, optimum = random_graph(random, layout, real=number % 2, consistent=False)
        for algorithm, options in ("beam", {"width": 1}), ("beam", {"width": 3}), ("rectangle", {}), ("rr-d", {}):
            result = pbs.solve(problem, algorithm, epsilon=0.2, **options)
            check_claims(result, optimum, problem.replay)
            assert result.status == ("solved" if optimum < math.inf else "unsolvable")
            labels.add((algorithm, result.guarantee))
            cut_short = pbs.solve(problem, algorithm, expansion_limit=result.expanded // 2, **options)
            check_claims(cut_short, optimum, problem.replay)
            assert cut_short.expanded <= result.expanded // 2
    assert {algorithm for algorithm, label in labels if label == "none"} == {"beam"}


@pytest.mark.parametrize("domain", DOMAINS)
def test_they_run_on_every_domain(domain):
    problem, optimum = small_problem(domain), optimal_cost(domain)
    with pbs.python_kernels():
        assert pbs.solve(problem, "beam", width=10**6).cost == pbs.solve(problem, "rr-d").cost == optimum
        result = pbs.solve(problem, "rectangle", expansion_limit=3000)
    assert result.lower_bound <= optimum <= problem.replay(result.moves) == result.cost


@pytest.fixture(scope="module")
def board():
    return pbs.generate("tiles", 1)[0]


@pytest.mark.parametrize(
    ("algorithm", "options"), [("beam", {"width": 7}), ("rectangle", {}), ("rr-d", {"epsilon": 2})]
)
def test_plain_python_agrees(board, algorithm, options):
    compiled = pbs.solve(board, algorithm, expansion_limit=1500, **options)
    with pbs.python_kernels():
        assert pbs.solve(board, algorithm, expansion_limit=1500, **options) == compiled


@pytest.mark.parametrize("guide", [None, noise])
def test_threads_change_nothing(board, guide):
    first, *others = (
        pbs.solve(board, "beam", width=9000, guide=guide, expansion_limit=500_000, threads=threads)
        for threads in (1, 2, 3)
    )
    assert first.block == 9000
    assert others == [first, first]


def test_a_batched_guide_gives_the_same_beam():
    stacks = pbs.generate("pancake", 3, size=8)
    batched = pbs.batched(lambda states, goal: [noisy_gaps(state, goal) for state in states])
    assert list(pbs.solve_many(stacks, width=20, guide=batched)) == list(
        pbs.solve_many(stacks, width=20, guide=noisy_gaps)
    )
    assert pbs.solve(stacks[0], "rectangle", guide=batched).cost == pbs.solve(stacks[0]).cost


def test_a_beam_that_dies_out_starts_again():
    trap = np.ones((9, 30), bool)
    trap[3, 5:20] = trap[5, 5:20] = trap[4, 19] = False
    problem = pbs.grid(trap).problem((6, 4), (29, 4))
    result = pbs.solve(problem, "beam", width=1)
    assert problem.replay(result.moves) == result.cost
    assert result.block > 1


def test_a_beam_keeps_to_its_limits(board):
    assert pbs.solve(board, "beam", width=10**8, memory_limit="20MB").status == "memory-limit"
    assert pbs.solve(board, "beam", width=10**8, time_limit=0.05).status == "time-limit"


def plain_rectangle(problem):
    """Yield the expansions so far at each better solution. Priorities must not tie."""
    queues, best_g, cost, expanded, round_number = [[(0, tuple(problem.start))]], {}, math.inf, 0, 0
    best_g[tuple(problem.start)], closed = 0, set()
    while any(queues):
        deepest = max(depth for depth, queue in enumerate(queues) if queue)
        queues += [[]] * (len(queues) == deepest + 1)
        for depth in range(deepest + 1):
            turns = max(round_number, 1) if depth == deepest else 1
            while turns and queues[depth]:
                queues[depth].remove(
                    entry := min(
                        queues[depth], key=lambda entry: noisy_gaps(entry[1], None) * (not problem.is_goal(entry[1]))
                    )
                )
                g, state = entry
                if g > best_g[state] or state in closed or g + problem.h(state) >= cost:
                    continue
                closed.add(state)
                if problem.is_goal(state):
                    cost = g
                    yield cost, expanded
                    continue
                turns, expanded = turns - 1, expanded + 1
                for _, child, step in problem.successors(state):
                    if g + step < best_g.get(child := tuple(child), math.inf) and g + step + problem.h(child) < cost:
                        best_g[child] = g + step
                        closed.discard(child)
                        queues[depth + 1].append((g + step, child))
        round_number += 1


def test_rectangle_takes_its_turns_as_published():
    for problem in pbs.generate("pancake", 3, size=9):
        found = [(each.cost, each.expanded) for each in pbs.improve(problem, "rectangle", guide=noisy_gaps)]
        assert found[0] == next(plain_rectangle(problem))
        assert found[-1][0] == pbs.solve(problem).cost


def test_a_start_that_is_the_goal_is_solved_when_the_paths_fill_their_buffer():
    assert set(pbs.solve_many([pbs.pancake([0, 1, 2])] * 5000, "beam", threads=1).cost) == {0}


def test_a_narrowing_beam_ends_under_an_infinite_guide():
    problem = pbs.pancake([3, 0, 4, 2, 1])
    result = pbs.solve(problem, pbs.Beam(width=4, narrows=True), guide=lambda state, goal: math.inf)
    assert problem.replay(result.moves) == result.cost
