import gzip
import itertools
import math

import numpy as np
import pytest
from checks import check_every_algorithm
from graphs import sample_graph
from scipy.sparse import coo_array, csr_array, csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay

import pbsnumba as pbs
from pbsnumba.domains.graph import dimacs

SETTINGS = [("astar", None, 1), ("wastar", 0.3, 1.3), ("mm", None, 1), ("nbs", None, 1), ("bae", None, 1)]
EDGES = "c roads\np sp 4 6\na 1 2 7\na 1 2 3\nc parallel\na 2 3 0\na 3 4 4\na 1 4 9\na 4 4 1\n"
POINTS = "p aux sp co 4\nv 2 3 0\nv 1 0 0\nv 3 3 0\nv 4 3 4\n"
QUERIES = "p aux sp p2p 2\nq 1 4\nq 4 1\n"


def read(folder, edges=EDGES, points=POINTS, queries=QUERIES, **options):
    for suffix, text in ("gr", edges), ("co", points), ("p2p", queries):
        (folder / f"roads.{suffix}").write_bytes(text.encode())
    return pbs.read("graph", folder, **options)


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("heuristic", ["none", "coordinates", "landmarks", "array"])
def test_against_scipy(heuristic, real):
    random = np.random.default_rng(0)
    for number in range(40):
        sample = sample_graph(random, real=real, consistent=True, free=0.1 * (number % 2), goals=1 + number % 3)
        space, points = sample.problem.space, random.random((len(sample.costs), 2))
        city = pbs.graph(space.matrix, sample.h[0] if heuristic == "array" else heuristic, coordinates=points)
        problem = city.problem(*sample.problem.start, space.goals_of(sample.problem.packed_goal))
        check_every_algorithm(problem, sample.optimum, sample.replay, SETTINGS)
        assert pbs.check(problem).consistent
        assert problem.start_h == math.inf or pbs.check(problem, backward=True).consistent


@pytest.mark.parametrize("heuristic", ["coordinates", "landmarks"])
def test_generated_roads(heuristic):
    problems = pbs.generate("graph", 20, size=2000, heuristic=heuristic)
    starts, goals = (np.concatenate(ends) for ends in zip(*((p.start, p.packed_goal) for p in problems), strict=True))
    exact = dijkstra(problems[0].space.matrix, indices=starts)
    results = pbs.solve_many(problems[0].space.problems(starts, goals))
    assert results.cost.tolist() == exact[range(20), goals].tolist()
    assert results.expanded.sum() < pbs.solve_many(problems, "dijkstra").expanded.sum() / 2
    assert problems[0].replay(results[0].moves) == results[0].cost
    many = problems[0].space.problem(starts[0], range(1000, 1100))
    assert pbs.solve(many).cost == pbs.solve(many, "mm").cost == exact[0, 1000:1100].min()


def test_landmarks_never_overestimate_where_costs_span_many_digits():
    random = np.random.default_rng(0)
    for _ in range(30):
        matrix = sample_graph(random, real=True, consistent=True).problem.space.matrix
        matrix.data *= 10.0 ** random.choice([-9, 0, 9], matrix.nnz)
        assert pbs.check(pbs.graph(matrix, "landmarks").problem(0, 1)).consistent


def test_stored_zeros_are_edges_and_the_matrix_is_left_alone():
    matrix = csr_matrix(([0, 0, 5], ([0, 1, 0], [1, 2, 2])), (3, 3))
    city = pbs.graph(matrix)
    matrix.data[:] = 9
    result = pbs.solve(city.problem(0, 2))
    assert (result.cost, result.moves, result.path.tolist()) == (0, (1, 2), [[0], [1], [2]])
    assert pbs.solve(pbs.graph(csr_array((1, 1))).problem(0, 0), "mm").cost == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pbs.graph(csr_array([[0, -1.0], [0, 0]])), "from 0 to 1 has the weight -1"),
        (lambda: pbs.graph(csr_array([[0, 1], [math.nan, 0]])), "from 1 to 0 has the weight nan"),
        (lambda: pbs.graph(np.ones((2, 2))), "scipy.sparse"),
        (lambda: pbs.graph(csr_array((2, 3))), "square"),
        (lambda: pbs.graph(coo_array((10**10, 10**10))), "number of nodes"),
        (lambda: pbs.graph(coo_array(([1] * 70_000, ([0] * 70_000, range(70_000))), (70_000,) * 2)), "leave node 0"),
        (lambda: pbs.graph(csr_array((2, 2)), [0, 0, 0]), "3 values"),
        (lambda: pbs.graph(csr_array((2, 2)), [0, math.nan]), "nan at node 1"),
        (lambda: pbs.graph(csr_array((2, 2)), "coordinates"), "needs coordinates"),
        (lambda: pbs.graph(csr_array((2, 2)), coordinates=[[0, 0], [math.inf, 0]]), "node 1 are not finite"),
        (lambda: pbs.graph(csr_array((2, 2))).problem(0, 2), "goal 2 is not a node"),
        (lambda: pbs.graph(csr_array((2, 2))).problem(0, []), "at least one goal"),
        (lambda: pbs.graph(csr_array((2, 2))).problems([0], [0, 1]), "1 starts but 2 goals"),
    ],
)
def test_bad_values(make, cause):
    with pytest.raises(pbs.InputError, match=cause):
        make()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: "kind,one,two,three\n" + text.replace(" ", ",").replace("\n", ",\n") + ",,,\n",
    ],
)
def test_dimacs_files(tmp_path, saved):
    there, back = read(tmp_path, *map(saved, (EDGES, POINTS, QUERIES)))
    result = pbs.solve(there)
    assert (result.cost, result.moves, there.start_h) == (7, (2, 3, 4), pytest.approx(5))
    assert pbs.solve(back).status == "unsolvable"
    assert pbs.graph(tmp_path / "roads.gr").problem(1, 4) == there


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": EDGES.replace("3 4 4", "3 4 -4")}, "roads.gr, line 7: the edge from 3 to 4 has the weight -4"),
        ({"edges": EDGES.replace("3 4 4", "3 4 nan")}, "line 7: expected 'a FROM TO WEIGHT'"),
        ({"edges": EDGES.replace("3 4 4", "3 4")}, "line 7: expected"),
        ({"edges": EDGES.replace("a 3 4 4", "e 3 4 4")}, "line 7: expected"),
        ({"edges": EDGES.replace("3 4 4", "0 4 4")}, "line 7: 0 is not a node"),
        ({"edges": EDGES.replace("a 3 4 4\n", "")}, "line 2: this line announces 6 rows, but 5 follow"),
        ({"edges": EDGES.replace("sp 4", "sp 40000000000")}, "line 2: the number of nodes"),
        ({"edges": ""}, "line 1: expected 'p sp NODES EDGES'"),
        ({"points": POINTS.replace("v 3", "v 2")}, "roads.co, line 4: node 2 is given twice"),
        ({"queries": QUERIES.replace("q 4 1", "q 5 1")}, "roads.p2p, line 3: 5 is not a node"),
    ],
)
def test_bad_files(tmp_path, change, cause):
    with pytest.raises(pbs.InputError, match=cause):
        read(tmp_path, **change)


def test_problems_come_back_from_their_files(tmp_path):
    random = np.random.default_rng(0)
    problems = [sample_graph(random, real=True, consistent=False, goals=goals).problem for goals in (1, 3)]
    problems += [*pbs.generate("graph", 2, size=50), read(tmp_path)[0]]
    pbs.write(problems, tmp_path / "out")
    again = pbs.read("graph", tmp_path / "out")
    assert again == problems
    assert list(pbs.solve_many(again, "mm")) == list(pbs.solve_many(problems, "mm"))


def test_a_model_on_a_graph_is_saved_and_opened(tmp_path):
    problems = pbs.generate("graph", 60, size=1500)
    model = pbs.fit(problems, method="calibrated-weight", generator="wastar")
    model.save(tmp_path / "model.json")
    assert pbs.load(tmp_path / "model.json").solve(problems[0]) == model.solve(problems[0])
    with pytest.raises(pbs.InputError, match="its graph is"):
        model.solve(pbs.generate("graph", 1, size=1500, graph_seed=1)[0])


def test_a_problems_several_goals_are_not_handed_on():
    city = pbs.graph(csr_array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])).problem(0, [1, 2]).space
    assert pbs.solve(city.problem(0, 3)).cost == pbs.solve_many(city.problems([0], [3])).cost[0] == 3


def test_free_edges_leave_the_coordinates_consistent():
    random = np.random.default_rng(0)
    for number in range(60):
        points = random.normal(size=(12, 1 + number % 3)) * 10.0 ** random.integers(-3, 7)
        sources, targets = np.divmod(random.choice(144, 40, replace=False), 12)
        lengths = np.linalg.norm(points[sources] - points[targets], axis=1)
        weights = lengths * random.uniform(1, 2, 40) * (np.arange(40) > number % 5)
        matrix = csr_array((weights, (sources, targets)), (12, 12))
        problems = pbs.graph(matrix, coordinates=points).problems(*np.divmod(np.arange(144), 12))
        h = np.reshape([problem.start_h for problem in problems], (12, 12))
        assert h.any()
        assert (h[sources] <= weights[:, None] + h[targets]).all()
        assert pbs.solve_many(problems).cost == pytest.approx(dijkstra(matrix).ravel(), rel=1e-12)


@pytest.mark.parametrize("target", [1, 820], ids=["next door", "far off"])
def test_one_free_edge_leaves_the_coordinates_useful(target):
    points = np.column_stack(np.divmod(np.arange(1600), 40))
    sources, targets = np.nonzero(abs(points[:, None] - points).sum(axis=2) == 1)
    weights = np.r_[np.ones(len(sources)), 0]
    matrix = coo_array((weights, (np.r_[sources, 41], np.r_[targets, 41 + target])))
    matrix.data[(matrix.row == 41) & (matrix.col == 42)] = 0
    problem = pbs.graph(matrix, coordinates=points).problem(39, 1560)
    assert 20 < problem.start_h <= pbs.solve(problem).cost == dijkstra(matrix, indices=39)[1560]


def test_the_challenges_files_as_they_are_shipped(tmp_path):
    files = {"USA-road-t.NY.gr.gz": EDGES, "USA-road-d.NY.co.gz": POINTS, "USA-road-t.NY.p2p.gz": QUERIES}
    for name, text in files.items():
        (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    found = pbs.read("graph", tmp_path / "USA-road-t.NY.p2p.gz")
    assert found[0] == pbs.graph(tmp_path / "USA-road-t.NY.gr.gz").problem(1, 4)
    assert found == read(tmp_path)
    assert found[0].start_h == pytest.approx(5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"c\n" * 1000), "past the limit of 1,000 bytes"),
        (gzip.compress(EDGES.encode())[:-9], "cannot unpack"),
        (gzip.compress(b"\xff"), "cannot unpack"),
        (EDGES.encode(), "cannot unpack"),
    ],
    ids=["too large", "cut short", "not text", "not compressed"],
)
def test_a_bad_compressed_file(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(dimacs, "FILE_LIMIT", 1000)
    (tmp_path / "a.gr.gz").write_bytes(content)
    with pytest.raises(pbs.InputError, match=f"a.gr.gz: .*{cause}"):
        pbs.graph(tmp_path / "a.gr.gz")


@pytest.mark.parametrize("patch", [200, 3000])
def test_made_roads_are_the_delaunay_triangulation(monkeypatch, patch):
    monkeypatch.setattr("pbsnumba.domains.graph.triangulation._PATCH", patch)
    network = pbs.generate("graph", 1, size=3000)[0].space.network
    sides = {side for corners in Delaunay(network.points).simplices for side in itertools.permutations(corners, 2)}
    assert set(zip(*network.matrix.nonzero(), strict=True)) == sides


def test_a_file_may_name_its_heuristic(tmp_path):
    read(tmp_path)
    (tmp_path / "a.in").write_text("graph: roads.gr\nstart: 1\ngoals: 4\nheuristic: landmarks\n")
    assert pbs.read("graph", tmp_path / "a.in")[0].start_h == 7
    assert pbs.read("graph", tmp_path / "a.in", heuristic="none")[0].start_h == 0
