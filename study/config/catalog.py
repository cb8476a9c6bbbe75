"""The parts that a config names, built and checked against the data."""

from pathlib import Path
from typing import Any

from study.components.base import Component, Setting, set_origin
from study.components.discovery import built_in
from study.components.failures import as_failure
from study.components.loader import Loader
from study.config.messages import BadKey, suggestion, validated
from study.degradations.base import Degradation
from study.methods.base import Method
from study.metrics.base import AnyMetric
from study.recognizers.base import Recognizer

KINDS: dict[str, tuple[str, type[Component]]] = {
    "method": ("study.methods", Method),
    "recognizer": ("study.recognizers", Recognizer),
    "metrics": ("study.metrics", AnyMetric),
    "camera.degradation": ("study.degradations", Degradation),
}
"""By config key: the package of the built-in parts, and their base class."""


def built_in_parts(section: str) -> dict[str, Any]:
    return built_in(*KINDS[section])


def ready_parts(section: str) -> dict[str, Any]:
    """The built-in parts that work by their name alone, unlike `onnx`, which needs a file."""
    return {
        name: kind
        for name, kind in built_in_parts(section).items()
        if not any(field.is_required() for field in kind.model_fields.values())
    }


def find(section: str, name: Any, loader: Loader) -> type[Component]:
    key, known = section if section == "metrics" else f"{section}.name", built_in_parts(section)
    if isinstance(name, str) and name in known:
        return known[name]
    base = KINDS[section][1]
    if not (isinstance(name, str) and ":" in name):
        kind = base.__name__.removeprefix("Any").lower()
        raise BadKey(key, f"unknown {kind} {name!r}; {suggestion(str(name), known)}")
    return import_part(key, name, base, loader)


def import_part(key: str, name: str, base: type[Component], loader: Loader) -> type[Component]:
    try:
        return loader.find(name, base)
    except (Exception, SystemExit) as error:
        failure = as_failure(error)
        cause = failure if failure.trace else f"{type(error).__name__}: {error}"
        raise BadKey(key, f"cannot load {name}: {cause}") from None


def build(section: str, values: dict[str, Any], loader: Loader) -> Any:
    """The part that a config's section describes, with its files read."""
    parameters = {key: value for key, value in values.items() if key != "name"}
    part = validated(find(section, values["name"], loader), parameters, section)
    files = {}
    for name, declared in part.declared_parameters.items():
        if declared.is_file and (given := getattr(part, name)) is not None:
            vars(part)[name] = path = loader.folder / Path(given).expanduser()  # a default may be relative
            try:
                files[name] = loader.read_file(path)
            except OSError as error:
                key = f"{section}.{declared.key}"
                raise BadKey(
                    key, f"cannot read {path} ({error.strerror}); {key}=FILE says where it is"
                ) from None
    set_origin(part, loader.origin(values["name"], files))
    return part


def build_for(
    setting: Setting, section: str, values: dict[str, Any], loader: Loader
) -> tuple[Any, dict[str, Any]]:
    """The part with its defaults chosen for the data, and its section with every parameter spelt out."""
    part = build(section, values, loader)
    given = part.model_dump(mode="json", by_alias=True)
    chosen = {key: value for key, value in ask(section, part.defaults, setting).items() if given[key] is None}
    for key, most in ask(section, part.ceilings, setting).items():
        if (value := (given | chosen)[key]) is not None and value > most:
            if values.get(key) is not None:
                raise BadKey(f"{section}.{key}", above_ceiling(value, most, setting))
            chosen[key] = most
    complete = {"name": values["name"]} | given | chosen
    return build(section, complete, loader) if chosen else part, complete


def ask(section: str, question: Any, setting: Setting) -> Any:
    """Call a part's `defaults`, `ceilings` or `check`, which may be a user's code."""
    try:
        return question(setting)
    except Exception as error:
        if question.__name__ == "check" and isinstance(error, ValueError):
            raise BadKey(section, f"infeasible: {error}") from None
        raise BadKey(section, f"its {question.__name__} raised {as_failure(error)}") from None


def above_ceiling(value: float, most: int, setting: Setting) -> str:
    sizes = f"{setting.gallery} gallery images of {setting.people} people, {setting.training} training faces"
    return f"{value:g} is above what the data allows; the most is {most} ({sizes})"
