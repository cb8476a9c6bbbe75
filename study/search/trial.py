"""A finished trial."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True)
class Trial:
    number: int
    state: Literal["complete", "pruned", "failed"]
    params: dict[str, Any]
    """By config key."""
    started: datetime
    finished: datetime
    metrics: dict[str, float] = field(default_factory=dict)
    """The validation score, `early_rate`, and `…_seconds`."""
    reason: str | None = None
    """Why it failed or was pruned."""
    run_id: str | None = None
    """None until MLflow has its run."""

    @property
    def value(self) -> float | None:
        return self.metrics["rate"] if self.state == "complete" else None

    @property
    def merit(self) -> tuple[float, float]:
        """Trials rank by rate, and equal rates by the mean margin of the right person over the next."""
        return self.metrics["rate"], self.metrics["margin"]


def best_of(trials: Iterable[Trial]) -> Trial | None:
    return max((trial for trial in trials if trial.state == "complete"), key=lambda t: t.merit, default=None)
