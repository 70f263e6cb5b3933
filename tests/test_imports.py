"""No module of the package imports itself through others, even for a type or inside a function."""

import ast
import graphlib
import inspect
from pathlib import Path

import pytest

import pbsnumba

PACKAGE = Path(pbsnumba.__file__).parent


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def imported_modules(source, modules):
    """Yield the modules that the source imports. In `from a import b`, b may be a module or a name in a."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would be missed"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in modules else node.module


def circle_in(sources):
    """Return a circle of imports among the sources, which are by module name, or None."""
    imports = {name: set(imported_modules(source, sources)) for name, source in sources.items()}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_the_package_has_no_circle_of_imports():
    sources = {module_name(path): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    del sources["pbsnumba"]  # it imports nothing until a name is used
    assert circle_in(sources) is None


@pytest.mark.parametrize("back", ["if TYPE_CHECKING:\n    from p.a import A", "def f():\n    from p import a"])
def test_a_hidden_circle_is_found(back):
    assert set(circle_in({"p.a": "import p.b", "p.b": back})) == {"p.a", "p.b"}


def test_every_public_signature_can_be_read():
    for value in (getattr(pbsnumba, name) for name in pbsnumba.__all__):
        for each in [value, *(vars(value).values() if inspect.isclass(value) else ())]:
            if inspect.isfunction(each) and not each.__name__.startswith("_"):
                inspect.signature(each)
