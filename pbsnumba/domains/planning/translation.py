"""From PDDL to variables and operators, by Fast Downward's translator.

That is a program under the GPL, which runs in a process of its own. Its output is kept in the cache.
"""

import contextlib
import hashlib
import io
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from importlib import metadata
from pathlib import Path

from pbsnumba import machine
from pbsnumba.domains.planning.pddl import Domain, Source
from pbsnumba.errors import FileError
from pbsnumba.files import FILE_LIMIT
from pbsnumba.kernels.compiling import cache

_PROGRAM = "fast_downward.translate"
# As `python -m`, but it ends once its input closes. If we were killed, it would otherwise run on with no limits.
_RUN_WHILE_WANTED = f"""
import os, runpy, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
runpy.run_module("{_PROGRAM}", run_name="__main__", alter_sys=True)
"""
_OUTPUT = "output.sas"
_LOOK_SECONDS = 0.05
_OUT_OF_MEMORY = 20  # its exit status
_PROGRESS = re.compile(r"\.\.\.$|CPU,|^\s*(->)?Parsing [\w /]+(#\d+)?$")  # lines of its log that name no place
_VAGUE = re.compile(r"Error: Could not parse \w+ file.*")


class Translator:
    """Any number of threads may use it at once."""

    def __init__(self, time_limit: float, memory_limit: float) -> None:
        self._time_limit, self._memory_limit = time_limit, memory_limit
        self.is_cancelled = threading.Event()

    def translate(self, domain: Domain, problem: Source) -> str:
        domain.check(problem)
        try:
            version = metadata.version(_PROGRAM)
        except metadata.PackageNotFoundError:
            raise FileError(
                f"{problem.path}: reading PDDL needs the planning extra; install pbsnumba[planning], or "
                "fast-downward.translate"
            ) from None
        key = hashlib.sha256(repr([version, domain.text, problem.text]).encode()).hexdigest()
        path = cache.entry("tasks", f"{key}.zip")
        with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:  # a damaged entry is made again
            return archive.read(key).decode()
        text, content = self._run(domain, problem), io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:  # for its checksum
            archive.writestr(key, text)
        cache.store(path, content.getvalue())
        return text

    def _run(self, domain: Domain, problem: Source) -> str:
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as lifeline, os.fdopen(writing, "wb"), tempfile.TemporaryDirectory() as folder:
            Path(folder, "domain.pddl").write_text(domain.text, "utf-8", newline="")
            Path(folder, "problem.pddl").write_text(problem.text, "utf-8", newline="")
            with subprocess.Popen(
                [sys.executable, "-c", _RUN_WHILE_WANTED, "domain.pddl", "problem.pddl", "--sas-file", _OUTPUT],
                cwd=folder,
                env=os.environ | {"PYTHONHASHSEED": "0"},  # so that a task is always translated alike
                stdin=lifeline,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            ) as process:
                try:
                    log = self._log_of(process, problem.path)
                finally:
                    process.kill()
            if process.returncode:
                raise FileError(_failure(domain, problem, process.returncode, log))
            if (size := Path(folder, _OUTPUT).stat().st_size) > FILE_LIMIT:
                raise FileError(f"{problem.path}: its translation has {size:,} bytes, and the limit is {FILE_LIMIT:,}")
            return Path(folder, _OUTPUT).read_text("utf-8")

    def _log_of(self, process: subprocess.Popen[str], problem: Path) -> str:
        import psutil

        deadline = time.monotonic() + self._time_limit
        while not self.is_cancelled.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_LOOK_SECONDS)[0]
            if time.monotonic() > deadline:
                raise FileError(
                    f"{problem}: translating it takes over {self._time_limit:g} s; raise translate_time_limit"
                )
            with contextlib.suppress(psutil.NoSuchProcess):
                if psutil.Process(process.pid).memory_info().rss > self._memory_limit:
                    raise FileError(
                        f"{problem}: translating it takes over {self._memory_limit / 1e6:,.0f} MB; raise "
                        "translate_memory_limit"
                    )
            if machine.spare_memory() < 0:
                raise FileError(f"{problem}: translating it takes more memory than is free")
        return ""


def _failure(domain: Domain, problem: Source, status: int, log: str) -> str:
    """Return one line that names the file at fault, and the cause."""
    if status == _OUT_OF_MEMORY:
        return f"{problem.path}: translating it takes more memory than is free"
    if "Traceback (most recent call last):" in log:  # it meets some mistakes only by crashing
        last = log.strip().splitlines()[-1]
        cause = last.replace("KeyError:", "nothing declares") if last.startswith("KeyError") else f"it failed: {last}"
        return f"{problem.path}: the translator cannot read it with {domain.path}; {cause[:300]}"
    lines = [line.strip(" \t->") for line in log.splitlines() if line.strip() and not _PROGRESS.search(line)]
    path = domain.path if re.search(r"Parsing domain|parse domain", log) else problem.path
    cause = "; ".join(line.removeprefix("Reason: ")[:200] for line in lines[-6:] if not _VAGUE.fullmatch(line))
    return f"{path}: {cause or f'the translator ended with status {status}'}"
