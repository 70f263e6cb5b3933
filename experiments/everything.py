"""Draw everything in figures/ again, by running each script that draws there. It takes their arguments."""

import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from instances import from_arguments

COUNTING = ["comparison", "coverage_study", "figure1", "figure2", "searches", "pancake_regions", "auto_gain"]
TIMING = ["inconsistency", "cubes", "deepening", "first_command", "paper_figures"]
TIMING += ["grid_peers", "matrix", "planning_families"]

from_arguments(__doc__)
if not find_spec("pyastar2d"):
    sys.exit("Two of the scripts need the benchmark extra: uv run --extra benchmark experiments/everything.py")

failed = []
for name in COUNTING + TIMING:
    started = time.perf_counter()
    # In a process of its own, a script frees its memory, and its failure does not cost the others' figures.
    if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *sys.argv[1:]]).returncode:
        failed.append(name)
    print(f"{name} took {time.perf_counter() - started:.0f} s\n", flush=True)
if failed:
    sys.exit(f"These scripts failed: {', '.join(failed)}")
