"""The search space: what a config declares, completed by the components and fitted to the data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

from study.components.base import Setting
from study.components.domain import Choices, Domain, Range
from study.config.catalog import above_ceiling, build, find, settle
from study.config.messages import BadKey, keys_of, suggestion, validated
from study.config.schema import Config

SEARCHABLE = ("method", "recognizer")


@dataclass(frozen=True)
class Axis:
    """One searched parameter."""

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
        return f"{self.section}.{self.parameter}"

    @property
    def name(self) -> str:
        """Unique in the space: `method.kim.lambda` where another method may have a `lambda` too."""
        return f"{self.section}.{self.owner}.{self.parameter}" if self.contested else self.key

    @property
    def ends(self) -> tuple[Any, ...]:
        """Every choice, or a range's low and high."""
        return (
            self.domain.choices if isinstance(self.domain, Choices) else (self.domain.low, self.domain.high)
        )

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


def section_for(config: Config, section: str, name: str) -> dict[str, Any]:
    """The config's own section if it names `name`; else that component at its defaults."""
    values = getattr(config, section)
    return values if values["name"] == name else {"name": name}


def with_params(config: Config, params: dict[str, Any]) -> Config:
    """The config with a trial's parameters, by config key, put in."""
    sections = {}
    for section in SEARCHABLE:
        own = {key.partition(".")[2]: value for key, value in params.items() if key.startswith(f"{section}.")}
        sections[section] = (
            section_for(config, section, own.get("name", getattr(config, section)["name"])) | own
        )
    return config.model_copy(update=sections)


def declared_domains(config: Config) -> list[Axis]:
    """The axes as far as they can be known without the data, `name` axes first."""
    for key, value in config.search.space.items():
        section = key.partition(".")[0]
        if section in ("camera", "data", "protocol", "seed"):
            raise BadKey(
                f"search.space.{key}",
                f"{section} cannot be searched: the search would only find the easiest problem. Run a study "
                "for each value; the blur that a method assumes is method.psf_sigma",
            )
        if section not in SEARCHABLE or (key == section and value not in ("default", None)):
            raise BadKey(
                f"search.space.{key}", "only method.PARAMETER and recognizer.PARAMETER can be searched"
            )
    axes = [axis for section in SEARCHABLE for axis in _section_axes(config, section)]
    return sorted(axes, key=lambda axis: (axis.owner is not None, axis.name))


def _section_axes(config: Config, section: str) -> Iterator[Axis]:
    space = config.search.space
    entries = {key.partition(".")[2]: value for key, value in space.items() if key.startswith(f"{section}.")}
    names: tuple[Any, ...] = (getattr(config, section)["name"],)
    if contested := (contest := entries.pop("name", None)) is not None:
        domain = _domain(f"search.space.{section}.name", contest, None)
        if not isinstance(domain, Choices):
            raise BadKey(f"search.space.{section}.name", "should be a list of names")
        names = domain.choices
        yield Axis(section, "name", domain)
    valid = {"name"}
    for name in names:
        kind = find(section, name, config.method_folder)
        fields = zip(keys_of(kind), kind.model_fields.values(), kind.roles().values(), strict=True)
        for parameter, field, role in fields:
            valid |= {parameter, f"{name}.{parameter}"}
            axis = Axis(section, parameter, Choices(choices=(None,)), name, contested)
            axis = replace(axis, whole=_is_whole(field.annotation))
            written = next((key for key in (f"{name}.{parameter}", parameter) if key in entries), None)
            if written and (entry := entries[written]) is not None:
                domain = _domain(f"search.space.{section}.{written}", entry, role.search)
                given = frozenset(entry if isinstance(entry, dict) else ["choices"])
                yield _checked(config, replace(axis, domain=domain, given=given))
            elif not written and role.search and (contested or space.get(section)):
                yield _checked(config, replace(axis, domain=role.search))
    for key in sorted(entries.keys() - valid):
        hint = suggestion(key, sorted(word for word in valid if ("." in word) == ("." in key)))
        raise BadKey(f"search.space.{section}.{key}", f"not a parameter of {' or '.join(names)}; {hint}")


def _is_whole(annotation: Any) -> bool:
    kinds = (annotation, *get_args(annotation))
    return int in kinds and float not in kinds


def _domain(key: str, entry: Any, default: Domain | None) -> Domain:
    """A range that leaves out an end takes the rest from the default range."""
    if isinstance(entry, list | tuple):
        entry = {"choices": entry}
    if not isinstance(entry, dict):
        raise BadKey(key, "should be a range such as {low: 0, high: 1}, or a list of choices")
    if "choices" in entry:
        choices = validated(Choices, entry, key).choices
        if any(isinstance(choice, dict | list) for choice in choices):
            raise BadKey(key, "choices should be numbers or words")
        return Choices(choices=tuple(dict.fromkeys(choices)))
    if isinstance(default, Range) and not {"low", "high"} <= entry.keys():
        entry = default.model_dump() | entry
    return validated(Range, entry, key)


def _checked(config: Config, axis: Axis) -> Axis:
    key = f"search.space.{axis.name}"
    for value in axis.ends:
        try:
            build(axis.section, {"name": axis.owner, axis.parameter: value}, config.method_folder)
        except BadKey as error:
            raise BadKey(key, str(error).partition(": ")[2]) from None
    if axis.whole and isinstance(axis.domain, Range) and (axis.domain.step or 1) % 1:
        raise BadKey(key, "the step of a whole number should be whole")
    return axis


def resolve_space(config: Config, setting: Setting) -> list[Axis]:
    """The axes, default ranges fitted to the data and the user's own checked against it."""
    axes = [_fitted(config, axis, setting) if axis.owner else axis for axis in declared_domains(config)]
    if not axes:
        raise BadKey("search.space", "there is nothing to search; `fsr run` scores one configuration")
    return axes


def _fitted(config: Config, axis: Axis, setting: Setting) -> Axis:
    values = section_for(config, axis.section, str(axis.owner))
    most = build(axis.section, values, config.method_folder).ceilings(setting).get(axis.parameter, math.inf)
    written = [value for value in axis.ends if isinstance(value, int | float)]
    if isinstance(axis.domain, Range):
        written = [getattr(axis.domain, end) for end in ("low", "high") if end in axis.given]
    if axis.given and max(written, default=0) > most:
        raise BadKey(f"search.space.{axis.name}", above_ceiling(max(written), most, setting))
    if isinstance(axis.domain, Choices):
        return axis
    low, high, step = axis.domain.low, min(axis.domain.high, most), axis.domain.step
    if low >= most and "low" not in axis.given:
        low = max(1, most // 4)
    start = settle(axis.section, values, setting, config.method_folder)[axis.parameter]
    if not axis.given and start is not None and (start > 0 or not axis.domain.log):
        low, high = min(low, start), max(high, start)  # a default range always holds the first trial
        if step:  # and its steps meet that trial's value
            low = float(f"{start - step * math.floor((start - low) / step + 1e-9):.12g}")
    if step:
        high = float(f"{low + step * math.floor((high - low) / step + 1e-9):.12g}")
    return replace(axis, domain=axis.domain.model_copy(update={"low": low, "high": high}))


def spelt_out(axes: list[Axis]) -> dict[str, Any]:
    """The axes as a config's `search.space`."""
    return {axis.name: axis.domain.model_dump(mode="json", exclude_defaults=True) for axis in axes}
