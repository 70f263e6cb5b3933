"""Probably bounded-suboptimal heuristic search, on NumPy arrays and Numba kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pbsnumba.domains.catalog import generate, read, write
    from pbsnumba.domains.dockyard import dockyard
    from pbsnumba.domains.grid import Grid, grid
    from pbsnumba.domains.pancake import pancake
    from pbsnumba.domains.problem import Problem, Problems
    from pbsnumba.domains.vacuum import vacuum
    from pbsnumba.errors import InputError
    from pbsnumba.guarantees.distribution import Distribution
    from pbsnumba.guarantees.fitting import fit
    from pbsnumba.guarantees.loading import load
    from pbsnumba.guarantees.model import Model
    from pbsnumba.guarantees.sample import Sample, measure
    from pbsnumba.lab.evaluation import Evaluation, evaluate
    from pbsnumba.search.result import Result, Results, Status
    from pbsnumba.search.solving import solve, solve_many

__all__ = [
    "Distribution",
    "Evaluation",
    "Grid",
    "InputError",
    "Model",
    "Problem",
    "Problems",
    "Result",
    "Results",
    "Sample",
    "Status",
    "dockyard",
    "evaluate",
    "fit",
    "generate",
    "grid",
    "load",
    "measure",
    "pancake",
    "read",
    "solve",
    "solve_many",
    "vacuum",
    "write",
]

# Names load on first use, so that `pbsnumba --help` does not wait for Numba.
_HOMES = {
    "domains.catalog": ["generate", "read", "write"],
    "domains.dockyard": ["dockyard"],
    "domains.grid": ["Grid", "grid"],
    "domains.pancake": ["pancake"],
    "domains.problem": ["Problem", "Problems"],
    "domains.vacuum": ["vacuum"],
    "errors": ["InputError"],
    "guarantees.distribution": ["Distribution"],
    "guarantees.fitting": ["fit"],
    "guarantees.loading": ["load"],
    "guarantees.model": ["Model"],
    "guarantees.sample": ["Sample", "measure"],
    "lab.evaluation": ["Evaluation", "evaluate"],
    "search.result": ["Result", "Results", "Status"],
    "search.solving": ["solve", "solve_many"],
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
