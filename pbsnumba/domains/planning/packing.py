"""A state holds each variable in the fewest bits. Facts about one word are tested, or set, together."""

import numpy as np

from pbsnumba.domains.planning.lists import Index, Lists, grouped, owners_of
from pbsnumba.domains.planning.task import Task
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import SCRATCH_WORDS, Array, inlined

VARIABLE = np.dtype([("mask", "i8"), ("word", "u4"), ("shift", "u4")])
PIECE = np.dtype([("mask", "i8"), ("bits", "i8"), ("word", "u8")])  # of a word: which bits, and what they are

_WORD_BITS = 64


def place_variables(task: Task) -> Array:
    """Put each variable in the first word that has room, the widest variables first."""
    widths = [(size - 1).bit_length() for size in task.sizes.tolist()]
    variables, used, word, last_width = np.zeros(len(widths), VARIABLE), [0] * SCRATCH_WORDS, 0, 0
    for variable in sorted(filter(widths.__getitem__, range(len(widths))), key=widths.__getitem__, reverse=True):
        width = widths[variable]
        word, last_width = word if width == last_width else 0, width
        while used[word] + width > _WORD_BITS:
            word += 1
            if word == SCRATCH_WORDS:
                limit = SCRATCH_WORDS * _WORD_BITS
                raise InputError(f"a state takes {sum(widths):,} bits, and must fit in {limit:,}")
        variables[variable] = (1 << width) - 1, word, used[word]
        used[word] += width
    return variables


def pack(variables: Array, values: Array) -> Array:
    state = np.zeros(variables["word"].max() + 1, np.int64)
    np.bitwise_or.at(state, variables["word"], values.astype(np.int64) << variables["shift"])
    return state


def unpack(variables: Array, states: Array) -> Array:
    return (states[:, variables["word"]] >> variables["shift"]) & variables["mask"]


def piece_of_each_fact(task: Task, variables: Array) -> Array:
    owners, pieces = task.variable_of, np.zeros(task.fact_count, PIECE)
    shifts, values = variables["shift"][owners], np.arange(task.fact_count) - task.first_facts[owners]
    pieces["word"] = variables["word"][owners]
    pieces["mask"] = variables["mask"][owners] << shifts
    pieces["bits"] = values << shifts
    return pieces


def as_pieces(facts: Lists, fact_pieces: Array) -> Lists:
    """Return a piece for each word that a list of facts speaks of. No list may give a variable two values."""
    own = fact_pieces[facts.items]
    keys, places = np.unique(owners_of(facts) * SCRATCH_WORDS + own["word"].astype(np.int64), return_inverse=True)
    pieces = np.zeros(len(keys), PIECE)
    owners, pieces["word"] = np.divmod(keys, SCRATCH_WORDS)
    for field in "mask", "bits":
        np.bitwise_or.at(pieces[field], places, own[field])
    return grouped(owners, pieces, len(facts.firsts) - 1)


@inlined
def value_of(variable: np.void, state: Array) -> int:
    return (state[variable["word"]] >> variable["shift"]) & variable["mask"]


@inlined
def holds(piece: np.void, state: Array) -> bool:
    return state[piece["word"]] & piece["mask"] == piece["bits"]


@inlined
def all_hold(pieces: Lists, owner: Index, state: Array) -> bool:
    wrong = 0
    for place in pieces.places(owner):
        piece = pieces.items[place]
        wrong |= (state[piece["word"]] & piece["mask"]) ^ piece["bits"]
    return wrong == 0


@inlined
def write(piece: np.void, state: Array) -> None:
    state[piece["word"]] = (state[piece["word"]] & ~piece["mask"]) | piece["bits"]


@inlined
def write_all(pieces: Lists, owner: Index, state: Array) -> None:
    for place in pieces.places(owner):
        write(pieces.items[place], state)
