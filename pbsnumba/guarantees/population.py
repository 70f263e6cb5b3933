"""The kind of problem that a sample was drawn from, so that a model can refuse another kind."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pbsnumba.domains.problem import Problem, spaces_of
from pbsnumba.errors import InputError


class Population(NamedTuple):
    domain: str
    options: dict[str, list[str | int]]  # the values that each may take; one that is not here may take any

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> Population:
        if not problems:
            raise InputError("there are no problems to learn from")
        spaces = spaces_of(problems)
        domain, *others = sorted({space.domain for space, _ in spaces})
        if others:
            raise InputError(f"the problems must be of one domain, not {domain} and {others[0]}")
        seen = values_seen(problems)
        # Where one of several values came up just once, new problems will bring new values: a new map each, say.
        closed = {
            option: sorted(counts) for option, counts in seen.items() if len(counts) == 1 or min(counts.values()) > 1
        }
        return cls(domain, closed)

    def check(self, problems: Sequence[Problem]) -> None:
        for space, _ in spaces_of(problems):
            if space.domain != self.domain:
                raise InputError(f"the model is for the domain {self.domain}, but the problem's is {space.domain}")
            kind = space.kind_as_in(self.options)
            differences = [
                f"its {option} is {kind.get(option)}, not {_either(values)}"
                for option, values in self.options.items()
                if kind.get(option) not in values
            ]
            if differences:
                raise InputError(
                    f"the problem is not of the kind that the model was fitted on: {'; '.join(differences)}"
                )

    def describe(self) -> str:
        return f"{self.domain} ({', '.join(f'{option} {_either(values)}' for option, values in self.options.items())})"


def values_seen(problems: Sequence[Problem]) -> dict[str, Counter[str | int]]:
    """Return, for each option of the problems' kinds, how many have each value."""
    seen: defaultdict[str, Counter[str | int]] = defaultdict(Counter)
    for space, count in spaces_of(problems):
        for option, value in space.kind.items():
            seen[option][value] += count
    return seen


def _either(values: list[str | int]) -> str:
    return " or ".join(map(str, values[:5])) + (f" or one of {len(values) - 5} more" if len(values) > 5 else "")
