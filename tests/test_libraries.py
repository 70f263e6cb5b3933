"""The calls into other libraries, on few kernels. `.ci/versions` runs these on old and new releases of them."""

import numpy as np
import pytest
from hanoi import Hanoi
from matplotlib.figure import Figure
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs


@pytest.mark.parametrize(
    ("domain", "options"),
    [
        ("grid", {"size": 64}),
        ("grid", {"size": 32, "connectivity": 8, "heuristic": "landmarks"}),
        ("graph", {"size": 200}),
        ("graph", {"size": 200, "heuristic": "landmarks"}),
        ("vacuum", {"size": 12}),
        ("dockyard", {}),
    ],
)
def test_made_problems_read_back(tmp_path, domain, options):
    problems = pbs.generate(domain, 3, **options)
    pbs.write(problems, tmp_path)
    assert pbs.read(domain, tmp_path, heuristic=problems[0].space.kind["heuristic"]) == problems


def test_a_route_is_as_long_as_scipy_finds():
    problems = pbs.generate("graph", 5, size=300, heuristic="landmarks")
    distances = dijkstra(problems[0].space.matrix)
    wanted = [distances[problem.packed_start[0], problem.packed_goal[0]] for problem in problems]
    assert pbs.solve_many(problems).cost.tolist() == pytest.approx(wanted)


def test_an_own_domain_goes_to_another_process(tmp_path):
    problem = pbs.domain(Hanoi(4)).problem([0] * 4, [3] * 4)
    assert pbs.solve(problem).cost == 9
    pbs.run({"problems": [problem], "runs": {"algorithm": "astar"}}, tmp_path)
    assert pbs.report(tmp_path).sets[0].values["cost"].tolist() == [[9]]


def test_a_sample_is_saved_and_drawn(tmp_path):
    sample = pbs.measure(pbs.generate("pancake", 30, size=10))
    sample.save(tmp_path / "sample.json")
    assert np.array_equal(pbs.load(tmp_path / "sample.json").cost, sample.cost)
    assert pbs.plot_costs(sample, ax=Figure().subplots()).lines
