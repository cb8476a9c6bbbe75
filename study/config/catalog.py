"""Methods and recognisers by name, with their parameters checked against the data."""

import importlib.util
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

from study.components.base import Component, Setting
from study.components.user_code import Sources, import_method, read_sources
from study.config.messages import BadKey, suggestion, validated
from study.methods import METHODS
from study.recognizers import RECOGNIZERS

BUILT_IN = {"method": METHODS, "recognizer": RECOGNIZERS}


def find(section: str, name: Any, folder: Path | None = None) -> type[Component]:
    if isinstance(name, str) and name in BUILT_IN[section]:
        return pkgutil.resolve_name(BUILT_IN[section][name])
    if not (section == "method" and isinstance(name, str) and ":" in name):
        raise BadKey(
            f"{section}.name", f"unknown {section} {name!r}; {suggestion(str(name), BUILT_IN[section])}"
        )
    try:
        return import_method(name, _sources(name.partition(":")[0], folder or Path.cwd()))
    except Exception as error:
        raise BadKey("method.name", f"cannot load {name}: {type(error).__name__}: {error}") from None


@cache
def _sources(module: str, folder: Path) -> Sources:
    top = module.partition(".")[0]
    if (folder / f"{top}.py").is_file() or (folder / top / "__init__.py").is_file():
        return read_sources(module, folder, siblings=True)
    installed = importlib.util.find_spec(top)
    if not (installed and installed.origin and installed.origin.endswith(".py")):
        raise ImportError(f"there is no {top}.py in {folder}; method_folder=FOLDER says where it is")
    file = Path(installed.origin)
    package = file.parent if installed.submodule_search_locations else file
    return read_sources(module, package.parent, siblings=False)


forget_sources = _sources.cache_clear
"""Read users' files anew. Within one command they are read once, so that an edit cannot split a study."""


def build(section: str, values: dict[str, Any], folder: Path | None = None) -> Any:
    """The component that a config's `method` or `recognizer` section describes."""
    parameters = {key: value for key, value in values.items() if key != "name"}
    return validated(find(section, values["name"], folder), parameters, section)


def settle(
    section: str, values: dict[str, Any], setting: Setting, folder: Path | None = None
) -> dict[str, Any]:
    """The section with every parameter spelt out, its defaults chosen for the data at hand."""
    component = build(section, values, folder)
    settled = component.model_dump(mode="json", by_alias=True)
    settled |= {key: value for key, value in component.defaults(setting).items() if settled[key] is None}
    for key, most in component.ceilings(setting).items():
        if settled[key] is not None and settled[key] > most:
            if values.get(key) is not None:
                raise BadKey(f"{section}.{key}", above_ceiling(values[key], most, setting))
            settled[key] = most
    return {"name": values["name"]} | settled


def above_ceiling(value: float, most: int, setting: Setting) -> str:
    sizes = f"{setting.gallery} gallery images of {setting.people} people, {setting.training} training faces"
    return f"{value:g} is above what the data allows; the most is {most} ({sizes})"
