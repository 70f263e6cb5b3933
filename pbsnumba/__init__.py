"""Probably bounded-suboptimal heuristic search, on NumPy arrays and Numba kernels."""

import lazy_loader

__version__ = "0.5.0"

# The public names stand in __init__.pyi. They load on first use, so that `pbsnumba --help` does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
