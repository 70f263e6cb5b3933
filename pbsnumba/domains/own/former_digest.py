"""A domain's identity as models and samples of format version 2 hold it, so that they still know their problems."""

import hashlib
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from pbsnumba.domains.own.copying import Reads, reads_of
from pbsnumba.domains.own.snapshot import RulesCopier
from pbsnumba.kernels.compiling import jit
from pbsnumba.kernels.compiling.fingerprint import fingerprints, names_in

OPTION = "code digest"  # of a kind; later versions name it otherwise


class _FormerCopier(RulesCopier):
    """It took every name in a function for an attribute, and for a global too."""

    module = "own"

    def __init__(self, rules: object, takes_namesakes: bool) -> None:
        self._takes_namesakes = takes_namesakes
        super().__init__(rules)

    def reads(self, function: FunctionType) -> Reads:
        names = set(names_in(function.__code__))
        return Reads(names if self._takes_namesakes else reads_of(function).global_names, names, names, True)

    def is_copied(self, value: Any, function: FunctionType) -> bool:
        if function is value:
            return not jit.compiled_forms(value)
        return function.__name__ not in function.__code__.co_names


def former_digests(rules: object) -> Iterator[tuple[dict[str, str], str]]:
    """Yield the fields and the code's digest: with the globals that only share an attribute's name, and without."""
    for takes_namesakes in True, False:
        copier = _FormerCopier(rules, takes_namesakes)
        digests = fingerprints(function for _, function in sorted(copier.methods.items()))
        parts = [type(rules).__name__, ["has_fields", *sorted(copier.fields)], sorted(copier.methods)]
        yield copier.fields, hashlib.sha256(repr([*parts, *digests.values()]).encode()).hexdigest()[:12]
