"""The command as a process of its own."""

import gc
import sys

_ALLOCATIONS = 50_000  # between two looks for cycles


def run() -> int:
    """Importing Numba makes many objects that last, and looking for cycles among them would take a fifth of a run."""
    gc.set_threshold(_ALLOCATIONS)
    from pbsnumba.cli import main

    status = main()
    gc.freeze()  # Python would look again as it exits
    return status


if __name__ == "__main__":
    sys.exit(run())
