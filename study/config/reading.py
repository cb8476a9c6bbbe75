"""From a preset or file and `KEY=VALUE` overrides to checked configs."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from study.config import yaml_text
from study.config.catalog import build, forget_sources
from study.config.messages import BadKey, suggestion, validated
from study.config.schema import Config, SearchOptions
from study.config.space import declared_domains
from study.errors import InputError, redact

PRESETS = Path(__file__).parents[2] / "conf"
SECTIONS = ("data", "protocol", "camera", "method", "recognizer", "search", "compute", "tracking")
PATH_KEYS = (("data", "path"), ("data", "probes"), ("method_folder",))
TEXT_KEYS = {"name", "method_folder", "data.pattern", "search.storage", "tracking.uri", "compute.address"}
DOMAIN_KEYS = {"low", "high", "log", "step", "choices"}
MAX_CAMERAS = 1000

Source = str | Path | Mapping[str, Any]


def read_configs(source: Source, overrides: Iterable[str] = ()) -> list[Config]:
    """One config for each camera that `source` lists."""
    forget_sources()
    tree, places = _read_source(source)
    try:
        changes = [_parse_override(text) for text in overrides]
        for key, value in sorted(changes, key=lambda change: not change[0].endswith(".name")):
            _override(tree, key, value)
            places = {at: place for at, place in places.items() if not at.startswith(f"{key}.")} | {key: ""}
        _anchor_paths(tree, Path.cwd())
        if (
            isinstance(source, str)
            and source in presets()
            and source != "orl"
            and not _get(tree, PATH_KEYS[0])
        ):
            raise InputError(f"the preset {source} needs your copy of its faces: add data.path=PATH")
        return [_checked(variant) for variant in _per_camera(tree)]
    except BadKey as error:
        raise error.placed(places) from None


def read_config(source: Source, overrides: Iterable[str] = ()) -> Config:
    first, *others = read_configs(source, overrides)
    if others:
        raise InputError(
            "a list of cameras is a set of studies, which only `fsr sweep` runs; give one camera"
        )
    return first


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def _read_source(source: Source) -> tuple[dict[str, Any], dict[str, str]]:
    places: dict[str, str] = {}
    if isinstance(source, Mapping):
        tree, name, folder = to_jsonable_python(dict(source), fallback=_plain), "study", Path.cwd()
    else:
        is_preset = source in presets()
        path = PRESETS / f"{source}.yaml" if is_preset else Path(source).expanduser()
        if not path.exists() or path.is_dir():
            raise InputError(
                redact(f"{source} is no config file or preset; {suggestion(str(source), presets())}")
            )
        with path.open("rb") as file:
            tree, found = yaml_text.parse(file.read(yaml_text.MAX_BYTES + 1), str(source))
        if not isinstance(tree, dict):
            raise InputError(f"{source}: has no `key: value` lines")
        name, folder = path.stem, Path.cwd() if is_preset else path.absolute().parent
        places = {} if is_preset else found
    tree = {"name": name, "method_folder": "."} | {k: v for k, v in tree.items() if v is not None}
    _anchor_paths(tree, folder)
    if isinstance(own := tree["method_folder"], str) and not Path(own).exists():  # as on another machine
        tree["method_folder"] = str(folder)
    if isinstance(search := tree.get("search"), dict) and isinstance(search.get("space"), dict | None):
        search["space"] = _dotted_space(search.get("space") or SearchOptions().space)
    return tree, places


def _plain(value: Any) -> Any:
    """numpy's values as Python's; anything else is left to be refused under its key."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _get(tree: Any, path: tuple[str, ...]) -> Any:
    for part in path:
        tree = tree.get(part) if isinstance(tree, dict) else None
    return tree


def _anchor_paths(tree: dict[str, Any], folder: Path) -> None:
    def anchored(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [anchored(item) for item in value]
        return str((folder / Path(str(value)).expanduser()).resolve())

    for *section, key in PATH_KEYS:
        if value := _get(tree, (*section, key)):
            _get(tree, tuple(section))[key] = anchored(value)


def _dotted_space(space: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The space with `method: {omega: …}` spelt `method.omega: …`."""
    dotted: dict[str, Any] = {}
    for key, value in space.items():
        nested = isinstance(value, dict) and value and all(isinstance(v, dict | list) for v in value.values())
        nested = nested and "choices" not in value
        dotted |= _dotted_space(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return dotted


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InputError(redact(f"{text!r} is no override; write KEY=VALUE, such as search.trials=50"))
    is_path = tuple(key.split(".")) in PATH_KEYS and not value.startswith("[")
    if (is_path or key in TEXT_KEYS) and value != "null":
        return key, value
    return key, yaml_text.parse(value, key)[0]


def _override(tree: dict[str, Any], key: str, value: Any) -> None:
    section, _, rest = key.partition(".")
    if key == "search.space" and isinstance(value, dict):
        value = _dotted_space(value)
    if key in SECTIONS and isinstance(value, dict):
        for inner, item in sorted(value.items(), key=lambda pair: pair[0] != "name"):
            _override(tree, f"{key}.{inner}", item)
    elif key.startswith("search.space."):
        _override_domain(_space(tree), key.removeprefix("search.space."), value)
    elif not rest:
        tree[key] = value
    else:
        if key in ("method.name", "recognizer.name"):
            _switch(tree, section, value)
        holder = tree.setdefault(section, {})
        for part in holder if isinstance(holder, list) else [holder]:
            if not isinstance(part, dict):
                raise BadKey(section, f"should hold keys and values, so {key} cannot be set")
            part[rest] = value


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
    space = _space(tree)
    changed = name != (_get(tree, (section, "name")) or Config.model_fields[section].default["name"])
    if changed:
        tree[section] = {}
    if changed or f"{section}.name" in space:
        for key in [key for key in space if key.startswith(f"{section}.")]:
            del space[key]
        space[section] = "default"


def _per_camera(tree: dict[str, Any]) -> list[dict[str, Any]]:
    """A tree for each camera, whether the section or its values are lists, named by what differs."""
    listed = tree.get("camera", {})
    cameras: list[dict[str, Any]] = []
    for camera in listed if isinstance(listed, list) else [listed]:
        if not isinstance(camera, dict):
            raise BadKey("camera", "should hold keys and values")
        values = itertools.product(
            *(value if isinstance(value, list) else [value] for value in camera.values())
        )
        cameras += [dict(zip(camera, row, strict=True)) for row in itertools.islice(values, MAX_CAMERAS + 1)]
        if len(cameras) > MAX_CAMERAS:
            break
    if not 1 <= len(cameras) <= MAX_CAMERAS:
        raise BadKey("camera", f"should list from 1 to {MAX_CAMERAS} cameras")

    def suffix(camera: dict[str, Any]) -> str:
        return "".join(f"-{k}{v}" for k, v in camera.items() if any(c.get(k) != v for c in cameras))

    if len(cameras) == 1:
        return [tree | {"camera": cameras[0]}]
    return [tree | {"camera": camera, "name": f"{tree['name']}{suffix(camera)}"} for camera in cameras]


def _checked(tree: dict[str, Any]) -> Config:
    config = validated(Config, tree)
    build("method", config.method, config.method_folder)
    build("recognizer", config.recognizer)
    named = [config.method["name"], *(axis.owner for axis in declared_domains(config))]
    return (
        config
        if any(":" in (name or "") for name in named)
        else config.model_copy(update={"method_folder": None})
    )
