"""`load`: a stored model or sample, of this format version or an earlier one."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from pbsnumba.domains import archive
from pbsnumba.errors import FileError
from pbsnumba.files import PathLike
from pbsnumba.guarantees import model_file, storage
from pbsnumba.guarantees.explanation import REFIT
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.sample import Sample


def load(path: PathLike, domain: object = None) -> Model | Sample:
    """Return the model or sample that `save` wrote to `path`.

    A sample of your own domain needs its class as `domain`, to give its problems back.
    """
    format_name, version, content = storage.retrieve(Path(path))
    try:
        if format_name == "pbsnumba-sample":
            sample = Sample.from_content(content if version > 1 else content | {"problems": None})
            if domain is not None and isinstance(sample.source, str):
                problems = archive.unpack(sample.population.domain, sample.source, domain)
                sample.population.check(problems)
                sample = replace(sample, source=problems)[:]  # its population as this release describes it
            return sample
        model = Model(**model_file.fields_of(_model_as_latest(content, version)))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise FileError(f"{path}: this release cannot use the file's content: {error}") from None
    if model.fingerprint and not model.fingerprint.matches(model.fitted.search, model.population.domain):
        warnings.warn(f"{path}: the model solves with the certain bound only: {REFIT}", stacklevel=2)
        return replace(model, needs_refit=True)
    return model


def _model_as_latest(content: dict[str, Any], version: int) -> dict[str, Any]:
    content = _model_2_from_1(content) if version < 2 else content
    return {"familiar": None} | content if version < 3 else content


def _model_2_from_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held a generator, and the quantile of `absolute` or `h-ratio` if it had one."""
    quantile, is_absolute = content["quantile"], content["method"] == "absolute"
    search = {"algorithm": content["generator"], "guarantee": "none", "condition": "", "threshold": None}
    search |= {"weight": None, "patience": None, "stop_weight": 1, "open_based": None}
    if quantile:
        threshold = {
            "cost": quantile * is_absolute,
            "ratios": [quantile] * (not is_absolute),
            "tops": [],
            "is_told": False,
        }
        search |= {"guarantee": "probable", "condition": content["method"], "threshold": threshold}
    return content | {"search": search, "tested_on": 0, "failures": 0, "fingerprint": None}
