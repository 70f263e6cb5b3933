"""A map's moves as the edges of a graph, for exact distances."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.distances import Edges
from pbsnumba.domains.grid.rules import DIAGONAL, GridRules
from pbsnumba.domains.landmarks import Ways
from pbsnumba.kernels.compiling import Array, inlined_methods, lowest_bit, prefetch, signed

FORWARD, BACKWARD, EITHER_WAY = range(3)


@inlined_methods
class GridEdges(NamedTuple):
    """A cursor has a bit for each move that is left."""

    exits: Array
    offsets: Array
    cell_costs: Array
    way: int  # an edge costs the cell that it enters, the one that it leaves, or the cheaper of the two

    def span(self, cell: int) -> tuple[int, int]:
        return signed(self.exits[cell]), 0

    def fetch(self, cell: int, distances: Array) -> None:
        for row in range(-1, 2):
            prefetch(distances, cell + row * self.offsets[1])
            prefetch(self.cell_costs, cell + row * self.offsets[1] if len(self.cell_costs) else 0)
        prefetch(self.exits, cell)

    def follow(self, cell: int, moves: int) -> tuple[np.uint32, float, int]:
        move = np.uint32(lowest_bit(moves))
        target, weight = np.uint32(cell + self.offsets[move]), DIAGONAL if move >= 4 else 1.0
        if len(self.cell_costs):
            entered, left = self.cell_costs[target], self.cell_costs[cell]
            weight *= entered if self.way == FORWARD else left if self.way == BACKWARD else min(entered, left)
        return target, weight, moves & (moves - 1)


def ways_of(rules: GridRules, connectivity: int, most_cost: float) -> Ways:
    count = connectivity * int(np.count_nonzero(rules.exits))
    heaviest = most_cost * (DIAGONAL if connectivity == 8 else 1.0)

    def edges(way: int) -> Edges:
        arrays = GridEdges(rules.exits, rules.offsets, rules.cell_costs, way)
        return Edges(arrays, len(rules.exits), count, connectivity, rules.least_cost, heaviest)

    return Ways(edges(FORWARD), edges(BACKWARD), edges(EITHER_WAY), is_symmetric=rules.least_cost == most_cost)
