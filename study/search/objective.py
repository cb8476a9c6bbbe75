"""What makes one trial better than another."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from study.metrics.description import MARGIN, RATE, MetricDescription
from study.search.trial import Trial

Metrics = Mapping[str, float]

TIME = MetricDescription("milliseconds", "ms a probe", False, None, False, None, False)
"""What the method and the recogniser spend on one probe, once fitted and enrolled. Only trials have it."""
_RATE = MetricDescription(RATE, RATE, True, None, True, None, True)
_BELOW_ALL = -1e9
"""In `as_number`: where the trials that break a constraint begin."""


@dataclass(frozen=True)
class Objective:
    """Of the trials that keep the constraints, the best in the first metric wins.

    Further metrics break ties, in their order, and last the margin. So the winner is on the Pareto front.
    """

    metrics: tuple[MetricDescription, ...] = (_RATE,)
    constraints: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """`min` and `max`, by metric."""

    @classmethod
    def of(cls, search: Mapping[str, Any], metrics: Iterable[MetricDescription]) -> "Objective":
        """From a dumped config's `search`, which in format 1 has neither key."""
        known = {metric.name: metric for metric in (_RATE, TIME, *metrics)}
        return cls(
            tuple(known[name] for name in search.get("objective", [RATE])), search.get("constraints", {})
        )

    @property
    def names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    @property
    def reads(self) -> list[str]:
        """The objectives, and then the constrained metrics."""
        return list(dict.fromkeys([*self.names, *self.constraints]))

    def value(self, metrics: Metrics) -> float:
        return metrics[self.metrics[0].name]

    def gains(self, metrics: Metrics) -> tuple[float, ...]:
        """Each objective, signed so that more is better."""
        return tuple(metrics[one.name] * (1 if one.higher_is_better else -1) for one in self.metrics)

    def violation(self, metrics: Metrics) -> float:
        """How far the constraints are broken, each as a share of its bound. A control may lack a metric."""
        return sum(
            max(bound - metrics[name] if end == "min" else metrics[name] - bound, 0) / (abs(bound) or 1)
            for name, bounds in self.constraints.items()
            for end, bound in bounds.items()
            if name in metrics
        )

    def meets(self, metrics: Metrics) -> bool:
        return not self.violation(metrics)

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return -self.violation(metrics), *self.gains(metrics), metrics[MARGIN]

    def nudged(self, metrics: Metrics, tie_break: float) -> list[float]:
        """`gains`, with a trace of the margin in the first: too small to outweigh a probe."""
        first, *others = self.gains(metrics)
        return [
            first + tie_break * metrics[MARGIN] * (1 if self.metrics[0].is_share else abs(first)),
            *others,
        ]

    def as_number(self, metrics: Metrics, tie_break: float = 1e-8) -> float:
        """`merit`, for what can sort by one number only."""
        if not self.meets(metrics) or any(name not in metrics for name in self.names):
            return _BELOW_ALL - math.log1p(self.violation(metrics))
        return self.nudged(metrics, tie_break)[0]

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The complete trials, best first; of equals, the earlier. Those that break a bound come last."""
        complete = (trial for trial in trials if trial.state == "complete")
        return sorted(complete, key=lambda trial: self.merit(trial.metrics), reverse=True)

    def best(self, trials: Iterable[Trial]) -> Trial | None:
        return next((trial for trial in self.ranked(trials)[:1] if self.meets(trial.metrics)), None)

    def front(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those that keep the constraints and that no other such trial beats, the winner first."""
        front: list[tuple[tuple[float, ...], Trial]] = []
        for trial in self.ranked(trials):  # only an earlier one can beat it
            own = self.gains(trial.metrics)
            if self.meets(trial.metrics) and not any(beats(other, own) for other, _ in front):
                front.append((own, trial))
        return [trial for _, trial in front]


def beats(one: Iterable[float], other: Iterable[float]) -> bool:
    """Whether `one` is at least as high everywhere, and higher somewhere."""
    pairs = list(zip(one, other, strict=True))
    return all(a >= b for a, b in pairs) and any(a > b for a, b in pairs)
