"""Every public name is in the reference, with its parameters and an example that runs."""

import doctest
import inspect
import re
from annotationlib import Format
from pathlib import Path

import pytest
from matplotlib import pyplot

import pbsnumba as pbs
from pbsnumba.domains.routes import Routes
from pbsnumba.search.algorithms import Algorithm

PAGES = "".join(page.read_text("utf-8") for page in (Path(__file__).parent.parent / "docs/reference").glob("*.rst"))
DIRECTIVES = dict(re.findall(r"^\.\. auto\w+:: (\w+).*\n( +:members:.*)?", PAGES, re.MULTILINE))
MADE_BY_FUNCTIONS = re.findall(r":: (\w+)\(\)", PAGES)  # the reference hides their constructors
NAMES = sorted(pbs.__all__)

# Other modules of the package use these members, but users should not. Any other member must be in the reference.
INTERNAL = {
    "Beam": "at_width",
    "BestFirst": "by_depth corrects is_bounded is_weighted is_weighted_astar priority rounds takes_turns",
    "Bidirectional": "meeting",
    "Check": "claims_consistency",
    "Deepening": "policy",
    "Domain": "arrays checked is_checked options space values_of",
    "Evaluation": "promise sample settings table",
    "Graph": "checked_numbers numbered_problem",
    "Grid": "of_cells of_terrain targets terrain user_heuristic wall_advice with_options with_user_heuristic",
    "LearnedGuide": "biases content expansions first from_content from_file guidance h_scale h_weights inputs name "
    "offset scale second shaped_by stretched_to third units",
    "Model": "familiar fingerprint fitted guide_probe population search search_for search_without_trust shortfall",
    "Problem": "alone changed_by packed_goal packed_start space",
    "Problems": "packed_goals packed_starts space",
    "Result": "search",
    "Sample": "bins_within from_content has_problems is_outdated judge population problems_at source",
    "Validation": "of",
}


def find(entry):
    name, _, member = entry.partition(".")
    return getattr(getattr(pbs, name), member) if member else getattr(pbs, name)


def docstring(entry):
    return inspect.cleandoc(find(entry).__doc__ or "")


def names_under(title, text):
    """Return the names that head the entries of a section, as `a` and `b` do in `a, b : int`."""
    section = re.search(rf"^{title}\n-+\n(.*?)(?=^[\w ]+\n---|\Z)", text, re.DOTALL | re.MULTILINE)
    heads = re.findall(r"^(\S.*?)(?: :.*)?$", section[1], re.MULTILINE) if section else []
    return [name.lstrip("*") for head in heads for name in head.split(", ")]


def members_of(cls):
    """Return its public members, apart from those of Python's own classes and of the package's internal bases."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("pbsnumba")]
    names = {name for base in own for name in [*vars(base), *inspect.get_annotations(base, format=Format.STRING)]}
    for base in {Routes, Algorithm} & set(own):
        names -= members_of(base) if cls is not base else set()
    return {name for name in names if not name.startswith("_")}


def listed_members(name):
    """Return the methods and properties that the reference shows. A bare `:members:` stands for all."""
    option, _, listed = DIRECTIVES.get(name, "").strip().partition(" ")
    return listed.split(", ") if listed else sorted(members_of(find(name))) if option else []


ENTRIES = [*NAMES, *(f"{name}.{member}" for name in NAMES for member in listed_members(name))]


def test_the_reference_lists_the_public_names():
    assert sorted(DIRECTIVES) == NAMES


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isclass(find(name))])
def test_each_member_is_described_or_known_to_be_internal(name):
    cls = find(name)
    described = {*listed_members(name), *names_under("Attributes", docstring(name))}
    assert members_of(cls) - described == set(INTERNAL.get(name, "").split())
    source = "".join(inspect.getsource(base) for base in cls.__mro__ if base.__module__.startswith("pbsnumba"))
    assert [
        each for each in described - members_of(cls) if not hasattr(cls, each) and f"self.{each}" not in source
    ] == []


@pytest.mark.parametrize("entry", ENTRIES)
def test_each_has_a_docstring_with_its_parameters(entry):
    assert docstring(entry)
    has_signature = callable(find(entry)) and entry not in [*MADE_BY_FUNCTIONS, "InputError"]
    parameters = inspect.signature(find(entry), annotation_format=Format.STRING).parameters if has_signature else {}
    assert sorted(names_under("Parameters", docstring(entry))) == sorted(parameters.keys() - {"self"})


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if callable(find(entry))])
def test_each_has_an_example(entry):
    """A method may be shown in the example of its class."""
    name, _, member = entry.partition(".")
    examples = doctest.DocTestParser().get_examples(docstring(entry))
    if member and not examples:
        examples = doctest.DocTestParser().get_examples(docstring(name))
        assert any(f".{member}(" in example.source for example in examples)
    assert [example.source for example in examples[:1]] == ["import pbsnumba as pbs\n"]


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if ">>>" in docstring(entry)])
def test_the_example_runs(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    example, failures = doctest.DocTestParser().get_doctest(docstring(entry), {}, entry, None, 0), []
    doctest.DocTestRunner(verbose=False).run(example, out=failures.append)
    pyplot.close("all")
    assert not failures, "".join(failures)
