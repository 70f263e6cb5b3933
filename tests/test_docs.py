import re
import shlex
from pathlib import Path

import pytest

import pbsnumba as pbs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for name, text in found if name == language]


@pytest.mark.parametrize("page", [page.relative_to(ROOT).as_posix() for page in PAGES if blocks(page, "python")])
def test_the_python_example_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (example,) = blocks(page, "python")
    names = {}
    exec(example, names)
    assert any(isinstance(value, pbs.Problem | pbs.Result | pbs.Results | pbs.Report) for value in names.values())


def test_the_command_examples_run(command):
    lines = blocks("docs/command.md", "sh")[0].splitlines()
    assert [command(*line.split()[1:])[0] for line in lines] == [0] * 4


def test_the_sweep_example_runs(command):
    Path("sweep.toml").write_text(blocks("docs/sweeps.md", "toml")[0], "utf-8")
    lines = blocks("docs/sweeps.md", "sh")[0].splitlines()
    assert [command(*shlex.split(line)[1:])[0] for line in lines] == [0, 0]
    assert "error" not in Path("results/report.txt").read_text("utf-8")


def test_the_dockyard_file_is_the_constructors_example():
    assert blocks("docs/domains.md", "")[-1] == pbs.dockyard([[0, 2], [3, 0]], [[0, 1], []], {1: 1}).text()
