import math

import pytest

import pbsnumba as pbs

# An algorithm, its epsilon, and how far above optimal it may be.
SETTINGS = [
    ("astar", None, 1),
    ("dijkstra", None, 1),
    ("greedy", None, math.inf),
    ("wastar", 0.15, 1.15),
    ("wastar", 2, 3),
    ("apts", None, 1),
    ("apts", 0.3, 1.3),
    (None, 0.8, 1.8),
    ("xdp", 0.15, 1.15),
    ("xup", 0.5, 1.5),
    ("pwxd", 0.3, 1.3),
    ("awastar", 0.1, 1.1),
]
# These need more machine code, so only some tests run them.
ALL_SETTINGS = [
    *SETTINGS,
    *[(name, epsilon, 1 + epsilon) for name in ("focal", "dps", "ees", "arastar") for epsilon in (0, 0.15, 1.5)],
    *[(name, 2, 3) for name in ("xdp", "xup", "pwxd")],
    ("awastar", None, 1),
]


def check_claims(result, optimum, replay):
    """Whatever stopped the search, all that the result says must be true."""
    assert result.lower_bound <= optimum * (1 + 1e-12)
    assert (result.status == "unsolvable" and result.reason != "bound") <= (optimum == math.inf)
    if result.cost < math.inf:
        assert replay(result.moves) == pytest.approx(result.cost, rel=1e-12)
        assert len(result.path) == len(result.moves) + 1
        assert result.cost >= optimum * (1 - 1e-12)
    else:
        assert result.status != "solved"
        assert result.moves is result.path is None
    if result.guarantee in ("optimal", "certain"):
        weight = 1 if result.guarantee == "optimal" else 1 + result.epsilon
        assert result.cost <= weight * optimum * (1 + 1e-11)


def check_every_algorithm(problem, optimum, replay, settings=SETTINGS, **options):
    for algorithm, epsilon, weight in settings:
        result = pbs.solve(problem, algorithm, epsilon=epsilon, **options)
        check_claims(result, optimum, replay)
        assert result.status == ("solved" if optimum < math.inf else "unsolvable")
        if weight < math.inf:
            assert result.guarantee in (["optimal"] if weight == 1 else ["optimal", "certain"])
        cut_short = pbs.solve(problem, algorithm, epsilon=epsilon, expansion_limit=result.expanded // 2, **options)
        check_claims(cut_short, optimum, replay)
        assert cut_short.expanded <= result.expanded // 2
