"""Open for a search that has no bound to keep: a stack for each priority, rounded down, and no watch on the least f.

Rounding can break a bound, but a calibrated search is judged by its outcomes alone. As with `Stacks`, the newest node
lies beside the one just expanded, which on a map saves a third of the time. A spot is the rounded priority + 1.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, signed
from pbsnumba.kernels.open_lists.buckets import F_LIMIT
from pbsnumba.kernels.open_lists.contract import UNKNOWN_H, open_list
from pbsnumba.kernels.open_lists.order import Estimates, plain_priority
from pbsnumba.kernels.structures import zeros
from pbsnumba.kernels.tables import CLOSED

LINK = np.dtype([("h", "f8"), ("item", "u4"), ("next", "u4")])
COUNTERS = np.dtype(
    [("ranks_per_cost", "f8"), ("ranks_per_g", "f8")]
    + [(name, "u4") for name in ("least", "most", "popped", "links_used", "is_whole")]
)

_RANKS_PER_MOVE = 2  # with fewer, solutions are worse; with more, the search is slower
_MAX_LEAP = 4096  # finding the next item scans about this many empty stacks at most


@open_list
class Rounded(NamedTuple):
    heads: Array
    links: Array  # link 0 ends a stack
    counters: Array

    @staticmethod
    def new() -> Rounded:
        return Rounded(heads=zeros("u4"), links=zeros(LINK), counters=zeros(COUNTERS, 1))

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        for rank in range(counters["least"], counters["most"] + 1):
            self.heads[rank] = 0
        counters["links_used"], counters["popped"], counters["is_whole"] = 0, F_LIMIT, order["is_whole"]
        self.start_ranking(order)

    def start_ranking(self, order: np.void) -> None:
        counters = self.counters[0]
        counters["least"], counters["most"] = F_LIMIT, 0
        counters["ranks_per_cost"] = _RANKS_PER_MOVE / order["usual_cost"]
        counters["ranks_per_g"] = counters["ranks_per_cost"] / order["weight"]

    def rank(self, order: np.void, f: float, h: float) -> np.uint32:
        """The priority is scaled to be at most f at any weight, so a new weight needs no more room."""
        counters = self.counters[0]
        if order["is_weighted_f"]:
            return np.uint32(signed((f - h) * counters["ranks_per_g"] + h * counters["ranks_per_cost"]))
        return np.uint32(signed(min(plain_priority(order, f, h), f) * counters["ranks_per_cost"]))

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters = self.counters[0]
        link, room = np.uint32(counters["links_used"] + 1), f * counters["ranks_per_cost"] + 2
        if link >= len(self.links):
            return signals.full(self.links)
        if room >= len(self.heads):
            return signals.TOO_SPREAD if room >= F_LIMIT else signals.full(self.heads)
        rank = self.rank(order, f, h)
        if rank > counters["popped"] + _MAX_LEAP:
            return signals.TOO_SPREAD
        counters["links_used"], self.links[link]["item"], self.links[link]["h"] = link, item, h
        self.stack(link, rank)
        return signals.OK

    def stack(self, link: np.uint32, rank: np.uint32) -> None:
        counters = self.counters[0]
        self.links[link]["next"], self.heads[rank] = self.heads[rank], link
        counters["least"], counters["most"] = min(counters["least"], rank), max(counters["most"], rank)

    def lowest(self, order: np.void, nodes: Array) -> int:
        counters = self.counters[0]
        while counters["least"] <= counters["most"]:
            if self.heads[counters["least"]]:
                return signed(counters["least"]) + 1
            counters["least"] += 1
        return 0

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        return lowest

    def item(self, spot: int) -> int:
        return signed(self.links[self.heads[np.uint32(spot - 1)]]["item"])

    def f(self, spot: int) -> float:
        return 0.0  # all that is known of the least f

    def h(self, spot: int, g: float) -> float:
        return self.links[self.heads[np.uint32(spot - 1)]]["h"] if self.counters[0]["is_whole"] else UNKNOWN_H

    def remove(self, spot: int) -> bool:
        self.counters[0]["popped"] = spot - 1
        self.heads[np.uint32(spot - 1)] = self.links[self.heads[np.uint32(spot - 1)]]["next"]
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        """Pour the stacks into one, and deal it out again, which keeps the newest on top."""
        counters, poured = self.counters[0], np.uint32(0)
        for rank in range(counters["least"], counters["most"] + 1):
            while self.heads[rank]:
                link = self.heads[rank]
                self.heads[rank], self.links[link]["next"] = self.links[link]["next"], poured
                poured = link
        self.start_ranking(order)
        while poured:
            link, poured = poured, self.links[poured]["next"]
            node, h = nodes[self.links[link]["item"]], self.links[link]["h"]
            if not node["mark"] & CLOSED:
                self.stack(link, self.rank(order, node["g"] + h, h))
        return True
