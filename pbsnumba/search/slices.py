"""Running a kernel that has a node table in slices: between them, buffers grow and Ctrl-C is heard."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from pbsnumba import machine
from pbsnumba.domains.problem import Problems, Sides, Space
from pbsnumba.domains.routes import Form
from pbsnumba.errors import InputError
from pbsnumba.kernels import signals
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.compiling.python_mode import as_kernel
from pbsnumba.kernels.contract import for_this_thread, with_deadline
from pbsnumba.kernels.loops import records
from pbsnumba.kernels.loops.beam import beam
from pbsnumba.kernels.loops.best_first import best_first
from pbsnumba.kernels.loops.bidirectional import bidirectional
from pbsnumba.kernels.loops.guidance import Guidance
from pbsnumba.kernels.loops.late_h import LateH
from pbsnumba.kernels.loops.layers import Layers
from pbsnumba.kernels.loops.open_risk import OpenRisk
from pbsnumba.kernels.loops.pathmax import Pathmax
from pbsnumba.kernels.loops.rounds import Rounds
from pbsnumba.search import compiled, tuning
from pbsnumba.search.algorithms import Beam, BestFirst, Bidirectional
from pbsnumba.search.answers import Answers, Trace
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.guides import Batched
from pbsnumba.search.limits import Limits
from pbsnumba.search.parts import mark_apart, may_skip_apart
from pbsnumba.search.settings import Keep, Search
from pbsnumba.search.wide_layers import WideLayers
from pbsnumba.search.workspace import Workspace

_COUNTS = ("expanded", "generated", "reopened")
_LONGEST_STRETCH = 1024  # of guided queries, so that finding its end takes no time to speak of


class Slices:
    """One search on some queries. A stretch of them that need the same arguments goes to the kernel together."""

    def __init__(
        self,
        queries: Problems,
        search: Search,
        form: Form | Space,
        planned: tuning.Planned,
        limits: Limits,
        keep: Keep,
        watch: Watcher,
        buffers: Workspace,
        outcomes: Array,
    ) -> None:
        self._queries, self._space, self._search, self._usual = queries, queries.space, search, planned
        self._limits, self._keep, self._watch, self._buffers, self._outcomes = limits, keep, watch, buffers, outcomes
        self._form = form
        self._trace = np.empty((keep.trace, 2 + buffers.shape.words), np.int64) if keep.trace else None
        self._progress = buffers.fresh_progress()
        self._wide_layers: WideLayers | None = None
        self._skips_apart = may_skip_apart(queries.space, search, limits, keep)
        self._begin_stretch(0)

    def run(self) -> Iterator[tuple[int, Array]]:
        """Call the kernel until the outcomes are filled. Yield a query's number and outcome at each solution."""
        progress = self._progress
        self._mark_apart(done=0)
        while True:
            signal = self._call_kernel()
            if signal == signals.OK:
                if self._earlier_counts:
                    self._outcomes[self._end - 1] = self._outcome_of(self._end - 1)[0]
                if self._end == len(self._outcomes):
                    self._mark_apart(done=self._end)
                    return
                self._watch(self._end, 0)
                self._begin_stretch(self._end)
            elif signal == signals.PAUSED:
                self._mark_apart(done=int(progress["query"]))
                self._goes_on()
            elif signal == signals.NEEDS_GUIDE:
                self._evaluate_guide()
                self._goes_on()
            elif signal == signals.WIDE_LAYER:
                self._share_layer()
            elif signal == signals.IMPROVED:
                self._goes_on()
                paused_at = time.perf_counter()
                yield int(progress["query"]), self._outcome_of(int(progress["query"]))
                progress["began"] += time.perf_counter() - paused_at
            elif signal in (signals.TOO_SPREAD, signals.TOO_CLOSE):
                self._restart(signal)
            elif not self._buffers.grow(signal, self._limits.memory, self._goes_on):
                progress["verdict"] = records.MEMORY_LIMIT if self._goes_on() else records.TIME_LIMIT

    def answers(self, outcomes: Array) -> Answers:
        """Return some outcomes with copies of what is to be kept."""
        state, last = self._buffers.search_state, records.Outcome._make(outcomes.item(-1))
        end = last.path_at + last.path_size
        paths = (state.path_moves[:end].copy(), state.path_states[:end].copy()) if self._keep.paths else None
        nodes = self._buffers.reached(self._keep.nodes, self._space) if self._keep.nodes else None
        rows = None if self._trace is None else self._trace[: outcomes["expanded"][0]]
        trace = None if rows is None else Trace(rows[:, 0], rows[:, 1].view(float), rows[:, 2:])
        labelled = None
        if self._keep.labelled_depth:
            layers = self._buffers.open_list(Layers)
            end = layers.counters[0]["end"]
            labelled = layers.kept[:end].copy(), layers.states[:end].copy()
        return Answers(self._space, self._search, outcomes, paths, nodes=nodes, trace=trace, labelled=labelled)

    def _mark_apart(self, done: int) -> None:
        if self._skips_apart:
            mark_apart(self._queries, self._outcomes, done)

    def _begin_stretch(self, first: int) -> None:
        self._planned, self._open_list = self._usual, self._usual.layout.open_list
        self._end = len(self._outcomes)
        self._earlier_counts: dict[str, int] = {}  # of a query, before it started again
        self._sides: Sides | None = None
        self._guidance: Guidance | None = None
        if self._usual.layout.sides == 2:
            self._sides = self._sides_of(first)
            self._end = self._end if self._sides.is_shared else first + 1
        if self._search.guide:
            goals = self._queries.packed_goals
            self._guidance = self._search.guide.guidance(self._space, goals[first])
            differs = (goals[first : first + _LONGEST_STRETCH] != goals[first]).any(axis=1)
            self._end = first + int(np.append(differs, True).argmax())

    def _sides_of(self, query: int) -> Sides:
        assert isinstance(self._search.algorithm, Bidirectional)
        sides = self._space.sides(self._queries.packed_starts[query])
        is_consistent = self._space.traits.consistent and sides.is_backward_consistent
        if self._search.algorithm.meeting == "bae" and not is_consistent:
            raise InputError(
                "bae needs heuristics that are known to be consistent, and this one is not; mm and nbs do not"
            )
        return sides

    def _call_kernel(self) -> int:
        """The arguments last no longer than the call, or they would keep the old buffers alive as they grow."""
        space, sides, goals, progress = self._space, self._sides, self._queries.packed_goals, self._progress
        rules = for_this_thread(self._form.rules)
        if self._limits.seconds < math.inf and len(goals) == 1:
            began = time.perf_counter() if progress["phase"] == records.FRESH else float(progress["began"])
            rules = with_deadline(rules, began + self._limits.seconds)
        table, parts = self._buffers.table_for(space, rules), self._optional_parts()
        state = self._buffers.search_state._replace(**parts) if parts else self._buffers.search_state
        arguments: tuple[Any, ...] = (
            (for_this_thread(sides.forward), for_this_thread(sides.backward)) if sides else rules,
            table,
            self._buffers.open_list(self._open_list),
            state,
            self._planned.plans,
            self._planned.orders,
            self._queries.packed_starts,
            goals,
            self._outcomes[: self._end],
        )
        if sides:
            arguments += (goals[:0] if sides.roots is None else sides.roots,)
        estimator = self._guidance and type(self._guidance.estimator)
        key = self._form.rules_type, type(table), self._open_list, estimator, *parts
        loop = bidirectional if sides else beam if isinstance(self._search.algorithm, Beam) else best_first
        if not (kernel := as_kernel(loop) if self._usual.in_python else compiled.loaded(key)):
            paused_at = time.perf_counter()
            kernel = compiled.load_compiled(key, loop, arguments, lambda: self._watch(int(progress["query"]), 0))
            progress["began"] += time.perf_counter() - paused_at  # compiling is not searching
            return signals.PAUSED  # as the deadline has moved
        progress["pause_at"] = time.perf_counter() + compiled.SLICE_SECONDS
        return compiled.call(kernel, arguments, space)

    def _optional_parts(self) -> dict[str, Any]:
        search, algorithm = self._search, self._search.algorithm
        parts: dict[str, Any] = {}
        if self._trace is not None:
            parts["trace"] = self._trace
        if self._planned.layout.lifts:
            parts["pathmax"] = self._buffers.structure(Pathmax)
        if isinstance(algorithm, BestFirst) and algorithm.rounds:
            parts["rounds"] = self._buffers.structure(Rounds)
        if search.open_based:
            parts["open_risk"] = self._buffers.structure(OpenRisk)._replace(risks=search.open_based.risks)
        if self._guidance:
            parts["guidance"] = self._guidance
        if self._usual.stop_rule:
            parts["stop_rule"] = self._usual.stop_rule
        if self._usual.delays_h:
            parts["late_h"] = LateH()
        return parts

    def _goes_on(self) -> bool:
        query = int(self._progress["query"])
        self._watch(query, int(self._outcomes["expanded"][query]))
        return time.perf_counter() - self._progress["began"] <= self._limits.seconds

    def _evaluate_guide(self) -> None:
        assert isinstance(self._search.guide, Batched)
        assert self._guidance
        state, count = self._buffers.search_state, self._progress["staged"]
        rows = np.array(self._space.rows(state.child_states[:count]), np.int64)
        state.children["guide"][:count] = self._search.guide.values(rows, self._guidance.goal_row)
        self._progress["is_guided"] = True

    def _share_layer(self) -> None:
        goal, layers = self._queries.packed_goals[self._progress["query"]], self._buffers.open_list(Layers)
        if not self._wide_layers or (self._wide_layers.goal != goal).any():
            threads = self._limits.threads or machine.processors()
            self._wide_layers = WideLayers(self._space, self._search, self._usual, goal, threads)
            self._progress["began"] += self._wide_layers.compile(layers, self._goes_on)
        self._wide_layers.expand(layers, self._progress["cutoff"])
        self._goes_on()

    def _restart(self, signal: int) -> None:
        """Set this one query back to its start. The search will make the same expansions again."""
        progress, outcome = self._progress, self._outcomes[self._progress["query"]]
        self._earlier_counts, self._end = {name: int(outcome[name]) for name in _COUNTS}, int(progress["query"]) + 1
        progress["phase"] = records.RESTARTING
        progress["discarded"] += outcome["expanded"]
        outcome["expanded"] = outcome["generated"] = outcome["reopened"] = 0
        if signal == signals.TOO_SPREAD:
            self._open_list = self._planned.layout.general_list
        else:
            self._planned = tuning.clear_of_rounding(self._usual)

    def _outcome_of(self, query: int) -> Array:
        """Return a copy of an outcome. Its counts do not fall below those that it had before a restart."""
        copy = self._outcomes[query : query + 1].copy()
        for name, count in self._earlier_counts.items():
            copy[name] = max(copy[name][0], count)
        return copy
