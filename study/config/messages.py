"""Wording for a config's mistakes: the key, its place, and what would be right."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from study.errors import InputError, redact

Model = TypeVar("Model", bound=BaseModel)


class BadKey(InputError):
    """A mistake at one dotted key."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(redact(f"{key}: {problem}"))
        self.key = key

    def placed(self, places: Mapping[str, str]) -> InputError:
        """The same message, led by the line that holds the key or its nearest parent."""
        key = self.key
        while key and key not in places:
            key = key.rpartition(".")[0]
        return InputError(f"{places[key]}: {self}" if places.get(key) else str(self))


def suggestion(word: str, valid: Iterable[str]) -> str:
    valid = list(valid)
    nearest = get_close_matches(word, valid, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(valid) or 'none'}"


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def validated(model: type[Model], values: Any, prefix: str = "") -> Model:
    """Build `model`, or raise BadKey for the first mistake."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        errors = failure.errors()
    first = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    section: Any = model
    path: list[str] = []
    for part in map(str, first["loc"]):  # below a field come union members and list places: no keys
        path.append(part)
        inner = getattr(section.model_fields.get(part), "annotation", None)
        models = [kind for kind in (inner, *get_args(inner)) if isinstance(kind, type(BaseModel))]
        if not models:
            break
        section = models[0]
    key = ".".join(filter(None, [prefix, *path]))
    if first["type"] == "extra_forbidden":
        raise BadKey(key, f"unknown key; {suggestion(path[-1], keys_of(section))}")
    if first["type"] == "value_error":
        raise BadKey(key, first["msg"].removeprefix("Value error, "))
    if first["type"] == "missing":
        raise BadKey(key, "is missing")
    if first["type"] in ("model_type", "dict_type"):
        raise BadKey(key, f"should hold keys and values, not {first['input']!r:.60}")
    wanted = [e["msg"].removeprefix("Input ") for e in errors if e["loc"][: len(path)] == tuple(path)]
    raise BadKey(key, f"{', or '.join(dict.fromkeys(wanted))}; got {first['input']!r:.60}")
