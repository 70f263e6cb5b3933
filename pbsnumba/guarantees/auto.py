"""`auto`: choose a search on the pilot, and test it on the other problems.

The pilot decides all that is open: the ladder, whether to learn a guide and for how long, and whether a miss is judged
by optimal costs or by best-known ones.
"""

import math
from typing import NamedTuple

from pbsnumba.domains import GUIDES
from pbsnumba.domains.problem import spaces_of
from pbsnumba.domains.routes import LANDMARKS
from pbsnumba.guarantees import selection
from pbsnumba.guarantees.calibration import climb, climb_own
from pbsnumba.guarantees.ladders import Ladder
from pbsnumba.guarantees.pilot import Pick, cheapest, from_a_safe_rung, too_many_on
from pbsnumba.guarantees.promise import FittedSearch, Promise, Saving
from pbsnumba.guarantees.recipe import Recipe
from pbsnumba.guarantees.reference import Reference
from pbsnumba.guarantees.training import Training
from pbsnumba.guarantees.trials import Trials
from pbsnumba.kernels.bounds import all_within
from pbsnumba.learning.learner import Learner
from pbsnumba.search.algorithms import BOUNDED_COST, PRESETS, Algorithm, Beam, BestFirst
from pbsnumba.search.claims import is_certain
from pbsnumba.search.guides import DomainGuide, Guide
from pbsnumba.search.preparing import repaid_by_a_fit
from pbsnumba.search.settings import Search
from pbsnumba.search.tuning import optimal_for_all

_WEIGHTED = tuple(PRESETS[name] for name in ("wastar", "xdp", "pwxd"))
_ANYTIME = PRESETS["apts"], BOUNDED_COST
_CERTAIN = ("pwxd", "xdp", "wastar", "dps", "apts")

# Work for one problem.
_WORTH_A_BEAM = 2000  # below it, no search could save as much time as compiling it takes
_WORTH_A_GUIDE = 25_000
_QUICK = 100_000  # a dearer search is looked for only once no guide has helped

# Shares of the budget.
_FOR_THE_RIVAL, _FOR_A_QUICK_TRIAL = 0.008, 0.001
_MOST_FOR_LEARNING, _AFTER_LEARNING = 0.65, 0.15

_FIRST_STAGE, _GROWTH = 4e7, 4  # the work of learning's first stage; and by how much each multiplies the total
_FOR_A_DOUBTFUL_GUIDE = 6e8  # the most work for one that does not yet do best
_REPAID_BY, _DOUBTFULLY_REPAID_BY = 50_000, 5000  # problems; learning costs at most the work of solving so many
_ROOM_FOR_BOUNDS = 0.6  # the share of ε that the gap between a lower bound and the best-known cost may take
_REFERENCE_LEAD = 4  # a reference search does at least so many times a model's work


class Yardstick(NamedTuple):
    """What a miss is judged by."""

    pilot: Trials  # with those costs
    reference: Reference | None = None
    most_work: float = math.inf  # of a rung, on the pilot


class Choice(NamedTuple):
    pick: Pick
    yardstick: Yardstick


def auto(training: Training, promise: Promise, recipe: Recipe) -> FittedSearch:
    """With a generator or a guide, only its own ladders compete."""
    return _Auto(training, promise, recipe).fitted()


class _Auto:
    def __init__(self, training: Training, promise: Promise, recipe: Recipe) -> None:
        self._training, self._promise, self._recipe, self._budget = training, promise, recipe, training.budget
        self._pilot, self._tested_on = training.labelled(training.pilot_rows), len(training.other_rows)
        self._traits = training.labeller.sample.problems[0].space.traits
        self._is_own = bool(recipe.generator or recipe.guide)
        self._yardsticks: dict[Reference, Yardstick] = {}
        self._guide = recipe.guide
        domain = training.labeller.sample.population.domain
        self._offered = [DomainGuide(name) for name, owner in GUIDES.items() if owner == domain and not self._is_own]
        trials = training.unlabelled(training.rows)
        self._optimal = PRESETS[optimal_for_all(trials.sample.problems)]
        self._prepared = repaid_by_a_fit(trials.sample.problems, recipe.generator, trials.limits)

        # The usual certain search sets the work to beat.
        judges = self._pilot if len(self._pilot) else training.labelled(training.other_rows)
        self._usual = self._with_tables(judges.usual_search(promise.epsilon))
        self._budget.announce("Choosing a search")
        own = self._search(recipe.generator) if recipe.generator else None
        rival = own if own and is_certain(own) else self._usual
        self._rival = judges.run(rival, budget=_FOR_THE_RIVAL * self._budget.total)

    def fitted(self) -> FittedSearch:
        training, promise = self._training, self._promise
        if not len(self._pilot):
            return self._finished(
                self._climb(training.labelled(training.rows), self._ladders(self._plain_algorithms())[0])
            )
        choice = self._choose()
        if not choice:
            return self._finished(self._climb(training.labelled(training.other_rows, roughly=True), []))
        pilot, reference, most_work = choice.yardstick
        ladder = from_a_safe_rung(choice.pick, pilot, promise, self._tested_on, most_work)
        if not reference:
            return self._finished(self._climb(training.labelled(training.other_rows), ladder))
        fitted = self._climb(training.judged_by(reference, training.other_rows), ladder)
        return self._finished(training.as_relative(fitted, reference))

    def _choose(self) -> Choice | None:
        rival_work = self._rival.work
        if self._is_own and not (self._recipe.generator and is_certain(self._search(self._recipe.generator))):
            rival_work = math.inf  # it is what the user asked to run
        quick = min(_QUICK * len(self._pilot), _FOR_A_QUICK_TRIAL * self._budget.total, rival_work)
        slow = min(selection.SHARE_FOR_A_TRIAL * self._budget.total, rival_work)
        choice = None
        for guide in self._offered:
            self._guide = guide
            choice = self._best(self._ladders([PRESETS["wastar"], Beam()], guide), slow, choice)
        choice = self._best(self._ladders(self._plain_algorithms()), quick, choice)
        work = choice.pick.work if choice else rival_work
        if not self._is_own and work > _WORTH_A_BEAM * len(self._pilot):
            choice = self._best(self._ladders(self._beams()), quick, choice)
            work = choice.pick.work if choice else rival_work
        if not self._is_own and work > _WORTH_A_GUIDE * len(self._pilot) and self._can_learn():
            choice = self._learn(choice, rival_work, slow)
        if not choice and slow > quick:
            algorithms = self._plain_algorithms() if self._is_own else [*self._beams(), *_WEIGHTED[:2]]
            choice = self._best(self._ladders(algorithms), slow)
        return choice

    def _plain_algorithms(self) -> list[Algorithm]:
        if self._recipe.generator:
            return [self._recipe.generator]
        if self._recipe.guide:
            return [PRESETS["wastar"], *[Beam(narrows=True)] * bool(len(self._pilot))]
        return [*[self._optimal] * self._optimal.jumps, *_WEIGHTED, *_ANYTIME]

    def _beams(self) -> list[Algorithm]:
        return [Beam(), *[Beam(by="f")] * (self._traits.max_whole_cost > 1)]

    def _search(self, algorithm: Algorithm, guide: Guide | None = None) -> Search:
        search = self._recipe.search(self._promise.epsilon, algorithm)
        return self._with_tables(search._replace(guide=guide or self._recipe.guide))

    def _with_tables(self, search: Search) -> Search:
        """Beams and guides get none: they gain little, and would have to be compiled anew."""
        if search.guide or not isinstance(search.algorithm, BestFirst):
            return search
        return search._replace(
            prepared=tuple(name for name in self._prepared if name == LANDMARKS or search.algorithm.jumps)
        )

    def _ladders(self, algorithms: list[Algorithm], guide: Guide | None = None) -> list[Ladder]:
        searches = [self._search(algorithm, guide) for algorithm in algorithms]
        return [ladder for each in searches for ladder in selection.ladders_of(each, self._pilot.sample)] or [[]]

    def _best(self, ladders: list[Ladder], budget: float, so_far: Choice | None = None) -> Choice | None:
        """Choose among these ladders and the choice so far."""
        self._budget.announce("Choosing a search")
        too_many = too_many_on(self._pilot, self._promise, self._tested_on)
        yardstick = self._yardstick(too_many)
        if so_far and so_far.yardstick.reference != yardstick.reference:  # it must be judged again
            ladders, so_far = [*ladders, so_far.pick.ladder], None
        if yardstick.reference:  # a condition speaks of optimal costs
            ladders = [ladder for ladder in ladders if ladder and not ladder[0].condition]
        most = min(budget, yardstick.most_work, so_far.pick.work if so_far else math.inf)
        pick = cheapest(ladders, yardstick.pilot, too_many, most)
        return Choice(pick, yardstick) if pick else so_far

    def _yardstick(self, too_many: int) -> Yardstick:
        """Take optimal costs, or lower bounds, unless those would make even the best solutions look like misses."""
        sample, wish = self._pilot.sample, self._recipe.reference
        if wish == "optimal" or (wish is None and (~sample.exact).sum() <= too_many // 2):
            return Yardstick(self._pilot)
        if not (reference := self._training.contest.winner(self._guide)):
            return Yardstick(self._pilot)
        if reference not in self._yardsticks:
            before = self._budget.spent
            pilot = self._training.judged_by(reference, self._training.pilot_rows)
            self._yardsticks[reference] = Yardstick(pilot, reference, (self._budget.spent - before) / _REFERENCE_LEAD)
        relative = self._yardsticks[reference]
        is_tight = all_within(relative.pilot.references, 1 + _ROOM_FOR_BOUNDS * self._promise.epsilon, sample.cost)
        bounds_suffice = (~(sample.exact | is_tight)).sum() < too_many
        return Yardstick(self._pilot) if bounds_suffice and wish is None else relative

    def _can_learn(self) -> bool:
        """Where each problem has its own map, a state's values say little."""
        return len(spaces_of(self._training.labeller.sample.problems)) == 1

    def _learn(self, choice: Choice | None, rival_work: float, trial_budget: float) -> Choice | None:
        """Learn in ever longer stages, while the guide does best and the problems are hard enough to repay it."""
        training, total = self._training, self._budget.total
        # The other problems are still to be labelled, at about the pilot's price.
        reserve = _AFTER_LEARNING * total + training.labeller.spent * self._tested_on / len(self._pilot)
        most = min(_MOST_FOR_LEARNING * total, max(self._budget.left - min(reserve, 0.4 * total), 0.25 * total))
        learner = training.learner = Learner(self._pilot.sample.problems, 0, self._pilot.executor.threads)
        unguided, spent, stage = choice, 0.0, min(_FIRST_STAGE, most / _GROWTH)
        while stage > spent / 2:
            self._guide, spent = learner.learn(stage, self._budget), spent + stage
            choice = self._best(self._ladders([Beam(narrows=True)], self._guide), trial_budget, unguided) or choice
            work = (choice.pick.work if choice else rival_work) / len(self._pilot)
            if self._guide_leads(choice):
                worth = min(most, _REPAID_BY * work)
            else:
                worth = min(most, _DOUBTFULLY_REPAID_BY * work, _FOR_A_DOUBTFUL_GUIDE)
            # A stage that would leave too little for another takes it all.
            stage = worth - spent if worth < 1.5 * _GROWTH * spent else (_GROWTH - 1) * spent
        if choice and self._guide_leads(choice):
            # Its work varies far more than a beam's, so it must win clearly.
            best_first = self._ladders([PRESETS["wastar"]], choice.pick.ladder[0].guide)
            choice = self._best(best_first, choice.pick.work / 2, choice)
        return choice

    def _guide_leads(self, choice: Choice | None) -> bool:
        if choice:
            return bool(choice.pick.ladder[0].guide)
        if self._training.finishes(self._rival):  # and so does better than a guide that cannot pass
            return False
        winner = self._training.contest.winner(self._guide)
        return bool(winner and winner.search.guide)

    def _climb(self, trials: Trials, ladder: Ladder) -> FittedSearch:
        self._budget.announce("Calibrating")
        if self._is_own:
            own = self._search(self._plain_algorithms()[0])
            if is_certain(own):
                return climb(trials, self._promise, ladder, [own])
            return climb_own(trials, self._promise, ladder or self._ladders([own.algorithm])[-1][-1:])
        optimal = self._optimal.name
        finishes = self._training.finishes(self._rival)
        is_optimal_quicker = not finishes and self._training.labeller.is_in_reach.mean() > 0.5
        names = [optimal if is_optimal_quicker else self._usual.algorithm.name]
        if finishes and self._traits.optimal_below < math.inf:
            names += [*_CERTAIN, optimal]
        certain = [Search(PRESETS[name], self._promise.epsilon) for name in dict.fromkeys(names)]
        return climb(trials, self._promise, ladder, list(map(self._with_tables, certain)))

    def _finished(self, fitted: FittedSearch) -> FittedSearch:
        rival = self._rival
        if fitted.tested_on:
            ratio = rival.spent / rival.tried / max(fitted.work / fitted.tested_on, 1.0)
            fitted = fitted._replace(saving=Saving(rival.search.algorithm.name, ratio, is_least=rival.unfinished > 0))
        return self._training.with_fallback(fitted, self._recipe, self._guide, rival)
