"""Expanding a wide beam's layer on threads. The shares are joined in their order, so threads change no result."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pbsnumba.domains.problem import Space
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.kernels.loops.layer_expansion import expand_share
from pbsnumba.kernels.loops.layers import COUNTERS, Layers
from pbsnumba.kernels.loops.records import SearchState
from pbsnumba.kernels.structures import zeros
from pbsnumba.search import compiled
from pbsnumba.search.settings import Search
from pbsnumba.search.tuning import Planned

_LEAST_SHARE = 2**12  # children


class WideLayers:
    """The threads of one beam, and their memory."""

    def __init__(self, space: Space, search: Search, planned: Planned, goal: Array, threads: int) -> None:
        self.goal, self._space, self._plans = goal, space, planned.plans
        self._pool, moves = ThreadPoolExecutor(max(threads - 1, 1)), space.traits.max_moves
        self._states = [SearchState.new(len(goal), moves, planned.layout.block * moves) for _ in range(threads)]
        if search.guide:
            self._states = [each._replace(guidance=search.guide.guidance(space, goal)) for each in self._states]
        self._counters = [zeros(COUNTERS, 1) for _ in range(threads)]
        self._key = expand_share, space.rules_type, type(search.guide)

    def compile(self, layers: Layers, watch: Callable[[], object]) -> float:
        """Return the seconds that it took."""
        began = time.perf_counter()
        self._kernel = compiled.load_compiled(self._key, expand_share, self._arguments(layers, 0, 0), watch)
        return time.perf_counter() - began

    def expand(self, layers: Layers, cutoff: float) -> None:
        """Expand the nodes from `next` to `share_end`."""
        counters, moves = layers.counters[0], self._space.traits.max_moves
        first, end, children = int(counters["next"]), int(counters["share_end"]), int(counters["children"])
        count = min(len(self._states), (end - first) * moves // _LEAST_SHARE + 1)
        cuts = np.linspace(first, end, count + 1).astype(int).tolist()
        places = [children + (cut - first) * moves for cut in cuts]  # from which each share may write children

        def run(share: int) -> None:
            self._counters[share].fill(0)
            self._counters[share][0]["next"], self._counters[share][0]["children"] = cuts[share], places[share]
            self._states[share].progress[0]["cutoff"] = cutoff
            compiled.call(self._kernel, self._arguments(layers, share, cuts[share + 1]), self._space)

        others = [self._pool.submit(run, share) for share in range(1, count)]
        try:
            run(0)
        finally:  # they write to buffers that a later search may take
            errors = [other.exception() for other in others]
        for error in filter(None, errors):
            raise error
        for place, (found,) in zip(places[:count], self._counters, strict=False):
            size = found["children"] - place
            for array in layers.children.view(np.int64).reshape(len(layers.children), -1), layers.keys:
                array[counters["children"] : counters["children"] + size] = array[place : place + size]
            counters["children"] += size
            counters["generated"] += found["generated"]
            counters["goals"] += found["goals"]
        counters["next"] = end

    def _arguments(self, layers: Layers, share: int, end: int) -> tuple[Any, ...]:
        own = layers._replace(counters=self._counters[share])
        return for_this_thread(self._space.rules), own, self._states[share], self._plans, self.goal, end
