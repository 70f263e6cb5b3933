"""Random planning tasks, and their meaning in plain Python: an oracle that shares no code with the package."""

import heapq
import math
import random
from typing import NamedTuple


class Operator(NamedTuple):
    name: str
    pre: dict
    effects: list  # of (conditions, variable, value)
    cost: int


class Task(NamedTuple):
    sizes: list
    layers: list
    start: list
    goal: dict
    operators: list
    axioms: list = ()  # of (conditions, variable), in the order of their layers

    def text(self):
        def pairs(facts):
            return [len(facts), *(f"{variable} {value}" for variable, value in facts.items())]

        lines = ["begin_version", 3, "end_version", "begin_metric", 1, "end_metric", len(self.sizes)]
        for number, (size, layer) in enumerate(zip(self.sizes, self.layers, strict=True)):
            lines += ["begin_variable", f"var{number}", layer, size, *["Atom a()"] * size, "end_variable"]
        lines += [0, "begin_state", *self.start, "end_state", "begin_goal", *pairs(self.goal), "end_goal"]
        lines.append(len(self.operators))
        for name, pre, effects, cost in self.operators:
            changed = {variable for _, variable, _ in effects}
            lines += [
                "begin_operator",
                name,
                *pairs({key: pre[key] for key in pre if key not in changed}),
                len(effects),
            ]
            lines += [" ".join(map(str, [*pairs(when), key, pre.get(key, -1), value])) for when, key, value in effects]
            lines += [cost, "end_operator"]
        lines.append(len(self.axioms))
        for conditions, variable in self.axioms:
            default = self.start[variable]
            lines += ["begin_rule", *pairs(conditions), f"{variable} {default} {1 - default}", "end_rule"]
        return "\n".join(map(str, lines)) + "\n"

    def derived(self, values):
        state = [value if layer < 0 else old for value, old, layer in zip(values, self.start, self.layers, strict=True)]
        for layer in sorted(set(self.layers)):
            for _ in self.axioms:
                for conditions, variable in self.axioms:
                    if self.layers[variable] == layer and holds(conditions, state):
                        state[variable] = 1 - self.start[variable]
        return tuple(state)

    def successors(self, state):
        for name, pre, effects, cost in self.operators:
            if holds(pre, state):
                child = list(state)
                for conditions, variable, value in effects:
                    if holds(conditions, state):
                        child[variable] = value
                yield f"({name})", self.derived(child), cost

    def costs_to_go(self):
        """Return the optimal cost from each reachable state. The start comes first."""
        parents, waiting = {self.derived(self.start): []}, [self.derived(self.start)]
        for state in waiting:
            for _, child, cost in self.successors(state):
                if child not in parents:
                    waiting.append(child)
                parents.setdefault(child, []).append((cost, state))
        costs, heap = dict.fromkeys(waiting, math.inf), sorted((0, each) for each in waiting if holds(self.goal, each))
        while heap:
            so_far, state = heapq.heappop(heap)
            if costs[state] == math.inf:
                costs[state] = so_far
                for cost, parent in parents[state]:
                    heapq.heappush(heap, (so_far + cost, parent))
        return costs

    def hmax(self, state):
        """For a task without axioms."""
        costs, before = dict.fromkeys(enumerate(state), 0), None
        while costs != before:
            before = dict(costs)
            for _, pre, effects, cost in self.operators:
                for conditions, variable, value in effects:
                    needs = max((costs.get(fact, math.inf) for fact in [*pre.items(), *conditions.items()]), default=0)
                    costs[variable, value] = min(costs.get((variable, value), math.inf), needs + cost)
        return max((costs.get(fact, math.inf) for fact in self.goal.items()), default=0)


def holds(facts, state):
    return all(state[variable] == value for variable, value in facts.items())


COSTS = [(1,), (0, 1), (0, 1, 2, 7), (1, 900, 3000), (0, 3, 2**31 + 1, 10**12 + 7)]


def random_task(seed, is_advanced=False, variables=5, operators=22):
    """An advanced one has conditional effects, and axioms in two layers that may derive one another."""
    dice = random.Random(seed)
    sizes, layers = [dice.choice([1, 2, 2, 3, 3, 4, 5]) for _ in range(variables)], [-1] * variables
    if is_advanced:
        sizes, layers = [*sizes, 2, 2, 2, 2], [*layers, 0, 0, 1, 1]
    start, costs = [dice.randrange(size) for size in sizes], COSTS[seed % len(COSTS)]

    def facts(least, most, among=range(len(sizes))):  # noqa: B008
        return {each: dice.randrange(sizes[each]) for each in dice.sample(among, dice.randint(least, most))}

    def operator(number):
        changes = facts(1, 2, range(variables)).items()
        effects = [(facts(0, int(is_advanced and variable < 2)), variable, value) for variable, value in changes]
        if is_advanced and dice.random() < 0.3:  # it may overrule an earlier effect
            effects += [(facts(1, 1), *change) for change in facts(1, 1, range(2)).items()]
        return Operator(f"act{number % 20} x", facts(1 if number else 0, 3), effects, dice.choice(costs))

    def axiom(head):
        body = facts(0 if dice.random() < 0.1 else 1, 2, [each for each, at in enumerate(layers) if at <= layers[head]])
        return {each: 1 - start[each] if layers[each] == layers[head] else body[each] for each in body}, head

    axioms = [axiom(head) for head in range(variables, len(sizes)) for _ in range(dice.randint(0, 3))]
    task = Task(sizes, layers, start, facts(2, 4), list(map(operator, range(operators))), axioms)
    if dice.random() < 0.2:  # such a goal is seldom in reach
        return task
    *_, farthest = task.costs_to_go()
    return task._replace(goal={each: farthest[each] for each in dice.sample(range(len(sizes)), 4)})


def errands(seed, places=6, parcels=4):
    """A van carries parcels, one at a time, between places on a ring of random costs."""
    dice, operators = random.Random(seed), []
    for here in range(places):
        for there in (here + 1) % places, (here - 1) % places:
            operators.append(Operator(f"drive {here} {there}", {0: here}, [({}, 0, there)], dice.randint(1, 4)))
        for parcel in range(2, 2 + parcels):
            load, unload = [({}, parcel, places), ({}, 1, 1)], [({}, parcel, here), ({}, 1, 0)]
            operators.append(Operator(f"load {parcel} {here}", {0: here, 1: 0, parcel: here}, load, 1))
            operators.append(Operator(f"unload {parcel} {here}", {0: here, parcel: places}, unload, 1))
    start = [0, 0, *(dice.randrange(places) for _ in range(parcels))]
    goal = {parcel: dice.randrange(places) for parcel in range(2, 2 + parcels)}
    return Task([places, 2, *[places + 1] * parcels], [-1] * len(start), start, goal, operators)
