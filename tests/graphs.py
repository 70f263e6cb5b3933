"""A domain of random directed graphs, to try the kernel on what the built-in domains never give it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

import pbsnumba as pbs
from pbsnumba.domains.problem import Problem, Space, Traits
from pbsnumba.domains.values import max_whole_cost
from pbsnumba.kernels.contract import rules


@rules
class GraphRules(NamedTuple):
    costs: np.ndarray
    h: np.ndarray

    def degree(self, state):
        return len(self.h)

    def allows(self, state, last, move):
        return self.costs[state[0], move] < math.inf

    def cost(self, state, move):
        return self.costs[state[0], move]

    def apply(self, state, move, child):
        child[0] = move

    def is_goal(self, state, goal):
        return state[0] == goal[0]

    def heuristic(self, state, goal):
        return self.h[state[0]]


@rules
class DeferringRules(GraphRules):
    def child_heuristic(self, state, h, move, child, goal):
        return h + self.h[move] - self.h[state[0]]

    def defers(self):
        return True


class Graph(Space):
    domain = "graph"
    kind = property(lambda self: {})

    def __init__(self, costs, h, layout, consistent):
        self.rules = (DeferringRules if layout == "deferring" else GraphRules)(costs, h)
        whole = max_whole_cost(costs[costs < math.inf])
        least = costs[costs > 0].min(initial=1e9)
        self.traits = Traits(
            len(h), consistent, whole, h.max(), least_cost=least, state_count=len(h) * (layout == "dense")
        )

    def unpack(self, states):
        return states.copy()

    def name_moves(self, moves):
        return moves.tolist()

    def text(self, start, goal):
        return repr((self.rules, start, goal))


def random_graph(random, layout, *, real, consistent, most_nodes=60):
    """Return a problem and its optimal cost. Some edges are free, and some graphs have no solution."""
    size = random.integers(2, most_nodes)
    costs = random.random((size, size)) * 9 if real else random.integers(1, 12, (size, size)).astype(float)
    costs[random.random(costs.shape) < 0.1] = 0
    costs[random.random(costs.shape) > random.uniform(1.5, 5) / size] = math.inf
    to_go = dijkstra(csgraph_from_dense(costs.T, null_value=math.inf), indices=size - 1)
    h = np.minimum(to_go, 200) * (random.random() if consistent else random.random(size))
    space = Graph(costs, h if real else np.floor(h), layout, consistent)
    return Problem(space, np.array([0]), np.array([size - 1])), to_go[0]


class Sample(NamedTuple):
    """A problem of the built-in graph domain, and what SciPy says of it."""

    problem: Problem
    costs: np.ndarray
    from_start: np.ndarray
    to_goal: np.ndarray
    h: tuple  # forward and backward
    optimum: float

    def replay(self, moves):
        nodes = [self.problem.start[0], *moves]
        assert self.to_goal[nodes[-1]] == 0
        return self.costs[nodes[:-1], nodes[1:]].sum()


def sample_graph(random, *, real, consistent, free=0.1, goals=1, symmetric=False):
    size = random.integers(max(goals, 2), 50)
    costs = 0.5 + random.random((size, size)) * 9 if real else random.integers(1, 12, (size, size)).astype(float)
    costs[random.random(costs.shape) < free] = 0
    costs[random.random(costs.shape) > random.uniform(1.5, 5) / size] = math.inf
    np.fill_diagonal(costs, math.inf)
    costs = np.minimum(costs, costs.T) if symmetric else costs
    matrix, start, ends = csgraph_from_dense(costs, math.inf), random.integers(size), random.permutation(size)[:goals]
    from_start, to_goal = dijkstra(matrix, indices=start), dijkstra(matrix.T, indices=ends, min_only=True)
    h = [np.minimum(exact, 200) * random.random(1 if consistent else size) for exact in (to_goal, from_start)]
    h = tuple(h if real else np.floor(h))
    problem = pbs.graph(matrix, h[0], backward_heuristic=h[1]).problem(start, ends)
    return Sample(problem, costs, from_start, to_goal, h, to_goal[start])
