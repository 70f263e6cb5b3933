import _thread
import math
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from checks import check_claims

import pbsnumba as pbs
from pbsnumba import machine
from pbsnumba.search import workspace
from pbsnumba.search.limits import check_limits

HARD = pbs.generate("dockyard", 4, locations=8, containers=16, misplaced=1)


@pytest.fixture(autouse=True)
def no_idle_buffers(monkeypatch):
    pbs.solve(HARD[0], expansion_limit=1)  # compiles
    monkeypatch.setattr(workspace, "_idle", [])


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"time_limit": 0.05}, "time-limit"),
        ({"time_limit": 0}, "time-limit"),
        ({"memory_limit": "3MB"}, "memory-limit"),
        ({"memory_limit": 1}, "memory-limit"),
        ({"expansion_limit": 50_001}, "expansion-limit"),
    ],
)
def test_a_limit_ends_the_search_with_a_bound(limit, status):
    result = pbs.solve(HARD[0], **limit)
    assert (result.status, result.reason, result.guarantee, result.cost) == (status, status, "none", math.inf)
    assert result.start_h <= result.lower_bound < math.inf
    assert result.expanded == limit.get("expansion_limit", result.expanded)


@pytest.mark.parametrize("limit", [{"time_limit": 0.2}, {"memory_limit": "4MB"}, {"expansion_limit": 20_000}])
def test_an_anytime_search_keeps_its_incumbent_at_a_limit(limit):
    problem = pbs.generate("vacuum", 1, size=60, dirt=25, walls=0.2)[0]
    result = pbs.solve(problem, "apts", **limit)
    assert result.status.endswith("-limit")
    assert result.guarantee == "none"
    assert result.lower_bound < result.cost == problem.replay(result.moves)


def test_exactly_enough_expansions_are_enough():
    for problem in pbs.generate("pancake", 20, size=10):
        result = pbs.solve(problem)
        assert pbs.solve(problem, expansion_limit=result.expanded) == result
        short = pbs.solve(problem, expansion_limit=result.expanded - 1)
        assert short.status == "expansion-limit"
        check_claims(short, result.cost, problem.replay)


def test_threads_share_the_memory_limit():
    tracemalloc.start()
    results = pbs.solve_many(HARD, memory_limit="20MB", threads=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(results.status) == {"memory-limit"}
    assert 10e6 < peak < 40e6  # a new array counts whole here, though half is untouched until the old one is freed


def test_a_search_that_fits_alone_is_not_failed_by_its_neighbours():
    problems = pbs.generate("dockyard", 1, seed=3, misplaced=0.5) * 4
    enough = next(
        2**power for power in range(18, 32) if pbs.solve(problems[0], memory_limit=2**power).status == "solved"
    )
    assert set(pbs.solve_many(problems, memory_limit=enough, threads=4).status) == {"solved"}


def test_a_map_too_large_for_the_limit_is_searched_in_a_hash_table():
    problem = pbs.generate("grid", 1, size=1000)[0]
    assert pbs.solve(problem, memory_limit="15MB") == pbs.solve(problem)


def test_memory_is_limited_by_default_to_what_the_machine_can_give(monkeypatch):
    monkeypatch.setattr(machine, "spare_memory", lambda: 10e6)
    assert pbs.solve(HARD[0]).status == "memory-limit"


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_every_thread_and_harms_no_later_search(threads, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    before = set(threading.enumerate())
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pbs.solve_many(HARD, threads=threads, time_limit=30)
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert pbs.solve(pbs.dockyard([[0, 2], [3, 0]], [[0, 1]], {1: 1})).cost == 18


@pytest.mark.parametrize(("text", "size"), [("500MB", 5e8), ("2 GiB", 2**31), ("1.5g", 1.5e9), ("4096", 4096)])
def test_memory_sizes(text, size):
    assert check_limits(None, text, None).memory == size


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "a*"}, "unknown algorithm"),
        ({"algorithm": "greedy", "epsilon": 0.1}, "greedy takes no epsilon"),
        ({"epsilon": -0.1}, "epsilon"),
        ({"epsilon": math.nan}, "epsilon"),
        ({"time_limit": -1}, "time_limit"),
        ({"memory_limit": "lots"}, "memory_limit"),
        ({"expansion_limit": 1.5}, "expansion_limit"),
        ({"block": 0}, "block"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(pbs.InputError, match=cause):
        pbs.solve_many([pbs.pancake([1, 0])], **settings)


def test_a_batch_is_in_order_with_columns():
    walled = pbs.grid([[1, 0, 1]]).problem((0, 0), (2, 0))
    results = pbs.solve_many([pbs.pancake([1, 0]), walled, HARD[0], pbs.pancake([0])], expansion_limit=9, paths=False)
    assert results.status.tolist() == ["solved", "unsolvable", "expansion-limit", "solved"]
    assert results.cost.tolist() == [1, math.inf, math.inf, 0]
    for name in "status", "guarantee", "reason", "lower_bound", "expanded", "generated", "seconds", "start_h":
        assert isinstance(getattr(results, name), np.ndarray)
        assert getattr(results, name).tolist() == [getattr(result, name) for result in results]
    assert results[-4].moves is results[0].path is None
    assert len(pbs.solve_many([])) == len(pbs.solve_many([]).status) == 0
