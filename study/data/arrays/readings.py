"""The ways in which a variable of an array file can be seen as labelled faces."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from study.data import limits
from study.data.arrays.labels import USUAL_NAME, is_empty
from study.data.arrays.variables import Variable
from study.data.listing import numbered_people

_FEWEST_PIXELS = 16


@dataclass(frozen=True)
class Reading:
    """One way to see a file as labelled faces."""

    variable: str
    labels: str | None
    """None if each cell is a person, or if the people are counted off."""
    axis: str | None
    faces: list[np.ndarray]
    """Each flat, `[height, width]` or `[height, width, 3]`."""
    people: list[str]
    is_grid: bool = False
    """Whether an axis counts the people."""

    @property
    def is_named(self) -> bool:
        """Whether its labels have a name that is usual for people."""
        return bool(USUAL_NAME.fullmatch(self.labels or ""))

    @property
    def is_flag(self) -> bool:
        """Whether its labels may be a flag such as isTest."""
        return set(self.people) == {"0", "1"}

    def __str__(self) -> str:
        keys = {"variable": self.variable, "labels": self.labels, "axis": self.axis}
        return " ".join(f"data.{key}={value}" for key, value in keys.items() if value)


def labelled(name: str, value: Variable, labels: dict[str, list[str]], axes: list[str]) -> Iterator[Reading]:
    """With a label for each face, or a cell for each person."""
    if isinstance(value, np.ndarray):
        for axis in axes:
            for label, people in labels.items():
                if faces := _split(value, axis, len(people)):
                    yield Reading(name, label, axis, faces, people)
    elif value and name not in labels:
        matching = {label: people for label, people in labels.items() if len(people) == len(value)}
        per_face = {label: people for label, people in matching.items() if len(set(people)) < len(people)}
        if per_face and (faces := _cell_faces(value)):
            for label, people in per_face.items():
                present = [person for person, item in zip(people, value, strict=True) if not is_empty(item)]
                yield Reading(name, label, None, faces, present)
        else:
            yield from _cell_per_person(name, value, matching, axes)


def counted(name: str, value: Variable, per_person: int, axes: list[str]) -> Iterator[Reading]:
    """Without labels: each person's `per_person` faces follow one another."""
    stacks = (
        {None: _cell_faces(value)}
        if isinstance(value, list)
        else {axis: _split(value, axis) for axis in axes}
    )
    for axis, faces in stacks.items():
        if len(faces) > per_person and not len(faces) % per_person:
            yield Reading(name, None, axis, faces, numbered_people(len(faces), per_person, name))


def gridded(name: str, value: Variable, per_person: int | None) -> Iterator[Reading]:
    """`[height, width, image, person]` or `[person, image, height, width]`.

    `per_person` says which axis counts the images. Without it, an axis of 3 is taken for colour.
    """
    if (
        not isinstance(value, np.ndarray)
        or value.ndim != 4
        or value.dtype.kind not in "iuf"
        or min(value.shape) < 2
    ):
        return
    grids = [grid for grid in (value, value.transpose(3, 2, 0, 1)) if min(grid.shape[2:]) >= 8]
    if not grids:
        return
    grid = min(grids, key=lambda grid: sum(_roughness(grid[:8, :8], axis) for axis in (2, 3)))
    if per_person not in (None, grid.shape[1]):
        grid = grid.swapaxes(0, 1)
    if grid.shape[1] == per_person if per_person else grid.shape[1] != 3:
        people = numbered_people(len(grid) * grid.shape[1], grid.shape[1], name)
        yield Reading(name, None, None, [face for own in grid for face in own], people, is_grid=True)


def _roughness(values: np.ndarray, axis: int) -> float:
    return float(np.abs(np.diff(values.astype(float), axis=axis)).mean())


def _cell_per_person(
    name: str, cells: list[Variable], names: dict[str, list[str]], axes: list[str]
) -> Iterator[Reading]:
    label = next(iter(names)) if len(names) == 1 else None
    people = names[label] if label else [str(number + 1) for number in range(len(cells))]
    nested = all(isinstance(cell, list) for cell in cells)
    for axis in axes[:1] if nested else axes:
        groups = [_cell_faces(cell) if isinstance(cell, list) else _split(cell, axis) for cell in cells]
        faces = [face for group in groups for face in group]
        whole = all(group or is_empty(cell) for group, cell in zip(groups, cells, strict=True))
        if faces and whole and (nested or len({face.shape for face in faces}) == 1):
            owners = [person for person, group in zip(people, groups, strict=True) for _ in group]
            yield Reading(name, label, None if nested else axis, faces, owners)


def _is_face(value: Variable) -> bool:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or value.size < _FEWEST_PIXELS:
        return False
    return value.squeeze().shape[2:] in ((), (3,))


def _cell_faces(cell: list[Variable]) -> list[np.ndarray]:
    """The items of a cell, if they are all faces or empty."""
    faces = [item.squeeze() for item in cell if isinstance(item, np.ndarray) and _is_face(item)]
    return faces if len(faces) + sum(map(is_empty, cell)) == len(cell) else []


def _split(value: Variable, axis: str, count: int | None = None) -> list[np.ndarray]:
    """The faces along an axis, if it has `count` of them."""
    if not isinstance(value, np.ndarray) or value.ndim < 2 or not value.size:
        return []
    stack = value if axis == "first" else np.moveaxis(value, -1, 0)
    if stack.ndim == 4 and stack.shape[1] == 3 and min(stack.shape[2:]) > 3:  # colour first, as in PyTorch
        stack = np.moveaxis(stack, 1, -1)
    if count not in (None, len(stack)) or not _is_face(stack[0]) or len(stack) > limits.IMAGES.most:
        return []
    return [face.squeeze() for face in stack]
