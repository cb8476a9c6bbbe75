"""Every combination of a space's values, in an order that spreads the early trials out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from study.config.domain import Choices
from study.config.space import Axis

POINTS = 5
"""Taken from a range that has no step."""


def _values(axis: Axis) -> Sequence[Any]:
    domain = axis.domain
    if isinstance(domain, Choices):
        return domain.choices
    count = round((domain.high - domain.low) / domain.step) + 1 if domain.step else POINTS
    spaced = (np.geomspace if domain.log else np.linspace)(domain.low, domain.high, count)
    return list(dict.fromkeys(axis.nearest(float(f"{value:.12g}")) for value in spaced))


class Grid:
    """Point 0 is the one nearest to `start`."""

    def __init__(self, axes: list[Axis], start: dict[str, Any]) -> None:
        branches: list[dict[str, Any]] = [{}]
        for axis in axes:
            if axis.owner is None:
                branches = [names | {axis.key: name} for names in branches for name in _values(axis)]
        self._branches = [
            {key: [name] for key, name in names.items()}
            | {axis.key: _values(axis) for axis in axes if axis.owner and axis.applies(names)}
            for names in branches
        ]
        self._sizes = [math.prod(map(len, branch.values())) for branch in self._branches]
        self.size = sum(self._sizes)
        self._first = self._index(
            start, [all(start[k] == v for k, v in n.items()) for n in branches].index(True)
        )
        self._stride = round(self.size * 0.618)
        while math.gcd(self._stride, self.size) != 1:
            self._stride += 1

    def _index(self, params: dict[str, Any], branch: int) -> int:
        index = 0
        for key, values in reversed(self._branches[branch].items()):
            exact = params[key] in values
            nearest = params[key] if exact else min(values, key=lambda value: abs(value - params[key]))
            index = index * len(values) + values.index(nearest)
        return sum(self._sizes[:branch]) + index

    def point(self, number: int) -> dict[str, Any]:
        index, branch = (self._first + number * self._stride) % self.size, 0
        while index >= self._sizes[branch]:
            index, branch = index - self._sizes[branch], branch + 1
        params = {}
        for key, values in self._branches[branch].items():
            index, place = divmod(index, len(values))
            params[key] = values[place]
        return params
