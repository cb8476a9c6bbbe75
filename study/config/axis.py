"""One searched parameter."""

from dataclasses import dataclass
from typing import Any

from study.components.domain import Choices, Domain, Range
from study.config.parameter_name import ParameterName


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
    def is_logarithmic(self) -> bool:
        return isinstance(self.domain, Range) and self.domain.log

    def applies(self, params: dict[str, Any]) -> bool:
        return not self.contested or params[f"{self.section}.name"] == self.owner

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


def stored_axes(config: dict[str, Any]) -> list[Axis]:
    """Those of a stored config's axes that have more than one value. Needs neither data nor users' code."""
    axes = []
    for text, entry in config["search"]["space"].items():
        section, parameter, contestant = ParameterName.parse(text)
        owner = None if parameter == "name" else contestant or config[section]["name"]
        domain = Choices(**entry) if "choices" in entry else Range(**entry)
        axes.append(Axis(section, parameter, domain, owner, contested=bool(contestant)))
    return [axis for axis in axes if len(set(axis.ends)) > 1]
