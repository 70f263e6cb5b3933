"""Projections of a task, as explicit graphs.

A projected state is a number whose digits are the values of its pattern's variables. Operators that look alike from
the pattern share a label, and so share their edges.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Lists, lists_of
from pbsnumba.domains.planning.patterns import MOST_VARIABLES, Pattern
from pbsnumba.domains.planning.task import Task
from pbsnumba.kernels.compiling import Array, always_compiled_if, cache, inlined, scratch, signed

EDGE = np.dtype([("source", "u4"), ("target", "u4"), ("label", "u4")])
MEMBER = np.dtype([("operator", "u4"), ("label", "u4")])
FIRSTS = np.dtype([(name, "i8") for name in ("state", "label", "member", "edge")])
_SLOT = np.dtype([("key", "i8"), ("label", "u4"), ("pattern", "u4")])

_ANY = -1  # in place of a value


class Projections(NamedTuple):
    """States and labels are numbered through all the projections."""

    firsts: Array  # of each projection's states, labels, members and edges; and last their counts
    members: Array  # which operator has which label. Other operators change nothing in the projection
    edges: Array  # sorted by their targets
    first_edges: Array  # into each state
    is_goal: Array  # by state


class _Input(NamedTuple):
    variable_of: Array
    first_facts: Array
    goal_values: Array
    preconditions: Lists
    effects: Lists
    changers: Lists


class _Scratch(NamedTuple):
    digit_of: Array  # by variable: its place in the pattern, or `_ANY`
    seen_in: Array  # by operator: the last pattern that took it, from 1
    slots: Array  # a hash table of labels
    unsorted: Array  # the edges of one projection


def project(task: Task, changers: Lists, patterns: list[Pattern], room: int) -> tuple[Projections, int]:
    """Return the projections on the first patterns, and how many they are: as many as have `room` edges and members."""
    goal_values, variable_of = np.full(len(task.layers), _ANY), task.variable_of
    goal_values[variable_of[task.goal]] = task.goal - task.first_facts[variable_of[task.goal]]
    given = _Input(variable_of, task.first_facts, goal_values, task.preconditions, task.effects, changers)
    made = Projections(
        firsts=np.zeros(len(patterns) + 1, FIRSTS),
        members=np.empty(room, MEMBER),
        edges=np.empty(room, EDGE),
        first_edges=np.zeros(room + 2, np.uint32),
        is_goal=np.empty(room, np.uint8),
    )
    work = _Scratch(
        digit_of=np.full(len(task.layers), _ANY),
        seen_in=np.zeros(len(task.costs), np.uint32),
        slots=np.zeros(4 << len(task.costs).bit_length(), _SLOT),
        unsorted=np.empty(room, EDGE),
    )
    count = cache.call(_project_all, given, lists_of(patterns), made, work)
    states, _, members, edges = made.firsts[count].item()
    parts = made.firsts[: count + 1], made.members[:members], made.edges[:edges], made.first_edges[: states + 1]
    return Projections(*parts, made.is_goal[:states]), count


@always_compiled_if(lambda *_: True)
def _project_all(given: _Input, patterns: Lists, made: Projections, work: _Scratch) -> int:
    """Return the number of patterns for which there was room."""
    sizes = scratch(MOST_VARIABLES)
    for number in range(len(patterns.firsts) - 1):
        pattern, states = patterns.items[patterns.firsts[number] : patterns.firsts[number + 1]], 1
        for digit in range(len(pattern)):
            work.digit_of[pattern[digit]] = digit
            sizes[digit] = given.first_facts[pattern[digit] + 1] - given.first_facts[pattern[digit]]
            states *= sizes[digit]
        first, end = made.firsts[number], made.firsts[number + 1]
        end["state"], end["label"] = first["state"] + states, first["label"]
        end["member"], end["edge"] = first["member"], first["edge"]
        if end["state"] > len(made.is_goal) or not _add_operators(given, pattern, sizes, made, work, number):
            return number
        _sort_edges(made, work.unsorted, first, end)
        _mark_goals(given, pattern, sizes, made.is_goal[first["state"] : end["state"]])
        for digit in range(len(pattern)):
            work.digit_of[pattern[digit]] = _ANY
    return len(patterns.firsts) - 1


@inlined
def _add_operators(given: _Input, pattern: Array, sizes: Array, made: Projections, work: _Scratch, number: int) -> bool:
    """Return whether there was room."""
    first, end = made.firsts[number], made.firsts[number + 1]
    before, after = scratch(MOST_VARIABLES)[: len(pattern)], scratch(MOST_VARIABLES)[: len(pattern)]
    for variable in pattern:
        for place in given.changers.places(variable):
            operator = given.changers.items[place]
            if work.seen_in[operator] == number + 1:
                continue
            work.seen_in[operator] = number + 1
            _read_values(given, given.preconditions, operator, work.digit_of, before)
            _read_values(given, given.effects, operator, work.digit_of, after)
            key, edges = 0, 1
            for digit in range(len(pattern)):
                key = (key * (sizes[digit] + 1) + before[digit] + 1) * (sizes[digit] + 1) + after[digit] + 1
                edges *= sizes[digit] if before[digit] == _ANY else 1
            slot = _slot_of(work.slots, key, number + 1)
            is_new = slot["pattern"] != number + 1
            if end["edge"] + end["member"] + edges * is_new >= len(made.edges):
                return False
            if is_new:
                slot["key"], slot["label"], slot["pattern"] = key, end["label"], number + 1
                _add_edges(work.unsorted[end["edge"] - first["edge"] :], before, after, sizes, first, end["label"])
                end["label"], end["edge"] = end["label"] + 1, end["edge"] + edges
            member = made.members[end["member"]]
            member["operator"], member["label"] = operator, slot["label"]
            end["member"] += 1
    return True


@inlined
def _read_values(given: _Input, facts: Lists, operator: int, digit_of: Array, values: Array) -> None:
    for digit in range(len(values)):
        values[digit] = _ANY
    for place in facts.places(operator):
        variable = given.variable_of[facts.items[place]]
        if digit_of[variable] != _ANY:
            values[digit_of[variable]] = facts.items[place] - given.first_facts[variable]


@inlined
def _slot_of(slots: Array, key: int, pattern: int) -> np.void:
    """A slot of an earlier pattern is free."""
    place = (key * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[place]["pattern"] == pattern and slots[place]["key"] != key:
        place = (place + 1) & (len(slots) - 1)
    return slots[place]


@inlined
def _add_edges(edges: Array, before: Array, after: Array, sizes: Array, first: np.void, label: int) -> None:
    """Begin with one edge. Each variable that may have any value copies those so far, once for each of its values."""
    edges[0]["source"], edges[0]["target"], edges[0]["label"] = first["state"], first["state"], label
    count, unit = 1, 1
    for digit in range(len(before)):
        copies = sizes[digit] if before[digit] == _ANY else 1
        for copy in range(copies - 1, -1, -1):
            old = copy if before[digit] == _ANY else before[digit]
            new = old if after[digit] == _ANY else after[digit]
            for index in range(count):
                edge, model = edges[np.uint64(copy * count + index)], edges[index]
                edge["source"], edge["target"] = model["source"] + old * unit, model["target"] + new * unit
                edge["label"] = label
        count, unit = count * copies, unit * sizes[digit]


@inlined
def _sort_edges(made: Projections, unsorted: Array, first: np.void, end: np.void) -> None:
    count, total = end["edge"] - first["edge"], first["edge"]
    for state in range(first["state"], end["state"]):
        made.first_edges[state] = 0
    for index in range(count):
        made.first_edges[unsorted[index]["target"]] += 1
    for state in range(first["state"], end["state"] + 1):
        total += signed(made.first_edges[state])
        made.first_edges[state] = total
    for index in range(count):
        edge = unsorted[index]
        made.first_edges[edge["target"]] -= 1
        placed = made.edges[made.first_edges[edge["target"]]]
        placed["source"], placed["target"], placed["label"] = edge["source"], edge["target"], edge["label"]


@inlined
def _mark_goals(given: _Input, pattern: Array, sizes: Array, is_goal: Array) -> None:
    for state in range(len(is_goal)):
        rest, is_goal[state] = np.uint32(state), True
        for digit in range(len(pattern)):
            wanted, size = given.goal_values[pattern[digit]], np.uint32(sizes[digit])
            is_goal[state] &= wanted == _ANY or wanted == rest % size
            rest = np.uint32(rest // size)
