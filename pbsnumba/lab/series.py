"""How a report groups settings: by algorithm, and into series that differ only in their suboptimality bound."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from pbsnumba.lab.run_table import RunTable
from pbsnumba.search.algorithms import PRESETS
from pbsnumba.search.claims import is_certain
from pbsnumba.search.settings import Search

_FIRST_OPTION = re.compile(r" (?=[a-z_]+=)")
_CAVEATS = {"none": "unproven", "relative": "relative", "assumed": "assumed", "probable": "probable"}  # weakest first


class Series(NamedTuple):
    """Settings that differ only in ε: a line of a figure, or a row of a table."""

    algorithm: str
    options: str  # all but the bound
    caveat: str  # the weakest guarantee of its solutions, unless that is certain
    settings: dict[float, int]  # by ε, in order; inf stands for no bound

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.algorithm, self.options, self.caveat and f"({self.caveat})"]))


def split(label: str) -> tuple[str, str]:
    """Return a setting's algorithm or name, and its options: "wastar" and "epsilon=0.5"."""
    algorithm, *options = _FIRST_OPTION.split(label, maxsplit=1)
    return algorithm, "".join(options)


def is_anytime(runs: RunTable, setting: int) -> bool:
    presets = (PRESETS.get(name) for name in set(runs.texts["algorithm"][setting]))
    return any(runs.texts["incumbents"][setting]) or any(preset and preset.anytime for preset in presets)


def stated_bound(runs: RunTable, setting: int) -> tuple[str, float] | None:
    """Return the option that gives a setting its bound, and the ε that it gives."""
    if epsilon := max(runs.texts["epsilon"][setting]):
        return "epsilon", float(epsilon)
    weight = float(max(runs.texts["weight"][setting]) or 0)
    if weight >= 1 and not is_anytime(runs, setting):  # an anytime search goes on past its weight
        return "weight", round(weight - 1, 12)
    return None


def series_of(runs: RunTable) -> list[Series]:
    groups = defaultdict[tuple[str, str], dict[float, int]](dict)
    for setting, label in enumerate(runs.settings):
        algorithm, options = split(label)
        key, epsilon = stated_bound(runs, setting) or ("epsilon", 0.0 if _is_optimal(runs, setting) else math.inf)
        others = re.sub(rf"(^| ){key}=\S+", "", options).strip()
        while epsilon in groups[algorithm, others]:  # as for epsilon=0.5 and weight=1.5, which must both be shown
            others = options if len(others) < len(options) else f"{others} (again)"
        groups[algorithm, others][epsilon] = setting
    return [Series(*key, _caveat(runs, group), dict(sorted(group.items()))) for key, group in groups.items()]


def _guarantees(runs: RunTable, setting: int) -> set[str]:
    return set(runs.texts["guarantee"][setting, runs.status[setting] == "solved"])


def _is_optimal(runs: RunTable, setting: int) -> bool:
    """Whether it is so by design. A beam may find only optimal solutions by luck."""
    names = set(runs.texts["algorithm"][setting]) - {""}
    by_design = bool(names) and all(name in PRESETS and is_certain(Search(PRESETS[name])) for name in names)
    return by_design and _guarantees(runs, setting) <= {"optimal"}


def _caveat(runs: RunTable, settings: dict[float, int]) -> str:
    bounded = (setting for epsilon, setting in settings.items() if epsilon < math.inf)
    guarantees = {guarantee for setting in bounded for guarantee in _guarantees(runs, setting)}
    return next((caveat for guarantee, caveat in _CAVEATS.items() if guarantee in guarantees), "")
