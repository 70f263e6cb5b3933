"""What a guide learns from: starts that random walks reach, and the nodes of beams from there."""

import math

import numpy as np

from pbsnumba.kernels.compiling import Array, scratch, signed
from pbsnumba.kernels.compiling.vectors import store
from pbsnumba.kernels.contract import ILLEGAL, NO_MOVE, Rules
from pbsnumba.kernels.learning.network import PLACES, Encoding
from pbsnumba.kernels.loops.layers import NO_PARENT
from pbsnumba.kernels.loops.paths import cheapest_move
from pbsnumba.kernels.states import copy_state

_TRUST = 0.97  # in the value that a node's children give it, over the network's own
_MULTIPLIER = np.uint64(6364136223846793005)  # of Knuth's congruential generator
_TRIES = 8  # of a random move, before all are tried in turn


def walk(rules: Rules, states: Array, lengths: Array, seed: np.uint64, moves: Array) -> int:
    """Move each state on by random moves. A walk turns back only at a dead end."""
    before = scratch()[: states.shape[1]]
    for index in range(len(states)):
        state, last = states[index], NO_MOVE
        for _ in range(lengths[index]):
            count, move, place = signed(rules.candidates(state, last, moves)), ILLEGAL, 0
            for attempt in range(count + _TRIES if count else 0):
                seed = seed * _MULTIPLIER + np.uint64(1)
                place = signed(seed >> np.uint64(32)) * count >> 32 if attempt < _TRIES else (place + 1) % count
                move = rules.candidate(state, last, moves, place)
                if move != ILLEGAL:
                    break
            last = NO_MOVE if move == ILLEGAL else move
            if move != ILLEGAL:
                copy_state(state, before, len(state))
                rules.apply(before, move, state)
    return 0


def label(
    rules: Rules, kept: Array, states: Array, picks: Array, encoding: Encoding, row: Array, inputs: Array, moves: Array
) -> int:
    """Back each node's label up to its parent, and write the inputs of the picked nodes.

    A search does not generate a node's parent again, but the way back counts for its label. Without it, a node that is
    best left that way gets too high a label, and all values drift upward. `row` may end with the goal.
    """
    for index in range(len(kept) - 1, -1, -1):
        node = kept[index]
        if node["label"] == math.inf:
            node["label"] = node["value"]
        if node["parent"] == NO_PARENT:
            continue
        parent = kept[node["parent"]]
        if parent["parent"] != NO_PARENT and parent["value"] + node["step_cost"] < node["label"]:  # a root has no value
            back = cheapest_move(rules, states[index], states[node["parent"]], moves)
            if back != NO_MOVE:
                node["label"] = min(node["label"], rules.cost(states[index], back) + parent["value"])
        value = _TRUST * node["label"] + (1 - _TRUST) * node["value"]
        parent["label"] = min(parent["label"], node["step_cost"] + value)
    for index in range(len(picks)):
        rules.unpack(states[picks[index]], row)
        for place in range(0, len(row), PLACES):
            store(inputs[index], place, encoding.inputs_of(row, place))
    return 0
