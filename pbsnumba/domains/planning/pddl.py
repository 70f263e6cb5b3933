"""PDDL files: telling a domain from a problem, and finding a problem's domain."""

import hashlib
import re
from pathlib import Path

from pbsnumba.errors import FileError
from pbsnumba.files import read_text

_COMMENT = re.compile(r";[^\r\n]*")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_DOMAIN = re.compile(r"(?:\s|;[^\r\n]*+)*+\(\s*define(?:\s|;[^\r\n]*+)*+\(\s*domain\s+([^\s();]+)", re.IGNORECASE)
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
    tokens = _TOKEN.findall(_COMMENT.sub("", domain).lower())
    return f"{tokens[4]}/{hashlib.sha256(' '.join(tokens).encode()).hexdigest()[:12]}"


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
