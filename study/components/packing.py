"""Taking a part to another process, with the source and the files that it needs there."""

import pickle
from dataclasses import dataclass
from pathlib import Path

from study.components.base import Component, origin_of
from study.components.snapshot import Snapshot
from study.components.user_code import UserCode, import_user_module


@dataclass(frozen=True)
class PackedPart:
    kind: type[Component] | tuple[UserCode, str]
    """A built-in class, or a user's module and the class's name in it."""
    values: bytes
    """Pickled, since their types may be in the user's module, which is yet to be imported."""
    files: tuple[str, ...]


def pack(part: Component) -> tuple[PackedPart, list[Snapshot]]:
    """The snapshots travel apart from the part, once to each node."""
    origin = origin_of(part)
    values = pickle.dumps({name: vars(part)[name] for name in part.declared_parameters if name in vars(part)})
    kind = (origin.code, origin.attribute) if origin.code else type(part)
    snapshots = [*origin.files.values(), *([origin.sources] if origin.sources else [])]
    return PackedPart(kind, values, tuple(origin.files)), snapshots


def unpack(packed: PackedPart, scratch: Path, *snapshots: Snapshot) -> Component:
    """The part's `File`s become copies under `scratch`, which the workers of one node share."""
    if isinstance(packed.kind, tuple):
        code, attribute = packed.kind
        kind = getattr(import_user_module(code, snapshots[-1], scratch), attribute)
    else:
        kind = packed.kind
    values = pickle.loads(packed.values)
    values |= {
        name: file.write(scratch / file.key) for name, file in zip(packed.files, snapshots, strict=False)
    }
    part = kind.model_construct(**values)
    for name in kind.declared_parameters.keys() - values.keys():  # a later stage's
        vars(part).pop(name, None)
    return part
