"""Open for whole costs in the order of f alone: a stack for each f, so ties go to the newest node.

Ties change the expansions only at the last f. But the newest node lies beside the one just expanded, so on a map the
processor finds its data in the cache and guesses its branches. A spot is f + 1.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, seldom, signed
from pbsnumba.kernels.open_lists.buckets import F_LIMIT, LINK
from pbsnumba.kernels.open_lists.contract import open_list
from pbsnumba.kernels.open_lists.order import Estimates
from pbsnumba.kernels.structures import zeros

COUNTERS = np.dtype([("least_f", "u4"), ("most_f", "u4"), ("links_used", "u4")])


@open_list
class Stacks(NamedTuple):
    tops: Array  # by f, the top link itself, which saves a pop one wait; a `next` of 0 marks an empty stack
    links: Array
    counters: Array

    @staticmethod
    def new() -> Stacks:
        return Stacks(tops=zeros(LINK), links=zeros(LINK), counters=zeros(COUNTERS, 1))

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        for f in range(counters["least_f"], counters["most_f"] + 1):
            self.tops[f]["next"] = 0
        counters["least_f"], counters["most_f"], counters["links_used"] = 0, 0, 0

    def reads_nodes(self) -> bool:
        return False

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters = self.counters[0]
        link, place = np.uint32(counters["links_used"] + 1), counters["least_f"]
        if seldom(link >= len(self.links)):
            return signals.full(self.links)
        if f != place:  # a branch, so that the usual push need not wait for f to be worked out
            if seldom(f >= len(self.tops)):
                return signals.TOO_SPREAD if f >= F_LIMIT else signals.full(self.tops)
            place = np.uint32(signed(f))
            counters["least_f"], counters["most_f"] = min(counters["least_f"], place), max(counters["most_f"], place)
        top = self.tops[place]
        self.links[link]["item"], self.links[link]["next"] = top["item"], top["next"]
        top["item"], top["next"], counters["links_used"] = item, link, link
        return signals.OK

    def lowest(self, order: np.void, nodes: Array) -> int:
        counters = self.counters[0]
        while not self.tops[counters["least_f"]]["next"]:
            if counters["least_f"] == counters["most_f"]:
                return 0
            counters["least_f"] += 1
        return signed(counters["least_f"]) + 1

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        return lowest

    def item(self, spot: int) -> int:
        return signed(self.tops[np.uint32(spot - 1)]["item"])

    def f(self, spot: int) -> float:
        return np.float64(spot - 1)

    def h(self, spot: int, g: float) -> float:
        return self.f(spot) - g

    def remove(self, spot: int) -> bool:
        top = self.tops[np.uint32(spot - 1)]
        below = self.links[top["next"]]
        top["item"], top["next"] = below["item"], below["next"]
        return False

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        return True
