"""The kind of problem that a sample was drawn from, so that a model can refuse another kind."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from pbsnumba.domains.own import former_digest, heuristic
from pbsnumba.domains.own import space as own_space
from pbsnumba.domains.own.digests import is_comparable, versioned
from pbsnumba.domains.problem import Problem, Space, spaces_of
from pbsnumba.errors import InputError

_CODE_DIGESTS = (own_space.DIGEST, heuristic.DIGEST, former_digest.OPTION)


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
        for option in spaces[0][0].identities:
            if len(seen[option]) > 1:
                one, other, *_ = seen[option]
                raise InputError(
                    f"the problems must be of one domain, but one's {option} is {one}, and another's {other}"
                )
        # Where one of several values came up just once, new problems will bring new values: a new map each, say.
        closed = {
            option: sorted(counts)
            for option, counts in seen.items()
            if (len(counts) == 1 or min(counts.values()) > 1) and option not in spaces[0][0].sizes
        }
        return cls(domain, closed)

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Population:
        if not all(isinstance(values, list) for values in content["options"].values()):
            raise InputError("each option must have a list of values")
        return cls(str(content["domain"]), content["options"])

    def check(self, problems: Sequence[Problem]) -> bool:
        """Raise `InputError` if a problem is known to be of another kind. Return whether all surely are of this one.

        That is not sure if all else matches, but a digest of a user's code may have been made under another Python.
        """
        verdicts = [self._check_space(space) for space, _ in spaces_of(problems)]
        return all(verdicts)

    def _check_space(self, space: Space) -> bool:
        if space.domain != self.domain:
            raise InputError(f"the model is for the domain {self.domain}, but the problem's is {space.domain}")
        kind = space.kind_as_in(self.options)
        unmatched = {
            option: values for option, values in self.options.items() if not _matches(option, kind.get(option), values)
        }
        if heuristic.DIGEST in kind and "heuristic" not in self.options:
            unmatched["heuristic"] = ["the domain's own"]
        differences = [
            f"its {option} is {kind.get(option)}, not {_either(values)}"
            for option, values in unmatched.items()
            if option not in _CODE_DIGESTS or option not in kind or all(map(is_comparable, values))
        ]
        if differences:
            raise InputError(f"the problem is not of the kind that the model was fitted on: {'; '.join(differences)}")
        return not unmatched

    def describe(self) -> str:
        return f"{self.domain} ({', '.join(f'{option} {_either(values)}' for option, values in self.options.items())})"


def values_seen(problems: Sequence[Problem]) -> dict[str, Counter[str | int]]:
    """Return, for each option of the problems' kinds, how many have each value."""
    seen: defaultdict[str, Counter[str | int]] = defaultdict(Counter)
    for space, count in spaces_of(problems):
        for option, value in space.kind.items():
            seen[option][value] += count
    return seen


def _matches(option: str, value: str | int | None, stored: list[str | int]) -> bool:
    """A stored digest may not state its Python. If it is equal even so, the code is the same."""
    return value in stored or (option in _CODE_DIGESTS and value in [versioned(str(each)) for each in stored])


def _either(values: list[str | int]) -> str:
    return " or ".join(map(str, values[:5])) + (f" or one of {len(values) - 5} more" if len(values) > 5 else "")
