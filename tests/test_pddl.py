"""PDDL and .sas files, and the published tasks. Plans are validated by plado, which reads the PDDL itself."""

import contextlib
import csv
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from importlib import metadata
from pathlib import Path
from unittest.mock import Mock

import fast_downward_peer
import psutil
import pytest
from mishaps import wait_until
from plado.parser import parse_and_normalize
from plado.semantics.applicable_actions_generator import ApplicableActionsGenerator
from plado.semantics.goal_checker import GoalChecker
from plado.semantics.successor_generator import SuccessorGenerator
from plado.semantics.task import Task
from planning_tasks import random_task
from test_fuzz import damaged

import pbsnumba as pbs
from pbsnumba import machine
from pbsnumba.domains.planning import pddl

COURIER = Path(__file__).parent.parent / "examples" / "courier"
DOMAIN, PROBLEM = ((COURIER / name).read_text() for name in ("domain.pddl", "monday.pddl"))
ONE_COST = "(carries ?x) (increase (total-cost) 1)"
ENDLESS = (
    "(define (domain d) (:predicates (p ?a ?b ?c ?d)) (:action a :parameters (?a ?b ?c ?d) :effect (p ?a ?b ?c ?d)))",
    f"(define (problem p) (:domain d) (:objects {' '.join(f'o{each}' for each in range(200))})"
    "(:init) (:goal (p o1 o1 o1 o1)))",
)


def validated_cost(domain, problem, actions):
    task = Task(*parse_and_normalize(str(domain), str(problem)))
    applicable, successors, state = ApplicableActionsGenerator(task), SuccessorGenerator(task), task.initial_state
    schemas, objects = [each.name.lower() for each in task.actions], [each.lower() for each in task.objects]
    for action in actions:
        name, *arguments = action.strip("()").split()
        step = schemas.index(name), tuple(map(objects.index, arguments))
        assert step in applicable(state), action
        ((state, _),) = successors(state, step)
    assert GoalChecker(task)(state)
    if "(:metric" not in Path(problem).read_text().lower():
        return len(actions)
    return state.fluents[[each.name for each in task.functions].index("total-cost")][()]


def write_pair(folder, domain=DOMAIN, problem=PROBLEM):
    for name, text in ("domain.pddl", domain), ("p.pddl", problem):
        Path(folder, name).write_text(text)
    return Path(folder, "domain.pddl"), Path(folder, "p.pddl")


def published(data):
    with (data / "planning/ipc/optimal.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [
        (data / "planning/ipc" / row["domain"], data / "planning/ipc" / row["problem"], int(row["optimal"]))
        for row in rows
    ]


SHARES = [
    pytest.param(slice(1, None, 3), id="quick"),
    pytest.param(slice(None), id="all", marks=pytest.mark.exhaustive),
]


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize("heuristic", ["blind", "hmax", "lmcut", "scp", "auto"])
def test_published_costs_and_valid_plans(data, heuristic, share):
    for domain, path, optimum in published(data)[share]:
        if heuristic == "lmcut" and path.parent.name in ("miconic-simpleadl", "psr-middle"):
            with pytest.raises(pbs.InputError, match="lmcut is not admissible"):
                pbs.planning(path, heuristic=heuristic)
            continue
        result = pbs.solve(pbs.planning(path, heuristic=heuristic))
        assert (result.cost, result.guarantee) == (optimum, "optimal"), path
        if path.parent.name != "psr-middle":  # plado cannot read derived predicates
            assert validated_cost(domain, path, result.moves) == optimum, path


@pytest.mark.parametrize("share", SHARES)
def test_hmax_is_fast_downwards(data, share):
    if not fast_downward_peer.is_installed():
        pytest.skip("install the benchmark extra")
    for _, path, _ in published(data)[share]:
        problem = pbs.planning(path, heuristic="hmax")
        assert problem.start_h == fast_downward_peer.run(problem, "astar(hmax(), bound=0)").start_h, path


def test_the_command_writes_a_valid_plan(command):
    status, output, _ = command("solve", "planning", COURIER / "domain.pddl", COURIER / "monday.pddl", "--plans", "out")
    *actions, cost = Path("out/monday.plan").read_text().splitlines()
    assert (status, cost, output.count("optimal")) == (0, "; cost = 18 (general cost)", 1)
    assert validated_cost(COURIER / "domain.pddl", COURIER / "monday.pddl", actions) == 18
    with pytest.raises(AssertionError):
        validated_cost(COURIER / "domain.pddl", COURIER / "monday.pddl", actions[1:])


@pytest.mark.parametrize("name", ["domain", "p01x-domain", "p01-domain", "domain_p01x", "domain-p01x", "courier"])
def test_a_folder_is_read_with_the_domain_file_that_fast_downward_takes(tmp_path, name):
    shutil.copy(COURIER / "monday.pddl", tmp_path / "p01x.pddl")
    with pytest.raises(pbs.InputError, match=r"there is no domain\.pddl"):
        pbs.read("planning", tmp_path)
    shutil.copy(COURIER / "domain.pddl", tmp_path / f"{name}.pddl")
    assert pbs.read("planning", tmp_path) == pbs.read("planning", COURIER)


def test_a_folder_and_its_domain_file_are_read_once(tmp_path, monkeypatch):
    shutil.copy(COURIER / "domain.pddl", tmp_path / "courier.pddl")
    for number in range(12):
        shutil.copy(COURIER / "monday.pddl", tmp_path / f"p{number}.pddl")
    reads, text_of = [], pddl.text_of
    monkeypatch.setattr(pddl, "text_of", lambda path: reads.append(path) or text_of(path))
    monkeypatch.setattr(machine, "processors", lambda: 1)
    assert len(pbs.read("planning", tmp_path)) == 12
    assert len(reads) <= 4 * 13


def test_a_task_is_translated_once_and_a_damaged_entry_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PBSNUMBA_CACHE", str(tmp_path / "cache"))
    runs, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **options: runs.append(1) or popen(*words, **options))
    first, second = (pbs.planning(*write_pair(tmp_path)) for _ in range(2))
    assert (first, len(runs)) == (second, 1)
    (entry,) = tmp_path.glob("cache/tasks/*")
    entry.write_bytes(entry.read_bytes()[:300] + b"?" + entry.read_bytes()[301:])
    assert (pbs.planning(*write_pair(tmp_path)), len(runs)) == (first, 2)


def test_files_as_people_save_them(tmp_path):
    clean, (domain, problem) = pbs.read("planning", COURIER)[0], write_pair(tmp_path)
    domain.write_bytes(b"; K\xf6ln\r\n" + DOMAIN.upper().replace("\n", "\r\n").encode())
    problem.write_text(PROBLEM.replace("  ", "\t"), "utf-8-sig")
    assert pbs.planning(domain, problem) == clean
    problem.with_suffix(".sas").write_text(clean.text().replace("\n", " \r\n\r\n"), "utf-8-sig")
    assert pbs.planning(problem.with_suffix(".sas")) == clean


def test_a_model_belongs_to_its_domain_file(tmp_path):
    model = pbs.fit(pbs.read("planning", COURIER), method="max-fmin")
    assert model.solve(pbs.planning(*write_pair(tmp_path, f"; a note\n{DOMAIN}"))).status == "solved"
    with pytest.raises(pbs.InputError, match="its domain file is courier/"):
        model.solve(pbs.planning(*write_pair(tmp_path, DOMAIN.replace("cost) 1", "cost) 2"))))
    other = pbs.planning(*write_pair(tmp_path, DOMAIN.replace("courier", "post"), PROBLEM.replace("courier", "post")))
    with pytest.raises(pbs.InputError, match="one's name is courier, and another's post"):
        pbs.fit([*pbs.read("planning", COURIER) * 30, other])


@pytest.mark.parametrize("goal", ["(lies books depot)", "(road school depot)"])
def test_an_impossible_goal_is_unsolvable(tmp_path, goal):
    problem = pbs.planning(*write_pair(tmp_path, problem=PROBLEM.replace("(lies flour depot)", goal)))
    assert pbs.solve(problem).status == "unsolvable"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(at ?to)", "(at ?to", r"domain.pddl: Missing '\)'"),
        ("(at ?to)", "(att ?to)", "domain.pddl: .*'ride'; Undefined predicate; Got: att"),
        ("books school", "book school", "p.pddl: Undefined object; Got: book"),
        ("flour - parcel", "flour - parcl", "nothing declares 'parcl'"),
        (":action-costs", ":numeric-fluents", "numeric fluents are not supported"),
        (ONE_COST, "(increase (fuel) 1)", "numeric fluents are not supported"),
        (":action ride", ":durative-action ride", "durative actions"),
        ("(at depot)", "(at 10 (empty))", "timed events"),
        (ONE_COST, f"{ONE_COST} (increase (total-cost) 5)", "collect may increase total-cost only once"),
        (ONE_COST, "(when (at ?p) (increase (total-cost) 5))", "outside any when"),
        ("(minutes ?from ?to))", "(minuts ?from ?to))", "cost of ride must be .* not 'minuts'"),
        ("(minutes ?from ?to))", "(+ 1 2))", "cost of ride must be"),
        ("(minutes ?from ?to))", "(total-cost))", "cost of ride must be"),
        ("(road ?from ?to))", "(= (minutes ?from ?to) 1))", "numeric fluents are not supported"),
        ("(minutes depot market)", "(minuts depot market)", "p.pddl, line 6: nothing declares the function 'minuts'"),
        ("(minutes depot market)", "(minutes depot markt)", "p.pddl, line 6: nothing declares the object 'markt'"),
        ("(minutes depot market)", "(minutes depot)", "p.pddl, line 6: minutes takes 2 arguments, not 1"),
        ("(minutes ?from ?to))", "(minutes ?from schol))", "domain.pddl, line 10: .* the object 'schol'"),
        ("(minutes ?from ?to))", "(minutes ?from))", "domain.pddl, line 10: minutes takes 2 arguments, not 1"),
        ("(?from ?to - place)", "(?from ?to - plac)", "domain.pddl, line 8: nothing declares the type 'plac'"),
        ("(lies books school)", "(forall (?x - parcl) (lies ?x school))", "p.pddl, line 9: .* the type 'parcl'"),
        ("(at depot)", "(at\xa0depot)", r"p.pddl, line 5: PDDL is ASCII .*xa0"),
        (" 9)", " 9.5)", "Fractional numbers"),
        (" 9)", f" {10**20})", "cost must be from 0 to"),
    ],
)
def test_bad_pddl_gets_one_line(command, old, new, message):
    status, _, error = command(
        "solve", "planning", *write_pair(".", DOMAIN.replace(old, new), PROBLEM.replace(old, new))
    )
    assert (status, error.count("\n")) == (2, 1)
    assert re.search(message, error)


def test_a_translation_keeps_to_its_limits(command):
    files = write_pair(".", *ENDLESS)
    assert "takes over 0.2 s" in command("solve", "planning", *files, "--translate-time-limit", 0.2)[2]
    assert "takes over 100 MB" in command("solve", "planning", *files, "--memory-limit", "100MB")[2]


def test_the_translator_ends_with_a_killed_caller(tmp_path):
    code = "import sys, pbsnumba; pbsnumba.planning(*sys.argv[1:])"
    command = [sys.executable, "-c", code, *write_pair(tmp_path, *ENDLESS)]
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as caller:
        # By then it is grounding, and prints nothing that would fail.
        wait_until(lambda: any(child.cpu_times().user > 0.5 for child in caller.children()))
        (translator,) = caller.children()
        caller.kill()
    deadline = time.monotonic() + 5
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_until(lambda: translator.status() == psutil.STATUS_ZOMBIE or time.monotonic() > deadline)
        translator.kill()
    assert time.monotonic() < deadline


def test_ctrl_c_between_two_problems_stops_the_translation_of_the_next(tmp_path, monkeypatch):
    _, endless = write_pair(tmp_path, *ENDLESS)
    (tmp_path / "first.sas").write_text(random_task(0).text())
    monkeypatch.setattr("pbsnumba.domains.catalog.with_heuristic", Mock(side_effect=KeyboardInterrupt))
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt) as caught:  # its traceback keeps the reader alive, as in a notebook
        pbs.read("planning", [tmp_path / "first.sas", endless], translate_time_limit=2)
    assert caught.traceback
    assert not [each for each in set(threading.enumerate()) - threads if each.name.startswith("ThreadPool")]


def test_without_the_extra_only_pddl_is_refused(tmp_path, monkeypatch):
    (tmp_path / "task.sas").write_text(random_task(0).text())
    monkeypatch.setattr(metadata, "version", lambda _: metadata.distribution("no-such-package"))
    assert pbs.planning(tmp_path / "task.sas").domain == "planning"
    with pytest.raises(pbs.InputError, match="needs the planning extra"):
        pbs.read("planning", COURIER)


@pytest.mark.filterwarnings("error")
def test_a_damaged_sas_file_is_refused_or_safe_to_search(tmp_path):
    """As plain Python, an index out of range raises an error."""
    dice, refused, path = random.Random(0), 0, tmp_path / "task.sas"
    for seed in range(400):
        text = random_task(seed, is_advanced=True, variables=3, operators=4).text()
        numbers = list(re.finditer(r"(?<![a-z])-?\d+", text))
        changed = dice.choice(numbers)
        path.write_text(
            damaged(text, dice)
            if seed % 4 == 0
            else f"{text[: changed.start()]}{dice.randint(-2, 8)}{text[changed.end() :]}"
        )
        try:
            problem = pbs.planning(path, heuristic="hmax")
        except pbs.InputError as error:
            refused += 1
            assert re.match(r".*task.sas, line \d+: ", str(error))
            continue
        with pbs.python_kernels():
            result = pbs.solve(problem, expansion_limit=20)
        assert result.moves is None or problem.replay(result.moves) <= result.cost
    assert 200 < refused < 390


def test_a_sweep_runs_in_other_processes(tmp_path):
    runs = [{"heuristic": ["lmcut", "blind"], "algorithm": "astar"}, {"guide": "ff", "epsilon": 0.01}]
    pbs.run({"problems": {"domain": "planning", "path": str(COURIER)}, "runs": runs}, tmp_path, threads=2)
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["cost"]) for row in csv.DictReader(file)] == [18] * 3


def test_a_task_with_many_places_and_costs_gets_a_heuristic_that_knows_its_roads(tmp_path):
    count = 80  # no pair of its variables has few states
    minutes = random.Random(0).choices(range(1, 100), k=count)
    places = " ".join(f"p{place}" for place in range(count))
    roads = " ".join(
        f"(road p{place} p{(place + 1) % count}) (= (minutes p{place} p{(place + 1) % count}) {cost})"
        for place, cost in enumerate(minutes)
    )
    (tmp_path / "ring.pddl").write_text(
        f"(define (problem ring) (:domain courier) (:objects {places} - place box - parcel) "
        f"(:init (at p0) (empty) (lies box p60) {roads}) (:goal (lies box p50)) (:metric minimize (total-cost)))"
    )
    result = pbs.solve(pbs.planning(COURIER / "domain.pddl", tmp_path / "ring.pddl"))
    assert result.start_h == result.cost == sum(minutes) + sum(minutes[:50]) + 2  # the one way, round the ring
