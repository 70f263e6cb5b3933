"""Reading the format that Fast Downward's translator writes, version 3. All that a kernel relies on is checked here."""

import re
from typing import NamedTuple

import numpy as np

from pbsnumba.domains.planning.lists import Lists, lists_of
from pbsnumba.domains.planning.task import NOT_DERIVED, Task
from pbsnumba.errors import FileError
from pbsnumba.kernels.compiling import Array

COST_LIMIT = 2**53
FACT_LIMIT = 2**24

_INTEGERS = re.compile(r"-?\d{1,40}(\s+-?\d{1,40})*", re.ASCII)
_ANY_VALUE = -1


class SasFile(NamedTuple):
    task: Task
    before_start: str  # its text, up to the start's values
    after_start: str

    def text(self, values: Array) -> str:
        """Return the file with another start."""
        values = np.where(self.task.layers == NOT_DERIVED, values, self.task.start)
        return "\n".join([self.before_start, *map(str, values.tolist()), self.after_start])


class _Effect(NamedTuple):
    conditions: tuple[int, ...]
    variable: int
    required: int | None  # a fact of that variable
    fact: int


def parse(path: str, lines: list[str]) -> SasFile:
    """`lines` are stripped. Blank ones count only in an error's line number."""
    return _Parser(path, lines).file()


class _Parser:
    def __init__(self, path: str, lines: list[str]) -> None:
        self._path, self._all_lines = path, lines
        self._lines, self._read = [line for line in lines if line], 0
        self._first_facts, self._layers, self._variable_of = [0], list[int](), list[int]()
        # The same few lines come up again and again, so each is parsed once.
        self._known_counts, self._known_facts = dict[str, int](), dict[str, int]()
        self._known_effects = dict[str, _Effect]()

    def file(self) -> SasFile:
        self._expect("begin_version")
        if (version := self._next()) != "3":
            raise self._error(f"only version 3 of the format can be read, not {version[:40]!r}")
        self._expect("end_version")
        self._expect("begin_metric")
        has_costs = self._number("the metric", 0, 1)
        self._expect("end_metric")
        for _ in range(self._number("the number of variables", 1, FACT_LIMIT)):
            self._variable()
        for _ in range(self._count("mutex groups")):  # no claim rests on them
            self._expect("begin_mutex_group")
            for _ in range(self._count("facts")):
                self._fact()
            self._expect("end_mutex_group")

        self._expect("begin_state")
        before_start = "\n".join(self._lines[: self._read])
        self._start = [self._number("a start value", 0, size - 1) for size in np.diff(self._first_facts).tolist()]
        after_start = "\n".join(self._lines[self._read :]) + "\n"
        self._expect("end_state")
        self._expect("begin_goal")
        goal = self._without_repeats(self._facts("goals"))
        self._expect("end_goal")

        names, costs, preconditions, effects, conditions = self._operators()
        axioms = [axiom for _ in range(self._count("axioms")) if (axiom := self._axiom())]
        if self._read < len(self._lines):
            raise self._error(f"expected the end of the file, not {self._next()[:40]!r}")
        task = Task(
            first_facts=np.array(self._first_facts),
            layers=np.array(self._layers),
            start=np.array(self._start),
            goal=np.array(goal, np.int64),
            names=names,
            costs=np.array(costs if has_costs else [1] * len(costs), np.int64),
            preconditions=preconditions,
            effects=effects,
            conditions=conditions,
            axiom_heads=np.array([head for head, _ in axioms], np.int64),
            axiom_bodies=lists_of([body for _, body in axioms]),
        )
        return SasFile(task, before_start, after_start)

    def _variable(self) -> None:
        self._expect("begin_variable")
        self._next()  # its name
        layer = self._number("a variable's axiom layer", NOT_DERIVED, FACT_LIMIT)
        size = self._number("the number of a variable's values", 1, FACT_LIMIT)
        if layer != NOT_DERIVED and size != 2:
            raise self._error(f"a derived variable must have 2 values, not {size:,}")
        if self._first_facts[-1] + size > FACT_LIMIT:
            raise self._error(f"the variables have over {FACT_LIMIT:,} values in all, which is the limit")
        for _ in range(size):
            self._next()  # the value's name
        self._expect("end_variable")
        self._variable_of += [len(self._layers)] * size
        self._first_facts.append(self._first_facts[-1] + size)
        self._layers.append(layer)

    def _operators(self) -> tuple[list[str], list[int], Lists, Lists, Lists]:
        names, costs, preconditions, effects, conditions = [], [], [], [], list[tuple[int, ...]]()
        for _ in range(self._count("operators")):
            self._expect("begin_operator")
            names.append(self._next())
            required = self._facts("preconditions")
            own = [self._effect() for _ in range(self._count("effects"))]
            required += [effect.required for effect in own if effect.required is not None]
            preconditions.append(self._without_repeats(required))
            self._without_repeats([effect.fact for effect in own if not effect.conditions], "sets")
            effects.append([effect.fact for effect in own])
            conditions += [effect.conditions for effect in own]
            costs.append(self._number("an operator's cost", 0, COST_LIMIT))
            self._expect("end_operator")
        return names, costs, lists_of(preconditions), lists_of(effects), lists_of(conditions)

    def _effect(self) -> _Effect:
        if (effect := self._known_effects.get(line := self._next())) is not None:
            return effect
        count, *numbers = self._integers(line, "an effect")
        if count < 0 or len(numbers) != 2 * count + 3:
            raise self._error(f"expected an effect, with its conditions, variable and two values, not {line[:60]!r}")
        *pairs, variable, old, new = numbers
        conditions = self._without_repeats(list(map(self._fact_of, pairs[::2], pairs[1::2], strict=True)))
        required = None if old == _ANY_VALUE else self._fact_of(variable, old)
        effect = _Effect(tuple(conditions), variable, required, self._fact_of(variable, new))
        if self._layers[variable] != NOT_DERIVED:
            raise self._error(f"an operator sets variable {variable}, which only axioms may")
        self._known_effects[line] = effect
        return effect

    def _axiom(self) -> tuple[int, list[int]] | None:
        """Return None for one that derives the default, as older translators write: it changes nothing."""
        self._expect("begin_rule")
        body = self._without_repeats(self._facts("conditions"))
        variable, _, value = self._integers(self._next(), "a variable with its old and new values", 3)
        head, layer = self._fact_of(variable, value), self._layers[variable]
        if layer == NOT_DERIVED:
            raise self._error(f"an axiom sets variable {variable}, which is not a derived one")
        is_default = value == self._start[variable]
        if not is_default and not all(self._is_known_in(layer, fact) for fact in body):
            raise self._error("the axiom reads a variable that is derived in a later layer, or negates one of its own")
        self._expect("end_rule")
        return None if is_default else (head, body)

    def _is_known_in(self, layer: int, fact: int) -> bool:
        variable = self._variable_of[fact]
        is_default = fact == self._first_facts[variable] + self._start[variable]
        return self._layers[variable] + is_default <= layer

    def _without_repeats(self, facts: list[int], verb: str = "asks for") -> list[int]:
        if len(facts) < 2:
            return facts
        by_variable = {self._variable_of[fact]: fact for fact in facts}
        if len(by_variable) < len(facts) and (others := set(facts).difference(by_variable.values())):
            raise self._error(f"it {verb} two values of variable {self._variable_of[others.pop()]}")
        return list(by_variable.values())

    def _facts(self, what: str) -> list[int]:
        return [self._fact() for _ in range(self._count(what))]

    def _fact(self) -> int:
        if (fact := self._known_facts.get(line := self._next())) is None:
            fact = self._known_facts[line] = self._fact_of(*self._integers(line, "a variable and its value", 2))
        return fact

    def _fact_of(self, variable: int, value: int) -> int:
        if not 0 <= variable < len(self._layers):
            raise self._error(f"there is no variable {variable}; they go from 0 to {len(self._layers) - 1}")
        first, end = self._first_facts[variable : variable + 2]
        if not 0 <= value < end - first:
            raise self._error(f"variable {variable} has no value {value}; they go from 0 to {end - first - 1}")
        return first + value

    def _count(self, what: str) -> int:
        return self._number(f"the number of {what}", 0, COST_LIMIT)

    def _number(self, what: str, least: int, most: int) -> int:
        if (number := self._known_counts.get(line := self._next())) is None:
            number = self._known_counts[line] = self._integers(line, what, 1)[0]
        if not least <= number <= most:
            raise self._error(f"{what} must be from {least:,} to {most:,}, not {number:,}")
        return number

    def _integers(self, line: str, what: str, count: int | None = None) -> list[int]:
        if not _INTEGERS.fullmatch(line) or count not in (None, len(line.split())):
            raise self._error(f"expected {what}, not {line[:60]!r}")
        return list(map(int, line.split()))

    def _expect(self, word: str) -> None:
        if (line := self._next()) != word:
            raise self._error(f"expected {word!r}, not {line[:40]!r}")

    def _next(self) -> str:
        if self._read == len(self._lines):
            raise self._error("the file ends too soon")
        self._read += 1
        return self._lines[self._read - 1]

    def _error(self, cause: str) -> FileError:
        """It names the line that was read last."""
        numbers = [number for number, line in enumerate(self._all_lines, 1) if line] or [1]
        return FileError(f"{self._path}, line {numbers[self._read - 1]}: {cause}")
