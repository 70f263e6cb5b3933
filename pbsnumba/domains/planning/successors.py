"""A decision tree that finds the operators that apply in a state, without a look at most of the others.

A node has a few operators to test, and some switches. A switch reads a variable, and leads to the node for its value.
"""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Lists, grouped, owners_of
from pbsnumba.domains.planning.packing import VARIABLE, all_hold, value_of
from pbsnumba.domains.planning.task import Task
from pbsnumba.kernels.compiling import Array, inlined_methods

SWITCH = np.dtype([*VARIABLE.descr, ("first_branch", "u8")])

_FEW = 4  # operators, which are quicker to test than to switch on
_BRANCHES_PER_OPERATOR = 16  # at most, so that the tree's size follows the task's


@inlined_methods
class Tree(NamedTuple):
    tested: Lists  # operators, by node
    switches: Lists  # by node
    branches: Array  # nodes. The root is node 0, so that stands for none
    preconditions: Lists  # pieces, by operator

    def list_applicable(self, state: Array, nodes: Array, operators: Array) -> int:
        """Write them into `operators`, and return their number. Each array needs one item to spare."""
        nodes[0], waiting, count = 0, 1, 0
        while waiting:
            waiting -= 1
            node = nodes[np.uint64(waiting)]
            for place in self.tested.places(node):
                operators[np.uint64(count)] = operator = self.tested.items[place]
                count += all_hold(self.preconditions, operator, state)
            for place in self.switches.places(node):
                switch = self.switches.items[place]
                nodes[np.uint64(waiting)] = below = self.branches[
                    switch["first_branch"] + np.uint64(value_of(switch, state))
                ]
                waiting += below != 0
        return count


def build_tree(task: Task, variables: Array, preconditions: Lists) -> tuple[Tree, int]:
    """Return the tree, and a bound on the number of operators that apply in one state.

    It grows a level at a time. At depth d, each operator asks for a switch on the variable of its dth precondition.
    """
    ranked, variable_of, sizes = _most_shared_first(task), task.variable_of, task.sizes
    node_of = np.zeros(len(task.costs), np.int64)  # by operator
    moving, depth, node_count = np.arange(len(task.costs)), 0, 1
    owners, switched, branches = ([np.zeros(0, np.int64)] for _ in range(3))
    while len(moving := moving[ranked.firsts[moving] + depth < ranked.firsts[moving + 1]]):
        facts = ranked.items[ranked.firsts[moving] + depth]
        keys = node_of[moving] * len(sizes) + variable_of[facts]
        wishes, wish_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        nodes, asked = np.divmod(wishes, len(sizes))
        is_granted = (counts > _FEW) & (counts * _BRANCHES_PER_OPERATOR >= sizes[asked])
        widths = sizes[asked] * is_granted
        slots = (widths.cumsum() - widths)[wish_of] + facts - task.first_facts[variable_of[facts]]
        moving, slots = moving[is_granted[wish_of]], slots[is_granted[wish_of]]

        taken, child_of = np.unique(slots, return_inverse=True)
        level = np.zeros(widths.sum(), np.int64)
        level[taken], node_of[moving] = node_count + np.arange(len(taken)), node_count + child_of
        owners.append(nodes[is_granted])
        switched.append(asked[is_granted])
        branches.append(level)
        depth, node_count = depth + 1, node_count + len(taken)

    most = np.bincount(node_of, minlength=node_count)
    for nodes, asked, level in reversed(list(zip(owners, switched, branches, strict=True))):
        if len(level):
            below = np.where(level > 0, most[level], 0)
            np.add.at(most, nodes, np.maximum.reduceat(below, sizes[asked].cumsum() - sizes[asked]))

    asked = np.concatenate(switched)
    switches = np.zeros(len(asked), SWITCH)
    switches[["mask", "word", "shift"]] = variables[asked]
    switches["first_branch"] = sizes[asked].cumsum() - sizes[asked]
    tree = Tree(
        tested=grouped(node_of, np.arange(len(node_of)), node_count),
        switches=grouped(np.concatenate(owners), switches, node_count),
        branches=np.concatenate(branches).astype(np.uint32),
        preconditions=preconditions,
    )
    return tree, int(most[0])


def _most_shared_first(task: Task) -> Lists:
    """Order each operator's preconditions so that many operators share a switch."""
    facts = task.preconditions.items
    variables = task.variable_of[facts]
    uses = np.bincount(variables, minlength=len(task.layers))
    order = np.lexsort((variables, -uses[variables], owners_of(task.preconditions)))
    return Lists(task.preconditions.firsts.astype(np.int64), facts[order].astype(np.int64))
