"""From a preset or file and `KEY=VALUE` overrides to checked configs."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from study.components.loader import Loader
from study.components.snapshot import Snapshot
from study.config import yaml_text
from study.config.camera import listed_cameras
from study.config.catalog import build
from study.config.messages import BadKey, suggestion, validated
from study.config.overrides import dotted_space, override, parse_overrides
from study.config.parameter_name import SEARCHABLE
from study.config.paths import anchor_files, anchor_paths
from study.config.schema import Config, SearchOptions, flatten
from study.config.space import declared_domains, section_for
from study.errors import InputError, redact

PRESETS = resources.files("study") / "presets"

Source = str | Path | Mapping[str, Any]


def read_configs(
    source: Source, overrides: Iterable[str] = (), files: dict[Path, Snapshot] | None = None
) -> list[Config]:
    """One config for each camera that `source` lists. `files` stand in for those at their paths."""
    with drafted(source, overrides, files) as draft:
        return [
            draft.checked({"camera": camera} | _renamed(draft.tree, suffix))
            for suffix, camera in listed_cameras(draft.tree.get("camera", {})).items()
        ]


@dataclass(frozen=True)
class Draft:
    """A config as it was written, which may stand for several."""

    tree: dict[str, Any]
    loader: Loader
    folder_of: Callable[[str], Path]
    """Where the path at a key starts from."""

    def checked(self, sections: dict[str, Any]) -> Config:
        """With these in place of its own."""
        return _checked(self.tree | sections, self.loader, self.folder_of)

    def apart(self, files: dict[Path, Snapshot]) -> "Draft":
        """For another study of the same command, which records only the code and files that it uses."""
        loader = copy.copy(self.loader)
        loader.modules, loader.files = {}, files
        return replace(self, loader=loader)


@contextmanager
def drafted(
    source: Source, overrides: Iterable[str] = (), files: dict[Path, Snapshot] | None = None
) -> Iterator[Draft]:
    """A BadKey that the block raises gets the line of its key."""
    tree, places, folder = _read_source(source)
    try:
        changes = parse_overrides(overrides)
        for key, value in changes:
            override(tree, key, value)
            places = {at: place for at, place in places.items() if not at.startswith(f"{key}.")} | {key: ""}
        anchor_paths(tree, Path.cwd())
        if _is_preset(source) and source not in ("orl", "auto") and not flatten(tree).get("data.path"):
            raise InputError(f"the preset {source} needs your copy of its faces: add data.path=PATH")
        typed = [f"{key}." for key in flatten(dict(changes))]

        def folder_of(key: str) -> Path:
            is_typed = any(f"{key}.".startswith(other) or other.startswith(f"{key}.") for other in typed)
            return Path.cwd() if is_typed else folder

        loader = Loader(Path(str(tree["method_folder"] or Path.cwd())), dict(files or {}))
        yield Draft(tree, loader, folder_of)
    except BadKey as error:
        raise error.placed(places) from None


def read_config(
    source: Source, overrides: Iterable[str] = (), files: dict[Path, Snapshot] | None = None
) -> Config:
    first, *others = read_configs(source, overrides, files)
    if others:
        raise InputError(
            "a list of cameras is a set of studies, which only `sweep` and `compare` run; give one camera"
        )
    return first


def presets() -> list[str]:
    return sorted(
        file.name.removesuffix(".yaml") for file in PRESETS.iterdir() if file.name.endswith(".yaml")
    )


def _is_preset(source: Source) -> bool:
    return isinstance(source, str) and source in presets()


def _renamed(tree: dict[str, Any], suffix: str) -> dict[str, str]:
    return {"name": f"{tree['name']}{suffix}"} if suffix else {}


def _read_source(source: Source) -> tuple[dict[str, Any], dict[str, str], Path]:
    """The config's tree, the line of each key, and the folder that its paths start from."""
    places: dict[str, str] = {}
    if isinstance(source, Mapping):
        tree, name, folder = to_jsonable_python(dict(source), fallback=_plain), "study", Path.cwd()
    elif not isinstance(source, str | Path):
        raise InputError(f"a config is a preset's name, a file or a dict, not a {type(source).__name__}")
    elif _is_preset(source):
        tree, _ = yaml_text.parse((PRESETS / f"{source}.yaml").read_bytes(), str(source))
        name, folder = str(source), Path.cwd()
    else:
        path = Path(source).expanduser()
        if not path.exists() or path.is_dir():
            hint = suggestion(str(source), presets())
            raise InputError(redact(f"{source} is no config file or preset; {hint}"))
        with path.open("rb") as file:
            tree, places = yaml_text.parse(file.read(yaml_text.MAX_BYTES + 1), str(source))
        if not isinstance(tree, dict):
            raise InputError(f"{source}: has no `key: value` lines")
        name, folder = path.stem, path.absolute().parent
    tree = {"name": name, "method_folder": "."} | {k: v for k, v in tree.items() if v is not None}
    anchor_paths(tree, folder)
    if isinstance(own := tree["method_folder"], str) and not Path(own).exists():  # as on another machine
        tree["method_folder"] = str(folder)
    if isinstance(search := tree.get("search"), dict) and isinstance(search.get("space"), dict | None):
        search["space"] = dotted_space(search.get("space") or SearchOptions().space)
    return tree, places, folder


def _plain(value: Any) -> Any:
    """numpy's values as Python's; anything else is left to be refused under its key."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _checked(tree: dict[str, Any], loader: Loader, folder_of: Callable[[str], Path]) -> Config:
    config = validated(Config, copy.deepcopy(tree)).with_loader(loader)
    anchor_files(config, folder_of)
    for section, values in config.parts:
        build(
            section, section_for(config, section, values["name"]) if section in SEARCHABLE else values, loader
        )
    declared_domains(config)
    has_own = any(":" in name for _, name in config.part_names)
    return config if has_own else config.model_copy(update={"method_folder": None})
