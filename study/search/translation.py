"""Axes and trials in Optuna's terms."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from optuna import distributions, trial

from study.components.domain import Choices, Range
from study.config.axis import Axis

STATES = {
    "complete": trial.TrialState.COMPLETE,
    "pruned": trial.TrialState.PRUNED,
    "failed": trial.TrialState.FAIL,
}


def distribution(axis: Axis) -> distributions.BaseDistribution:
    domain = axis.domain
    if isinstance(domain, Choices):
        return distributions.CategoricalDistribution(domain.choices)
    if axis.whole:
        return distributions.IntDistribution(
            int(domain.low), int(domain.high), domain.log, int(domain.step or 1)
        )
    return distributions.FloatDistribution(domain.low, domain.high, domain.log, domain.step)


def stepless(axis: Axis) -> Axis:
    """The reals that round to the axis's values. TPE models those faster than it does steps."""
    kind: Any = distribution(axis)
    if isinstance(axis.domain, Choices) or not kind.step or kind.single():
        return axis
    reals = Range(low=kind.low - kind.step / 2, high=kind.high + kind.step / 2, log=kind.log)
    return replace(axis, domain=reals, whole=False)


def frozen(
    axes: list[Axis],
    params: dict[str, Any],
    state: trial.TrialState,
    value: float | None = None,
    started: datetime | None = None,
    attributes: dict[str, Any] | None = None,
    names: dict[str, str] | None = None,
) -> trial.FrozenTrial:
    """`names` replace the axes' own."""
    active = {(names or {}).get(axis.name, axis.name): axis for axis in axes if axis.applies(params)}
    made = trial.create_trial(
        state=state,
        value=value,
        params={name: params[axis.key] for name, axis in active.items()},
        distributions={name: distribution(axis) for name, axis in active.items()},
        user_attrs=attributes,
    )
    made.datetime_start = started or made.datetime_start
    return made
