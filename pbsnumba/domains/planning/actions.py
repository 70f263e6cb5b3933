"""A task's operators as a kernel uses them: which apply, and what they do."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.axioms import Axioms, build_axioms
from pbsnumba.domains.planning.lists import Index, Lists, grouped, lists_of, owners_of, picked
from pbsnumba.domains.planning.packing import all_hold, as_pieces, piece_of_each_fact, write, write_all
from pbsnumba.domains.planning.successors import Tree, build_tree
from pbsnumba.domains.planning.task import Task
from pbsnumba.kernels.compiling import Array, inlined_methods, seldom


class ActionScratch(NamedTuple):
    nodes: Array
    applicable: Array
    missing_conditions: Array
    ready_axioms: Array


@inlined_methods
class Actions(NamedTuple):
    tree: Tree
    costs: Array
    goal: Lists  # one list of pieces
    effects: Lists  # pieces, by operator
    # An operator with a conditional effect has all its effects here instead, as the last one on a variable counts.
    ordered_effects: Lists  # a piece each
    conditions: Lists  # pieces, for each of those
    axioms: Axioms
    is_advanced: bool  # there are conditional effects or axioms

    def list_applicable(self, state: Array, scratch: ActionScratch) -> int:
        return self.tree.list_applicable(state, scratch.nodes, scratch.applicable)

    def apply(self, state: Array, operator: Index, child: Array, scratch: ActionScratch) -> None:
        write_all(self.effects, operator, child)
        if seldom(self.is_advanced):
            for effect in self.ordered_effects.places(operator):
                if all_hold(self.conditions, np.uint32(effect), state):
                    write(self.ordered_effects.items[effect], child)
            self.derive(child, scratch)

    def derive(self, state: Array, scratch: ActionScratch) -> None:
        self.axioms.derive(state, scratch.missing_conditions, scratch.ready_axioms)

    def is_goal(self, state: Array) -> bool:
        return all_hold(self.goal, 0, state)


def build_actions(task: Task, variables: Array) -> tuple[Actions, ActionScratch]:
    """The scratch has room for as many operators as can apply in one state, and one more."""
    pieces, count = piece_of_each_fact(task, variables), len(task.costs)
    tree, most_applicable = build_tree(task, variables, as_pieces(task.preconditions, pieces))
    owners, facts = owners_of(task.effects), task.effects.items
    is_ordered = np.isin(owners, owners[task.is_conditional])
    actions = Actions(
        tree=tree,
        costs=task.costs.astype(np.float64),
        goal=as_pieces(lists_of([task.goal.tolist()]), pieces),
        effects=as_pieces(grouped(owners[~is_ordered], facts[~is_ordered], count), pieces),
        ordered_effects=grouped(owners[is_ordered], pieces[facts[is_ordered]], count),
        conditions=as_pieces(picked(task.conditions, np.flatnonzero(is_ordered)), pieces),
        axioms=build_axioms(task, pieces),
        is_advanced=bool(task.advanced_feature),
    )
    scratch = ActionScratch(
        nodes=np.zeros(len(tree.switches.items) + 1, np.uint32),
        applicable=np.zeros(most_applicable + 1, np.uint32),
        missing_conditions=np.zeros(len(task.axiom_heads), np.int32),
        ready_axioms=np.zeros(len(task.axiom_heads), np.uint32),
    )
    return actions, scratch
