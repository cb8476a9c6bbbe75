"""The settings that a search chooses among."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from study.config.axis import Axis, Params


@dataclass(frozen=True)
class Space:
    axes: list[Axis]
    """The contests first."""
    is_feasible: Callable[[Params], bool] = lambda params: True
    ignores_method: Callable[[Params], bool] | None = None
    """Whether a setting scores the same with any method; None if none does."""

    def reduced(self, params: Params) -> Params:
        """Without the values that make no difference."""
        if self.ignores_method and self.ignores_method(params):
            return {key: value for key, value in params.items() if not key.startswith("method.")}
        return params

    @property
    def is_ragged(self) -> bool:
        """Whether trials differ in which axes they have."""
        return bool(self.ignores_method) or any(axis.contested for axis in self.axes)


def setting_key(params: Params) -> Hashable:
    return frozenset(params.items())


def random_setting(axes: list[Axis], rng: np.random.Generator, fixed: Params | None = None) -> Params:
    params = dict(fixed or {})
    for axis in axes:
        if axis.key not in params and axis.is_for(params):
            params[axis.key] = axis.at(rng.uniform())
    return params
