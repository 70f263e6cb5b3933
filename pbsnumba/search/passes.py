"""One pass of a depth-first search under a bound, on one thread or several.

A large pass is split into shares, by the nodes at one depth. Threads run ahead, but shares are accepted in their order,
and one that ran on a stale incumbent or limit runs again. So a pass comes out the same on any number of threads.
"""

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Space
from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array, is_python
from pbsnumba.kernels.contract import for_this_thread, with_deadline
from pbsnumba.kernels.loops import census, frames, lanes, records
from pbsnumba.kernels.loops.depth_first import TALLY, TASK, Tally, Task, depth_first
from pbsnumba.kernels.structures import zeros
from pbsnumba.search import compiled
from pbsnumba.search.buffers import Buffers

_MOST_SHARES = 256
_LEAST_SHARE = 100_000  # expansions
_NODES_PER_SHARE = 8  # at the split; their subtrees differ widely in size
_MOST_REPEATED = 0.03  # of the work: every share walks the tree above the split
_IDLE_BYTES = 2**24

_idle = threading.local()


class _Stack(Buffers):
    def __init__(self, kind: type[frames.Frames], words: int, moves: int, block: int) -> None:
        super().__init__()
        self.shape, self.task, self.tally = (kind, words, moves, block), zeros(TASK, 1), zeros(TALLY, 1)
        self.tally_bytes = self.tally.view(np.uint8)
        self.hold("frames", kind(*frames.Frames.new(words, moves, zeros(census.SAMPLE, 4 * block * (moves + 1)))))

    @property
    def frames(self) -> frames.Frames:
        return self.structures["frames"]


@dataclass
class Pass:
    """What a pass, or a share of one, has found."""

    stop: int
    cost: float
    least_pruned: float  # f
    most_expanded: float  # f, if the task measures
    expanded: int
    generated: int
    block: int
    at_split: int
    by_depth: Array  # expansions
    path: tuple[Array, Array] | None  # of a better solution than the task knew
    samples: list[Array] = field(default_factory=list)

    def add(self, share: Pass) -> None:
        self.stop, self.cost, self.path = share.stop, share.cost, share.path or self.path
        self.least_pruned = min(self.least_pruned, share.least_pruned)
        self.most_expanded, self.block = max(self.most_expanded, share.most_expanded), max(self.block, share.block)
        self.expanded, self.generated = self.expanded + share.expanded, self.generated + share.generated
        self.by_depth, shorter = sorted((self.by_depth, share.by_depth), key=len, reverse=True)
        self.by_depth[: len(shorter)] += shorter
        self.samples += share.samples


class Passes:
    """Runs the passes of one query."""

    def __init__(
        self, space: Space, start: Array, goal: Array, memory: float, threads: int | None, watch: Callable[[int], None]
    ) -> None:
        self._space, self._rules, self._ends = space, space.tree_rules, (start, goal)
        self._kind = _kind_of_frames(space)
        self._memory, self._threads, self._watch = memory, threads, watch
        self.deadline, key = math.inf, (self._kind, space.rules_type)
        if is_python() or not (kernel := compiled.loaded(key)):
            stack = _Stack(self._kind, len(start), 1, 1)
            arguments = space.rules, stack.frames, stack.task, stack.tally, start, goal
            kernel = compiled.load(key, depth_first, arguments, partial(watch, 0))
        self._kernel = kernel

    def start_h(self, task: Task) -> float:
        """Ask the kernel, where the heuristic runs a hundred times as fast. The task's bound must be negative."""
        return self._share(task, 1, self._watch).least_pruned

    def run(self, task: Task, last_pass: Pass | None) -> Pass:
        depth, count = _split(last_pass)
        if count < 2:
            return self._share(task, 1, self._watch)
        whole = self._share(task._replace(split=depth), count, self._watch)
        cuts = [number * whole.at_split // count for number in range(count + 1)]
        spans = [(first, end) for first, end in itertools.pairwise(cuts) if first < end]

        def share(span: tuple[int, int]) -> Task:
            left = task.expansion_limit - whole.expanded
            return task._replace(
                cost=whole.cost, expansion_limit=left, split=depth, first=span[0], end=span[1], counts_from=depth
            )

        def watch(expanded: int = 0) -> None:
            self._watch(whole.expanded + expanded)

        while spans and whole.stop == records.EXHAUSTED:
            with contextlib.closing(self._ahead(list(map(share, spans)), count, watch)) as results:
                for result in results:
                    due = share(spans.pop(0))
                    is_sound = result and result.expanded <= due.expansion_limit and result.stop != records.MEMORY_LIMIT
                    found = result if result and is_sound else self._share(due, count, watch)
                    whole.add(found)
                    if found.path or found.stop != records.EXHAUSTED:
                        break
        return whole

    def _ahead(self, tasks: list[Task], count: int, watch: Callable[[], None]) -> Generator[Pass | None]:
        """Yield the tasks' results in order; or None for each, if the caller is to run it itself."""
        if (threads := self._threads or machine.processors()) == 1:
            yield from [None] * len(tasks)
            return
        cancelled, pool = threading.Event(), ThreadPoolExecutor(threads)

        def obey(expanded: int) -> None:
            if cancelled.is_set():
                raise CancelledError

        try:
            for future in [pool.submit(self._share, task, count, obey, threads) for task in tasks]:
                yield compiled.await_result(future, watch)
                watch()
        finally:
            cancelled.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _share(self, task: Task, count: int, watch: Callable[[int], None], rivals: int = 1) -> Pass:
        stack: _Stack | None = vars(_idle).pop("stack", None)
        if not stack or stack.shape != (self._kind, task.words, task.max_moves, task.block):
            stack = _Stack(self._kind, task.words, task.max_moves, task.block)
        stack.task[0], tally, samples, rows = task, stack.tally[0], [], 0
        stack.tally_bytes.fill(0)

        def goes_on() -> bool:
            watch(int(tally["expanded"]))
            return time.perf_counter() <= self.deadline

        stop = signals.PAUSED
        while stop > 0:
            if stop > signals.FULL and not stack.grow(stop, self._memory / rivals, goes_on):
                stop = records.MEMORY_LIMIT if goes_on() else records.TIME_LIMIT
            elif not goes_on():
                stop = records.TIME_LIMIT
            else:
                tally["pause_at"] = min(time.perf_counter() + compiled.SLICE_SECONDS, self.deadline)
                rules = with_deadline(for_this_thread(self._rules), self.deadline)
                arguments = rules, stack.frames, stack.task, stack.tally, *self._ends
                stop = compiled.call(self._kernel, arguments, self._space)
                del arguments  # or they would keep the old buffers alive as they grow
            if tally["sampled"] and (stop < 0 or stop == signals.SAMPLED):
                samples.append(stack.frames.samples[: tally["sampled"]].copy())
                rows, tally["sampled"] = rows + len(samples[-1]), 0
                if rows > task.most_rows / count:
                    rows, stack.task["stride"] = 0, 4 * stack.task["stride"]

        total = Tally._make(tally.item())
        size, depths = total.path_size, total.deepest + total.has_begun
        path = (stack.frames.path_moves[:size].copy(), stack.frames.path_states[:size].copy()) if size else None
        found = Pass(
            stop=stop,
            cost=total.cost if total.has_begun else task.cost,
            least_pruned=total.least,
            most_expanded=total.most,
            expanded=total.expanded,
            generated=total.generated,
            block=total.block,
            at_split=total.at_split,
            by_depth=stack.frames.levels["expanded"][:depths].copy(),
            path=path,
            samples=samples,
        )
        if stack.nbytes <= _IDLE_BYTES:
            _idle.stack = stack
        return found


def _kind_of_frames(space: Space) -> type[frames.Frames]:
    if space.has_cycles:
        return frames.Frames
    if hasattr(space.rules, "child_entries"):
        return frames.StagedFrames
    return lanes.LaneFrames if space.rules.in_lanes() else frames.Frames


def _split(last_pass: Pass | None) -> tuple[int, int]:
    """Return the depth at which to split a pass, and into how many shares, going by the shape of the last one."""
    if not last_pass or last_pass.expanded < 2 * _LEAST_SHARE:
        return 0, 1
    nodes = last_pass.by_depth
    affordable = _MOST_REPEATED * last_pass.expanded / np.cumsum(nodes)
    counts = np.minimum(nodes / _NODES_PER_SHARE, affordable).clip(
        0, min(_MOST_SHARES, last_pass.expanded / _LEAST_SHARE)
    )
    return int(counts.argmax()), int(counts.max())
