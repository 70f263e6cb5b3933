"""Learning goes in rounds. In each, narrow beams label states while the network trains on the last round's labels.

A round's tasks depend only on the seed and on earlier rounds, so the number of threads changes nothing.
"""

import contextlib
import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np

from pbsnumba.domains.problem import Problem
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.kernels.learning import examples
from pbsnumba.kernels.learning.network import UNITS
from pbsnumba.kernels.learning.training import Examples
from pbsnumba.learning.curriculum import Curriculum, Lesson
from pbsnumba.learning.walks import inputs_for, usual_move_cost
from pbsnumba.learning.weights import Weights
from pbsnumba.search import compiled, driver
from pbsnumba.search.algorithms import Beam
from pbsnumba.search.answers import Answers
from pbsnumba.search.budget import Budget, dearest_price
from pbsnumba.search.compiled import Watcher
from pbsnumba.search.learned_guide import LearnedGuide, digest_of
from pbsnumba.search.limits import Limits
from pbsnumba.search.settings import Keep, Search

_NARROW = Beam(width=2)
_FIRST_SOLUTIONS = Search(Beam(width=32))
_SHARE_FOR_FIRST_SOLUTIONS = 0.25
_LESSONS = 4  # in a round
_ROUNDS = 300  # at least, unless they would be tiny
_LEAST_ROUND, _MOST_ROUND = 2**12, 2**17  # expansions
_TRAINED_SHARE = 0.5  # of the labelled nodes; neighbours in a beam teach much the same
_FIRST_RATE, _LAST_RATE = 4e-3, 1e-4


class Learner:
    def __init__(self, problems: Sequence[Problem], seed: int, threads: int) -> None:
        self._problems, self._threads, self._random = problems, threads, np.random.default_rng(seed)
        start_h = [h for problem in problems if (h := problem.start_h) < math.inf]
        inputs, usual_h = inputs_for(problems, self._random), max(start_h, default=0.0)
        self._weights = Weights(inputs, UNITS, usual_h, usual_move_cost(problems), self._random)
        self._curriculum, self._shaped_by = Curriculum(problems), tuple(map(digest_of, problems))
        self._per_query, self.expansions = 100.0, 0
        self.guide: LearnedGuide = self._weights.guide(0, self._shaped_by)
        training = _TRAINED_SHARE * (9 + inputs.places / 3)
        self._price = dearest_price(Search(_NARROW, guide=self.guide), problems) + training

    def learn(self, work: float, budget: Budget) -> LearnedGuide:
        """Go on for about that much more work, at a rate that falls."""
        budget.announce("Learning a guide")
        expansions = int(work / self._price)
        began, size = self.expansions, min(max(expansions // _ROUNDS, _LEAST_ROUND), _MOST_ROUND)
        self._find_first_solutions(int(_SHARE_FOR_FIRST_SOLUTIONS * expansions), budget)
        labelled: list[Examples] = []
        with _cancelling_pool(self._threads) as (pool, watch):
            while self.expansions < began + expansions:
                rate = _LAST_RATE + _FIRST_RATE * (1 - (self.expansions - began) / expansions)
                for_training, *for_lessons = self._random.spawn(1 + _LESSONS)
                training = pool.submit(self._train, labelled, rate, for_training)
                lessons = [pool.submit(self._teach, self.guide, size // _LESSONS, each, watch) for each in for_lessons]
                taught = [compiled.await_result(lesson) for lesson in lessons]
                self._curriculum.advance([(lesson, answers) for lesson, answers, _ in taught])
                expanded = np.concatenate([answers.outcomes["expanded"] for _, answers, _ in taught])
                labelled, self.guide = [each for *_, each in taught], compiled.await_result(training)
                self._per_query = max(float(expanded.mean()), _NARROW.width)
                self._spend(int(np.maximum(expanded, _NARROW.width).sum()), budget)
        return self.guide

    def _spend(self, expansions: int, budget: Budget) -> None:
        self.expansions += expansions
        budget.spend(expansions * self._price)

    def _find_first_solutions(self, expansions: int, budget: Budget) -> None:
        """With no goal state to walk from, a plain beam must find the way first."""
        for number in self._curriculum.lacks_goals:
            limits = Limits(expansions=expansions // 2)
            answers = driver.run(self._problems[number].alone(), _FIRST_SOLUTIONS, limits, Keep(paths=True), _no_watch)
            self._curriculum.add_solution(number, answers, 0)
            expansions -= int(answers.outcomes["expanded"][0])
            self._spend(int(answers.outcomes["expanded"][0]), budget)

    def _train(self, labelled: list[Examples], rate: float, random: np.random.Generator) -> LearnedGuide:
        if labelled:
            self._weights.train(Examples(*map(np.concatenate, zip(*labelled, strict=True))), rate, random)
        return self._weights.guide(self.expansions, self._shaped_by)

    def _teach(
        self, guide: LearnedGuide, expansions: int, random: np.random.Generator, watch: Watcher
    ) -> tuple[Lesson, Answers, Examples]:
        lesson = self._curriculum.lesson(int(expansions / self._per_query) + 1, random)
        keep = Keep(paths=True, labelled_depth=self._curriculum.depth)
        answers = driver.run(lesson.queries, Search(_NARROW, guide=guide), Limits(), keep, watch)
        assert answers.labelled
        kept, states = answers.labelled
        picks = np.flatnonzero(random.random(len(kept)) < _TRAINED_SHARE)
        inputs = self._inputs_of(guide, lesson, kept, states, picks)
        return lesson, answers, self._weights.examples(inputs, kept["h"][picks], kept["label"][picks])

    def _inputs_of(self, guide: LearnedGuide, lesson: Lesson, kept: Array, states: Array, picks: Array) -> Array:
        space = lesson.queries.space
        row = guide.inputs.row_for(space, lesson.queries.packed_goals[0])
        inputs, moves = np.empty((len(picks), len(row)), np.int32), np.zeros(space.traits.max_moves, np.uint16)
        arguments = for_this_thread(space.rules), kept, states, picks, guide.inputs.encoding, row, inputs, moves
        compiled.load((examples.label, space.rules_type), examples.label, arguments, lambda: None)(*arguments)
        return inputs


@contextlib.contextmanager
def _cancelling_pool(threads: int) -> Iterator[tuple[ThreadPoolExecutor, Watcher]]:
    """On leaving, as at Ctrl-C, the watcher stops the searches. With a slow heuristic, a round may take minutes."""
    pool, is_cancelled = ThreadPoolExecutor(threads), threading.Event()

    def watch(*progress: int) -> None:
        if is_cancelled.is_set():
            raise CancelledError

    try:
        yield pool, watch
    finally:
        is_cancelled.set()
        pool.shutdown(cancel_futures=True)


def _no_watch(*progress: int) -> None:
    pass
