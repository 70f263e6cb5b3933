"""Scratch memory for rules, of which each thread has its own."""

import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from hanoi import Hanoi

import pbsnumba as pbs
from pbsnumba.kernels.compiling import cache, jit
from pbsnumba.kernels.contract import for_this_thread


class Holder(NamedTuple):
    table: Any
    scratch: Any


class Pegs(Hanoi):
    """Its heuristic counts the pegs that must be emptied."""

    def __init__(self, disks=4, filler=0):
        super().__init__(disks)
        self.scratch = np.full(4, filler)

    def heuristic(self, state, goal):
        self.scratch[:] = 0
        for disk in range(self.disks):
            self.scratch[state[disk]] |= state[disk] != goal[disk]
        return self.scratch.sum()


def on_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_rules_without_scratch_are_returned_as_they_are():
    for problem in pbs.pancake([1, 0]), pbs.generate(Hanoi, 1, disks=3)[0]:
        assert for_this_thread(problem.space.rules) is problem.space.rules


def test_each_thread_keeps_a_copy_of_the_same_type():
    rules = Holder(np.arange(3), (np.arange(5), Holder(7, np.ones((2, 3), np.float32))))
    mine, again, other = for_this_thread(rules), for_this_thread(rules), on_another_thread(for_this_thread, rules)
    assert jit.type_of(mine) == jit.type_of(rules)
    assert mine.table is rules.table
    assert mine.scratch[0] is again.scratch[0]
    mine.scratch[0][:] = mine.scratch[1].scratch[:] = 9
    for untouched in rules, other:
        assert (untouched.scratch[0].sum(), untouched.scratch[1].scratch.sum()) == (10, 6)


def test_a_copy_is_freed_with_its_rules():
    rules = Holder(0, np.zeros(5))
    copy = weakref.ref(for_this_thread(rules).scratch)
    assert copy() is not None
    del rules
    assert copy() is None


def count_wrong_values(rules, state, goal, wanted):
    wrong = 0
    for _ in range(1_000_000):
        wrong += rules.heuristic(state, goal) != wanted
    return wrong


def test_threads_write_to_a_users_scratch_at_once():
    towers = pbs.domain(Pegs())

    def wrong_values(start, wanted):
        problem = towers.problem(start, [3] * 4)
        assert problem.start_h == wanted
        arguments = for_this_thread(problem.space.rules), problem.packed_start, problem.packed_goal, wanted
        return cache.load(count_wrong_values, arguments)(*arguments)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(wrong_values, [[0, 1, 2, 3], [0, 0, 3, 3]], [3, 1])) == [0, 0]


def test_the_contents_of_scratch_are_no_part_of_a_domains_identity():
    one, other = (pbs.domain(Pegs(filler=filler)).problem([0] * 4, [3] * 4) for filler in (0, 1))
    assert one.start_h == 1
    assert one.space.kind == other.space.kind
