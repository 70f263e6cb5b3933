"""A progress bar that appears only once work has proved long, and only on a terminal or in a notebook."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

_DELAY_SECONDS = 0.7


class ProgressBar:
    _shown = False  # work inside other work leaves the screen to the bar that is there

    def __init__(self, description: str, total: int | None = None) -> None:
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
        if not ProgressBar._shown and time.perf_counter() > self._due:
            self._due = float("inf")
            self._open()
        if self._display is not None and done is not None:
            count = f"{done:,}" if self._total is None else f"{done:,}/{self._total:,}"
            self._display.update(self._display.task_ids[0], completed=done, count=count)

    def _open(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        console = Console(stderr=True)
        if console.is_terminal or console.is_jupyter:
            columns = "{task.description}", BarColumn(), "{task.fields[count]}", TimeElapsedColumn()
            self._display = Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
            self._display.add_task(self._description, total=self._total, count="")
            ProgressBar._shown = True
            self._display.start()
