"""Whether a model keeps its promise on problems whose optimal costs are known."""

from dataclasses import dataclass

import numpy as np

from pbsnumba.guarantees.model_record import ModelRecord
from pbsnumba.guarantees.sample import Sample
from pbsnumba.guarantees.trials import succeeds, targets_of
from pbsnumba.kernels.compiling import Array
from pbsnumba.search.result import Results


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    model: ModelRecord
    results: Results
    failures: int  # solutions that are known to miss the bound
    undecided: int  # where a limit left that unknown
    low: float  # the failure rate is at least this, with the model's confidence
    high: float  # and at most this, with the same confidence, even if every undecided problem is a failure

    @classmethod
    def of(cls, model: ModelRecord, sample: Sample, results: Results, references: Array | None) -> Validation:
        from scipy.stats import binomtest

        sample.judge(results.cost, results.lower_bound)
        missed = ~succeeds(results.cost, results.lower_bound, model.epsilon, targets_of(sample, references))
        is_decided = sample.exact if references is None else sample.exact | np.isfinite(references)
        failures = int((missed & is_decided & np.isin(results.status, ["solved", "unsolvable"])).sum())
        low = _least_rate(failures, len(sample), model.confidence)
        high = binomtest(int(missed.sum()), len(sample), alternative="less").proportion_ci(model.confidence).high
        return cls(model, results, failures, int(missed.sum()) - failures, low, float(high))

    @property
    def problems(self) -> int:
        return len(self.results)

    @property
    def failure_rate(self) -> float:
        return self.failures / self.problems

    @property
    def refuted(self) -> bool:
        """True if the problems show that the failure rate is above δ."""
        return self.low > self.model.delta

    @property
    def holds(self) -> bool:
        """True if the promise would not be refuted even if every undecided problem were a failure."""
        at_worst = _least_rate(self.failures + self.undecided, self.problems, self.model.confidence)
        return self.undecided < self.problems and at_worst <= self.model.delta

    @property
    def confirmed(self) -> bool:
        """True if they show that it is at most δ."""
        return self.high <= self.model.delta

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        verdict = "is broken: fit again" if self.refuted else "is neither confirmed nor refuted"
        undecided = f", and {self.undecided:,} are undecided at a limit" if self.undecided else ""
        kind, bound = ("relative ", " on the best-known cost") if self.model.guarantee == "relative" else ("", "")
        return (
            f"The {kind}promise {'holds' if self.confirmed else verdict}. {self.failures:,} of {self.problems:,} "
            f"problems missed the bound{bound}{undecided}: the failure rate is from {self.low:.1%} to {self.high:.1%}, "
            f"and delta is {100 * self.model.delta:.10g}%."
        )


def _least_rate(failures: int, problems: int, confidence: float) -> float:
    from scipy.stats import binomtest

    return float(binomtest(failures, problems, alternative="greater").proportion_ci(confidence).low)
