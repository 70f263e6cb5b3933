"""How each kind of iterative deepening picks its bounds.

A policy is a generator. It is given h(start), yields the pass that it wants, and is sent what that found. A bound is
raised to the least f that has been pruned, if it is lower.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import census, records
from pbsnumba.kernels.bounds import within
from pbsnumba.search.incremental import Experience
from pbsnumba.search.passes import Pass

_SAMPLED = 9000  # rows in a pass, about: one for an expansion, and one for each child
_LEAST_GROWTH, _MOST_GROWTH = 2, 8  # of bts


class Wish(NamedTuple):
    bound: float
    budget: float = math.inf  # of expansions; past it the pass is given up
    stride: int = 0  # of the census


Policy = Callable[[float, bool], Generator[Wish, Pass, None]]  # from h(start), and whether all costs are whole


def idastar(start_h: float, is_whole: bool) -> Generator[Wish, Pass, None]:
    """Korf 1985: the least f that was pruned."""
    found = yield Wish(start_h)
    while True:
        found = yield Wish(found.least)


def dfstar(start_h: float, is_whole: bool) -> Generator[Wish, Pass, None]:
    """Vempaty, Kumar and Korf 1991: twice the last bound."""
    bound = start_h
    while True:
        found = yield Wish(bound)
        bound = max(2 * bound, found.least)


def idastar_cr(start_h: float, is_whole: bool) -> Generator[Wish, Pass, None]:
    """Sarkar et al. 1991: the bound that lets in as many of the pruned nodes as were just expanded."""
    wish = Wish(start_h, stride=1)
    while True:
        found = yield wish
        rows = np.concatenate(found.samples)
        pruned = rows[
            (rows["child_type"] != census.PARENT) & (rows["child_f"] >= found.least) & (rows["child_f"] < math.inf)
        ]
        order = np.argsort(pruned["child_f"])
        place = int(np.searchsorted(np.cumsum(pruned["weight"][order]), found.expanded))
        bound = float(pruned["child_f"][order[min(place, len(order) - 1)]]) if len(order) else found.least
        wish = Wish(bound, stride=_stride(found))


def idastar_im(start_h: float, is_whole: bool, experience: Experience | None = None) -> Generator[Wish, Pass, None]:
    """Burns and Ruml 2013: the bound at which the incremental model predicts twice the expansions."""
    experience, wish, earlier, root = experience or Experience(), Wish(start_h, stride=1), -math.inf, None
    while True:
        found = yield wish
        rows = np.concatenate(found.samples)
        root = rows[rows["depth"] == 0] if root is None else root
        experience.add(rows[rows["f"] > earlier])
        earlier = wish.bound + (found.least - wish.bound) / 2  # no node lies between the two
        bound = experience.doubling_bound(root, wish.bound, found.least, is_whole)
        wish = Wish(max(bound, found.least), stride=_stride(found))


def bts(start_h: float, is_whole: bool) -> Generator[Wish, Pass, None]:
    """Helmert et al. 2019: gallop, then bisect, for a bound that takes 2 to 8 times the last expansions."""
    least, last = start_h, 0
    while True:
        found = yield Wish(least)
        least, most, leap = found.least, math.inf, 1.0
        while found.expanded < _LEAST_GROWTH * last or found.stop != records.EXHAUSTED:
            if within(most, 1.0, least):  # the very next f is over the budget
                break
            found = yield Wish(least + leap if most == math.inf else (least + most) / 2, _MOST_GROWTH * last)
            least, most = (found.least, most) if found.stop == records.EXHAUSTED else (least, found.most)
            leap *= 2
        last = max(_LEAST_GROWTH * last, found.expanded if found.stop == records.EXHAUSTED else 0)


def _stride(found: Pass) -> int:
    return 1 + 2 * (found.expanded + found.generated) // _SAMPLED


POLICIES: dict[str, Policy] = {
    "idastar": idastar,
    "dfstar": dfstar,
    "idastar-cr": idastar_cr,
    "idastar-im": idastar_im,
    "bts": bts,
}
