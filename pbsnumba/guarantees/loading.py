"""`load`: a stored model, sample or guide, of this format version or an earlier one."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pbsnumba import storage
from pbsnumba.domains import archive
from pbsnumba.domains.own.heuristic import HeuristicLike
from pbsnumba.domains.own.references import resolved
from pbsnumba.errors import FileError, warn
from pbsnumba.files import PathLike
from pbsnumba.guarantees import model_file
from pbsnumba.guarantees.explanation import REFIT, distrust
from pbsnumba.guarantees.methods import LadderLike
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.sample import Sample
from pbsnumba.guarantees.user_code import CodeError, GivenCode
from pbsnumba.search import learned_guide
from pbsnumba.search.choosing import AlgorithmLike, as_algorithm
from pbsnumba.search.guides import GuideLike, as_guide
from pbsnumba.search.learned_guide import LearnedGuide

if TYPE_CHECKING:

    class Loaded(Model, Sample, LearnedGuide):  # type: ignore[misc]
        """Only the caller knows which of these a file holds, so a type checker lets the result be used as each.

        `load` adds `Any`, so that a variable that holds its result can be given a plain `Model` later.
        """

else:
    Loaded = Model | Sample | LearnedGuide


def load(
    path: PathLike,
    domain: object = None,
    *,
    heuristic: HeuristicLike | None = None,
    guide: GuideLike | None = None,
    algorithm: AlgorithmLike | None = None,
    ladder: LadderLike | None = None,
) -> Loaded | Any:
    """Open a model, sample or guide that `save` wrote, in this release or an earlier one.

    A file holds no code, and never causes any to run. So code of your own must be given again.

    Parameters
    ----------
    path : path
        The JSON file.
    domain : class or str, optional
        For a sample of your own domain: its class, as for `generate`. The sample needs it to give its problems back.
    heuristic : function, optional
        Likewise, for a sample whose problems have your own heuristic.
    guide, algorithm, ladder : optional
        For a model that was fitted with your own `guide`, `generator` or `ladder`: the same again. A learned guide is
        in the file, and need not be given.

    Returns
    -------
    Model, Sample or LearnedGuide
        Whichever the file holds. A type checker lets you use it as any of the three.

    Raises
    ------
    InputError
        If the file is missing, damaged or edited, or a model's code is not given or has changed.

    Warns
    -----
    UserWarning
        If this release does not reproduce the search that the model was fitted with. The model then has `needs_refit`
        set.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> train = pbs.generate("pancake", 50, size=8)
    >>> pbs.fit(train, method="h-ratio").save("model.json")
    >>> pbs.load("model.json").solve(train[0]).status
    'solved'
    """
    format_name, version, content = storage.retrieve(Path(path))
    offered = [each for value in (algorithm, ladder) if value is not None for each in _listed(resolved(value))]
    code = GivenCode(map(as_algorithm, offered), as_guide(guide))
    with storage.reading(path):
        if format_name == learned_guide.FORMAT:
            return LearnedGuide.from_content(content)
        if format_name == "pbsnumba-sample":
            return _sample(content if version > 1 else content | {"problems": None}, domain, heuristic)
        try:
            model = Model(**model_file.fields_of(_model_as_latest(content, version), code))
        except CodeError as error:
            raise FileError(f"{path}: {error}") from None
    if model.fingerprint and (
        code.is_unsure or not model.fingerprint.matches(model.fitted.search, model.population.domain)
    ):
        warn(f"{path}: {distrust(model, REFIT)}")
        return replace(model, needs_refit=True)
    return model


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _sample(content: dict[str, Any], domain: object, heuristic: HeuristicLike | None) -> Sample:
    sample = Sample.from_content(content)
    if (domain is None and heuristic is None) or not isinstance(sample.source, str):
        return sample
    problems = archive.unpack(sample.population.domain, sample.source, domain, heuristic)
    is_known = sample.population.check(problems)
    return replace(sample, source=problems, is_outdated=not is_known)[:]  # its population as this release describes it


def _model_as_latest(content: dict[str, Any], version: int) -> dict[str, Any]:
    content = _model_2_from_1(content) if version < 2 else content
    return _model_3_from_2(content) if version < 3 else content


def _model_3_from_2(content: dict[str, Any]) -> dict[str, Any]:
    """What the file holds comes first, so that a damaged version number loses nothing."""
    added: dict[str, Any] = {"familiar": None, "rejected": "", "guide_probe": None}
    added |= {"is_hopeless": False, "saving": None, "reference": None, "epsilon_to_optimal": None}
    return added | content | {"search": {"guide": None, "worst": None, "can_fall_back": True} | content["search"]}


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
