import re
import shlex
from pathlib import Path

import pytest

import pbsnumba as pbs
from pbsnumba.cli.arguments import METHODS_HELP
from pbsnumba.guarantees.methods import METHODS
from pbsnumba.search.algorithms import PRESETS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def fences(page):
    """Return each fenced block's language and text, and the output that the page shows right below it, if any."""
    block = r"^```(\w*)\n(.*?)^```\n(?=(?:\n```text\n(.*?)^```)?)"
    return re.findall(block, (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for name, text, _ in fences(page) if name == language]


@pytest.mark.parametrize("page", [page.relative_to(ROOT).as_posix() for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    Path("examples").symlink_to(ROOT / "examples")
    names = {"__name__": "__main__"}
    for language, example, shown in fences(page):
        if language == "python":
            exec(example, names)
            printed = capsys.readouterr().out
            assert not shown or printed == shown


@pytest.mark.parametrize(("page", "place"), [("docs/tutorial.md", -1), ("docs/planning.md", 0)])
def test_a_first_command_runs(page, place, command):
    Path("examples").symlink_to(ROOT / "examples")
    assert command(*shlex.split(blocks(page, "sh")[place])[1:])[0] == 0


def test_the_command_examples_run(command):
    lines = blocks("docs/command.md", "sh")[0].splitlines()
    assert [command(*line.split()[1:])[0] for line in lines] == [0] * 4


def test_the_sweep_example_runs(command):
    Path("sweep.toml").write_text(blocks("docs/sweeps.md", "toml")[0], "utf-8")
    lines = blocks("docs/sweeps.md", "sh")[0].splitlines()
    assert [command(*shlex.split(line)[1:])[0] for line in lines] == [0, 0]
    assert "error" not in Path("results/report.txt").read_text("utf-8")


def test_the_dockyard_file_is_the_constructors_example():
    assert blocks("docs/files.md", "text")[-1] == pbs.dockyard([[0, 2], [3, 0]], [[0, 1], []], {1: 1}).text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], link


def test_the_contents_list_every_page():
    listed = re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/index.md").read_text("utf-8"))
    assert {*listed, "index.md"} >= {page.name for page in ROOT.glob("docs/*.md")}


def test_the_manual_names_every_algorithm_and_method():
    for page, names in ("algorithms.md", PRESETS), ("methods.md", METHODS):
        assert set(names) <= set(re.findall(r"`([\w-]+)`", (ROOT / "docs" / page).read_text("utf-8")))


def test_the_command_names_every_algorithm_and_method(command):
    assert set(PRESETS) <= set(re.findall(r"[\w-]+", command("solve", "pancake", "--algorithm", "?")[2]))
    assert set(METHODS) <= set(re.findall(r"[\w-]+", METHODS_HELP))
