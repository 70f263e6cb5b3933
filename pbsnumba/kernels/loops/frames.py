"""The stack of a depth-first search, and the three ways to lay a block's children on it.

Each `expand` returns the new top of the stack, the number of children generated, and the least f that was over the
bound. To find that in vector instructions, an f is turned into its excess: its bits, less those of the first cost over
the bound. One that is within the bound is then negative or, unsigned, huge.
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
    store_word,
)
from pbsnumba.kernels.contract import ILLEGAL, LANE_MOVES, LANE_WORDS, Rules
from pbsnumba.kernels.loops import trail
from pbsnumba.kernels.loops.pathmax import lift_by_children
from pbsnumba.kernels.states import copy_state
from pbsnumba.kernels.structures import FIRST_LENGTH, Groups, state_type, zeros

LEVEL = np.dtype([("next", "i8"), ("end", "i8"), ("expanded", "i8"), *trail.LEVEL_FIELDS])
BLOCK_CHILDREN = 2048  # at most; they should stay in the cache
LANE_BLOCK = 256
LANE_CELLS = LANE_MOVES * LANE_BLOCK
_LANE_WORDS = LANE_CELLS * LANE_WORDS

_MASK_BITS = 62
_EACH_FIELD = 0x0001_0001_0001_0001
# For each set of moves: where their children lie among the lanes, as four 16-bit fields, and how many they are.
_MOVES_IN = [[move for move in range(LANE_MOVES) if mask >> move & 1] for mask in range(1 << LANE_MOVES)]
_CELLS = np.array([sum(move * LANE_BLOCK << 16 * at for at, move in enumerate(moves)) for moves in _MOVES_IN])
_COUNTS = np.array([len(moves) for moves in _MOVES_IN])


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

    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float
    ) -> tuple[int, int, float]:
        words, end, generated, least = len(goal), top, 0, math.inf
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
                    wanted, legal, nearest = _screen(
                        rules, state, goal, g, h, last, base, min(tries - base, _MASK_BITS), bound
                    )
                    generated, least = generated + legal, min(least, nearest)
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
def _screen(
    rules: Rules, state: Array, goal: Array, g: float, h: float, last: int, base: int, count: int, bound: float
) -> tuple[int, int, float]:
    """Find some children's f before any is built, in vector instructions. Return a bit for each within the bound."""
    over, wanted, legal = bits_of(bound) + 1, 0, 0
    least = np.uint64(bits_of(math.inf) - over)
    for bit in range(count):
        move = signed(np.uint32(base) + np.uint64(bit))
        f = g + rules.cost(state, move) + rules.child_heuristic(state, h, move, state, goal)
        is_legal = rules.allows(state, last, move)
        excess = bits_of(f if is_legal else math.inf) - over
        wanted, legal, least = wanted | signed(excess < 0) << bit, legal + is_legal, min(least, np.uint64(excess))
    return wanted, legal, float_of(signed(least) + over)


@inlined
def _try_move(
    rules: Rules,
    parent: tuple[Array, float, float, int],
    goal: Array,
    move: int,
    tries: int,
    over: int,
    lanes: tuple[Array, Array, Array],
    lane: int,
    found: tuple[int, int, np.uint64],
) -> tuple[int, int, np.uint64]:
    """Write a child in the lanes. `found` is a bit for each kept move, the number of legal ones, the least excess."""
    if move >= tries:
        return found
    (state, g, h, last), (lane_states, lane_g, lane_h), (mask, legal, nearest) = parent, lanes, found
    child, is_legal = scratch(LANE_WORDS)[: len(state)], signed(rules.allows(state, last, move))
    copy_state(state, child, len(state))
    rules.apply(state, move, child)
    child_g, child_h = g + rules.cost(state, move), rules.child_heuristic(state, h, move, child, goal)
    excess, cell = bits_of(child_g + child_h) - over, np.uint64(move * LANE_BLOCK + lane)
    lane_g[cell], lane_h[cell] = bits_of(child_g), bits_of(child_h)
    for word in range(len(state)):
        lane_states[np.uint64(word * LANE_CELLS) + cell] = child[word]
    nearest = min(nearest, np.uint64(excess | (is_legal - 1)))
    return mask | (signed(excess < 0) & is_legal) << move, legal + is_legal, nearest


@inlined_methods
class LaneFrames(Frames):
    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float
    ) -> tuple[int, int, float]:
        """Make every move on every node, legal or not, in vector instructions; then gather the children that count.

        Nothing here branches on a state.
        """
        lanes = scratch(_LANE_WORDS), scratch(LANE_CELLS), scratch(LANE_CELLS)
        masks, excesses, cells = scratch(LANE_BLOCK), scratch(LANE_BLOCK), scratch(LANE_CELLS).view(np.uint16)
        words, over, generated = len(goal), bits_of(bound) + 1, 0
        state = scratch(LANE_WORDS)[:words]
        for lane in range(count):
            node = np.uint64(first + lane)
            self.load(node, state)
            parent, found = (state, self.g[node], self.h[node], self.last(node)), (0, 0, np.uint64(2**63))
            tries = rules.candidates(state, self.last(node), self.moves)
            # Only a loop with none inside it is vectorised, and the compiler does not unroll a long one.
            found = _try_move(rules, parent, goal, signed(0), tries, over, lanes, lane, found)
            found = _try_move(rules, parent, goal, signed(1), tries, over, lanes, lane, found)
            found = _try_move(rules, parent, goal, signed(2), tries, over, lanes, lane, found)
            found = _try_move(rules, parent, goal, signed(3), tries, over, lanes, lane, found)
            masks[np.uint64(lane)], excesses[np.uint64(lane)] = found[0], signed(found[2])
            generated += found[1]
        lane_states, lane_g, lane_h = lanes
        least = np.uint64(bits_of(math.inf) - over)
        for lane in range(count):  # in the loop above, this would keep it from being vectorised
            least = min(least, np.uint64(excesses[np.uint64(lane)]))
        kept = 0
        for lane in range(count):
            moves = np.uint64(masks[np.uint64(lane)])
            store_word(cells, kept, _CELLS[moves] + lane * _EACH_FIELD)
            kept += _COUNTS[moves]
        for number in range(kept):
            cell, node = np.uint64(cells[np.uint64(number)]), np.uint64(top + number)
            self.g[node], self.h[node] = float_of(lane_g[cell]), float_of(lane_h[cell])
            for word in range(words):
                self.states[np.uint64(signed(node) * words + word)] = lane_states[np.uint64(word * LANE_CELLS) + cell]
            self.links[node] = (first + signed(cell % np.uint64(LANE_BLOCK))) << 16 | signed(
                cell // np.uint64(LANE_BLOCK)
            )
        return top + kept, generated, float_of(signed(least) + over)


@inlined_methods
class StagedFrames(Frames):
    def expand(
        self, rules: Rules, task: np.void, goal: Array, first: int, count: int, top: int, bound: float
    ) -> tuple[int, int, float]:
        """Look up the first part of every child's h; build those still within the bound; then look up their second.

        Look-ups have loops to themselves, so short that dozens are on their way from memory at once.
        """
        words, state = len(goal), scratch()[: len(goal)]
        keys, found = scratch(BLOCK_CHILDREN), scratch(BLOCK_CHILDREN).view(np.float64)
        over, generated, kept, end = bits_of(bound) + 1, 0, top, top
        least = np.uint64(bits_of(math.inf) - over)
        for lane in range(count):
            self.load(np.uint64(first + lane), state)
            keys[lane] = rules.child_entries(state)
        for lane in range(count):
            self.load(np.uint64(first + lane), state)
            g, last, wanted = self.g[np.uint64(first + lane)], self.last(np.uint64(first + lane)), 0
            word = keys[lane]
            for move in range(rules.candidates(state, last, self.moves)):
                is_legal, f = rules.allows(state, last, move), g + rules.cost(state, move)
                excess = bits_of(f + rules.first_h(word, move) if is_legal else math.inf) - over
                wanted, generated = wanted | signed(excess < 0) << move, generated + is_legal
                least = min(least, np.uint64(excess))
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
            node = np.uint64(top + cell)
            g, h = self.g[node], max(self.h[node], found[cell])
            self.load(node, state)
            copy_state(state, self.states[np.uint64(end * words) :], words)
            self.note(np.uint64(end), g, h, signed(self.parent(node)), self.last(node))
            excess = bits_of(g + h) - over
            end, least = end + (excess < 0), min(least, np.uint64(excess))
        return end, generated, float_of(signed(least) + over)
