"""The pilot: a share of the training problems that chooses what to test on the rest.

It is then left out, so it can compare any number of ladders, and teach a guide, at no cost in confidence.
"""

import bisect
import math
from typing import NamedTuple

from pbsnumba.guarantees.ladders import Ladder
from pbsnumba.guarantees.promise import Promise
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.sample import random_order
from pbsnumba.guarantees.trials import Trials
from pbsnumba.kernels.compiling import Array

LEAST_PILOT = 8

_USUAL_PILOT, _MOST_PILOT = 24, 1000
_PILOT_SHARE = 5  # one problem in so many
_DEARER_START = 30  # times the work of the rung that the pilot picks
_AFFORDABLE = 50_000  # work for a problem, in any case
_HARDEST, _LEAST_FOR_THE_HARDEST = 4, 4e5  # the most for one problem: times its share of a budget; and in any case
_SHARE_FOR_A_START = 0.04  # of the budget, for the first rung on all the problems that test it


class Pick(NamedTuple):
    """The cheapest rung that is likely to pass."""

    ladder: Ladder
    place: int
    floor: int  # rungs below it are too slow
    work: float  # on the pilot


def split(count: int, promise: Promise) -> tuple[Array, Array]:
    """Return the rows of the pilot, which is empty if too few problems can be spared, and those of the rest."""
    order, spared = random_order(count), 0
    if promise.rank(count):
        wanted = min(max(count // _PILOT_SHARE, min(_USUAL_PILOT, count // 2)), _MOST_PILOT)
        rank = promise.rank(max(count - wanted, problems_needed(promise.delta, promise.confidence)))
        # More problems than this rank needs would only make its test harder.
        spared = count - bisect.bisect_left(range(count), rank, key=promise.rank)
    spared *= spared >= LEAST_PILOT
    return order[:spared], order[spared:]


def too_many_on(pilot: Trials, promise: Promise, tested_on: int) -> int:
    return max(1, math.ceil(promise.rank(tested_on) * len(pilot) / tested_on))


def cheapest(candidates: list[Ladder], pilot: Trials, too_many: int, budget: float) -> Pick | None:
    """Return the cheapest rung that has fewer than `too_many` failures, if any keeps to the budget."""
    best, each = None, max(_HARDEST * budget / len(pilot), _LEAST_FOR_THE_HARDEST)
    for ladder in candidates:
        first, end, too_slow = 0, len(ladder), None
        while first < end:  # a bisection, as later rungs tend to fail more and work less
            middle, least_work = (first + end) // 2, best.work if best else budget
            trial = pilot.run(ladder[middle], too_many, least_work, each)
            if trial.failures >= too_many and 2 * trial.unfinished <= trial.failures:
                end = middle
                continue
            first = middle + 1
            if trial.failures >= too_many or (trial.unfinished and trial.work == math.inf):
                too_slow = middle  # it fails at the limits, so a climb from near there would end at once
            elif trial.work < least_work:
                best = Pick(ladder, middle, 0 if too_slow is None else (too_slow + middle + 1) // 2, trial.work)
    return best


def from_a_safe_rung(pick: Pick, pilot: Trials, promise: Promise, tested_on: int, most: float = math.inf) -> Ladder:
    """Return the ladder from some way below the pick: if its first rung fails, it is all lost.

    That rung does no more work on the pilot than `most`.
    """
    margin = 6 + 24 // promise.rank(tested_on)  # the fewer failures a test allows, the less a pilot foresees it
    doubtful, share = too_many_on(pilot, promise, tested_on) // 2 + 1, _SHARE_FOR_A_START * len(pilot) / tested_on
    most = min(most, share * pilot.budget.total, max(_DEARER_START * pick.work, _AFFORDABLE * len(pilot)))
    start = pick.place
    while start > pick.floor:
        lower = max(start - margin, pick.floor)
        while lower < start:
            trial = pilot.run(pick.ladder[lower], budget=most)
            if trial.work < math.inf and trial.unfinished < doubtful:
                break
            lower, margin = (lower + start + 1) // 2, 0
        if lower == start or not margin or trial.failures < doubtful:
            return pick.ladder[lower:]
        start = lower
    return pick.ladder[start:]
