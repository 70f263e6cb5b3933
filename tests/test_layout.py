import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "pbsnumba"
LAYERS = [
    "cli",
    "lab",
    "guarantees",
    "learning",
    "search",
    "domains",
    "kernels",
]  # the modules at the top lie below all of these
SOURCES = sorted(path for path in PACKAGE.rglob("*.py") if path.name != "__main__.py")


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def depth(name):
    return LAYERS.index(name) if name in LAYERS else len(LAYERS)


def test_imports_point_down():
    upward = [
        (path.name, name)
        for path in SOURCES
        for name in imports_of(path)
        if name.startswith("pbsnumba.") and depth(name.split(".")[1]) < depth(path.relative_to(PACKAGE).parts[0])
    ]
    assert len(SOURCES) > 100
    assert upward == []


@pytest.mark.parametrize("library", ["numba.core", "numba._", "llvmlite"])
def test_one_folder_holds_numbas_internals(library):
    folders = {path.parent for path in SOURCES if any(name.startswith(library) for name in imports_of(path))}
    assert folders <= {PACKAGE / "kernels" / "compiling"}
