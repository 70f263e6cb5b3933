"""Draw everything in figures/ again, by running each script that draws there. It takes their arguments."""

import runpy
import time
from pathlib import Path

from instances import from_arguments

SCRIPTS = [
    *(
        "figure1",
        "figure2",
        "searches",
        "first_command",
        "auto_gain",
        "deepening",
        "pancake_regions",
        "cubes",
        "inconsistency",
    ),
    *("grid_peers", "planning_families", "matrix", "coverage_study", "comparison"),
]

from_arguments(__doc__)
import pyastar2d  # noqa: E402, F401 - one script needs the benchmark extra: say so before the hour, not after it

for name in SCRIPTS:
    started = time.perf_counter()
    runpy.run_path(str(Path(__file__).with_name(f"{name}.py")), run_name="__main__")
    print(f"{name} took {time.perf_counter() - started:.0f} s\n", flush=True)
