"""PDDL files: telling a domain from a problem, finding a problem's domain, and refusing what would be misread."""

import hashlib
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from pbsnumba.errors import FileError
from pbsnumba.files import read_text

_COMMENT = re.compile(r";[^\r\n]*")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_DOMAIN = re.compile(r"(?:\s|;[^\r\n]*+)*+\(\s*define(?:\s|;[^\r\n]*+)*+\(\s*domain\s+([^\s();]+)", re.IGNORECASE)
_BEYOND_CLASSICAL = {
    "durative actions and timed events": re.compile(
        r":durative-action|:timed-initial-literals|:(process|event)\s|\(\s*at\s+[\d.]+\s*\("
    ),
    "numeric fluents": re.compile(
        r":(numeric-)?fluents|\(\s*([<>]=?|decrease|assign|scale-up|scale-down)\s*\(|\(\s*increase\s*\((?!\s*total-cost)"
    ),
    "preferences and constraints": re.compile(r":preferences|:constraints"),
}
_DOMAIN_NAME = re.compile(r"domain([-_].*)?|.*[-_]domain", re.IGNORECASE)
_PARENTHESIS = re.compile(r"[()]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FLAT_LIST = r"\(([^()]+)\)"
_VARIABLES = re.compile(rf"(?::parameters|:derived|\(\s*forall|\(\s*exists)\s*{_FLAT_LIST}")
_TYPE = re.compile(r"(?<!\S)-\s+(\S+)")
_COST_TERM = re.compile(rf"\(\s*increase\s*\(\s*total-cost\s*\)\s*{_FLAT_LIST}")
_ASSIGNED_TERM = re.compile(rf"\(\s*=\s*{_FLAT_LIST}")
_DECLARATION = re.compile(r"\(\s*([^\s()?]+)((?:[^()]|\([^()]*\))*+)\)")


class Source(NamedTuple):
    path: Path
    text: str


class Domain:
    """A domain file that has been checked, once for all its problems."""

    def __init__(self, path: Path) -> None:
        self.path, self.text = path, text_of(path)
        self._code = _classical_code(path, self.text)
        tokens = _TOKEN.findall(self._code)
        # Its name, a slash, and a digest that is blind to its comments, spacing and case.
        self.identity = f"{''.join(tokens[4:5])}/{hashlib.sha256(' '.join(tokens).encode()).hexdigest()[:12]}"
        self._is_whole = is_domain(self._code) and _is_balanced(self._code)
        declared = _DECLARATION.findall(_section(self._code, "functions"))
        self._arities = {name: parameters.count("?") for name, parameters in declared}
        if self._is_whole:
            _require_plain_costs(path, tokens, self._arities)
        self._types = {"object", *(name.removeprefix("-") for name in _TOKEN.findall(_section(self._code, "types")))}
        self._constants = _names_in(_section(self._code, "constants"))
        self._variables = list(_VARIABLES.finditer(self._code))
        self._costs = list(_COST_TERM.finditer(self._code))

    def check(self, problem: Source) -> None:
        """The translator lets a misspelt type or cost term pass, and then drops the actions that have it."""
        code = _classical_code(*problem)
        if not self._is_whole or not _is_balanced(code) or is_domain(code):
            return  # the translator says what is wrong
        objects = self._constants | _names_in(_section(code, "objects"))
        for path, variables, terms in (
            (self.path, self._variables, self._costs),
            (problem.path, _VARIABLES.finditer(code), _ASSIGNED_TERM.finditer(code)),
        ):
            for match in variables:
                _require_declared(path, match, "type", _TYPE.findall(match[1]), self._types)
            for match in terms:
                self._check_term(path, match, objects)

    def _check_term(self, path: Path, match: re.Match[str], objects: set[str]) -> None:
        name, *arguments = match[1].replace("?", " ?").split() or [""]
        if name == "total-cost":  # a problem may set it where its domain has no costs
            return
        _require_declared(path, match, "function", [name], self._arities)
        if len(arguments) != self._arities[name]:
            raise _error_at(path, match, f"{name[:60]} takes {self._arities[name]} arguments, not {len(arguments)}")
        is_in_action = match.re is _COST_TERM
        _require_declared(
            path, match, "object", [each for each in arguments if each[0] != "?" or not is_in_action], objects
        )


def _require_declared(path: Path, match: re.Match[str], kind: str, names: list[str], declared: Collection[str]) -> None:
    for name in names:
        if name not in declared:
            raise _error_at(path, match, f"nothing declares the {kind} {name[:60]!r}")


def _error_at(path: Path, match: re.Match[str], cause: str) -> FileError:
    return FileError(f"{path}, line {match.string.count('\n', 0, match.start()) + 1}: {cause}")


def _is_balanced(code: str) -> bool:
    return code.count("(") == code.count(")")


def _section(code: str, name: str) -> str:
    """Return what stands between `(:name` and its closing parenthesis."""
    if not (head := re.search(rf"\(\s*:{name}\b", code)):
        return ""
    depth = 1
    for mark in _PARENTHESIS.finditer(code, head.end()):
        depth += 1 if mark[0] == "(" else -1
        if not depth:
            return code[head.end() : mark.start()]
    return ""


def _names_in(typed_list: str) -> set[str]:
    return set(_TYPE.sub("", typed_list).split())


def text_of(path: Path) -> str:
    """PDDL is ASCII, but its comments come in every encoding."""
    return read_text(path, errors="replace")


def is_domain(text: str) -> bool:
    return _DOMAIN.match(text) is not None


def is_domain_file(path: Path) -> bool:
    """One that is too broken to say so is known by its name."""
    return path.suffix.lower() == ".pddl" and bool(_DOMAIN_NAME.fullmatch(path.stem) or is_domain(text_of(path)))


def _classical_code(path: Path, text: str) -> str:
    """Return the text in lower case and without its comments."""
    code = _COMMENT.sub("", text).lower()
    if not code.strip():
        raise FileError(f"{path}: the file holds no PDDL")
    if match := _NOT_ASCII.search(code):
        raise _error_at(path, match, f"PDDL is ASCII outside its comments, but this has {match[0]!r}")
    for feature, pattern in _BEYOND_CLASSICAL.items():
        if pattern.search(code):
            raise _unsupported(path, feature)
    return code


def _require_plain_costs(path: Path, tokens: list[str], functions: Collection[str]) -> None:
    """The translator would keep only an action's last cost, and drop one whose cost it cannot look up, in silence."""
    heads, action, costs = list[str](), "", 0
    for place, token in enumerate(tokens[:-1]):
        if token == ")":
            del heads[-1:]
        if token != "(":
            continue
        head, *rest = tokens[place + 1 : place + 7]
        heads.append(head)
        if head == ":action":
            action, costs = "".join(rest[:1])[:60], 0
        elif head == "=" and rest[:1] == ["("]:
            raise _unsupported(path, "numeric fluents")
        elif head == "increase" and rest[:3] == ["(", "total-cost", ")"]:
            costs, amount = costs + 1, rest[3:]
            if costs > 1 or "when" in heads or "forall" in heads:
                raise FileError(f"{path}: {action} may increase total-cost only once, outside any when or forall")
            term = "".join(amount[1:] if amount[:1] == ["("] else amount[:1])
            if not (term.isdigit() or (term in functions and term != "total-cost")):
                raise FileError(
                    f"{path}: the cost of {action} must be a whole number or one of the :functions, not {term[:60]!r}"
                )


def _unsupported(path: Path, feature: str) -> FileError:
    return FileError(f"{path}: {feature} are not supported; only classical planning with action costs is")


def domains_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*.pddl") if path.is_file() and is_domain_file(path)]


def domain_beside(problem: Path, listed: Callable[[Path], list[Path]]) -> Path:
    """Try the names that Fast Downward tries, in its order; and then the folder's only domain file.

    `listed` is `domains_in`, with a memory for the problems of one folder.
    """
    names = [
        "domain.pddl",
        f"{problem.stem}-domain{problem.suffix}",
        f"{problem.name[:3]}-domain.pddl",
        f"domain_{problem.name}",
        f"domain-{problem.name}",
    ]
    for path in map(problem.with_name, names):
        if path.is_file():
            return path
    if len(others := listed(problem.parent)) == 1:
        return others[0]
    raise FileError(f"{problem}: there is no domain.pddl or {names[1]} beside it; name its domain file too")
