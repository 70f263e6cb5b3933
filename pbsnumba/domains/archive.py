"""Problems as one string, for a model or a sample to carry: their files, in JSON, compressed, in Base64.

They come back through the domain's reader, so they are checked like any others.
"""

import base64
import itertools
import json
import re
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbsnumba.domains import NAMES, catalog
from pbsnumba.domains.own.heuristic import DIGEST, HeuristicLike, is_function, split_heuristic
from pbsnumba.domains.problem import CHOICES, Kind, Problem, Space, spaces_of
from pbsnumba.domains.routes import Routes
from pbsnumba.errors import InputError

UNPACKED_LIMIT = 2**30
PACKED_LIMIT = 2**27

_PLAIN_NAME = re.compile(r"\w+\.\w+")


def pack(problems: Sequence[Problem]) -> str | None:
    """Return None if the problems are past a limit."""
    spaces = dict.fromkeys(space.shared for space, _ in spaces_of(problems))
    shared = {name: data for space in spaces for name, data in space.shared_files().items()}
    files = {
        "domain": problems[0].domain if len(problems) else None,
        "problems": [(problem.name, problem.text(), _choices(problem.space)) for problem in problems],
        "published_costs": [problem.published_cost for problem in problems],
        "shared": {name: base64.b64encode(data).decode() for name, data in shared.items()},
    }
    unpacked = json.dumps(files).encode()
    if len(unpacked) > UNPACKED_LIMIT:
        return None
    packed = base64.b64encode(zlib.compress(unpacked, 3)).decode()
    return packed if len(packed) <= PACKED_LIMIT else None


def _choices(space: Space) -> Kind:
    """A heuristic that the user did not name must come back unnamed, so that landmarks may still take its place."""
    is_unnamed = isinstance(space, Routes) and not space.is_heuristic_named
    return {name: value for name, value in space.choices().items() if not (is_unnamed and name == "heuristic")}


def unpack(domain: str, packed: str, own: object = None, heuristic: HeuristicLike | None = None) -> list[Problem]:
    """`own` and `heuristic` are the user's class and function, if the problems have them.

    A stored name must never lead to code being run.
    """
    heuristic = split_heuristic(heuristic, None)[1] or heuristic
    with tempfile.TemporaryDirectory() as folder:
        try:
            files = json.loads(zlib.decompressobj().decompress(base64.b64decode(packed), UNPACKED_LIMIT))
            for name, data in files["shared"].items():
                if not _PLAIN_NAME.fullmatch(name):
                    raise ValueError(f"{name!r} is not a plain file name")
                Path(folder, name).write_bytes(base64.b64decode(data))
            problems, domain = [], files.get("domain") or domain
            if own is None and domain not in NAMES:
                raise ValueError(f"they are of your own domain {domain}, so pass its class to load as domain=")
            for choices, run in itertools.groupby(files["problems"], lambda entry: entry[2]):
                names, texts, _ = zip(*run, strict=True)
                paths = [Path(folder, f"{number}.in") for number in range(len(texts))]
                for path, text in zip(paths, texts, strict=True):
                    path.write_text(text, "utf-8")
                found = catalog.read(own or domain, paths, **_options(choices, heuristic))
                problems += [replace(problem, name=str(name)) for problem, name in zip(found, names, strict=True)]
            costs = files.get("published_costs", [""] * len(problems))
            return [replace(problem, published_cost=str(cost)) for problem, cost in zip(problems, costs, strict=True)]
        except (zlib.error, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"the stored problems cannot be read: {error}") from None


def _options(choices: dict[str, Any], heuristic: HeuristicLike | None) -> dict[str, Any]:
    options = {name: choices[name] for name in CHOICES if name in choices}
    if heuristic is not None:
        return options | {"heuristic": heuristic}
    if DIGEST in choices:
        raise ValueError(f"their heuristic is your {options['heuristic']}, so pass it to load as heuristic=")
    if is_function(options.get("heuristic")):
        raise ValueError(f"{options['heuristic']!r} is not the name of a built-in heuristic")
    return options
