"""`data.subjects` and `data.images`."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from study.data.listing import natural_key, some
from study.errors import InputError


def choose_people(people: list[str], subjects: int | tuple[str, ...] | None) -> list[str]:
    if subjects is None:
        return people
    if isinstance(subjects, int):
        if subjects > len(people):
            raise InputError(f"data.subjects asks for {subjects} people, but the data has {len(people)}.")
        return people[:subjects]
    wanted = {unicodedata.normalize("NFKC", name) for name in subjects}
    if unknown := sorted(wanted.difference(people), key=natural_key):
        raise InputError(f"data.subjects names {some(unknown)}, but the people are {some(people, 10)}.")
    return [person for person in people if person in wanted]


def choose_images(
    positions: np.ndarray, conditions: Sequence[str], images: int | Sequence[int | str] | None, key: str
) -> np.ndarray:
    """The indices of the samples that a count, or a list of positions, ranges and conditions, selects.

    `positions` and `conditions` are as in `Faces`. An item that matches nothing is refused, naming `key`.
    """
    if images is None:
        return np.arange(len(positions))
    if isinstance(images, int):
        return np.flatnonzero(positions[:, 0] <= images)
    keep, names = np.zeros(len(positions), bool), np.array(conditions)
    for item in images:
        matches = names == item if item in conditions else _at(positions, str(item))
        if not matches.any():
            known = sorted({name for name in conditions if not name.isdigit()}, key=natural_key)
            raise InputError(
                f"{key} has {item!r}, which matches no image. Positions run from 1 to "
                f"{positions.max()}, or back from -1"
                + (f"; conditions are {some(known, 20)}." if known else ".")
            )
        keep |= matches
    return np.flatnonzero(keep)


def _at(positions: np.ndarray, span: str) -> np.ndarray:
    """Which samples lie at a position, or in a range such as `4-24` or `4--1`."""
    match = re.fullmatch(r"(-?[1-9]\d*)(?: *[-–] *(-?[1-9]\d*))?", span)
    if not match:
        return np.zeros(len(positions), bool)
    first, last = int(match[1]), int(match[2] or match[1])
    return (positions[:, int(first < 0)] >= first) & (positions[:, int(last < 0)] <= last)
