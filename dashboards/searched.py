"""A study's search, read from its record: without its data, and without running users' code."""

import math
from typing import Any

from study.components.domain import Choices, Range
from study.config.space import Axis
from study.search.store import StudyRecord
from study.search.trial import Trial

EDGE = 0.02
"""The share of a range, at either end, that counts as its edge."""
LEADERS = 10


def axes_of(record: StudyRecord) -> list[Axis]:
    """The axes that have more than one value."""
    axes = [_axis(record, name, entry) for name, entry in record.config["search"]["space"].items()]
    return [axis for axis in axes if len(set(ends(axis))) > 1]


def _axis(record: StudyRecord, name: str, entry: dict[str, Any]) -> Axis:
    section, _, rest = name.partition(".")
    contestant, _, parameter = rest.rpartition(".")
    owner = None if parameter == "name" else contestant or record.config[section]["name"]
    domain = Choices(**entry) if "choices" in entry else Range(**entry)
    return Axis(section, parameter, domain, owner, contested=bool(contestant))


def ends(axis: Axis) -> tuple[Any, ...]:
    return axis.domain.choices if isinstance(axis.domain, Choices) else (axis.domain.low, axis.domain.high)


def is_numeric(axis: Axis) -> bool:
    return all(type(value) in (int, float) for value in ends(axis))


def is_logarithmic(axis: Axis) -> bool:
    return isinstance(axis.domain, Range) and axis.domain.log


def edge_of(axis: Axis, value: Any) -> str | None:
    """`lower` or `upper`, if `value` is at that end. Of two choices, either is no news."""
    if not is_numeric(axis) or (isinstance(axis.domain, Choices) and len(ends(axis)) < 3):
        return None
    low, high, place = map(
        math.log if is_logarithmic(axis) else float, (min(ends(axis)), max(ends(axis)), value)
    )
    reach = EDGE * (high - low) if isinstance(axis.domain, Range) else 0
    return "lower" if place - low <= reach else "upper" if high - place <= reach else None


def best_first(record: StudyRecord) -> list[Trial]:
    """The complete trials."""
    return sorted((t for t in record.trials if t.state == "complete"), key=lambda t: t.merit, reverse=True)


def component(record: StudyRecord, trial: Trial, section: str = "method") -> str:
    """The name of the trial's method or recogniser."""
    return trial.params.get(f"{section}.name", record.config[section]["name"])


def has_truth(record: StudyRecord) -> bool:
    """Probes from a real camera have no sharp original, and so no PSNR and no high-resolution control."""
    return not record.config["data"].get("probes")
