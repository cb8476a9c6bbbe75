"""What every reader returns: who is where, with pixels left unread until they are wanted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from natsort import natsort_keygen, ns

from study.errors import InputError

_natural = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A still or a clip of one person."""

    person: str
    source: str
    read: Callable[[], Iterable[np.ndarray]]
    """Its frames, each uint8 `[height, width]` or, with `data.color`, perhaps `[height, width, 3]`."""
    is_clip: bool = False
    condition: str | None = None
    split: str | None = None
    original: tuple[str, tuple[int, ...]] | None = None
    """The fingerprint and shape of its first frame as stored, if `read` gives it resized."""
    clip: str = ""
    """The source of the clip, if this is a run cut from one."""


@dataclass
class Listing:
    """Each person's entries are in their final order; people may be mixed."""

    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def natural_key(name: str) -> tuple:
    """Sorts `2` before `10`, folder by folder and whatever the case."""
    return [_natural(part) for part in name.split("/")], name


def numbered_people(count: int, per_person: int, what: object) -> list[str]:
    """The person of each of `count` faces, for `data.per_person`."""
    if count % per_person:
        raise InputError(
            f"data.per_person is {per_person}, which does not divide the {count} faces of {what}."
        )
    return [str(index // per_person + 1) for index in range(count)]


def some(names: Sequence[object], most: int = 5) -> str:
    """The start of a list, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
