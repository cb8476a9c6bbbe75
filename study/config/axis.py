"""One searched parameter."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from study.components.domain import Choices, Domain, Range
from study.config.parameter_name import ParameterName

Params = dict[str, Any]
"""A trial's values, by config key."""


@dataclass(frozen=True)
class Axis:
    section: str
    parameter: str
    domain: Domain
    owner: str | None = None
    """The method or recogniser that has the parameter; None for `name` itself."""
    contested: bool = False
    """Whether the owner is one of several, so that the axis applies to some trials only."""
    whole: bool = False
    given: frozenset[str] = frozenset()
    """The keys of the domain that the user wrote."""
    is_configs_own: bool = False
    """Whether the owner is the part that the config names, which a trial has unless it names another."""

    @property
    def key(self) -> str:
        return ParameterName(self.section, self.parameter).key

    @property
    def name(self) -> str:
        """Unique in the space."""
        return str(ParameterName(self.section, self.parameter, self.owner if self.contested else None))

    @property
    def ends(self) -> tuple[Any, ...]:
        """Every choice, or a range's low and high."""
        return (
            self.domain.choices if isinstance(self.domain, Choices) else (self.domain.low, self.domain.high)
        )

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.ends)

    @property
    def is_range(self) -> bool:
        return isinstance(self.domain, Range)

    @property
    def is_logarithmic(self) -> bool:
        return isinstance(self.domain, Range) and self.domain.log

    def is_for(self, params: Params) -> bool:
        """Whether a trial with the names in `params` has this parameter."""
        name = params.get(f"{self.section}.name")
        return not self.contested or (self.is_configs_own if name is None else name == self.owner)

    def applies(self, params: Params) -> bool:
        """Whether the trial searched it. One that ignores its method, or predates the axis, did not."""
        return self.key in params and self.is_for(params)

    def holds(self, value: Any) -> bool:
        if isinstance(self.domain, Choices):
            return value in self.domain.choices
        return type(value) in (int, float) and math.isclose(self.nearest(value), value, rel_tol=1e-11)

    def including(self, values: Iterable[Any]) -> "Axis":
        """Extended to hold the `values`."""
        if not (others := [value for value in values if not self.holds(value)]):
            return self
        wider = replace(self, domain=Choices(choices=tuple(dict.fromkeys([*self.ends, *others]))))
        if isinstance(self.domain, Choices) or not wider.is_numeric:
            return wider
        low, high = min(wider.ends), max(wider.ends)
        return replace(self, domain=Range(low=low, high=high, log=self.domain.log and low > 0))

    def at(self, share: float) -> Any:
        """The value that lies `share` of the way along the axis. Equal stretches give each step or choice."""
        if isinstance(self.domain, Choices):
            return self.ends[min(int(share * len(self.ends)), len(self.ends) - 1)]
        low, high = self._span
        place = low + share * (high - low)
        return self.nearest(math.exp(place) if self.is_logarithmic else place)

    def share(self, value: float) -> float:
        """The inverse of `at`, for a range."""
        low, high = self._span
        return ((math.log(value) if self.is_logarithmic else value) - low) / (high - low)

    @property
    def _span(self) -> tuple[float, float]:
        assert isinstance(self.domain, Range)
        half = (self.domain.step or self.whole) / 2
        low, high = self.domain.low - half, self.domain.high + half
        return (math.log(low), math.log(high)) if self.domain.log else (low, high)

    def nearest(self, value: Any) -> Any:
        """The value of this axis that is closest to `value`."""
        if isinstance(self.domain, Choices):
            choices = self.domain.choices
            if value not in choices and all(isinstance(item, int | float) for item in (value, *choices)):
                return min(choices, key=lambda choice: abs(choice - value))
            return value if value in choices else choices[0]
        low, high, step = self.domain.low, self.domain.high, self.domain.step
        value = min(max(low if value is None else value, low), high)
        if step:
            value = min(float(f"{low + step * round((value - low) / step):.12g}"), high)
        return round(value) if self.whole else float(value)


def spelt_out(axes: list[Axis]) -> dict[str, Any]:
    """The axes as a config's `search.space`."""
    return {axis.name: axis.domain.model_dump(mode="json", exclude_defaults=True) for axis in axes}


def stored_axes(config: dict[str, Any], space: dict[str, Any]) -> list[Axis]:
    """The axes of a stored config's spelt-out `space`. Needs neither data nor users' code."""
    axes = []
    for text, entry in space.items():
        section, parameter, contestant = ParameterName.parse(text)
        own = config[section]["name"]
        owner = None if parameter == "name" else contestant or own
        domain = Choices(**entry) if "choices" in entry else Range(**entry)
        axes.append(Axis(section, parameter, domain, owner, bool(contestant), is_configs_own=owner == own))
    return axes
