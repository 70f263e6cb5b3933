import json
import math
from pathlib import Path

import networkx
import numpy as np
import pandas
import pytest
from PIL import ExifTags, Image
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from voxels import Voxels

import pbsnumba as pbs

ROS = np.array([[0, 100, 0], [0, 0, 0], [-1, -1, -1]])
IMAGE = np.where(ROS == 0, 255, 0).astype(np.uint8)
EDGES = [(0, 1, 1), (1, 2, 2), (0, 2, 5)]
COLUMNS = ["source", "target", "weight"]


def cost_across(cells, **options):
    return pbs.grid(cells, **options).distances((0, 0))[0, 2]


@pytest.mark.parametrize(
    ("cells", "options", "cost"),
    [
        (ROS, {"free": lambda cells: cells == 0}, 4),
        (ROS, {"free": 0}, 4),
        (ROS, {"free": ROS == 0}, 4),
        (ROS, {"free": [0, -1], "cost": "unit"}, 4),
        (IMAGE, {"free": 255}, 4),
        (np.dstack([IMAGE] * 3), {"free": lambda cells: cells[..., 0] > 200}, 4),
        ([[0, 1, 0], [0, 0, 0]], {"free": 0}, 4),
        ([[False, True, False], [False] * 3], {"free": False}, 4),
        ([[1, math.nan, 1], [1, 1, 0]], {}, math.inf),
        ([[2, math.nan, 2], [2, 2, 2]], {}, 8),
        ([[2, math.nan, 2], [2, 2, 2]], {"free": lambda cells: cells != -9999}, 8),
        ([[2, -9999, 2], [2, 2, 2]], {"free": lambda cells: cells != -9999}, 8),
        ([[2, 0, 2], [2, 3, 2]], {"free": lambda cells: cells > 0, "cost": "cell"}, 9),
        (np.ma.masked_equal([[0, 7, 0], [0, 0, 0]], 7), {"free": lambda cells: cells < 50}, 4),
    ],
)
def test_arrays_as_people_have_them(cells, options, cost):
    assert cost_across(cells, **options) == cost


@pytest.mark.parametrize(
    ("cells", "options", "advice"),
    [
        (ROS, {}, "free=0 for an occupancy grid"),
        (IMAGE, {}, "free=255 for an image"),
        ([[0, 1, 0], [0, 0, 0]], {}, "on a wall.*make the map with free=0"),
        ([[2, -9999, 2]], {}, "free=lambda"),
        (np.dstack([IMAGE] * 3), {}, r"cells\[..., 0\]"),
        (ROS, {"free": 7}, "picks no cell; the map holds -1, 0, 100"),
        (ROS, {"free": lambda cells: cells}, "a boolean for each cell"),
        ([[2, 0, 3]], {"free": lambda cells: cells > 0}, "hold 2, 3: pass cost='cell'"),
        ([[2, 0, -9999]], {"free": lambda cells: cells >= 0}, "hold 0, 2: pass cost='cell'"),
        (pbs.grid([[1]]), {"free": 0}, "drop it"),
    ],
)
def test_a_refused_array_says_what_to_pass(cells, options, advice):
    with pytest.raises(pbs.InputError, match=advice):
        cost_across(cells, **options)


@pytest.mark.parametrize("name", ["L.png", "RGB.png", "P.png", "1.png", "L.pgm", "1.pbm", "RGB.BMP"])
def test_images(tmp_path, name):
    Image.fromarray(IMAGE).convert(name.split(".")[0]).save(path := tmp_path / name)
    assert cost_across(path, free=255) == cost_across(path, free=lambda grey: grey > 200) == 4
    with pytest.raises(pbs.InputError, match=f"{name}: .*free=255"):
        pbs.grid(path)
    path.write_bytes(path.read_bytes()[:9])
    with pytest.raises(pbs.InputError, match=f"{name}: not a readable image"):
        pbs.grid(path, free=255)


@pytest.mark.parametrize("name", ["turned.png", "turned.jpg", "turned.tif"])
def test_an_image_is_turned_as_a_viewer_shows_it(tmp_path, name):
    shown, exif = np.kron([[255, 0, 255], [255, 255, 255]], np.ones((8, 8))).astype(np.uint8), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(shown)).save(tmp_path / name, exif=exif)
    assert np.array_equal(pbs.grid(tmp_path / name, free=lambda grey: grey > 128).terrain, pbs.grid(shown > 0).terrain)


@pytest.mark.parametrize(
    "content", [b"P2 3 1 9 1 5 9", b"P5 3 1 100 \1\5\11", b"P2 3 1 1000 1 5 9", b"P5 3 1 255 \1\5\11"]
)
def test_a_pgm_of_costs_keeps_its_numbers(tmp_path, content):
    (tmp_path / "costs.pgm").write_bytes(content)
    field = pbs.grid(tmp_path / "costs.pgm", free=lambda cells: cells > 0, cost="cell")
    assert field.distances((0, 0)).tolist() == [[0, 5, 14]]


def test_the_command_takes_images_and_edge_lists(command):
    Image.fromarray(IMAGE).save("floor.png")
    Path("a.in").write_text("map: floor.png\nstart: 0,0\ngoals: 2,0\n")
    assert json.loads(command("solve", "grid", "a.in", "--free", 255, "--json")[1])["cost"] == 4
    Path("roads.csv").write_text("from,to,km,minutes\nNew York,Boston,9,1\nAlbany,Boston,9,2\nAlbany,Erie,1,9\n")
    Path("b.in").write_text("graph: roads.csv\nstart: New York\ngoals: Erie, Albany\n")
    output = command("solve", "graph", "b.in", "--edge-weight", "minutes", "--directed", "false", "--json")[1]
    assert [json.loads(output)[key] for key in ("cost", "path")] == [3, [["New York"], ["Boston"], ["Albany"]]]


def test_a_bad_start_in_a_batch_is_named_by_its_row():
    starts = np.zeros((10_000, 2), int)
    starts[7654] = 1, 0
    with pytest.raises(pbs.InputError, match=r"in row 7654, the start \(1, 0\) is on a wall"):
        pbs.grid(ROS, free=0).problems(starts, np.zeros_like(starts))
    with pytest.raises(pbs.InputError, match="in row 7654, the start 9 is not a node"):
        pbs.graph(EDGES).problems(9 * starts[:, 0], starts[:, 1])
    with pytest.raises(pbs.InputError, match="in row 1, the goal 'c' is not a node: they have names such as 'a'"):
        pbs.graph([("a", "b")]).problems(["a", "a"], ["b", "c"])


@pytest.mark.parametrize("kind", [networkx.Graph, networkx.DiGraph, networkx.MultiGraph, networkx.MultiDiGraph])
@pytest.mark.parametrize("name_of", [str, lambda node: (node // 5, node % 5), lambda node: 10**10 - node, int])
def test_networkx_graphs_keep_their_names_and_lightest_edges(kind, name_of, tmp_path):
    random, streets = np.random.default_rng(0), kind()
    streets.add_nodes_from(map(name_of, random.permutation(21).tolist()))
    for source, target, length in random.integers(20, size=(90, 3)).tolist():
        streets.add_edge(name_of(source), name_of(target), length=length, weight=1000)
    roads, start = pbs.graph(streets, weight="length"), name_of(0)
    exact = networkx.single_source_dijkstra_path_length(streets, start, weight="length")
    assert roads.nodes.tolist() == list(streets)
    assert roads.distances(start).tolist() == [exact.get(node, math.inf) for node in streets]
    problems = roads.problems([start] * len(exact), list(exact))
    for problem, goal, result in zip(problems, exact, pbs.solve_many(problems), strict=True):
        assert result.path[:, 0].tolist() == [start, *result.moves]
        assert networkx.path_weight(streets, [start, *result.moves], "length") == result.cost == exact[goal]
        assert problem.replay(result.moves) == result.cost
    nearest = roads.problem(start, list(exact)[-2:])
    pbs.write([nearest], tmp_path)
    assert pbs.solve(*pbs.read("graph", tmp_path)) == pbs.solve(nearest)


def test_your_own_functions_see_names_that_are_whole_numbers():
    with pbs.python_kernels():
        trip = pbs.graph([(1, 2, 1), (2, 3, 1), (3, 1, 9)], lambda state, goal: goal[0] - state[0]).problem(1, 3)
        assert (trip.start_h, trip.h([2]), trip.goal.tolist(), trip.is_goal([3])) == (2, 1, [3], True)
        assert [(move, child.tolist()) for move, child, _ in trip.successors(trip.start)] == [(2, [2])]
        assert pbs.solve(trip).moves == (2, 3)


def test_estimates_and_coordinates_by_name():
    edges = [("a", "b", 1), ("b", "c", 2)]
    assert pbs.graph(edges, {"c": 0, "b": 2, "a": 3}).problem("a", "c").start_h == 3
    roads = pbs.graph(edges, coordinates={"c": (3, 0), "b": (1, 0), "a": (0, 0)})
    assert roads.problem("a", "c").start_h == pytest.approx(3)
    with pytest.raises(pbs.InputError, match="heuristic is 9 at node 'b'"):
        pbs.solve(pbs.graph(edges, {"c": 0, "b": 9, "a": 3}).problem("a", "c"))


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        [*EDGES, (0, 1, 7)],
        [[0, 1, 1], [1, 2, 2]],
        map(tuple, np.array(EDGES, float)),
        pandas.DataFrame(EDGES, columns=COLUMNS),
        pandas.DataFrame(EDGES, columns=COLUMNS, index=[7, 5, 3]).assign(name="x")[["name", *COLUMNS[::-1]]],
        pandas.DataFrame(EDGES),
        "source,target,weight\n0,1,1\n1,2,2\n0,2,5",
        '\ufeffRoads\r\n\r\n"From";"To";"Cost"\r\n"0"; 1 ;1.0\r\n;;\r\n1;2;2\r\n# the long way\r\n0;2;5\r\n',
        ",source,target,weight\n0,0,1,1\n1,1,2,2\n2,0,2,5\n",
        '"name, in full",source,target,weight\nx,0,1,1\n# a note, with commas, too\ny,1,2,2\n',
        "source;target;weight\n0.0;1.0;1,0\n1;2;2\n0;2;3,5\n",
        "0\t1\t1\n1\t2\t2\n0\t2\t5\n",
        "# roads\n0,1,1\n1,2,2\n0,2,5\n",
        "sep=;\n0;1;1\n1;2;2\n0;2;5\n",
        "Roads\n\n0,1,1\n1,2,2\n0,2,5\n",
        "from;to;cost\n0;1;1.000\n1;2;2.0\n0;2;5.125\n",
        "from;to;cost\n0;1;1,000\n1;2;2\n0;2;5,125\n",
    ],
)
def test_edge_lists(edges, tmp_path):
    if isinstance(edges, str):
        (tmp_path / "edges.csv").write_bytes(edges.encode())
        edges = tmp_path / "edges.csv"
    roads = pbs.graph(edges)
    assert (pbs.solve(roads.problem(0, 2)).moves, roads.distances(0).tolist()) == ((1, 2), [0, 1, 3])
    assert roads.distances(2).tolist() == [math.inf, math.inf, 0]
    assert pbs.graph(roads, directed=False).distances(2).tolist() == [3, 2, 0]


@pytest.mark.parametrize(
    ("edges", "options", "advice"),
    [
        (np.eye(3), {}, r"csr_array\(matrix\)"),
        ([[0, 1, 2], [1, 0, 2], [1, 1, 0]], {}, r"map\(tuple, edges\)"),
        ({"a": {"b": 1}}, {}, "a NetworkX graph"),
        ([(0, 1, 1), (1, 2)], {}, r"edge 1 is \(1, 2\)"),
        ([("a", "b", -1)], {}, "from 'a' to 'b' has the weight -1"),
        ([("a", "b", "1")], {}, "pass a number"),
        (networkx.Graph([(0, 1, {"km": 1})]), {"weight": "length"}, "has no 'length'.*attributes: 'km'"),
        (csr_array((2, 2)), {"weight": "length"}, "drop it"),
        (pandas.DataFrame(EDGES, columns=list("abc")), {}, "name the columns"),
        (pandas.DataFrame([(0, 1, 1), (1, None, 1)], columns=COLUMNS), {}, "row 1: .* is missing"),
        (pandas.DataFrame([(0, 1, 1), (1, None, 1)], columns=COLUMNS, dtype="Int64"), {}, "row 1: .* is missing"),
        ("source,target,km,minutes\n0,1,1,1", {}, "line 1: .*pass weight= with one of 'km', 'minutes'"),
        ("source,target,weight\n0,1,1\n1,2,", {}, "line 3: .*pass a number"),
        ("source,target,weight\n0,1,1,5", {}, "line 2: expected 3 values, not 4"),
        ("source,target,weight\n0,1,1\n,2,1", {}, "line 3: .* is missing"),
        ("Roads,,,\n0,1,1\n1,2,2,5", {}, "line 3: expected 3 values, not 4"),
        ("from;to;cost\n0;1;9,5\n1;2;1.200", {}, "line 3: '1.200' could be 1200 or 1.2"),
        ("0;1;9\n1;2;1.200", {}, "line 2: '1.200' could be 1200 or 1.2"),
        ("from;to;cost\n0;1;9.5\n1;2;1,200", {}, "line 3: '1,200' could be 1200 or 1.2"),
        ("from;to;cost\n0;1;9\n1.000;2;1", {}, "line 3: '1.000' could be 1000 or 1"),
        ("a,b,1\nb,c,2", {}, "line 1: name the columns"),
        ("source,target,weight\n", {}, "holds no edges"),
    ],
)
def test_a_refused_graph_says_what_to_pass(edges, options, advice, tmp_path):
    if isinstance(edges, str):
        (tmp_path / "edges.csv").write_text(edges)
        edges = tmp_path / "edges.csv"
    with pytest.raises(pbs.InputError, match=advice):
        pbs.graph(edges, **options)


def test_the_voxel_example():
    free = np.random.default_rng(0).random((5, 6, 7)) > 0.15
    voxels = np.argwhere(free)
    weights = np.zeros((len(voxels),) * 2)
    for one, other in np.argwhere(abs(voxels[:, None] - voxels).max(axis=2) == 1):
        box = tuple(slice(min(ends), max(ends) + 1) for ends in zip(voxels[one], voxels[other], strict=True))
        weights[one, other] = free[box].all() * math.dist(voxels[one], voxels[other])
    space = pbs.domain(Voxels(free))
    results = pbs.solve_many([space.problem(voxels[0, ::-1], goal) for goal in voxels[:, ::-1]])
    np.testing.assert_allclose(results.cost, dijkstra(csr_array(weights), indices=0), rtol=1e-12)


def test_stored_problems_find_their_nodes_in_another_graph_by_name(tmp_path):
    edges = [("Ayr", "Perth", 9), ("Perth", "Wick", 20)]
    pbs.write([pbs.graph(edges).problem("Ayr", "Perth")], tmp_path / "named")
    assert pbs.solve(pbs.read("graph", tmp_path / "named", graph=pbs.graph(edges[::-1]))[0], "astar").cost == 9
    with pytest.raises(pbs.InputError, match="'Ayr'"):
        pbs.read("graph", tmp_path / "named", graph=pbs.graph(edges[1:]))
    for name, first in ("counted", 0), ("numbered", 10):
        edges = [(first, first + 1, 9), (first + 1, first + 2, 20)]
        pbs.write([pbs.graph(edges).problem(first, first + 1)], tmp_path / name)
        (problem,) = pbs.read("graph", tmp_path / name, graph=pbs.graph([*edges, (-5, first, 1)]))
        assert pbs.solve(problem, "astar").cost == 9


def test_what_may_not_be_a_list_of_edges_is_refused(tmp_path):
    matrix = (0, 1, 0), (1, 0, 1), (0, 1, 0)
    (tmp_path / "matrix.csv").write_text("0,1,0\n1,0,1\n0,1,0\n")
    for given in matrix, pandas.DataFrame(matrix), tmp_path / "matrix.csv":
        with pytest.raises(pbs.InputError, match="could be a matrix or three edges"):
            pbs.graph(given)
    with pytest.raises(pbs.InputError, match="pass the NetworkX graph itself"):
        pbs.graph(networkx.MultiDiGraph([("a", "b", {"weight": 4})]).edges)


def test_a_free_value_is_matched_in_the_arrays_own_precision():
    assert pbs.grid(np.array([[0.2, 0.7]], np.float32), free=0.2, cost="unit").free.tolist() == [[True, False]]
