"""The cell of results.csv that lists an anytime run's incumbents: the solutions that it found before it ended."""

import json

import numpy as np

from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import Array

FIELDS = ("cost", "expanded", "seconds")
MOST = 500  # so that the text fits a spreadsheet's cell, of 32,767 characters


def as_cell(outcomes: Array) -> str:
    """Of too many, keep the first, the last and others evenly between. A gap can only make a run look worse."""
    kept = np.linspace(0, len(outcomes) - 1, min(len(outcomes), MOST)).round().astype(int)
    return json.dumps(outcomes[list(FIELDS)][kept].tolist(), separators=(",", ":"))


def from_cell(cell: str) -> Array:
    """Return a row of `FIELDS` for each incumbent."""
    try:
        found = json.loads(cell or "[]")
        values = np.array(found, float).reshape(len(found), len(FIELDS))
        if (np.isfinite(values) & (values >= 0)).all():
            return values
    except ValueError, TypeError, OverflowError, RecursionError:
        pass
    raise InputError(f"incumbents must be a list of [{', '.join(FIELDS)}], not {cell[:40]!r}")
