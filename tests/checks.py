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
]


def check_claims(result, optimum, replay):
    """Whatever stopped the search, all that the result says must be true."""
    assert result.lower_bound <= optimum * (1 + 1e-12)
    assert (result.status == "unsolvable") <= (optimum == math.inf)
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


def check_every_algorithm(problem, optimum, replay, **options):
    for algorithm, epsilon, weight in SETTINGS:
        result = pbs.solve(problem, algorithm, epsilon=epsilon, **options)
        check_claims(result, optimum, replay)
        assert result.status == ("solved" if optimum < math.inf else "unsolvable")
        if weight < math.inf:
            assert result.guarantee in (["optimal"] if weight == 1 else ["optimal", "certain"])
        cut_short = pbs.solve(problem, algorithm, epsilon=epsilon, expansion_limit=result.expanded // 2, **options)
        check_claims(cut_short, optimum, replay)
        assert cut_short.expanded <= result.expanded // 2
