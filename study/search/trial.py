"""A finished trial."""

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
    """The validation score, `early_rate`, each stage's `…_seconds`, `seconds` and `milliseconds`."""
    reason: str | None = None
    """Why it failed or was pruned."""
    run_id: str | None = None
    """None until MLflow has its run."""
    value: float | None = None
    """Its first objective, if it is complete."""
    output: str | None = None
    """What the user's code printed, and the calls in it that led to a failure."""
    timeout: float | None = None
    """The `search.timeout` under which it ran out of time."""
    curves: dict[str, list[float]] | None = None
    """What a trained method reported, by name and epoch."""
