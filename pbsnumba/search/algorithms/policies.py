"""How each kind of iterative deepening picks its bounds.

A policy is a generator. It yields a bound, or a `Request` for more, and is sent what that pass found. A bound is
raised to the least f that has been pruned, if it is lower.
"""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.bounds import within
from pbsnumba.kernels.loops import census, records
from pbsnumba.search.incremental import Experience
from pbsnumba.search.passes import Pass

# The census has a row for an expansion, and one for each child. A row costs a policy as much as hundreds of nodes
# cost the search, so a small pass gets few.
_LEAST_ROWS, MOST_ROWS, _NODES_PER_ROW = 1000, 9000, 1000
_STALLED = 1.5  # a growth this far short of doubling
_LEAST_GROWTH, _MOST_GROWTH = 2, 8  # of bts


class Request(NamedTuple):
    bound: float
    budget: float = math.inf  # of expansions; past it the pass is given up
    stride: int = 0  # of the census
    rows: int = MOST_ROWS  # that it should have, about


def idastar(start_h: float) -> Generator[float, Pass]:
    """Korf 1985: the least f that was pruned."""
    found = yield start_h
    while True:
        found = yield found.least_pruned


def dfstar(start_h: float) -> Generator[float, Pass]:
    """Vempaty, Kumar and Korf 1991: twice the last bound."""
    bound = start_h
    while True:
        found = yield bound
        bound = max(2 * bound, found.least_pruned)


def idastar_cr(start_h: float) -> Generator[Request, Pass]:
    """Sarkar et al. 1991: the bound that lets in as many of the pruned nodes as were just expanded."""
    request = Request(start_h, stride=1, rows=_LEAST_ROWS)
    while True:
        found = yield request
        rows = np.concatenate(found.samples)
        pruned = rows[
            (rows["child_type"] != census.PARENT)
            & (rows["child_f"] >= found.least_pruned)
            & (rows["child_f"] < math.inf)
        ]
        order = np.argsort(pruned["child_f"])
        place = int(np.searchsorted(np.cumsum(pruned["weight"][order]), found.expanded))
        bound = float(pruned["child_f"][order[min(place, len(order) - 1)]]) if len(order) else found.least_pruned
        request = _sampled(bound, found, _LEAST_ROWS)


def idastar_im(
    start_h: float, is_whole: bool, experience: Experience | None = None, least_rows: int = _LEAST_ROWS
) -> Generator[Request, Pass]:
    """Burns and Ruml 2013: the bound at which the incremental model predicts twice the expansions."""
    experience, request = experience or Experience(), Request(start_h, stride=1, rows=least_rows)
    earlier, root, step, last_size = -math.inf, None, 0.0, 0
    while True:
        found = yield request
        rows = np.concatenate(found.samples)
        root = rows[rows["depth"] == 0] if root is None else root
        experience.add(rows[rows["f"] > earlier])
        earlier = request.bound + (found.least_pruned - request.bound) / 2  # no node lies between the two
        bound = experience.doubling_bound(root, request.bound, max(step, found.least_pruned - request.bound), is_whole)
        if found.expanded < _STALLED * last_size:  # the model errs here, so the step at least doubles
            bound = max(bound, request.bound + 2 * step)
        bound = max(bound, found.least_pruned)
        step, last_size, request = bound - request.bound, found.expanded, _sampled(bound, found, least_rows)


def bts(start_h: float, is_whole: bool) -> Generator[Request, Pass]:
    """Helmert et al. 2019: gallop, then bisect, for a bound that takes 2 to 8 times the last expansions."""
    least, last = start_h, 0
    while True:
        found = yield Request(least)
        least, most, leap = found.least_pruned, math.inf, 1.0
        while found.expanded < _LEAST_GROWTH * last or found.stop != records.EXHAUSTED:
            if within(most, 1.0, least, is_whole, 0):  # the very next f is over the budget
                break
            found = yield Request(least + leap if most == math.inf else (least + most) / 2, _MOST_GROWTH * last)
            least, most = (
                (found.least_pruned, most) if found.stop == records.EXHAUSTED else (least, found.most_expanded)
            )
            leap *= 2
        last = max(_LEAST_GROWTH * last, found.expanded if found.stop == records.EXHAUSTED else 0)


def _sampled(bound: float, last: Pass, least_rows: int) -> Request:
    nodes = 2 * (last.expanded + last.generated)
    rows = min(max(nodes // _NODES_PER_ROW, least_rows), MOST_ROWS)
    return Request(bound, stride=1 + nodes // rows, rows=rows)
