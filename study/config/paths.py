"""Making a config's paths absolute: from its file's folder, or from the current one for an override."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from study.config.catalog import find
from study.config.parameter_name import SEARCHABLE, ParameterName
from study.config.schema import Config

PATH_KEYS = ("data.path", "data.probes", "data.prior", "method_folder")


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, list | tuple):
        return [_anchored(item, folder) for item in value]
    if isinstance(value, dict):
        return {key: _anchored(item, folder) for key, item in value.items()}
    return value and str((folder / Path(str(value)).expanduser()).resolve())


def anchor_paths(tree: dict[str, Any], folder: Path) -> None:
    for section, _, key in (key.rpartition(".") for key in PATH_KEYS):
        holder = tree.get(section) if section else tree
        if isinstance(holder, dict) and holder.get(key):
            holder[key] = _anchored(holder[key], folder)


def file_keys(config: Config, section: str, name: Any) -> list[str]:
    """The keys of a part's `File` parameters."""
    return [p.key for p in find(section, name, config.loader).declared_parameters.values() if p.is_file]


def anchor_files(config: Config, folder_of: Callable[[str], Path]) -> None:
    """The parts' `File` parameters, in place. Only their classes can say which those are."""
    for section, values in config.parts:
        for key in values.keys() & file_keys(config, section, values["name"]):
            values[key] = _anchored(values[key], folder_of(f"{section}.{key}"))
    space = config.search.space
    for text in space:
        section, parameter, contestant = ParameterName.parse(text)
        names = config.contestants(section) if section in SEARCHABLE else []
        owners = [name for name in names if contestant in (None, name)]
        if any(parameter in file_keys(config, section, name) for name in owners):
            space[text] = _anchored(space[text], folder_of(f"search.space.{text}"))


def without_files(config: Config) -> dict[str, Any]:
    """The config's dump without its parts' `File` parameters, which are known by their contents."""
    copy = Config.model_validate(config.dump())
    for section, values in copy.parts:
        for key in file_keys(config, section, values["name"]):
            values.pop(key, None)
    return copy.dump()
