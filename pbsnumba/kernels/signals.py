"""Why a kernel hands control back to Python. Called again with the same buffers, it goes on where it was."""

from pbsnumba.kernels.compiling import Array, inlined, signed

OK = 0
PAUSED = 1  # its slice of time is over
TOO_SPREAD = 2  # the costs no longer fit in buckets
IMPROVED = 3  # it has a better solution, and the plan asks to hear of each
TOO_CLOSE = 4  # rounded priorities leave it open whether its solution is within the bound
SAMPLED = 5  # the census is full
NEEDS_GUIDE = 6  # Python is to evaluate the guide on the staged children
WIDE_LAYER = 7  # Python is to expand some of a beam's layer on threads

# A kernel sees to these itself, a bounded share at a time.
CROWDED = 8  # the hash table must spread over more slots
HAS_CHORES = 9  # such as a change of the order

FULL = 1 << 62  # with an array's address added: that array must grow


@inlined
def full(array: Array) -> int:
    """Return the signal that asks for an array to be made longer."""
    return FULL | signed(array.ctypes.data) & (FULL - 1)
