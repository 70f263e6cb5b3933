"""Arrays that users hand in, and arrays that they are shown."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import pbsnumba as pbs

MASK = np.array([[0, 1, 0], [0, 0, 0]], bool)
LINE = sparse.csr_array([[0, 1], [1, 0]])


def masked(values):
    array = np.ma.array(values)
    array[(-1,) * array.ndim] = np.ma.masked
    return array


@pytest.mark.parametrize("as_given", [lambda cells: cells, list], ids=["array", "rows"])
@pytest.mark.parametrize(("free", "hidden"), [(True, True), (1, 1), (1, -9999), (2, 2), (2, 0), (0.5, np.nan)])
def test_a_masked_cell_is_a_wall(as_given, free, hidden):
    cells = as_given(np.ma.array(np.where(MASK, hidden, free), mask=MASK))
    assert pbs.solve(pbs.grid(cells).problem((0, 0), (2, 0))).cost == 4 * free
    assert pbs.grid(cells).kind == pbs.grid(np.where(MASK, np.inf, free)).kind
    if free == 1:
        assert pbs.solve(pbs.vacuum(cells, (0, 0), [(2, 0)])).cost == 5


@pytest.mark.parametrize(
    "make",
    [
        lambda: pbs.pancake(masked([1, 0, 2])),
        lambda: pbs.tiles(masked([[1, 0], [2, 3]])),
        lambda: pbs.tiles(list(masked([[1, 0], [2, 3]]))),
        lambda: pbs.tiles([1, 0, 2, 3], masked([0, 1, 2, 3])),
        lambda: pbs.tree(masked([1, 20])),
        lambda: pbs.dockyard(masked([[0, 1], [1, 0]]), [[0], []], {0: 1}),
        lambda: pbs.grid(~MASK).problems(masked([[0, 0]]), [[2, 0]]),
        lambda: pbs.vacuum(~MASK, (0, 0), masked([[2, 0]])),
        lambda: pbs.graph(LINE, masked([1, 0])),
        lambda: pbs.graph(LINE, coordinates=masked([[0], [1]])),
        lambda: pbs.graph(LINE).problem(0, masked([1, 0])),
    ],
)
def test_elsewhere_a_masked_entry_is_refused(make):
    with pytest.raises(pbs.InputError, match="masked"):
        make()


@pytest.mark.parametrize(
    "copied", [lambda space: space, copy.deepcopy, lambda space: pickle.loads(pickle.dumps(space))]
)
@pytest.mark.parametrize(
    ("space", "names"),
    [
        (pbs.grid([[2, 3], [4, 5]]), ["costs", "free", "terrain"]),
        (pbs.grid(pbs.grid([[2, 3], [4, 5]]), 8), ["costs", "free", "terrain"]),
        (pbs.vacuum(~MASK, (0, 0), [(2, 0)]).space, ["free", "dirt"]),
        (pbs.dockyard([[0, 1], [1, 0]], [[0], []], {0: 1}).space, ["pile_locations", "piles", "goals"]),
        (pbs.tiles([1, 0, 2, 3]).space, ["goal", "homes", "places"]),
    ],
)
def test_a_space_cannot_be_changed_in_place(space, names, copied):
    for name in names:
        with pytest.raises((ValueError, TypeError), match=r"read-only|does not support item assignment"):
            getattr(copied(space), name)[0] = 1


def test_a_problem_keeps_no_array_of_the_callers():
    def square():
        return np.array([[1.0, 2.0], [3.0, 4.0]])

    cases = [
        (lambda cells, starts: pbs.grid(cells).problems(starts, [[1, 1]]), square(), np.array([[0, 0]])),
        (lambda free, dirt: [pbs.vacuum(free, (0, 0), dirt)], ~MASK, np.array([[2, 0]])),
        (lambda roads, cranes: [pbs.dockyard(roads, [[0], []], {0: 1}, cranes=cranes)], square(), np.array([1, 1])),
        (lambda board, goal: [pbs.tiles(board, goal)], np.array([1, 0, 2, 3]), np.arange(4)),
        (lambda h, starts: pbs.graph(LINE, h).problems(starts, [1]), np.array([1.0, 0.0]), np.array([0])),
        (lambda points: [pbs.graph(LINE, coordinates=points).problem(0, 1)], square()),
    ]
    for make, *arrays in cases:
        problems, untouched = make(*arrays), make(*copy.deepcopy(arrays))
        for array in arrays:
            array[...] = 1
        assert list(problems) == list(untouched)
        assert list(pbs.solve_many(problems)) == list(pbs.solve_many(untouched))


def every_format(random, dtype):
    """Yield matrices with repeated entries and stored zeros, as far as each format can hold them."""
    rows, columns = np.sort(random.integers(6, size=20)), random.integers(6, size=20)
    weights, firsts = random.integers(9, size=20).astype(dtype), np.searchsorted(rows, range(7))
    for kind in sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.csc_matrix:
        yield kind((weights, columns, firsts), (6, 6))
    yield sparse.bsr_array((weights[:, None, None], columns, firsts), (6, 6))
    for kind in sparse.coo_array, sparse.coo_matrix:
        listed = kind((weights, (rows, columns)), (6, 6))
        yield from (listed.copy().asformat(name) for name in ("coo", "lil", "dok", "dia"))
        yield listed.tobsr((2, 2))


@pytest.mark.parametrize("dtype", [float, np.float32, int, bool])
def test_every_sparse_format_means_what_it_does_to_csgraph(dtype):
    random, (starts, goals) = np.random.default_rng(0), zip(*itertools.product(range(6), repeat=2), strict=True)
    for _ in range(5):
        for matrix in every_format(random, dtype):
            stored, exact = matrix.nnz, dijkstra(matrix.copy())
            assert pbs.solve_many(pbs.graph(matrix).problems(starts, goals)).cost.tolist() == exact.ravel().tolist()
            assert matrix.nnz == stored


def test_repeated_entries():
    def cost(matrix):
        return pbs.solve(pbs.graph(matrix).problem(0, 1)).cost

    assert cost(sparse.csr_array(([4.0, 7.0], [1, 1], [0, 2, 2]), shape=(2, 2))) == 4
    assert cost(sparse.coo_array((np.uint8([200, 100]), ([0, 0], [1, 1])), shape=(2, 2))) == 300
