"""The `data` section of a config."""

import re
from pathlib import Path
from typing import Literal, TypeGuard

from pydantic import PositiveInt, field_validator

from study.components.section import Section

LONGEST_SIDE = 4096


def _is_positive(value: object) -> TypeGuard[int]:
    return type(value) is int and value > 0


def selection(value: object) -> object:
    """Checks a count or a list of numbers and names; text is such a list, with commas."""
    if value is None or _is_positive(value):
        return value
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",")]
    if not (value and isinstance(value, list | tuple) and all(type(v) in (int, str) for v in value)):
        raise ValueError("should be a count from 1, or a list of whole numbers and names")
    return value


class Layout(Section):
    """How faces are stored, where the files do not say."""

    pattern: str | None = None
    """A regular expression that finds the person, and perhaps the condition, in a file's path."""
    shape: tuple[int, int] | None = None
    """Height and width of flattened faces."""
    order: Literal["row", "column"] | None = None
    """How faces were flattened; if empty, by column in .mat and by row in .npz."""
    transpose: bool | None = None
    """Whether the faces of an array file have rows and columns swapped."""
    variable: str | None = None
    """The variable of an array file that holds the faces."""
    labels: str | None = None
    """The variable of an array file that holds the people."""
    axis: Literal["first", "last"] | None = None
    """The axis of that variable that counts the faces."""
    per_person: PositiveInt | None = None
    """Images a person, where faces have no labels and each person's follow one another."""

    @field_validator("size", "shape", mode="before", check_fields=False)
    @classmethod
    def _sides(cls, value: object) -> object:
        if value is None:
            return None
        if isinstance(value, str) and (match := re.fullmatch(r"(\d+) *[x×,] *(\d+)", value)):
            value = [int(side) for side in match.groups()]
        sides = value if isinstance(value, list | tuple) else [value, value]
        if len(sides) != 2 or not all(_is_positive(side) and side <= LONGEST_SIDE for side in sides):
            raise ValueError(f"should be [height, width] or one number, whole and from 1 to {LONGEST_SIDE}")
        return sides

    @field_validator("pattern")
    @classmethod
    def _pattern(cls, value: str | None) -> str | None:
        try:
            if value is not None and not re.compile(value).groups:
                raise ValueError(r"needs a group round the person, as in '(?P<person>\d+)_'")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None
        return value


class DataOptions(Layout):
    """Which faces to read, and how."""

    path: Path | tuple[Path, ...] | None = None
    """A folder, zip file, array file, manifest or glob, or a list of them; the embedded ORL if empty."""
    probes: Path | None = None
    """Real low-resolution probes, which have no ground truth."""
    probe_layout: Layout | None = None
    """Where theirs differs from that of `path`."""
    prior: Path | tuple[Path, ...] | None = None
    """A separate set that trains the prior, given like `path`."""
    prior_layout: Layout | None = None
    """How it is stored, where its files do not say."""
    size: tuple[int, int] | None = None
    """Height and width that every face is resized to."""
    color: bool | None = None
    """Whether faces keep their colour."""
    subjects: int | tuple[str, ...] | None = None
    """The first so many people, or their names."""
    images: int | tuple[int | str, ...] | None = None
    """Each person's first so many images, or a list of positions, ranges and conditions."""

    @field_validator("path", "prior", mode="before")
    @classmethod
    def _paths(cls, value: object) -> object:
        paths = value if isinstance(value, list | tuple) else [value]
        if value is not None and not (paths and all(isinstance(p, str | Path) and p for p in paths)):
            raise ValueError("should be a path or a list of paths")
        return value

    @field_validator("subjects", "images", mode="before")
    @classmethod
    def _selection(cls, value: object) -> object:
        return selection(value)
