"""hmax for many states at once, one in each lane of a vector.

It sweeps over all the steps until no distance falls, as Bellman and Ford do. That needs no queue and no branch on a
state. The steps are in the order in which the start reaches them, so a few sweeps are usually enough.
"""

import numpy as np

from pbsnumba.domains.planning.lists import Index, lengths_of, owners_of
from pbsnumba.domains.planning.relaxation import Relaxation, with_steps
from pbsnumba.kernels.compiling import Array, inlined, vectors
from pbsnumba.kernels.contract import H_BLOCK

LANES = H_BLOCK
UNREACHED_LANE = 2**30

_MOST_SWEEPS = 24  # past which one state at a time is quicker


def fits_lanes(relaxation: Relaxation) -> bool:
    """No distance is above that of a chain through every fact."""
    return int(relaxation.costs.max()) * relaxation.goal < UNREACHED_LANE


def in_sweep_order(relaxation: Relaxation, distances: Array) -> Relaxation:
    """Sort the steps by their distance, given each fact's. Like lengths go together, for the branch predictor."""
    reached_at = np.zeros(len(relaxation.costs), np.int64)
    np.maximum.at(reached_at, owners_of(relaxation.preconditions), distances[relaxation.preconditions.items])
    is_last = relaxation.effects.items[relaxation.effects.firsts[:-1]] == relaxation.goal
    keys = lengths_of(relaxation.effects), relaxation.precondition_counts, reached_at, is_last
    return with_steps(relaxation, np.lexsort(keys))


@inlined
def clear_lanes(relaxation: Relaxation, lanes: Array) -> None:
    """`lanes` has `LANES` distances for each fact."""
    for place in range(len(lanes)):
        lanes[place] = UNREACHED_LANE
    for lane in range(LANES):
        lanes[relaxation.always * LANES + lane] = 0


@inlined
def sweep_until_settled(relaxation: Relaxation, lanes: Array) -> bool:
    """Return whether the distances are final. Sweeps go both ways in turn, as a state may lie past a step."""
    steps = len(relaxation.costs)
    for sweep in range(_MOST_SWEEPS):
        fall = vectors.filled(vectors.load(lanes, 0, LANES), 0)
        for index in range(steps):
            step = np.uint32(steps - 1 - index if sweep % 3 == 2 else index)
            fall = vectors.greater(fall, _take(relaxation, lanes, step))
        if not vectors.differences(fall, vectors.filled(fall, 0)):
            return True
    return False


@inlined
def _take(relaxation: Relaxation, lanes: Array, step: Index) -> vectors.Vector:
    """Return the most by which a distance fell, in each lane."""
    distance = fall = vectors.filled(vectors.load(lanes, 0, LANES), 0)
    for place in relaxation.preconditions.places(step):
        distance = vectors.greater(distance, vectors.load(lanes, relaxation.preconditions.items[place] * LANES, LANES))
    distance = vectors.add(distance, vectors.filled(distance, relaxation.costs[step]))
    for place in relaxation.effects.places(step):
        first = relaxation.effects.items[place] * LANES
        known = vectors.load(lanes, first, LANES)
        fall = vectors.greater(fall, vectors.subtract(known, distance))
        vectors.store(lanes, first, vectors.lesser(known, distance))
    return fall
