"""A beam's layer, its children, and how the best of those are picked without a heap or a full sort.

The children that have not been taken lie in `order`, in *groups*: no key in a group is above any key in the next.
A group is split, by counting its keys into buckets, only when part of it is wanted.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array, inlined_methods, signed
from pbsnumba.kernels.structures import Groups, state_type, zeros

NO_PARENT = 2**32 - 1

# `value` is the guide's. Only learning reads that and the fields after it; `label` is the cost to go, by the children.
KEPT = np.dtype(
    [("g", "f8"), ("h", "f8"), ("node", "u4"), ("move", "u4"), ("parent", "u4")]
    + [(name, "f4") for name in ("value", "step_cost", "label")],
    align=True,
)
CHILD = np.dtype([("g", "f8"), ("h", "f8"), ("parent", "u4"), ("move", "u4"), ("value", "f4"), ("is_goal", "u4")])
COUNTERS = np.dtype(
    [(name, "i8") for name in ("step", "width", "width_now", "depth", "most_depth")]
    + [(name, "i8") for name in ("first", "end", "next", "counted", "share_end", "new_end")]  # places in `kept`
    + [(name, "i8") for name in ("children", "taken", "ready", "alike_end")]  # places in `order`
    + [(name, "i8") for name in ("generated", "goals")]
    + [("start_value", "f8")]
)

_MOST_BUCKETS = 1024


@inlined_methods
class Layers(NamedTuple):
    kept: Array  # the layer is from `first` to `end`, and the next grows from there to `new_end`
    states: Array
    children: Array
    keys: Array  # by child; the least is the best
    order: Array  # numbers of children
    spare: Array
    group_ends: Array  # by the place in `order` at which a group begins
    buckets: Array
    counters: Array

    @staticmethod
    def new(words: int) -> Layers:
        return Layers(
            kept=zeros(KEPT),
            states=zeros(state_type(words)),
            children=zeros(CHILD),
            keys=zeros("f8"),
            order=zeros("u4"),
            spare=zeros("u4"),
            group_ends=zeros("u4"),
            buckets=zeros("u4", _MOST_BUCKETS),
            counters=zeros(COUNTERS, 1),
        )

    def growing_together(self) -> Groups:
        return [(self.kept, self.states), (self.children, self.keys, self.order, self.spare, self.group_ends)]

    def line_up(self) -> None:
        """Make one group of all the children."""
        counters = self.counters[0]
        for place in range(counters["children"]):
            self.order[np.uint64(place)] = place
        self.group_ends[0] = counters["children"]
        counters["taken"] = counters["ready"] = counters["alike_end"] = 0

    def bring_forward(self, wanted: int) -> None:
        """Make the best `wanted` children that are left `ready`. Ties go to the lesser f, then to the first."""
        counters = self.counters[0]
        cut = min(counters["taken"] + wanted, counters["children"])
        while counters["ready"] < cut:
            first = counters["ready"]
            end = signed(self.group_ends[first])
            if end <= cut:
                counters["ready"] = end
            elif end == counters["alike_end"]:
                self.group_ends[cut], counters["ready"] = end, cut
            elif not self.split(first, end, cut) and not self.key_by_f(first, end):
                counters["alike_end"] = end

    def key_by_f(self, first: int, end: int) -> bool:
        """Give a group of equal keys new ones. Return whether they differ."""
        differ, some = False, self.children[self.order[first]]
        for place in range(first, end):
            number = self.order[np.uint64(place)]
            self.keys[number] = self.children[number]["g"] + self.children[number]["h"]
            differ |= self.keys[number] != some["g"] + some["h"]
        return differ

    def split(self, first: int, end: int, cut: int) -> bool:
        """Split a group, or return False if its keys are all equal.

        The buckets that end before `cut` stay one group, in their old order. So relatives stay side by side in the next
        layer, where a network has few inputs to change from one to the next.
        """
        least, most = math.inf, -math.inf
        for place in range(first, end):
            key = self.keys[self.order[np.uint64(place)]]
            least, most = min(least, key), max(most, key)
        if least == most:
            return False
        count = min((end - first) // 2 + 2, _MOST_BUCKETS)
        scale = (count - 0.5) / max(most - least, 1e-300)
        for bucket in range(count):
            self.buckets[np.uint64(bucket)] = 0
        for place in range(first, end):
            number = self.spare[np.uint64(place)] = self.order[np.uint64(place)]
            self.buckets[np.uint64(signed((self.keys[number] - least) * scale))] += 1
        if self.buckets[0] == end - first:  # they differ by next to nothing
            return False
        begin, merged = first, 0  # each bucket's size gives way to the place where it begins
        for bucket in range(count):
            size = signed(self.buckets[np.uint64(bucket)])
            if begin + size <= cut:
                merged, self.buckets[np.uint64(bucket)], self.group_ends[first] = bucket, first, begin + size
            else:
                self.buckets[np.uint64(bucket)], self.group_ends[np.uint64(begin)] = begin, begin + size
            begin += size
        for place in range(first, end):
            number = self.spare[np.uint64(place)]
            target = np.uint64(max(signed((self.keys[number] - least) * scale), merged))
            self.order[self.buckets[target]] = number
            self.buckets[target] += 1
        return True
