"""Every combination of a space's values, in an order that spreads the early trials out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from study.components.domain import Choices
from study.config.axis import Axis
from study.config.messages import BadKey
from study.config.schema import MAX_TRIALS

POINTS = 5
"""Taken from a range that has no step."""


def _values(axis: Axis) -> Sequence[Any]:
    domain = axis.domain
    if isinstance(domain, Choices):
        return domain.choices
    count = round((domain.high - domain.low) / domain.step) + 1 if domain.step else POINTS
    if count > MAX_TRIALS:
        raise BadKey(f"search.space.{axis.key}", f"a grid takes up to {MAX_TRIALS:,} values; raise its step")
    spaced = (np.geomspace if domain.log else np.linspace)(domain.low, domain.high, count)
    return list(dict.fromkeys(axis.nearest(float(f"{value:.12g}")) for value in spaced))


class Grid:
    """The points nearest to `starts` come first."""

    def __init__(self, axes: list[Axis], starts: list[dict[str, Any]]) -> None:
        branches: list[dict[str, Any]] = [{}]
        for axis in axes:
            if axis.owner is None:
                branches = [names | {axis.key: name} for names in branches for name in _values(axis)]
        self._names = branches
        self._branches = [
            {key: [name] for key, name in names.items()}
            | {axis.key: _values(axis) for axis in axes if axis.owner and axis.applies(names)}
            for names in branches
        ]
        self._sizes = [math.prod(map(len, branch.values())) for branch in self._branches]
        self.size = sum(self._sizes)
        self._stride = round(self.size * 0.618)
        while math.gcd(self._stride, self.size) != 1:
            self._stride += 1
        self._early = [self._index(start) * pow(self._stride, -1, self.size) % self.size for start in starts]
        """The turns at which striding would come to the starts."""

    def _index(self, params: dict[str, Any]) -> int:
        index, branch = 0, [names.items() <= params.items() for names in self._names].index(True)
        for key, values in reversed(self._branches[branch].items()):
            exact = params[key] in values
            nearest = params[key] if exact else min(values, key=lambda value: abs(value - params[key]))
            index = index * len(values) + values.index(nearest)
        return sum(self._sizes[:branch]) + index

    def _turn(self, number: int) -> int:
        if number < len(self._early):
            return self._early[number]
        turn = number - len(self._early)
        for taken in sorted(self._early):
            turn += taken <= turn
        return turn

    def point(self, number: int) -> dict[str, Any]:
        index, branch = self._turn(number) * self._stride % self.size, 0
        while index >= self._sizes[branch]:
            index, branch = index - self._sizes[branch], branch + 1
        params = {}
        for key, values in self._branches[branch].items():
            index, place = divmod(index, len(values))
            params[key] = values[place]
        return params
