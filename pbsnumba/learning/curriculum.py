"""Where the beams of learning start: near a goal at first, and further out while most of them succeed.

A start is the end of a random walk, out of a goal state or out of a state on a solution that has been found. Where
moves cannot be undone, only the latter lead anywhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.problem import Problem, Problems
from pbsnumba.kernels.compiling import Array
from pbsnumba.kernels.contract import for_this_thread
from pbsnumba.learning.walks import walked
from pbsnumba.search.answers import Answers

_LEAST_REACH, _MOST_REACH = 8.0, 1000.0  # in moves
_ENOUGH_SUCCESS = 0.85
_FURTHER, _NEARER = 1.15, 0.93
_FROM_STARTS = 0.125  # the share of the walks that leave a problem's own start, once the reach is at its most
_SHORT_WALK = 20


class Lesson(NamedTuple):
    """Some starts for one problem's goal."""

    number: int  # of the problem
    queries: Problems
    own_starts: int  # so many of the first lie near the problem's own


class Curriculum:
    def __init__(self, problems: Sequence[Problem]) -> None:
        self._problems, self.reach, self._longest = problems, _LEAST_REACH, 0
        self._has_goal_state = [_has_goal_state(problem) for problem in problems]
        self._solutions: dict[int, Array] = {}  # by problem: the states of its latest, from the goal back

    @property
    def depth(self) -> int:
        """At which a beam gives up."""
        return int(min(10 + 2 * self.reach, 50 + 3 * self._longest))

    @property
    def lacks_goals(self) -> list[int]:
        """The problems from which no walk can yet leave near a goal."""
        return [number for number, has in enumerate(self._has_goal_state) if not has and number not in self._solutions]

    def add_solution(self, number: int, answers: Answers, query: int) -> None:
        assert answers.paths
        first, size = answers.outcomes[["path_at", "path_size"]][query]
        if size:
            self._solutions[number] = answers.paths[1][first : first + size][::-1].copy()

    def lesson(self, count: int, random: np.random.Generator) -> Lesson:
        number = int(random.integers(len(self._problems)))
        problem, solution = self._problems[number], self._solutions.get(number)
        states = np.tile(problem.packed_goal, (count, 1))
        lengths = random.integers(1, int(self.reach), count, endpoint=True)
        own_starts = random.binomial(count, _FROM_STARTS * self.reach / _MOST_REACH)
        if solution is not None:
            on_solution = slice(count // 2 if self._has_goal_state[number] else count)
            steps_back = random.integers(min(int(self.reach), len(solution)), size=on_solution.stop)
            states[on_solution] = solution[steps_back]
            if not self._has_goal_state[number]:
                lengths = np.minimum(lengths, _SHORT_WALK)
        elif not self._has_goal_state[number]:
            own_starts = count
        states[:own_starts], lengths[:own_starts] = problem.packed_start, lengths[:own_starts] % _SHORT_WALK
        starts = walked(problem.space, states, lengths, random)
        return Lesson(number, Problems(problem.space, starts, np.tile(problem.packed_goal, (count, 1))), own_starts)

    def advance(self, taught: list[tuple[Lesson, Answers]]) -> None:
        """Take in the results of one round."""
        for lesson, answers in taught:
            for query in range(lesson.own_starts):
                self.add_solution(lesson.number, answers, query)
        sizes = np.concatenate([answers.outcomes["path_size"][lesson.own_starts :] for lesson, answers in taught])
        factor = _FURTHER if (sizes > 0).sum() > _ENOUGH_SUCCESS * len(sizes) else _NEARER
        self.reach = min(max(self.reach * factor, _LEAST_REACH), _MOST_REACH)
        self._longest = int(np.quantile(sizes[sizes > 0], 0.9)) if sizes.any() else self._longest


def _has_goal_state(problem: Problem) -> bool:
    """A goal array that only `is_goal` reads need not be a state, and a walk from it could read out of bounds."""
    space, goal = problem.space, problem.packed_goal
    if problem.start_h == np.inf or (space.is_trusted and not space.traits.is_symmetric):
        return False
    return bool(for_this_thread(space.rules).is_goal(goal, goal))
