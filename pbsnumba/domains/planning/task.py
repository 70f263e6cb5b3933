"""A planning task: variables with a few values each, and operators that change them."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Lists, lengths_of
from pbsnumba.kernels.compiling import Array

NOT_DERIVED = -1  # in place of a layer


class Task(NamedTuple):
    """A fact is a variable with one of its values. Facts are numbered in the order of their variables."""

    first_facts: Array  # of each variable, and last the number of facts
    layers: Array  # in which axioms derive each variable
    start: Array  # each variable's value; for a derived one, the default that it has unless an axiom applies
    goal: Array  # facts
    names: list[str]  # of the operators
    costs: Array
    preconditions: Lists  # facts, by operator
    effects: Lists  # likewise
    conditions: Lists  # facts, for each item of `effects`
    axiom_heads: Array  # facts
    axiom_bodies: Lists

    @property
    def sizes(self) -> Array:
        return np.diff(self.first_facts)

    @property
    def fact_count(self) -> int:
        return int(self.first_facts[-1])

    @property
    def variable_of(self) -> Array:
        """By fact."""
        return np.repeat(np.arange(len(self.layers)), self.sizes)

    @property
    def is_conditional(self) -> Array:
        """For each item of `effects`."""
        return lengths_of(self.conditions) > 0

    @property
    def advanced_feature(self) -> str:
        """What it has beyond plain operators, if anything."""
        if len(self.axiom_heads):
            return "axioms, which come of derived predicates and of some conditions with `or` or `forall`"
        return "conditional effects" if len(self.conditions.items) else ""
