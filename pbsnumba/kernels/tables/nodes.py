"""A node: the cheapest known path to a state."""

import numpy as np

NODE = np.dtype([("g", "f8"), ("parent", "u4"), ("move", "u2"), ("mark", "u2")])
CLOSED = 1  # the lowest bit of a mark
NODE_LIMIT = 2**31  # an open list keeps the top bit of a node's number for itself
