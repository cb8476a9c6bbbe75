"""What makes one trial better than another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from study.metrics.description import MARGIN, RATE
from study.search.trial import Trial

Metrics = Mapping[str, float]


@dataclass(frozen=True)
class Objective:
    """The highest rate; of equal rates, the highest mean margin of the right person over the next."""

    def value(self, metrics: Metrics) -> float:
        return metrics[RATE]

    def merit(self, metrics: Metrics) -> tuple[float, ...]:
        return self.value(metrics), metrics[MARGIN]

    def as_number(self, metrics: Metrics, tie_break: float = 1e-8) -> float:
        """`merit` for what can sort by one number only. The tie-break is too small to outweigh a probe."""
        value, margin = self.merit(metrics)
        return value + tie_break * margin

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The complete trials, best first; of equals, the earlier."""
        complete = (trial for trial in trials if trial.state == "complete")
        return sorted(complete, key=lambda trial: self.merit(trial.metrics), reverse=True)

    def best(self, trials: Iterable[Trial]) -> Trial | None:
        return next(iter(self.ranked(trials)), None)
