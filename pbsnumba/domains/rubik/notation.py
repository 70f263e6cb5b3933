"""Cubes as people write them: the turns that scrambled one, or the colours of its facelets."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from pbsnumba.domains.rubik.geometry import FACES, QUARTER_TURNS
from pbsnumba.domains.text import is_number
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.compiling import Array

MAX_TURNS = 1000

Turn = tuple[str, int]  # what turns, and by how many quarters clockwise

_PRIME = "['’‘′`´-]"  # noqa: RUF001
_TURN = re.compile(rf"([{FACES}]w?|[{FACES.lower()}MESxyz])([123]{_PRIME}?|{_PRIME}[123]?)?")
_GROUP_END = re.compile(rf"\)(?:[x×*](?=[0-9]))?([0-9]{{0,4}})({_PRIME}?)")
_LOOSE_REPEAT = re.compile(rf"\) (x[0-9]+)(?!{_PRIME})")
_MARKED_TURN = re.compile(rf"[{FACES}]w?[2'’‘′`´]")  # noqa: RUF001
_TOKEN = re.compile(rf"{_TURN.pattern}|{_GROUP_END.pattern}|.")
_COLOUR_NAMES = {"white", "yellow", "red", "orange", "green", "blue"}
_ADVICE = f"write one of {FACES}, a wide turn (Rw or r), a slice (MES) or a rotation (xyz), alone or with 2, 3, ' or -"


def colours_of(words: list[str]) -> Array:
    """Return, for each facelet, the face whose centre has its colour."""
    symbols = facelet_symbols(words)
    return _by_centres(symbols) if symbols else colours_after(_turns(words))


def colours_after(turns: Iterable[Turn]) -> Array:
    """Slices and rotations move the centres. Faces are named as the cube is held after the last turn."""
    colours = np.arange(54) // 9
    for layers, quarters in turns:
        for _ in range(quarters):
            colours[QUARTER_TURNS[layers]] = colours.copy()
    return np.argsort(colours[4::9])[colours]


def is_turn(word: str) -> bool:
    return _TURN.fullmatch(word) is not None


def is_scramble(words: list[str]) -> bool:
    try:
        return bool(_turns(words))
    except InputError:
        return False


def looks_like_turns(word: str) -> bool:
    """Whether a word could be turns, even with a slip in it. A word such as "by" is likelier English."""
    if is_turn(word.strip("()").upper()) or _MARKED_TURN.search(word):
        return True
    return (word.isupper() or not word.isalpha()) and is_scramble([word])


def facelet_symbols(words: list[str]) -> str:
    """Return a character for each facelet if the words are meant as facelets, though a few be missing; else nothing."""
    symbols = "".join(map(_symbols_in, words)).upper()
    if not (symbols.isalpha() or symbols.isdigit()):
        return ""
    counts = [count for _, count in Counter(symbols).most_common(6)]
    is_near = len(counts) == 6 and all(7 <= count <= 11 for count in counts)
    return symbols if len(symbols) == 54 or is_near or symbols.isdigit() else ""


def _symbols_in(word: str) -> str:
    if word.lower() in _COLOUR_NAMES:
        return word[0]
    return word[0] if is_number(word) and re.fullmatch(r"[0-9]\.0*(e\+00)?", word) else word.strip("[]")


def _by_centres(symbols: str) -> Array:
    hint = "; if these are turns, write one of them with a 1, such as R1" if all(map(is_turn, symbols)) else ""
    if len(symbols) != 54:
        raise InputError(f"expected turns or 54 facelets, but there are {len(symbols)} facelets{hint}")
    centres = symbols[4::9]
    if len(set(centres)) != 6:
        raise InputError(f"the facelets' six centres must differ, but they are {centres}{hint}")
    if strays := set(symbols) - set(centres):
        raise InputError(f"the facelet {min(strays)!r} has the colour of none of the centres, {centres}{hint}")
    return np.array([centres.index(symbol) for symbol in symbols])


def _turns(words: list[str]) -> list[Turn]:
    if loose := _LOOSE_REPEAT.search(" ".join(words)):
        raise InputError(
            f"{loose[1][:20]!r} could repeat the group or rotate the cube; write (R U)2 to repeat, or x x to rotate"
        )
    turns: list[Turn] = []
    group_starts: list[int] = []
    for word in words:
        if re.fullmatch("[A-Za-z]{9,}", word):  # likelier part of a cube's facelets than turns that are all clockwise
            raise InputError(f"expected turns with spaces between them, or 54 facelets, not {word[:60]!r}")
        for token in _TOKEN.finditer(word):
            layers, amount, repeats, prime = token.groups("")
            if layers:
                turns.append(_turn(layers, amount))
            elif token[0] == "(":
                group_starts.append(len(turns))
            elif token[0][0] == ")" and group_starts:
                start = group_starts.pop()
                turns[start:] = (_undone(turns[start:]) if prime else turns[start:]) * int(repeats or 1)
            else:
                raise InputError(f"{word[:20]!r} is not a turn: {_ADVICE}")
            whole_number("the number of turns", len(turns), 0, MAX_TURNS)
    if group_starts:
        raise InputError("a '(' is never closed")
    return turns


def _turn(layers: str, amount: str) -> Turn:
    quarters = int(re.sub(_PRIME, "", amount) or 1)
    if re.search(_PRIME, amount):
        quarters = -quarters % 4
    return layers[0].lower() if layers.endswith("w") else layers, quarters


def _undone(turns: list[Turn]) -> list[Turn]:
    return [(layers, -quarters % 4) for layers, quarters in reversed(turns)]
