"""YAML text to plain values, with the line of every key, and back."""

import io
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.scalarbool import ScalarBoolean

from study.errors import InputError

MAX_BYTES = 1 << 18
MAX_DEPTH = 20
MAX_VALUES = 100_000
_LIST = "tag:yaml.org,2002:seq"


@dataclass
class _Unwrapper:
    """Copies the parser's nodes to plain values. Aliases multiply, so it counts what they expand to."""

    source: str
    places: dict[str, str] = field(default_factory=dict)
    values: int = 0

    def plain(self, node: Any, path: tuple[str, ...] = ()) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise ValueError(f"it expands to more than {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(node, dict):
            for key, (line, *_) in (node.lc.data or {}).items():  # type: ignore[attr-defined]
                self.places[".".join((*path, str(key)))] = f"{self.source}, line {line + 1}"
            return {str(key): self.plain(value, (*path, str(key))) for key, value in node.items()}
        if isinstance(node, list):
            return [self.plain(item, (*path, str(index))) for index, item in enumerate(node)]
        if node is None:
            return None
        for wrapped, kind in ((bool | ScalarBoolean, bool), (int, int), (float, float), (str | date, str)):
            if isinstance(node, wrapped):
                return kind(node)
        raise ValueError(f"{'.'.join(path)} has a YAML tag, and configs hold plain values only")


def parse(text: bytes | str, source: str) -> tuple[Any, dict[str, str]]:
    """The document's value, and the place of each dotted key."""
    unwrapper = _Unwrapper(source)
    try:
        if len(text) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1024} KiB")
        depth = 0
        for event in YAML().parse(text):
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ValueError(f"it nests deeper than {MAX_DEPTH} levels")
        return unwrapper.plain(YAML().load(text)), unwrapper.places
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        problem = str(getattr(error, "problem", None) or error).split(" with value")[0]
        raise InputError(f"{place}: cannot be read as YAML: {' '.join(problem.split())}") from None


def render(tree: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.representer.add_representer(list, lambda out, items: out.represent_sequence(_LIST, items, True))
    yaml.dump(tree, text)
    return text.getvalue()
