"""Why a kernel hands control back to Python. Called again with the same buffers, it goes on where it was."""

OK = 0
PAUSED = 1  # its slice of time is over
TOO_SPREAD = 2  # the costs no longer fit in buckets
IMPROVED = 3  # it has a better solution, and the plan asks to hear of each
TOO_CLOSE = 26  # rounded priorities leave it open whether its solution is within the bound
SAMPLED = 24  # the census is full

# Each of these asks for a larger buffer.
NEEDS_NODES = 4
NEEDS_SLOTS = 5
NEEDS_LINKS = 6
NEEDS_ROWS = 7
NEEDS_ROW_INDEX = 8
NEEDS_BUCKETS = 9
NEEDS_F_HEAP = 10
NEEDS_PRIORITY_HEAP = 11
NEEDS_STACKS = 12
NEEDS_STACK_LINKS = 13
NEEDS_FOCAL = 14
NEEDS_ROUND_MARKS = 15
NEEDS_WAITERS = 16
NEEDS_MEMBER_INDEX = 17
NEEDS_MEMBERS = 18
NEEDS_RANKS = 19
NEEDS_ROUNDED_LINKS = 20
NEEDS_PATH = 21
NEEDS_FRAMES = 22
NEEDS_LEVELS = 23
NEEDS_LIFTS = 25

PER_LIST = 100  # where there are several open lists, one adds this times its place + 1
