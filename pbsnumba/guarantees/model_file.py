"""A model as the content of a file. Whatever a kernel will read is checked on the way back in."""

import math
from dataclasses import asdict
from typing import Any

from pbsnumba.domains.routes import PREPARATIONS
from pbsnumba.errors import InputError, one_of, real_number, whole_number
from pbsnumba.guarantees.fingerprint import Fingerprint
from pbsnumba.guarantees.methods import ALL_METHODS, METHODS
from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.population import Population
from pbsnumba.guarantees.promise import FittedSearch, Saving, check_promise
from pbsnumba.guarantees.reference import Reference
from pbsnumba.guarantees.user_code import GivenCode, GuideProbe, stored_algorithm, stored_guide
from pbsnumba.search.settings import Familiar, OpenBased, Search, Spans, Threshold
from pbsnumba.search.tuning import PROOFS
from pbsnumba.storage import nulled, restored

_PLAIN = ("method", "epsilon", "delta", "confidence", "trained_on", "limited")
_COUNTS = ("rank", "tested_on", "failures")


def content_of(model: ModelRecord) -> dict[str, Any]:
    fitted, fingerprint = model.fitted, model.fingerprint
    reference = fitted.reference and {
        "search": _stored_search(fitted.reference.search),
        "expansion_limit": fitted.reference.expansion_limit,
    }
    return {
        **model.population._asdict(),
        **{name: getattr(model, name) for name in _PLAIN},
        **{name: getattr(fitted, name) for name in _COUNTS},
        "rejected": fitted.rejected,
        "is_hopeless": fitted.is_hopeless,
        "saving": fitted.saving and fitted.saving._asdict(),
        "search": _stored_search(fitted.search),
        "reference": reference,
        "epsilon_to_optimal": nulled(fitted.epsilon_to_optimal),
        "guide_probe": model.guide_probe and model.guide_probe._asdict(),
        "familiar": model.familiar and {key: nulled(value) for key, value in model.familiar._asdict().items()},
        "fingerprint": fingerprint and {key: nulled(value) for key, value in fingerprint._asdict().items()},
    }


def _stored_search(search: Search) -> dict[str, Any]:
    return {
        "algorithm": stored_algorithm(search.algorithm),
        "guide": search.guide and stored_guide(search.guide),
        "worst": nulled(search.worst),
        "can_fall_back": search.can_fall_back,
        "prepared": search.prepared,
        "guarantee": search.guarantee,
        "condition": search.condition,
        "weight": search.weight,
        "patience": nulled(search.patience),
        "stop_weight": search.stop_weight,
        "threshold": search.threshold and search.threshold._asdict(),
        "open_based": search.open_based and {key: nulled(value) for key, value in asdict(search.open_based).items()},
    }


def fields_of(content: dict[str, Any], code: GivenCode) -> dict[str, Any]:
    """Return the arguments of `Model`."""
    one_of("method", content["method"], ALL_METHODS)
    promise = check_promise(content["epsilon"], content["delta"], content["confidence"])
    fitted = FittedSearch(
        _search(content["search"], promise.epsilon, code),
        **{name: whole_number(name, content[name], 0) for name in _COUNTS},
        rejected=str(content["rejected"]),
        is_hopeless=bool(content["is_hopeless"]),
        saving=content["saving"] and _saving(**content["saving"]),
        reference=content["reference"] and _reference(code, **content["reference"]),
        epsilon_to_optimal=real_number("epsilon_to_optimal", restored(content["epsilon_to_optimal"]), 0, math.inf),
    )
    stored, probe = content["fingerprint"], content["guide_probe"]
    return {
        "population": Population.from_content(content),
        "method": content["method"],
        **{name: whole_number(name, content[name], 0) for name in ("trained_on", "limited")},
        **promise._asdict(),
        "fitted": fitted,
        "guide_probe": probe and GuideProbe(**{key: restored(value) for key, value in probe.items()}),
        "familiar": content["familiar"] and _familiar(**content["familiar"]),
        "fingerprint": stored and Fingerprint(**{key: restored(value) for key, value in stored.items()}),
    }


def _saving(algorithm: str, ratio: float, is_least: bool) -> Saving:
    return Saving(str(algorithm), real_number("the saving", ratio, 0, math.inf), bool(is_least))


def _reference(code: GivenCode, search: dict[str, Any], expansion_limit: int) -> Reference:
    return Reference(_search(search, 0.0, code), whole_number("the reference's limit", expansion_limit, 0, 2**62))


def _search(stored: dict[str, Any], epsilon: float, code: GivenCode) -> Search:
    one_of("guarantee", stored["guarantee"], PROOFS)
    one_of("condition", stored["condition"], ["", *METHODS])
    prepared = tuple(stored.get("prepared", ()))  # files before version 4 hold none
    for name in prepared:
        one_of("table", name, PREPARATIONS)
    return Search(
        code.algorithm(stored["algorithm"]),
        epsilon,
        guide=code.guide(stored["guide"]) if stored["guide"] else None,
        prepared=prepared,
        weight=None if stored["weight"] is None else real_number("weight", stored["weight"], 1e-100, 1e100),
        patience=real_number("patience", restored(stored["patience"]), 1e-9, math.inf),
        guarantee=stored["guarantee"],
        condition=stored["condition"],
        worst=real_number("worst", restored(stored["worst"]), epsilon, math.inf),
        can_fall_back=bool(stored["can_fall_back"]),
        stop_weight=real_number("stop_weight", stored["stop_weight"], 1, 1e100),
        threshold=stored["threshold"] and _threshold(**stored["threshold"]),
        open_based=stored["open_based"] and _open_based(**stored["open_based"]),
    )


def _familiar(start_h: list[Any], values: list[Any], sizes: list[Any], most_cost: float | None) -> Familiar:
    return Familiar(
        _spans(start_h),
        tuple(
            (str(option), tuple(each if isinstance(each, str) else int(each) for each in seen))
            for option, seen in values
        ),
        tuple((str(option), _spans(spans)) for option, spans in sizes),
        real_number("most_cost", restored(most_cost), 0, math.inf),
    )


def _spans(stored: list[Any]) -> Spans:
    whole_number("the number of spans", len(stored), 1)
    return tuple(
        (real_number("a span's start", least, -math.inf, math.inf), real_number("its end", most, least, math.inf))
        for least, most in stored
    )


def _threshold(cost: float, ratios: list[float], tops: list[float], is_told: bool) -> Threshold:
    _check_bins(ratios or [0], tops)
    return Threshold(_numbers([cost])[0], _numbers(ratios), _numbers(tops), bool(is_told))


def _open_based(delta: float, ratios: list[list[float | None]], tops: list[float]) -> OpenBased:
    _check_bins(ratios, tops)
    bins = tuple(_numbers(values, "[]") for values in restored(ratios))
    return OpenBased(real_number("delta", delta, 0, 1, "[)"), bins, _numbers(tops))


def _check_bins(bins: list[Any], tops: list[float]) -> None:
    if len(bins) != len(tops) + 1 or [] in bins:
        raise InputError("the bins do not match their edges, or one is empty")


def _numbers(values: list[float], ends: str = "[)") -> tuple[float, ...]:
    return tuple(real_number("a learned value", value, 0, math.inf, ends) for value in values)
