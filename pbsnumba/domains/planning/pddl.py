"""PDDL files: telling a domain from a problem, and finding a problem's domain."""

import hashlib
import re
from pathlib import Path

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


def text_of(path: Path) -> str:
    """PDDL is ASCII, but its comments come in every encoding."""
    return read_text(path, errors="replace")


def is_domain(text: str) -> bool:
    return _DOMAIN.match(text) is not None


def is_domain_file(path: Path) -> bool:
    """One that is too broken to say so is known by its name."""
    return path.suffix.lower() == ".pddl" and bool(_DOMAIN_NAME.fullmatch(path.stem) or is_domain(text_of(path)))


def identity_of(domain: str) -> str:
    """Return a domain's name, a slash, and a digest that is blind to its comments, spacing and case."""
    tokens = _TOKEN.findall(_code_of(domain))
    return f"{tokens[4]}/{hashlib.sha256(' '.join(tokens).encode()).hexdigest()[:12]}"


def _code_of(text: str) -> str:
    return _COMMENT.sub("", text).lower()


def require_classical(path: Path, text: str) -> None:
    code = _code_of(text)
    if not code.strip():
        raise FileError(f"{path}: the file holds no PDDL")
    for feature, pattern in _BEYOND_CLASSICAL.items():
        if pattern.search(code):
            raise _unsupported(path, feature)
    if is_domain(code):
        _require_plain_costs(path, _TOKEN.findall(code))


def _require_plain_costs(path: Path, tokens: list[str]) -> None:
    """The translator would keep only an action's last cost, and drop one whose cost it cannot look up, in silence."""
    heads, functions, action, costs = list[str](), set[str](), "", 0
    for place, token in enumerate(tokens[:-1]):
        if token == ")":
            del heads[-1:]
        if token != "(":
            continue
        head, *rest = tokens[place + 1 : place + 7]
        if heads[-1:] == [":functions"]:
            functions.add(head)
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
            if not (term.isdigit() or term in functions - {"total-cost"}):
                raise FileError(
                    f"{path}: the cost of {action} must be a whole number or one of the :functions, not {term[:60]!r}"
                )


def _unsupported(path: Path, feature: str) -> FileError:
    return FileError(f"{path}: {feature} are not supported; only classical planning with action costs is")


def domain_beside(problem: Path) -> Path:
    """Try the names that Fast Downward tries, in its order; and then the folder's only domain file."""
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
    if len(others := [path for path in problem.parent.glob("*.pddl") if path.is_file() and is_domain_file(path)]) == 1:
        return others[0]
    raise FileError(f"{problem}: there is no domain.pddl or {names[1]} beside it; name its domain file too")
