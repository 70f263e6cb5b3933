"""Finding a user's class, function or algorithm by its name: FILE.py:NAME, or MODULE:NAME."""

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from pbsnumba.domains.own.translation import blaming
from pbsnumba.errors import one_of
from pbsnumba.files import read_text


def is_reference(value: object) -> bool:
    return isinstance(value, str) and ":" in value


def resolved(value: Any) -> Any:
    """Return what a reference names, or else the value itself."""
    return find(value) if is_reference(value) else value


def find(reference: str) -> object:
    place, _, name = reference.rpartition(":")
    with blaming(f"loading {place}"):
        module = _run_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
    if not hasattr(module, name):
        members = vars(module).items()
        defined = [key for key, value in members if not key.startswith("_") and not isinstance(value, ModuleType)]
        with blaming(place):
            one_of("name", name, defined)
    return getattr(module, name)


def _run_file(path: Path) -> ModuleType:
    """Run it afresh: Python's own cache can miss an edit that is made within a second."""
    source, module = read_text(path), ModuleType(f"pbsnumba_domain_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # as for a script, so that it can import its neighbours
    exec(compile(source, module.__file__, "exec"), vars(module))
    return module
