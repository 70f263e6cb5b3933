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
            raise FileError(f"{path}: {feature} are not supported; only classical planning with action costs is")
    if "increase" in code:
        _require_plain_costs(path, _TOKEN.findall(code))


def _require_plain_costs(path: Path, tokens: list[str]) -> None:
    """Of two costs in one action, the translator would keep the last in silence."""
    heads, action, costs = list[str](), "", 0
    for token, head, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token == ")":
            del heads[-1:]
        if token != "(":
            continue
        heads.append(head)
        if head == ":action":
            action, costs = following, 0
        elif (head, following) == ("increase", "("):
            costs += 1
            if costs > 1 or "when" in heads or "forall" in heads:
                raise FileError(
                    f"{path}: the action {action[:60]} may increase total-cost only once, outside any when or forall"
                )


def domain_beside(problem: Path) -> Path:
    """Try the names that Fast Downward tries, in its order."""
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
    raise FileError(f"{problem}: there is no domain.pddl or {names[1]} beside it; name its domain file too")
