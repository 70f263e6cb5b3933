"""The stack of a depth-first search, and how a block's children are laid on it. `lanes.py` has one more way.

Each `expand` is given the least f that has been pruned so far. It returns the new top of the stack, the number of
children generated, and that least f as it is now.
"""

import math
from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import (
    Array,
    bits_of,
    float_of,
    inlined,
    inlined_methods,
    lowest_bit,
    scratch,
    signed,
    vectors,
)
from pbsnumba.kernels.contract import ILLEGAL, Rules
from pbsnumba.kernels.loops import trail
from pbsnumba.kernels.loops.pathmax import lift_by_children
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.structures import FIRST_LENGTH, Groups, state_type, zeros

LEVEL = np.dtype([("next", "i8"), ("end", "i8"), ("expanded", "i8"), *trail.LEVEL_FIELDS])
BLOCK_CHILDREN = 2048  # at most; they should stay in the cache

_MASK_BITS = 62
_SCREEN_LENGTH = 64  # those, in whole vectors


@inlined_methods
class Frames(NamedTuple):
    states: Array  # end to end
    g: Array
    h: Array
    links: Array  # a node's parent, above the 16 bits of the move from it
    levels: Array  # by depth, the nodes that are left of its topmost block of children
    path_moves: Array
    path_states: Array
    moves: Array
    samples: Array
    trail: Array  # its counters

    @staticmethod
    def new(words: int, moves: int, samples: Array) -> Frames:
        return Frames(
            states=zeros("i8", FIRST_LENGTH * words),
            g=zeros("f8"),
            h=zeros("f8"),
            links=zeros("i8"),
            levels=zeros(LEVEL),
            path_moves=zeros("u2"),
            path_states=zeros(state_type(words)),
            moves=zeros("u2", moves),
            samples=samples,
            trail=zeros(trail.COUNTERS, 1),
        )

    def growing_together(self) -> Groups:
        return [(self.g, self.h, self.links, self.states), (self.levels, self.path_moves, self.path_states)]

    def load(self, node: np.uint64, state: Array) -> None:
        for word in range(len(state)):
            state[word] = self.states[node * np.uint64(len(state)) + np.uint64(word)]

    def last(self, node: np.uint64) -> int:
        return self.links[node] & 0xFFFF

    def parent(self, node: np.uint64) -> np.uint64:
        return np.uint64(self.links[node] >> 16)

    def note(self, node: np.uint64, g: float, h: float, parent: int, move: int) -> None:
        self.g[node], self.h[node], self.links[node] = g, h, parent << 16 | move

    def copy(self, node: np.uint64, place: np.uint64, words: int) -> None:
        self.g[place], self.h[place], self.links[place] = self.g[node], self.h[node], self.links[node]
        self.load(node, self.states[np.uint64(signed(place) * words) :][:words])

    def prune(self, first: int, end: int, words: int, bound: float, least: float) -> tuple[int, float]:
        """Drop those of the topmost nodes that are over the bound. Return the new top, and the least pruned f."""
        top = first
        for place in range(first, end):
            f = self.g[np.uint64(place)] + self.h[np.uint64(place)]
            self.copy(np.uint64(place), np.uint64(top), words)
            top, least = top + (f <= bound), min(least, f if f > bound else math.inf)
        return top, least

    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float, least: float
    ) -> tuple[int, int, float]:
        words, end, generated = len(goal), top, 0
        for place in range(first, first + count):
            rules.prefetch_h(self.states[np.uint64(place * words) :][:words], self.last(np.uint64(place)), goal)
        for place in range(first, first + count):
            node, state = np.uint64(place), self.states[np.uint64(place * words) :][:words]
            g, h, last = self.g[node], self.h[node], self.last(node)
            rules.audit_state(state, h, goal, place)
            if task["lifts"]:
                rules.audit_reverses(rules, state, place, self.moves)
                child = self.states[np.uint64(end * words) :][:words]
                lifted_f = g + lift_by_children(rules, state, h, last, child, goal, self.moves)
                if lifted_f > bound:
                    least = min(least, lifted_f)
                    continue
            tries = rules.candidates(state, last, self.moves)
            for base in range(0, tries, _MASK_BITS):
                wanted = (1 << min(tries - base, _MASK_BITS)) - 1
                if rules.defers():
                    most_f = greatest_f_that_matters(bound, least)
                    wanted, legal = _screen(rules, state, goal, g, h, last, base, min(tries - base, _MASK_BITS), most_f)
                    generated += legal
                while wanted:
                    move, wanted = (
                        rules.candidate(state, last, self.moves, base + lowest_bit(wanted)),
                        wanted & (wanted - 1),
                    )
                    if move == ILLEGAL:
                        continue
                    generated, child = generated + (not rules.defers()), self.states[np.uint64(end * words) :][:words]
                    copy_state(state, child, words)
                    rules.apply(state, move, child)
                    child_g, child_h = g + rules.cost(state, move), rules.child_heuristic(state, h, move, child, goal)
                    rules.audit_move(state, h, move, child, child_h, goal)
                    if child_g + child_h > bound:
                        least = min(least, child_g + child_h)
                    elif not (task["checks_cycles"] and trail.is_on_path(self, node, child)):
                        self.note(np.uint64(end), child_g, child_h, place, move)
                        end += 1
        return end, generated, least


@inlined
def greatest_f_that_matters(bound: float, least: float) -> float:
    """A child matters if it is within the bound, or if its f is below the least that has been pruned."""
    return float_of(max(bits_of(bound), bits_of(least) - 1))


@inlined
def _screen(
    rules: Rules, state: Array, goal: Array, g: float, h: float, last: int, base: int, count: int, most_f: float
) -> tuple[int, int]:
    """Find some children's f before any is built, in vector instructions.

    Return a bit for each whose f is at most `most_f`, and the number of legal moves.
    """
    f, wanted, legal = scratch(_SCREEN_LENGTH).view(np.float64), 0, 0
    for bit in range(count):
        move = signed(np.uint32(base) + np.uint64(bit))
        f[np.uint64(bit)] = g + rules.cost(state, move) + rules.child_heuristic(state, h, move, state, goal)
    for bit in range(count):
        legal += rules.allows(state, last, signed(np.uint32(base) + np.uint64(bit)))
    for bit in range(0, count, 8):
        some = vectors.load(f, bit, 8)
        wanted |= vectors.at_most(some, vectors.filled(some, most_f)) << bit
    return wanted & (1 << count) - 1, legal


@inlined_methods
class StagedFrames(Frames):
    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float, least: float
    ) -> tuple[int, int, float]:
        """Look up the first part of every child's h; build those that still matter; then look up their second.

        Look-ups have loops to themselves, so short that dozens are on their way from memory at once.
        """
        words, state = len(goal), scratch()[: len(goal)]
        keys, found = scratch(BLOCK_CHILDREN), scratch(BLOCK_CHILDREN).view(np.float64)
        most_f, generated, kept = greatest_f_that_matters(bound, least), 0, top
        for lane in range(count):
            self.load(np.uint64(first + lane), state)
            keys[lane] = rules.child_entries(state)
        for lane in range(count):
            self.load(np.uint64(first + lane), state)
            g, last, wanted = self.g[np.uint64(first + lane)], self.last(np.uint64(first + lane)), 0
            word = keys[lane]
            for move in range(rules.candidates(state, last, self.moves)):
                is_legal, f = rules.allows(state, last, move), g + rules.cost(state, move)
                is_wanted = (f + rules.first_h(word, move) <= most_f) & is_legal
                wanted, generated = wanted | signed(is_wanted) << move, generated + is_legal
            while wanted:
                move, wanted = lowest_bit(wanted), wanted & (wanted - 1)
                child, h = self.states[np.uint64(kept * words) :][:words], rules.first_h(word, move)
                copy_state(state, child, words)
                rules.apply(state, move, child)
                self.note(np.uint64(kept), g + rules.cost(state, move), h, first + lane, move)
                kept += 1
        for cell in range(kept - top):
            self.load(np.uint64(top + cell), state)
            keys[cell] = rules.second_key(state)
        for cell in range(kept - top):
            found[cell] = rules.second_h(keys[cell])
        for cell in range(kept - top):
            self.h[np.uint64(top + cell)] = max(self.h[np.uint64(top + cell)], found[cell])
        end, least = self.prune(top, kept, words, bound, least)
        return end, generated, least
