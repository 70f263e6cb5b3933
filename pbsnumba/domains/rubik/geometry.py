"""The cube as 54 facelets, and as 8 corners and 12 edges. Every table here follows from turning vectors in space.

Facelets are numbered face by face, and on a face row by row, as in Kociemba's notation. A piece's placement is its
slot, above a few bits for which of the slot's facelets holds its first sticker.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import Array

FACES = "URFDLB"  # opposite faces are three apart
MOVES = [face + turn for face in FACES for turn in ("", "2", "'")]
FIELD_BITS = 5  # of a placement

_NORMALS = np.array([(0, 1, 0), (1, 0, 0), (0, 0, 1), (0, -1, 0), (-1, 0, 0), (0, 0, -1)])
_DOWNS = np.array([(0, 0, 1), (0, -1, 0), (0, -1, 0), (0, 0, -1), (0, -1, 0), (0, -1, 0)])
_FACING = np.repeat(_NORMALS, 9, axis=0)
_CUBIES = np.array(
    [
        normal + row * down + column * np.cross(normal, down)
        for normal, down in zip(_NORMALS, _DOWNS, strict=True)
        for row in (-1, 0, 1)
        for column in (-1, 0, 1)
    ]
)


def _quarter_turn(face: str, layers: tuple[int, ...]) -> Array:
    """Return where each facelet goes when some layers turn as `face` does. Layer 1 is the face, and −1 its opposite."""
    axis, centres = _NORMALS[FACES.index(face)], 2 * _CUBIES + _FACING
    turned = np.outer(centres @ axis, axis) - np.cross(axis, centres)
    turned = np.where(np.isin(_CUBIES @ axis, layers)[:, None], turned, centres)
    return (turned[:, None] == centres).all(axis=2).argmax(axis=1)


QUARTER_TURNS = {
    **{face: _quarter_turn(face, (1,)) for face in FACES},
    **{face.lower(): _quarter_turn(face, (1, 0)) for face in FACES},  # wide
    **{name: _quarter_turn(face, (0,)) for name, face in zip("MES", "LDF", strict=True)},  # slices
    **{name: _quarter_turn(face, (1, 0, -1)) for name, face in zip("xyz", "RUF", strict=True)},  # the whole cube
}


def _facelet_moves() -> Array:
    """Return, by move, where each facelet goes."""
    moves = []
    for face in FACES:
        quarter = QUARTER_TURNS[face]
        moves += [quarter, quarter[quarter], quarter[quarter[quarter]]]
    return np.array(moves)


class Pieces(NamedTuple):
    facelets: Array  # by slot, all in the same sense of rotation; a corner's first is on U or D
    twist_bits: int
    moves: Array  # by move and placement

    @classmethod
    def with_stickers(cls, count: int) -> Pieces:
        slots = {tuple(np.flatnonzero((cubie == _CUBIES).all(axis=1)).tolist()) for cubie in _CUBIES}
        rows = [sorted(slot, key=lambda facelet: facelet // 9 % 3) for slot in sorted(slots) if len(slot) == count]
        facelets = np.array([[row[0], *row[:0:-1]] if _is_left_handed(row) else row for row in rows])
        placements = (np.arange(len(facelets))[:, None] << count - 1 | np.arange(count)).ravel()
        placement_of = np.zeros(54, np.uint8)
        placement_of[facelets.ravel()] = placements
        moves = np.zeros((len(MOVES), 1 << FIELD_BITS), np.uint8)
        moves[:, placements] = placement_of[_facelet_moves()[:, facelets.ravel()]]
        return cls(facelets, count - 1, moves)

    @property
    def shifts(self) -> Array:
        return FIELD_BITS * np.arange(len(self.facelets))

    def pack(self, slots: Array, twists: Array | int) -> int:
        return int(((slots << self.twist_bits | twists) << self.shifts).sum())

    def split(self, placements: Array) -> tuple[Array, Array]:
        return placements >> self.twist_bits, placements & (1 << self.twist_bits) - 1

    def paint(self, words: Array, colours: Array) -> None:
        """Write each state's stickers into its row of `colours`."""
        slots, twists = self.split(words[:, None] >> self.shifts & (1 << FIELD_BITS) - 1)
        stickers = self.facelets.shape[1]
        for sticker in range(stickers):
            places = self.facelets[slots, (twists + sticker) % stickers]
            np.put_along_axis(colours, places, self.facelets[None, :, sticker] // 9, axis=1)


def _is_left_handed(facelets: list[int]) -> bool:
    return len(facelets) == 3 and np.linalg.det(_FACING[facelets]) < 0


CORNERS, EDGES = Pieces.with_stickers(3), Pieces.with_stickers(2)
