"""Spreading numbered items, such as problems, over workers that come, go and die.

Each task is cut as it is sent, for the workers that are there then and the pace so far.
"""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any

from pbsnumba import machine
from pbsnumba.search.tasks import TASK_SECONDS, Piece, Progress, Task
from pbsnumba.search.workers import Job, Workers

CRASH = "the process that ran it died, by a fault in the domain's code or for lack of memory"

_TASKS_PER_WORKER = 2  # one that runs, and one that waits
_MOST_ITEMS = 4096  # in a task
_MOST_SPACES = 64
_MOST_GROWTH = 4  # from one task's size to the next


def spread(
    workers: Workers,
    count: int,
    task_for: Callable[[range], Task],
    after_crash: Callable[[int], Any],
    watch: Callable[[], None],
) -> Generator[dict[int, Piece]]:
    """Yield, several times a second, the pieces that have arrived, by their first item. Closing it stops the workers.

    An item that may have been crowded out of memory, or whose process died, is tried again when no other runs. If its
    process dies then too, `after_crash` gives its value. `watch` is called during such a try.
    """
    waiting, unsent = deque([range(count)]), count
    busy, suspects, size = dict[Job, range](), list[int](), 1
    spare = machine.spare_memory()
    try:
        while unsent or busy:
            while unsent and len(busy) < (slots := _TASKS_PER_WORKER * workers.size):
                span = waiting.popleft()
                sent, task = _cut(span[: min(size, unsent // slots + 1)], task_for)
                busy[workers.submit(task)] = sent
                if rest := span[len(sent) :]:
                    waiting.appendleft(rest)
                unsent -= len(sent)
            arrived = {}
            for job in workers.finished(list(busy)):
                span = busy.pop(job)
                if job.has_crashed:
                    suspects += span
                    continue
                progress = job.future.result()
                for piece in progress.pieces:
                    if piece.outgrown and workers.size > 1 and piece.outgrown > spare / workers.size:
                        suspects.append(span.start)
                    else:
                        arrived[span.start] = piece
                    span = span[piece.size :]
                if span:
                    waiting.appendleft(span)
                    unsent += len(span)
                size = _next_size(progress)
            yield arrived
    finally:
        workers.abandon(busy)
    for index in sorted(suspects):
        found = alone(workers, task_for(range(index, index + 1)), watch)
        yield {index: found or Piece(1, after_crash(index))}


def _cut(span: range, task_for: Callable[[range], Task]) -> tuple[range, Task]:
    """Shorten the span until its task has few spaces, as each may be large."""
    task = task_for(span)
    while len({space.shared for space in task.spaces}) > _MOST_SPACES:
        span = span[: len(span) // 2]
        task = task_for(span)
    return span, task


def _next_size(progress: Progress) -> int:
    """Aim at half of a task's time, so that few are handed back."""
    done = sum(piece.size for piece in progress.pieces)
    growth = TASK_SECONDS / 2 / max(progress.seconds, TASK_SECONDS / 2 / _MOST_GROWTH)
    return min(int(done * growth) + 1, _MOST_ITEMS)


def alone(workers: Workers, task: Task, watch: Callable[[], None]) -> Piece | None:
    """Wait for a task of one item, while no other runs. Return None if its process keeps dying."""
    crashes = 0
    while crashes < workers.tries:
        job = workers.submit(task)
        try:
            while not workers.finished([job]):
                watch()
        except BaseException:
            workers.abandon([job])
            raise
        if job.has_crashed:
            crashes += 1
        elif pieces := job.future.result().pieces:
            return pieces[0]
    return None
