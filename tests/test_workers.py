"""Searches on other processes: their memory, their deaths, their tasks' sizes, and their end."""

import itertools
import math
import pickle
import signal
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from mishaps import Crashing, wait_until

import pbsnumba as pbs
from pbsnumba.domains import catalog, maps
from pbsnumba.progress import ProgressBar
from pbsnumba.search import crowding, dispatch, workers
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.choosing import choose
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.solving import run_many
from pbsnumba.search.tasks import Host, Piece, Task
from pbsnumba.search.worker_executor import WorkerExecutor

EASY = pbs.generate("pancake", 4, size=16)
HUNGRY = pbs.generate("pancake", 2, size=16, heuristic="gap-9")  # each takes gigabytes
ENDLESS = {"domain": "pancake", "count": 1, "size": 40, "heuristic": "gap-30"}  # for idastar, in little memory
ENDLESS_SWEEP = "runs.algorithm = 'idastar'\n" + "".join(
    f"problems.{key} = {value!r}\n" for key, value in ENDLESS.items()
)


@contextmanager
def cluster_of(count, threads=1, **options):
    options |= {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    local = LocalCluster(n_workers=count, threads_per_worker=threads, scheduler_kwargs={"dashboard": False}, **options)
    with local, Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def small_worker():
    with cluster_of(1, threads=2, memory_limit="600MB") as client:
        yield client


def costs_on(started, problems):
    return run_many(problems, choose("idastar"), Limits(), WorkerExecutor(started, 1), paths=False).cost.tolist()


def running(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())


@pytest.fixture
def sent(monkeypatch):
    """The size in bytes of each task that is sent to a Dask cluster."""
    sizes, submit = [], Client.submit

    def counting(client, function, *arguments, **options):
        sizes.append(len(pickle.dumps(arguments)))
        return submit(client, function, *arguments, **options)

    monkeypatch.setattr(Client, "submit", counting)
    return sizes


def test_searches_stay_within_a_workers_memory(small_worker, tmp_path):
    before, problems = set(small_worker.nthreads()), [EASY[0], *HUNGRY, EASY[1]]
    sample = pbs.measure(problems, client=small_worker)
    assert sample.exact.tolist() == [True, False, False, True]
    assert (sample.cost > sample.start_h)[1:3].all()
    pbs.run({"problems": problems[:2], "runs": {"algorithm": "astar"}}, tmp_path, client=small_worker)
    assert pbs.report(tmp_path).sets[0].status.tolist() == [["solved", "memory-limit"]]
    assert set(small_worker.nthreads()) == before
    assert set(small_worker.run(lambda dask_worker: dask_worker.status.name).values()) == {"running"}


def test_a_search_that_outgrows_its_threads_share_gets_the_whole_worker():
    problem, host = pbs.generate("pancake", 1, size=11, heuristic="gap-3")[0], Host(lambda: False, 2**40, threads=64)
    host.room = next(2**power for power in range(18, 32) if pbs.solve(problem, memory_limit=2**power).cost < math.inf)
    assert host.room > 2**18
    (answers,) = host.search(problem.alone(), Search(PRESETS["astar"]), Limits(), Keep())
    assert answers.outcomes["cost"].tolist() == [pbs.solve(problem).cost]


def test_a_turn_alone_overlaps_no_other():
    turns, inside, seen = crowding.Turns(), set(), []

    def take(number):
        with turns.together() if number % 5 else turns.alone():
            inside.add(number)
            threading.Event().wait(0.002)
            seen.append(len(inside) if number % 5 == 0 else 1)
            inside.remove(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(take, range(100)))
    assert seen == [1] * 100


def test_a_problem_that_kills_its_workers_costs_only_its_own_row():
    problems = [pbs.domain(Crashing(2)).problem([peg, 0], [3, 3]) for peg in (0, 1, -1, 2, 3)]
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        cluster_of(1) as client,
        pytest.warns(UserWarning, match="problem 3: the process that ran it died"),
    ):
        sample = pbs.measure(problems, client=client)
    assert sample.exact.tolist() == [True, True, False, True, True]
    assert sample.cost[sample.exact].tolist() == pbs.measure(problems[:2] + problems[3:]).cost.tolist()
    assert sample.cost[2] == sample.start_h[2] == 2


def test_workers_that_come_late_all_get_work(sent):
    def solve_on(client):
        with workers.started(1, client) as started:
            costs_on(started, pbs.generate(**ENDLESS) * 24)

    with cluster_of(0, threads=12, memory_limit=0) as client, ThreadPoolExecutor(1) as pool:
        with Client(client.scheduler.address, set_as_default=False) as early:
            pool.submit(solve_on, early)
            wait_until(lambda: sent)
            client.cluster.scale(1)
            wait_until(lambda: running(client) >= 12)
            assert running(client) == 12
        wait_until(lambda: not running(client))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_search_stops_with_its_client(small_worker, tmp_path, stop):
    (tmp_path / "sweep.toml").write_text(ENDLESS_SWEEP)
    arguments = ["run", "sweep.toml", "-o", "out", "--scheduler", small_worker.scheduler.address]
    hears_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        [sys.executable, "-m", "pbsnumba", *arguments], cwd=tmp_path, preexec_fn=hears_ctrl_c
    ) as client:
        wait_until(lambda: running(small_worker))
        client.send_signal(stop)
    assert client.returncode in (130, -signal.SIGKILL)
    wait_until(lambda: not running(small_worker))


def test_a_search_stops_when_its_client_is_closed(small_worker, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        with Client(small_worker.scheduler.address, set_as_default=False) as client:
            sweep = pool.submit(pbs.run, tomllib.loads(ENDLESS_SWEEP), tmp_path, client=client)
            wait_until(lambda: running(small_worker))
        assert "connection to the Dask scheduler was lost" in str(sweep.exception())
    wait_until(lambda: not running(small_worker))


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_batch_that_is_given_up_frees_its_workers(small_worker, on_dask, monkeypatch):
    polls = itertools.count()

    def interrupt_soon(*arguments):
        if next(polls) == 5:
            raise InterruptedError

    with workers.started(1, small_worker if on_dask else None) as started:
        costs = costs_on(started, EASY)
        with monkeypatch.context() as patch, pytest.raises(InterruptedError):
            patch.setattr(ProgressBar, "update", interrupt_soon)
            costs_on(started, pbs.generate(**ENDLESS) * 8)
        assert costs_on(started, EASY) == costs


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_users_function_travels_to_a_worker_and_back(small_worker, on_dask):
    def apply(host, spaces, function):
        yield Piece(1, (function(2), function))

    with workers.started(1, small_worker if on_dask else None) as started:
        value, function = dispatch.alone(started, Task(apply, [], (lambda g: 3 * g,)), lambda: None).value
        assert (value, function(3)) == (6, 9)
        with pytest.raises(pbs.InputError, match="the search cannot be sent to another process"):
            started.submit(Task(apply, [], (threading.Lock(),)))


def test_a_users_priority_and_guide_run_on_dask(small_worker):
    def priority(g, guide, w):
        return g + w * guide

    def gaps(state, goal):
        count = 0
        for place in range(len(state) - 1):
            count += abs(state[place] - state[place + 1]) > 1
        return count

    problems = pbs.generate("pancake", 40, size=10)
    options = {"ladder": [pbs.BestFirst(priority=priority, weight=weight) for weight in (1.1, 1.5)], "guide": gaps}
    tasks_before = small_worker.run(lambda dask_worker: dask_worker.state.executed_count)
    model = pbs.fit(problems, 0.5, client=small_worker, **options)
    assert small_worker.run(lambda dask_worker: dask_worker.state.executed_count) != tasks_before
    assert (model.guarantee, model.generator, model.search.guide.name) == ("probable", "priority", "gaps")
    assert model == pbs.fit(problems, 0.5, **options)


@pytest.fixture(scope="module")
def two_goal_queries():
    matrix, random = pbs.generate("graph", 1, size=5000)[0].space.matrix, np.random.default_rng(0)
    graph = pbs.graph(matrix, np.zeros(matrix.shape[0]))
    return [graph.problem(start, goals) for start, *goals in random.integers(matrix.shape[0], size=(100, 3))]


def test_a_graph_is_sent_once_for_all_its_sets_of_goals(small_worker, two_goal_queries, sent, tmp_path):
    costs, graph_bytes = pbs.solve_many(two_goal_queries).cost.tolist(), len(pickle.dumps(two_goal_queries[0].space))
    assert pbs.measure(two_goal_queries, client=small_worker).cost.tolist() == costs
    pbs.run({"problems": two_goal_queries, "runs": {"algorithm": "astar"}}, tmp_path, client=small_worker)
    assert pbs.report(tmp_path).sets[0].values["cost"].tolist() == [costs]
    assert graph_bytes < sum(sent) < 10 * graph_bytes


def test_a_graph_is_digested_once_for_all_its_sets_of_goals(two_goal_queries, monkeypatch, tmp_path):
    calls, digest = [], maps.digest
    monkeypatch.setattr(maps, "digest", lambda *arrays: calls.append(1) or digest(*arrays))
    pbs.measure(two_goal_queries).save(tmp_path / "sample.json")
    assert pbs.load(tmp_path / "sample.json").problems == two_goal_queries
    assert len(calls) <= 4


def test_a_graph_is_written_once_for_all_its_sets_of_goals(two_goal_queries, monkeypatch, tmp_path):
    written = []
    monkeypatch.setattr(catalog, "write_atomically", lambda path, _: written.append(path.suffix))
    pbs.write(two_goal_queries, tmp_path)
    assert written == [".gr", ".npy", *[".in"] * 100]
