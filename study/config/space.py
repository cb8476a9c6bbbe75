"""The search space: what a config declares, completed by the components and fitted to the data."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from study.components.base import Setting
from study.components.domain import Choices, Domain, Range
from study.config.axis import Axis
from study.config.catalog import above_ceiling, build, build_for, find
from study.config.messages import BadKey, suggestion, validated
from study.config.parameter_name import SEARCHABLE, ParameterName
from study.config.schema import Config


def section_for(config: Config, section: str, name: str) -> dict[str, Any]:
    """The config's own section if it names `name`; else that part at its defaults."""
    values = getattr(config, section)
    return required_values(config, section, name) | (values if values["name"] == name else {})


def required_values(config: Config, section: str, name: str) -> dict[str, Any]:
    """The name, and for each parameter without a default the config's value or its first choice."""
    kind, own, values = find(section, name, config.loader), getattr(config, section), {"name": name}
    for attribute, declared in kind.declared_parameters.items():
        if kind.model_fields[attribute].is_required():
            written, entry = _entry(config, section, name, declared.key)
            if own["name"] == name and declared.key in own:
                values[declared.key] = own[declared.key]
            elif entry is not None:
                domain = _domain(f"search.space.{written}", entry, declared.search)
                values[declared.key] = Axis(section, declared.key, domain).ends[0]
    return values


def _entry(config: Config, section: str, name: str, parameter: str) -> tuple[str | None, Any]:
    """The space's key and entry for a parameter of `name`. A key with the name in it goes first."""
    keys = (str(ParameterName(section, parameter, contestant)) for contestant in (name, None))
    return next(((key, config.search.space[key]) for key in keys if key in config.search.space), (None, None))


def with_params(config: Config, params: dict[str, Any]) -> Config:
    """The config with a trial's parameters, by config key, put in."""
    named = {ParameterName.parse(key): value for key, value in params.items()}
    sections = {}
    for section in SEARCHABLE:
        own = {name.parameter: value for name, value in named.items() if name.section == section}
        sections[section] = (
            section_for(config, section, own.get("name", getattr(config, section)["name"])) | own
        )
    return config.model_copy(update=sections)


def declared_domains(config: Config) -> list[Axis]:
    """The axes as far as they can be known without the data, `name` axes first."""
    for key, value in config.search.space.items():
        section = ParameterName.parse(key).section
        if section in ("camera", "data", "protocol", "metrics", "seed"):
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
    space, names = config.search.space, config.contestants(section)
    if contested := (contest := space.get(f"{section}.name")) is not None:
        domain = _domain(f"search.space.{section}.name", contest, None)
        if not isinstance(domain, Choices):
            raise BadKey(f"search.space.{section}.name", "should be a list of names")
        names = list(domain.choices)
        yield Axis(section, "name", domain)
    valid = {ParameterName(section, "name"), ParameterName(section, "")}
    for name in names:
        for declared in find(section, name, config.loader).declared_parameters.values():
            valid |= {ParameterName(section, declared.key), ParameterName(section, declared.key, name)}
            axis = Axis(section, declared.key, Choices(choices=(None,)), name, contested, declared.is_whole)
            axis = replace(axis, is_configs_own=name == getattr(config, section)["name"])
            written, entry = _entry(config, section, name, declared.key)
            if entry is not None:
                domain = _domain(f"search.space.{written}", entry, declared.search)
                given = frozenset(entry if isinstance(entry, dict) else ["choices"])
                yield _checked(config, replace(axis, domain=domain, given=given))
            elif not written and declared.search and (contested or space.get(section)):
                yield _checked(config, replace(axis, domain=declared.search))
    for unknown in map(ParameterName.parse, sorted(space)):
        if unknown.section == section and unknown not in valid:
            alike = (
                name for name in valid if name.parameter and bool(name.contestant) == bool(unknown.contestant)
            )
            short = [str(name).removeprefix(f"{section}.") for name in (unknown, *alike)]
            hint = suggestion(short[0], sorted(short[1:]))
            raise BadKey(f"search.space.{unknown}", f"not a parameter of {' or '.join(names)}; {hint}")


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
    key, required = f"search.space.{axis.name}", required_values(config, axis.section, str(axis.owner))
    for value in axis.ends:
        try:
            build(axis.section, required | {axis.parameter: value}, config.loader)
        except BadKey as error:
            raise BadKey(key, str(error).partition(": ")[2]) from None
    if axis.whole and isinstance(axis.domain, Range) and (axis.domain.step or 1) % 1:
        raise BadKey(key, "the step of a whole number should be whole")
    return axis


def resolve_space(config: Config, setting: Setting) -> list[Axis]:
    """The axes, default ranges fitted to the data and the user's own checked against it."""
    return [_fitted(config, axis, setting) if axis.owner else axis for axis in declared_domains(config)]


def _fitted(config: Config, axis: Axis, setting: Setting) -> Axis:
    values = section_for(config, axis.section, str(axis.owner))
    most = build(axis.section, values, config.loader).ceilings(setting).get(axis.parameter, math.inf)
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
    start = build_for(setting, axis.section, values, config.loader)[1][axis.parameter]
    if not axis.given and start is not None and (start > 0 or not axis.domain.log):
        low, high = min(low, start), max(high, start)  # a default range always holds the first trial
        if step:  # and its steps meet that trial's value
            low = float(f"{start - step * math.floor((start - low) / step + 1e-9):.12g}")
    if step:
        high = float(f"{low + step * math.floor((high - low) / step + 1e-9):.12g}")
    return replace(axis, domain=axis.domain.model_copy(update={"low": low, "high": high}))


def limits(config: Config, axis: Axis, setting: Setting) -> dict[str, float]:
    """How far the axis can be widened: `ge`, `gt`, `le` (with the data's ceiling), `lt` and `whole`."""
    part = build(axis.section, section_for(config, axis.section, str(axis.owner)), config.loader)
    attribute = next(one.attribute for one in part.declared_parameters.values() if one.key == axis.parameter)
    found = {
        kind: getattr(bound, kind)
        for bound in type(part).model_fields[attribute].metadata
        for kind in ("ge", "gt", "le", "lt")
        if getattr(bound, kind, None) is not None
    }
    if (most := part.ceilings(setting).get(axis.parameter)) is not None:
        found["le"] = min(found.get("le", most), most)
    return found | {"whole": axis.whole}
