"""Decide which variables of an array file are the faces and the people."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from study.data import limits
from study.data.listing import some
from study.data.options import DataOptions
from study.data.variables import Variable
from study.errors import InputError

_FEWEST_PIXELS = 16
_LABEL_NAME = re.compile(r"(?i)(.*\.)?(gnd|y|(label|target|subject|person|id)s?|class(es)?|people)")


@dataclass(frozen=True)
class Reading:
    """One way to see a file as labelled faces."""

    variable: str
    labels: str | None
    """None if each cell is a person."""
    axis: str | None
    faces: list[np.ndarray]
    """Each flat, `[height, width]` or `[height, width, 3]`."""
    people: list[str]

    @property
    def is_named(self) -> bool:
        """Whether its labels have a name that is usual for people."""
        return bool(_LABEL_NAME.fullmatch(self.labels or ""))

    @property
    def is_flag(self) -> bool:
        """Whether its labels may be a flag such as isTest."""
        return set(self.people) == {"0", "1"}

    def __str__(self) -> str:
        keys = {"variable": self.variable, "labels": self.labels, "axis": self.axis}
        return " ".join(f"data.{key}={value}" for key, value in keys.items() if value)


def choose_reading(
    variables: dict[str, Variable], options: DataOptions, stack_axis: str, what: object
) -> Reading:
    """The one reading that fits; `stack_axis` is where the format usually counts the faces of a stack."""
    contents = some([f"{name} ({_summary(value)})" for name, value in variables.items()], 12) or "nothing"
    for key, name in ("variable", options.variable), ("labels", options.labels):
        if name and name not in variables:
            raise InputError(f"data.{key} is {name}, but {what} holds {contents}.")
    labels = {
        name: people
        for name, value in variables.items()
        if options.labels in (None, name) and (people := _as_people(value))
    }
    readings = [
        reading
        for name, value in variables.items()
        if options.variable in (None, name)
        for reading in _readings(name, value, labels, options.axis)
    ]
    if not readings:
        raise InputError(
            f"Found no faces with one label each, and no cell per person, in {what}: it holds {contents}."
        )
    stacks = [reading for reading in readings if reading.faces[0].ndim > 1]
    preferences: list[Callable[[Reading], object]] = [
        lambda r: r.is_named and not r.is_flag,
        lambda r: _fits(r.faces[0], options.shape),
        lambda r: 1 < len(set(r.people)) < len(r.people),  # not a constant or a list of indices
        lambda r: r.is_named or not r.is_flag,
        lambda r: r.faces[0].ndim > 1 or r.faces[0].size > len(r.faces) / len(set(r.people)),  # not crosswise
        lambda r: not any(_is_flat_copy(r, stack) for stack in stacks),
    ]
    for prefer in preferences:
        readings = list(filter(prefer, readings)) or readings
    if len({(r.variable, r.labels) for r in readings}) == 1 and readings[0].faces[0].ndim > 1:
        readings = [r for r in readings if r.axis == stack_axis] or readings
    if len(readings) > 1:
        choices = "".join(f"\n  {reading}" for reading in readings[:12])
        raise InputError(f"{what} can be read in more than one way. Choose one:{choices}")
    if not options.labels:
        _refuse_stand_in(readings[0], {k: v for k, v in variables.items() if k not in labels}, what)
    return readings[0]


def _refuse_stand_in(reading: Reading, unread: dict[str, Variable], what: object) -> None:
    """A vector of poses or lights must not pass for the people only because theirs cannot be read."""
    if not reading.labels or (reading.is_named and not reading.is_flag):
        return
    for name, value in unread.items():
        if name != reading.variable and (_LABEL_NAME.fullmatch(name) or (value is None and reading.is_flag)):
            raise InputError(
                f"In {what}, {name} may be the people, but holds {_summary(value)}. Save it as a vector of "
                f"whole numbers or of text, or else set data.labels={reading.labels}."
            )


def _readings(
    name: str, value: Variable, labels: dict[str, list[str]], only: str | None
) -> Iterator[Reading]:
    axes = [only] if only else ["first", "last"]
    if isinstance(value, np.ndarray):
        for axis in axes:
            for label, people in labels.items():
                if faces := _split(value, axis, len(people)):
                    yield Reading(name, label, axis, faces, people)
    elif value and name not in labels:
        matching = {label: people for label, people in labels.items() if len(people) == len(value)}
        per_face = {label: people for label, people in matching.items() if len(set(people)) < len(people)}
        if per_face and (faces := _cell_faces(value)):
            yield from (Reading(name, label, None, faces, people) for label, people in per_face.items())
        else:
            yield from _cell_per_person(name, value, matching, axes)


def _cell_per_person(
    name: str, cells: list[Variable], names: dict[str, list[str]], axes: list[str]
) -> Iterator[Reading]:
    label = next(iter(names)) if len(names) == 1 else None
    people = names[label] if label else [str(number + 1) for number in range(len(cells))]
    nested = all(isinstance(cell, list) for cell in cells)
    for axis in axes[:1] if nested else axes:
        groups = [_cell_faces(cell) if isinstance(cell, list) else _split(cell, axis) for cell in cells]
        faces = [face for group in groups for face in group]
        whole = all(group or _is_empty(cell) for group, cell in zip(groups, cells, strict=True))
        if faces and whole and (nested or len({face.shape for face in faces}) == 1):
            owners = [person for person, group in zip(people, groups, strict=True) for _ in group]
            yield Reading(name, label, None if nested else axis, faces, owners)


def _is_empty(value: Variable) -> bool:
    return isinstance(value, np.ndarray) and not value.size


def _is_face(value: Variable) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or value.size < _FEWEST_PIXELS:
        return False
    return value.squeeze().shape[2:] in ((), (3,))


def _cell_faces(cell: list[Variable]) -> list[np.ndarray]:
    """The items of a cell, if they are all faces or empty."""
    faces = [item.squeeze() for item in cell if isinstance(item, np.ndarray) and _is_face(item)]
    return faces if len(faces) + sum(map(_is_empty, cell)) == len(cell) else []


def _split(value: Variable, axis: str, count: int | None = None) -> list[np.ndarray]:
    """The faces along an axis, if it has `count` of them."""
    if not isinstance(value, np.ndarray) or value.ndim < 2 or not value.size:
        return []
    stack = value if axis == "first" else np.moveaxis(value, -1, 0)
    if count not in (None, len(stack)) or not _is_face(stack[0]) or len(stack) > limits.IMAGES.most:
        return []
    return [face.squeeze() for face in stack]


def _fits(face: np.ndarray, shape: tuple[int, int] | None) -> bool:
    """Whether this has the given shape or, without one, a likely shape for a face."""
    if face.ndim == 1:
        return shape is None or face.size == math.prod(shape)
    return face.shape[:2] == shape if shape else max(face.shape[:2]) <= 2 * min(face.shape[:2])


def _is_flat_copy(flat: Reading, stack: Reading) -> bool:
    return flat.faces[0].ndim == 1 and np.array_equal(np.sort(flat.faces[0]), np.sort(stack.faces[0], None))


def _as_people(value: Variable) -> list[str]:
    """A vector of whole numbers or of text as names; nothing for any other variable."""
    if isinstance(value, list):
        items = [_as_people(item) for item in value]
        return [item[0] for item in items] if all(len(item) == 1 for item in items) else []
    if value is None or value.squeeze().ndim > 1 or value.size > limits.IMAGES.most:
        return []
    vector = value.ravel()
    if vector.dtype.kind == "S":
        vector = np.strings.decode(vector, "utf-8", "replace")
    if vector.dtype.kind == "U":
        return np.strings.strip(vector).tolist()
    if vector.dtype.kind in "iuf" and np.isfinite(vector).all() and not np.any(vector % 1):
        return [str(int(number)) for number in vector]
    return []


def _summary(value: Variable) -> str:
    if value is None:
        return "Python or MATLAB objects, which are never unpickled"
    return f"{len(value)} cells" if isinstance(value, list) else "×".join(map(str, value.shape)) or "scalar"
