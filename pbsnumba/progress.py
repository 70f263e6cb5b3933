"""Progress bars. One appears only once work has proved long, and only on a terminal or in a notebook."""

import math
import sys
import threading
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

_DELAY_SECONDS = 0.7
_TELLING_SHARE = 0.005  # of a budget; less says little of this machine's pace


class ProgressBar:
    _shown = False  # work inside other work leaves the screen to the bar that is there
    _leader: ProgressBar | None = None  # it is shown in place of any other

    def __init__(self, description: str, total: float | None = None) -> None:
        self._description, self._total = description, total
        self._due = time.perf_counter() + _DELAY_SECONDS
        self._display: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._display is not None:
            self._display.stop()
            ProgressBar._shown = False

    def update(self, done: int | None = None) -> None:
        """Show how much is done. Calls from other threads than the main one do nothing."""
        if threading.current_thread() is not threading.main_thread():
            return
        first = ProgressBar._leader or self
        if not ProgressBar._shown and time.perf_counter() > first._due:
            first._due = math.inf
            first._open()
        if self._display is not None and done is not None:
            self._display.update(self._display.task_ids[0], completed=done, count=self._count(done))

    def describe(self, description: str) -> None:
        self._description = description
        if self._display is not None:
            self._display.update(self._display.task_ids[0], description=description)

    def _count(self, done: int) -> str:
        return f"{done:,}" if self._total is None else f"{done:,}/{self._total:,}"

    def _open(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        if console.is_terminal or console.is_jupyter:
            title = TextColumn("{task.description}", markup=False)
            columns = title, BarColumn(), "{task.fields[count]}", TimeElapsedColumn()
            self._display = Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
            self._display.add_task(self._description, total=self._total, count="")
            ProgressBar._shown = True
            self._display.start()


class TimeLeftBar(ProgressBar):
    """For a budget of work, not all of which need be spent."""

    def __init__(self, total: float) -> None:
        super().__init__("Starting", total if total < math.inf else None)
        self._began = time.perf_counter()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread() and self._total:
            ProgressBar._leader = ProgressBar._leader or self
        return self

    def __exit__(self, *error: object) -> None:
        super().__exit__()
        if ProgressBar._leader is self:
            ProgressBar._leader = None

    def _count(self, done: int) -> str:
        if not self._total or done < _TELLING_SHARE * self._total:
            return ""
        seconds = (time.perf_counter() - self._began) * max(self._total / done - 1, 0)
        return f"at most about {math.ceil(seconds / 60):,} min left"
