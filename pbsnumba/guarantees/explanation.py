"""A model in words."""

import math

from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.quantile import problems_needed
from pbsnumba.guarantees.state_ratios import BIN_SIZE
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.settings import Familiar, Search, Threshold

REFIT = "this release, or this Python, is not known to search exactly as the one that calibrated it did; fit it again"
UNSURE_CODE = "your code has changed since the fit, or the fit was under another version of Python; fit it again"

_UNTRAINED = ("max-fmin", "oracle")
_THRESHOLDS = ("absolute", "h-ratio", "per-h")


def distrust(model: ModelRecord, reason: str) -> str:
    """Say what a model does in place of its promise, and why."""
    can_be_certain = model.fitted.search.can_fall_back
    return f"the model {'solves with the certain bound only' if can_be_certain else 'promises nothing'}: {reason}"


def shortfall(model: ModelRecord) -> str | None:
    if model.needs_refit:
        return REFIT
    if model.guarantee not in ("certain", "none") or model.method in _UNTRAINED:
        return None
    if model.delta == 0:
        return "no number of training problems is enough for delta = 0"
    if model.method == "open-based":
        return f"the training problems have fewer than {BIN_SIZE} states to sample"
    if not model.rank:
        return (
            f"delta = {model.delta:g} at confidence {model.confidence:g} needs at least "
            f"{problems_needed(model.delta, model.confidence):,} training problems, and there were {model.trained_on:,}"
        )
    if model.fitted.rejected:
        return f"the first search that it tested, {model.fitted.rejected}, missed the bound too often"
    if model.guarantee == "none":
        return "no search passed the test within the budget and the limits"
    if model.fitted.is_hopeless:
        return "no search solved most of the training problems within the budget and the limits"
    if model.method in _THRESHOLDS:
        return "its quantile is infinite or 0, as too many training problems are unsolvable or have h(start) = 0"
    return None


def explain(model: ModelRecord) -> str:
    bound, search = f"within {100 * model.epsilon:.10g}% of optimal", model.search
    share = f"on at least {100 * (1 - model.delta):.10g}% of problems drawn like the training ones"
    confidence = f"with {100 * model.confidence:.10g}% confidence"
    promises = {
        "certain": f"every solution is certainly {bound}",
        "probable": f"{bound} {share}, {confidence}",
        "assumed": f"{bound} {share}, if open nodes refute a solution independently; nothing tests that",
        "relative": f"relative: within {100 * model.epsilon:.10g}% of the best-known cost {share}, {confidence}",
        "none": "none, as the certain bound is out of reach too. A result has only the label that it proves",
    }
    stand_ins = f"; {model.limited:,} hit a limit and count by their lower bounds" if model.limited else ""
    lines = [f"Model: {model.generator} + {model.method}, for {model.population.describe()}"]
    lines.append(f"Learned: {_learned(model)}{stand_ins}.")
    if isinstance(search.guide, LearnedGuide):
        lines.append(f"Guide:   {str(search.guide).partition(': ')[2].removesuffix('>')}.")
    if search.prepared:
        lines.append(f"Tables:  {' and '.join(search.prepared)}, which it makes before its first search.")
    if search.condition:
        lines.append(f"Stops:   {_stop(search)}.")
    if (saving := model.fitted.saving) and not model.needs_refit:
        times = f"{'at least' if saving.is_least else 'about'} {float(f'{saving.ratio:.2g}'):,g} times"
        unfinished = ", which did not always finish," * saving.is_least
        lines.append(f"Saves:   {saving.algorithm} with the certain bound{unfinished} does {times} its work.")
    if model.guarantee not in ("certain", "none"):
        lines.append(f"Guard:   {_guard(model.familiar, search.can_fall_back)}.")
    lines.append(f"Promise: {promises[model.guarantee]}.")
    if model.guarantee == "relative":
        lines += _relative(model)
    if search.worst < math.inf:
        lines.append(f"Worst:   every solution is certainly within {100 * search.worst:.10g}% of optimal.")
    return "\n".join(lines)


def _relative(model: ModelRecord) -> list[str]:
    assert model.fitted.reference
    (search, limit), epsilon = model.fitted.reference, model.fitted.epsilon_to_optimal
    certified = f"only within {100 * epsilon:.3g}% of optimal, on the same terms" if epsilon < math.inf else "no bound"
    return [
        f"         The best-known cost is that of {_setting(search)}, within {limit:,} expansions.",
        f"         Lower bounds certify {certified}.",
    ]


def _learned(model: ModelRecord) -> str:
    search, rank, tested_on, failures, *_ = model.fitted
    if model.method in _UNTRAINED:
        return f"nothing; {model.method} needs no training"
    if reason := shortfall(model):
        best = f". It runs {_setting(search)}, which did best" * (model.guarantee == "none" and not model.needs_refit)
        return f"nothing{' that it can use' * model.needs_refit}, because {reason}{best}"
    if tested_on:
        others = f"; {model.trained_on - tested_on:,} more chose what to test" * (tested_on < model.trained_on)
        return (
            f"{_setting(search)} missed the bound on {failures:,} of {tested_on:,} problems "
            f"(up to {rank - 1:,} would pass{others})"
        )
    if search.open_based:
        counts = list(map(len, search.open_based.ratios))
        return f"h*/h at {sum(counts):,} states of {model.trained_on:,} problems, in {len(counts):,} bins of h"
    if search.threshold:
        source = "" if search.threshold.tops else f"rank {rank:,} of "
        return (
            f"the optimal cost is seldom below {_threshold(search.threshold)} ({source}{model.trained_on:,} problems)"
        )
    return f"on {model.trained_on:,} problems, no riskier search passed the test with less work than {search.label}"


def _guard(familiar: Familiar | None, can_fall_back: bool) -> str:
    if not familiar:
        return "none, as its file does not say what the training problems were like; fit it again to get one"
    spans = [("h(start)", familiar.start_h), *familiar.sizes]
    signs = [f"{name} is outside {' and '.join(map(_span, each))}" for name, each in spans]
    signs += [f"the {option} is a new one" for option, _ in familiar.values]
    if familiar.most_cost < math.inf:
        signs.append(f"its own solution costs over {familiar.most_cost:.6g}")
    measure = "it solves with the certain bound" if can_fall_back else "a result has only the label that it proves"
    return f"{measure} where {', or '.join(signs)}"


def _span(ends: tuple[float, float]) -> str:
    return f"{max(ends[0], 0):.6g} to {ends[1]:.6g}"


def _setting(search: Search) -> str:
    if search.patience < math.inf:
        return f"{search.label} at weight {search.order_weight:.12g} * (1 + expansions / {search.patience:,.12g})^0.25"
    return "the rule below" if search.condition else search.label


def _threshold(threshold: Threshold) -> str:
    if threshold.is_told:
        return "the optimal cost, which is found first and not timed"
    if not threshold.tops:
        return f"{threshold.ratios[0]:.6g} * h(start)" if threshold.ratios else f"{threshold.cost:.6g}"
    bins = [f"{ratio:.4g} up to h = {top:g}" for ratio, top in zip(threshold.ratios, threshold.tops, strict=False)]
    return f"h(start) * [{', '.join(bins)}, else {threshold.ratios[-1]:.4g}]"


def _stop(search: Search) -> str:
    weight = f"{1 + search.epsilon:.12g}"
    if search.threshold:
        value = "that" if search.threshold.tops else _threshold(search.threshold)
        return f"at a cost of at most {weight} * {value}, or {weight} * the proven lower bound"
    if search.open_based:
        chance = f"a chance of at most {search.open_based.delta:g}"
        return f"once the open nodes have {chance} of leading below the cost / {weight}"
    return f"at a cost of at most {search.stop_weight:.12g} * the proven lower bound"
