"""`KEY=VALUE` overrides of a config's tree."""

from collections.abc import Iterable
from typing import Any

from study.config import yaml_text
from study.config.messages import BadKey
from study.config.paths import PATH_KEYS
from study.config.schema import Config, SearchOptions
from study.errors import InputError, redact

SECTIONS = ("data", "protocol", "camera", "method", "recognizer", "search", "compare", "compute", "tracking")
TEXT_KEYS = {"name", "data.pattern", "search.storage", "tracking.uri", "compute.address"}
DOMAIN_KEYS = {"low", "high", "log", "step", "choices"}


def parse_overrides(overrides: Iterable[str]) -> list[tuple[str, Any]]:
    """Keys and values. Names come first, since naming another part drops the old one's settings."""
    return sorted(map(_parse, overrides), key=lambda change: not change[0].endswith(".name"))


def _parse(text: str) -> tuple[str, Any]:
    if not isinstance(text, str):
        raise InputError(
            f"each override is a string of its own, such as 'seed=1', not a {type(text).__name__}"
        )
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InputError(redact(f"{text!r} is no override; write KEY=VALUE, such as search.trials=50"))
    is_path = key in PATH_KEYS and not value.startswith("[")
    if (is_path or key in TEXT_KEYS) and value != "null":
        return key, value
    return key, yaml_text.parse(value, key)[0]


def dotted_space(space: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The space with `method: {omega: …}` spelt `method.omega: …`."""
    dotted: dict[str, Any] = {}
    for key, value in space.items():
        nested = isinstance(value, dict) and value and all(isinstance(v, dict | list) for v in value.values())
        nested = nested and "choices" not in value
        dotted |= dotted_space(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return dotted


def override(tree: dict[str, Any], key: str, value: Any) -> None:
    if key == "search.space" and isinstance(value, dict):
        value = dotted_space(value)
    if key in SECTIONS and isinstance(value, dict):
        for inner, item in sorted(value.items(), key=lambda pair: pair[0] != "name"):
            override(tree, f"{key}.{inner}", item)
    elif key.startswith("search.space."):
        _override_domain(_space(tree), key.removeprefix("search.space."), value)
    else:
        if key in ("method.name", "recognizer.name"):
            _switch(tree, key.removesuffix(".name"), value)
        _set(tree, key.split("."), value, key)


def _set(holder: dict[str, Any], path: list[str], value: Any, key: str) -> None:
    """Where a section is a list, such as of cameras, in each of its items."""
    first, *rest = path
    if not rest:
        holder[first] = value
        return
    if holder.get(first) is None:
        holder[first] = {}
    if first == "degradation" and isinstance(holder[first], str):
        holder[first] = {"name": holder[first]}
    for inner in holder[first] if isinstance(holder[first], list) else [holder[first]]:
        if not isinstance(inner, dict):
            section = key.rsplit(".", len(rest))[0]
            raise BadKey(section, f"should hold keys and values, so {key} cannot be set")
        _set(inner, rest, value, key)


def _space(tree: dict[str, Any]) -> dict[str, Any]:
    search = tree.setdefault("search", {})
    if not (isinstance(search, dict) and isinstance(search.setdefault("space", SearchOptions().space), dict)):
        raise BadKey("search.space", "should hold keys and values")
    return search["space"]


def _override_domain(space: dict[str, Any], key: str, value: Any) -> None:
    parameter, _, last = key.rpartition(".")
    if last not in DOMAIN_KEYS:
        space[key] = value
    elif isinstance(space.get(parameter), dict):
        space[parameter][last] = value
    else:
        space[parameter] = {last: value}


def _switch(tree: dict[str, Any], section: str, name: Any) -> None:
    """Name the method or recogniser: another one, or one out of a contest, brings its own space."""
    space, values = _space(tree), tree.get(section)
    before = isinstance(values, dict) and values.get("name")
    changed = name != (before or Config.model_fields[section].default["name"])
    if changed:
        tree[section] = {}
    if changed or f"{section}.name" in space:
        for key in [key for key in space if key.startswith(f"{section}.")]:
            del space[key]
        space[section] = "default"
