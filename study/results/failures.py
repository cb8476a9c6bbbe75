"""Failed trials, by their cause."""

import re
from collections.abc import Iterable

from study.search.trial import Trial

_NUMBERS = re.compile(r"(?:[-+]?(?:0x[0-9a-f]+|(?<![a-z])\d[\d.]*(?:e[-+]?\d+)?)[\s,]*)+", re.IGNORECASE)


def failure_causes(trials: Iterable[Trial]) -> list[list[Trial]]:
    """The commonest first. Reasons that differ only in their numbers have one cause."""
    causes: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.state == "failed":
            causes.setdefault(_NUMBERS.sub("#", trial.reason or ""), []).append(trial)
    return sorted(causes.values(), key=len, reverse=True)
