"""What `write` stores reads back as the same problem, under every cost and heuristic."""

import itertools

import pytest

import pbsnumba as pbs

# By domain: a small size, the costs and the heuristics. The first of each is the usual one.
DOMAINS = {
    "pancake": ({"size": 7}, ["unit", "heavy"], ["gap", "gap-2"]),
    "grid": ({"size": 20}, ["unit"], ["manhattan", "landmarks"]),
    "vacuum": ({"size": 8, "dirt": 2}, ["unit", "heavy"], ["mst", "mst-exact"]),
    "tiles": ({"size": (3, 2)}, ["unit", "heavy", "sqrt", "inverse"], ["manhattan", "linear-conflict", "pdb"]),
    "rubik": ({"depth": 5}, ["unit"], ["pdb-small"]),
    "graph": ({"size": 30}, ["edge"], ["coordinates", "landmarks", "none"]),
    "dockyard": ({}, ["paper"], ["distance"]),
    "tree": ({"depth": 4}, ["edge"], ["zero"]),
}


def generate(domain, **choices):
    return pbs.generate(domain, 3, **DOMAINS[domain][0], **choices)


@pytest.mark.parametrize("domain", DOMAINS)
def test_one_folder_may_hold_every_cost_and_heuristic(tmp_path, domain):
    choices = itertools.product(*DOMAINS[domain][1:])
    problems = [each for cost, heuristic in choices for each in generate(domain, cost=cost, heuristic=heuristic)]
    pbs.write(problems, tmp_path)
    again = pbs.read(domain, tmp_path)
    assert again == problems
    assert [each.start_h for each in again] == [each.start_h for each in problems]


@pytest.mark.parametrize("domain", DOMAINS)
def test_an_option_overrides_the_file(tmp_path, domain):
    _, costs, heuristics = DOMAINS[domain]
    pbs.write(generate(domain, cost=costs[-1], heuristic=heuristics[-1]), tmp_path)
    usual = {"cost": costs[0], "heuristic": heuristics[0]}
    assert pbs.read(domain, tmp_path, **usual) == generate(domain, **usual)
    assert pbs.read(domain, tmp_path, heuristic=heuristics[0]) == generate(domain, **usual | {"cost": costs[-1]})


def test_the_usual_choices_leave_the_papers_format():
    assert pbs.pancake([1, 0]).text() == "2\n1 0\n"
    assert pbs.vacuum([[1, 1]], (0, 0), [(1, 0)]).text() == "2 1\n\nV*\n"
    assert pbs.pancake([1, 0], cost="heavy").text() == "2\n1 0\ncost: heavy\n"


def test_the_command_solves_what_it_generated(command):
    command("generate", "pancake", "-n", 1, "--size", 10, "--cost", "heavy", "-o", "stacks")
    (problem,) = pbs.generate("pancake", 1, size=10, cost="heavy")
    assert f'"cost": {pbs.solve(problem).cost}' in command("solve", "pancake", "stacks", "--json")[1]
