"""Whether a priority may run on buckets, where a domain may also defer children.

Both keep the priority's order only if it never falls as f rises at one h, or as h rises at one f. A user's priority is
tried on a grid of values for that. No label rests on the answer, and `block=1` does without it.
"""

import itertools
import math

import numpy as np

from pbsnumba.domains.problem import Traits
from pbsnumba.kernels.compiling import UserCodeError
from pbsnumba.kernels.open_lists.order import ORDER, Order
from pbsnumba.kernels.tools.monotony import count_falls
from pbsnumba.search import compiled
from pbsnumba.search.algorithms import BestFirst
from pbsnumba.search.settings import Search

_ALL_UP_TO = 64  # past it, costs are tried at steps that grow
_STEPS = 48
_LONGEST_PATH = 16  # times the greatest h
_RISES = (1, 1.2, 2, 8)  # of a weight that does not stay


def is_monotone(search: Search, traits: Traits) -> bool:
    assert isinstance(search.algorithm, BestFirst)
    priority = search.algorithm.priority
    if priority.is_monotone and search.order_weight >= 1:
        return True
    if search.block == 1:
        return False
    most_h = max(traits.max_h, _ALL_UP_TO)
    costs = np.unique(np.r_[: _ALL_UP_TO + 1, np.geomspace(_ALL_UP_TO, _LONGEST_PATH * most_h, _STEPS).round()])
    weights = [search.order_weight * rise for rise in (_RISES if search.patience < math.inf else [1])]
    sizes = np.geomspace(1, most_h, 6).round().tolist()
    start_hs = sizes if "start_h" in priority.reads else [1.0]
    bounds = [math.inf, *sizes, 4 * most_h] if "bound" in priority.reads else [math.inf]
    address = priority.address(is_guided=False)
    orders = [Order(address, *values) for values in itertools.product(weights, bounds, start_hs)]
    arguments = np.array(orders, ORDER), costs, np.empty(len(costs))
    try:
        return compiled.load(count_falls, count_falls, arguments, lambda: None)(*arguments) == 0
    except UserCodeError, ArithmeticError, ValueError:  # at values that the search may never meet
        return False
