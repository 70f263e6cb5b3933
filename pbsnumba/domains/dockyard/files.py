"""The pBS paper's dockyard files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pbsnumba.domains.dockyard.rules import MAX_CONTAINERS, MAX_LOCATIONS, MAX_PILES
from pbsnumba.domains.dockyard.space import check_distances, dockyard
from pbsnumba.domains.problem import Problem
from pbsnumba.domains.text import Line, filled_lines, is_number, without_comments, without_header
from pbsnumba.errors import InputError, one_of, whole_number

_TOTALS = {
    "locs": (1, MAX_LOCATIONS),
    "cranes": (0, MAX_LOCATIONS * MAX_CONTAINERS),
    "boxes": (0, MAX_CONTAINERS),
    "piles": (0, MAX_PILES),
    "robots": (1, 1),
}


def read(paths: list[Path]) -> Iterator[Problem]:
    for path in paths:
        description, lines = _Description(), without_comments(without_header(filled_lines(path)))
        for line in lines:
            with line:
                description.add(line.uncommented())
        with lines[-1]:
            yield replace(description.problem(), name=path.name)


class _Description:
    """What a file has said so far. Each line is checked as it comes, so that an error can name it."""

    def __init__(self) -> None:
        self.totals: dict[str, int] = {}
        self.said: dict[str, Line] = {}
        self.location: int | None = None
        self.pile: int | None = None
        self.distances: dict[int, list[float]] = {}
        self.cranes: dict[int, int] = {}
        self.pile_locations: dict[int, int] = {}
        self.stacks: dict[int, list[int]] = {}
        self.goals: dict[int, int] = {}

    def add(self, line: Line) -> None:
        key, *values = line._replace(text=line.text.replace(":", " ")).fields() or [":"]
        key = key.lower()
        if is_number(key):
            if self.pile is None:
                raise InputError("a row of containers must follow a 'pile P' line")
            for container in line.integers([key, *values]):
                self.stacks[self.pile].append(self.once(line, "container {} in a pile", container, "boxes"))
            return
        self.pile = None
        if len(self.totals) < len(_TOTALS):
            if key not in _TOTALS or key in self.totals:
                missing = next(total for total in _TOTALS if total not in self.totals)
                raise InputError(f"expected '{missing}: N', not {line.text[:40]!r}")
            self.totals[key] = whole_number(key, line.integers(values, "N")[0], *_TOTALS[key])
            self.said[key] = line
        elif key == "location":
            self.location = self.once(line, "location {}", line.integers(values, "location")[0], "locs")
        elif key == "pile":
            self.pile = self.once(line, "pile {}", line.integers(values, "pile")[0], "piles")
            self.stacks[self.pile] = []
        elif key == "container":
            container, goal = line.integers(values, "container location")
            self.once(line, "the goal of container {}", container, "boxes")
            self.goals[container] = whole_number("the goal location", goal, 0, self.totals["locs"] - 1)
        else:
            one_of("keyword", key[:40], ("location", "adjacent", "cranes", "piles", "pile", "container"))
            self.add_to_location(line, key, values)

    def add_to_location(self, line: Line, key: str, values: list[str]) -> None:
        if self.location is None:
            raise InputError(f"'{key}:' must follow a 'location L' line")
        self.once(line, f"'{key}:' for location {{}}", self.location, "locs")
        if key == "adjacent":
            if len(values) != self.totals["locs"]:
                raise InputError(f"the row has {len(values)} distances, but there are {self.totals['locs']} locations")
            self.distances[self.location] = line.reals(values)
            check_distances(np.array(self.distances[self.location]))
        elif key == "cranes":
            self.cranes[self.location] = whole_number("the cranes", len(line.integers(values)), 0, MAX_CONTAINERS)
        else:
            for pile in line.integers(values):
                self.pile_locations[self.once(line, "the location of pile {}", pile, "piles")] = self.location

    def once(self, line: Line, subject: str, number: int, total: str) -> int:
        """Check that a numbered thing exists, and that the file has not said this of it before."""
        subject = subject.format(number)
        if not 0 <= number < self.totals[total]:
            raise InputError(f"{subject} is out of range: the file says '{total}: {self.totals[total]}'")
        if subject in self.said:
            raise InputError(f"{subject} is repeated from line {self.said[subject].number}")
        self.said[subject] = line
        return number

    def problem(self) -> Problem:
        if len(self.totals) < len(_TOTALS):
            raise InputError(f"the file ends before it has given all of {', '.join(_TOTALS)}")
        stacked = [container for stack in self.stacks.values() for container in stack]
        for total, found, cause in (
            ("locs", self.distances, "location {} has no 'adjacent:' line"),
            ("piles", self.pile_locations, "pile {} is at no location"),
            ("boxes", stacked, "container {} is in no pile"),
        ):
            if missing := set(range(self.totals[total])).difference(found):
                raise self.said[total].error(cause.format(min(missing)))
        if sum(self.cranes.values()) != self.totals["cranes"]:
            raise self.said["cranes"].error(
                f"the locations have {sum(self.cranes.values())} cranes, not {self.totals['cranes']}; "
                "a location has as many cranes as there are values after its 'cranes:'"
            )
        locations, piles = range(self.totals["locs"]), range(self.totals["piles"])
        return dockyard(
            [self.distances[location] for location in locations],
            [self.stacks.get(pile, []) for pile in piles],
            self.goals,
            cranes=[self.cranes.get(location, 0) for location in locations],
            pile_locations=[self.pile_locations[pile] for pile in piles],
        )
