"""What the domains on a rectangle of cells share. x is the column and y the row, from the top left."""

import hashlib
from collections.abc import Iterator, Set
from typing import Any, NamedTuple

import numpy as np

from pbsnumba.domains.text import Line
from pbsnumba.domains.values import has_mask, numbers
from pbsnumba.errors import InputError, whole_number
from pbsnumba.kernels.compiling import Array, inlined, inlined_methods, lowest_bit, signed

CELL_LIMIT = 2**26
SIDE_LIMIT = 2**20
SMALL_SIDE = 256  # a model may carry a few maps of this size

# Opposite moves differ in their lowest bit.
STEPS = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "up-left": (-1, -1),
    "down-right": (1, 1),
    "up-right": (1, -1),
    "down-left": (-1, 1),
}

_OFFSETS = np.array(list(STEPS.values()))


def check_size(width: object, height: object) -> tuple[int, int]:
    width, height = whole_number("the width", width, 1, SIDE_LIMIT), whole_number("the height", height, 1, SIDE_LIMIT)
    if width * height > CELL_LIMIT:
        raise InputError(f"a map of {width:,} × {height:,} is past the limit of {CELL_LIMIT:,} cells")
    return width, height


def check_array(values: object) -> Array:
    """Return a user's map, with a wall at each masked cell."""
    if has_mask(values):
        return _with_walls_at_mask(values)
    cells = numbers("the map", values, 2)
    check_size(*cells.shape[::-1])
    return cells


def _with_walls_at_mask(rows: Any) -> Array:
    cells = check_array([np.ma.getdata(row) for row in rows])
    is_masked = np.array([np.ma.getmaskarray(row) for row in rows])
    return np.where(is_masked, False if is_mask(cells[~is_masked]) else np.inf, cells)


def is_mask(cells: Array) -> bool:
    """Whether the array only says which cells are free."""
    return cells.dtype == bool or bool(((cells == 0) | (cells == 1)).all())


def size_option(size: int | tuple[int, int]) -> tuple[int, int]:
    return check_size(*size) if isinstance(size, tuple | list) and len(size) == 2 else check_size(size, size)


def offsets(width: int) -> Array:
    """Return what each move adds to a cell's number."""
    return _OFFSETS @ (1, width)


def exits(terrain: Array, connectivity: int) -> Array:
    """Return each cell's legal moves, a bit each. 0 is a wall; a move stays on one terrain, and cuts no corner."""
    width, cells = terrain.shape[1], terrain.ravel()
    legal, is_open = np.full(len(cells), 0, np.uint8), np.empty(len(cells), bool)
    flags = is_open.view(np.uint8)  # a large map's time goes into new arrays, so this one serves every move

    def allow(first_move: int, offsets: list[int]) -> None:
        """Let each of some moves in turn set out from the cells that lie at its offset from an open one."""
        np.multiply(flags, 1 << first_move, out=flags)
        for offset in offsets:
            legal[offset:] |= flags[: len(legal[offset:])]
            np.add(flags, flags, out=flags)

    for move, offset, edge in (0, width, np.s_[-width:]), (2, 1, np.s_[width - 1 :: width]):  # up, down; left, right
        np.equal(cells[:-offset], cells[offset:], out=is_open[:-offset])
        is_open[edge] = False
        allow(move, [offset, 0])
    np.not_equal(cells, 0, out=is_open)
    legal *= flags
    if connectivity == 8:  # all four diagonals of a square are open if three of its sides are
        down, right = 1 << 1, 1 << 3
        np.bitwise_or(legal[1:], right, out=flags[:-1])
        flags &= legal
        flags &= down | right
        np.equal(flags, down | right, out=is_open)
        allow(4, [width + 1, 0, width, 1])
    return legal


def matrix(legal: Array, width: int, costs: Array) -> Any:
    """Return the moves of `exits` as a SciPy matrix. `costs` are those of entering each cell, if it has any."""
    from scipy.sparse import csr_array

    sources, moves = np.nonzero(np.unpackbits(legal[:, None], axis=1, bitorder="little"))
    targets = sources + offsets(width)[moves]
    weights = np.sqrt(abs(_OFFSETS).sum(axis=1))[moves] * (costs.flat[targets] if costs.size else 1)
    return csr_array((weights, (sources, targets)), (len(legal),) * 2)


@inlined
def list_moves(legal: int, out: Array) -> int:
    """Write out the moves whose bits are set, and count them."""
    left, count = signed(legal), 0
    while left:
        out[count] = lowest_bit(left)
        left, count = left & (left - 1), count + 1
    return count


@inlined_methods
class Layout(NamedTuple):
    """Cells are numbered row by row. Dividing by the width is a multiplication and a shift, which is quicker."""

    width: int
    reciprocal: int
    shift: int

    def point(self, cell: int) -> tuple[int, int]:
        y = cell * self.reciprocal >> self.shift
        return cell - y * self.width, y


def layout(width: int) -> Layout:
    shift = (CELL_LIMIT * width).bit_length()  # exact for every cell below the limit
    return Layout(width, (1 << shift) // width + 1, shift)


def points(cells: Array, width: int) -> Array:
    """Return an (x, y) row for each cell number."""
    rows = np.empty((len(cells), 2), np.int64)
    np.divmod(cells, width, rows[:, 1], rows[:, 0])
    return rows


def free_cell(name: str, point: object, terrain: Array, advice: str = "") -> int:
    """Return the number of the cell at (x, y), which must be on the map and free. `advice` is for one on a wall."""
    pair = numbers(name, point, 1, whole=True).tolist()
    if len(pair) != 2:
        raise InputError(f"{name} must be a pair (x, y), not {len(pair)} numbers")
    (x, y), (height, width) = pair, terrain.shape
    on_map = 0 <= x < width and 0 <= y < height
    if on_map and terrain[y, x]:
        return y * width + x
    fits_swapped = 0 <= y < width and 0 <= x < height and terrain[x, y]
    hint = "; swapping x and y would fit: x is the column, y the row" if fits_swapped else ""
    hint += advice if on_map else ""
    raise InputError(f"{name} ({x}, {y}) is {'on a wall' if on_map else f'off the {width} × {height} map'}{hint}")


def free_cells(name: str, pairs: object, terrain: Array, advice: str = "") -> Array:
    """As `free_cell`, for an (x, y) row each."""
    if isinstance(pairs, list | tuple | np.ndarray) and len(pairs) == 0:
        return np.zeros(0, np.int64)
    rows, (height, width) = numbers(f"the {name}s", pairs, 2, whole=True), terrain.shape
    if rows.shape[1] != 2:
        raise InputError(f"the {name}s must have an (x, y) row each, not the shape {rows.shape}")
    x, y = rows.T
    good = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    good &= terrain[y * good, x * good] != 0
    if not good.all():
        free_cell(f"in row {good.argmin()}, the {name}", rows[good.argmin()], terrain, advice)
    return y * width + x


def one_or_several(name: str, pairs: object, terrain: Array, advice: str) -> Array:
    """Return the sorted numbers of the free cells at one (x, y), or at some."""
    pairs = list(pairs) if isinstance(pairs, Set | Iterator) else pairs
    if (given := numbers(f"the {name}", pairs, (1, 2), whole=True)).size == 0:
        raise InputError(f"there must be at least one {name}")
    if given.ndim == 1:
        return np.array([free_cell(f"the {name}", given, terrain, advice)])
    return np.unique(free_cells(name, given, terrain, advice))


def regions(terrain: Array) -> Array:
    """Label the cells so that two share a label if a path joins them. Walls are 0."""
    from scipy.ndimage import label  # slow to import, and solving seldom needs it

    labels = np.zeros(terrain.shape, np.int32)
    for ground in range(1, int(terrain.max()) + 1):
        found, _ = label(terrain == ground)  # a diagonal joins nothing new, as it cuts no corner
        labels += np.where(found, found + labels.max(), 0)
    return labels.ravel()


def random_tree(random: np.random.Generator, shape: tuple[int, ...]) -> tuple[Array, Array, tuple[Array, Array]]:
    """Return the two ends of every edge of a lattice, and those of the edges in a random spanning tree of it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    nodes = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)  # before 1.17.1, SciPy's tree needs int32
    one, other = np.r_[nodes[:, :-1].flat, nodes[:-1].flat], np.r_[nodes[:, 1:].flat, nodes[1:].flat]
    tree = minimum_spanning_tree(coo_array((1 + random.random(len(one)), (one, other)), (nodes.size,) * 2)).tocoo()
    return one, other, (tree.row, tree.col)


def symbols(rows: list[tuple[Line, str]], size_line: Line, size: tuple[int, int], alphabet: str) -> Array:
    """Return the rows of a map file as an array of character codes, once they fit the size and the alphabet."""
    (width, height), known = size, str.maketrans("", "", alphabet)
    for line, row in rows[:height]:
        if unknown := row.translate(known):
            raise line.error(f"unknown symbol {unknown[0]!r} at x = {row.index(unknown[0])}; a map holds {alphabet!r}")
        if len(row) != width:
            raise line.error(f"the row has {len(row)} cells, but the width is {width}")
    if len(rows) != height:
        line = rows[height][0] if len(rows) > height else size_line
        raise line.error(f"the map has {len(rows)} rows, but the height is {height}")
    return np.frombuffer("".join(row for _, row in rows).encode(), np.uint8).reshape(height, width)


def draw(codes: Array) -> str:
    """Return an array of character codes as lines of text."""
    return "".join(f"{row.tobytes().decode()}\n" for row in codes)


def digest(*arrays: Array) -> str:
    """Return a short name for a map's contents."""
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(repr(array.shape).encode() + array.tobytes())
    return hashed.hexdigest()[:12]
