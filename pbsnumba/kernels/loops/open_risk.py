"""The open-based condition (Stern, Dreiman and Valenzano, section 4.3): a running sum over Open.

A node refutes U if (1 + ε) × (g + h*) < U. Its risk is −log(1 − P), where P is the chance of that, and the condition
holds when the risks of all open nodes add up to at most −log(1 − δ). Risks are whole numbers of a small unit, so the
sum never drifts; and P = 1 has a finite risk above any budget, so log 0 never enters it.

U only falls, so a node without risk never gains any, and is not kept.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.bounds import count_below
from pbsnumba.kernels.compiling import Array, inlined_methods, signed
from pbsnumba.kernels.structures import zeros

UNITS = 2**24  # in a risk of 1
SURE_RISK = 64 * UNITS  # −log(1 − δ) is below 37 for every float δ < 1

MEMBER = np.dtype([("g", "f8"), ("h", "f8"), ("node", "u4"), ("risk", "u4")])
COUNTERS = np.dtype([("target", "f8"), ("sum", "i8"), ("count", "i8"), ("uncounted", "i8")])

_CHORE_SIZE = 2**16


@inlined_methods
class Risks(NamedTuple):
    """What was learned: for each bin of h, the sampled values of h*/h."""

    tops: Array  # the greatest h of each bin but the last
    firsts: Array  # where each bin begins in `ratios`, and where the last ends
    ratios: Array  # sorted within each bin
    risks: Array  # for each of `ratios`, the risk if it and those before it in its bin refute
    budget: int

    def of(self, g: float, h: float, target: float) -> int:
        """Return the risk that g + h* < target."""
        if g + h >= target:
            return 0
        if h <= 0 or target == math.inf:
            return SURE_RISK
        group = count_below(self.tops, 0, len(self.tops), h)
        end = count_below(self.ratios, self.firsts[group], self.firsts[group + 1], (target - g) / h)
        return self.risks[end - 1] if end > self.firsts[group] else 0


@inlined_methods
class OpenRisk(NamedTuple):
    members: Array
    place_of: Array  # by node; it means something only if the member there is that node
    counters: Array
    risks: Any = None  # each search brings its own

    @staticmethod
    def new() -> OpenRisk:
        return OpenRisk(members=zeros(MEMBER), place_of=zeros("u4"), counters=zeros(COUNTERS, 1))

    def clear(self, target: float) -> None:
        counters = self.counters[0]
        counters["target"], counters["sum"], counters["count"], counters["uncounted"] = target, 0, 0, 0

    def make_room(self, node: int) -> int:
        if node >= len(self.place_of):
            return signals.full(self.place_of)
        return signals.full(self.members) if self.counters[0]["count"] == len(self.members) else signals.OK

    def enter(self, node: int, g: float, h: float) -> None:
        """Count a node that is new to Open, or has a lower g."""
        self.leave(node)
        counters = self.counters[0]
        risk = self.risks.of(g, h, counters["target"])
        if risk:
            member = self.members[counters["count"]]
            member["g"], member["h"], member["node"], member["risk"] = g, h, node, risk
            self.place_of[node] = counters["count"]
            counters["count"] += 1
            counters["sum"] += risk

    def leave(self, node: int) -> None:
        counters, place = self.counters[0], signed(self.place_of[node])
        if place < counters["count"] and self.members[place]["node"] == node:
            counters["sum"] -= self.members[place]["risk"]
            counters["count"] -= 1
            self.members[place] = self.members[counters["count"]]
            self.place_of[self.members[place]["node"]] = place

    def aim_at(self, target: float) -> None:
        """Set U / (1 + ε). `recount` must follow."""
        self.counters[0]["target"], self.counters[0]["uncounted"] = target, self.counters[0]["count"]

    def recount(self) -> bool:
        """Do a bounded share of recomputing the risks, and return whether any are left."""
        counters = self.counters[0]
        for _ in range(min(counters["uncounted"], _CHORE_SIZE)):
            counters["uncounted"] -= 1  # from the end, as `leave` fills a hole from there
            member = self.members[counters["uncounted"]]
            self.enter(signed(member["node"]), member["g"], member["h"])
        return counters["uncounted"] > 0

    def are_unlikely(self) -> bool:
        return self.counters[0]["sum"] <= self.risks.budget
