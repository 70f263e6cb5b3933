"""Digests of a user's code. They are of bytecode, so each states the minor version of Python that made it."""

import sys

_PREFIX = f"py{sys.version_info.major}{sys.version_info.minor}_"


def versioned(digest: str) -> str:
    return _PREFIX + digest


def is_comparable(digest: object) -> bool:
    """Whether the same code would get this digest here, so that another digest proves other code."""
    return str(digest).startswith(_PREFIX)
