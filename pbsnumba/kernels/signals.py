"""Why a kernel hands control back to Python. Called again with the same buffers, it goes on where it was."""

OK = 0
PAUSED = 1  # its slice of time is over
TOO_SPREAD = 2  # the costs no longer fit in buckets

# Each of these asks for a buffer of twice the size.
NEEDS_NODES = 3
NEEDS_SLOTS = 4
NEEDS_LINKS = 5
NEEDS_ROWS = 6
NEEDS_ROW_INDEX = 7
NEEDS_BUCKETS = 8
NEEDS_F_HEAP = 9
NEEDS_PRIORITY_HEAP = 10
NEEDS_STACKS = 11
NEEDS_STACK_LINKS = 12
NEEDS_PATH = 13
