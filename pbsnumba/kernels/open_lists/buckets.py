"""Open for whole costs: a row for each f that is in use, and in each row a stack for each h.

It serves the priorities that prefer the least h within a row, so only the rows need ranking. That is a heap of a few
hundred entries however many nodes there are, and the least f comes free. A row's rank may be too good; it is put right
at the top.

A spot is a row's number; row 0 is never used.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, inlined, lowest_bit, prefetch, signed
from pbsnumba.kernels.open_lists.contract import open_list
from pbsnumba.kernels.open_lists.order import BY_F, Estimates, plain_priority
from pbsnumba.kernels.structures import FIRST_LENGTH, Groups, zeros

F_LIMIT = 2**24
BUCKET_LIMIT = 2**24

LINK = np.dtype([("item", "u4"), ("next", "u4")])
# `first`, `least` and `most` are places in `heads`: the row's h = 0, and bounds on the stacks that hold anything.
ROW = np.dtype([("priority", "f8")] + [(name, "u4") for name in ("f", "first", "least", "most", "ranked_h", "rank")])
COUNTERS = np.dtype(
    [
        (name, "u4")
        for name in ("width", "least_f", "most_f", "live", "rows_used", "free_row", "links_used", "free_link")
    ]
)

_ONE = np.uint64(1)


@inlined
def _precedes(row: np.void, other: np.void) -> bool:
    if row["priority"] != other["priority"]:
        return row["priority"] < other["priority"]
    return row["ranked_h"] < other["ranked_h"] or (row["ranked_h"] == other["ranked_h"] and row["f"] < other["f"])


@inlined
def _rise(rows: Array, ranking: Array, number: np.uint32) -> None:
    rank = rows[number]["rank"]
    while rank > 1:
        above = ranking[np.uint32(rank >> 1)]
        if not _precedes(rows[number], rows[above]):
            break
        ranking[rank], rows[above]["rank"] = above, rank
        rank = np.uint32(rank >> 1)
    ranking[rank], rows[number]["rank"] = number, rank


@inlined
def _sink_from_top(rows: Array, ranking: Array, live: int, number: np.uint32) -> None:
    rank = np.uint32(1)
    while 2 * rank <= live:
        below = np.uint32(2 * rank)
        if below < live and _precedes(rows[ranking[below + 1]], rows[ranking[below]]):
            below = np.uint32(below + 1)
        if not _precedes(rows[ranking[below]], rows[number]):
            break
        ranking[rank] = ranking[below]
        rows[ranking[rank]]["rank"] = rank
        rank = below
    ranking[rank], rows[number]["rank"] = number, rank


@inlined
def _rerank(row: np.void, order: np.void) -> None:
    row["ranked_h"] = row["least"] - row["first"]
    row["priority"] = plain_priority(order, np.float64(row["f"]), np.float64(row["ranked_h"]))


@inlined
def _seek(row: np.void, filled: Array) -> bool:
    """Move the row's `least` up to its first stack that holds anything. Return whether there is one."""
    place = signed(row["least"])
    while place <= row["most"]:
        word = filled[place >> 6] >> np.uint64(place & 63)
        if word:
            row["least"] = place + lowest_bit(word)
            return True
        place = (place | 63) + 1
    row["least"] = row["most"] + 1
    return False


@open_list
class Buckets(NamedTuple):
    row_of: Array  # by f
    rows: Array
    ranking: Array  # a binary heap of row numbers, from place 1
    heads: Array  # the top link of each stack; it means something only where `filled` has a bit
    filled: Array
    links: Array  # link 0 ends a stack
    counters: Array

    @staticmethod
    def new() -> Buckets:
        return Buckets(
            row_of=zeros("u4"),
            rows=zeros(ROW),
            ranking=zeros("u4"),
            heads=zeros("u4"),
            filled=zeros("u8", FIRST_LENGTH // 64),
            links=zeros(LINK),
            counters=zeros(COUNTERS, 1),
        )

    def growing_together(self) -> Groups:
        return [(self.rows, self.ranking), (self.heads, self.filled)]

    def clear(self, order: np.void) -> None:
        counters = self.counters[0]
        for number in range(1, counters["rows_used"] + 1):
            if self.row_of[self.rows[number]["f"]] == number:
                self.release(np.uint32(number))
        counters["width"], counters["least_f"], counters["most_f"] = (order["max_h"] | 63) + 1, F_LIMIT, 0
        counters["rows_used"] = counters["free_row"] = counters["links_used"] = counters["free_link"] = 0

    def release(self, number: np.uint32) -> None:
        counters, row = self.counters[0], self.rows[number]
        for word in range(row["least"] >> 6, (row["most"] >> 6) + 1):
            self.filled[word] = 0
        self.row_of[row["f"]] = 0
        row["rank"], counters["free_row"] = counters["free_row"], number
        counters["live"] -= 1

    def push(self, order: np.void, item: int, f: float, h: float, estimates: Estimates) -> int:
        counters = self.counters[0]
        if f >= len(self.row_of) or h >= counters["width"]:
            return signals.TOO_SPREAD if f >= F_LIMIT or h >= counters["width"] else signals.full(self.row_of)
        link = counters["free_link"]
        if link == 0 and counters["links_used"] + 1 >= len(self.links):
            return signals.full(self.links)
        whole_f, whole_h = np.uint32(signed(f)), np.uint32(signed(h))
        number = self.row_of[whole_f]
        if number == 0:
            number = counters["free_row"] or np.uint32(counters["rows_used"] + 1)
            end = signed(number) * counters["width"]
            if end > len(self.heads):
                return signals.TOO_SPREAD if end > BUCKET_LIMIT else signals.full(self.heads)
            if number >= len(self.rows):
                return signals.full(self.rows)
            row = self.rows[number]
            counters["free_row"] = row["rank"] if counters["free_row"] else 0
            counters["rows_used"] = max(counters["rows_used"], number)
            counters["live"] += 1
            counters["most_f"] = max(counters["most_f"], whole_f)
            self.row_of[whole_f] = number
            row["f"], row["first"], row["least"] = whole_f, end - counters["width"], end
            row["most"], row["ranked_h"], row["rank"] = row["first"], counters["width"], counters["live"]
        if link == 0:
            link = np.uint32(counters["links_used"] + 1)
            counters["links_used"] = link
        else:
            counters["free_link"] = self.links[link]["next"]

        row = self.rows[number]
        place = np.uint32(row["first"] + whole_h)
        word, bit = self.filled[place >> 6], np.uint64(place & 63)
        self.links[link]["item"] = item
        self.links[link]["next"] = self.heads[place] * ((word >> bit) & _ONE)
        self.heads[place], self.filled[place >> 6] = link, word | (_ONE << bit)
        row["least"], row["most"] = min(row["least"], place), max(row["most"], place)
        counters["least_f"] = min(counters["least_f"], whole_f)
        if order["priority"] != BY_F and whole_h < row["ranked_h"]:
            _rerank(row, order)
            _rise(self.rows, self.ranking, number)
        return signals.OK

    def lowest(self, order: np.void, nodes: Array) -> int:
        counters = self.counters[0]
        f = counters["least_f"]
        while f <= counters["most_f"]:
            number = self.row_of[f]
            if number:
                if _seek(self.rows[number], self.filled):
                    counters["least_f"] = f
                    return signed(number)
                if order["priority"] == BY_F:  # otherwise it is ranked, and `best` releases it
                    self.release(number)
            f = np.uint32(f + 1)
        return 0

    def best(self, order: np.void, lowest: int, nodes: Array) -> int:
        if order["priority"] == BY_F:
            return lowest
        while True:
            number = self.ranking[1]
            row = self.rows[number]
            if not _seek(row, self.filled):
                last = self.ranking[self.counters[0]["live"]]
                self.release(number)
                number = last
            elif row["least"] - row["first"] == row["ranked_h"]:
                return signed(number)
            else:
                _rerank(row, order)
            _sink_from_top(self.rows, self.ranking, self.counters[0]["live"], number)

    def item(self, spot: int) -> int:
        return signed(self.links[self.heads[self.rows[spot]["least"]]]["item"])

    def f(self, spot: int) -> float:
        return np.float64(self.rows[spot]["f"])

    def h(self, spot: int, g: float) -> float:
        return np.float64(signed(self.rows[spot]["least"]) - signed(self.rows[spot]["first"]))

    def remove(self, spot: int) -> bool:
        counters, place = self.counters[0], self.rows[spot]["least"]
        link = self.heads[place]
        below = self.links[link]["next"]
        self.heads[place] = below
        prefetch(self.links, self.links[below]["next"])
        self.links[link]["next"], counters["free_link"] = counters["free_link"], link
        self.filled[place >> 6] ^= np.uint64(below == 0) << np.uint64(place & 63)
        return below != 0

    def reorder(self, order: np.void, cutoff: float, nodes: Array) -> bool:
        kept = 0
        for rank in range(1, self.counters[0]["live"] + 1):
            number = self.ranking[rank]
            row = self.rows[number]
            if row["f"] < cutoff and _seek(row, self.filled):
                kept = kept + 1
                row["rank"] = kept
                _rerank(row, order)
                _rise(self.rows, self.ranking, number)
            else:
                self.release(number)
        return True
