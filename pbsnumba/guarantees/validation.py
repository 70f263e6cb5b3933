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
    """What `Model.validate` has found. Its truth value is `holds`.

    Attributes
    ----------
    failures : int
        The solutions that are known to cost more than the model's `epsilon` allows.
    undecided : int
        The problems on which a limit left that unknown.
    low, high : float
        Clopper–Pearson bounds on the true failure rate, each one-sided at the model's confidence. `high` counts the
        undecided problems as failures.
    results : Results
        The model's results, without paths.
    model : Model
        The model that was tested.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> model = pbs.fit(pbs.generate("pancake", 50, size=8), method="max-fmin")
    >>> found = model.validate(pbs.generate("pancake", 30, seed=1, size=8))
    >>> found.problems, found.failures, found.confirmed
    (30, 0, True)
    """

    model: ModelRecord
    results: Results
    failures: int
    undecided: int
    low: float
    high: float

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
        """The number of problems that were tested."""
        return len(self.results)

    @property
    def failure_rate(self) -> float:
        """`failures` over `problems`."""
        return self.failures / self.problems

    @property
    def refuted(self) -> bool:
        """Whether `low` is above the model's `delta`, so that the promise is broken."""
        return self.low > self.model.delta

    @property
    def holds(self) -> bool:
        """Whether some problem was decided, and the promise would not be refuted if all undecided ones failed."""
        at_worst = _least_rate(self.failures + self.undecided, self.problems, self.model.confidence)
        return self.undecided < self.problems and at_worst <= self.model.delta

    @property
    def confirmed(self) -> bool:
        """Whether `high` is at most the model's `delta`."""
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
