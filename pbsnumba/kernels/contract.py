"""What a kernel asks of a domain.

A domain's rules are a NamedTuple of arrays and numbers, decorated with `@rules`, with these methods:

    degree(state)               the moves to try are 0 … degree − 1; a constant is quickest
    allows(state, last, move)   whether the move is legal
    cost(state, move)           finite, and not negative
    apply(state, move, child)   make the move in `child`, which arrives as a copy of `state`
    is_goal(state, goal)        `goal` has a state's width; rules that hold their own goal ignore it
    heuristic(state, goal)      a lower bound on the cost to go: 0 at a goal, and infinity only at a dead end

These are optional:

    unpack(state, row)                            write the state as a user's function sees it, into the first
                                                  `Space.row_length` items of an int64 array; by default, its words
    list_moves(state, last, out)                  in place of `degree` and `allows`, where few of many moves are
                                                  legal: write those into `out`, and return how many there are
    child_heuristic(state, h, move, child, goal)  `heuristic(child, goal)`, found more quickly from the parent's h
    defers()                                      True if moves are many and numbered, and `cost` and `child_heuristic`
                                                  do no harm on any of them and do not read `child`: a child of
                                                  greater f is then built only when its turn comes
    is_unsolvable(state, goal)                    True if no goal can be reached, for a reason such as parity that
                                                  holds from the start. It is asked where a user's heuristic
                                                  replaces `heuristic`, which must be infinite there too
    steps_to_go(state, goal)                      d, the heuristic under unit costs; by default h / the cheapest move
    node_type(state, last)                        a small number that tells the incremental model which nodes are alike
    rank(state), unrank(number, state)            a state's place in an array, if its first word is not that already
    prefetch_h(state, last, goal)                 `prefetch` what the children's h will read, if that is seldom cached
    has_slow_h()                                  True if h takes far longer than a look-up in the node table, and
                                                  `child_heuristic` is no quicker. Such rules also have the next:
    heuristics(states, goal)                      h for at least the first of some states, and at most `H_BLOCK`
    verify(state)                                 raise an error if the rules are at fault there; only `check` asks
    words(count)                                  a state's number of words, if that is a constant
    in_lanes()                                    True if `words` is at most `LANE_WORDS`, the moves are numbered below
                                                  `LANE_MOVES`, and `allows`, `cost`, `apply` and `child_heuristic` do
                                                  not branch on the state and do no harm on any such move: a
                                                  depth-first search then runs them in vector instructions

Rules may jump: a move then stands for many steps. Only the best-first loop runs them. They are decorated with
`@jumping_rules`, and have these in place of `degree` and `allows`:

    jumps()                                True
    moves_toward(state, last, goal, out)   write the moves into `out` in a form of their own, and return their number
    candidate(state, last, out, index)     one of those. It may have any number of bits, but `last` keeps `MOVE_BITS`
    fill_in(states, moves, count)          the last `count` states are a path. Write all its steps from the first place
                                           on, and return its cost and its number of states

Rules that a user wrote are not trusted. A search shows them what it meets, and they raise an error if that contradicts
what they declare:

    audit_state(state, h, goal, number)                    a node that is expanded; `number` varies, for sampling
    audit_move(state, h, move, child, child_h, goal)       a child whose h has been found
    audit_path(states, moves, goal)                        a solution; `moves` has the move into each state
    audit_reverses(other, state, number, out)              a node whose moves the `other` rules are taken to undo
    audit_only_goal(state, goal)                           a node of a search that takes `goal` for the only one
    audit_meeting(backward, states, moves, out, informed)  the path on which the two sides of a search met

If h is the greater of two look-ups in tables too large for the cache, and the space has at most 62 numbered moves and
no cycles to look out for, these let a depth-first search overlap the look-ups, and build only children that pass one:

    child_entries(state)              a word that holds the first look-up of every child
    first_h(child_entries, move)      any finite value, if the move is illegal
    second_key(state), second_h(key)

A state is a fixed number of int64 words, at most `jit.SCRATCH_WORDS`; equal states must have equal words. A move is a
number below `NO_MOVE`. `last` is the move that led to the state, or `NO_MOVE`. Given one, a domain may refuse a move
whose child the state before `last` is itself, or reaches in one move at no greater cost.

Rules only read their arrays, but for those in a field named `scratch`: one writable array, or a tuple of them. Whoever
calls rules passes them through `for_this_thread` first, so each thread writes to a copy of its own. No result may
depend on what an earlier call left there. Rules that wrap others hold them in a field named `inner`, and those may have
scratch too.

One expansion under a slow heuristic may take seconds. So such rules may have a field named `deadline`, after which
`child_heuristic` returns 0. That is admissible, and the search ends at its next look at the clock.

Kernels check no bounds, so a domain validates its input before it builds its rules.
"""

import threading
import weakref
from typing import Any, Protocol

import numpy as np

from pbsnumba.kernels.compiling import Array, Class, inlined, inlined_methods, public_members, signed, with_defaults

NO_MOVE = 0xFEFF  # its low byte is 255
MOVE_BITS = 16
ILLEGAL = -1
LANE_MOVES = 4
LANE_WORDS = 2
H_BLOCK = 16
SCRATCH = "scratch"  # the name of the field

_GRACE_SECONDS = 0.01  # so that the search's own clock is surely past its limit by then
_MARGIN = 128  # bytes around a thread's scratch, so that it shares no cache line with another's


class Rules(Protocol):
    """The rules as a kernel sees them, once `@rules` has filled in the rest."""

    def candidates(self, state: Array, last: int, out: Array) -> int: ...
    def candidate(self, state: Array, last: int, out: Array, index: int) -> int: ...
    def jumps(self) -> bool: ...
    def moves_toward(self, state: Array, last: int, goal: Array, out: Array) -> int: ...
    def fill_in(self, states: Array, moves: Array, count: int) -> tuple[float, int]: ...
    def cost(self, state: Array, move: int) -> float: ...
    def apply(self, state: Array, move: int, child: Array) -> None: ...
    def is_goal(self, state: Array, goal: Array) -> bool: ...
    def heuristic(self, state: Array, goal: Array) -> float: ...
    def child_heuristic(self, state: Array, h: float, move: int, child: Array, goal: Array) -> float: ...
    def unpack(self, state: Array, row: Array) -> None: ...
    def defers(self) -> bool: ...
    def has_slow_h(self) -> bool: ...
    def heuristics(self, states: Array, goal: Array) -> Array: ...
    def is_unsolvable(self, state: Array, goal: Array) -> bool: ...
    def steps_to_go(self, state: Array, goal: Array) -> float: ...
    def node_type(self, state: Array, last: int) -> int: ...
    def words(self, count: int) -> int: ...
    def in_lanes(self) -> bool: ...
    def child_entries(self, state: Array) -> int: ...
    def first_h(self, child_entries: int, move: int) -> float: ...
    def second_key(self, state: Array) -> int: ...
    def second_h(self, key: int) -> float: ...
    def allows(self, state: Array, last: int, move: int) -> bool: ...
    def verify(self, state: Array) -> None: ...
    def prefetch_h(self, state: Array, last: int, goal: Array) -> None: ...
    def audit_state(self, state: Array, h: float, goal: Array, number: int) -> None: ...
    def audit_move(self, state: Array, h: float, move: int, child: Array, child_h: float, goal: Array) -> None: ...
    def audit_path(self, states: Array, moves: Array, goal: Array) -> None: ...
    def audit_reverses(self, other: Any, state: Array, number: int, out: Array) -> None: ...


class _Numbered:
    def candidates(self: Any, state: Array, last: int, out: Array) -> int:
        return self.degree(state)

    def candidate(self: Any, state: Array, last: int, out: Array, index: int) -> int:
        return index if self.allows(state, last, index) else ILLEGAL


class _Listed:
    def candidates(self: Any, state: Array, last: int, out: Array) -> int:
        return self.list_moves(state, last, out)

    def candidate(self: Any, state: Array, last: int, out: Array, index: int) -> int:
        return signed(out[index])


class Stepping:
    """The defaults of rules that do not jump, and whose h is found for each child in turn."""

    def has_slow_h(self) -> bool:
        return False

    def jumps(self) -> bool:
        return False

    def moves_toward(self: Any, state: Array, last: int, goal: Array, out: Array) -> int:
        return self.candidates(state, last, out)

    def fill_in(self, states: Array, moves: Array, count: int) -> tuple[float, int]:
        return 0.0, count  # rules that do not jump are never asked


class _Defaults(Stepping):
    def child_heuristic(self: Any, state: Array, h: float, move: int, child: Array, goal: Array) -> float:
        return self.heuristic(child, goal)

    def unpack(self, state: Array, row: Array) -> None:
        for word in range(len(state)):
            row[word] = state[word]

    def defers(self) -> bool:
        return False

    def is_unsolvable(self, state: Array, goal: Array) -> bool:
        return False

    def steps_to_go(self, state: Array, goal: Array) -> float:
        return -1.0

    def node_type(self, state: Array, last: int) -> int:
        return 0

    def words(self, count: int) -> int:
        return count

    def in_lanes(self) -> bool:
        return False

    def rank(self, state: Array) -> int:
        return state[0]

    def unrank(self, number: int, state: Array) -> None:
        state[0] = number

    def verify(self, state: Array) -> None:
        pass

    def prefetch_h(self, state: Array, last: int, goal: Array) -> None:
        pass

    def allows(self, state: Array, last: int, move: int) -> bool:
        return False  # rules that list their moves are never asked

    def audit_state(self, state: Array, h: float, goal: Array, number: int) -> None:
        pass

    def audit_move(self, state: Array, h: float, move: int, child: Array, child_h: float, goal: Array) -> None:
        pass

    def audit_path(self, states: Array, moves: Array, goal: Array) -> None:
        pass

    def audit_reverses(self, other: Any, state: Array, number: int, out: Array) -> None:
        pass

    def audit_only_goal(self, state: Array, goal: Array) -> None:
        pass

    def audit_meeting(self, backward: Any, states: Array, moves: Array, out: Array, is_informed: bool) -> None:
        pass


@inlined
def steps_left(rules: Rules, state: Array, goal: Array, h: float, least_cost: float) -> float:
    steps = rules.steps_to_go(state, goal)
    return steps if steps >= 0 else h / least_cost


def rules(cls: Class) -> Class:
    """Complete a NamedTuple class to `Rules`, and let kernels call it."""
    for name, method in public_members(_Listed if hasattr(cls, "list_moves") else _Numbered).items():
        setattr(cls, name, method)
    return inlined_methods(with_defaults(cls, _Defaults))


def jumping_rules(cls: Class) -> Class:
    """As `rules`, for those that have `moves_toward` and `candidate` of their own."""
    return inlined_methods(with_defaults(cls, _Defaults))


def for_this_thread(rules: Any) -> Any:
    """Return the rules with this thread's copy of their scratch; or the rules themselves, if they have none."""
    if (inner := getattr(rules, "inner", None)) is not None and (own := for_this_thread(inner)) is not inner:
        rules = rules._replace(inner=own)
    if (scratch := getattr(rules, SCRATCH, None)) is not None and (own := _copies.of(scratch)) is not scratch:
        rules = rules._replace(scratch=own)
    return rules


def with_deadline(rules: Any, deadline: float) -> Any:
    """`deadline` is when a search's time is up, on `time.perf_counter`."""
    return rules._replace(deadline=deadline + _GRACE_SECONDS) if hasattr(rules, "deadline") else rules


class _ThreadCopies(threading.local):
    """A thread's copies of scratch arrays. Each is made once, and lasts as long as the thread and its original do."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[weakref.ref[Array], Array]] = {}

    def of(self, scratch: Any) -> Any:
        if isinstance(scratch, tuple):
            return getattr(scratch, "_make", tuple)(map(self.of, scratch))
        if not isinstance(scratch, np.ndarray) or not scratch.flags.writeable:
            return scratch
        by_id, key = self._by_id, id(scratch)
        if key not in by_id:
            by_id[key] = weakref.ref(scratch, lambda _: by_id.pop(key)), _spaced_copy(scratch)
        return by_id[key][1]


def _spaced_copy(array: Array) -> Array:
    memory = np.empty(array.nbytes + 2 * _MARGIN, np.uint8)
    copy: Array = np.ndarray(array.shape, array.dtype, memory, _MARGIN, order="F" if np.isfortran(array) else "C")
    copy[...] = array
    return copy


_copies = _ThreadCopies()
