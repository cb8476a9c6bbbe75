"""Every combination of a space's values, in an order that spreads the early trials out."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from study.components.domain import Choices
from study.config.axis import Axis, Params
from study.config.messages import BadKey
from study.config.schema import MAX_TRIALS

POINTS = 5
"""Taken from a range that has no step."""


def _count(axis: Axis) -> float:
    """How many values the axis has."""
    domain = axis.domain
    if isinstance(domain, Choices):
        return len(domain.choices)
    if step := domain.step or axis.whole:
        return round((domain.high - domain.low) / step) + 1
    return 1 if domain.low == domain.high else math.inf


def _branches(axes: list[Axis]) -> list[Params]:
    """Each combination of contestants."""
    branches: list[Params] = [{}]
    for axis in axes:
        if axis.owner is None:
            branches = [names | {axis.key: name} for names in branches for name in axis.ends]
    return branches


def setting_count(axes: list[Axis]) -> float:
    """Infinite if a range of real numbers has no step."""
    return sum(
        math.prod(_count(axis) for axis in axes if axis.owner and axis.is_for(names))
        for names in _branches(axes)
    )


def _values(axis: Axis, complete: bool) -> Sequence[Any]:
    domain = axis.domain
    if isinstance(domain, Choices):
        return domain.choices
    count = int(_count(axis)) if domain.step or complete else POINTS
    if count > MAX_TRIALS:
        raise BadKey(f"search.space.{axis.key}", f"a grid takes up to {MAX_TRIALS:,} values; raise its step")
    spaced = (np.geomspace if domain.log and not complete else np.linspace)(domain.low, domain.high, count)
    return list(dict.fromkeys(axis.nearest(float(f"{value:.12g}")) for value in spaced))


class Grid:
    """A `complete` grid has every setting of a finite space."""

    def __init__(self, axes: list[Axis], *, complete: bool = False) -> None:
        self._names = branches = _branches(axes)
        self._branches = [
            {key: [name] for key, name in names.items()}
            | {axis.key: _values(axis, complete) for axis in axes if axis.owner and axis.is_for(names)}
            for names in branches
        ]
        self._sizes = [math.prod(map(len, branch.values())) for branch in self._branches]
        self.size = sum(self._sizes)
        self._stride = round(self.size * 0.618)
        while math.gcd(self._stride, self.size) != 1:
            self._stride += 1

    def nearest(self, params: Params) -> Params:
        def snapped(value: Any, values: Sequence[Any]) -> Any:
            return value if value in values else min(values, key=lambda other: abs(other - value))

        branch = [names.items() <= params.items() for names in self._names].index(True)
        return {key: snapped(params[key], values) for key, values in self._branches[branch].items()}

    def __iter__(self) -> Iterator[Params]:
        return map(self._point, range(self.size))

    def _point(self, number: int) -> Params:
        index, branch = number * self._stride % self.size, 0
        while index >= self._sizes[branch]:
            index, branch = index - self._sizes[branch], branch + 1
        params = {}
        for key, values in self._branches[branch].items():
            index, place = divmod(index, len(values))
            params[key] = values[place]
        return params
