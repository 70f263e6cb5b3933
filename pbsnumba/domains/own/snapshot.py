"""A user's rules as they are at one moment: their methods, and exactly the attributes and globals that those read."""

import dis
import hashlib
import inspect
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from pbsnumba.domains.own.arrays import as_field
from pbsnumba.domains.own.copying import Copier
from pbsnumba.errors import InputError
from pbsnumba.kernels.compiling import jit
from pbsnumba.kernels.compiling.fingerprint import fingerprints

# Each method's parameters, and what it returns.
METHODS = {
    "degree": ("state", jit.WHOLE),
    "allows": ("state, last, move", jit.TRUTH),
    "list_moves": ("state, last, out", jit.WHOLE),
    "cost": ("state, move", jit.NUMBER),
    "apply": ("state, move, child", jit.NOTHING),
    "is_goal": ("state, goal", jit.TRUTH),
    "heuristic": ("state, goal", jit.NUMBER),
    "child_heuristic": ("state, h, move, child, goal", jit.NUMBER),
    "steps_to_go": ("state, goal", jit.NUMBER),
    "node_type": ("state, last", jit.WHOLE),
    "rank": ("state", jit.WHOLE),
    "unrank": ("number, state", jit.NOTHING),
    "defers": ("", jit.TRUTH),
    "in_lanes": ("", jit.TRUTH),
}
_NEEDED = ("cost", "apply", "is_goal", "heuristic")
_RESERVED = ("candidates", "candidate", "words", "verify", "has_checks")


class Snapshot(NamedTuple):
    name: str
    methods: dict[str, FunctionType]  # with those that the contract's call
    fields: dict[str, str]  # the attribute behind each field of the compiled rules
    digest: str  # of all but the attributes' values


def snapshot_of(rules: object) -> Snapshot:
    _check_methods(rules)
    copier, name = RulesCopier(rules), type(rules).__name__
    digests = fingerprints((function for _, function in sorted(copier.methods.items())), without_layout)
    fields = dict(sorted(copier.fields.items()))
    digest = hashlib.sha256(repr([name, [*fields], sorted(copier.methods), *digests.values()]).encode()).hexdigest()
    return Snapshot(name, copier.methods, fields, digest[:12])


def without_layout(code: CodeType) -> list[Any]:
    """Spell out code so that docstrings and the names of its variables do not count."""
    named = {*dis.hasconst, *dis.hasname}
    steps = [(step.opname, step.argval if step.opcode in named else step.arg) for step in dis.get_instructions(code)]
    return [code.co_argcount, steps]


class RulesCopier(Copier):
    """Finds the methods and attributes of an object that the contract's methods reach."""

    def __init__(self, rules: object) -> None:
        super().__init__()
        self._rules, self._taken = rules, set[str]()
        self.fields: dict[str, str] = {}
        self.methods: dict[str, FunctionType] = {}
        self._originals: list[FunctionType] = []
        wanted = set(METHODS)
        while new := sorted(wanted - self._taken):
            for name in new:
                self._take(name)
            wanted = self._attributes_read()

    def _attributes_read(self) -> set[str]:
        of_methods = [self.reads(method) for method in self._originals]
        if not any(reads.passes_self_on for reads in of_methods):
            return {name for reads in of_methods for name in reads.of_self}
        return {name for reads in map(self.reads, self.copies) for name in reads.of_self | reads.of_others}

    def _take(self, name: str) -> None:
        """Take the attribute of this name, if there is one that a kernel can use."""
        self._taken.add(name)
        member = inspect.getattr_static(self._rules, name, None)
        if member is None or name.startswith("__"):
            return
        if isinstance(member, FunctionType):
            self.methods[self.renamed(name)] = self.copy(member)
            self._originals.append(member)
        elif as_field(getattr(self._rules, name)) is not None:
            self.fields[self.renamed(name)] = name

    def renamed(self, name: str) -> str:
        """A NamedTuple's fields cannot begin with an underscore."""
        return f"own{name}" if name.startswith("_") and name[:2] != "__" and hasattr(self._rules, name) else name


def _check_methods(rules: object) -> None:
    cls = type(rules)
    moves = ("list_moves",) if hasattr(cls, "list_moves") else ("degree", "allows")
    ranks = ("rank", "unrank") if hasattr(cls, "rank") or hasattr(cls, "unrank") else ()
    for name, (parameters, _) in METHODS.items():
        wanted = f"{name}({', '.join(['self', *parameters.split()]).replace(',,', ',')})"
        method = inspect.getattr_static(rules, name, None)
        if method is None and name in (*moves, *_NEEDED, *ranks):
            raise InputError(f"{cls.__name__} lacks the method {wanted}")
        is_plain = isinstance(method, FunctionType)
        if method is not None and not (is_plain and method.__code__.co_argcount == len(parameters.split()) + 1):
            raise InputError(f"{cls.__name__}.{name} must be a plain method, {wanted}")
    for name in _RESERVED:
        if hasattr(cls, name):
            raise InputError(f"{cls.__name__}.{name} has a name that the search uses itself; rename it")
