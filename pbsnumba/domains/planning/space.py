"""A planning task as a space. Its tables are made when a search first needs them, as a folder may hold thousands."""

from functools import cached_property, partial
from typing import Any, SupportsIndex

import numpy as np

from pbsnumba.domains.planning import heuristics, packing
from pbsnumba.domains.planning.actions import Actions, ActionScratch, build_actions
from pbsnumba.domains.planning.dominance import without_dominated
from pbsnumba.domains.planning.estimators import HEURISTICS, Estimator, prepare, require_admissible, usual_cost
from pbsnumba.domains.planning.ff import RelaxedPlan, cost_at
from pbsnumba.domains.planning.relaxation import Relaxation, relax, with_shortcuts
from pbsnumba.domains.planning.rules import MOST_MOVES, NONE, PlanningRules, Scratch
from pbsnumba.domains.planning.sas import SasFile
from pbsnumba.domains.planning.walks import Walker
from pbsnumba.domains.problem import ANY, Kind, OwnGuide, Prices, Problem, Space, Traits, stand_in_options
from pbsnumba.errors import InputError, one_of
from pbsnumba.kernels.compiling import Array, cache, is_python
from pbsnumba.kernels.contract import for_this_thread

DOMAIN_FILE = "domain file"  # an option of a kind
NO_DOMAIN_FILE = "none"

_STAGED_CHILDREN = 2**14  # at most, from one block of nodes
_SAMPLED_STATES = 64
_LARGE_TEXT = 2**22  # a model does not carry such a task


class TaskSpace(Space):
    domain = "planning"
    identities = ("name",)
    sizes = ("variables", "operators", "goals")

    def __init__(self, file: SasFile, domain_file: str, heuristic: str) -> None:
        """`domain_file` is the PDDL domain's name, a slash, and a digest of its text; or `NO_DOMAIN_FILE`."""
        one_of("heuristic", heuristic, HEURISTICS)
        require_admissible(heuristic, file.task)
        self._file, self._domain_file, self._heuristic, self.task = file, domain_file, heuristic, file.task
        self._variables, self.row_length = packing.place_variables(self.task), len(self.task.layers)
        self.names_depend_on_state = len(self.task.costs) > MOST_MOVES
        self._rules: dict[bool, PlanningRules] = {}

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """The rules hold addresses, which mean nothing to another process."""
        return TaskSpace, (self._file, self._domain_file, self._heuristic)

    def problem(self, name: str) -> Problem:
        return Problem(self, self._start.copy(), self._start.copy(), name)

    @cached_property
    def _start(self) -> Array:
        return self._packed(self.task.start)

    def _packed(self, values: Array) -> Array:
        state = packing.pack(self._variables, values)
        if (self.task.layers >= 0).any():
            self._actions[0].derive(state, ActionScratch(*map(np.copy, self._actions[1])))
        return state

    @cached_property
    def _actions(self) -> tuple[Actions, ActionScratch]:
        return build_actions(self.task, self._variables)

    @cached_property
    def _estimator(self) -> Estimator:
        return prepare(self._heuristic, self.task, self._variables, self._start, self._walker)

    def _walker(self) -> Walker:
        return Walker(*self._actions, self._start)

    @cached_property
    def rules_type(self) -> tuple[type, Any]:
        return PlanningRules, cache.form_of(self.rules)

    @property
    def rules(self) -> PlanningRules:
        if is_python() not in self._rules:
            (actions, scratch), estimator, words = self._actions, self._estimator, len(self._start)
            first, second, *_ = *estimator.addresses(), NONE, NONE
            self._rules[is_python()] = PlanningRules(
                actions=actions,
                moves_are_places=self.names_depend_on_state,
                tables=estimator.tables,
                first_heuristic=first,
                second_heuristic=second,
                least_cost=self._least_edge,
                scratch=Scratch(
                    scratch, estimator.scratch, np.zeros((1, words), np.int64), np.zeros(words + 1, np.int64)
                ),
            )
        return self._rules[is_python()]

    @property
    def _least_edge(self) -> float:
        return float(self.task.costs.min()) if len(self.task.costs) else 0.0

    @cached_property
    def traits(self) -> Traits:  # type: ignore[override]
        costs, estimator = self.task.costs, self._estimator
        max_moves = int(np.clip(len(self._actions[1].applicable) - 1, 1, MOST_MOVES))
        dearest, start_h = float(costs.max(initial=1)), estimator.at(self._start)
        return Traits(
            max_moves=max_moves,
            consistent=heuristics.lmcut not in estimator.parts,
            max_whole_cost=dearest,
            max_h=4 * (start_h + dearest) + 60 if np.isfinite(start_h) else 0,  # a guess, which only speed depends on
            usual_cost=usual_cost(self.task),
            least_cost=float(costs[costs > 0].min(initial=dearest)),
            least_edge=self._least_edge,
            has_slow_h=True,
            most_block=1 if heuristics.lmcut in estimator.parts else max(_STAGED_CHILDREN // max_moves, 1),
        )

    @cached_property
    def prices(self) -> Prices:
        children = max(self._walker().walk(_SAMPLED_STATES)[1], 2.0)
        tables, parts = self._estimator.tables, self._estimator.parts
        price = 1.2 + len(tables.databases.digits.items) / 120
        if heuristics.hmax in parts:
            price += _size_of(tables.relaxation) / 200
        if heuristics.lmcut in parts:
            price += _size_of(tables.relaxation) / 10
        every_child = children * price
        return Prices(children * 0.3 + every_child / 2, every_child, every_child, children)

    @cached_property
    def _ff_relaxation(self) -> Relaxation:
        return with_shortcuts(without_dominated(relax(self.task)))

    def own_guide(self, name: str) -> OwnGuide:
        new = partial(RelaxedPlan.new, self._ff_relaxation)
        return OwnGuide(new, lambda row: cache.call(cost_at, new(), np.array(row)), _size_of(self._ff_relaxation) / 55)

    def stronger_heuristics(self) -> dict[str, float]:
        return {"auto": 0.001} if self._heuristic != "auto" else {}

    def under(self, heuristic: str, problem: Problem) -> Problem:
        return Problem(TaskSpace(self._file, self._domain_file, heuristic), problem.packed_start, problem.packed_goal)

    @cached_property
    def kind(self) -> Kind:
        """Without a domain file, only the names of its actions tell what domain a task is of."""
        if name := self._domain_file.rpartition("/")[0]:
            identity: Kind = {"name": name, DOMAIN_FILE: self._domain_file}
        else:
            actions = sorted({action.split()[0] for action in self.task.names})
            identity = {"name": "none", "list of actions": " ".join(actions[:20])}
        sizes = self.row_length, len(self.task.costs), len(self.task.goal)
        return identity | dict(zip(self.sizes, sizes, strict=True)) | {"heuristic": self._heuristic, "cost": "actions"}

    def unpack(self, states: Array) -> Array:
        return packing.unpack(self._variables, states)

    def pack_row(self, row: Array, goal: Array) -> Array:
        if (is_wrong := (row < 0) | (row >= self.task.sizes)).any():
            raise InputError(f"variable {is_wrong.argmax()} has no value {row[is_wrong.argmax()]}")
        return self._packed(row)

    @property
    def fixed_goal_row(self) -> Array:
        row, variables = np.full(self.row_length, ANY), self.task.variable_of[self.task.goal]
        row[variables] = self.task.goal - self.task.first_facts[variables]
        return row

    def name_steps(self, parents: Array, moves: Array, children: Array) -> list[Any]:
        operators = moves.tolist()
        if self.names_depend_on_state:
            operators = list(map(for_this_thread(self.rules).operator, parents, operators, strict=True))
        return [f"({self.task.names[operator]})" for operator in operators]

    def text(self, start: Array, goal: Array) -> str:
        stated = {DOMAIN_FILE: self._domain_file, "heuristic": self._heuristic}
        lines = [f"{key}: {value}\n" for key, value in stated.items() if value not in (NO_DOMAIN_FILE, "auto")]
        return "".join(lines) + self._file.text(self.unpack(start[None])[0])

    def small_options(self) -> dict[str, Any] | None:
        return stand_in_options(self.traits) if len(self._file.after_start) > _LARGE_TEXT else None


def _size_of(relaxation: Relaxation) -> int:
    return len(relaxation.preconditions.items) + len(relaxation.effects.items) + relaxation.goal
