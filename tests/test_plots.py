import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import pbsnumba as pbs


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO())  # some faults show only when it is drawn


@pytest.fixture(scope="module")
def rooms():
    return pbs.measure(pbs.generate("vacuum", 120, size=24, dirt=3))


def test_costs(ax):
    sample = pbs.measure(pbs.grid([[1, 1, 1, 0, 1]]).problems([(0, 0)] * 4, [(1, 0), (2, 0), (2, 0), (4, 0)]))
    assert pbs.plot_costs(sample, ax, label=r"$\nonsense$") is ax
    assert ax.lines[0].get_xydata().tolist() == [[0, 1], [1, 1], [2, 0.75], [2.16, 0.25]]


def test_ratios(rooms, ax):
    assert len(pbs.plot_ratios(rooms, ax).lines) == len(rooms.ratio_bins()) > 1
    assert all(line.get_ydata()[-1] == 1 for line in ax.lines)


def test_profile(rooms, ax):
    steps = list(pbs.improve(rooms.problems[0]))
    cost, bound = pbs.plot_profile(iter(steps), ax).lines
    assert cost.get_xydata().tolist() == [[step.expanded, step.cost] for step in steps]
    assert bound.get_ydata()[-1] == rooms.cost[0]


@pytest.mark.parametrize("plot", [pbs.plot_work, pbs.plot_confidence])
def test_work_and_confidence(rooms, ax, plot):
    runs = [
        pbs.fit(rooms[:60], 0.02, delta, method=name).validate(rooms[60:])
        for name in ("h-ratio", "auto")
        for delta in (0.5, 0.2)
    ]
    assert [line.get_label() for line in plot(runs, ax).lines] == ["apts + h-ratio", "auto"]
    points = [
        (run.model.delta, run.results.expanded.mean())
        if plot is pbs.plot_work
        else (1 - run.model.delta, 1 - run.failure_rate)
        for run in runs[:1:-1]
    ]
    assert list(map(tuple, ax.lines[1].get_xydata())) == points


@pytest.mark.parametrize("limit", [None, 25])
def test_path(ax, limit):
    (problem,) = pbs.generate("grid", 1, seed=3, size=(60, 40))
    result = pbs.solve(problem, expansion_limit=limit)
    cells = pbs.plot_path(problem, result, ax).images[0].get_array()
    assert ((cells > 0) == problem.space.free).all()
    assert (cells == 2).sum() == result.expanded
    assert limit or (ax.lines[0].get_xydata() == result.path).all()


def test_a_depth_first_path_has_no_expanded_cells(ax):
    (maze,) = pbs.generate("vacuum", 1, size=9, dirt=2, maze=True)
    result = pbs.solve(maze, "idastar")
    assert pbs.plot_path(maze, result, ax).images[0].get_array().max() == 1
    assert (ax.lines[0].get_xydata() == result.path).all()


def test_new_axes_come_from_pyplot(rooms):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = pbs.plot_path(rooms.problems[0])
    assert ax is pyplot.gca()
    assert np.shape(ax.lines[-1].get_xydata()) == (3, 2)  # the dirt
    pyplot.close("all")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda rooms: pbs.plot_path(pbs.pancake([1, 0])), "no map to draw"),
        (lambda rooms: pbs.plot_path(rooms.problems[0], pbs.solve(rooms.problems[1])), "move"),
        (lambda rooms: pbs.plot_costs(rooms.problems), "expected a sample from measure"),
        (lambda rooms: pbs.plot_work([]), "nothing to draw"),
        (lambda rooms: pbs.plot_costs(rooms, Figure()), "expected Matplotlib axes"),
    ],
)
def test_bad_input(rooms, call, cause):
    with pytest.raises(pbs.InputError, match=cause):
        call(rooms)


@pytest.mark.parametrize("values", [[], [1, float("nan")], ["a"], 3, [[1, 2]]])
def test_a_distribution_needs_numbers(values):
    with pytest.raises(pbs.InputError, match="values"):
        pbs.Distribution(values)
