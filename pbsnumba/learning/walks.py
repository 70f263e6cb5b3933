"""Random walks, and the inputs that a network needs for the states that they reach."""

from collections.abc import Sequence

import numpy as np

from pbsnumba.domains.problem import Problem, Space
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.kernels.learning import examples
from pbsnumba.search import compiled
from pbsnumba.search.learned_guide import Inputs

_SEEN_STATES = 4000
_LONGEST_WALK = 300
_MOST_INPUTS = 2**14
_FEWEST_VALUES, _MOST_VALUES = 4, 128  # that a place tells apart


def walked(space: Space, states: Array, lengths: Array, random: np.random.Generator) -> Array:
    """Return where random walks of these lengths lead from the states."""
    ends, moves = np.array(states), np.zeros(space.traits.max_moves, np.uint16)
    arguments = for_this_thread(space.rules), ends, lengths, random.integers(2**63, dtype=np.uint64), moves
    compiled.call(
        compiled.load((examples.walk, space.rules_type), examples.walk, arguments, lambda: None), arguments, space
    )
    return ends


def inputs_for(problems: Sequence[Problem], random: np.random.Generator) -> Inputs:
    """Each place gets an input for each value in its range, or for each run of values if there are many."""
    first, count = problems[0].space, _SEEN_STATES // len(problems) + 1
    if lengths := {problem.space.row_length for problem in problems} - {first.row_length}:
        raise InputError(f"a guide needs states of one length, but these have {first.row_length} and {min(lengths)}")
    goals = np.array([problem.goal[: first.row_length] for problem in problems])
    rows = [goals]
    for problem in problems:
        starts, steps = np.tile(problem.packed_start, (count, 1)), random.integers(_LONGEST_WALK, size=count)
        rows.append(problem.space.rows(walked(problem.space, starts, steps, random)))
    seen = np.concatenate(rows).astype(np.int32).astype(np.int64)  # a kernel reads 32 bits of each
    copies = 1 if (goals == goals[0]).all() else 2
    least, spans = np.tile(seen.min(axis=0), copies), np.tile(np.ptp(seen, axis=0), copies)
    values = min(max(_MOST_INPUTS // len(spans), _FEWEST_VALUES), _MOST_VALUES)
    shift = np.array([(span // values).bit_length() for span in spans.tolist()])
    return Inputs(first.domain, first.row_length, least, shift, spans >> shift)


def usual_move_cost(problems: Sequence[Problem]) -> float:
    costs = [cost for problem in problems[:4] for *_, cost in problem.successors(problem.start_state) if cost > 0]
    return float(np.mean(costs)) if costs else 1.0
