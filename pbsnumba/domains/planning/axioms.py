"""Axioms: rules that derive some variables from the others, layer by layer."""

from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Lists, grouped, lengths_of, owners_of, picked
from pbsnumba.domains.planning.packing import all_hold, as_pieces, holds, write, write_all
from pbsnumba.domains.planning.task import NOT_DERIVED, Task
from pbsnumba.kernels.compiling import Array, inlined_methods

AXIOM = np.dtype([("mask", "i8"), ("bits", "i8"), ("word", "u8"), ("head", "u4"), ("inner_conditions", "i4")])


@inlined_methods
class Axioms(NamedTuple):
    """An inner condition is a fact that is derived in the axiom's own layer. The outer ones are known before it."""

    by_layer: Lists  # of `AXIOM`, which begins with the piece that it writes
    outer_conditions: Lists  # pieces, by axiom
    waiters: Lists  # by fact, the axioms that have it as an inner condition
    defaults: Lists  # one list of pieces

    def derive(self, state: Array, missing: Array, ready: Array) -> None:
        """Work out the derived variables afresh. The two arrays are scratch, with an item for each axiom."""
        write_all(self.defaults, 0, state)
        for layer in range(len(self.by_layer.firsts) - 1):
            count = 0
            for axiom in self.by_layer.places(layer):
                can_apply = all_hold(self.outer_conditions, np.uint32(axiom), state)
                missing[axiom] = self.by_layer.items[axiom]["inner_conditions"] if can_apply else -1
                if missing[axiom] == 0:
                    ready[count] = axiom
                    count += 1
            while count:
                count -= 1
                applied = self.by_layer.items[ready[count]]
                if holds(applied, state):
                    continue
                write(applied, state)
                for place in self.waiters.places(applied["head"]):
                    waiter = self.waiters.items[place]
                    missing[waiter] -= 1
                    if missing[waiter] == 0:
                        ready[count] = waiter
                        count += 1


def build_axioms(task: Task, fact_pieces: Array) -> Axioms:
    layer_of = task.layers[task.variable_of]  # by fact
    order = np.argsort(layer_of[task.axiom_heads], kind="stable")
    heads, bodies = task.axiom_heads[order], picked(task.axiom_bodies, order)
    owners = owners_of(bodies)
    is_inner = layer_of[bodies.items] == layer_of[heads][owners]
    outer = grouped(owners[~is_inner], bodies.items[~is_inner], len(heads))

    axioms = np.zeros(len(heads), AXIOM)
    axioms[["mask", "bits", "word"]], axioms["head"] = fact_pieces[heads], heads
    axioms["inner_conditions"] = lengths_of(bodies) - lengths_of(outer)
    layers, ranks = np.unique(layer_of[heads], return_inverse=True)
    defaults = (task.first_facts[:-1] + task.start)[task.layers != NOT_DERIVED]
    return Axioms(
        by_layer=grouped(ranks, axioms, len(layers)),
        outer_conditions=as_pieces(outer, fact_pieces),
        waiters=grouped(bodies.items[is_inner], owners[is_inner], task.fact_count),
        defaults=as_pieces(grouped(np.zeros_like(defaults), defaults, 1), fact_pieces),
    )
