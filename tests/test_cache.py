"""The compile cache, tried from fresh processes on a small kernel and a domain in files of their own."""

import os
import subprocess
import sys

import pytest
from mishaps import NO_FLOCK

RULES = """
from typing import NamedTuple
import helper
from pbsnumba.kernels.compiling import inlined_methods

@inlined_methods
class Rules(NamedTuple):
    size: int

    def cost(self):
        return helper.scaled(self.size) + 1
"""
HELPER = """
from pbsnumba.kernels.compiling import inlined
FACTOR = 10

@inlined
def scaled(value):
    return FACTOR * value
"""
PROGRAM = """
import importlib, pathlib, sys
from pbsnumba.kernels.compiling import cache, machine_code

def kernel(rules):
    return rules.cost()

compile_kernel, compiled = machine_code.compile_kernel, []
machine_code.compile_kernel = lambda *arguments: compiled.append(1) or compile_kernel(*arguments)
rules = importlib.import_module(sys.argv[1]).Rules(4)
exec(sys.argv[2])
print(cache.load(kernel, (rules,))(rules), "compiled" if compiled else "loaded")
"""


@pytest.fixture
def start(tmp_path):
    for name, text in {"domain.py": RULES, "helper.py": HELPER, "program.py": PROGRAM}.items():
        (tmp_path / name).write_text(text)

    def start(module="domain", first="", cache="cache", umask=-1):
        environment = os.environ | {"PBSNUMBA_CACHE": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        arguments = [sys.executable, "program.py", module, first]
        return subprocess.Popen(
            arguments, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True, umask=umask
        )

    return start


@pytest.fixture
def run(start):
    return lambda *arguments, **keywords: start(*arguments, **keywords).communicate()[0].strip()


def test_an_edit_anywhere_takes_effect(run, tmp_path):
    assert [run(), run()] == ["41 compiled", "41 loaded"]
    (tmp_path / "domain.py").write_text(RULES.replace("+ 1", "+ 2"))
    assert run() == "42 compiled"
    (tmp_path / "helper.py").write_text(HELPER.replace("10", "100"))
    assert run() == "402 compiled"


def test_an_edit_after_the_import_does_not_poison_the_entry(run):
    edit = "path = pathlib.Path('helper.py'); path.write_text(path.read_text().replace('10', '100'))"
    assert [run(first=edit), run()] == ["41 compiled", "401 compiled"]


def test_a_global_changed_after_compiling_does_not_poison_the_entry(run):
    change = "import helper; helper.FACTOR = 100"
    run(first=f"cache.load(kernel, (rules,)); {change}")
    assert run(first=change) == "401 compiled"


def test_a_domain_that_is_gone_does_not_break_its_namesake(run, tmp_path):
    (tmp_path / "other.py").write_text(RULES.replace("+ 1", "+ 7"))
    assert [run("other"), run()] == ["47 compiled", "41 compiled"]
    both = "import other; assert cache.load(kernel, (other.Rules(4),))(other.Rules(4)) == 47"
    assert run(first=both) == "41 loaded"
    (tmp_path / "other.py").unlink()
    assert run() == "41 loaded"


def test_a_damaged_entry_is_compiled_again(run, tmp_path):
    run()
    (entry,) = tmp_path.glob("cache/kernels/*.zip")
    whole = entry.read_bytes()
    for damaged in whole[:-40], whole[:2000] + b"damage" + whole[2006:]:
        entry.write_bytes(damaged)
        assert run() == "41 compiled"
    assert run() == "41 loaded"


def test_a_kernel_that_prints_is_not_kept(run, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.replace("    return", "    print(value)\n    return"))
    assert [run(), run()] == ["4\n41 compiled"] * 2


def test_with_no_writable_folder_it_runs_uncached(run):
    assert run(cache="program.py/cache") == "41 compiled"


@pytest.mark.parametrize("error", [None, "ENOSYS", "ENOLCK"])
def test_processes_on_one_cold_cache_compile_once(start, error):
    first = NO_FLOCK.format(error) if error else ""
    outputs = [process.communicate()[0].strip() for process in [start(first=first) for _ in range(3)]]
    assert sorted(outputs) == ["41 compiled", "41 loaded", "41 loaded"]


def test_an_entry_that_others_could_have_changed_is_not_run(run, tmp_path, capfd):
    assert run(cache="above/cache", umask=0) == "41 compiled"
    (entry,) = tmp_path.glob("above/cache/kernels/*.zip")
    assert [path.stat().st_mode & 0o022 for path in (entry, *entry.parents[:3])] == [0] * 4
    entry.chmod(0o666)
    assert [run(cache="above/cache"), run(cache="above/cache")] == ["41 compiled", "41 loaded"]
    assert capfd.readouterr().err == ""

    (tmp_path / "above").chmod(0o777)
    assert run(cache="above/cache", first="cache.load(lambda rules: 0, (rules,))") == "41 compiled"
    assert capfd.readouterr().err.count(f"other users can write to {tmp_path / 'above'}") == 1
    (tmp_path / "above").chmod(0o1777)
    assert run(cache="above/cache") == "41 loaded"


SEARCHES = """
import sys
import pbsnumba as pbs

for algorithm in sys.argv[1:]:
    pbs.solve(pbs.pancake([3, 0, 4, 2, 5, 1]), algorithm, epsilon=0.5)
"""


def test_a_loop_is_found_again_whichever_priorities_came_before():
    no_compiler = "from pbsnumba.kernels.compiling import machine_code; del machine_code.compile_kernel"
    first = subprocess.run([sys.executable, "-c", SEARCHES, "wastar", "xdp"])
    second = subprocess.run([sys.executable, "-c", no_compiler + SEARCHES, "xdp", "wastar"])
    assert (first.returncode, second.returncode) == (0, 0)
