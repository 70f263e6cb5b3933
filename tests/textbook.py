"""Each best-first algorithm straight from its definition, scanning all of Open for every expansion."""

import math


def _weighted(name, w):
    return {
        "wastar": lambda g, h: g + w * h,
        "xdp": lambda g, h: (g + (2 * w - 1) * h + math.sqrt((g - h) ** 2 + 4 * w * g * h)) / (2 * w),
        "xup": lambda g, h: (g + h + math.sqrt((g + h) ** 2 + 4 * w * (w - 1) * h * h)) / (2 * w),
        "pwxd": lambda g, h: g + h if h > g else (g + (2 * w - 1) * h) / w,
    }[name]


def first_solution(name, problem, w=1.0, bound=math.inf):
    """Return the goal's g and the number of expansions. Closed nodes are reopened."""
    costs, h = problem.space.rules
    d = h / problem.space.traits.least_cost
    g, frontier, expanded, lower_bound = {0: 0.0}, {0} if h[0] <= bound else set(), 0, 0
    estimate, distance, errors = {0: h[0]}, {0: d[0]}, []

    def f(node):
        return g[node] + h[node]

    def least(rank, nodes):
        return min(nodes, key=lambda node: (rank(node), h[node], f(node)))

    def nearest(limit):
        near = [node for node in frontier if estimate[node] <= limit]
        return min(near, key=lambda node: (distance[node], estimate[node])) if near else None

    while frontier:
        lower_bound = max(lower_bound, min(map(f, frontier)))
        limit = bound if name in ("pts", "bees") else w * lower_bound * (1 + 1e-13)
        if name in ("dps", "pts"):
            within = [node for node in frontier if f(node) <= limit]
            node = least(lambda node, limit=limit: h[node] and h[node] / (limit - g[node]), within)
        elif name == "focal":
            node = least(d.__getitem__, [node for node in frontier if f(node) <= limit])
        elif name == "bees":
            node = least(f, frontier) if nearest(limit) is None else nearest(limit)
        elif name == "ees":
            best = least(estimate.get, frontier)
            options = [node for node in (nearest(w * estimate[best]), best) if estimate[node] <= limit]
            node = options[0] if options else least(f, frontier)
        else:
            node = least(lambda node: _weighted(name, w)(g[node], h[node]), frontier)
        if node == len(h) - 1:
            return g[node], expanded
        frontier.remove(node)
        expanded += 1
        h_error, d_error = (sum(column) / len(errors) for column in zip(*errors, strict=True)) if errors else (0, 0)
        children = [(child, cost) for child, cost in enumerate(costs[node]) if cost < math.inf]
        for child, cost in children:
            if g[node] + cost < g.get(child, math.inf) and g[node] + cost + h[child] <= bound:
                g[child], distance[child] = g[node] + cost, d[child] / (1 - min(d_error, 0.99))
                estimate[child] = f(child) + distance[child] * max(h_error, 0)
                frontier.add(child)
        if children:
            errors.append(min((cost + h[child] - h[node], d[child] + 1 - d[node]) for child, cost in children))
    return math.inf, expanded


def anytime_weighted(problem, weight, *, rounds):
    """Return the expansions of awastar, or with rounds of arastar, up to its proof of optimality."""
    costs, h = problem.space.rules
    g, parent, frontier, closed, waiting = {0: 0.0}, {}, {0}, set(), set()
    best, expanded, lower_bound = math.inf, 0, 0
    while frontier or waiting:
        if frontier:
            lower_bound = max(lower_bound, min(g[node] + h[node] for node in frontier | waiting))
            node = min(frontier, key=lambda node: (g[node] + weight * h[node], h[node]))
        if frontier and not (rounds and g[node] + weight * h[node] >= best):
            frontier.remove(node)
            if node != len(h) - 1:
                closed.add(node)
                expanded += 1
                for child, cost in enumerate(costs[node]):
                    if g[node] + cost < g.get(child, math.inf) and g[node] + cost + h[child] < best:
                        g[child], parent[child] = g[node] + cost, node
                        (waiting if rounds and child in closed else frontier).add(child)
                continue
            best = 0
            while node:
                best, node = best + costs[parent[node], node], parent[node]
        if best <= lower_bound:
            break
        if rounds:
            excess = min((weight - 1) / 2, best / lower_bound - 1)
            weight = 1 + excess * (excess >= 0.01)
        frontier = {node for node in frontier | waiting if g[node] + h[node] < best}
        closed, waiting = set(), set()
    return best, expanded
