"""Node tables: from a state to its node, which holds the cheapest known path to it.

All kinds have the same methods, and start a search without clearing what the last one left. A twin table holds two
nodes for a state, one for each side of a bidirectional search, and `node_of` returns the first.
"""

from pbsnumba.kernels.tables.dense import RANKED, DenseTable, TwinDenseTable
from pbsnumba.kernels.tables.hashed import CompactTable, HashTable, TwinHashTable
from pbsnumba.kernels.tables.nodes import CLOSED, NODE, NODE_LIMIT

__all__ = [
    "CLOSED",
    "NODE",
    "NODE_LIMIT",
    "RANKED",
    "CompactTable",
    "DenseTable",
    "HashTable",
    "TwinDenseTable",
    "TwinHashTable",
]
